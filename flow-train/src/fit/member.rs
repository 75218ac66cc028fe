//! A family's members, each surveyed at its own setting of the inputs.

use flow_nostd::LoadError;

use super::assess::ImportanceWeights;
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::model::Model;
use crate::options::Input;
use crate::simd::threads;
use crate::source::energy::Landscape;
use crate::source::family::{Family, Member};
use crate::survey::Survey;

/// So many settings are surveyed between two chances to cancel.
const SURVEYS_AT_ONCE: usize = 16;

/// A family, with the range of its inputs and the box that it is restricted to.
#[derive(Clone, Copy)]
pub(super) struct RangedFamily<'a> {
    pub energy: &'a dyn Family,
    pub inputs: &'a [Input],
    pub bounds: Option<Bounds>,
}

pub(super) struct SurveyedMember<'a> {
    pub energy: Member<'a>,
    pub bounds: Option<Bounds>,
    pub survey: Survey,
}

impl<'a> RangedFamily<'a> {
    /// The member at each of `settings`, with its `survey`.
    pub fn members(
        &self,
        settings: &[Vec<f32>],
        survey: fn(Landscape) -> Result<Survey, TrainError>,
        tracker: &mut Tracker,
    ) -> Result<Vec<SurveyedMember<'a>>, TrainError> {
        let member = |setting: &Vec<f32>| {
            let (energy, bounds) = (Member::new(self.energy, setting), self.bounds);
            let survey = survey(Landscape { energy: &energy, bounds });
            let survey = survey.map_err(|cause| self.located(setting, cause))?;
            Ok::<_, TrainError>(SurveyedMember { energy, bounds, survey })
        };
        let mut members = Vec::new();
        for settings in settings.chunks(SURVEYS_AT_ONCE) {
            tracker.poll()?;
            for member in threads::map(settings, member) {
                members.push(member?);
            }
        }
        Ok(members)
    }

    /// `cause`, with the setting at which it arose if there are inputs.
    pub fn located(&self, setting: &[f32], cause: TrainError) -> TrainError {
        if self.inputs.is_empty() {
            return cause;
        }
        let pair = |(input, value): (&Input, &f32)| format!("{}={value}", input.name);
        let pairs: Vec<_> = self.inputs.iter().zip(setting).map(pair).collect();
        TrainError::At { setting: pairs.join(","), cause: cause.into() }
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

/// The weights between `model` and each of `members`.
pub(super) fn weigh(
    model: &Model,
    members: &[SurveyedMember],
) -> Result<Vec<ImportanceWeights>, TrainError> {
    let weigh = |member: &SurveyedMember| {
        let plain = model.given(&member.values()).ok_or(LoadError::OutOfRange)?;
        Ok(ImportanceWeights::of(&plain, member.landscape(), &member.survey))
    };
    threads::map(members, weigh).into_iter().collect()
}
