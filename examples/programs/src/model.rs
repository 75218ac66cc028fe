//! The built-in model, and loading one that may or may not have inputs.

use flow_nostd::{BorrowedFlow, DynamicConditionalFlow, GenericFlow, LoadError, Machine};
use flow_nostd::{Place, file};

/// The file that `FLOW_MODEL` named at build time, or else a split ring.
pub const MODEL: &[u8] = include_bytes!(env!("MODEL_PATH"));

/// That model's places and inputs. A bad one has none, and is refused as the program starts.
const SHAPE: (usize, usize) = match file::shape(MODEL) {
    Ok(shape) => (shape.places, shape.inputs),
    Err(_) => (0, 0),
};
pub const PLACES: usize = SHAPE.0;
pub const INPUTS: usize = SHAPE.1;

/// That model, if it is a monitor. The compiler loads it, so it stays in flash.
pub const MACHINE: Option<Machine> = Machine::embed(MODEL);

/// The values in a row: the columns, and then the inputs.
pub const COLUMNS: usize = match MACHINE {
    Some(machine) => machine.width(),
    None => 2 + INPUTS,
};

/// The numbers that suit this core: floats if it has an FPU, and otherwise integers.
#[cfg(target_abi = "eabihf")]
pub type Native = flow_nostd::Float;
#[cfg(not(target_abi = "eabihf"))]
pub type Native = flow_nostd::Fixed;

/// `Flow` or `FixedFlow`, whichever suits this core.
pub type NativeFlow<const N: usize> = GenericFlow<Native, N>;

/// Flows are loaded in place: two copies of 256 places would not fit in a micro:bit's RAM.
#[inline(always)]
pub fn room<const N: usize>() -> [Place; N] {
    [Place::default(); N]
}

/// A model's flow, with each input in the middle of its range. `SLOPES` is the most that places
/// times inputs may come to; at 0, the code for inputs is left out.
pub fn load_at_middle<'a, const N: usize, const SLOPES: usize>(
    bytes: &[u8],
    flow_room: &'a mut [Place; N],
) -> Result<BorrowedFlow<'a, Native>, LoadError> {
    if SLOPES == 0 || file::shape(bytes)?.inputs == 0 {
        return BorrowedFlow::from_bytes_in(bytes, flow_room);
    }
    let places = &mut room::<N>();
    let slopes = &mut [Default::default(); SLOPES];
    let family = DynamicConditionalFlow::from_bytes_in(bytes, places, slopes)?;
    let middle: heapless::Vec<f32, { flow_nostd::MAX_INPUTS }> =
        family.ranges().map(|range| range.start().midpoint(*range.end())).collect();
    family.given_in(&middle, flow_room).ok_or(LoadError::OutOfRange)
}
