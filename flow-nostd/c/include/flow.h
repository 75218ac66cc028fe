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
  // The model has more layers than there is room for.
  FLOW_STATUS_TOO_MANY_LAYERS = 6,
  // A number in the model is infinite or not a number.
  FLOW_STATUS_NOT_FINITE = 7,
  // A layer or the affine map has no inverse.
  FLOW_STATUS_NOT_INVERTIBLE = 8,
  // The model is too steep or too wide for this flow's numbers.
  FLOW_STATUS_OUT_OF_RANGE = 9,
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

// Room for one layer of either kind of flow.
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

// A flow on integers, for a core without an FPU.
typedef struct FixedFlow {
  size_t opaque[44];
} FixedFlow;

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

// The log-density at any point: `-FLT_MAX` if it is too far away, or a reading is NaN.
FlowStatus flow_log_prob(const struct Flow *flow, float x, float y, float *out);

// Whether the log-density is below the model's threshold, or a reading is NaN.
FlowStatus flow_is_anomaly(const struct Flow *flow, float x, float y, bool *out);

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

// As `flow_log_prob`, on integers.
FlowStatus fixed_flow_log_prob(const struct FixedFlow *flow, float x, float y, float *out);

// As `flow_is_anomaly`, on integers.
FlowStatus fixed_flow_is_anomaly(const struct FixedFlow *flow, float x, float y, bool *out);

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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
