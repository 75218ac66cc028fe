/* Written by cbindgen from src/lib.rs: do not edit. docs/c.md is the manual. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What every function returns. Its result is written only with `FLOW_STATUS_OK`.
enum FlowStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It worked.
  FLOW_STATUS_OK = 0,
  // A pointer is null.
  FLOW_STATUS_NULL_POINTER = 1,
  // The flow holds no model: it was never loaded, or its last load failed.
  FLOW_STATUS_NOT_LOADED = 2,
  // The bytes do not start as a model file does.
  FLOW_STATUS_NOT_A_MODEL = 3,
  // A later release wrote the file.
  FLOW_STATUS_NEWER_VERSION = 4,
  // The file was changed or cut short.
  FLOW_STATUS_DAMAGED = 5,
  // The model's layers and Gaussians take more places than there is room for.
  FLOW_STATUS_TOO_MANY_LAYERS = 6,
  // A number in the model is infinite or not a number.
  FLOW_STATUS_NOT_FINITE = 7,
  // A layer, a Gaussian, the bounds or the affine map has no inverse.
  FLOW_STATUS_NOT_INVERTIBLE = 8,
  // The model is too steep or too wide for this flow's numbers.
  FLOW_STATUS_OUT_OF_RANGE = 9,
  // The model depends on inputs, so it needs a conditional flow.
  FLOW_STATUS_NEEDS_INPUTS = 10,
  // The model has no inputs, or a row or a list of inputs has the wrong length.
  FLOW_STATUS_WRONG_INPUTS = 11,
  // An input is NaN, or outside the range that the model was trained for.
  FLOW_STATUS_INPUT_OUT_OF_RANGE = 12,
  // The model is a monitor, so it needs `flow_monitor_load`.
  FLOW_STATUS_IS_MONITOR = 13,
  // The model is a flow, and no monitor.
  FLOW_STATUS_NOT_A_MONITOR = 14,
  // A monitor's rows have more values than there is room for.
  FLOW_STATUS_TOO_MANY_COLUMNS = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum FlowStatus FlowStatus;
#else
typedef uint32_t FlowStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A flow in floats, for a core with an FPU.
typedef struct Flow {
  size_t opaque[34];
} Flow;

// Room for one place of either kind of flow: a layer, or a Gaussian of its base.
typedef struct FlowLayer {
  uint32_t opaque[8];
} FlowLayer;

// A point of the data, in your units, or of the base.
typedef struct FlowPoint {
  // The first coordinate.
  float x;
  // The second.
  float y;
} FlowPoint;

// A point with its log-density.
typedef struct FlowSample {
  // The point.
  struct FlowPoint point;
  // The natural logarithm of the density there.
  float log_prob;
} FlowSample;

// Sounds once enough readings in a row have been anomalies. `flow_alarm` makes one.
typedef struct FlowAlarm {
  uint16_t opaque[2];
} FlowAlarm;

// A flow on integers, for a core without an FPU.
typedef struct FixedFlow {
  size_t opaque[44];
} FixedFlow;

// A `Flow` for each value of a model's inputs.
typedef struct ConditionalFlow {
  size_t opaque[326];
} ConditionalFlow;

// Room for one place of either kind of conditional flow.
typedef struct ConditionalFlowLayer {
  uint32_t opaque[24];
} ConditionalFlowLayer;

// A `FixedFlow` for each value of a model's inputs.
typedef struct FixedConditionalFlow {
  size_t opaque[338];
} FixedConditionalFlow;

// A monitor of up to 64 sensors at work: its model, and what it remembers of the rows so far.
typedef struct FlowMonitor {
  size_t opaque[52];
} FlowMonitor;

// Room for what a monitor remembers of one value in its row.
typedef struct FlowMonitorColumn {
  float opaque[18];
} FlowMonitorColumn;

// What a model makes of a row.
typedef struct FlowVerdict {
  // The row's log-density. It is NaN if a value is missing, or an input is outside its range.
  float log_prob;
  // Whether the log-density is below the threshold, or there is none.
  bool anomaly;
  // Whether the alarm sounds: enough rows in succession have been anomalies.
  bool alarm;
  // Whether a value is NaN, infinite, or one of its column's error codes.
  bool missing;
  // The index in the row of the column to blame for an anomaly, or -1.
  int32_t sensor;
} FlowVerdict;

// The name of a column.
typedef struct FlowName {
  // Its bytes.
  const char *text;
  // How many they are.
  size_t length;
} FlowName;

// A model's rules for its alarm: which values mean "no reading", and how many anomalies it takes.
typedef struct FlowPolicy {
  size_t opaque[4];
} FlowPolicy;

// What an alarm remembers from one row to the next. All zeros are a quiet state.
typedef struct FlowState {
  uint32_t opaque;
} FlowState;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Loads a model file, using `layers`, an array of `capacity`, for as long as `flow` is in use.
// The bytes are not needed afterwards. A bad model leaves `flow` with none.
FlowStatus flow_load(struct Flow *flow,
                     struct FlowLayer *layers,
                     size_t capacity,
                     const uint8_t *bytes,
                     size_t length);

// Draws a point, from two words of random bits.
FlowStatus flow_sample(const struct Flow *flow,
                       uint32_t first,
                       uint32_t second,
                       struct FlowSample *out);

// The point that `flow_sample` gives, without the cost of its density.
FlowStatus flow_draw(const struct Flow *flow,
                     uint32_t first,
                     uint32_t second,
                     struct FlowPoint *out);

// The log-density at any point: `-FLT_MAX` if it is out of bounds or too far away, or a reading is NaN.
FlowStatus flow_log_prob(const struct Flow *flow,
                         float x,
                         float y,
                         float *out);

// Whether the log-density is below the model's threshold, or a reading is NaN.
FlowStatus flow_is_anomaly(const struct Flow *flow, float x, float y, bool *out);

// A quiet alarm, which takes as many successive anomalies as the model was trained to.
FlowStatus flow_alarm(const struct Flow *flow, struct FlowAlarm *out);

// Maps your own standard normal noise to the data.
FlowStatus flow_to_data(const struct Flow *flow, float x, float y, struct FlowSample *out);

// Maps a point of the data to the base.
FlowStatus flow_to_base(const struct Flow *flow, float x, float y, struct FlowPoint *out);

// As `flow_load`, on integers.
FlowStatus fixed_flow_load(struct FixedFlow *flow,
                           struct FlowLayer *layers,
                           size_t capacity,
                           const uint8_t *bytes,
                           size_t length);

// As `flow_sample`, on integers.
FlowStatus fixed_flow_sample(const struct FixedFlow *flow,
                             uint32_t first,
                             uint32_t second,
                             struct FlowSample *out);

// As `flow_draw`, on integers.
FlowStatus fixed_flow_draw(const struct FixedFlow *flow,
                           uint32_t first,
                           uint32_t second,
                           struct FlowPoint *out);

// As `flow_log_prob`, on integers.
FlowStatus fixed_flow_log_prob(const struct FixedFlow *flow, float x, float y, float *out);

// As `flow_is_anomaly`, on integers.
FlowStatus fixed_flow_is_anomaly(const struct FixedFlow *flow, float x, float y, bool *out);

// As `flow_alarm`, on integers.
FlowStatus fixed_flow_alarm(const struct FixedFlow *flow, struct FlowAlarm *out);

// As `flow_to_data`, on integers.
FlowStatus fixed_flow_to_data(const struct FixedFlow *flow,
                              float x,
                              float y,
                              struct FlowSample *out);

// As `flow_to_base`, on integers.
FlowStatus fixed_flow_to_base(const struct FixedFlow *flow,
                              float x,
                              float y,
                              struct FlowPoint *out);

// Takes in the verdict on the next reading, and tells whether the alarm sounds.
FlowStatus flow_alarm_update(struct FlowAlarm *alarm, bool is_anomaly, bool *out);

// As `flow_load`, for a model with inputs.
FlowStatus conditional_flow_load(struct ConditionalFlow *family,
                                 struct ConditionalFlowLayer *layers,
                                 size_t capacity,
                                 const uint8_t *bytes,
                                 size_t length);

// Makes `flow` the one for these `count` inputs, using `layers`, an array of `capacity`, for as
// long as `flow` is in use. A failure leaves `flow` with no model.
FlowStatus conditional_flow_given(const struct ConditionalFlow *family,
                                  const float *inputs,
                                  size_t count,
                                  struct Flow *flow,
                                  struct FlowLayer *layers,
                                  size_t capacity);

// As `flow_alarm`, for a model with inputs.
FlowStatus conditional_flow_alarm(const struct ConditionalFlow *family, struct FlowAlarm *out);

// As `conditional_flow_load`, on integers.
FlowStatus fixed_conditional_flow_load(struct FixedConditionalFlow *family,
                                       struct ConditionalFlowLayer *layers,
                                       size_t capacity,
                                       const uint8_t *bytes,
                                       size_t length);

// As `conditional_flow_given`, on integers.
FlowStatus fixed_conditional_flow_given(const struct FixedConditionalFlow *family,
                                        const float *inputs,
                                        size_t count,
                                        struct FixedFlow *flow,
                                        struct FlowLayer *layers,
                                        size_t capacity);

// As `conditional_flow_alarm`, on integers.
FlowStatus fixed_conditional_flow_alarm(const struct FixedConditionalFlow *family,
                                        struct FlowAlarm *out);

// Loads a monitor's file, and starts quiet. `columns` is an array of `capacity`, with one for each
// value in a row. The bytes and the array must stay where they are while the monitor is in use.
FlowStatus flow_monitor_load(struct FlowMonitor *monitor,
                             struct FlowMonitorColumn *columns,
                             size_t capacity,
                             const uint8_t *bytes,
                             size_t length);

// The verdict on the next row, whose `count` values are the model's columns and then its inputs.
FlowStatus flow_monitor_update(struct FlowMonitor *monitor,
                               const float *readings,
                               size_t count,
                               struct FlowVerdict *out);

// The name of a verdict's `sensor`, as `length` bytes of UTF-8 with no NUL after them. It is empty
// if there is no such sensor.
FlowStatus flow_monitor_name(const struct FlowMonitor *monitor,
                             int32_t sensor,
                             struct FlowName *out);

// Loads the policy of a model file. The bytes must stay as they are while it is in use.
FlowStatus flow_policy_load(struct FlowPolicy *policy, const uint8_t *bytes, size_t length);

// The verdict on the next row, whose `count` values are the model's two columns.
FlowStatus flow_update(const struct Flow *flow,
                       const struct FlowPolicy *policy,
                       struct FlowState *state,
                       const float *readings,
                       size_t count,
                       struct FlowVerdict *out);

// As `flow_update`, on integers.
FlowStatus fixed_flow_update(const struct FixedFlow *flow,
                             const struct FlowPolicy *policy,
                             struct FlowState *state,
                             const float *readings,
                             size_t count,
                             struct FlowVerdict *out);

// As `flow_update`, for a row that goes on with the model's inputs. `layers`, an array of
// `capacity`, is scratch for the call.
FlowStatus conditional_flow_update(const struct ConditionalFlow *family,
                                   struct FlowLayer *layers,
                                   size_t capacity,
                                   const struct FlowPolicy *policy,
                                   struct FlowState *state,
                                   const float *readings,
                                   size_t count,
                                   struct FlowVerdict *out);

// As `conditional_flow_update`, on integers.
FlowStatus fixed_conditional_flow_update(const struct FixedConditionalFlow *family,
                                         struct FlowLayer *layers,
                                         size_t capacity,
                                         const struct FlowPolicy *policy,
                                         struct FlowState *state,
                                         const float *readings,
                                         size_t count,
                                         struct FlowVerdict *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
