// Holds a header's elementary functions to the C library's in double precision.

#include <stdio.h>

#include "everything.h"

static int faults;

static void check(const char *function, float x, float found, double exact, double tolerance) {
    if (!(fabs((double)found - exact) <= tolerance) && faults++ < 10) {
        printf("%s(%.9g) is %.9g, not %.9g\n", function, (double)x, (double)found, exact);
    }
}

int main(void) {
    // Every 997th positive, normal float.
    for (uint32_t bits = 0x00800000; bits < 0x7f800000; bits += 997) {
        const float x = everything_from_bits(bits);
        const double wide = (double)x, ln = log(wide);
        check("ln", x, everything_ln(x), ln, 2e-7 * (1 + fabs(ln)));
        check("tanh", x, everything_tanh(x), tanh(wide), 5e-7 * tanh(wide));
        check("tanh", -x, everything_tanh(-x), -tanh(wide), 5e-7 * tanh(wide));
        if (x <= 120.0f) check("exp2_neg", x, everything_exp2_neg(x), exp2(-wide), 3e-7 * exp2(-wide));
    }
    return faults > 0;
}
