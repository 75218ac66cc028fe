//! A model on the host: how it is made, sampled, imported and exported.

mod conditional;
pub(crate) mod constraint;
pub(crate) mod cost;
pub(crate) mod draft;
pub mod export;
pub(crate) mod import;
pub(crate) mod parts;
mod sampler;
mod terms;

use std::borrow::Cow;
use std::sync::Arc;

pub use cost::{Core, Instructions};
use flow_nostd::file::{self, Header};
use flow_nostd::{Fixed, FixedFlow, Flow, Gaussian, Layer, LoadError, MAX_LAYERS, Machine};
pub use sampler::{RowSampler, Sampler};

use self::conditional::Conditional;
use self::parts::Parts;
use crate::geometry::Bounds;
use crate::monitor::MonitorDescription;
use crate::source::table::Positions;

/// A trained or imported model, with everything that its file holds. A clone shares all of it.
#[derive(Clone, Debug)]
pub struct Model(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    parts: Parts,
    bytes: Vec<u8>,
    version: u8,
    runner: Runner,
}

/// The model as `flow-nostd` has loaded it.
#[derive(Debug)]
enum Runner {
    Plain(Box<Flow<MAX_LAYERS>>),
    Conditional(Box<Conditional>),
    /// A `Machine` borrows the bytes, so it is loaded as it is needed.
    Monitor,
}

