//! The sheets that `train` and `plot` draw.

pub mod axis;
mod bending;
pub mod canvas;
pub mod log;
pub mod panels;
mod price;
mod target;

use std::path::PathBuf;

use anyhow::{Context, Result};
pub use canvas::is_ours;
use canvas::{Area, Plane, legend, sheet};
use clap::Args;
use flow_nostd::file::Header;
use flow_train::{Bounds, Input, Model, Sample, Vector2};
pub use log::data_fit;
use panels::{ALARM, INK, Raster, scatter};
use plotters::style::{Color, RGBColor};
pub use target::{density_fit, family_fit};

use crate::files::{Destination, load_model};
use crate::sample::{At, spell};
use crate::{print, rounded};

pub const SIDE: u32 = 460;
/// For sheets of many panels.
const SMALL_SIDE: u32 = 380;
const POINTS: usize = 6000;
const CONTOUR: (RGBColor, &str) = (ALARM, "alarm threshold");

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
    out.write(&if !layers && at.is_empty() && !loaded.inputs().is_empty() {
        across_inputs(&loaded)?
    } else {
        let view = View::at(&loaded, &at.setting(&loaded)?)?;
        if *layers { bending::layers(&view)? } else { density_and_samples(&view)? }
    })?;
    print(format!("Wrote {out}\n"))
}

/// A model at one setting of its inputs, if it has any.
struct View {
    plain: Model,
    /// The setting, to end a title with.
    place: String,
}

impl View {
    /// One setting may fill little of the whole's box, so it gets one round its own samples.
    fn at(model: &Model, setting: &[f32]) -> Result<Self> {
        if setting.is_empty() {
            return Ok(Self { plain: model.clone(), place: String::new() });
        }
        let plain = model.given(setting).context("a setting is out of range")?;
        // Three digits, and more where the range is narrow for its distance from zero.
        let short = |(&value, &Input { range: [low, high], .. }): (&f32, &Input)| {
            rounded(value.into(), 3 + (value.abs() / (high - low)).log10().min(6.0) as usize) as f32
        };
        let short: Vec<f32> = setting.iter().zip(model.inputs()).map(short).collect();
        Ok(Self {
            plain: shown_in(&plain, Bounds::view_of(&draw(&plain, POINTS)))?,
            place: format!(" at {}", spell(model.inputs(), &short)),
        })
    }

    fn density(&self, area: &Area) -> Result<()> {
        let plane = axes(area, &format!("Flow{}", self.place), &self.plain)?;
        legend(area, &[CONTOUR])?;
        let raster = learned(&plane, &self.plain);
        raster.paint(&plane, raster.peak())?;
        raster.contour(&plane, self.plain.header().threshold.into())
    }
}

fn density_and_samples(view: &View) -> Result<Vec<u8>> {
    sheet(1, 2, SIDE, |areas| {
        view.density(&areas[0]).and_then(|()| samples(&areas[1], &view.plain))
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
            let view = View::at(model, &setting)?;
            view.density(&areas[column])?;
            samples(&areas[SHARES.len() + column], &view.plain)?;
        }
        Ok(())
    })
}

/// The model with another box to be drawn in.
fn shown_in(model: &Model, view: Bounds) -> Result<Model> {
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

fn samples(area: &Area, model: &Model) -> Result<()> {
    let points = draw(model, POINTS).into_iter().map(|point| (point, INK.mix(0.35)));
    scatter(&axes(area, "Samples", model)?, points)
}

/// Every model makes its samples of the same base points.
fn draw(model: &Model, count: usize) -> Vec<[f64; 2]> {
    let mut samples = vec![Sample::default(); count];
    model.sampler(0).fill(&mut samples);
    samples.iter().map(|sample| sample.point.cast().into()).collect()
}
