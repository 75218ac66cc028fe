//! Learning a surveyed target, by either recipe.

use super::progress::Tracker;
use crate::error::TrainError;
use crate::model::draft::{Draft, PLAIN_NAMES};
use crate::natural::{Divergence, search};
use crate::options::{Options, Recipe};
use crate::reference;
use crate::source::energy::Landscape;
use crate::survey::Survey;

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

pub(super) fn learn(
    landscape: Landscape,
    survey: &Survey,
    kind: Kind,
    options: &Options,
    tracker: &mut Tracker,
) -> Result<Draft, TrainError> {
    let units = survey.frame().representable(PLAIN_NAMES)?;
    if options.recipe == Recipe::Reference {
        return reference::train(landscape, options, tracker);
    }
    let coverage = if kind == Kind::Energy { ENERGY_COVERAGE } else { PICTURE_COVERAGE };
    Ok(search(&Divergence::new(landscape, survey, units, coverage), &units, options, tracker))
}
