//! What a model costs on a chip.

use std::f32::consts::LN_2;

use flow_nostd::formulas::NEGLIGIBLE_BITS;
use flow_nostd::{Affine, Direction, Sample};
use serde::Serialize;

use super::Model;
use super::terms::{self, POINTS, Point, Term};
use crate::options::Options;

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

impl Core {
    /// As the manual writes it.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

/// The estimated instructions of an operation on each core.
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
    /// and of `log_prob` otherwise, on average over the model's own samples.
    pub fn instructions(&self) -> Instructions {
        self.price(Work::closed_form)
    }

    /// The same of `draw`, which gives a point without its density.
    pub fn draw_instructions(&self) -> Instructions {
        self.price(Work::draw)
    }

    /// The same of `is_anomaly`, if the model's layers run from the data to the base.
    pub fn verdict_instructions(&self) -> Option<Instructions> {
        (self.header().direction == Direction::DataToBase).then(|| self.price(Work::verdict))
    }

    fn price(&self, operation: fn(&Work, Core) -> f64) -> Instructions {
        let work = Work::of(self);
        let on = |core| operation(&work, core).round() as u32;
        Instructions { m4f: on(Core::M4f), m0: on(Core::M0), rv32: on(Core::Rv32) }
    }

    /// What [`instructions`](Self::instructions) counts.
    pub(crate) fn priced_operation(&self) -> &'static str {
        if self.header().direction == Direction::BaseToData { "sample" } else { "score" }
    }
}

/// What "cheapest" counts.
#[derive(Clone, Copy)]
pub(crate) struct Pricing {
    core: Core,
    points_only: bool,
}

impl Pricing {
    pub fn new(options: &Options) -> Self {
        Self { core: options.core, points_only: options.points_only }
    }

    pub fn of_model(self, model: &Model) -> u32 {
        if self.points_only { model.draw_instructions() } else { model.instructions() }
            .on(self.core)
    }

    /// For a typical model of this size with no bounds. The standard normal is one component.
    pub fn of_size(self, direction: Direction, layers: usize, components: usize) -> f64 {
        /// A draw costs the same from any mixture. This makes the smaller one the cheaper.
        const PER_GAUSSIAN: f64 = 0.01;
        /// `near` grows as this power of the number of Gaussians, on the benchmarks' targets.
        const NEAR_POWER: f64 = 0.6;
        let gaussians = if components > 1 { components as f64 } else { 0.0 };
        // A sample starts from a Gaussian that is known to count, and so passes over more of the rest.
        let [near, counted] =
            if direction == Direction::BaseToData { [1.2, 3.0] } else { [1.45, 4.0] };
        let work = Work {
            direction,
            mapped: layers > 0 || components == 1,
            layers: layers as f64,
            gaussians,
            near: gaussians.min(near * gaussians.powf(NEAR_POWER)),
            counted: gaussians.min(counted),
            margins: None,
            early: None,
        };
        match self.points_only {
            true => work.draw(self.core) + PER_GAUSSIAN * gaussians,
            false => work.closed_form(self.core),
        }
    }
}

/// What a chip does for one point, on average. Its prices are fits to the benchmark firmware's counts.
struct Work {
    direction: Direction,
    /// Whether it applies an affine map.
    mapped: bool,
    layers: f64,
    /// How many Gaussians of a mixture it looks at,
    gaussians: f64,
    /// how many of those it cannot rule out by x alone,
    near: f64,
    /// and how many add to the density.
    counted: f64,
    /// How many of the point's coordinates are in a margin, if there are bounds.
    margins: Option<f64>,
    early: Option<EarlyStop>,
}

/// The work of a verdict that stops at the first Gaussian above the threshold.
struct EarlyStop {
    /// How many Gaussians it tries, and how many of those it cannot rule out by x alone.
    tried: f64,
    near: f64,
    /// The share of points that none settles, and that need the whole score.
    unsettled: f64,
}

impl EarlyStop {
    fn of(points: &[Point], threshold: f32) -> Self {
        let (mut tried, mut near, mut unsettled) = (0, 0, 0);
        for Point { terms, .. } in points {
            let first = terms.iter().position(|term| term.whole > threshold);
            let seen = first.map_or(&terms[..], |first| &terms[..=first]);
            tried += seen.len();
            near += seen.iter().filter(|term| term.by_x > threshold).count();
            unsettled += usize::from(first.is_none());
        }
        Self { tried: per_point(tried), near: per_point(near), unsettled: per_point(unsettled) }
    }
}

fn per_point(total: usize) -> f64 {
    total as f64 / POINTS as f64
}

