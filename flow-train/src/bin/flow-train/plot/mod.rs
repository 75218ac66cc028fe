//! The sheets that `train` and `plot` draw.

mod bending;
pub mod canvas;
pub mod panels;

use std::path::PathBuf;

use anyhow::Result;
pub use canvas::is_ours;
use canvas::{Area, Plane, sheet};
use clap::Args;
use flow_train::{
    DataReport, Energy, EnergyReport, Fit, Model, Options, Readings, Recipe, Sample, Vector2,
};
use panels::{INK, Raster, curve, scatter};
use plotters::style::Color;

use crate::files::{Destination, load_model};
use crate::print;

pub const SIDE: u32 = 460;
const POINTS: usize = 6000;

#[derive(Args)]
pub struct Plot {
    /// The model file
    model: PathBuf,
    /// The PNG to write [default: the model's path, with .png]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Show the base being bent, layer by layer
    #[arg(long)]
    layers: bool,
}

pub fn run(Plot { model: path, out, layers }: &Plot) -> Result<()> {
    let loaded = load_model(path)?;
    let out = Destination::for_plot(out.as_deref(), path, &[path])?;
    out.write(&if *layers { bending::layers(&loaded)? } else { model(&loaded)? })?;
    print(format!("Wrote {out}\n"))
}

/// The target, the learned density, samples and the training curve.
pub fn density_fit(
    fit: &Fit<EnergyReport>,
    target: &dyn Energy,
    options: &Options,
) -> Result<Vec<u8>> {
    let (model, log_z) = (&fit.model, fit.report.log_z);
    sheet(2, 2, SIDE, |areas| {
        let plane = axes(&areas[0], "Target", model)?;
        let raster = Raster::new(&plane, |points| {
            let is_inside = |point| options.bounds.is_none_or(|bounds| bounds.contains(point));
            let log_density = |(energy, &point): (f64, _)| {
                if energy.is_finite() && is_inside(point) { -energy - log_z } else { f64::MIN }
            };
            target.evaluate(points).into_iter().zip(points).map(log_density).collect()
        });
        // One scale for both, so that they can be compared.
        let peak = raster.peak();
        raster.paint(&plane, peak)?;
        let EnergyReport { kl, forward_kl, .. } = fit.report;
        let plane = axes(&areas[1], &format!("Flow (KL {kl:.4}, forward {forward_kl:.4})"), model)?;
        learned(&plane, model).paint(&plane, peak)?;
        samples(&areas[2], model)?;
        match options.recipe {
            Recipe::Reference => {
                curve(&areas[3], &fit.curve, "batch loss + log Z (nats)", false, log_z)
            }
            _ => curve(&areas[3], &fit.curve, "loss: a blend of both KLs (nats)", true, 0.0),
        }
    })
}

/// The rows, the learned density, samples and the training curve.
pub fn data_fit(fit: &Fit<DataReport>, readings: &Readings) -> Result<Vec<u8>> {
    sheet(2, 2, SIDE, |areas| {
        let raster = density_with_alarm(&areas[1], &fit.model)?;
        let plane = axes(&areas[0], "Rows, and the alarm contour", &fit.model)?;
        let rows = readings.kept().iter().step_by(readings.kept().len().div_ceil(2 * POINTS));
        scatter(&plane, rows.map(|&row| (row, INK.mix(0.35))))?;
        raster.contour(&plane, fit.model.header().threshold.into())?;
        samples(&areas[2], &fit.model)?;
        curve(&areas[3], &fit.curve, "NLL of the fitted rows (nats)", false, 0.0)
    })
}

/// The density and samples of any model.
fn model(model: &Model) -> Result<Vec<u8>> {
    sheet(1, 2, SIDE, |areas| {
        density_with_alarm(&areas[0], model).and_then(|_| samples(&areas[1], model))
    })
}

fn axes<'a>(area: &Area<'a>, title: &str, model: &Model) -> Result<Plane<'a>> {
    canvas::axes(area, title, model.names().each_ref().map(AsRef::as_ref), model.view())
}

fn learned(plane: &Plane, model: &Model) -> Raster {
    Raster::new(plane, |points| {
        let points: Vec<_> = points.iter().map(|&point| Vector2::from(point).cast()).collect();
        model.log_probs(&points).into_iter().map(f64::from).collect()
    })
}

fn density_with_alarm(area: &Area, model: &Model) -> Result<Raster> {
    let plane = axes(area, "Flow, and the alarm contour", model)?;
    let raster = learned(&plane, model);
    raster.paint(&plane, raster.peak())?;
    raster.contour(&plane, model.header().threshold.into())?;
    Ok(raster)
}

fn samples(area: &Area, model: &Model) -> Result<()> {
    let mut samples = vec![Sample::default(); POINTS];
    model.sampler(0).fill(&mut samples);
    scatter(
        &axes(area, "Samples", model)?,
        samples.iter().map(|sample| (sample.point.cast().into(), INK.mix(0.35))),
    )
}