impl Model {
    /// Reads the contents of a model file. One with [inputs](Self::inputs) is a family: take the
    /// model [`given`](Self::given) them, or call [`score_rows`](Self::score_rows).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let contents = file::read_any(bytes)?;
        Self::with_runner(Parts::decode(&contents)?, bytes.to_vec(), contents.version)
    }

    pub(crate) fn new(parts: Parts) -> Result<Self, LoadError> {
        let bytes = parts.encode()?;
        Self::with_runner(parts, bytes, file::VERSION)
    }

    fn with_runner(parts: Parts, bytes: Vec<u8>, version: u8) -> Result<Self, LoadError> {
        let runner = match parts.conditioning.inputs.len() {
            _ if parts.monitor.is_some() => Machine::from_bytes(&bytes).map(|_| Runner::Monitor)?,
            0 => Runner::Plain(Box::new(Flow::from_bytes(&bytes)?)),
            _ => Runner::Conditional(Box::new(conditional::load(&bytes, &parts)?)),
        };
        Ok(Self(Arc::new(Loaded { parts, bytes, version, runner })))
    }

    pub(crate) fn parts(&self) -> &Parts {
        &self.0.parts
    }

    /// This model, after `change`.
    pub(crate) fn with(&self, change: impl FnOnce(&mut Parts)) -> Result<Self, LoadError> {
        let mut parts = self.parts().clone();
        change(&mut parts);
        Self::new(parts)
    }

    /// The model with this header and these layers, on a standard normal, with no bounds and no
    /// inputs. To change a model that may have any of those, use [`with_layers`](Self::with_layers).
    pub fn encode(header: &Header, layers: &[Layer]) -> Result<Self, LoadError> {
        Self::new(Parts::new(header, layers.to_vec()))
    }

    /// This model's base, bounds and other sections, with another header and other layers.
    pub fn with_layers(&self, header: &Header, layers: &[Layer]) -> Result<Self, LoadError> {
        let Parts { gaussians, margins, conditioning, notes, .. } = self.parts().clone();
        let plain = Parts::new(header, layers.to_vec());
        Self::new(Parts { gaussians, margins, conditioning, notes, ..plain })
    }

    /// This model, with an alarm that takes so many successive anomalies, and at least one.
    pub fn with_persistence(&self, anomalies: u16) -> Result<Self, LoadError> {
        self.with(|parts| parts.notes.persistence = anomalies)
    }

    /// This model, with another [threshold](Self::threshold).
    pub fn with_threshold(&self, threshold: f32) -> Result<Self, LoadError> {
        self.with(|parts| parts.threshold = threshold)
    }

    /// This model, remembering where its columns stood.
    pub fn with_positions(&self, positions: &Positions) -> Result<Self, LoadError> {
        self.with(|parts| parts.notes.positions = Some(positions.clone()))
    }

    /// The version of the format that the model's file is in.
    pub fn version(&self) -> u8 {
        self.0.version
    }

    /// The contents of the model's file.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The flow as a chip runs it, a point at a time and to the same bits.
    ///
    /// A model with [inputs](Self::inputs) has no density until they are [`given`](Self::given).
    /// Until then every point is an anomaly, as on a chip, and every sample is NaN.
    pub fn flow(&self) -> &Flow<MAX_LAYERS> {
        static EMPTY: Flow<MAX_LAYERS> = Flow::EMPTY;
        self.try_flow().unwrap_or(&EMPTY)
    }

    /// The same, or why the model has no flow as it is.
    pub fn try_flow(&self) -> Result<&Flow<MAX_LAYERS>, LoadError> {
        match &self.0.runner {
            Runner::Plain(flow) => Ok(flow),
            Runner::Conditional(_) => Err(LoadError::NeedsInputs),
            Runner::Monitor => Err(LoadError::IsMonitor),
        }
    }

    /// What the model watches, if it is a monitor. A [`Monitor`](crate::Monitor) runs it.
    pub fn monitor(&self) -> Option<&MonitorDescription> {
        Some(&self.parts().monitor.as_ref()?.description)
    }

    /// Whether a chip without an FPU loads the model, as a `FixedFlow` or a `FixedConditionalFlow`.
    pub fn fixed_point(&self) -> Result<(), LoadError> {
        if self.inputs().is_empty() {
            return FixedFlow::<MAX_LAYERS>::from_bytes(self.bytes()).map(drop);
        }
        conditional::load::<Fixed>(self.bytes(), self.parts()).map(drop)
    }

    /// The layers, in the order in which they run in closed form. With inputs, these and the
    /// [`header`](Self::header) are those at the middle of their ranges.
    pub fn layers(&self) -> &[Layer] {
        &self.parts().layers
    }

    /// The Gaussians of the base, or none if it is the standard normal.
    pub fn gaussians(&self) -> Vec<Gaussian> {
        self.parts().gaussians.clone()
    }

    /// How many Gaussians the base has. The standard normal is one.
    pub fn components(&self) -> usize {
        self.parts().gaussians.len().max(1)
    }

    /// The least `N` for which a `Flow<N>` has room: the layers, and the Gaussians of a mixture.
    pub fn places(&self) -> usize {
        self.layers().len() + self.parts().gaussians.len()
    }

    /// The box that holds every sample, if there is one. An open side is infinite.
    pub fn bounds(&self) -> Option<Bounds> {
        let open = |edge: f32| if edge == f32::MAX { f64::INFINITY } else { edge.into() };
        Some(Bounds(self.parts().margins?.map(|[low, high, ..]| [-open(-low), open(high)])))
    }

    /// The log-density below which a row is an anomaly. With inputs it may rise and fall with them,
    /// and this is its value at the middle of their ranges.
    pub fn threshold(&self) -> f32 {
        self.parts().threshold
    }

    /// Whether the file holds limits and a single Gaussian to compare the model with.
    pub(crate) fn has_rivals(&self) -> bool {
        let Parts { notes, monitor, .. } = self.parts();
        monitor.as_ref().map_or(notes.baselines.is_some(), |monitor| monitor.rivals.is_some())
    }

    /// How many successive anomalies make an alarm.
    pub fn persistence(&self) -> u16 {
        self.parts().notes.persistence.max(1)
    }

    /// The values that mean "no reading": those of x, of y, and of each input. It is empty if no
    /// column has any.
    pub fn missing_values(&self) -> Vec<Vec<f64>> {
        let missing = &self.parts().notes.missing;
        if missing.iter().all(Vec::is_empty) { Vec::new() } else { missing.clone() }
    }

    /// The fields that every file has, besides the layers.
    pub fn header(&self) -> Header<'_> {
        self.parts().header()
    }

    /// The names of a flow's two columns.
    pub fn names(&self) -> [Cow<'_, str>; 2] {
        self.parts().names.each_ref().map(|name| String::from_utf8_lossy(name))
    }

    /// The names of all the columns of readings.
    pub fn columns(&self) -> Vec<String> {
        let Some(monitor) = self.monitor() else { return self.names().map(String::from).into() };
        let row = monitor.row();
        row[..row.len() - monitor.inputs()].iter().map(|&name| name.into()).collect()
    }

    /// The names of the values in a row as a chip gets it: the columns, and then the inputs. A
    /// verdict's `sensor` is an index into them.
    pub fn row(&self) -> Vec<String> {
        let inputs = self.inputs().iter().map(|input| input.name.clone());
        self.columns().into_iter().chain(inputs).collect()
    }

    /// The box that plots show.
    pub fn view(&self) -> Bounds {
        let [x0, x1, y0, y1] = self.parts().view.map(f64::from);
        Bounds([[x0, x1], [y0, y1]])
    }
}
