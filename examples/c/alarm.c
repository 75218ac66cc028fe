// Reads rows of numbers from the host's standard input: the model's two columns, and then its
// inputs. Answers each with `ok` or `ALARM`. Exits with the status of a call that fails.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"
#include "model.h"

#define COLUMNS (2 + FLOW_MODEL_INPUTS)

static FlowLayer layers[FLOW_MODEL_LAYERS];
static FlowPolicy policy;
static FlowState state;

#if FLOW_MODEL_INPUTS
static NativeFamily family;
static ConditionalFlowLayer family_layers[FLOW_MODEL_LAYERS];

static FlowStatus load(void) {
    return FAMILY(load)(&family, family_layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
}

static FlowStatus update(const float *row, FlowVerdict *verdict) {
    return FAMILY(update)(&family, layers, FLOW_MODEL_LAYERS, &policy, &state, row, COLUMNS, verdict);
}
#else
static NativeFlow flow;

static FlowStatus load(void) {
    return NATIVE(load)(&flow, layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
}

static FlowStatus update(const float *row, FlowVerdict *verdict) {
    return NATIVE(update)(&flow, &policy, &state, row, COLUMNS, verdict);
}
#endif

// From the first field that is not a number, the values are missing.
static void parse(const char *field, float *row) {
    for (int k = 0; k < COLUMNS; k++) {
        char *end;
        row[k] = strtof(field, &end);
        bool is_last = k == COLUMNS - 1;
        bool is_whole = end != field && (is_last ? *end == '\n' || *end == '\r' : *end == ',');
        if (!is_whole) row[k] = NAN;
        field = is_whole ? end + 1 : "";
    }
}

int main(void) {
    FlowStatus status = load();
    if (status == FLOW_STATUS_OK) status = flow_policy_load(&policy, flow_model, sizeof flow_model);

    char line[40 * COLUMNS];
    while (status == FLOW_STATUS_OK && fgets(line, sizeof line, stdin)) {
        float row[COLUMNS];
        FlowVerdict verdict;
        parse(line, row);
        status = update(row, &verdict);
        if (status == FLOW_STATUS_OK) printf("%s %.9g\n", verdict.alarm ? "ALARM" : "ok", verdict.log_prob);
    }
    return status;
}
