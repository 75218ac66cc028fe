//! The score over time, and the new rows over the alarm's contour.

use anyhow::Result;
use flow_train::{Model, Monitor, Verdict};
use plotters::prelude::*;

use crate::plot::axis::Axis;
use crate::plot::canvas::{Area, legend, panel, sheet};
use crate::plot::log::Overlay;
use crate::plot::panels::{ALARM, INK};

const SIDE: u32 = 640;
/// The most stretches that are remembered. Each shows one of its rows.
const STRETCHES: usize = 1 << 13;
/// Scores further below the threshold than this are drawn at the bottom, as are rows with none.
const DEEPEST: f64 = -1000.0;
const FAULT: RGBColor = RGBColor(235, 140, 0);
const DURING_FAULT: RGBColor = RGBColor(255, 228, 185);
const NEXT_FILE: RGBColor = RGBColor(170, 170, 170);

/// Successive rows.
#[derive(Clone)]
struct Stretch {
    /// The lowest and the highest score above the threshold.
    leads: [f64; 2],
    has_fault: bool,
    /// Whether the alarm sounds on any of them.
    sounds: bool,
    /// The first row's point, its inputs, and whether it is faulty.
    first: ([f64; 2], Vec<f32>, bool),
}

impl Stretch {
    fn add(&mut self, [low, high]: [f64; 2], has_fault: bool, sounds: bool) {
        self.leads = [self.leads[0].min(low), self.leads[1].max(high)];
        self.has_fault |= has_fault;
        self.sounds |= sounds;
    }
}

/// What there is to draw of any number of rows, in constant memory.
pub struct Trace<'a> {
    monitor: Monitor<'a>,
    stretches: Vec<Stretch>,
    /// The rows in a stretch.
    length: usize,
    rows: usize,
    /// The rows up to the end of each file.
    ends: Vec<usize>,
}

impl<'a> Trace<'a> {
    pub fn new(monitor: Monitor<'a>) -> Self {
        Self { monitor, stretches: Vec::new(), length: 1, rows: 0, ends: Vec::new() }
    }

    pub fn end_log(&mut self) {
        self.ends.push(self.rows);
    }

    pub fn push(&mut self, row: &[f64], verdict: &Verdict, is_fault: bool) {
        if self.rows == self.length * STRETCHES {
            let merged = self.stretches.chunks(2).map(|pair| {
                let mut both = pair[0].clone();
                both.add(pair[1].leads, pair[1].has_fault, pair[1].sounds);
                both
            });
            (self.stretches, self.length) = (merged.collect(), 2 * self.length);
        }
        let lead = match verdict.score {
            Some(score) => f64::from(score.log_prob - score.threshold).max(DEEPEST),
            None if verdict.is_missing => f64::NAN,
            None => DEEPEST,
        };
        let sounds = verdict.sounds && !verdict.is_missing;
        match self.stretches.get_mut(self.rows / self.length) {
            Some(stretch) => stretch.add([lead; 2], is_fault, sounds),
            None => {
                let first = ([row[0], row[1]], self.monitor.inputs(row).collect(), is_fault);
                self.stretches.push(Stretch {
                    leads: [lead; 2],
                    has_fault: is_fault,
                    sounds,
                    first,
                });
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
        let colours =
            if self.has_faults() { &[(INK, "normal"), (FAULT, "faulty")][..] } else { &[] };
        sheet(1, 2, SIDE, |areas| {
            self.over_time(&areas[0])?;
            overlay.draw(&areas[1], colours)
        })
    }

    fn has_faults(&self) -> bool {
        self.stretches.iter().any(|stretch| stretch.has_fault)
    }

    fn over_time(&self, area: &Area) -> Result<()> {
        let lead = lead_axis(self.stretches.iter().flat_map(|stretch| stretch.leads));
        let (rows, heights) = ([0.0, self.rows.max(1) as f64], lead.span);
        let plane = panel(area, "Score over time", [Axis::linear("row", rows), lead])?;
        let mut colours = vec![(INK, "quiet"), (ALARM, "the alarm sounds")];
        colours.extend(self.has_faults().then_some((DURING_FAULT, "labelled fault")));
        colours.extend((self.ends.len() > 1).then_some((NEXT_FILE, "next file")));
        legend(area, &colours)?;

        let placed =
            || self.stretches.iter().zip((0..).step_by(self.length).map(|row: usize| row as f64));
        for (_, row) in placed().filter(|(stretch, _)| stretch.has_fault) {
            let corners = [(row, heights[0]), (rows[1].min(row + self.length as f64), heights[1])];
            plane.draw(&Rectangle::new(corners, DURING_FAULT.filled()))?;
        }
        for &end in self.ends.iter().filter(|&&end| end < self.rows) {
            plane.draw(&PathElement::new(heights.map(|height| (end as f64, height)), NEXT_FILE))?;
        }
        let scored = || placed().filter(|(stretch, _)| !stretch.leads[0].is_nan());
        for (stretch, row) in scored() {
            let [low, high] = stretch.leads.map(|lead| (row, lead.asinh()));
            plane.draw(&PathElement::new([low, high], INK.mix(0.1)))?;
            plane.draw(&Circle::new(low, 1, INK.mix(0.5).filled()))?;
        }
        for (stretch, row) in scored().filter(|(stretch, _)| stretch.sounds) {
            plane.draw(&Circle::new((row, stretch.leads[0].asinh()), 2, ALARM.filled()))?;
        }
        Ok(plane.draw(&PathElement::new(rows.map(|row| (row, 0.0)), BLACK))?)
    }
}

/// The height is a lead's asinh: linear near the threshold, and logarithmic far from it.
fn lead_axis(leads: impl Iterator<Item = f64>) -> Axis {
    const TICKS: [f64; 12] =
        [DEEPEST, -300.0, -100.0, -30.0, -10.0, -3.0, -1.0, 0.0, 1.0, 3.0, 10.0, 30.0];
    let [low, high] =
        leads.fold([-1.0f64, 1.0], |[low, high], lead| [low.min(lead), high.max(lead)]);
    let span = [low.asinh() - 0.2, high.asinh() + 0.2];
    let label = |lead: f64| format!("{}{lead}", if lead == DEEPEST { "≤" } else { "" });
    let ticks = TICKS.into_iter().map(|lead| (lead.asinh(), label(lead)));
    let ticks = ticks.filter(|(height, _)| (span[0]..span[1]).contains(height)).collect();
    Axis { name: "nats above the threshold".into(), span, ticks }
}
