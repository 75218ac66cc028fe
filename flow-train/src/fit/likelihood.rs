//! Learning clean rows by maximum likelihood, and choosing the model's size on rows held out.

use flow_nostd::Layer;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::progress::Tracker;
use super::training_set::TrainingSet;
use crate::alarm::regression::Regression;
use crate::error::TrainError;
use crate::geometry::{ConditionalAffine, Frame, Setting};
use crate::model::draft::Draft;
use crate::natural::{Draw, Likelihood, Network, Rated, Search};
use crate::options::Options;
use crate::report::frontier;
use crate::source::readings::Row;
use crate::source::readings::clean::CleanLog;

/// Three quarters of the rows are searched on, up to this many.
const MOST_ROWS: usize = 1 << 16;
/// A Gaussian has six parameters, and on fewer rows than this it can collapse onto some of them.
const ROWS_A_COMPONENT: usize = 10;
/// Held-out rows can tell two models apart by this many standard errors of their difference.
const STANDARD_ERRORS: f64 = 1.0;
/// Few rows can tell little, but a model that is this many nats behind on all of them is worse.
const MOST_BEHIND: f64 = 0.003;
/// So many held-out rows show what the inputs gain to within a few hundredths of a nat.
const GAIN_ROWS: usize = 2048;
/// The inputs are averaged out over so many settings. No gain above its logarithm, 5.5, can show.
const GAIN_SETTINGS: usize = 256;

/// A model of some rows, and how well its size did on those that were held out.
pub(crate) struct Learned {
    /// Fitted to all of the rows.
    pub draft: Draft,
    pub held_out_nll: f64,
    /// The same for a single Gaussian.
    pub gaussian_nll: f64,
    pub input_gain: Option<f64>,
    pub fitted_rows: usize,
    pub held_out_rows: usize,
    network: Network,
    set: TrainingSet,
}

/// `rows` are within the options' bounds, and in random order.
pub(crate) fn learn(
    rows: &[Row],
    log: &CleanLog,
    options: &Options,
    tracker: &mut Tracker,
) -> Result<Learned, TrainError> {
    let most = rows.len() / ROWS_A_COMPONENT;
    if options.components > Some(most) {
        return Err(TrainError::TooFewRowsForComponents { rows: rows.len(), most });
    }
    let set = TrainingSet::new(rows, log, options)?;
    let (fitted, held_out) = rows.split_at((rows.len() * 3).div_ceil(4).min(MOST_ROWS));
    let objective = set.objective(fitted);
    tracker.offset = set.units.log_det();
    let mut search = Search::new(&objective, set.units, options, tracker);
    search.mixed()?;
    let (mut met, best) = search.finish()?;
    met.push(best);

    let (trials, log_det) = set.trials(held_out);
    let log_qs: Vec<_> = met.iter().map(|rated| rated.network.log_densities(&trials)).collect();
    let merits = merits(&met, &log_qs, fitted.len());
    let best = (0..met.len()).max_by(|&a, &b| merits[a].total_cmp(&merits[b])).unwrap_or(0);
    let is_enough = |&k: &usize| match options.kl {
        Some(0.0) => k == met.len() - 1,
        Some(kl) => merits[best] - merits[k] <= kl,
        None => merits[best] - merits[k] <= MOST_BEHIND && !can_tell(&log_qs[best], &log_qs[k]),
    };
    let chosen = (0..met.len()).find(is_enough).unwrap_or(best);
    let network = set.refit(&met[chosen].network, rows);
    let shown = |k: usize| {
        (set.draft(if k == chosen { &network } else { &met[k].network }), merits[best] - merits[k])
    };
    tracker.frontier = frontier((0..=best.max(chosen)).map(shown), chosen, options);
    Ok(Learned {
        draft: set.draft(&network).extrapolating(rows)?,
        held_out_nll: log_det - mean(log_qs[chosen].iter().copied()),
        gaussian_nll: Regression::of(fitted, &log.inputs).nll(held_out, &log.inputs, log.steps),
        input_gain: (!log.inputs.is_empty()).then(|| input_gain(&met[chosen].network, &trials)),
        fitted_rows: fitted.len(),
        held_out_rows: held_out.len(),
        network,
        set,
    })
}

/// A small flow on the standard normal for `points`, which were rounded to `steps`: its affine map,
/// and its layers from the data to the base.
pub(crate) fn learn_layers(
    points: &[[f64; 2]],
    steps: [f64; 2],
    options: &Options,
) -> Result<(Frame, Vec<Layer<f64>>), TrainError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let spread = |point: &[f64; 2]| Draw {
        point: [0, 1].map(|k| point[k] + steps[k] * rng.random_range(-0.5..0.5)),
        inputs: Setting::default(),
        setting: 0,
    };
    let mut draws: Vec<Draw> = points.iter().map(spread).collect();
    draws.shuffle(&mut rng);
    let objective = Likelihood::new(&draws, ConditionalAffine::identity(&[]), draws.len());
    let mut quiet = Tracker::new(|_| {});
    let mut search = Search::new(&objective, Frame::IDENTITY, options, &mut quiet);
    search.mixed()?;
    let Draft { frame, layers, .. } = search.finish()?.1.network.draft(&Frame::IDENTITY);
    Ok((frame, layers))
}

impl Learned {
    /// A quick fit of the same size and layout to other rows.
    pub fn refit(&self, rows: &[Row]) -> Draft {
        self.set.draft(&self.set.refit(&self.network, rows))
    }
}

/// The mutual information of the readings and the inputs: how much likelier each row is at its own
/// inputs than on average over those of other rows.
fn input_gain(network: &Network, held_out: &[Draw]) -> f64 {
    let draws = &held_out[..held_out.len().min(GAIN_ROWS)];
    let own = network.log_densities(draws);
    let settings = draws.len().min(GAIN_SETTINGS);
    let mut ratios = vec![0.0; draws.len()];
    for shift in 0..settings {
        let others = draws.iter().cycle().skip(shift);
        let swap = |(draw, other): (&Draw, &Draw)| Draw { inputs: other.inputs, ..*draw };
        let swapped: Vec<Draw> = draws.iter().zip(others).map(swap).collect();
        for (k, log_q) in network.log_densities(&swapped).into_iter().enumerate() {
            ratios[k] += (log_q - own[k]).exp() / settings as f64;
        }
    }
    -mean(ratios.into_iter().map(f64::ln))
}

/// What each model should score on fresh rows, but for a constant. The held-out rows show that, and
/// so do the fitted ones once the penalty is taken off, so each counts for as many as it has.
fn merits(met: &[Rated], held_out: &[Vec<f64>], fitted: usize) -> Vec<f64> {
    let merit = |(rated, log_qs): (&Rated, &Vec<f64>)| {
        let share = log_qs.len() as f64 / (log_qs.len() + fitted) as f64;
        share * mean(log_qs.iter().copied()) - (1.0 - share) * rated.score
    };
    met.iter().zip(held_out).map(merit).collect()
}

/// Whether the first log-densities are higher than the second by more than chance would make them.
fn can_tell(first: &[f64], second: &[f64]) -> bool {
    let leads = || first.iter().zip(second).map(|(a, b)| a - b);
    let lead = mean(leads());
    lead > STANDARD_ERRORS
        * (mean(leads().map(|own| (own - lead).powi(2))) / first.len() as f64).sqrt()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
