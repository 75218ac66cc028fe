//! The sheets that `train` and `plot` draw.

mod bending;
pub mod canvas;
pub mod log;
pub mod panels;
mod price;
mod target;

use std::path::PathBuf;

use anyhow::{Context, Result};
pub use canvas::is_ours;
use canvas::{Area, Plane, sheet};
use clap::Args;
use flow_nostd::file::Header;
use flow_train::{Bounds, Input, Model, Sample, Vector2};
pub use log::data_fit;
use panels::{INK, Raster, scatter};
use plotters::style::Color;
pub use target::{density_fit, family_fit};

use crate::files::{Destination, load_model};
use crate::print;
use crate::sample::{At, spell};

pub const SIDE: u32 = 460;
/// For sheets of many panels.
const SMALL_SIDE: u32 = 380;
const POINTS: usize = 6000;
const WITH_ALARM: &str = "Flow, and the alarm contour";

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
    #[command(flatten)]
    at: At,
}

pub fn run(Plot { model: path, out, layers, at }: &Plot) -> Result<()> {
    let loaded = load_model(path)?;
    let out = Destination::for_plot(out.as_deref(), path, &[path])?;
    out.write(&match (layers, loaded.inputs().is_empty(), at.is_empty()) {
        (true, ..) => bending::layers(&at.apply(&loaded)?)?,
        (false, true, _) => model(&at.apply(&loaded)?)?,
        (false, false, false) => model(&own_view(at.apply(&loaded)?)?)?,
        (false, false, true) => across_inputs(&loaded)?,
    })?;
    print(format!("Wrote {out}\n"))
}

/// The density and samples of any model.
fn model(model: &Model) -> Result<Vec<u8>> {
    sheet(1, 2, SIDE, |areas| {
        density_with_alarm(&areas[0], WITH_ALARM, model).and_then(|_| samples(&areas[1], model))
    })
}

/// The density and samples of a model with inputs, from the least of them to the greatest.
fn across_inputs(model: &Model) -> Result<Vec<u8>> {
    const SHARES: [f32; 3] = [0.0, 0.5, 1.0];
    sheet(2, SHARES.len(), SMALL_SIDE, |areas| {
        for (column, share) in SHARES.into_iter().enumerate() {
            let value =
                |&Input { range: [low, high], .. }: &Input| (1.0 - share) * low + share * high;
            let setting: Vec<f32> = model.inputs().iter().map(value).collect();
            let plain = own_view(model.given(&setting).context("a setting is out of range")?)?;
            density_with_alarm(&areas[column], &title(model.inputs(), &setting), &plain)?;
            samples(&areas[SHARES.len() + column], &plain)?;
        }
        Ok(())
    })
}

/// A setting, to three digits.
fn title(inputs: &[Input], setting: &[f32]) -> String {
    let short = |&value: &f32| format!("{value:.2e}").parse().unwrap_or(value);
    spell(inputs, &setting.iter().map(short).collect::<Vec<_>>())
}

/// The model with a view of its own samples: one setting of the inputs may fill little of the whole's.
fn own_view(model: Model) -> Result<Model> {
    let points: Vec<[f64; 2]> = draw(&model).collect();
    let view = Bounds::view_of(&points);
    let ([x0, x1], [y0, y1]) = (view.x(), view.y());
    let header = Header { view: [x0, x1, y0, y1].map(|edge| edge as f32), ..model.header() };
    Ok(model.with_layers(&header, model.layers())?)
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

fn density_with_alarm(area: &Area, title: &str, model: &Model) -> Result<Raster> {
    let plane = axes(area, title, model)?;
    let raster = learned(&plane, model);
    raster.paint(&plane, raster.peak())?;
    raster.contour(&plane, model.header().threshold.into())?;
    Ok(raster)
}

fn samples(area: &Area, model: &Model) -> Result<()> {
    scatter(&axes(area, "Samples", model)?, draw(model).map(|point| (point, INK.mix(0.35))))
}

fn draw(model: &Model) -> impl Iterator<Item = [f64; 2]> + use<> {
    let mut samples = vec![Sample::default(); POINTS];
    model.sampler(0).fill(&mut samples);
    samples.into_iter().map(|sample| sample.point.cast().into())
}
