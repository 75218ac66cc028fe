// Calls every function of the C library, well and badly, on a model of the split ring.

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "flow.h"
#include "model.h"

#define ROOM FLOW_MODEL_LAYERS
#define SIZE sizeof flow_model

static FlowLayer layers[ROOM];
static uint8_t damaged[SIZE];
static FlowSample sample;
static FlowPoint base;
static float score;
static bool odd;

#define EVERY_CALL_GIVES(prefix, flow, out, status)                                                \
    assert(prefix##_sample(flow, 1, 2, out(sample)) == status);                                    \
    assert(prefix##_log_prob(flow, 0, 0, out(score)) == status);                                   \
    assert(prefix##_is_anomaly(flow, 0, 0, out(odd)) == status);                                   \
    assert(prefix##_to_data(flow, 0, 0, out(sample)) == status);                                   \
    assert(prefix##_to_base(flow, 0, 0, out(base)) == status)
#define ADDRESS(result) &result
#define NOWHERE(result) NULL

#define CHECK(Type, prefix)                                                                        \
    do {                                                                                           \
        static Type flow;                                                                          \
        EVERY_CALL_GIVES(prefix, &flow, ADDRESS, FLOW_STATUS_NOT_LOADED);                          \
        assert(prefix##_load(NULL, layers, ROOM, flow_model, SIZE) == FLOW_STATUS_NULL_POINTER);   \
        assert(prefix##_load(&flow, NULL, ROOM, flow_model, SIZE) == FLOW_STATUS_NULL_POINTER);    \
        assert(prefix##_load(&flow, layers, ROOM, NULL, SIZE) == FLOW_STATUS_NULL_POINTER);        \
        assert(prefix##_load(&flow, layers, ROOM, flow_model, 0) == FLOW_STATUS_NOT_A_MODEL);      \
        assert(prefix##_load(&flow, layers, 2, flow_model, SIZE) == FLOW_STATUS_TOO_MANY_LAYERS);  \
                                                                                                   \
        assert(prefix##_load(&flow, layers, ROOM, flow_model, SIZE) == FLOW_STATUS_OK);            \
        EVERY_CALL_GIVES(prefix, NULL, ADDRESS, FLOW_STATUS_NULL_POINTER);                         \
        EVERY_CALL_GIVES(prefix, &flow, NOWHERE, FLOW_STATUS_NULL_POINTER);                        \
        EVERY_CALL_GIVES(prefix, &flow, ADDRESS, FLOW_STATUS_OK);                                  \
        prefix##_to_data(&flow, 0.5f, -1, &sample);                                                \
        prefix##_to_base(&flow, sample.point.x, sample.point.y, &base);                            \
        assert(fabsf(base.x - 0.5f) < 1e-3f && fabsf(base.y + 1) < 1e-3f);                         \
        prefix##_log_prob(&flow, sample.point.x, sample.point.y, &score);                          \
        assert(fabsf(score - sample.log_prob) < 1e-3f);                                            \
        assert(!prefix##_log_prob(&flow, NAN, 0, &score) && score == -FLT_MAX);                    \
        assert(!prefix##_is_anomaly(&flow, 2, 0, &odd) && !odd);                                   \
        assert(!prefix##_is_anomaly(&flow, 0, 9, &odd) && odd);                                    \
                                                                                                   \
        assert(prefix##_load(&flow, layers, ROOM, damaged, SIZE) == FLOW_STATUS_DAMAGED);          \
        EVERY_CALL_GIVES(prefix, &flow, ADDRESS, FLOW_STATUS_NOT_LOADED);                          \
        puts(#prefix);                                                                             \
    } while (0)

int main(void) {
    memcpy(damaged, flow_model, SIZE);
    damaged[100] ^= 1;
    CHECK(Flow, flow);
    CHECK(FixedFlow, fixed_flow);
    return 0;
}
