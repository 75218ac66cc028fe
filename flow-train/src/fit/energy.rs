//! Fitting an energy or a picture, from survey to report.

use std::time::Instant;

use super::assess::{EnergyReport, Weights};
use super::divergence::{Kind, learn};
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::options::{Options, Recipe};
use crate::report::{Fit, Progress};
use crate::source::energy::{Energy, Landscape};
use crate::source::picture::Picture;
use crate::survey::Survey;

/// How often a survey may be mended, and the flow trained again.
const MAX_SECOND_LOOKS: usize = 3;
/// A mended survey must find this many nats more mass, which is well above its own error.
const WORTH_RETRAINING: f64 = 0.003;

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
    let mut survey = Survey::of(landscape)?;
    let mut second_looks = 0..MAX_SECOND_LOOKS;
    loop {
        let (view, tracker) = (Bounds::view_of(&survey.draws), Tracker::new(&mut on_progress));
        let (fit, weights) = fit(landscape, &survey, Kind::Energy, view, options, tracker)?;
        // The flow's own samples check the survey.
        let places = weights.unsurveyed().filter(|_| second_looks.next().is_some());
        match places.map(|places| Survey::heeding(landscape, places)).transpose()? {
            Some(mended) if mended.log_z > survey.log_z + WORTH_RETRAINING => survey = mended,
            _ => return Ok(fit),
        }
    }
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
    if !picture.bounds().is_finite() {
        return Err(TrainError::UnboundedPicture);
    }
    let (landscape, patches) = (Landscape { energy: &picture, bounds: None }, picture.patches());
    let survey = Survey::from_patches(landscape, &patches, 1 << 16)?;
    let view = picture.undistorted(Bounds::view_of(&survey.draws));
    Ok(fit(landscape, &survey, Kind::Picture, view, options, Tracker::new(&mut on_progress))?.0)
}

fn fit(
    landscape: Landscape,
    survey: &Survey,
    kind: Kind,
    view: Bounds,
    options: &Options,
    mut tracker: Tracker,
) -> Result<(Fit<EnergyReport>, Weights), TrainError> {
    let start = Instant::now();
    let draft = learn(landscape, survey, kind, options, &mut tracker)?;
    let seconds = start.elapsed().as_secs_f64();
    let model = draft.calibrate(options, Some(view))?;
    let weights = Weights::of(&model, landscape, survey);
    let report = weights.report(survey, tracker.step, seconds);
    Ok((tracker.finish(model, report), weights))
}
