//! Learning a surveyed target, by either recipe.

use super::assess::Quality;
use super::conditional::ConditionalReport;
use super::progress::Tracker;
use super::target::SurveyedFamily;
use crate::error::TrainError;
use crate::geometry::{ConditionalAffine, Frame, Margins};
use crate::model::draft::{Draft, PLAIN_NAMES};
use crate::natural::{Divergence, Draw, Network, Search};
use crate::options::{Options, Recipe};
use crate::reference::{self, Problem};
use crate::report::frontier;
use crate::source::picture::Picture;
use crate::survey::with_edges;

/// The share of KL(p‖q) in the loss. A little keeps light modes from being dropped.
const ENERGY_COVERAGE: f32 = 0.01;
/// A picture should be shown whole, even at the price of some blur.
const PICTURE_COVERAGE: f32 = 0.8;
/// A flow whose loss is over this could be called good only by the luck of the report's samples.
const BARELY_GOOD: f64 = 0.015;

/// What the target was given as.
#[derive(Clone, Copy)]
pub(super) enum TargetKind<'a> {
    Energy,
    Picture(&'a Picture),
}

impl SurveyedFamily<'_> {
    /// `draws` are the target's own.
    pub fn learn(
        &self,
        mut draws: Vec<Draw>,
        kind: TargetKind,
        options: &Options,
        tracker: &mut Tracker,
    ) -> Result<Draft, TrainError> {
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
            return reference::train(problem, options, tracker);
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
            self.inputs.len(),
            draws.iter().map(|draw| (draw.inputs, draw.point)),
        );
        let objective = Divergence::new(&stretched, &draws, affine, units, coverage);
        let draft = |network: &Network| Draft { margins, ..network.draft(&units, self.inputs) };

        // An energy stays on the standard normal if the options leave that open and its fit is good.
        let mut search = Search::new(&objective, units, options, tracker);
        let may_be_planar = is_energy && options.components.is_none();
        let mut is_settled = false;
        if may_be_planar && options.kl.is_none() {
            search.planar()?;
            let (choice, is_spent) = (search.choice(), search.steps_left() == Some(0));
            is_settled =
                choice.loss <= BARELY_GOOD && (is_spent || self.is_good(&draft(&choice.network)));
        }
        if !is_settled {
            search.mixed()?;
        }
        // That search gives layers alone only a quick try. A thin curve may need more.
        let is_short = options.kl > Some(0.0) && !search.choice().meets_goal;
        if may_be_planar && is_short && options.steps.is_none() {
            search.planar()?;
        }
        let (smaller, choice) = search.finish()?;
        let met = smaller.iter().chain([&choice]).map(|rated| (draft(&rated.network), rated.loss));
        tracker.frontier = frontier(met, smaller.len(), options.core);
        Ok(draft(&choice.network))
    }

    fn is_good(&self, draft: &Draft) -> bool {
        let Ok(model) = draft.provisional() else { return false };
        self.weigh(&model, self.reported).is_ok_and(|weights| {
            ConditionalReport::new(&self.members, &weights, 0, 0.0).quality == Quality::Good
        })
    }
}
