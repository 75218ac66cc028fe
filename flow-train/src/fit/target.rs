//! What is fitted when the density is known: a family, surveyed at the settings that it is trained on.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::member::{RangedFamily, SurveyedMember, weigh};
use super::progress::Tracker;
use super::scan::{MIN_SEGMENTS, Scan};
use super::settings;
use crate::error::TrainError;
use crate::geometry::{InputMap, MAX_INPUTS, Setting};
use crate::model::Model;
use crate::natural::Draw;
use crate::survey::Survey;

/// For no inputs to four, the settings that are trained on besides the report's grid.
const BETWEEN: [usize; MAX_INPUTS + 1] = [0, 16, 48, 72, 112];
/// There are this many more for each further segment of a map, and round each hard setting.
const A_SEGMENT: usize = 3;
const ROUND_HARD: usize = 7;
/// The draws that are trained on, over all settings.
const DRAWS: usize = 1 << 15;
/// A mended survey must find this many nats more mass, which is well above its own error.
const WORTH_RETRAINING: f64 = 0.003;

pub(super) struct SurveyedFamily<'a> {
    pub family: RangedFamily<'a>,
    pub scan: Scan,
    /// Those on the report's grid, then the hard ones, and then those that are surveyed coarsely.
    pub members: Vec<SurveyedMember<'a>>,
    pub on_grid: usize,
    /// How many are on the grid or hard.
    pub reported: usize,
}

impl<'a> SurveyedFamily<'a> {
    /// It attends to `hard` settings, at which an earlier fit was poor.
    pub fn new(
        family: RangedFamily<'a>,
        hard: &[Vec<f32>],
        tracker: &mut Tracker,
    ) -> Result<Self, TrainError> {
        let (scan, inputs) = (family.scan(hard, tracker)?, family.inputs.len());
        let values = |positions: Setting| InputMap::values(&scan.maps, &positions);
        let mut reported: Vec<_> = settings::grid(inputs).map(values).collect();
        let on_grid = reported.len();
        reported.extend_from_slice(hard);

        let further: usize =
            scan.maps.iter().map(|map| map.segments().saturating_sub(MIN_SEGMENTS)).sum();
        let count = BETWEEN[inputs] + A_SEGMENT * further;
        let mut between: Vec<_> = settings::spread().take(count).map(values).collect();
        let segment = std::array::from_fn(|k| {
            scan.maps.get(k).map_or(0.0, |map| 2.0 / map.segments() as f64)
        });
        for setting in hard {
            let centre = InputMap::positions(&scan.maps, setting);
            between.extend(settings::near(centre, segment).take(ROUND_HARD).map(values));
        }

        let mut members = family.members(&reported, Survey::of, tracker)?;
        members.extend(family.members(&between, Survey::coarse, tracker)?);
        Ok(Self { family, scan, members, on_grid, reported: reported.len() })
    }

    /// The log-density at each point, for the member of that number.
    pub fn log_density(&self, points: &[[f64; 2]], members: &[usize]) -> Vec<f64> {
        let inputs: Vec<&[f64]> =
            members.iter().map(|&k| &self.members[k].energy.inputs[..]).collect();
        let mut values = self.family.energy.evaluate(points, &inputs);
        for (value, &k) in values.iter_mut().zip(members) {
            let log_z = self.members[k].survey.log_z;
            *value = if value.is_finite() { -*value - log_z } else { f64::NEG_INFINITY };
        }
        values
    }

    /// As many draws from each member, in random order.
    pub fn draws(&self) -> Vec<Draw> {
        let (mut draws, is_alone) = (Vec::new(), self.members.len() == 1);
        for (setting, SurveyedMember { energy, survey, .. }) in self.members.iter().enumerate() {
            let count = if is_alone { survey.draws.len() } else { DRAWS / self.members.len() };
            let inputs = InputMap::positions(&self.scan.maps, &energy.inputs);
            let points = survey.draws.iter().cycle().take(count);
            draws.extend(points.map(|&point| Draw { point, inputs, setting }));
        }
        if !is_alone {
            draws.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        }
        draws
    }

    /// Surveys again wherever the samples of `model` show mass that was missed. Returns whether that
    /// found enough to train again for.
    pub fn mend(&mut self, model: &Model) -> Result<bool, TrainError> {
        let (weights, mut is_mended) = (weigh(model, &self.members)?, false);
        for (member, weights) in self.members.iter_mut().zip(weights) {
            let Some(places) = weights.unsurveyed() else { continue };
            let survey = Survey::refined_at(member.landscape(), places);
            let survey = survey.map_err(|cause| self.family.located(&member.values(), cause))?;
            if survey.log_z > member.survey.log_z + WORTH_RETRAINING {
                (member.survey, is_mended) = (survey, true);
            }
        }
        Ok(is_mended)
    }
}
