//! Looks for the settings of the inputs at which a model is worst, among those it was not trained on.
//!
//! A model's own samples give its KL with no survey, since their importance weights estimate Z. That
//! is quick enough for a thousand settings. Only the worst of them are then surveyed.

use flow_nostd::{Sample, Vector2};

use super::assess::NATS_A_SHARE;
use super::member::{RangedFamily, SurveyedMember};
use super::settings;
use super::target::SurveyedFamily;
use crate::geometry::{InputMap, Setting};
use crate::model::Model;
use crate::order;
use crate::simd::threads;
use crate::source::formula::exponentiate;

/// The samples at each setting. They are the same draws at all, so that luck favours none.
const SAMPLES: usize = 512;
/// The settings whose samples go to the energy in one call.
const AT_ONCE: usize = 8;
/// The settings that are spread evenly among the knots (for each input), evenly over the values, and
/// on landmarks.
const AMONG_KNOTS: usize = 128;
const OVER_VALUES: usize = 384;
const ON_LANDMARKS: usize = 128;
/// So many of the worst are climbed from, if their positions are this far apart.
const CLIMBS: usize = 4;
const APART: f64 = 0.1;
/// A climb tries this many settings within each of these reaches in turn.
const TRIES: usize = 8;
const REACHES: [f64; 3] = [0.2, 0.04, 0.008];
/// Samples cannot show a mode that is lost. So the worst few members by KL(p‖q) are surveyed too.
const BY_FORWARD_KL: usize = 2;

/// What a model's samples show of its fit at one setting.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// KL(q‖p), over the samples that land where p is not zero.
    pub kl: f64,
    outside: f64,
}

impl Estimate {
    /// From the logarithms of importance weights that may all be off by one factor.
    fn of(log_weights: &[f64]) -> Self {
        let mut logs: Vec<f64> =
            log_weights.iter().copied().filter(|log| log.is_finite()).collect();
        let (count, top) = (logs.len() as f64, logs.iter().copied().fold(f64::MIN, f64::max));
        logs.iter_mut().for_each(|log| *log -= top);
        let mean_log = logs.iter().sum::<f64>() / count;
        exponentiate(&mut logs);
        let kl = (logs.iter().sum::<f64>() / count).ln() - mean_log;
        Self { kl: kl.min(f64::INFINITY), outside: 1.0 - count / log_weights.len() as f64 }
    }

    fn error(self) -> f64 {
        self.kl.max(NATS_A_SHARE * self.outside)
    }
}

impl RangedFamily<'_> {
    /// The fit of `model` at each of `settings`, from so many `samples`.
    pub fn estimates(&self, model: &Model, settings: &[Vec<f32>], samples: usize) -> Vec<Estimate> {
        let estimate = |settings: &&[Vec<f32>]| {
            let mut drawn = vec![Sample::default(); samples * settings.len()];
            for (own, setting) in drawn.chunks_mut(samples).zip(*settings) {
                model.given(setting).inspect(|plain| plain.sampler(0).fill(own));
            }
            let values: Vec<Vec<f64>> =
                settings.iter().map(|own| own.iter().copied().map(f64::from).collect()).collect();
            let inputs: Vec<&[f64]> = (0..drawn.len()).map(|k| &values[k / samples][..]).collect();
            let points: Vec<[f64; 2]> = drawn.iter().map(|own| own.point.cast().into()).collect();
            let mut logs = self.energy.evaluate(&points, &inputs);
            logs.iter_mut()
                .zip(&drawn)
                .for_each(|(log, own)| *log = -*log - f64::from(own.log_prob));
            logs.chunks(samples).map(Estimate::of).collect::<Vec<_>>()
        };
        threads::map(&settings.chunks(AT_ONCE).collect::<Vec<_>>(), estimate).concat()
    }
}

impl SurveyedFamily<'_> {
    /// A few settings at which `model` seems to be at its worst.
    pub fn suspects(&self, model: &Model) -> Vec<Vec<f32>> {
        let maps = &self.scan.maps;
        if maps.is_empty() {
            return Vec::new();
        }
        let worst_first = |mut settings: Vec<Vec<f32>>| {
            settings.dedup();
            let estimates = self.family.estimates(model, &settings, SAMPLES);
            let negated: Vec<f64> = estimates.into_iter().map(|own| -own.error()).collect();
            order::argsort(&negated).into_iter().map(move |k| settings[k].clone())
        };
        let (mut starts, mut suspects) = (Vec::<Setting>::new(), Vec::new());
        for mut setting in worst_first(self.candidates()) {
            let start = InputMap::positions(maps, &setting);
            let is_apart =
                |other: &Setting| other.iter().zip(start).any(|(a, b)| (a - b).abs() > APART);
            if starts.len() < CLIMBS && starts.iter().all(is_apart) {
                for reach in REACHES {
                    let tries =
                        settings::near(InputMap::positions(maps, &setting), [reach; _]).take(TRIES);
                    let tries = tries.map(|positions| InputMap::values(maps, &positions));
                    setting = worst_first(tries.chain([setting.clone()]).collect())
                        .next()
                        .unwrap_or(setting);
                }
                starts.push(start);
                suspects.push(setting);
            }
        }

        let coarse = &self.members[self.reported..];
        let negated = threads::map(coarse, |member| -forward_kl(model, member));
        suspects.extend(
            order::argsort(&negated).into_iter().take(BY_FORWARD_KL).map(|k| coarse[k].values()),
        );
        suspects
    }

    fn candidates(&self) -> Vec<Vec<f32>> {
        let (maps, landmarks) = (&self.scan.maps, &self.scan.landmarks);
        let whole: Vec<_> =
            maps.iter().map(|map| InputMap::straight(&map.input, map.input.range.into())).collect();
        // The settings that were trained on are the first of the same sequence.
        let mut spread = settings::spread().skip(self.members.len());
        let mut candidates = Vec::new();
        for (maps, count) in [(maps, AMONG_KNOTS * maps.len()), (&whole, OVER_VALUES)] {
            candidates.extend(spread.by_ref().take(count).map(|at| InputMap::values(maps, &at)));
        }
        if landmarks.iter().any(|own| !own.is_empty()) {
            for (choices, positions) in settings::spread().zip(spread).take(ON_LANDMARKS) {
                let mut setting = InputMap::values(maps, &positions);
                for ((value, own), choice) in setting.iter_mut().zip(landmarks).zip(choices) {
                    // One choice in each input's is for no landmark.
                    let choice = (choice + 1.0) / 2.0 * (own.len() + 1) as f64;
                    *value = own.get(choice as usize).copied().unwrap_or(*value);
                }
                candidates.push(setting);
            }
        }
        candidates
    }
}

/// KL(p‖q), roughly, from the member's draws.
fn forward_kl(model: &Model, member: &SurveyedMember) -> f64 {
    let (Some(plain), survey) = (model.given(&member.values()), &member.survey) else {
        return f64::INFINITY;
    };
    let draws: Vec<_> = survey.draws.iter().map(|&draw| Vector2::from(draw).cast()).collect();
    let pairs = survey.energies.iter().zip(plain.log_probs(&draws));
    let log_weights: Vec<f64> = pairs.map(|(energy, log_q)| energy + f64::from(log_q)).collect();
    Estimate::of(&log_weights).kl
}
