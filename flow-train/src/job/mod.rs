//! A whole job of training, as the command and Python ask for it.

mod density;
mod log;

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{About, Result, ensure};
use crate::fit::{ConditionalReport, EnergyReport};
use crate::log::Log;
use crate::monitor::MonitorReport;
use crate::options::Options;
use crate::report::{Fit, Proceed, Progress};
use crate::source::family::Family;
use crate::source::formula::Condition;
use crate::source::picture::Picture;
use crate::source::readings::Readings;
use crate::source::table::Columns;
use crate::summary::{LogReport, Warning};

/// What to fit.
#[derive(Clone)]
#[non_exhaustive]
pub enum Source {
    /// The text of an energy: a formula in x, y and the inputs.
    Formula(String),
    /// An energy of your own.
    Function(Arc<dyn Family + Send>),
    /// The path of a PNG or a JPEG.
    Picture(PathBuf),
    /// Readings.
    Log(Log),
}

/// What to fit, and how. The fields are the command's options.
///
/// ```
/// use flow_train::{Job, Log, Source};
///
/// let row = |t: f64| format!("{},{}\n", t.sin(), t.sin().powi(2) + 0.1 * (7.3 * t).cos());
/// let text: String = (0..2000).map(f64::from).map(row).collect();
/// let mut job = Job::new(Source::Log(Log::from_text("rig", "current,torque\n".to_owned() + &text)));
/// job.condition = Some("current > 0".into());
/// let training = job.train(|_| {})?;
/// println!("{training}");
/// assert_eq!(training.fit.model.names(), ["current", "torque"]);
/// # Ok::<(), flow_train::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Job {
    /// What to fit.
    pub source: Source,
    /// The inputs: `NAME=LO..HI` for an energy, and the names of columns for a log.
    pub given: Vec<String>,
    /// The rows to fit, or the region of a formula.
    pub condition: Option<String>,
    /// The columns of a log. Two give a flow, and any other number a monitor.
    pub columns: Option<Columns>,
    /// A column that marks faulty rows, which are left out. Without `columns`, it picks the pair.
    pub label: Option<String>,
    /// The readings that mean "no reading". Without this they are guessed.
    pub missing: Option<Vec<f64>>,
    /// So many rows become one, of each column's level and vibration. This asks for a monitor.
    pub window: Option<u16>,
    /// The rows, or windows, over which evidence is averaged. This asks for a monitor.
    pub smooth: Option<u16>,
    /// How to train.
    pub options: Options,
}

/// A finished job. It displays as the command's report, and serialises as its JSON.
pub struct Training {
    /// The model, and how well it fits.
    pub fit: Fit<Report>,
    /// What its user should know.
    pub warnings: Vec<Warning>,
    pub(crate) options: Options,
    pub(crate) target: Fitted,
}

/// How well a model fits, for each kind of source.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Report {
    /// Of an energy with no inputs, or a picture.
    Energy(EnergyReport),
    /// Of an energy with inputs.
    Conditional(ConditionalReport),
    /// Of a flow on two columns of a log.
    Log(LogReport),
    /// Of a monitor.
    #[non_exhaustive]
    Monitor {
        /// The fit.
        #[serde(flatten)]
        monitor: MonitorReport,
        /// The rows that the label marks as faulty.
        faulty_rows: usize,
        /// The rows that do not meet the condition.
        excluded_rows: usize,
    },
}

/// What a plot compares the model with.
#[cfg_attr(not(feature = "plot"), allow(dead_code))]
pub(crate) enum Fitted {
    Energy(Arc<dyn Family + Send>),
    Picture(Picture),
    Rows(Readings),
    Machine,
}

impl Job {
    /// The job of fitting `source`, with every option at its default.
    pub fn new(source: Source) -> Self {
        Self {
            source,
            given: Vec::new(),
            condition: None,
            columns: None,
            label: None,
            missing: None,
            window: None,
            smooth: None,
            options: Options::default(),
        }
    }

    /// Does the job. `on_progress` may [cancel](Proceed) it.
    pub fn train<P: Proceed>(
        &self,
        mut on_progress: impl FnMut(Progress) -> P,
    ) -> Result<Training> {
        self.run(&mut |progress| on_progress(progress).into_control_flow())
    }

    fn run(&self, on_progress: OnProgress) -> Result<Training> {
        let is_for_log = self.columns.is_some() || self.label.is_some() || self.missing.is_some();
        ensure!(
            !is_for_log && self.timing().is_none() || matches!(self.source, Source::Log(_)),
            "--columns, --label, --missing, --window and --smooth need --data"
        );
        match &self.source {
            Source::Formula(text) => self.fit_formula(text, on_progress),
            Source::Function(energy) => self.fit_function(energy.clone(), on_progress),
            Source::Picture(path) => self.fit_picture(path, on_progress),
            Source::Log(log) => self.fit_log(log.clone(), on_progress),
        }
    }

    fn condition(&self) -> Result<Option<Condition>> {
        self.condition.as_deref().map(str::parse).transpose().about("--where")
    }
}

type OnProgress<'a> = &'a mut dyn FnMut(Progress) -> std::ops::ControlFlow<()>;
