// Calls the flow, and routines that Rust has copies of. It is linked, never run.

#include <math.h>
#include <string.h>

#include "flow.h"

static Flow flow;
static FixedFlow fixed_flow;
float numbers[8];
volatile size_t length;
volatile double wide;

int main(void) {
    memcpy(numbers, numbers + 4, length);
    wide *= wide;
    return flow_log_prob(&flow, sinf(numbers[0]), expf(numbers[1]), numbers) |
           fixed_flow_log_prob(&fixed_flow, numbers[2], numbers[3], numbers);
}
