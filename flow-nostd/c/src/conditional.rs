//! Flows that depend on inputs.

use core::slice;

use flow_nostd::{Arithmetic, DynamicConditionalFlow, MAX_INPUTS, Place, Slope};

use crate::handle::{self, Handle, fits};
use crate::{FixedFlow, Flow, FlowAlarm, FlowLayer, FlowStatus};

/// A `Flow` for each value of a model's inputs.
#[repr(C)]
pub struct ConditionalFlow {
    opaque: [usize; 326],
}

/// A `FixedFlow` for each value of a model's inputs.
#[repr(C)]
pub struct FixedConditionalFlow {
    opaque: [usize; 338],
}

/// Room for one place of either kind of conditional flow.
#[repr(C)]
pub struct ConditionalFlowLayer {
    opaque: [u32; 24],
}

/// A family, with the memory that it was loaded into.
pub type Loaded<A> = DynamicConditionalFlow<A, &'static mut [Place], &'static mut [Slope]>;

impl Handle for ConditionalFlow {
    type Contents = Loaded<flow_nostd::Float>;
    const TAG: u32 = u32::from_le_bytes(*b"CFLO");
}

impl Handle for FixedConditionalFlow {
    type Contents = Loaded<flow_nostd::Fixed>;
    const TAG: u32 = u32::from_le_bytes(*b"CFIX");
}

unsafe fn load<A: Arithmetic + 'static>(
    handle: *mut impl Handle<Contents = Loaded<A>>,
    layers: *mut ConditionalFlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    const { assert!(fits::<(Place, [Slope; MAX_INPUTS]), ConditionalFlowLayer>()) };
    // SAFETY: the caller vouches for the pointers. The places take the front of `layers`, and
    // their slopes the rest.
    unsafe {
        handle::fill(handle, layers.is_null() || bytes.is_null(), || {
            let first = layers.cast::<Place>();
            let places = handle::zeroed(first, capacity);
            let slopes = handle::zeroed(first.add(capacity).cast(), capacity * MAX_INPUTS);
            Ok(Loaded::from_bytes_in(slice::from_raw_parts(bytes, length), places, slopes)?)
        })
    }
}

unsafe fn given<A: Arithmetic + 'static>(
    family: *const impl Handle<Contents = Loaded<A>>,
    inputs: *const f32,
    count: usize,
    flow: *mut impl Handle<Contents = flow_nostd::BorrowedFlow<'static, A>>,
    layers: *mut FlowLayer,
    capacity: usize,
) -> FlowStatus {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        handle::fill(flow, inputs.is_null() || layers.is_null(), || {
            let family = handle::contents(family)?;
            if count != family.ranges().count() {
                return Err(FlowStatus::WrongInputs);
            } else if capacity < family.places() {
                return Err(FlowStatus::TooManyLayers);
            }
            let room = handle::room(layers, family.places());
            let flow = family.given_in(slice::from_raw_parts(inputs, count), room);
            flow.ok_or(FlowStatus::InputOutOfRange)
        })
    }
}

/// As `flow_load`, for a model with inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conditional_flow_load(
    family: *mut ConditionalFlow,
    layers: *mut ConditionalFlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    unsafe { load(family, layers, capacity, bytes, length) }
}

/// Makes `flow` the one for these `count` inputs, using `layers`, an array of `capacity`, for as
/// long as `flow` is in use. A failure leaves `flow` with no model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conditional_flow_given(
    family: *const ConditionalFlow,
    inputs: *const f32,
    count: usize,
    flow: *mut Flow,
    layers: *mut FlowLayer,
    capacity: usize,
) -> FlowStatus {
    unsafe { given(family, inputs, count, flow, layers, capacity) }
}

/// As `flow_alarm`, for a model with inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conditional_flow_alarm(
    family: *const ConditionalFlow,
    out: *mut FlowAlarm,
) -> FlowStatus {
    unsafe { handle::call(family, out, |family| family.alarm().into()) }
}

/// As `conditional_flow_load`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_conditional_flow_load(
    family: *mut FixedConditionalFlow,
    layers: *mut ConditionalFlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    unsafe { load(family, layers, capacity, bytes, length) }
}

/// As `conditional_flow_given`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_conditional_flow_given(
    family: *const FixedConditionalFlow,
    inputs: *const f32,
    count: usize,
    flow: *mut FixedFlow,
    layers: *mut FlowLayer,
    capacity: usize,
) -> FlowStatus {
    unsafe { given(family, inputs, count, flow, layers, capacity) }
}

/// As `conditional_flow_alarm`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_conditional_flow_alarm(
    family: *const FixedConditionalFlow,
    out: *mut FlowAlarm,
) -> FlowStatus {
    unsafe { handle::call(family, out, |family| family.alarm().into()) }
}
