//! What is fitted when the density is known: a family, surveyed at some settings of its inputs.

use flow_nostd::LoadError;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::assess::ImportanceWeights;
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::{Bounds, MAX_INPUTS, Setting};
use crate::model::Model;
use crate::natural::Draw;
use crate::options::Input;
use crate::simd::threads;
use crate::source::energy::Landscape;
use crate::source::family::{Family, Member};
use crate::survey::Survey;

/// For no inputs to four: the values of each in the grid that a fit is reported on, and the settings
/// between them that are surveyed besides.
const GRID: [usize; MAX_INPUTS + 1] = [1, 9, 5, 3, 2];
const BETWEEN: [usize; MAX_INPUTS + 1] = [0, 16, 48, 72, 112];
/// Multiples of the roots of these, which have nothing in common, spread settings evenly.
const PRIMES: [f64; MAX_INPUTS] = [2.0, 3.0, 7.0, 11.0];
/// The settings are spread this much wider than the range and then moved onto its faces, where a fit
/// would otherwise be at its worst.
const OVERHANG: f64 = 1.15;
/// The draws that are trained on, over all settings.
const DRAWS: usize = 1 << 15;
/// So many settings are surveyed between two chances to cancel.
const SURVEYS_AT_ONCE: usize = 16;
/// A mended survey must find this many nats more mass, which is well above its own error.
const WORTH_RETRAINING: f64 = 0.003;

pub(super) struct SurveyedFamily<'a> {
    pub family: &'a dyn Family,
    pub inputs: &'a [Input],
    /// Those that a fit is reported on come first.
    pub members: Vec<SurveyedMember<'a>>,
    pub reported: usize,
}

pub(super) struct SurveyedMember<'a> {
    pub setting: Setting,
    pub energy: Member<'a>,
    pub bounds: Option<Bounds>,
    pub survey: Survey,
}

impl<'a> SurveyedFamily<'a> {
    pub fn new(
        family: &'a dyn Family,
        inputs: &'a [Input],
        bounds: Option<Bounds>,
        tracker: &mut Tracker,
    ) -> Result<Self, TrainError> {
        let grid = grid(inputs.len());
        let mut target = Self { family, inputs, members: Vec::new(), reported: grid.len() };
        let between: Vec<_> = between(inputs.len()).collect();
        let surveys: [fn(Landscape) -> _; 2] = [Survey::of, Survey::coarse];
        for (settings, survey) in [grid, between].into_iter().zip(surveys) {
            let member = |&setting: &Setting| {
                let energy = Member::new(family, &Input::values(inputs, &setting));
                let survey = survey(Landscape { energy: &energy, bounds });
                let survey = survey.map_err(|cause| located(inputs, &energy, cause))?;
                Ok::<_, TrainError>(SurveyedMember { setting, energy, bounds, survey })
            };
            for settings in settings.chunks(SURVEYS_AT_ONCE) {
                tracker.poll()?;
                for member in threads::map(settings, member) {
                    target.members.push(member?);
                }
            }
        }
        Ok(target)
    }

    /// The log-density at each point, for the member of that number.
    pub fn log_density(&self, points: &[[f64; 2]], members: &[usize]) -> Vec<f64> {
        let inputs: Vec<&[f64]> =
            members.iter().map(|&k| &self.members[k].energy.inputs[..]).collect();
        let mut values = self.family.evaluate(points, &inputs);
        for (value, &k) in values.iter_mut().zip(members) {
            let log_z = self.members[k].survey.log_z;
            *value = if value.is_finite() { -*value - log_z } else { f64::NEG_INFINITY };
        }
        values
    }

    /// As many draws from each member, in random order.
    pub fn draws(&self) -> Vec<Draw> {
        let mut draws = Vec::new();
        let is_alone = self.members.len() == 1;
        for (member, SurveyedMember { setting, survey, .. }) in self.members.iter().enumerate() {
            let count = if is_alone { survey.draws.len() } else { DRAWS / self.members.len() };
            let points = survey.draws.iter().cycle().take(count);
            draws.extend(points.map(|&point| Draw { point, inputs: *setting, setting: member }));
        }
        if !is_alone {
            draws.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        }
        draws
    }

    /// The weights between `model` and each of the first `count` members.
    pub fn weigh(&self, model: &Model, count: usize) -> Result<Vec<ImportanceWeights>, TrainError> {
        let weigh = |member: &SurveyedMember| {
            let plain = model.given(&member.values()).ok_or(LoadError::OutOfRange)?;
            Ok(ImportanceWeights::of(&plain, member.landscape(), &member.survey))
        };
        threads::map(&self.members[..count], weigh).into_iter().collect()
    }

    /// Surveys again wherever the samples of `model` show mass that was missed. Returns whether that
    /// found enough to train again for.
    pub fn mend(&mut self, model: &Model) -> Result<bool, TrainError> {
        let (weights, mut is_mended) = (self.weigh(model, self.members.len())?, false);
        for (member, weights) in self.members.iter_mut().zip(weights) {
            let Some(places) = weights.unsurveyed() else { continue };
            let survey = Survey::refined_at(member.landscape(), places);
            let survey = survey.map_err(|cause| located(self.inputs, &member.energy, cause))?;
            if survey.log_z > member.survey.log_z + WORTH_RETRAINING {
                (member.survey, is_mended) = (survey, true);
            }
        }
        Ok(is_mended)
    }
}

impl SurveyedMember<'_> {
    pub fn landscape(&self) -> Landscape<'_> {
        Landscape { energy: &self.energy, bounds: self.bounds }
    }

    /// The inputs, as a model takes them.
    pub fn values(&self) -> Vec<f32> {
        self.energy.inputs.iter().map(|&value| value as f32).collect()
    }
}

/// `cause`, with the setting at which it arose if there are inputs.
fn located(inputs: &[Input], member: &Member, cause: TrainError) -> TrainError {
    if inputs.is_empty() {
        return cause;
    }
    let pair = |(input, &value): (&Input, &f64)| format!("{}={}", input.name, value as f32);
    let pairs: Vec<_> = inputs.iter().zip(&member.inputs).map(pair).collect();
    TrainError::At { setting: pairs.join(","), cause: cause.into() }
}

/// An even grid of this many inputs, with its centre.
fn grid(inputs: usize) -> Vec<Setting> {
    let side = GRID[inputs];
    let node = |index: usize| {
        let value =
            |k: usize| 2.0 * (index / side.pow(k as u32) % side) as f64 / (side - 1) as f64 - 1.0;
        std::array::from_fn(|k| if k < inputs { value(k) } else { 0.0 })
    };
    let centre = side.is_multiple_of(2).then(Setting::default);
    (0..side.pow(inputs as u32)).map(node).chain(centre).collect()
}

/// Settings spread evenly over the range.
fn between(inputs: usize) -> impl Iterator<Item = Setting> {
    (1..=BETWEEN[inputs]).map(move |index| {
        let value = |k: usize| 2.0 * (index as f64 * PRIMES[k].sqrt()).fract() - 1.0;
        std::array::from_fn(
            |k| if k < inputs { (OVERHANG * value(k)).clamp(-1.0, 1.0) } else { 0.0 },
        )
    })
}
