// An AVR's fabsf gives a double.
static inline float name_abs(float value) {
    return (float)fabsf(value);
}

// The smaller of the two, or b if a is NaN.
static inline float name_min(float a, float b) {
    return a < b ? a : b;
}

// The larger of the two, or b if a is NaN.
static inline float name_max(float a, float b) {
    return a > b ? a : b;
}

static inline uint32_t name_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float name_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Whether a value is neither infinite nor NaN.
static inline bool name_is_finite(float value) {
    return name_to_bits(value) << 1 < 0xff000000;
}

// 2 to the power of -r, less 1, for r from 0 to 1. The C library's exponentials would take several
// times the flash and the time.
static inline float name_exp2_series(float r) {
    const float high = 0.00957918f + r * (-0.001274748f + r * 0.00010902315f);
    return r * (-0.69314706f + r * (0.24022436f + r * (-0.05549076f + r * high)));
}

// 2 to the power of -x for x from 0 to 120, within 3e-7 of itself.
static inline float name_exp2_neg(float x) {
    const int whole = (int)x;
    const float power = 1.0f + name_exp2_series(x - (float)whole);
    return name_from_bits(name_to_bits(power) - ((uint32_t)whole << 23));
}

// e to the power of -x for x from 0 up. Past 80 it is 0.
static inline float name_exp_neg(float x) {
    return x < 80.0f ? name_exp2_neg(x * 1.442695f) : 0.0f;
}

// e to the power of x, for x within 80 of 0.
static inline float name_exp(float x) {
    const float e = name_exp_neg(name_abs(x));
    return x < 0.0f ? e : 1.0f / e;
}

// tanh a, within 5e-7 of itself. It is (1 - e) / (1 + e) for e = exp(-2|a|), with nothing cancelling.
static inline float name_tanh(float a) {
    const float x = name_min(name_abs(a) * 2.88539f, 30.0f);
    const int whole = (int)x;
    const float power = (float)((int32_t)1 << whole), rest = name_exp2_series(x - (float)whole);
    const float t = (power - 1.0f - rest) / (power + 1.0f + rest);
    return a < 0.0f ? -t : t;
}

// ln x for a positive x, within 2e-7 (1 + |ln x|).
static inline float name_ln(float x) {
    // x is m times a power of two, with m from the root of 1/2 to the root of 2.
    const uint32_t root_of_half = 0x3f3504f3, moved = name_to_bits(x) + 0x3f800000 - root_of_half;
    const float m = name_from_bits((moved & 0x7fffff) + root_of_half);
    const float s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    const float ln_m = s * (2.0f + s2 * (0.6666667f + s2 * (0.4f + s2 * 0.2857143f)));
    return (float)((int)(moved >> 23) - 127) * 0.6931472f + ln_m;
}

// A standard normal draw from 32 random bits: the top one is the sign, and the rest the tail's
// probability.
static inline float name_normal(uint32_t bits) {
    const float tail = (float)(bits << 1 | 1);
    const float *cell = name_quantiles[(name_to_bits(tail) >> 21) % 128];
    const float z = NAME_FLOAT(cell[0]) + tail * (NAME_FLOAT(cell[1]) + tail * NAME_FLOAT(cell[2]));
    return bits >> 31 ? -z : z;
}

// 24 random bits, made of those of a sample's two words that matter least to its draws.
static inline uint32_t name_choice(uint32_t first, uint32_t second) {
    return ((first << 12) ^ second) & 0xffffff;
}

// Which Gaussian to draw from, by Walker's alias method.
static inline int name_pick(uint32_t first, uint32_t second) {
    const uint32_t count = sizeof name_aliases / sizeof name_aliases[0];
    const uint32_t scaled = name_choice(first, second) * count;
    const uint32_t bucket = NAME_WORD(name_aliases[scaled >> 24]);
    return (int)(scaled << 8 < bucket ? scaled >> 24 : bucket & 0xff);
}

// Which Gaussian to draw from, by an alias table that is worked out on the spot. `heights` are the
// weights over their mean, and are used up.
static inline int name_pick_by_heights(uint32_t first, uint32_t second, float *heights, int count) {
    const uint32_t scaled = name_choice(first, second) * (uint32_t)count;
    const int own = (int)(scaled >> 24);
    int alias = own, tall = 0;
    for (int turn = 0; turn < count; turn++) {
        // A low bucket is topped up from a tall one. If that leaves it low after its turn, it is next.
        for (int low = turn; low <= turn && heights[low] < 1.0f; low = tall) {
            while (tall < count && heights[tall] <= 1.0f) tall++;
            if (tall == count) break;
            heights[tall] -= 1.0f - heights[low];
            if (low == own) alias = tall;
        }
    }
    return (float)(scaled & 0xffffff) < heights[own] * 16777216.0f ? own : alias;
}
