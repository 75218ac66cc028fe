//! The sheets for a fit to a known target: an energy or a picture.

use super::canvas::{Area, sheet};
use super::panels::{Raster, curve};
use super::{SIDE, SMALL_SIDE, View, frontier};
use crate::error::Result;
use crate::fit::{ConditionalReport, EnergyReport, SettingReport};
use crate::job::{Report, Training};
use crate::options::Recipe;
use crate::source::energy::Energy;
use crate::source::family::{Family, Member};

const LOSS: &str = "blend of KLs (nats)";

/// The target beside the model, the training curve and the frontier.
pub fn fit(training: &Training, family: &dyn Family) -> Result<Vec<u8>> {
    let Training { fit, options, .. } = training;
    // Paints the target and the model on one scale.
    let compare = |areas: [&Area; 2], at: &[f32], report: &EnergyReport| -> Result<View> {
        let (view, EnergyReport { kl, forward_kl, log_z, .. }) =
            (View::at(&fit.model, at)?, report);
        let target = Member::new(family, at);
        let plane = view.axes(areas[0], &format!("Target{}", view.place))?;
        let raster = Raster::new(&plane, |points| {
            let is_inside = |point| options.bounds.is_none_or(|bounds| bounds.contains(point));
            let log_density = |(energy, &point): (f64, _)| {
                if energy.is_finite() && is_inside(point) { -energy - log_z } else { f64::MIN }
            };
            target.evaluate(points).into_iter().zip(points).map(log_density).collect()
        });
        let peak = raster.peak();
        raster.paint(&plane, peak)?;
        let plane = view.axes(areas[1], &format!("Flow (KL {kl:.4}, forward {forward_kl:.4})"))?;
        view.raster(&plane).paint(&plane, peak).map(|()| view)
    };
    match &fit.report {
        Report::Conditional(report) => {
            let shown = shown(report);
            let columns = shown.len() + 1;
            sheet(2, columns, SMALL_SIDE, |areas| {
                for (k, SettingReport { at, report }) in shown.into_iter().enumerate() {
                    compare([&areas[k], &areas[columns + k]], at, report)?;
                }
                curve(&areas[columns - 1], &fit.curve, LOSS, true, 0.0)?;
                frontier::draw(&areas[2 * columns - 1], training, "mean KL (nats)")
            })
        }
        Report::Energy(report) => sheet(2, 2, SIDE, |areas| {
            compare([&areas[0], &areas[1]], &[], report)?.samples(&areas[2])?;
            if options.recipe == Recipe::Reference {
                return curve(
                    &areas[3],
                    &fit.curve,
                    "batch loss + log Z (nats)",
                    false,
                    report.log_z,
                );
            }
            curve(
                &frontier::beneath(&areas[3], training, "KL (nats)")?,
                &fit.curve,
                LOSS,
                true,
                0.0,
            )
        }),
        _ => unreachable!("only a log has another report"),
    }
}

/// The settings at the least inputs, the centre, the greatest and the worst.
fn shown(ConditionalReport { settings, worst, .. }: &ConditionalReport) -> Vec<&SettingReport> {
    let mut shown = [0, settings.len() / 2, settings.len() - 1].map(|k| &settings[k]).to_vec();
    if shown.iter().all(|own| own.at != worst.at) {
        shown.push(worst);
    }
    shown
}
