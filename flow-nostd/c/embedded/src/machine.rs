//! A monitor of many columns.

use flow_nostd::{Machine, MachineState, Verdict};

use crate::FILE;

static MACHINE: Machine = Machine::embed(FILE).unwrap();

pub const COLUMNS: usize = MACHINE.width();

#[repr(C)]
pub struct State(MachineState, [f32; COLUMNS * Machine::ROOM]);

pub fn update(State(state, room): &mut State, readings: &[f32]) -> Verdict {
    MACHINE.update(state, room, readings)
}
