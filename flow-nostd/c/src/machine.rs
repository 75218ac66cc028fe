//! A monitor of a whole machine.

use core::slice;

use flow_nostd::{Machine, MachineState};

use crate::FlowStatus;
use crate::handle::{self, Handle, fits};
use crate::monitor::FlowVerdict;

/// A monitor of up to 64 sensors at work: its model, and what it remembers of the rows so far.
#[repr(C)]
pub struct FlowMonitor {
    opaque: [usize; 52],
}

/// Room for what a monitor remembers of one value in its row.
#[repr(C)]
pub struct FlowMonitorColumn {
    opaque: [f32; 18],
}

pub struct Running {
    machine: Machine<'static>,
    state: MachineState,
    room: &'static mut [f32],
}

impl Handle for FlowMonitor {
    type Contents = Running;
    const TAG: u32 = u32::from_le_bytes(*b"MNTR");
}

/// Loads a monitor's file, and starts quiet. `columns` is an array of `capacity`, with one for each
/// value in a row. The bytes and the array must stay where they are while the monitor is in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_monitor_load(
    monitor: *mut FlowMonitor,
    columns: *mut FlowMonitorColumn,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    const { assert!(fits::<[f32; Machine::ROOM], FlowMonitorColumn>()) };
    unsafe {
        handle::fill(monitor, columns.is_null() || bytes.is_null(), || {
            let machine = Machine::from_bytes(slice::from_raw_parts(bytes, length))?;
            if capacity < machine.width() {
                return Err(FlowStatus::TooManyColumns);
            }
            let room = handle::zeroed(columns.cast(), machine.width() * Machine::ROOM);
            Ok(Running { machine, state: MachineState::QUIET, room })
        })
    }
}

/// The verdict on the next row, whose `count` values are the model's columns and then its inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_monitor_update(
    monitor: *mut FlowMonitor,
    readings: *const f32,
    count: usize,
    out: *mut FlowVerdict,
) -> FlowStatus {
    unsafe {
        let Running { machine, state, room } = match handle::contents_mut(monitor) {
            Ok(_) if readings.is_null() || out.is_null() => return FlowStatus::NullPointer,
            Ok(running) if count != running.machine.width() => return FlowStatus::WrongInputs,
            Ok(running) => running,
            Err(status) => return status,
        };
        out.write(machine.update(state, room, slice::from_raw_parts(readings, count)).into());
    }
    FlowStatus::Ok
}

/// The name of a verdict's `sensor`, as `length` bytes of UTF-8 with no NUL after them. It is empty
/// if there is no such sensor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flow_monitor_name(
    monitor: *const FlowMonitor,
    sensor: i32,
    out: *mut FlowName,
) -> FlowStatus {
    unsafe {
        handle::call(monitor, out, |Running { machine, .. }| {
            let name = machine.name(sensor as usize).unwrap_or_default();
            FlowName { text: name.as_ptr().cast(), length: name.len() }
        })
    }
}

/// The name of a column.
#[repr(C)]
pub struct FlowName {
    /// Its bytes.
    pub text: *const core::ffi::c_char,
    /// How many they are.
    pub length: usize,
}
