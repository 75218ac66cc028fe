// Prints the instructions that JUDGE takes on a row, on average. standalone.py writes job.h.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "job.h"

#define SYSTICK ((volatile uint32_t *)0xE000E010)  // control, reload, current
#define NOPS 8000

static volatile bool siren;

static void nops(const float *row) {
    (void)row;
    __asm__ volatile(".rept %c0\nnop\n.endr" : : "i"(NOPS));
}

static void idle(const float *row) { (void)row; }
static void work(const float *row) { siren = JUDGE(row); }

__attribute__((noipa)) static uint32_t ticks(void (*call)(const float *), const float *row) {
    const uint32_t start = SYSTICK[2];
    call(row);
    return (start - SYSTICK[2]) & 0xffffff;
}

int main(void) {
#ifdef START
    if (START) return 1;
#endif
    SYSTICK[1] = 0xffffff;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5;  // on, from the core's clock
    const uint32_t count = sizeof ROWS / sizeof ROWS[0], empty = ticks(idle, NULL);
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += ticks(work, ROWS[i]) - empty;
    printf("%lu\n", (uint32_t)((uint64_t)total * NOPS / (ticks(nops, NULL) - empty) / count));
    return 0;
}
