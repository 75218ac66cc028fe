//! The sheet for a fit to a log, and rows over an alarm's contour.

use anyhow::{Context, Result};
use flow_nostd::file::Header;
use flow_train::{Bounds, DataReport, Fit, Model, Readings, Vector2};
use plotters::style::{Color, RGBColor};

use super::canvas::{Area, sheet};
use super::panels::{INK, curve, scatter};
use super::{
    POINTS, SIDE, WITH_ALARM, axes, density_with_alarm, learned, own_view, price, samples, title,
};

/// The rows, the learned density, samples and the training curve.
pub fn data_fit(fit: &Fit<DataReport>, readings: &Readings) -> Result<Vec<u8>> {
    let shown =
        readings.kept().iter().enumerate().step_by(readings.kept().len().div_ceil(2 * POINTS));
    let inputs = |row: usize| readings.inputs_of(row).iter().map(|&value| value as f32).collect();
    let overlay =
        Overlay::new(&fit.model, shown.map(|(k, &point)| (point, inputs(k), INK)).collect())?;
    sheet(2, 2, SIDE, |areas| {
        overlay.draw(&areas[0])?;
        density_with_alarm(&areas[1], WITH_ALARM, &overlay.plain)?;
        samples(&areas[2], &overlay.plain)?;
        let course = price::beneath(&areas[3], fit, "nats behind the best")?;
        curve(&course, &fit.curve, "NLL (nats)", false, 0.0)
    })
}

/// Rows to draw over an alarm's contour.
pub struct Overlay {
    /// The model at the median of the rows' inputs.
    plain: Model,
    title: String,
    points: Vec<([f64; 2], RGBColor)>,
}

impl Overlay {
    /// Each row has its point, its inputs and its colour. The contour moves with the inputs, so a
    /// row is moved to where it would be as unusual at their median.
    pub fn new(model: &Model, mut rows: Vec<([f64; 2], Vec<f32>, RGBColor)>) -> Result<Self> {
        let inputs = model.inputs();
        rows.retain(|(point, values, _)| {
            let is_within =
                |k: usize| (inputs[k].range[0]..=inputs[k].range[1]).contains(&values[k]);
            point.iter().all(|value| value.is_finite()) && (0..inputs.len()).all(is_within)
        });
        if inputs.is_empty() {
            let points = rows.into_iter().map(|(point, _, colour)| (point, colour)).collect();
            return Ok(Self {
                plain: model.clone(),
                title: "Rows, and the alarm contour".into(),
                points,
            });
        }
        let median = |k: usize| {
            let mut values: Vec<f32> = rows.iter().map(|(_, values, _)| values[k]).collect();
            values.sort_unstable_by(f32::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or(inputs[k].range[0])
        };
        let setting: Vec<f32> = (0..inputs.len()).map(median).collect();
        let plain = own_view(model.given(&setting).context("a setting is out of range")?)?;
        let moved = |(point, values, colour): &([f64; 2], Vec<f32>, RGBColor)| {
            let base = model.given(values)?.flow().to_base(Vector2::from(*point).cast());
            Some((plain.flow().to_data(base).point.cast().into(), *colour))
        };
        let points =
            rows.iter().step_by(rows.len().div_ceil(POINTS).max(1)).filter_map(moved).collect();
        Ok(Self { title: format!("Rows, moved to {}", title(inputs, &setting)), points, plain })
    }

    /// With a view that also shows the bulk of the rows, as far as the contour stays in sight.
    pub fn widened(self) -> Result<Self> {
        /// The view grows by at most this many times its size on each side.
        const MOST: f64 = 3.0;
        let points: Vec<[f64; 2]> = self.points.iter().map(|&(point, _)| point).collect();
        if points.is_empty() {
            return Ok(self);
        }
        let (own, rows) = (self.plain.view(), Bounds::view_of(&points));
        let [[x0, x1], [y0, y1]] =
            [(own.x(), rows.x()), (own.y(), rows.y())].map(|([a, b], [from, to])| {
                [from.max(a - MOST * (b - a)).min(a), to.min(b + MOST * (b - a)).max(b)]
                    .map(|edge| edge as f32)
            });
        let header = Header { view: [x0, x1, y0, y1], ..self.plain.header() };
        Ok(Self { plain: self.plain.with_layers(&header, self.plain.layers())?, ..self })
    }

    pub fn draw(&self, area: &Area) -> Result<()> {
        let plane = axes(area, &self.title, &self.plain)?;
        scatter(&plane, self.points.iter().map(|&(point, colour)| (point, colour.mix(0.35))))?;
        learned(&plane, &self.plain).contour(&plane, self.plain.header().threshold.into())
    }
}
