//! flow-nostd for C. `include/flow.h` is generated from this file.
//!
//! # Safety
//!
//! Every pointer is null or valid. A flow is zeroed or has been through its `load` before any other
//! call, and its layers are neither moved nor changed while it is in use.

#![no_std]
#![allow(clippy::missing_safety_doc, reason = "the rules above hold for every function")]

mod alarm;
mod conditional;
mod handle;
mod machine;
mod monitor;

use flow_nostd::{BorrowedFlow, Fixed, Float, Sample, Vector2};

use crate::alarm::FlowAlarm;
use crate::handle::{Handle, call, load};

/// What every function returns. Its result is written only with `FLOW_STATUS_OK`.
#[repr(u32)]
pub enum FlowStatus {
    /// It worked.
    Ok = 0,
    /// A pointer is null.
    NullPointer = 1,
    /// The flow holds no model: it was never loaded, or its last load failed.
    NotLoaded = 2,
    /// The bytes do not start as a model file does.
    NotAModel = 3,
    /// A later release wrote the file.
    NewerVersion = 4,
    /// The file was changed or cut short.
    Damaged = 5,
    /// The model's layers and Gaussians take more places than there is room for.
    TooManyLayers = 6,
    /// A number in the model is infinite or not a number.
    NotFinite = 7,
    /// A layer, a Gaussian, the bounds or the affine map has no inverse.
    NotInvertible = 8,
    /// The model is too steep or too wide for this flow's numbers.
    OutOfRange = 9,
    /// The model depends on inputs, so it needs a conditional flow.
    NeedsInputs = 10,
    /// The model has no inputs, or a row or a list of inputs has the wrong length.
    WrongInputs = 11,
    /// An input is NaN, or outside the range that the model was trained for.
    InputOutOfRange = 12,
    /// The model is a monitor, so it needs `flow_monitor_load`.
    IsMonitor = 13,
    /// The model is a flow, and no monitor.
    NotAMonitor = 14,
    /// A monitor's rows have more values than there is room for.
    TooManyColumns = 15,
}

/// A flow in floats, for a core with an FPU.
#[repr(C)]
pub struct Flow {
    opaque: [usize; 34],
}

/// A flow on integers, for a core without an FPU.
#[repr(C)]
pub struct FixedFlow {
    opaque: [usize; 44],
}

/// Room for one place of either kind of flow: a layer, or a Gaussian of its base.
#[repr(C)]
pub struct FlowLayer {
    opaque: [u32; 8],
}

/// A point of the data, in your units, or of the base.
#[repr(C)]
pub struct FlowPoint {
    /// The first coordinate.
    pub x: f32,
    /// The second.
    pub y: f32,
}

/// A point with its log-density.
#[repr(C)]
pub struct FlowSample {
    /// The point.
    pub point: FlowPoint,
    /// The natural logarithm of the density there.
    pub log_prob: f32,
}

impl Handle for Flow {
    type Contents = BorrowedFlow<'static, Float>;
    const TAG: u32 = u32::from_le_bytes(*b"FLOW");
}

impl Handle for FixedFlow {
    type Contents = BorrowedFlow<'static, Fixed>;
    const TAG: u32 = u32::from_le_bytes(*b"FIXD");
}

impl From<Vector2<f32>> for FlowPoint {
    fn from(point: Vector2<f32>) -> Self {
        Self { x: point.x, y: point.y }
    }
}

impl From<Sample> for FlowSample {
    fn from(Sample { point, log_prob }: Sample) -> Self {
        Self { point: point.into(), log_prob }
    }
}

#[inline(always)]
fn words(mut first: u32, second: u32) -> impl FnMut() -> u32 {
    move || core::mem::replace(&mut first, second)
}

/// Nothing in flow-nostd can panic, but a library without `std` must have a handler.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}

/// Loads a model file, using `layers`, an array of `capacity`, for as long as `flow` is in use.
/// The bytes are not needed afterwards. A bad model leaves `flow` with none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_load(
    flow: *mut Flow,
    layers: *mut FlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    unsafe { load(flow, layers, capacity, bytes, length) }
}

/// Draws a point, from two words of random bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_sample(
    flow: *const Flow,
    first: u32,
    second: u32,
    out: *mut FlowSample,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.sample_with(words(first, second)).into()) }
}

/// The point that `flow_sample` gives, without the cost of its density.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_draw(
    flow: *const Flow,
    first: u32,
    second: u32,
    out: *mut FlowPoint,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.draw_with(words(first, second)).into()) }
}

/// The log-density at any point: `-FLT_MAX` if it is out of bounds or too far away, or a reading is NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_log_prob(
    flow: *const Flow,
    x: f32,
    y: f32,
    out: *mut f32,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.log_prob(Vector2::new(x, y))) }
}

/// Whether the log-density is below the model's threshold, or a reading is NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_is_anomaly(
    flow: *const Flow,
    x: f32,
    y: f32,
    out: *mut bool,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.is_anomaly(Vector2::new(x, y))) }
}

/// A quiet alarm, which takes as many successive anomalies as the model was trained to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_alarm(flow: *const Flow, out: *mut FlowAlarm) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.alarm().into()) }
}

/// Maps your own standard normal noise to the data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_to_data(
    flow: *const Flow,
    x: f32,
    y: f32,
    out: *mut FlowSample,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.to_data(Vector2::new(x, y)).into()) }
}

/// Maps a point of the data to the base.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_to_base(
    flow: *const Flow,
    x: f32,
    y: f32,
    out: *mut FlowPoint,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.to_base(Vector2::new(x, y)).into()) }
}

/// As `flow_load`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_load(
    flow: *mut FixedFlow,
    layers: *mut FlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    unsafe { load(flow, layers, capacity, bytes, length) }
}

/// As `flow_sample`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_sample(
    flow: *const FixedFlow,
    first: u32,
    second: u32,
    out: *mut FlowSample,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.sample_with(words(first, second)).into()) }
}

/// As `flow_draw`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_draw(
    flow: *const FixedFlow,
    first: u32,
    second: u32,
    out: *mut FlowPoint,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.draw_with(words(first, second)).into()) }
}

/// As `flow_log_prob`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_log_prob(
    flow: *const FixedFlow,
    x: f32,
    y: f32,
    out: *mut f32,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.log_prob(Vector2::new(x, y))) }
}

/// As `flow_is_anomaly`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_is_anomaly(
    flow: *const FixedFlow,
    x: f32,
    y: f32,
    out: *mut bool,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.is_anomaly(Vector2::new(x, y))) }
}

/// As `flow_alarm`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_alarm(
    flow: *const FixedFlow,
    out: *mut FlowAlarm,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.alarm().into()) }
}

/// As `flow_to_data`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_to_data(
    flow: *const FixedFlow,
    x: f32,
    y: f32,
    out: *mut FlowSample,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.to_data(Vector2::new(x, y)).into()) }
}

/// As `flow_to_base`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_to_base(
    flow: *const FixedFlow,
    x: f32,
    y: f32,
    out: *mut FlowPoint,
) -> FlowStatus {
    unsafe { call(flow, out, |flow| flow.to_base(Vector2::new(x, y)).into()) }
}
