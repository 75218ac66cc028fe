// A model with two inputs: prints a robot's random move for each of a few commands.
// Exits with the status of a call that fails.

#include <stdio.h>

#include "example.h"
#include "model.h"

_Static_assert(FLOW_MODEL_INPUTS == 2, "this needs a model with two inputs, such as ../qemu/motion.bin");

static NativeFamily family;
static ConditionalFlowLayer family_layers[FLOW_MODEL_LAYERS];
static NativeFlow flow;
static FlowLayer layers[FLOW_MODEL_LAYERS];

// Speed and turn, in the order that model.h lists the inputs. The last is beyond their ranges.
static const float commands[][FLOW_MODEL_INPUTS] = {{0.5f, -0.5f}, {1, 0}, {2, 0.25f}, {9, 0}};

int main(void) {
    FlowStatus status = FAMILY(load)(&family, family_layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
    if (status != FLOW_STATUS_OK) return status;

    puts("x,y,log_prob");
    for (size_t k = 0; k < sizeof commands / sizeof *commands; k++) {
        // Once for each command; the flow then serves for any number of samples.
        status = FAMILY(given)(&family, commands[k], FLOW_MODEL_INPUTS, &flow, layers, FLOW_MODEL_LAYERS);
        if (status == FLOW_STATUS_INPUT_OUT_OF_RANGE) {
            puts("out of range");
            continue;
        }
        if (status == FLOW_STATUS_OK) status = print_sample(&flow);
        if (status != FLOW_STATUS_OK) return status;
    }
    return 0;
}
