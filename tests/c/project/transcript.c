// Prints the bits that each operation gives, in both arithmetics, a number a line.

#include "flow.h"
#include "model.h"

#define ROWS 40

int puts(const char *text);

static FlowLayer layers[FLOW_MODEL_LAYERS];

static void print(float number) {
    union {
        float number;
        uint32_t bits;
    } both = {number};
    static char digits[9];
    for (int i = 0; i < 8; i++) digits[i] = "0123456789abcdef"[both.bits >> (28 - 4 * i) & 15];
    puts(digits);
}

static void print_sample(const FlowSample *sample) {
    print(sample->point.x);
    print(sample->point.y);
    print(sample->log_prob);
}

#define TRANSCRIBE(Type, prefix)                                                                   \
    do {                                                                                           \
        static Type flow;                                                                          \
        if (prefix##_load(&flow, layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model))        \
            return 1;                                                                              \
        for (uint32_t row = 0; row < ROWS; row++) {                                                \
            FlowSample sample;                                                                     \
            FlowPoint base;                                                                        \
            float score;                                                                           \
            prefix##_sample(&flow, row * 0x9e3779b9, row * 0x85ebca6b, &sample);                   \
            print_sample(&sample);                                                                 \
            prefix##_log_prob(&flow, sample.point.x, sample.point.y, &score);                      \
            print(score);                                                                          \
            prefix##_to_base(&flow, sample.point.x, sample.point.y, &base);                        \
            prefix##_to_data(&flow, base.x, base.y, &sample);                                      \
            print_sample(&sample);                                                                 \
        }                                                                                          \
    } while (0)

int main(void) {
    TRANSCRIBE(Flow, flow);
    TRANSCRIBE(FixedFlow, fixed_flow);
    return 0;
}
