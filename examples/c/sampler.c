// Prints the same 100 samples as the Rust sampler. Exits with the status of a call that fails.

#include <stdio.h>

#include "example.h"
#include "model.h"

static NativeFlow flow;
static FlowLayer layers[FLOW_MODEL_LAYERS];

int main(void) {
    FlowStatus status = NATIVE(load)(&flow, layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
    if (status != FLOW_STATUS_OK) return status;

    puts("x,y,log_prob");
    for (int row = 0; row < 100; row++) {
        FlowSample sample;
        status = draw(&flow, &sample);
        if (status != FLOW_STATUS_OK) return status;
        printf("%.9g,%.9g,%.9g\n", sample.point.x, sample.point.y, sample.log_prob);
    }
    return 0;
}
