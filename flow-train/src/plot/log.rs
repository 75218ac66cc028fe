//! The sheet for a fit to a log, and rows over an alarm's contour.

use flow_nostd::Vector2;
use plotters::style::{Color, RGBColor};

use super::canvas::{Area, legend, sheet};
use super::panels::{INK, curve, scatter};
use super::{CONTOUR, POINTS, SIDE, View, frontier};
use crate::error::Result;
use crate::geometry::Bounds;
use crate::job::Training;
use crate::model::Model;
use crate::order;
use crate::source::readings::Readings;
use crate::summary::percent;

/// The rows, the learned density, samples and the training curve.
pub fn data_fit(training: &Training, readings: &Readings) -> Result<Vec<u8>> {
    let shown =
        readings.kept().iter().enumerate().step_by(readings.kept().len().div_ceil(2 * POINTS));
    let inputs = |row: usize| readings.inputs_of(row).iter().map(|&value| value as f32).collect();
    let rows = shown.map(|(k, &point)| (point, inputs(k), INK)).collect();
    let overlay = Overlay::new(&training.fit.model, rows)?;
    sheet(2, 2, SIDE, |areas| {
        overlay.draw(&areas[0], &[])?;
        overlay.view.density(&areas[1])?;
        overlay.view.samples(&areas[2])?;
        let course = frontier::beneath(&areas[3], training, "nats behind the best")?;
        curve(&course, &training.fit.curve, "NLL (nats)", false, 0.0)
    })
}

/// Rows to draw over an alarm's contour.
pub struct Overlay {
    /// The model at the median of the rows' inputs.
    view: View,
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
        let median = |k: usize| {
            let mut values: Vec<f64> = rows.iter().map(|(_, values, _)| values[k].into()).collect();
            order::sort(&mut values);
            values.get(values.len() / 2).map_or(inputs[k].range[0], |&value| value as f32)
        };
        let setting: Vec<f32> = (0..inputs.len()).map(median).collect();
        let view = View::at(model, &setting)?;
        let moved = |(point, values, colour): &([f64; 2], Vec<f32>, RGBColor)| {
            if values.is_empty() {
                return Some((*point, *colour));
            }
            let base = model.given(values)?.flow().to_base(Vector2::from(*point).cast());
            let moved: [f64; 2] = view.model.flow().to_data(base).point.cast().into();
            // A row that is out of bounds, or too far away to move, is drawn where it is.
            Some((
                if moved.iter().all(|value| value.is_finite()) { moved } else { *point },
                *colour,
            ))
        };
        // Moving a row is slow.
        let stride = if inputs.is_empty() { 1 } else { rows.len().div_ceil(POINTS).max(1) };
        let points = rows.iter().step_by(stride).filter_map(moved).collect();
        Ok(Self { view, points })
    }

    /// With a view that also shows the bulk of the rows, as far as the contour stays in sight.
    pub fn widened(mut self) -> Self {
        /// The view grows by at most this many times its size on each side.
        const MOST: f64 = 8.0;
        let points: Vec<[f64; 2]> = self.points.iter().map(|&(point, _)| point).collect();
        if points.is_empty() {
            return self;
        }
        let (own, rows) = (self.view.frame, Bounds::view_of(&points));
        let [x, y] = [(own.x(), rows.x()), (own.y(), rows.y())].map(|([a, b], [from, to])| {
            [from.max(a - MOST * (b - a)).min(a), to.min(b + MOST * (b - a)).max(b)]
        });
        self.view.frame = Bounds([x, y]);
        self
    }

    /// `colours` says what those of the rows mean.
    pub fn draw(&self, area: &Area, colours: &[(RGBColor, &str)]) -> Result<()> {
        /// A view is meant to leave out a few rows, but the title owns up to this share.
        const MANY: f64 = 0.01;
        let View { model, place, frame } = &self.view;
        let mut title =
            if place.is_empty() { "Rows".into() } else { format!("Rows, as if{place}") };
        let hidden = self.points.iter().filter(|(point, _)| !frame.contains(*point));
        let hidden = hidden.count() as f64 / self.points.len() as f64;
        if hidden >= MANY {
            title += &format!(" ({} are out of sight)", percent(hidden));
        }
        let plane = self.view.axes(area, &title)?;
        legend(area, &[colours, &[CONTOUR]].concat())?;
        scatter(&plane, self.points.iter().map(|&(point, colour)| (point, colour.mix(0.35))))?;
        self.view.raster(&plane).contour(&plane, model.header().threshold.into())
    }
}
