//! From a log's rows to the points that are fitted.
//!
//! Each row is spread over what it was rounded to, blurred a little, and now and then made a stray.

use flow_nostd::Vector2;
use flow_nostd::file::MAX_SEGMENTS;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::strays::{Strays, typical_width};
use crate::error::TrainError;
use crate::geometry::{Bounds, ConditionalAffine, Frame, InputMap, Margins, Setting};
use crate::model::draft::Draft;
use crate::natural::{Draw, Likelihood, Network};
use crate::options::{Input, Options};
use crate::order;
use crate::source::readings::Row;
use crate::source::readings::clean::CleanLog;

/// Few rows are repeated, each time with fresh noise: this often, but to a number within the limits.
const REPEATS: usize = 16;
const LEAST_POINTS: [usize; 2] = [1 << 12, 1 << 14];
/// This many points show the rows' units and detail.
const SAMPLE: usize = 1 << 13;
/// Detail finer than the greater of these shares of the spread is more than a chip's layers can score
/// accurately. Only rows that all lie in tight clusters are blurred less, down to the other.
const BLUR: [f64; 2] = [1e-5, 1e-3];
/// Between those, the blur is this share of the width that holds one in so many rows. It is then
/// too small to change the shape of a cluster.
const BLUR_SHARE: f64 = 0.1;
const BLUR_PARTS: usize = 8;
/// No row lies farther than this from the centre, in standard units: integers would lack the bits.
const FARTHEST: f64 = 100.0;
/// Standard units are no thinner than this share of their slant. Far clusters lie on a line.
const THINNEST: f64 = 0.01;
/// An input's map has this many segments times the fifth root of the number of rows, which is the rate
/// at which a spline's bias and noise stay in balance. Each needs some rows, though.
const SEGMENTS: f64 = 4.5;
const ROWS_A_SEGMENT: usize = 20;

pub(super) struct TrainingSet {
    /// From standard units to the user's.
    pub units: Frame,
    affine: ConditionalAffine,
    /// In the affine map's white units.
    blur: [f64; 2],
    /// In the same units.
    strays: Strays,
    steps: [f64; 2],
    bounds: Option<Bounds>,
    margins: Option<Margins>,
    seed: u64,
}

impl TrainingSet {
    pub fn new(rows: &[Row], log: &CleanLog, options: &Options) -> Result<Self, TrainError> {
        let maps: Vec<_> =
            (0..log.inputs.len()).map(|input| input_map(rows, &log.inputs, input)).collect();
        let mut set = Self {
            units: Frame::IDENTITY,
            affine: ConditionalAffine::identity(&maps),
            blur: [0.0; 2],
            strays: Strays::default(),
            steps: log.steps,

            bounds: options.bounds,
            margins: None,
            seed: options.seed,
        };
        let sample = || rows.iter().cycle().take(SAMPLE);
        let points = |draws: Vec<Draw>| draws.iter().map(|draw| draw.point).collect::<Vec<_>>();
        set.units =
            standard_units(&points(set.draws(sample(), 0.0).0), rows).representable(log.names)?;
        let draws = set.draws(sample(), 0.0).0;
        set.affine =
            ConditionalAffine::initial(&maps, draws.iter().map(|draw| (draw.inputs, draw.point)));
        let white: Vec<_> = draws
            .iter()
            .map(|draw| set.affine.at_positions(&draw.inputs).inverse().apply(draw.point))
            .collect();
        let blur = |axis| BLUR_SHARE * typical_width(&white, axis, BLUR_PARTS);
        set.blur = [0, 1].map(|axis| blur(axis).clamp(BLUR[0], BLUR[1]));
        set.strays = Strays::among(&white[..rows.len().min(SAMPLE)]);
        let blurred: Vec<_> =
            points(set.draws(sample(), 0.0).0).into_iter().map(|at| set.units.apply(at)).collect();
        set.margins = options.bounds.map(|bounds| Margins::new(bounds, &blurred));
        Ok(set)
    }

    /// The objective for these rows.
    pub fn objective(&self, rows: &[Row]) -> Likelihood {
        let least = (REPEATS * rows.len()).clamp(LEAST_POINTS[0], LEAST_POINTS[1]);
        let repeated = rows.iter().cycle().take(rows.len() * least.div_ceil(rows.len()));
        let (draws, _) = self.draws(repeated, Strays::share(rows.len()));
        Likelihood::new(&draws, self.affine.clone(), rows.len())
    }

