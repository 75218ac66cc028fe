//! The report of a training or an import, in words and as JSON.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};

use super::{percent, ranges, spell};
use crate::alarm::ranking::RankedPair;
use crate::fit::{ConditionalReport, DataReport, EnergyReport, Quality};
use crate::job::{Fitted, Report, Training};
use crate::model::import::{Agreement, Imported};
use crate::model::{Instructions, Model};
use crate::options::Input;
use crate::report::{Candidate, Fit};

/// The pairs of columns that are shown.
const PAIRS: usize = 5;
/// A longer frontier is thinned to about this many rows.
const CANDIDATES: usize = 8;

/// How well a model fits a log, and what became of the log's rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LogReport {
    /// The fit.
    #[serde(flatten)]
    pub data: DataReport,
    /// The names of the columns.
    pub columns: Vec<String>,
    /// The rows that lack a value.
    pub skipped_rows: usize,
    /// The rows that the label marks as faulty.
    pub faulty_rows: usize,
    /// The rows that do not meet the condition.
    pub excluded_rows: usize,
    /// The pairs of columns from the best, if the label picked them.
    pub pairs: Vec<RankedPair>,
}

impl Serialize for Training {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            report: &'a Report,
            layers: usize,
            components: usize,
            instructions: Instructions,
            draw_instructions: Instructions,
            verdict_instructions: Option<Instructions>,
            frontier: &'a [Candidate],
        }
        let Fit { model, report, frontier, .. } = &self.fit;
        if model.monitor().is_some() {
            return report.serialize(serializer);
        }
        let (layers, components) = (model.layers().len(), model.components());
        Json {
            report,
            layers,
            components,
            instructions: model.instructions(),
            draw_instructions: model.draw_instructions(),
            verdict_instructions: model.verdict_instructions(),
            frontier,
        }
        .serialize(serializer)
    }
}

impl Display for Training {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Fit { model, report, frontier, .. } = &self.fit;
        match report {
            Report::Energy(report) => energy(f, report)?,
            Report::Conditional(report) => conditional(f, report, model.inputs())?,
            Report::Log(report) => log(f, report, model)?,
            Report::Monitor { monitor, faulty_rows, excluded_rows } => {
                let all = monitor.rows + excluded_rows + faulty_rows;
                let less = left_out(*excluded_rows, *faulty_rows);
                return writeln!(f, "{monitor}  rows             {all}{less}");
            }
        }
        if let Fitted::Picture(picture) = &self.target
            && let Some(shade) = picture.paper()
        {
            let shade = 100.0 * shade;
            writeln!(f, "  paper                  {shade:.0} % dark, and taken as empty")?;
        }

        let (operation, instructions) = (model.priced_operation(), model.instructions());
        writeln!(f, "A {operation} takes about this many instructions: {instructions}.")?;
        let verdict = model.verdict_instructions();
        if let Some(verdict) = verdict {
            writeln!(f, "A verdict without the score (is_anomaly) takes {verdict}.")?;
        }
        if verdict.is_none() || self.options.points_only {
            writeln!(f, "A point without its density (draw) takes {}.", model.draw_instructions())?;
        }
        if frontier.len() < 2 {
            return Ok(());
        }
        writeln!(f, "The search met these models; choose one with --kl.")?;
        writeln!(f, "  layers  Gaussians  {:>4} cost  KL", self.options.core.name())?;
        let stride = frontier.len().div_ceil(CANDIDATES);
        for (k, one @ Candidate { layers, components, instructions, kl }) in
            frontier.iter().enumerate()
        {
            if one.is(model) || (frontier.len() - 1 - k).is_multiple_of(stride) {
                let mark = if one.is(model) { "  this one" } else { "" };
                writeln!(f, "  {layers:>6}  {components:>9}  {instructions:>9}  {kl:.4}{mark}")?;
            }
        }
        Ok(())
    }
}

impl Candidate {
    /// Whether this one of the frontier was chosen, and is `model`.
    pub(crate) fn is(&self, model: &Model) -> bool {
        (self.layers, self.components) == (model.layers().len(), model.components())
    }
}

