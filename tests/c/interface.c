// Calls every function of the C library, well and badly, on a model of the split ring, or on
// one of rings whose radius, from 1 to 5, is an input.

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
static FlowAlarm alarm;
static bool odd;
static FlowPolicy policy, no_policy;
static FlowState state;
static FlowVerdict verdict;
const float ON_THE_RING[] = {2, 0, 2}, NO_Y[] = {2, NAN, 2}, TOO_WIDE[] = {2, 0, 9};

#define EVERY_CALL_GIVES(prefix, flow, out, status)                                                \
    assert(prefix##_sample(flow, 1, 2, out(sample)) == status);                                    \
    assert(prefix##_draw(flow, 1, 2, out(base)) == status);                                        \
    assert(prefix##_alarm(flow, out(alarm)) == status);                                            \
    assert(prefix##_log_prob(flow, 0, 0, out(score)) == status);                                   \
    assert(prefix##_is_anomaly(flow, 0, 0, out(odd)) == status);                                   \
    assert(prefix##_update(flow, &policy, &state, NO_Y, 2, out(verdict)) == status);               \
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
        assert(verdict.alarm && verdict.missing && verdict.sensor == 1 && isnan(verdict.log_prob));\
        assert(UPDATE(prefix, &no_policy, &state, ON_THE_RING, 2) == FLOW_STATUS_NOT_LOADED);      \
        assert(UPDATE(prefix, &policy, NULL, ON_THE_RING, 2) == FLOW_STATUS_NULL_POINTER);         \
        assert(UPDATE(prefix, &policy, &state, NULL, 2) == FLOW_STATUS_NULL_POINTER);              \
        assert(UPDATE(prefix, &policy, &state, ON_THE_RING, 3) == FLOW_STATUS_WRONG_INPUTS);       \
        assert(UPDATE(prefix, &policy, &state, ON_THE_RING, 2) == FLOW_STATUS_OK);                 \
        assert(!verdict.anomaly && !verdict.alarm && verdict.sensor == -1);                        \
        prefix##_sample(&flow, 12345, 6789, &sample);                                              \
        prefix##_draw(&flow, 12345, 6789, &base);                                                  \
        assert(base.x == sample.point.x && base.y == sample.point.y);                              \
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
#define UPDATE(prefix, policy, state, row, count) prefix##_update(&flow, policy, state, row, count, &verdict)

#define CHECK_FAMILY(Family, prefix, Type, plain)                                                  \
    do {                                                                                           \
        static Family family;                                                                      \
        static ConditionalFlowLayer room[ROOM];                                                    \
        static Type flow;                                                                          \
        const float radius[] = {4}, beyond[] = {5.5f}, missing[] = {NAN};                          \
        assert(plain##_load(&flow, layers, ROOM, flow_model, SIZE) == FLOW_STATUS_NEEDS_INPUTS);   \
        assert(GIVEN(prefix, radius, 1, ROOM) == FLOW_STATUS_NOT_LOADED);                          \
        assert(prefix##_load(&family, NULL, ROOM, flow_model, SIZE) == FLOW_STATUS_NULL_POINTER);  \
        assert(prefix##_load(&family, room, 2, flow_model, SIZE) == FLOW_STATUS_TOO_MANY_LAYERS);  \
        assert(prefix##_load(&family, room, ROOM, damaged, SIZE) == FLOW_STATUS_DAMAGED);          \
        assert(prefix##_load(&family, room, ROOM, flow_model, SIZE) == FLOW_STATUS_OK);            \
        assert(prefix##_alarm(&family, &alarm) == FLOW_STATUS_OK);                                 \
                                                                                                   \
        assert(JUDGE(prefix, ON_THE_RING, 3, 2) == FLOW_STATUS_TOO_MANY_LAYERS);                   \
        assert(JUDGE(prefix, ON_THE_RING, 2, ROOM) == FLOW_STATUS_WRONG_INPUTS);                   \
        assert(!JUDGE(prefix, ON_THE_RING, 3, ROOM) && !verdict.anomaly);                          \
        assert(!JUDGE(prefix, TOO_WIDE, 3, ROOM) && verdict.alarm && verdict.sensor == 2);         \
                                                                                                   \
        assert(GIVEN(prefix, NULL, 1, ROOM) == FLOW_STATUS_NULL_POINTER);                          \
        assert(GIVEN(prefix, radius, 0, ROOM) == FLOW_STATUS_WRONG_INPUTS);                        \
        assert(GIVEN(prefix, radius, 1, 2) == FLOW_STATUS_TOO_MANY_LAYERS);                        \
        assert(GIVEN(prefix, missing, 1, ROOM) == FLOW_STATUS_INPUT_OUT_OF_RANGE);                 \
        assert(GIVEN(prefix, radius, FLOW_MODEL_INPUTS, ROOM) == FLOW_STATUS_OK);                  \
        assert(!plain##_is_anomaly(&flow, 0, 4, &odd) && !odd);                                    \
        assert(!plain##_is_anomaly(&flow, 0, 1, &odd) && odd);                                     \
        assert(GIVEN(prefix, beyond, 1, ROOM) == FLOW_STATUS_INPUT_OUT_OF_RANGE);                  \
        EVERY_CALL_GIVES(plain, &flow, ADDRESS, FLOW_STATUS_NOT_LOADED);                           \
        puts(#prefix);                                                                             \
    } while (0)
#define GIVEN(prefix, inputs, count, room) prefix##_given(&family, inputs, count, &flow, layers, room)
#define JUDGE(prefix, row, count, room) prefix##_update(&family, layers, room, &policy, &state, row, count, &verdict)

int main(void) {
    memcpy(damaged, flow_model, SIZE);
    damaged[100] ^= 1;
    assert(flow_alarm_update(&alarm, true, &odd) == FLOW_STATUS_NOT_LOADED);
    assert(flow_policy_load(&no_policy, damaged, SIZE) == FLOW_STATUS_DAMAGED);
    assert(flow_policy_load(&policy, NULL, SIZE) == FLOW_STATUS_NULL_POINTER);
    assert(flow_policy_load(&policy, flow_model, SIZE) == FLOW_STATUS_OK);
#if FLOW_MODEL_INPUTS
    CHECK_FAMILY(ConditionalFlow, conditional_flow, Flow, flow);
    CHECK_FAMILY(FixedConditionalFlow, fixed_conditional_flow, FixedFlow, fixed_flow);
#else
    CHECK(Flow, flow);
    CHECK(FixedFlow, fixed_flow);
#endif
    assert(flow_alarm_update(NULL, true, &odd) == FLOW_STATUS_NULL_POINTER);
    assert(flow_alarm_update(&alarm, true, NULL) == FLOW_STATUS_NULL_POINTER);
    assert(!flow_alarm_update(&alarm, true, &odd) && odd);
    assert(!flow_alarm_update(&alarm, false, &odd) && !odd);
    return 0;
}
