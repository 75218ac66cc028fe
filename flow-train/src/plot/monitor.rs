//! What a monitor takes for normal: draws from its regimes, two features at a time.

use std::f64::consts::LOG10_E;

use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, panel, sheet};
use super::panels::scatter;
use super::{POINTS, SIDE, SMALL_SIDE};
use crate::error::{Error, Result, ensure};
use crate::geometry::Bounds;
use crate::model::Model;
use crate::monitor::{MonitorDescription, MonitorSampler, Role};
use crate::order;

/// The most panels, and how many go across.
const PANELS: usize = 6;
const ACROSS: usize = 3;

/// The draws of one feature.
struct Feature {
    /// The name of its column, and what its axis says.
    column: String,
    title: String,
    is_loose: bool,
    values: Vec<f64>,
}

/// A PNG of the pairs of features that have flows, and then of those that are most related. Each
/// regime has a colour. An input that is not set by `at` is at the middle of its range.
pub fn regimes(model: &Model, at: &[(String, f32)]) -> Result<Vec<u8>> {
    let parts = model.parts().monitor.as_ref().ok_or(flow_nostd::LoadError::NotAMonitor)?;
    let given = model.input_values(at)?.into_iter().zip(model.inputs());
    let inputs: Vec<f32> = given
        .map(|(value, input)| value.unwrap_or(input.range[0].midpoint(input.range[1])))
        .collect();
    let mut sampler = MonitorSampler::of_levels(parts, &inputs, 0)
        .map_err(|error| Error::Refused(error.to_string()))?;

    let slots = sampler.features().skip(inputs.len()).map(|(slot, _)| slot);
    let mut features: Vec<_> = slots.map(|slot| Feature::new(&parts.description, slot)).collect();
    let mut colours = Vec::new();
    for _ in 0..POINTS {
        colours.push(Palette99::pick(sampler.advance().into()).mix(0.5));
        for (feature, (slot, value)) in
            features.iter_mut().zip(sampler.features().skip(inputs.len()))
        {
            feature.values.push(f64::from(value) * if slot % 2 == 0 { 1.0 } else { LOG10_E });
        }
    }
    if let [only] = &features[..] {
        let draws = (0..POINTS).map(|draw| draw as f64).collect();
        let order =
            Feature { column: String::new(), title: "draw".into(), is_loose: false, values: draws };
        return sheet(1, 1, SIDE, |areas| {
            draw(&areas[0], "Normal levels", [&order, only], &colours)
        });
    }

    let pairs = pairs(&features, &parts.description);
    let (rows, across) = (pairs.len().div_ceil(ACROSS).max(1), pairs.len().clamp(1, ACROSS));
    sheet(rows, across, if rows > 1 { SMALL_SIDE } else { SIDE }, |areas| {
        areas.iter().zip(pairs).try_for_each(|(area, (pair, has_flow))| {
            let title =
                if has_flow { "Normal levels, with a flow" } else { "Normal levels, by regime" };
            draw(area, title, pair, &colours)
        })
    })
}

impl Feature {
    fn new(description: &MonitorDescription, slot: u8) -> Self {
        let mut row = description.columns.iter().filter(|column| column.in_row);
        let column = row.nth(usize::from(slot / 2));
        let name = column.map_or("", |column| &column.name);
        let is_loose = column.is_some_and(|column| column.role == Role::Drifting);
        let title = match slot % 2 {
            1 => format!("log₁₀ vibration of {name}"),
            _ if is_loose => format!("{name} (drifts)"),
            _ => name.into(),
        };
        Self { column: name.into(), title, is_loose, values: Vec::with_capacity(POINTS) }
    }

    /// The draws, with a mean of 0 and a length of 1.
    fn normalised(&self) -> Vec<f64> {
        let mean = self.values.iter().sum::<f64>() / POINTS as f64;
        let length = self.values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
        self.values.iter().map(|value| (value - mean) / length).collect()
    }
}

/// The pairs to show, each with whether it has a flow. Among equals, one that shows a new feature
/// comes first.
fn pairs<'f>(
    features: &'f [Feature],
    description: &MonitorDescription,
) -> Vec<([&'f Feature; 2], bool)> {
    let normalised: Vec<_> = features.iter().map(Feature::normalised).collect();
    let mut candidates = Vec::new();
    for (a, b) in (0..features.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let columns = [a, b].map(|k| features[k].column.clone());
        let has_flow = description.window == 1 && description.pairs.contains(&columns);
        let correlation: f64 = normalised[a].iter().zip(&normalised[b]).map(|(a, b)| a * b).sum();
        let loose = f64::from(features[a].is_loose || features[b].is_loose);
        candidates.push(([a, b], has_flow, correlation.abs() + 2.0 * f64::from(has_flow) - loose));
    }
    let (mut shown, mut times) = (Vec::new(), vec![0.0; features.len()]);
    while shown.len() < PANELS {
        order::sort_by_key(&mut candidates, |&([a, b], _, merit)| {
            merit - (times[a] + times[b]) / 2.0
        });
        let Some((pair, has_flow, _)) = candidates.pop() else { break };
        pair.iter().for_each(|&k| times[k] += 1.0);
        shown.push((pair.map(|k| &features[k]), has_flow));
    }
    shown
}

fn draw(area: &Area, title: &str, [x, y]: [&Feature; 2], colours: &[RGBAColor]) -> Result<()> {
    let points: Vec<[f64; 2]> = x.values.iter().zip(&y.values).map(|(&x, &y)| [x, y]).collect();
    let frame = Bounds::view_of(&points);
    // A model file can hold any numbers at all.
    let is_box = Bounds::new(frame.0[0], frame.0[1]).is_ok() && frame.is_finite();
    ensure!(is_box, "the box to draw is empty or too large");
    let axes = [Axis::linear(&x.title, frame.0[0]), Axis::linear(&y.title, frame.0[1])];
    scatter(&panel(area, title, axes)?, points.into_iter().zip(colours.iter().copied()))
}