impl Display for Quality {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

fn energy(f: &mut Formatter, report: &EnergyReport) -> fmt::Result {
    let EnergyReport { quality, kl, forward_kl, log_z, steps, seconds, .. } = *report;
    let [ess, missed, outside] =
        [report.ess, report.missed_mass, report.outside].map(|share| 100.0 * share);
    writeln!(f, "The fit is {quality}, after {steps} steps in {seconds:.3} s.")?;
    writeln!(f, "  KL(flow‖target)        {kl:.4} nats (0 is perfect)")?;
    writeln!(f, "  KL(target‖flow)        {forward_kl:.4} nats")?;
    writeln!(f, "  effective sample size  {ess:.1} %")?;
    writeln!(f, "  missed mass            {missed:.2} % of the target")?;
    writeln!(f, "  log Z                  {log_z:.4}")?;
    if outside > 0.0 {
        writeln!(f, "  outside                {outside:.2} % {OUTSIDE}")?;
    }
    Ok(())
}

const OUTSIDE: &str = "of samples land where the target has no mass";

fn conditional(f: &mut Formatter, report: &ConditionalReport, inputs: &[Input]) -> fmt::Result {
    let ConditionalReport { quality, kl, worst_kl, forward_kl, steps, seconds, .. } = *report;
    let (settings, worst_at) = (&report.settings, spell(inputs, &report.worst_at));
    write!(f, "The fit is {quality}, after {steps} steps in {seconds:.3} s. ")?;
    writeln!(f, "Over a grid of {} settings, and a search between them:", settings.len())?;
    writeln!(f, "  mean KL(flow‖target)   {kl:.4} nats (0 is perfect)")?;
    writeln!(f, "  worst KL(flow‖target)  {worst_kl:.4} nats, at {worst_at}")?;
    writeln!(f, "  mean KL(target‖flow)   {forward_kl:.4} nats")?;
    let leakiest = settings
        .iter()
        .chain([&report.worst])
        .max_by(|a, b| a.report.outside.total_cmp(&b.report.outside));
    if let Some(setting) = leakiest.filter(|setting| setting.report.outside > 0.0) {
        let (outside, at) = (100.0 * setting.report.outside, spell(inputs, &setting.at));
        writeln!(f, "  most outside           {outside:.2} % {OUTSIDE}, at {at}")?;
    }
    Ok(())
}

fn log(f: &mut Formatter, report: &LogReport, model: &Model) -> fmt::Result {
    let LogReport { ref data, ref pairs, faulty_rows, excluded_rows, .. } = *report;
    let DataReport { held_out_nll, gaussian_nll, held_out_rows, steps, seconds, .. } = *data;
    if !pairs.is_empty() {
        writeln!(f, "The best of {} pairs, by the faulty rows that they tell apart:", pairs.len())?;
    }
    for RankedPair { columns: [x, y], detection, .. } in pairs.iter().take(PAIRS) {
        writeln!(f, "  {:>7}  {x:?} and {y:?}", percent(*detection))?;
    }
    let [x, y] = model.names();
    let (all, less) =
        (data.rows + excluded_rows + faulty_rows, left_out(excluded_rows, faulty_rows));
    writeln!(f, "Fitted {x:?} and {y:?} in {steps} steps and {seconds:.3} s.")?;
    writeln!(f, "  rows             {all}{less}; {held_out_rows} held out to choose the size")?;
    writeln!(f, "  held-out NLL     {held_out_nll:.4} nats a row (lower is better)")?;
    writeln!(f, "  single Gaussian  {gaussian_nll:.4} nats a row")?;
    if let Some(gain) = data.input_gain {
        writeln!(f, "  inputs           gain {gain:.4} nats a row; {}", ranges(model.inputs()))?;
    }
    writeln!(f, "  false alarms     expect {} of later rows", percent(data.later_false_alarm))
}

/// What `--where` and `--label` took out, to go after the name of a log or its number of rows.
pub(crate) fn left_out(excluded: usize, faulty: usize) -> String {
    let counts = [(excluded, "--where"), (faulty, "--label")].into_iter();
    let counts = counts.filter(|&(count, _)| count > 0);
    counts.map(|(count, option)| format!(", less {count} by {option}")).collect()
}

/// How the weights were read, and how that was checked.
impl Display for Imported {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        /// A smaller offset is rounding.
        const NEGLIGIBLE: f64 = 0.001;
        let convention = self.convention;
        let Some(Agreement { offset, error }) = self.agreement else {
            return writeln!(
                f,
                "Assumed the convention {convention}, with tanh; nothing was checked."
            );
        };
        write!(f, "The convention {convention} matches the points within {error:.1e} nats")?;
        if offset.abs() >= NEGLIGIBLE {
            write!(f, ", apart from a constant {offset:.4} that the model leaves out")?;
        }
        writeln!(f, ".")
    }
}
