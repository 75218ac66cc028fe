//! From a row of readings to an alarm.

use core::cell::RefCell;
use core::slice;

use flow_nostd::{Arithmetic, Place, Policy, Score, Scorer, State, Verdict};

use crate::conditional::{ConditionalFlow, FixedConditionalFlow, Loaded};
use crate::handle::{self, Handle, fits};
use crate::{FixedFlow, Flow, FlowLayer, FlowStatus};

/// A model's rules for its alarm: which values mean "no reading", and how many anomalies it takes.
#[repr(C)]
pub struct FlowPolicy {
    opaque: [usize; 4],
}

impl Handle for FlowPolicy {
    type Contents = Policy<'static>;
    const TAG: u32 = u32::from_le_bytes(*b"PLCY");
}

/// What an alarm remembers from one row to the next. All zeros are a quiet state.
#[repr(C)]
pub struct FlowState {
    opaque: u32,
}

/// What a model makes of a row.
#[repr(C)]
pub struct FlowVerdict {
    /// The row's log-density. It is NaN if a value is missing, or an input is outside its range.
    pub log_prob: f32,
    /// Whether the log-density is below the threshold, or there is none.
    pub anomaly: bool,
    /// Whether the alarm sounds: enough rows in succession have been anomalies.
    pub alarm: bool,
    /// Whether a value is NaN, infinite, or one of its column's error codes.
    pub missing: bool,
    /// The index in the row of the column to blame for an anomaly, or -1.
    pub sensor: i32,
}

impl From<Verdict> for FlowVerdict {
    fn from(Verdict { log_prob, anomaly, alarm, missing, sensor, .. }: Verdict) -> Self {
        let sensor = sensor.map_or(-1, |column| column as i32);
        Self { log_prob: log_prob.unwrap_or(f32::NAN), anomaly, alarm, missing, sensor }
    }
}

/// A family, with room for the flow of a row's inputs.
struct WithRoom<'a, A> {
    family: &'a Loaded<A>,
    room: RefCell<&'a mut [Place]>,
}

impl<A: Arithmetic> Scorer for WithRoom<'_, A> {
    fn score(&self, readings: &[f32]) -> Option<Score> {
        let (point, inputs) = readings.split_at_checked(2)?;
        self.family.given_in(inputs, &mut self.room.try_borrow_mut().ok()?)?.score(point)
    }

    fn blame(&self, readings: &[f32]) -> Option<usize> {
        Some(2 + self.family.first_outside(readings.get(2..)?)?)
    }
}

/// # Safety
/// Each pointer is null, or valid for its length.
#[inline(always)]
unsafe fn update(
    model: Result<&impl Scorer, FlowStatus>,
    columns: usize,
    (policy, state): (*const FlowPolicy, *mut FlowState),
    (readings, count): (*const f32, usize),
    out: *mut FlowVerdict,
) -> FlowStatus {
    const { assert!(fits::<State, FlowState>()) };
    // SAFETY: the caller vouches for the pointers, and any bits are a `State`.
    unsafe {
        match (model, state.cast::<State>().as_mut()) {
            (Err(status), _) => status,
            (Ok(_), _) if count != columns => FlowStatus::WrongInputs,
            (Ok(model), Some(state)) if !readings.is_null() => {
                handle::call(policy, out, |policy| {
                    policy.update(state, slice::from_raw_parts(readings, count), model).into()
                })
            }
            _ => FlowStatus::NullPointer,
        }
    }
}

/// # Safety
/// As for [`update`].
unsafe fn update_family<A: Arithmetic + 'static>(
    family: *const impl Handle<Contents = Loaded<A>>,
    (layers, capacity): (*mut FlowLayer, usize),
    alarm: (*const FlowPolicy, *mut FlowState),
    row: (*const f32, usize),
    out: *mut FlowVerdict,
) -> FlowStatus {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        match handle::contents(family) {
            Err(status) => status,
            Ok(_) if layers.is_null() => FlowStatus::NullPointer,
            Ok(family) if capacity < family.places() => FlowStatus::TooManyLayers,
            Ok(family) => {
                let room = RefCell::new(handle::room(layers, family.places()));
                update(Ok(&WithRoom { family, room }), 2 + family.ranges().count(), alarm, row, out)
            }
        }
    }
}

/// Loads the policy of a model file. The bytes must stay as they are while it is in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_policy_load(
    policy: *mut FlowPolicy,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    unsafe {
        handle::fill(policy, bytes.is_null(), || {
            Ok(Policy::from_bytes(slice::from_raw_parts(bytes, length))?)
        })
    }
}

/// The verdict on the next row, whose `count` values are the model's two columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_update(
    flow: *const Flow,
    policy: *const FlowPolicy,
    state: *mut FlowState,
    readings: *const f32,
    count: usize,
    out: *mut FlowVerdict,
) -> FlowStatus {
    unsafe { update(handle::contents(flow), 2, (policy, state), (readings, count), out) }
}

/// As `flow_update`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_flow_update(
    flow: *const FixedFlow,
    policy: *const FlowPolicy,
    state: *mut FlowState,
    readings: *const f32,
    count: usize,
    out: *mut FlowVerdict,
) -> FlowStatus {
    unsafe { update(handle::contents(flow), 2, (policy, state), (readings, count), out) }
}

/// As `flow_update`, for a row that goes on with the model's inputs. `layers`, an array of
/// `capacity`, is scratch for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conditional_flow_update(
    family: *const ConditionalFlow,
    layers: *mut FlowLayer,
    capacity: usize,
    policy: *const FlowPolicy,
    state: *mut FlowState,
    readings: *const f32,
    count: usize,
    out: *mut FlowVerdict,
) -> FlowStatus {
    unsafe { update_family(family, (layers, capacity), (policy, state), (readings, count), out) }
}

/// As `conditional_flow_update`, on integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fixed_conditional_flow_update(
    family: *const FixedConditionalFlow,
    layers: *mut FlowLayer,
    capacity: usize,
    policy: *const FlowPolicy,
    state: *mut FlowState,
    readings: *const f32,
    count: usize,
    out: *mut FlowVerdict,
) -> FlowStatus {
    unsafe { update_family(family, (layers, capacity), (policy, state), (readings, count), out) }
}
