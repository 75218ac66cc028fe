//! Learning a surveyed target, by either recipe.

use super::assess::{Quality, assess};
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::{Frame, Margins};
use crate::model::draft::{Draft, PLAIN_NAMES};
use crate::natural::{Divergence, Draw, LogDensity, Network, Rated, Search, outline};
use crate::options::Input;
use crate::options::{Options, Recipe};
use crate::reference;
use crate::report::frontier;
use crate::source::energy::Landscape;
use crate::survey::{Survey, with_edges};

/// The share of KL(p‖q) in the loss. A little keeps light modes from being dropped.
const ENERGY_COVERAGE: f32 = 0.01;
/// A picture should be shown whole, even at the price of some blur.
const PICTURE_COVERAGE: f32 = 0.8;

/// What the target was given as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Energy,
    Picture,
}

/// A flow whose loss is over this could be called good only by the luck of the report's samples.
const BARELY_GOOD: f64 = 0.015;

/// A target whose normalised density is known, at each of some settings of its inputs.
pub(super) struct Known<'a> {
    pub kind: Kind,
    pub log_density: LogDensity<'a>,
    /// In the user's units, and in random order.
    pub draws: Vec<Draw>,
    pub inputs: &'a [Input],
}

pub(super) fn learn(
    landscape: Landscape,
    survey: &Survey,
    kind: Kind,
    options: &Options,
    tracker: &mut Tracker,
) -> Result<Draft, TrainError> {
    if options.recipe == Recipe::Reference {
        survey.frame().representable(PLAIN_NAMES)?;
        let margins = options.bounds.map(|bounds| Margins::new(bounds, &survey.draws));
        return reference::train(
            reference::Target { energy: landscape.energy, margins },
            options,
            tracker,
        );
    }
    let log_density = |points: &[[f64; 2]], _: &[usize]| {
        landscape.evaluate(points).into_iter().map(|energy| -energy - survey.log_z).collect()
    };
    let draws = survey.draws.iter().map(|&point| Draw { point, ..Draw::default() }).collect();
    let is_good = |draft: &Draft| {
        draft
            .provisional()
            .is_ok_and(|model| assess(&model, landscape, survey, 0, 0.0).quality == Quality::Good)
    };
    let bounds = match kind {
        Kind::Energy => with_edges(options.bounds, &[(landscape, survey)]),
        Kind::Picture => options.bounds,
    };
    let options = &Options { bounds, ..options.clone() };
    Known { kind, log_density: &log_density, draws, inputs: &[] }.learn(options, tracker, is_good)
}

impl Known<'_> {
    /// An energy stays on the standard normal if the options leave that open and its fit `is_good`.
    pub fn learn(
        mut self,
        options: &Options,
        tracker: &mut Tracker,
        is_good: impl Fn(&Draft) -> bool,
    ) -> Result<Draft, TrainError> {
        let points = |draws: &[Draw]| draws.iter().map(|draw| draw.point).collect::<Vec<_>>();
        let margins = options.bounds.map(|bounds| Margins::new(bounds, &points(&self.draws)));
        if let Some(margins) = margins {
            self.draws.iter_mut().for_each(|draw| _ = margins.stretch(&mut draw.point));
        }
        let stretched = |points: &[[f64; 2]], settings: &[usize]| {
            let Some(margins) = margins else { return (self.log_density)(points, settings) };
            let mut points = points.to_vec();
            let log_dets: Vec<f64> = points.iter_mut().map(|point| margins.squash(point)).collect();
            (self.log_density)(&points, settings)
                .into_iter()
                .zip(log_dets)
                .map(|(a, b)| a + b)
                .collect()
        };

        let units = Frame::of_bulk(&points(&self.draws)).representable(PLAIN_NAMES)?;
        let inverse = units.inverse();
        self.draws.iter_mut().for_each(|draw| draw.point = inverse.apply(draw.point));
        let coverage = if self.kind == Kind::Energy { ENERGY_COVERAGE } else { PICTURE_COVERAGE };
        let objective = Divergence::new(
            &stretched,
            &self.draws,
            outline(&self.draws, self.inputs.len()),
            units,
            coverage,
        );
        let draft = |network: &Network| Draft { margins, ..network.draft(&units, self.inputs) };

        let mut search = Search::new(&objective, units, options, tracker);
        let may_be_planar = self.kind == Kind::Energy && options.components.is_none();
        let prefers_planar = may_be_planar && options.kl.is_none();
        if prefers_planar {
            search.planar();
        }
        let is_spent = search.steps_left() == Some(0);
        let is_settled = |Rated { loss, network, .. }: &Rated| {
            *loss <= BARELY_GOOD && (is_spent || is_good(&draft(network)))
        };
        if !(prefers_planar && is_settled(search.choice())) {
            search.mixed();
        }
        // That search gives layers alone only a quick try. A thin curve may need more.
        let is_short = options.kl > Some(0.0) && !search.choice().meets_goal;
        if may_be_planar && is_short && options.steps.is_none() {
            search.planar();
        }
        let (smaller, choice) = search.finish();
        let met = smaller.iter().chain([&choice]).map(|rated| (draft(&rated.network), rated.loss));
        tracker.frontier = frontier(met, smaller.len(), options.core);
        Ok(draft(&choice.network))
    }
}
