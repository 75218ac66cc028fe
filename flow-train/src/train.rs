//! Fitting an energy, from survey to report.

use std::time::Instant;

use crate::assess::assess;
use crate::blueprint::PLAIN_NAMES;
use crate::energy::Landscape;
use crate::natural::{Divergence, fit_divergence};
use crate::report::Journal;
use crate::survey::Survey;
use crate::{Bounds, Energy, EnergyReport, Fit, Options, Progress, Recipe, TrainError, reference};

/// Fits a flow to the density proportional to exp(−`energy`). The model samples in closed form.
///
/// ```
/// use flow_train::{Options, train_energy};
///
/// let banana = |x: f64, y: f64| x * x / 2.0 + (y - x * x).powi(2);
/// let fit = train_energy(&banana, &Options::default(), |_| {})?;
/// assert!(fit.report.kl < 0.01);
/// # Ok::<(), flow_train::TrainError>(())
/// ```
pub fn train_energy(
    energy: &dyn Energy,
    options: &Options,
    mut on_progress: impl FnMut(Progress),
) -> Result<Fit<EnergyReport>, TrainError> {
    fit(Landscape { energy, bounds: options.bounds }, options, Journal::new(&mut on_progress))
}

fn fit(
    landscape: Landscape,
    options: &Options,
    mut journal: Journal,
) -> Result<Fit<EnergyReport>, TrainError> {
    options.check()?;
    let survey = Survey::of(landscape)?;
    let units = survey.frame().representable(PLAIN_NAMES)?;
    let start = Instant::now();
    let blueprint = match options.recipe {
        Recipe::Reference => reference::train(landscape, options, &mut journal)?,
        Recipe::Default => {
            fit_divergence(&Divergence::new(landscape, &survey, units), options, &mut journal)
                .blueprint(&units)
        }
    };
    let seconds = start.elapsed().as_secs_f64();
    let model = blueprint.calibrate(options.false_alarm, Some(Bounds::view_of(&survey.draws)))?;
    let report = assess(&model, landscape, &survey, journal.step, seconds);
    Ok(Fit { model, report, curve: journal.curve })
}
