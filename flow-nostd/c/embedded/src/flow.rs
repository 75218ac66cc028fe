//! A flow of two columns, with or without inputs.

#[cfg(not(feature = "fpu"))]
use flow_nostd::Fixed as Native;
#[cfg(feature = "fpu")]
use flow_nostd::Float as Native;
pub use flow_nostd::State;
use flow_nostd::file::{self, Shape};
use flow_nostd::{GenericFlow, Policy, Sample, Vector2, Verdict};

use crate::FILE;

const SHAPE: Shape = match file::shape(FILE) {
    Ok(shape) => shape,
    Err(_) => panic!("the model is not a flow"),
};
pub const COLUMNS: usize = 2 + SHAPE.inputs;

type Flow = GenericFlow<Native, { SHAPE.places }>;
#[cfg(not(feature = "inputs"))]
type Model = Flow;
#[cfg(feature = "inputs")]
type Model = flow_nostd::GenericConditionalFlow<Native, { SHAPE.places }, { SHAPE.inputs }>;

static MODEL: Model = Model::embed(FILE).unwrap();

/// Error codes are read from bytes. A copy of their section keeps the rest of the file out of flash.
static POLICY: Policy = {
    const WHOLE: Policy = Policy::embed(FILE).unwrap();
    static CODES: [u8; WHOLE.codes().len()] = *WHOLE.codes().first_chunk().unwrap();
    WHOLE.with_codes(&CODES)
};

pub fn update(state: &mut State, readings: &[f32]) -> Verdict {
    POLICY.update(state, readings, &MODEL)
}

/// What `operation` makes of the flow, unless an input is NaN or outside its range.
#[inline(always)]
fn with_flow<T>(inputs: &[f32; SHAPE.inputs], operation: impl Fn(&Flow) -> T) -> Option<T> {
    #[cfg(feature = "inputs")]
    return MODEL.given(*inputs).as_ref().map(operation);
    #[cfg(not(feature = "inputs"))]
    return inputs.is_empty().then(|| operation(&MODEL));
}

/// Exports a function of the flow. With inputs, it takes those last, and gives `$otherwise` if they
/// are out of range.
macro_rules! export {
    (fn $name:ident($($argument:ident: $kind:ty),*) -> $result:ty = $operation:expr, $otherwise:expr) => {
        #[unsafe(export_name = concat!(env!("FLOW_NAME"), "_", stringify!($name)))]
        extern "C" fn $name(
            $($argument: $kind,)*
            #[cfg(feature = "inputs")] inputs: &[f32; SHAPE.inputs],
        ) -> $result {
            #[cfg(not(feature = "inputs"))]
            let inputs = &[];
            with_flow(inputs, $operation).unwrap_or_else(|| $otherwise)
        }
    };
}

export!(fn log_prob(x: f32, y: f32) -> f32 = |flow| flow.log_prob(Vector2::new(x, y)), f32::MIN);
export!(fn is_anomaly(x: f32, y: f32) -> bool = |flow| flow.is_anomaly(Vector2::new(x, y)), true);
export!(fn sample(first: u32, second: u32, out: *mut [f32; 3]) -> () =
    |flow| {
        let mut words = [first, second].into_iter();
        let Sample { point, log_prob } = flow.sample_with(|| words.next().unwrap_or_default());
        // SAFETY: the caller vouches for the pointer.
        unsafe { out.write([point.x, point.y, log_prob]) }
    },
    unsafe { out.write([f32::NAN, f32::NAN, f32::MIN]) }
);
