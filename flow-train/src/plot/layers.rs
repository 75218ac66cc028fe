//! The base being carried to the data, layer by layer.

use crate::error::Result;
use crate::{Bounds, Direction, Model, Vector2};
use plotters::style::{Color, HSLColor};

use super::canvas::sheet;
use super::panels::scatter;
use super::{View, draw};

/// A deeper flow is shown at this many even stages, after its base.
const STAGES: usize = 19;
const POINTS: usize = 4000;

/// A point keeps the colour of its direction in the base.
pub fn layers(View { model, place, .. }: &View) -> Result<Vec<u8>> {
    let depth = model.layers().len();
    let stages = depth.min(STAGES);
    let columns = (stages + 1).min(if stages > 17 { 5 } else { 6 });
    sheet((stages + 1).div_ceil(columns), columns, 320, |areas| {
        let directions = directions(&draw(&first_layers(model, 0)?, POINTS));
        for (stage, area) in areas.iter().enumerate().take(stages + 1) {
            let count = stage * depth / stages.max(1);
            let partial = first_layers(model, count)?;
            let points = draw(&partial, POINTS);
            let title = match (count, depth) {
                (0, 0) => format!("Base{place}; there are no layers"),
                (0, _) => format!("Base{place}"),
                _ => format!("After layer {count}"),
            };
            let view =
                View { model: partial, place: String::new(), frame: Bounds::view_of(&points) };
            let plane = view.axes(area, &title)?;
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
fn directions(points: &[[f64; 2]]) -> Vec<f64> {
    let (points, count) = (points.iter().copied().map(Vector2::from), points.len() as f64);
    let mean = points.clone().sum::<Vector2<f64>>() / count;
    let spread: Vector2<f64> = points.clone().map(|point| (point - mean).abs()).sum();
    let standard = points.map(|point| (point - mean).component_div(&spread));
    standard.map(|z| z.y.atan2(z.x) / std::f64::consts::TAU + 0.5).collect()
}
