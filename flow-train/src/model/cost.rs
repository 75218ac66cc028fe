//! What a model costs on a chip.

use flow_nostd::{Affine, Direction, Gaussian, Sample};
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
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

impl Core {
    /// As the manual writes it.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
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
    /// and of `log_prob` otherwise, on average over the model's own samples.
    pub fn instructions(&self) -> Instructions {
        let (direction, work) = (self.header().direction, Work::of(self));
        let on = |core| work.instructions(core, direction).round() as u32;
        Instructions { m4f: on(Core::M4f), m0: on(Core::M0), rv32: on(Core::Rv32) }
    }

    /// What those are the instructions of.
    pub(crate) fn priced_operation(&self) -> &'static str {
        if self.header().direction == Direction::BaseToData { "sample" } else { "score" }
    }
}

/// The instructions of the closed-form operation, for a typical model of this size with no bounds.
/// The standard normal is one component.
pub(crate) fn instructions(
    core: Core,
    direction: Direction,
    layers: usize,
    components: usize,
) -> f64 {
    let gaussians = if components > 1 { components as f64 } else { 0.0 };
    // A sample starts from a Gaussian that is known to count, and so passes over more of the rest.
    let [near, counted] = if direction == Direction::BaseToData { [1.2, 3.0] } else { [1.45, 4.0] };
    let (near, counted) = (gaussians.min(near * gaussians.powf(0.6)), gaussians.min(counted));
    let (mapped, layers) = (layers > 0 || components == 1, layers as f64);
    Work { mapped, layers, gaussians, near, counted, margins: None }.instructions(core, direction)
}

/// What a chip does for one point.
struct Work {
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
}

impl Work {
    /// The mean is over this many points.
    const POINTS: usize = 1024;
    /// A chip leaves out a Gaussian that is about this many nats below the likeliest.
    const NEGLIGIBLE: f32 = 9.4;

    fn of(model: &Model) -> Self {
        let (gaussians, layers) = (model.gaussians(), model.layers().len());
        let [near, counted] = Self::overlap(&gaussians, model.header().direction);
        let bare = model.header().affine == Affine::IDENTITY && model.inputs().is_empty();
        Self {
            mapped: layers > 0 || gaussians.is_empty() || !bare,
            layers: layers as f64,
            gaussians: gaussians.len() as f64,
            near,
            counted,
            margins: Self::margins(model),
        }
    }

    /// `near` and `counted`, for points of this mixture.
    fn overlap(gaussians: &[Gaussian], direction: Direction) -> [f64; 2] {
        let Ok(picker) = WeightedIndex::new(gaussians.iter().map(|g| g.weight)) else {
            return [0.0; 2];
        };
        let peak = |g: &Gaussian| g.weight.ln() - g.sigma[0].ln() - g.sigma[1].ln();
        let peaks: Vec<_> = gaussians.iter().map(peak).collect();
        let (mut rng, mut near, mut counted) = (Xoshiro256PlusPlus::seed_from_u64(0), 0, 0);
        for _ in 0..Self::POINTS {
            let (own, [p, q]) =
                (rng.sample(&picker), [(); 2].map(|()| rng.sample::<f32, _>(StandardNormal)));
            let Gaussian { mean, sigma, shear, .. } = gaussians[own];
            let (x, y) = (mean[0] + sigma[0] * p, mean[1] + shear * sigma[0] * p + sigma[1] * q);
            let mut best = match direction {
                Direction::BaseToData => peaks[own] - 0.5 * (p * p + q * q),
                // Integers give up on a Gaussian at about 20 sigma.
                Direction::DataToBase => peaks[own] - 200.0,
            };
            for (Gaussian { mean, sigma, shear, .. }, peak) in gaussians.iter().zip(&peaks) {
                let by_x = peak - 0.5 * ((x - mean[0]) / sigma[0]).powi(2);
                let term = by_x - 0.5 * ((y - mean[1] - shear * (x - mean[0])) / sigma[1]).powi(2);
                near += u32::from(by_x > best - Self::NEGLIGIBLE);
                counted += u32::from(term > best - Self::NEGLIGIBLE);
                best = best.max(term);
            }
        }
        [near, counted].map(|total| f64::from(total) / Self::POINTS as f64)
    }

    fn margins(model: &Model) -> Option<f64> {
        let axes = model.parts().margins?;
        let mut samples = vec![Sample::default(); Self::POINTS];
        model.at_middle()?.sampler(0).fill(&mut samples);
        let coordinates = samples.iter().flat_map(|sample| sample.point.iter().zip(axes));
        let inside = coordinates
            .filter(|&(&v, [low, high, below, above])| v < low + below || v > high - above);
        Some(inside.count() as f64 / Self::POINTS as f64)
    }

    /// The prices are a least-squares fit to the benchmark firmware's counts.
    fn instructions(&self, core: Core, direction: Direction) -> f64 {
        use Direction::{BaseToData, DataToBase};
        let [call, map, layer, mixture, gaussian, near, counted, bounds, margin] =
            match (core, direction) {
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
}
