//! The base being bent into the data, layer by layer.

use anyhow::{Context, Result};
use flow_train::{Bounds, Direction, Model, Sample, Vector2};
use plotters::style::{Color, HSLColor};

use super::canvas::{axes, sheet};
use super::panels::scatter;

/// A deeper flow is shown at this many even stages, after its base.
const STAGES: usize = 19;

/// A point keeps the colour of its direction in the base. Inputs are taken at their middles.
pub fn layers(model: &Model) -> Result<Vec<u8>> {
    let model = &model.at_middle().context("the model has no flow at its inputs' middles")?;
    let depth = model.layers().len();
    let stages = depth.min(STAGES);
    let columns = (stages + 1).min(if stages > 17 { 5 } else { 6 });
    sheet((stages + 1).div_ceil(columns), columns, 320, |areas| {
        let directions = directions(&draw(&first_layers(model, 0)?));
        for (stage, area) in areas.iter().enumerate().take(stages + 1) {
            let count = stage * depth / stages.max(1);
            let partial = first_layers(model, count)?;
            let points: Vec<[f64; 2]> =
                draw(&partial).iter().map(|point| point.cast().into()).collect();
            let title = if count == 0 { "Base".into() } else { format!("Layer {count}") };
            let plane = axes(
                area,
                &title,
                model.names().each_ref().map(AsRef::as_ref),
                Bounds::view_of(&points),
            )?;
            scatter(
                &plane,
                points
                    .into_iter()
                    .zip(directions.iter().map(|&hue| HSLColor(hue, 0.8, 0.45).mix(0.5))),
            )?;
        }
        Ok(())
    })
}

/// The model with only the `count` layers nearest the base.
fn first_layers(model: &Model, count: usize) -> Result<Model> {
    let layers = match model.header().direction {
        Direction::BaseToData => &model.layers()[..count],
        Direction::DataToBase => &model.layers()[model.layers().len() - count..],
    };
    Ok(model.with_layers(&model.header(), layers)?)
}

/// Each point's direction from their mean, in turns, with both axes equally spread.
fn directions(points: &[Vector2<f32>]) -> Vec<f64> {
    let (points, count) = (points.iter().map(|point| point.cast::<f64>()), points.len() as f64);
    let mean = points.clone().sum::<Vector2<f64>>() / count;
    let spread: Vector2<f64> = points.clone().map(|point| (point - mean).abs()).sum();
    let standard = points.map(|point| (point - mean).component_div(&spread));
    standard.map(|z| z.y.atan2(z.x) / std::f64::consts::TAU + 0.5).collect()
}

/// Every model makes its samples of the same base points.
fn draw(model: &Model) -> Vec<Vector2<f32>> {
    let mut samples = vec![Sample::default(); 4000];
    model.sampler(0).fill(&mut samples);
    samples.iter().map(|sample| sample.point).collect()
}
