// Reads rows of numbers from the host's standard input: the model's columns, and then its inputs.
// Answers each with `ok` or `ALARM`, and a monitor names the sensor to blame. Exits with the status
// of a call that fails.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"
#include "model.h"

#define COLUMNS FLOW_MODEL_COLUMNS

#if FLOW_MODEL_IS_MONITOR
static FlowMonitor monitor;
static FlowMonitorColumn columns[COLUMNS];

static FlowStatus load(void) {
    return flow_monitor_load(&monitor, columns, COLUMNS, flow_model, sizeof flow_model);
}

static FlowStatus update(const float *row, FlowVerdict *verdict, FlowName *sensor) {
    FlowStatus status = flow_monitor_update(&monitor, row, COLUMNS, verdict);
    return status ? status : flow_monitor_name(&monitor, verdict->sensor, sensor);
}
#elif FLOW_MODEL_INPUTS
static FlowLayer layers[FLOW_MODEL_LAYERS];
static FlowPolicy policy;
static FlowState state;
static NativeFamily family;
static ConditionalFlowLayer family_layers[FLOW_MODEL_LAYERS];

static FlowStatus load(void) {
    FlowStatus status = flow_policy_load(&policy, flow_model, sizeof flow_model);
    if (status) return status;
    return FAMILY(load)(&family, family_layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
}

static FlowStatus update(const float *row, FlowVerdict *verdict, FlowName *sensor) {
    (void)sensor;
    return FAMILY(update)(&family, layers, FLOW_MODEL_LAYERS, &policy, &state, row, COLUMNS, verdict);
}
#else
static FlowLayer layers[FLOW_MODEL_LAYERS];
static FlowPolicy policy;
static FlowState state;
static NativeFlow flow;

static FlowStatus load(void) {
    FlowStatus status = flow_policy_load(&policy, flow_model, sizeof flow_model);
    if (status) return status;
    return NATIVE(load)(&flow, layers, FLOW_MODEL_LAYERS, flow_model, sizeof flow_model);
}

static FlowStatus update(const float *row, FlowVerdict *verdict, FlowName *sensor) {
    (void)sensor;
    return NATIVE(update)(&flow, &policy, &state, row, COLUMNS, verdict);
}
#endif

// A field that is not a number is a missing value.
static void parse(const char *field, float *row) {
    for (int k = 0; k < COLUMNS; k++) {
        const char *next = field + strcspn(field, k == COLUMNS - 1 ? "\r\n" : ",");
        char *end;
        row[k] = strtof(field, &end);
        if (end == field || end != next) row[k] = NAN;
        field = *next ? next + 1 : next;
    }
}

int main(void) {
    FlowStatus status = load();
    char line[40 * COLUMNS];
    while (status == FLOW_STATUS_OK && fgets(line, sizeof line, stdin)) {
        float row[COLUMNS];
        FlowVerdict verdict;
        FlowName sensor = {"", 0};
        parse(line, row);
        status = update(row, &verdict, &sensor);
        if (status != FLOW_STATUS_OK) break;
        printf("%s %.9g", verdict.alarm ? "ALARM" : "ok", verdict.log_prob);
        printf("%s%.*s\n", sensor.length ? " " : "", (int)sensor.length, sensor.text);
    }
    return status;
}
