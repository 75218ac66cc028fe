//! Training on a formula with inputs, and its report in plain words.

use anyhow::{Context, Result, bail};
use flow_train::{ConditionalReport, FormulaFamily, Input, train_conditional};
use serde_json::json;

use super::density::{warnings, word};
use super::{Outcome, Train, progress};
use crate::plot;
use crate::sample::spell;

pub(super) fn fit(args: &Train, wants_plot: bool) -> Result<Outcome> {
    let text = args.source.energy.as_deref().context("--given needs --energy or --data")?;
    let inputs = args.given.iter().flat_map(|list| list.split(',')).map(str::parse);
    let inputs: Vec<Input> = inputs.collect::<Result<_, _>>().context("--given")?;
    let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
    let mut family = FormulaFamily::parse(text, &names)?;
    if let Some(region) = &args.condition {
        family = region.parse().and_then(|region| family.within(&region)).context("--where")?;
    }
    if let Some(name) = family.unused().next() {
        bail!("the formula does not use the input {name:?}");
    }

    let options = args.options();
    let fit = train_conditional(&family, &inputs, &options, progress(args.recipe))?;
    // The first of the settings whose verdict is the whole fit's, from the largest KL down.
    let settings = fit.report.settings.iter().filter(|at| at.report.quality == fit.report.quality);
    let worst = settings.max_by(|a, b| a.report.kl.total_cmp(&b.report.kl));
    let warnings = worst.into_iter().flat_map(|worst| {
        let warnings = warnings(&worst.report, &fit.frontier, &options).into_iter();
        warnings.map(|warning| format!("at {} {warning}", spell(&inputs, &worst.at)))
    });
    Ok(Outcome {
        plot: wants_plot.then(|| plot::family_fit(&fit, &family, &options)).transpose()?,
        text: summary(&fit.report, &inputs),
        json: json!(fit.report),
        warnings: warnings.collect(),
        model: fit.model,
        frontier: fit.frontier,
    })
}

fn summary(report: &ConditionalReport, inputs: &[Input]) -> String {
    let ConditionalReport { kl, worst_kl, forward_kl, steps, seconds, .. } = *report;
    let mut text = format!(
        "The fit is {}, after {steps} steps in {seconds:.3} s. Over {} settings of the inputs:\n  \
         mean KL(flow‖target)   {kl:.4} nats (0 is perfect)\n  \
         worst KL(flow‖target)  {worst_kl:.4} nats, at {}\n  \
         mean KL(target‖flow)   {forward_kl:.4} nats\n",
        word(report.quality),
        report.settings.len(),
        spell(inputs, &report.worst_at),
    );
    let leakiest =
        report.settings.iter().max_by(|a, b| a.report.outside.total_cmp(&b.report.outside));
    if let Some(setting) = leakiest.filter(|setting| setting.report.outside > 0.0) {
        text += &format!(
            "  most outside           {:.2} % of samples land where the target has no mass, at {}\n",
            100.0 * setting.report.outside,
            spell(inputs, &setting.at),
        );
    }
    text
}
