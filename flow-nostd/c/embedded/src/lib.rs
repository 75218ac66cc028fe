//! The model in the file `FLOW_MODEL`, under functions whose names start with `FLOW_NAME`.
//! `libflow/src/embed.rs` writes their header.
//!
//! The compiler loads the model, so it leaves out the loader, and whatever this model does not use.
//!
//! # Safety
//!
//! Every pointer is valid for as many items as the header says, and a state starts as zeros.

#![no_std]

#[cfg_attr(feature = "machine", path = "machine.rs")]
#[cfg_attr(not(feature = "machine"), path = "flow.rs")]
mod model;

use flow_nostd::Verdict;

const FILE: &[u8] = include_bytes!(env!("FLOW_MODEL"));

#[repr(C)]
struct CVerdict {
    log_prob: f32,
    anomaly: bool,
    alarm: bool,
    sensor: i32,
}

#[unsafe(export_name = concat!(env!("FLOW_NAME"), "_update"))]
extern "C" fn update(state: &mut model::State, readings: &[f32; model::COLUMNS]) -> CVerdict {
    let Verdict { log_prob, anomaly, alarm, sensor, .. } = model::update(state, readings);
    let sensor = sensor.map_or(-1, |column| column as i32);
    CVerdict { log_prob: log_prob.unwrap_or(f32::NAN), anomaly, alarm, sensor }
}

/// Nothing in flow-nostd can panic, but a library without `std` must have a handler.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
