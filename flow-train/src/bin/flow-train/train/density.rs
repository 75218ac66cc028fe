//! Training on a formula or a picture, and its report in plain words.

use std::io::BufReader;

use anyhow::{Context, Result, ensure};
use flow_train::{Candidate, train_energy, train_picture};
use flow_train::{Energy, EnergyReport, Fit, Formula, Options, Picture, Quality, Recipe};
use serde_json::json;

use super::{Outcome, Train, progress};
use crate::{files, name, percent, plot, rounded};

/// About what the report's own samples can be off by, in nats.
const NOISE: f64 = 5e-4;

pub(super) fn fit(args: &Train, wants_plot: bool) -> Result<Outcome> {
    let (source, options, progress) = (&args.source, args.options(), progress(args.recipe));
    if let Some(path) = &source.image {
        ensure!(
            args.condition.is_none(),
            "--where does not apply to a picture; crop it, or paint the rest white"
        );
        let picture =
            Picture::read(BufReader::new(files::open(path)?)).with_context(|| name(path))?;
        let picture = args.bounds.into_iter().fold(picture, Picture::placed);
        let fit = train_picture(&picture, &options, progress)?;
        let mut outcome = outcome(&picture, fit, args, wants_plot)?;
        if let Some(shade) = picture.paper() {
            outcome.text += &format!(
                "  paper                  {:.0} % dark, and taken as empty\n",
                100.0 * shade
            );
        }
        Ok(outcome)
    } else {
        let mut formula: Formula =
            source.energy.as_deref().unwrap_or(source.target.text).parse()?;
        if let Some(region) = &args.condition {
            formula =
                region.parse().and_then(|region| formula.within(&region)).context("--where")?;
        }
        outcome(&formula, train_energy(&formula, &options, progress)?, args, wants_plot)
    }
}

fn outcome(
    target: &dyn Energy,
    fit: Fit<EnergyReport>,
    args: &Train,
    wants_plot: bool,
) -> Result<Outcome> {
    Ok(Outcome {
        plot: wants_plot.then(|| plot::density_fit(&fit, target, &args.options())).transpose()?,
        text: summary(&fit.report),
        json: json!(fit.report),
        warnings: warnings(&fit.report, &fit.frontier, &args.options()),
        model: fit.model,
        frontier: fit.frontier,
    })
}

pub(super) fn word(quality: Quality) -> &'static str {
    match quality {
        Quality::Good => "good",
        Quality::Fair => "fair",
        _ => "poor",
    }
}

fn summary(report: &EnergyReport) -> String {
    let EnergyReport { kl, forward_kl, log_z, steps, seconds, .. } = *report;
    let [ess, missed, outside] =
        [report.ess, report.missed_mass, report.outside].map(|share| 100.0 * share);
    let quality = word(report.quality);
    let mut text = format!(
        "The fit is {quality}, after {steps} steps in {seconds:.3} s.\n  \
         KL(flow‖target)        {kl:.4} nats (0 is perfect)\n  \
         KL(target‖flow)        {forward_kl:.4} nats\n  \
         effective sample size  {ess:.1} %\n  \
         missed mass            {missed:.2} % of the target\n  \
         log Z                  {log_z:.4}\n"
    );
    if outside > 0.0 {
        text += &format!(
            "  outside                {outside:.2} % of samples land where the target has no mass\n"
        );
    }
    text
}

/// The figure that is furthest from a good fit's.
fn worst_figure(
    &EnergyReport { kl, forward_kl, missed_mass, outside, .. }: &EnergyReport,
) -> String {
    /// A good fit may have four times as many nats as it has of either share.
    const NATS: f64 = 4.0;
    let figures = [
        (kl, format!("KL(flow‖target) is {kl:.4}")),
        (forward_kl, format!("KL(target‖flow) is {forward_kl:.4}")),
        (NATS * missed_mass, format!("{} of the mass is missed", percent(missed_mass))),
        (NATS * outside, format!("{} of the samples land outside", percent(outside))),
    ];
    figures.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

/// What is wrong with a fit that is not good, and what to try.
pub(super) fn warnings(
    report: &EnergyReport,
    frontier: &[Candidate],
    options: &Options,
) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(place) = report.missed_near {
        let [x, y] = place.map(|value| rounded(value, 5));
        warnings.push(format!(
            "the flow misses {:.1} % of the target's mass, the densest of it near ({x:?}, {y:?})",
            100.0 * report.missed_mass
        ));
    }
    if report.quality != Quality::Good {
        let is_reached = |kl| kl > 0.0 && frontier.iter().any(|one| one.kl <= kl);
        let remedy = match (options.recipe, options.layers) {
            (Recipe::Reference, _) => "the default recipe".into(),
            _ if options.kl.is_some_and(is_reached) => "a smaller --kl".into(),
            (_, layers @ ..=128) => format!(
                "--layers {}, --steps {} or another --seed",
                (2 * layers).max(16),
                (4 * report.steps).max(4000)
            ),
            _ => "more --steps, another --seed, or --bounds round the part that matters".into(),
        };
        let verdict = if report.quality == Quality::Poor { "poor" } else { "only fair" };
        warnings.push(format!("the fit is {verdict}, as {}; try {remedy}", worst_figure(report)));
    } else if let Some(kl) = options.kl.filter(|&kl| kl > 0.0 && report.kl > 1.2 * kl + NOISE) {
        warnings.push(format!("no model of {} places came within --kl {kl}, so this is the closest; try more --layers", options.layers));
    }
    warnings
}
