//! Reports in plain words.

use flow_train::{DataReport, EnergyReport, Model, Options, Quality, Recipe};

use crate::files::Destination;

pub fn written(out: &Destination, model: &Model) -> String {
    format!("Wrote {out} ({} layers, {} bytes)\n", model.layers().len(), model.bytes().len())
}

pub fn energy(report: &EnergyReport) -> String {
    let EnergyReport { kl, forward_kl, log_z, steps, seconds, .. } = *report;
    let [ess, missed, outside] =
        [report.ess, report.missed_mass, report.outside].map(|share| 100.0 * share);
    let quality = match report.quality {
        Quality::Good => "good",
        Quality::Fair => "fair",
        Quality::Poor => "poor",
    };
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

/// What is wrong with a fit that is not good, and what to try.
pub fn energy_warnings(report: &EnergyReport, options: &Options) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(place) = report.missed_near {
        let [x, y] = place.map(significant);
        warnings.push(format!(
            "the flow misses {:.1} % of the target's mass, the densest of it near ({x}, {y})",
            100.0 * report.missed_mass
        ));
    }
    if report.quality != Quality::Good {
        let remedy = match (options.recipe, options.layers) {
            (Recipe::Reference, _) => "the default recipe".into(),
            (_, layers @ ..=128) => format!(
                "--layers {}, --steps {} or another --seed",
                (2 * layers).max(16),
                (4 * report.steps).max(4000)
            ),
            _ => "more --steps, another --seed, or --bounds round the part that matters".into(),
        };
        let verdict = if report.quality == Quality::Poor { "poor" } else { "only fair" };
        warnings.push(format!("the fit is {verdict}; try {remedy}"));
    }
    warnings
}

pub fn data(report: &DataReport, [x, y]: [&str; 2]) -> String {
    let DataReport {
        held_out_nll,
        gaussian_nll,
        rows,
        fitted_rows,
        held_out_rows,
        steps,
        seconds,
        ..
    } = *report;
    format!(
        "Fitted {x:?} and {y:?} in {steps} steps and {seconds:.3} s.\n  \
         rows             {rows}, of which {fitted_rows} fitted and {held_out_rows} held out\n  \
         held-out NLL     {held_out_nll:.4} nats a row (lower is better)\n  \
         single Gaussian  {gaussian_nll:.4} nats a row\n"
    )
}

pub fn data_warnings(report: &DataReport, skipped: usize) -> Vec<String> {
    let DataReport { outliers, held_out_rows, .. } = *report;
    let warnings = [
        (skipped > 0, format!("skipped {skipped} rows with a missing value")),
        (
            outliers > 0,
            format!("left out {outliers} rows that lie wildly far from the rest, or out of bounds"),
        ),
        (
            report.threshold_extrapolated,
            format!(
                "{held_out_rows} held-out rows cannot show so low a false-alarm rate, so the threshold is an estimate"
            ),
        ),
        (
            report.held_out_nll > report.gaussian_nll - 0.01,
            "a single Gaussian fits these rows as well, and costs less".into(),
        ),
    ];
    warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
}

/// To five significant digits.
fn significant(value: f64) -> String {
    format!("{:?}", format!("{value:.4e}").parse().unwrap_or(value))
}
