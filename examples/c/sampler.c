// Prints the same 100 samples as the Rust sampler. Exits with the status of a call that fails.

#include <stdio.h>

#include "example.h"
#include "model.h"

_Static_assert(FLOW_MODEL_INPUTS == 0, "this model has inputs; motion.c shows how to give them");

static NativeFlow flow;
static FlowLayer layers[FLOW_MODEL_LAYERS];

int main(void) {
    FlowStatus status = NATIVE(load)(&flow, layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
    if (status != FLOW_STATUS_OK) return status;

    puts("x,y,log_prob");
    for (int row = 0; row < 100 && status == FLOW_STATUS_OK; row++) status = print_sample(&flow);
    return status;
}
