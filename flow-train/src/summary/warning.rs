//! What a user should know of a job that was done all the same.

use super::{LogReport, percent, rounded};
use crate::fit::{EnergyReport, Quality};
use crate::options::{Options, Recipe};
use crate::report::Candidate;
use crate::source::readings::clean::ErrorCode;
use crate::source::table::Flaw;

/// About what a report's own samples can be off by, in nats.
const NOISE: f64 = 5e-4;
/// The search judges a model on other points, so its KL may be this many times the one asked for.
const KL_SLACK: f64 = 1.2;
/// A gain of fewer nats a row is not worth a larger model.
const NO_GAIN: f64 = 0.01;

/// Something that a user should know. It displays as the command prints it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Some lines of this file are not clean.
    #[error("{0}: {1}")]
    Flaw(String, Flaw),
    /// The label is missing from these files.
    #[error("there is no column {0:?} in {files}, so every row there counts as normal", files = first_of(.1))]
    NoLabel(String, Vec<String>),
    /// The label leaves no normal row.
    #[error("every row is labelled as a fault, since every value but zero marks one")]
    AllFaulty,
    /// A value was taken to mean "no reading": by a guess if true, and otherwise as asked.
    #[error(
        "took {value} in {column:?} for a missing value in {rows} rows; it will be an anomaly{hint}",
        value = .0.value, column = .0.column, rows = .0.rows,
        hint = if *.1 { "; if it is a real reading, give --missing none" } else { "" }
    )]
    ErrorCode(ErrorCode, bool),
    /// A value stands apart as an error code would, but was taken for a reading.
    #[error(
        "learned {value} in {column:?} as a normal state, in {rows} rows; if it means no reading, give --missing {value}",
        value = .0.value, column = .0.column, rows = .0.rows
    )]
    RepeatedState(ErrorCode),
    /// So many rows lack a value.
    #[error("skipped {0} rows with a missing value")]
    SkippedRows(usize),
    /// So many rows were too far away to fit.
    #[error("left out {0} rows that lie wildly far from the rest, or out of bounds")]
    Outliers(usize),
    /// So many independent rows are too few for the false-alarm rate.
    #[error(
        "the log is worth {0} independent rows, which cannot show so low a false-alarm rate, so the threshold is an estimate"
    )]
    ThresholdExtrapolated(usize),
    /// A flow is not needed.
    #[error("a single Gaussian fits these rows as well")]
    GaussianSuffices,
    /// The readings do not depend on the inputs.
    #[error("this model gains nothing from its inputs; leave out --given")]
    UselessInputs,
    /// These columns move along the log.
    #[error(
        "{names} drift{s}: later rows may well be unlike those of the log, so no threshold can be trusted on them. \
         Add --smooth 10 for a monitor, which watches a drifting column by its changes; or log for longer, \
         or add the cause with --given. Then try the model with evaluate",
        names = quoted(.0), s = if .0.len() == 1 { "s" } else { "" }
    )]
    Drift(Vec<String>),
    /// The flow misses this share of the target, the densest of it at this point.
    #[error(
        "the flow misses {share:.1} % of the target's mass, the densest of it near ({x:?}, {y:?})",
        share = 100.0 * .0, x = rounded(.1[0], 5), y = rounded(.1[1], 5)
    )]
    MissedMass(f64, [f64; 2]),
    /// The fit is not good. The texts give the worst figure, and what to try.
    #[error("the fit is {only}{0}, as {1}; try {2}", only = if *.0 == Quality::Fair { "only " } else { "" })]
    NotGood(Quality, String, String),
    /// No model of so many places came within this KL.
    #[error(
        "no model of {0} places came within --kl {1}, so this is the closest; try more --layers"
    )]
    KlNotReached(usize, f64),
    /// A warning that holds at this setting of the inputs.
    #[error("at {0} {1}")]
    At(String, Box<Warning>),
}

impl Warning {
    pub(crate) fn of_log(report: &LogReport, are_codes_guessed: bool) -> Vec<Self> {
        let LogReport { data, skipped_rows, .. } = report;
        let codes = data.error_codes.iter().cloned();
        let others = [
            (*skipped_rows > 0, Self::SkippedRows(*skipped_rows)),
            (data.outliers > 0, Self::Outliers(data.outliers)),
            (data.threshold_extrapolated, Self::ThresholdExtrapolated(data.independent_rows)),
            (data.gaussian_nll - data.held_out_nll < NO_GAIN, Self::GaussianSuffices),
            (data.input_gain.is_some_and(|gain| gain < NO_GAIN), Self::UselessInputs),
            (!data.drifting.is_empty(), Self::Drift(data.drifting.clone())),
        ];
        let others = others.into_iter().filter_map(|(applies, warning)| applies.then_some(warning));
        let codes = codes.map(|code| Self::ErrorCode(code, are_codes_guessed));
        let states = data.repeated_states.iter().cloned().map(Self::RepeatedState);
        codes.chain(states).chain(others).collect()
    }

    pub(crate) fn of_energy(
        report: &EnergyReport,
        frontier: &[Candidate],
        options: &Options,
    ) -> Vec<Self> {
        let missed = report.missed_near.map(|place| Self::MissedMass(report.missed_mass, place));
        let shortfall = if report.quality == Quality::Good {
            let unreached = options.kl.filter(|&kl| kl > 0.0 && report.kl > KL_SLACK * kl + NOISE);
            unreached.map(|kl| Self::KlNotReached(options.layers, kl))
        } else {
            let remedy = remedy(report, frontier, options);
            Some(Self::NotGood(report.quality, worst_figure(report), remedy))
        };
        missed.into_iter().chain(shortfall).collect()
    }
}

/// The figure that is furthest from a good fit's.
fn worst_figure(report: &EnergyReport) -> String {
    /// A good fit may have four times as many nats as it has of either share.
    const NATS: f64 = 4.0;
    let EnergyReport { kl, forward_kl, missed_mass, outside, .. } = *report;
    let figures = [
        (kl, format!("KL(flow‖target) is {kl:.4}")),
        (forward_kl, format!("KL(target‖flow) is {forward_kl:.4}")),
        (NATS * missed_mass, format!("{} of the mass is missed", percent(missed_mass))),
        (NATS * outside, format!("{} of the samples land outside", percent(outside))),
    ];
    figures.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

fn remedy(report: &EnergyReport, frontier: &[Candidate], options: &Options) -> String {
    let is_reached = |kl| kl > 0.0 && frontier.iter().any(|one| one.kl <= kl);
    let (layers, steps) = ((2 * options.layers).max(16), (4 * report.steps).max(4000));
    if options.recipe == Recipe::Reference {
        "the default recipe".into()
    } else if options.kl.is_some_and(is_reached) {
        "a smaller --kl".into()
    } else if Options::LAYERS.contains(&layers) {
        format!("--layers {layers}, --steps {steps} or another --seed")
    } else {
        "more --steps, another --seed, or --bounds round the part that matters".into()
    }
}

fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" and ")
}

fn first_of(files: &[String]) -> String {
    match files {
        [first, more @ ..] if !more.is_empty() => format!("{first} and {} more", more.len()),
        _ => files.concat(),
    }
}
