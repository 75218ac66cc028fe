// What the examples share: the flow that suits the core, a generator, and a row of output.

#pragma once

#include <stdio.h>

#include "flow.h"

#ifdef __ARM_FP
typedef Flow NativeFlow;
typedef ConditionalFlow NativeFamily;
#define NATIVE(name) flow_##name
#define FAMILY(name) conditional_flow_##name
#else
typedef FixedFlow NativeFlow;
typedef FixedConditionalFlow NativeFamily;
#define NATIVE(name) fixed_flow_##name
#define FAMILY(name) fixed_conditional_flow_##name
#endif

static inline uint32_t rotate(uint32_t word, int places) {
    return word << places | word >> (32 - places);
}

// xoshiro128++, in the state that the Rust firmware's seed of 0 gives it.
static inline uint32_t random_word(void) {
    static uint32_t s[4] = {0x7b1dcdaf, 0xe220a839, 0xa1b965f4, 0x6e789e6a};
    uint32_t word = rotate(s[0] + s[3], 7) + s[0], shifted = s[1] << 9;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate(s[3], 11);
    return word;
}

static inline FlowStatus draw(const NativeFlow *flow, FlowSample *sample) {
    uint32_t first = random_word(), second = random_word();
    return NATIVE(sample)(flow, first, second, sample);
}

static inline FlowStatus print_sample(const NativeFlow *flow) {
    FlowSample sample;
    FlowStatus status = draw(flow, &sample);
    if (status == FLOW_STATUS_OK) printf("%.9g,%.9g,%.9g\n", sample.point.x, sample.point.y, sample.log_prob);
    return status;
}
