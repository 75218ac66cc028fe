//! The score over time, and the new rows over the alarm's contour.

use anyhow::Result;
use flow_train::{Bounds, Model, Monitor, Verdict};
use plotters::prelude::*;

use crate::plot::canvas::{Area, labelled_axes, sheet, tick};
use crate::plot::log::Overlay;
use crate::plot::panels::{ALARM, INK};

const SIDE: u32 = 640;
/// The most stretches that are remembered. Each shows one of its rows.
const STRETCHES: usize = 1 << 13;
/// Scores further below the threshold than this are drawn at the bottom, as are rows with none.
const DEEPEST: f64 = -1000.0;
const FAULT: RGBColor = RGBColor(235, 140, 0);

/// Successive rows.
#[derive(Clone)]
struct Stretch {
    /// The lowest and the highest score above the threshold.
    leads: [f64; 2],
    has_fault: bool,
    /// The first row's point, its inputs, and whether it is faulty.
    first: ([f64; 2], Vec<f32>, bool),
}

impl Stretch {
    fn add(&mut self, [low, high]: [f64; 2], has_fault: bool) {
        self.leads = [self.leads[0].min(low), self.leads[1].max(high)];
        self.has_fault |= has_fault;
    }
}

/// What there is to draw of any number of rows, in constant memory.
pub struct Trace<'a> {
    monitor: Monitor<'a>,
    stretches: Vec<Stretch>,
    /// The rows in a stretch.
    length: usize,
    rows: usize,
}

impl<'a> Trace<'a> {
    pub fn new(monitor: Monitor<'a>) -> Self {
        Self { monitor, stretches: Vec::new(), length: 1, rows: 0 }
    }

    pub fn push(&mut self, row: &[f64], verdict: &Verdict, is_fault: bool) {
        if self.rows == self.length * STRETCHES {
            let merged = self.stretches.chunks(2).map(|pair| {
                let mut both = pair[0].clone();
                both.add(pair[1].leads, pair[1].has_fault);
                both
            });
            (self.stretches, self.length) = (merged.collect(), 2 * self.length);
        }
        let lead = match verdict.score {
            Some(score) => f64::from(score.log_prob - score.threshold).max(DEEPEST),
            None if verdict.is_missing => f64::NAN,
            None => DEEPEST,
        };
        match self.stretches.get_mut(self.rows / self.length) {
            Some(stretch) => stretch.add([lead; 2], is_fault),
            None => {
                let first = ([row[0], row[1]], self.monitor.inputs(row).collect(), is_fault);
                self.stretches.push(Stretch { leads: [lead; 2], has_fault: is_fault, first });
            }
        }
        self.rows += 1;
    }

    pub fn draw(&self, model: &Model) -> Result<Vec<u8>> {
        let rows =
            self.stretches.iter().map(|Stretch { first: (point, inputs, is_fault), .. }| {
                (*point, inputs.clone(), if *is_fault { FAULT } else { INK })
            });
        let overlay = Overlay::new(model, rows.collect())?.widened()?;
        sheet(1, 2, SIDE, |areas| self.over_time(&areas[0]).and_then(|()| overlay.draw(&areas[1])))
    }

    /// The height is linear near the threshold and logarithmic far from it.
    fn over_time(&self, area: &Area) -> Result<()> {
        let leads = self.stretches.iter().flat_map(|stretch| stretch.leads);
        let [low, high] =
            leads.fold([-1.0f64, 1.0], |[low, high], lead| [low.min(lead), high.max(lead)]);
        let (rows, heights) =
            ([0.0, self.rows.max(1) as f64], [low.asinh() - 0.2, high.asinh() + 0.2]);
        let is_labelled = self.stretches.iter().any(|stretch| stretch.has_fault);
        let lead = |height: &f64| format!("{:.*}", usize::from(height.abs() < 3.0), height.sinh());
        let plane = labelled_axes(
            area,
            if is_labelled {
                "Score over time, with the faults in orange"
            } else {
                "Score over time"
            },
            ["row", "nats above the threshold"],
            Bounds::new(rows, heights)?,
            [&|&row| tick(row, rows), &lead],
        )?;
        let placed =
            || self.stretches.iter().zip((0..).step_by(self.length).map(|row: usize| row as f64));
        for (_, row) in placed().filter(|(stretch, _)| stretch.has_fault) {
            let corners = [(row, heights[0]), (rows[1].min(row + self.length as f64), heights[1])];
            plane.draw(&Rectangle::new(corners, RGBColor(255, 228, 185).filled()))?;
        }
        for (stretch, row) in placed().filter(|(stretch, _)| !stretch.leads[0].is_nan()) {
            let [low, high] = stretch.leads.map(|lead| (row, lead.asinh()));
            plane.draw(&PathElement::new([low, high], INK.mix(0.3)))?;
            plane.draw(&Circle::new(low, 1, INK.mix(0.5).filled()))?;
        }
        Ok(plane.draw(&PathElement::new(rows.map(|row| (row, 0.0)), ALARM))?)
    }
}
