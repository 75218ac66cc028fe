//! From anomalies to an alarm.

use core::mem::transmute;

use flow_nostd::Alarm;

use crate::FlowStatus;

/// Sounds once enough readings in a row have been anomalies. `flow_alarm` makes one.
#[repr(C)]
pub struct FlowAlarm {
    opaque: [u16; 2],
}

impl From<Alarm> for FlowAlarm {
    fn from(alarm: Alarm) -> Self {
        // SAFETY: an `Alarm` is two `u16`s.
        Self { opaque: unsafe { transmute::<Alarm, [u16; 2]>(alarm) } }
    }
}

/// Takes in the verdict on the next reading, and tells whether the alarm sounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_alarm_update(
    alarm: *mut FlowAlarm,
    is_anomaly: bool,
    out: *mut bool,
) -> FlowStatus {
    // SAFETY: the caller vouches for the pointers, and any two `u16`s are an `Alarm`.
    match unsafe { alarm.cast::<Alarm>().as_mut() } {
        Some(_) if out.is_null() => FlowStatus::NullPointer,
        Some(alarm) if alarm.persistence() == 0 => FlowStatus::NotLoaded,
        Some(alarm) => {
            unsafe { out.write(alarm.update(is_anomaly)) };
            FlowStatus::Ok
        }
        None => FlowStatus::NullPointer,
    }
}
