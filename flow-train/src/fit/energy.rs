//! Fitting an energy or a picture, each as a family with no inputs.

use super::assess::EnergyReport;
use super::conditional::{ConditionalReport, fit, train_conditional};
use super::divergence::TargetKind;
use super::member::{RangedFamily, SurveyedMember};
use super::progress::Tracker;
use super::scan::Scan;
use super::target::SurveyedFamily;
use crate::error::TrainError;

use crate::options::{Options, Recipe};
use crate::report::{Fit, Proceed, Progress};
use crate::source::energy::{Energy, Landscape};
use crate::source::family::{Member, NoInputs};
use crate::source::picture::Picture;
use crate::survey::Survey;

/// A picture has far more detail than a formula, so it takes more draws.
const PICTURE_DRAWS: usize = 1 << 16;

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
pub fn train_energy<R: Proceed>(
    energy: &dyn Energy,
    options: &Options,
    on_progress: impl FnMut(Progress) -> R,
) -> Result<Fit<EnergyReport>, TrainError> {
    train_conditional(&NoInputs(energy), &[], options, on_progress).map(only_setting)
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
pub fn train_picture<R: Proceed>(
    picture: &Picture,
    options: &Options,
    on_progress: impl FnMut(Progress) -> R,
) -> Result<Fit<EnergyReport>, TrainError> {
    options.check()?;
    if options.recipe == Recipe::Reference {
        return Err(TrainError::ReferenceNeedsEnergy);
    }
    let picture = options.bounds.into_iter().fold(picture.clone(), Picture::placed);
    if !picture.bounds().is_finite() {
        return Err(TrainError::UnboundedPicture);
    }
    let (family, bounds) = (&NoInputs(&picture), None);
    let energy = Member::new(family, &[]);
    let landscape = Landscape { energy: &energy, bounds };
    let survey = Survey::from_patches(landscape, &picture.patches(), PICTURE_DRAWS)?;
    let target = SurveyedFamily {
        family: RangedFamily { energy: family, inputs: &[], bounds },
        scan: Scan::default(),
        members: vec![SurveyedMember { energy, bounds, survey }],
        on_grid: 1,
        reported: 1,
    };
    let (fit, _) =
        fit(target, TargetKind::Picture(&picture), options, &mut Tracker::new(on_progress))?;
    Ok(only_setting(fit))
}

fn only_setting(fit: Fit<ConditionalReport>) -> Fit<EnergyReport> {
    fit.map(|report| report.worst.report)
}