impl Work {
    fn of(model: &Model) -> Self {
        let parts = model.parts();
        let points = terms::points(&parts.gaussians);
        let [near, counted] = Self::overlap(&points, parts.direction);
        let is_unmoved = parts.affine == Affine::IDENTITY && model.inputs().is_empty();
        let mapped = !parts.layers.is_empty() || parts.gaussians.is_empty() || !is_unmoved;
        Self {
            direction: parts.direction,
            mapped,
            layers: parts.layers.len() as f64,
            gaussians: parts.gaussians.len() as f64,
            near,
            counted,
            margins: Self::margins(model),
            early: (parts.stops_early() && !mapped)
                .then(|| EarlyStop::of(&points, parts.threshold)),
        }
    }

    /// `near` and `counted`.
    fn overlap(points: &[Point], direction: Direction) -> [f64; 2] {
        /// Integers give up on a Gaussian at about 20 sigma, which is this many nats down.
        const OUT_OF_REACH: f32 = 200.0;
        let negligible = NEGLIGIBLE_BITS as f32 * LN_2;
        let (mut near, mut counted) = (0, 0);
        for Point { own, terms } in points {
            let mut best = match direction {
                Direction::BaseToData => terms[*own].whole,
                Direction::DataToBase => terms[*own].whole - OUT_OF_REACH,
            };
            for &Term { by_x, whole } in terms {
                near += usize::from(by_x > best - negligible);
                counted += usize::from(whole > best - negligible);
                best = best.max(whole);
            }
        }
        [near, counted].map(per_point)
    }

    fn margins(model: &Model) -> Option<f64> {
        let axes = model.parts().margins?;
        let mut samples = vec![Sample::default(); POINTS];
        model.at_middle()?.sampler(0).fill(&mut samples);
        let coordinates = samples.iter().flat_map(|sample| sample.point.iter().zip(axes));
        let inside = coordinates
            .filter(|&(&v, [low, high, below, above])| v < low + below || v > high - above);
        Some(per_point(inside.count()))
    }

    /// `sample` or `log_prob`, whichever needs no solve.
    fn closed_form(&self, core: Core) -> f64 {
        use Direction::{BaseToData, DataToBase};
        let [call, map, layer, mixture, gaussian, near, counted, bounds, margin] =
            match (core, self.direction) {
                (Core::M4f, BaseToData) => [78, 119, 28, 71, 19, 0, 22, 75, 25],
                (Core::M4f, DataToBase) => [39, 90, 28, 48, 19, 0, 25, 80, 64],
                (Core::M0, BaseToData) => [414, 171, 153, 44, 25, 72, 52, 148, 678],
                (Core::M0, DataToBase) => [187, 364, 152, 59, 19, 82, 65, 189, 687],
                (Core::Rv32, BaseToData) => [370, 160, 108, 75, 16, 52, 32, 148, 435],
                (Core::Rv32, DataToBase) => [168, 178, 108, 75, 11, 63, 41, 176, 451],
            }
            .map(f64::from);
        let map = if self.mapped { map + layer * self.layers } else { 0.0 };
        let terms = gaussian * self.gaussians + near * self.near + counted * self.counted;
        let base = if self.gaussians > 0.0 { mixture + terms } else { 0.0 };
        call + map + base + self.margins.map_or(0.0, |margins| bounds + margin * margins)
    }

    fn draw(&self, core: Core) -> f64 {
        let [alone, call, mixture, layer, solved_layer, bounds, margin] = match core {
            Core::M4f => [98, 134, 55, 22, 68, 75, 25],
            Core::M0 => [342, 371, 110, 99, 555, 148, 678],
            Core::Rv32 => [289, 330, 67, 75, 391, 148, 435],
        }
        .map(f64::from);
        let layer = if self.direction == Direction::BaseToData { layer } else { solved_layer };
        let base = if self.gaussians > 0.0 { call + mixture } else { call };
        let unbounded = if self.mapped { base + layer * self.layers } else { alone };
        unbounded + self.margins.map_or(0.0, |margins| bounds + margin * margins)
    }

    fn verdict(&self, core: Core) -> f64 {
        let score = self.closed_form(core);
        let Some(EarlyStop { tried, near, unsettled }) = self.early else { return score };
        let [call, per_try, per_near] = match core {
            Core::M4f => [13, 13, 10],
            Core::M0 => [88, 16, 48],
            Core::Rv32 => [70, 15, 33],
        }
        .map(f64::from);
        call + per_try * tried + per_near * near + unsettled * score
    }
}
