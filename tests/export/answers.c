// Answers questions about several exported models, as C or as C++. See tests/tests/export.
//
// models.h includes their headers, and lists them in MODELS. On an AVR it also has the questions.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "models.h"

#ifdef __AVR__
#include <avr/interrupt.h>
#include <avr/sleep.h>

static int send(char letter, FILE *stream) {
    (void)stream;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
    return 0;
}

static int receive(FILE *stream) {
    static const char *next = QUESTIONS;
    (void)stream;
    return pgm_read_byte(next) ? pgm_read_byte(next++) : _FDEV_EOF;
}

static void start(void) {
    UCSR0B = 1 << TXEN0;
    fdevopen(send, receive);
}

// simavr ends at a sleep that nothing can wake.
static void stop(void) {
    cli();
    sleep_mode();
}
#else
static void start(void) {}
static void stop(void) {}
#endif

static uint32_t read_word(void) {
    uint32_t word;
    return scanf("%" SCNx32, &word) == 1 ? word : UINT32_MAX;
}

static void read_floats(float *values, int count) {
    for (int i = 0; i < count; i++) {
        const uint32_t word = read_word();
        memcpy(&values[i], &word, sizeof word);
    }
}

static void print_word(uint32_t word) { printf("%" PRIx32 " ", word); }

static void print_float(float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    print_word(word);
}

#define UPDATE(name, COLUMNS)                                   \
    static name##_state state;                                  \
    float row[COLUMNS];                                         \
    read_floats(row, COLUMNS);                                  \
    const name##_verdict verdict = name##_update(&state, row);  \
    print_float(verdict.log_prob);                              \
    print_word(verdict.anomaly);                                \
    print_word(verdict.alarm);                                  \
    print_word((uint32_t)(verdict.sensor + 1));

#define DENSITY(log_prob, is_anomaly, sample) \
    float out[3];                             \
    print_float(log_prob);                    \
    print_word(is_anomaly);                   \
    sample;                                   \
    for (int i = 0; i < 3; i++) print_float(out[i]);

#define MONITOR(number, name, COLUMNS) \
    if (model == number) {             \
        UPDATE(name, COLUMNS)          \
    }

#define FLOW(number, name, COLUMNS)                                                 \
    if (model == number) {                                                          \
        UPDATE(name, COLUMNS)                                                       \
        DENSITY(name##_log_prob(row[0], row[1]), name##_is_anomaly(row[0], row[1]), \
                name##_sample(first, second, out))                                  \
    }

#define FAMILY(number, name, COLUMNS)                         \
    if (model == number) {                                    \
        UPDATE(name, COLUMNS)                                 \
        DENSITY(name##_log_prob(row[0], row[1], row + 2),     \
                name##_is_anomaly(row[0], row[1], row + 2),   \
                name##_sample(first, second, out, row + 2))   \
    }

int main(void) {
    start();
    for (uint32_t model = read_word(); model != UINT32_MAX; model = read_word()) {
        const uint32_t first = read_word(), second = read_word();
        MODELS
        printf("\n");
    }
    stop();
    return 0;
}