    /// A point for each row to try a network on, and what to take off its mean log-density there to
    /// get the one in the user's units.
    pub fn trials(&self, rows: &[Row]) -> (Vec<Draw>, f64) {
        let (draws, stretch) = self.draws(rows.iter(), 0.0);
        (draws, self.units.log_det() - stretch / rows.len() as f64)
    }

    /// `network` fitted to `rows`, unless a chip would then refuse it.
    pub fn refit(&self, network: &Network, rows: &[Row]) -> Network {
        network.refitted(&self.objective(rows), &self.units, self.seed)
    }

    /// Its threshold stays still as the inputs change. One that follows them evens out the false
    /// alarms, but catches fewer faults where the noise is low.
    pub fn draft(&self, network: &Network) -> Draft {
        Draft { margins: self.margins, ..network.draft(&self.units) }
    }

    /// A point for each row, of which a share `astray` are strays, and the sum of the
    /// log-determinants of stretching them out of the margins.
    fn draws<'r>(&self, rows: impl Iterator<Item = &'r Row>, astray: f64) -> (Vec<Draw>, f64) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let (inverse, mut stretch) = (self.units.inverse(), 0.0);
        let spread = self.units.matrix * self.affine.at(&Setting::default()).matrix;
        let draw = |row: &Row| {
            let inputs = InputMap::positions(&self.affine.maps, &row.inputs);
            let white_noise = if rng.random_bool(astray) {
                let white =
                    self.affine.at_positions(&inputs).inverse().apply(inverse.apply(row.point));
                self.strays.step(white.into(), &mut rng)
            } else {
                Vector2::from(self.blur.map(|blur| blur * rng.sample::<f64, _>(StandardNormal)))
            };
            let noise = spread * white_noise;
            let mut point = [0, 1]
                .map(|k| row.point[k] + noise[k] + self.steps[k] * rng.random_range(-0.5..0.5));
            if let Some(Bounds(edges)) = self.bounds {
                // What falls over an edge is mirrored back.
                point = [0, 1].map(|k| {
                    let [low, high] = edges[k];
                    (2.0 * point[k].clamp(low, high) - point[k]).clamp(low, high)
                });
            }
            stretch += self.margins.map_or(0.0, |margins| margins.stretch(&mut point));
            Draw { point: inverse.apply(point), inputs, setting: 0 }
        };
        (rows.map(draw).collect(), stretch)
    }
}

/// A map whose knots are quantiles of an input, and which starts by rising evenly from each to the next.
/// They crowd towards the ends as a normal's do, since a skewed input spans decades in its last rows.
fn input_map(rows: &[Row], inputs: &[Input], input: usize) -> InputMap {
    // Two segments of each map lie past the rows.
    let most = MAX_SEGMENTS / inputs.len() - 2;
    let segments = (SEGMENTS * (rows.len() as f64).powf(0.2)) as usize;
    let segments = segments.min(rows.len() / ROWS_A_SEGMENT).clamp(1, most);
    let mut values: Vec<f64> = rows.iter().map(|row| row.inputs[input]).collect();
    order::sort(&mut values);
    let [least, greatest] = inputs[input].range;
    let knot = |k: usize| {
        let u = k as f64 / segments as f64;
        let smooth_step = u.powi(3) * (10.0 - 15.0 * u + 6.0 * u * u);
        (values[(smooth_step * (values.len() - 1) as f64).round() as usize] as f32)
            .clamp(least, greatest)
    };
    let mut knots: Vec<f32> = (0..=segments).map(knot).collect();
    knots.dedup();
    match knots.len() {
        ..2 => InputMap::straight(&inputs[input], vec![least, greatest]),
        2 => InputMap::straight(&inputs[input], knots),
        count => InputMap::learned(&inputs[input], knots, vec![1.0; count - 1]),
    }
}

/// The Gaussian of the bulk of `points`, widened until a chip's numbers can hold all of `rows`.
fn standard_units(points: &[[f64; 2]], rows: &[Row]) -> Frame {
    let Frame { matrix: m, offset } = Frame::of_bulk(points);
    let farthest = |reach: &dyn Fn([f64; 2]) -> f64| {
        rows.iter()
            .map(|row| reach([row.point[0] - offset.x, row.point[1] - offset.y]).abs())
            .fold(0.0, f64::max)
            / FARTHEST
    };
    let (width, slope) = (m.m11.max(farthest(&|[x, _]| x)), m.m21 / m.m11);
    let height = m.m22.max(farthest(&|[x, y]| y - slope * x)).max(THINNEST * (slope * width).abs());
    Frame::new([width, height], slope * width, offset.into())
}
