//! What a model costs on a chip.

use flow_nostd::Direction;
use serde::Serialize;

use crate::model::Model;

/// A kind of core, with the flow that suits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Core {
    /// A Cortex-M4F, which runs Flow
    #[default]
    M4f,
    /// A Cortex-M0, which runs FixedFlow
    M0,
    /// An RV32IMAC, which runs FixedFlow
    Rv32,
}

/// The estimated instructions of a model's closed-form operation on each core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Instructions {
    /// On a Cortex-M4F.
    pub m4f: u32,
    /// On a Cortex-M0.
    pub m0: u32,
    /// On an RV32IMAC.
    pub rv32: u32,
}

impl Instructions {
    /// The estimate for `core`.
    pub fn on(&self, core: Core) -> u32 {
        match core {
            Core::M4f => self.m4f,
            Core::M0 => self.m0,
            Core::Rv32 => self.rv32,
        }
    }
}

impl std::fmt::Display for Instructions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { m4f, m0, rv32 } = self;
        write!(f, "{m4f} on an M4F, {m0} on an M0, {rv32} on an RV32")
    }
}

impl Model {
    /// The estimated instructions of `sample` if the model's layers run from the base to the data,
    /// and of `log_prob` otherwise.
    pub fn instructions(&self) -> Instructions {
        let (direction, layers) = (self.header().direction, self.layers().len());
        let on = |core| instructions(core, direction, layers, self.components()).round() as u32;
        Instructions { m4f: on(Core::M4f), m0: on(Core::M0), rv32: on(Core::Rv32) }
    }
}

/// The instructions of the closed-form operation. The standard normal is one component.
pub(crate) fn instructions(
    core: Core,
    direction: Direction,
    layers: usize,
    components: usize,
) -> f64 {
    let [score, draw, layer, component] = match core {
        Core::M4f => [70.0, 80.0, 32.0, 24.0],
        Core::M0 => [530.0, 150.0, 150.0, 58.0],
        Core::Rv32 => [330.0, 260.0, 109.0, 45.0],
    };
    let draw = if direction == Direction::BaseToData { draw } else { 0.0 };
    let components = if components > 1 { components } else { 0 };
    score + draw + layer * layers as f64 + component * components as f64
}
