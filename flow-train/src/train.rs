//! Fitting an energy or a picture, from survey to report.

use std::time::Instant;

use crate::assess::assess;
use crate::blueprint::PLAIN_NAMES;
use crate::energy::Landscape;
use crate::frame::Frame;
use crate::journal::Journal;
use crate::natural::{Divergence, search};
use crate::survey::Survey;
use crate::{
    Bounds, Energy, EnergyReport, Fit, Options, Picture, Progress, Recipe, TrainError, reference,
};

/// The share of KL(p‖q) in the loss. A little keeps light modes from being dropped.
const ENERGY_COVERAGE: f32 = 0.01;
/// A picture should be shown whole, even at the price of some blur.
const PICTURE_COVERAGE: f32 = 0.8;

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
    options.check()?;
    let landscape = Landscape { energy, bounds: options.bounds };
    fit(
        landscape,
        &Survey::of(landscape)?,
        ENERGY_COVERAGE,
        options,
        Journal::new(&mut on_progress),
    )
}

/// Fits a flow to a picture, where [`Picture::bounds`] places it. The model samples in closed form.
///
/// ```no_run
/// use flow_train::{Options, Picture, train_picture};
///
/// let picture = Picture::read(std::io::BufReader::new(std::fs::File::open("logo.png")?))?;
/// let fit = train_picture(&picture, &Options { layers: 64, ..Options::default() }, |_| {})?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn train_picture(
    picture: &Picture,
    options: &Options,
    mut on_progress: impl FnMut(Progress),
) -> Result<Fit<EnergyReport>, TrainError> {
    options.check()?;
    if options.recipe == Recipe::Reference {
        return Err(TrainError::ReferenceNeedsEnergy);
    }
    let picture = options.bounds.into_iter().fold(picture.clone(), Picture::placed);
    let (landscape, patches) = (Landscape { energy: &picture, bounds: None }, picture.patches());
    let log_z = patches.iter().map(|patch| patch.mass).sum::<f64>().ln();
    let survey = Survey::from_patches(landscape, log_z, &patches, Frame::IDENTITY, 1 << 16)?;
    fit(landscape, &survey, PICTURE_COVERAGE, options, Journal::new(&mut on_progress))
}

fn fit(
    landscape: Landscape,
    survey: &Survey,
    coverage: f32,
    options: &Options,
    mut journal: Journal,
) -> Result<Fit<EnergyReport>, TrainError> {
    let units = survey.frame().representable(PLAIN_NAMES)?;
    let start = Instant::now();
    let blueprint = match options.recipe {
        Recipe::Reference => reference::train(landscape, options, &mut journal)?,
        Recipe::Default => {
            let objective = Divergence::new(landscape, survey, units, coverage);
            search(&objective, &units, options, &mut journal)
        }
    };
    let seconds = start.elapsed().as_secs_f64();
    let model = blueprint.calibrate(options.false_alarm, Some(Bounds::view_of(&survey.draws)))?;
    let report = assess(&model, landscape, survey, journal.step, seconds);
    Ok(Fit { model, report, curve: journal.curve })
}
