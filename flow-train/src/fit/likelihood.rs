//! Learning clean rows by maximum likelihood.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::Frame;
use crate::model::draft::Draft;
use crate::natural::{Likelihood, search};
use crate::options::Options;

/// Fewer rows than this are repeated, each time with fresh dither.
const LEAST_POOL: usize = 1 << 14;
/// Detail finer than this share of the spread is more than a chip's numbers can score accurately.
const BLUR: f64 = 1e-3;
/// The weight of the stray points, in rows.
const STRAYS: f64 = 20.0;

/// `rows` are in random order, and `steps` are what their columns were rounded to.
pub(crate) fn learn(
    rows: &[[f64; 2]],
    steps: [f64; 2],
    names: [&str; 2],
    options: &Options,
    tracker: &mut Tracker,
) -> Result<Draft, TrainError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let pool = dithered(rows, steps, &mut rng);
    let units = Frame::of_gaussian(pool.iter().map(|&point| (point, 1.0))).representable(names)?;
    let inverse = units.inverse();
    let mut pool: Vec<_> = pool.into_iter().map(|point| inverse.apply(point)).collect();
    soften(&mut pool, rows.len(), &mut rng);
    tracker.offset = units.log_det();
    Ok(search(&Likelihood::new(pool, rows.len()), &units, options, tracker))
}

/// Spreads each reading over the step that it was rounded to. Without this, a column that is mostly
/// one value would pull the density onto a line.
fn dithered(rows: &[[f64; 2]], steps: [f64; 2], rng: &mut Xoshiro256PlusPlus) -> Vec<[f64; 2]> {
    let repeated = rows.iter().cycle().take(rows.len() * LEAST_POOL.div_ceil(rows.len()));
    repeated.map(|row| [0, 1].map(|k| row[k] + steps[k] * rng.random_range(-0.5..0.5))).collect()
}

/// Blurs the points, which are in standard units, and sends a few well away from their rows.
/// Otherwise the density would drop like a cliff past the outermost rows, and the next such row
/// would score absurdly low.
fn soften(pool: &mut [[f64; 2]], rows: usize, rng: &mut Xoshiro256PlusPlus) {
    let share = (STRAYS / rows as f64).min(0.2);
    for point in pool {
        let reach =
            if rng.random_bool(share) { rng.random_range(-2.0..1.0f64).exp() } else { BLUR };
        *point = point.map(|at| at + reach * rng.sample::<f64, _>(rand_distr::StandardNormal));
    }
}
