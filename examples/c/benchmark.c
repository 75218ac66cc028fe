// Counts instructions as the Rust benchmark does, and prints the same columns.

#include <stdio.h>

#include "example.h"
#include "model.h"

#define SYSTICK ((volatile uint32_t *)0xE000E010)  // control, reload, current
#define MASK 0xffffff
#define CALLS 1000
#define NOPS 8000

static NativeFlow flow;
static FlowLayer layers[FLOW_MODEL_LAYERS];
static FlowSample drawn;
static float score;

static void idle(void) {}
static void nops(void) { __asm__ volatile(".rept %c0\nnop\n.endr" : : "i"(NOPS)); }
static void sample(void) { draw(&flow, &drawn); }
static void log_prob(void) { NATIVE(log_prob)(&flow, drawn.point.x, drawn.point.y, &score); }

__attribute__((noipa)) static uint32_t ticks(void (*work)(void)) {
    uint32_t start = SYSTICK[2];
    work();
    return (start - SYSTICK[2]) & MASK;
}

static void report(const char *operation, void (*input)(void), void (*call)(void)) {
    uint32_t empty = ticks(idle), total = 0, worst = 0;
    for (int i = 0; i < CALLS; i++) {
        input();
        uint32_t spent = ticks(call) - empty;
        total += spent;
        if (spent > worst) worst = spent;
    }
    double per_tick = (double)NOPS / (ticks(nops) - empty);
    printf("C,%s,%.0f,%.0f\n", operation, total * per_tick / CALLS, worst * per_tick);
}

int main(void) {
    FlowStatus status = NATIVE(load)(&flow, layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
    if (status != FLOW_STATUS_OK) return status;
    SYSTICK[1] = MASK;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5;  // on, from the core's clock
    report("sample", idle, sample);
    report("log_prob", sample, log_prob);
    return 0;
}
