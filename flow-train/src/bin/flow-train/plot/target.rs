//! The sheets for a fit to a known target: a formula or a picture.

use anyhow::Result;
use flow_train::{
    ConditionalReport, Energy, EnergyReport, Fit, FormulaFamily, Model, Options, Recipe,
};

use super::canvas::{Area, sheet};
use super::panels::{Raster, curve};
use super::{SIDE, SMALL_SIDE, View, learned, price, samples};

const LOSS: &str = "blend of KLs (nats)";

/// The target, the learned density, samples, the training curve and the frontier.
pub fn density_fit(
    fit: &Fit<EnergyReport>,
    target: &dyn Energy,
    options: &Options,
) -> Result<Vec<u8>> {
    sheet(2, 2, SIDE, |areas| {
        compare([&areas[0], &areas[1]], "Target", target, &fit.model, &fit.report, options)?;
        samples(&areas[2], &fit.model)?;
        match options.recipe {
            Recipe::Reference => {
                curve(&areas[3], &fit.curve, "batch loss + log Z (nats)", false, fit.report.log_z)
            }
            _ => {
                let course = price::beneath(&areas[3], fit, options.core, "KL (nats)")?;
                curve(&course, &fit.curve, LOSS, true, 0.0)
            }
        }
    })
}

/// The target over the learned density: at the least inputs, the centre, the greatest and the worst.
pub fn family_fit(
    fit: &Fit<ConditionalReport>,
    family: &FormulaFamily,
    options: &Options,
) -> Result<Vec<u8>> {
    let settings = &fit.report.settings;
    let mut shown = vec![0, settings.len() / 2, settings.len() - 1];
    let others = (0..settings.len()).filter(|k| !shown.contains(k));
    shown.extend(others.max_by(|&a, &b| settings[a].report.kl.total_cmp(&settings[b].report.kl)));
    shown.sort_unstable();
    let columns = shown.len() + 1;
    sheet(2, columns, SMALL_SIDE, |areas| {
        for (column, setting) in shown.iter().map(|&k| &settings[k]).enumerate() {
            let View { plain: model, place } = View::at(&fit.model, &setting.at)?;
            let target = family.given(&setting.at.iter().map(|&at| at.into()).collect::<Vec<_>>());
            let title = format!("Target{place}");
            compare(
                [&areas[column], &areas[columns + column]],
                &title,
                &target,
                &model,
                &setting.report,
                options,
            )?;
        }
        curve(&areas[columns - 1], &fit.curve, LOSS, true, 0.0)?;
        price::draw(&areas[2 * columns - 1], fit, options.core, "mean KL (nats)")
    })
}

/// Paints the target and the model on one scale.
fn compare(
    areas: [&Area; 2],
    title: &str,
    target: &dyn Energy,
    model: &Model,
    report: &EnergyReport,
    options: &Options,
) -> Result<()> {
    let EnergyReport { kl, forward_kl, log_z, .. } = *report;
    let plane = super::axes(areas[0], title, model)?;
    let raster = Raster::new(&plane, |points| {
        let is_inside = |point| options.bounds.is_none_or(|bounds| bounds.contains(point));
        let log_density = |(energy, &point): (f64, _)| {
            if energy.is_finite() && is_inside(point) { -energy - log_z } else { f64::MIN }
        };
        target.evaluate(points).into_iter().zip(points).map(log_density).collect()
    });
    let peak = raster.peak();
    raster.paint(&plane, peak)?;
    let plane =
        super::axes(areas[1], &format!("Flow (KL {kl:.4}, forward {forward_kl:.4})"), model)?;
    learned(&plane, model).paint(&plane, peak)
}
