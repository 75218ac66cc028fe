//! flow-nostd for C. `include/flow.h` is generated from this file.
//!
//! # Safety
//!
//! Every pointer is null or valid. A flow is zeroed or has been through its `load` before any other
//! call, and its layers are neither moved nor changed while it is in use.

#![no_std]
#![allow(clippy::missing_safety_doc, reason = "the rules above hold for every function")]

mod handle;

use flow_nostd::{Arithmetic, BorrowedFlow, Fixed, Float, Sample, Vector2};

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
    /// The model has more layers than there is room for.
    TooManyLayers = 6,
    /// A number in the model is infinite or not a number.
    NotFinite = 7,
    /// A layer or the affine map has no inverse.
    NotInvertible = 8,
    /// The model is too steep or too wide for this flow's numbers.
    OutOfRange = 9,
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

/// Room for one layer of either kind of flow.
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
    type Numbers = Float;
    const TAG: u32 = u32::from_le_bytes(*b"FLOW");
}

impl Handle for FixedFlow {
    type Numbers = Fixed;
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
fn sample<A: Arithmetic>(flow: &BorrowedFlow<A>, mut first: u32, second: u32) -> FlowSample {
    flow.sample_with(|| core::mem::replace(&mut first, second)).into()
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
    unsafe { call(flow, out, |flow| sample(flow, first, second)) }
}

/// The log-density at any point: `-FLT_MAX` if it is too far away, or a reading is NaN.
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
    unsafe { call(flow, out, |flow| sample(flow, first, second)) }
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
