// Prints the bits of what each model gives, a number a line.

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "first_model.h"
#include "flow.h"
#include "pump.h"
#include "rig.h"
#include "rings.h"
#include "second_model.h"

#define ROWS 30

static void print(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    printf("%08lx\n", (unsigned long)bits);
}

#define PRINT_VERDICT(verdict)                                                                     \
    print(verdict.log_prob), print(verdict.anomaly), print(verdict.alarm), print(verdict.sensor)

static void print_loaded(const uint8_t *bytes, size_t length) {
    static Flow flow;
    static FlowLayer layers[FIRST_MODEL_LAYERS + SECOND_MODEL_LAYERS];
    float log_prob = NAN;
    flow_load(&flow, layers, sizeof layers / sizeof *layers, bytes, length);
    flow_log_prob(&flow, 1, 2, &log_prob);
    print(log_prob);
}

int main(void) {
    static pump_state pump;
    static rings_state rings;
    static rig_state rig;
    for (uint32_t row = 0; row < ROWS; row++) {
        // Some rows are far off, some have an error code, and some a radius that is out of range.
        float point[3], radius = (float)(row % 7);
        pump_sample(row * 0x9e3779b9, row * 0x85ebca6b, point);
        print(point[2]);
        point[0] = row % 9 > 6 ? 0 : row % 9 > 4 ? 9 : point[0];
        print(pump_log_prob(point[0], point[1]));
        print(pump_is_anomaly(point[0], point[1]));
        pump_verdict first = pump_update(&pump, point);
        PRINT_VERDICT(first);

        rings_sample(row * 0x9e3779b9, row * 0x85ebca6b, point, &radius);
        print(point[2]);
        print(rings_log_prob(point[0], point[1], &radius));
        print(rings_is_anomaly(point[0], point[1], &radius));
        point[2] = radius;
        rings_verdict second = rings_update(&rings, point);
        PRINT_VERDICT(second);

        float readings[RIG_COLUMNS];
        for (uint32_t k = 0; k < RIG_COLUMNS; k++) readings[k] = (float)(row * k % 5);
        rig_verdict third = rig_update(&rig, readings);
        PRINT_VERDICT(third);
    }
    print_loaded(first_model, sizeof first_model);
    print_loaded(second_model, sizeof second_model);
    return 0;
}
