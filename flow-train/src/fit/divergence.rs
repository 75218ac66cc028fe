//! Learning a surveyed target, by either recipe.

use super::assess::Quality;
use super::conditional::{ConditionalReport, SettingReport};
use super::member::{SurveyedMember, weigh};
use super::progress::Tracker;
use super::target::SurveyedFamily;
use crate::error::TrainError;
use crate::geometry::{ConditionalAffine, Frame, Margins};
use crate::model::draft::{Draft, PLAIN_NAMES};
use crate::natural::{Divergence, Draw, Network, Rated, Search};
use crate::options::{Options, Recipe};
use crate::reference::{self, Problem};
use crate::report::{Candidate, frontier};
use crate::source::picture::Picture;
use crate::survey::with_edges;

/// The share of KL(p‖q) in the loss. A little keeps light modes from being dropped.
const ENERGY_COVERAGE: f32 = 0.01;
/// A picture should be shown whole, even at the price of some blur.
const PICTURE_COVERAGE: f32 = 0.8;
/// A flow whose loss is over this could be called good only by the luck of the report's samples.
pub(super) const BARELY_GOOD: f64 = 0.015;
/// How often the search is sent on because the report's mean is above what was asked for.
const MAX_TIGHTENINGS: usize = 3;
/// The samples at each setting of the grid that give a cheaper model's mean KL.
const FRONTIER_SAMPLES: usize = 1 << 12;

/// A flow, and its loss in the search.
type Learned = (Draft, f64);

/// What the target was given as.
#[derive(Clone, Copy)]
pub(super) enum TargetKind<'a> {
    Energy,
    Picture(&'a Picture),
}

impl SurveyedFamily<'_> {
    /// The flow that was chosen, and those that are cheaper. `draws` are the target's own.
    pub fn learn(
        &self,
        mut draws: Vec<Draw>,
        kind: TargetKind,
        options: &Options,
        tracker: &mut Tracker,
    ) -> Result<(Learned, Vec<Learned>), TrainError> {
        let points = |draws: &[Draw]| draws.iter().map(|draw| draw.point).collect::<Vec<_>>();
        let (is_energy, mut bounds) = (matches!(kind, TargetKind::Energy), options.bounds);
        if is_energy && options.recipe == Recipe::Default {
            let reported = self.members[..self.reported].iter();
            let targets: Vec<_> = reported.map(|own| (own.landscape(), &own.survey)).collect();
            bounds = with_edges(bounds, &targets);
        }
        let margins = bounds.map(|bounds| Margins::new(bounds, &points(&draws)));
        if let Some(margins) = margins {
            draws.iter_mut().for_each(|draw| _ = margins.stretch(&mut draw.point));
        }
        let units = Frame::of_bulk(&points(&draws)).representable(PLAIN_NAMES)?;
        if options.recipe == Recipe::Reference {
            let problem = Problem { energy: &self.members[0].energy, margins };
            return Ok(((reference::train(problem, options, tracker)?, f64::NAN), Vec::new()));
        }

        let stretched = |points: &[[f64; 2]], members: &[usize]| {
            let Some(margins) = margins else { return self.log_density(points, members) };
            let mut points = points.to_vec();
            let log_dets: Vec<f64> = points.iter_mut().map(|point| margins.squash(point)).collect();
            self.log_density(&points, members)
                .into_iter()
                .zip(log_dets)
                .map(|(a, b)| a + b)
                .collect()
        };
        let inverse = units.inverse();
        draws.iter_mut().for_each(|draw| draw.point = inverse.apply(draw.point));
        let coverage = if is_energy { ENERGY_COVERAGE } else { PICTURE_COVERAGE };
        let affine = ConditionalAffine::initial(
            &self.scan.maps,
            draws.iter().map(|draw| (draw.inputs, draw.point)),
        );
        let objective = Divergence::new(&stretched, &draws, affine, units, coverage);
        let draft = |network: &Network| Draft { margins, ..network.draft(&units) };

        // An energy stays on the standard normal if the options leave that open and its fit is good.
        let mut search = Search::new(&objective, units, options, tracker);
        let may_be_planar = is_energy && options.components.is_none();
        let mut is_settled = false;
        if may_be_planar && options.kl.is_none() && !options.points_only {
            search.planar()?;
            let (choice, is_spent) = (search.choice(), search.steps_left() == Some(0));
            is_settled = choice.loss <= BARELY_GOOD
                && (is_spent
                    || self
                        .report(&draft(&choice.network))
                        .is_some_and(|own| own.quality == Quality::Good));
        }
        if !is_settled {
            search.mixed()?;
        }
        // That search gives layers alone only a quick try. A thin curve may need more.
        let is_short = options.kl > Some(0.0) && !search.choice().meets_goal;
        if may_be_planar && is_short && options.steps.is_none() {
            search.planar()?;
        }
        if !self.scan.maps.is_empty() && options.steps.is_none() {
            if is_settled {
                search.few_modes()?;
            }
            search.even_out()?;
            // The loss is a mean over the settings that are trained on. The report's grid has more corners.
            for _ in 0..MAX_TIGHTENINGS {
                let Some(kl) = options.kl.filter(|_| search.choice().meets_goal) else { break };
                let report = self.report(&draft(&search.choice().network));
                let Some(report) = report.filter(|report| report.kl > kl) else { break };
                search.tighten(kl / report.kl)?;
                search.even_out()?;
            }
        }
        let (cheaper, choice) = search.finish()?;
        let learned = |rated: &Rated| (draft(&rated.network), rated.loss);
        Ok((learned(&choice), cheaper.iter().map(learned).collect()))
    }

    /// The report at the settings that have a full survey.
    fn report(&self, draft: &Draft) -> Option<ConditionalReport> {
        let members = &self.members[..self.reported];
        let weights = weigh(&draft.provisional().ok()?, members).ok()?;
        Some(ConditionalReport::new(&SettingReport::all(members, &weights, 0, 0.0), self.on_grid))
    }

    /// The list of models. With inputs, each one's KL is its mean over the report's grid, as is `kl`.
    pub fn frontier(
        &self,
        mut met: Vec<Learned>,
        mut chosen: Learned,
        kl: f64,
        options: &Options,
    ) -> Vec<Candidate> {
        if !self.scan.maps.is_empty() {
            let grid: Vec<_> =
                self.members[..self.on_grid].iter().map(SurveyedMember::values).collect();
            for (draft, loss) in &mut met {
                let Ok(model) = draft.provisional() else { continue };
                let estimates = self.family.estimates(&model, &grid, FRONTIER_SAMPLES);
                *loss = estimates.iter().map(|own| own.kl).sum::<f64>() / grid.len() as f64;
            }
            chosen.1 = kl;
        }
        let cheaper = met.len();
        frontier(met.into_iter().chain([chosen]), cheaper, options)
    }
}
