//! The score over time, and the new rows over the alarm's contour.

use flow_nostd::Verdict;
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, legend, panel, sheet};
use super::log::Overlay;
use super::panels::{ALARM, INK};
use crate::error::Result;
use crate::model::Model;

const SIDE: u32 = 640;
/// The most stretches that are remembered. Each shows one of its rows.
const STRETCHES: usize = 1 << 13;
/// Scores further below the threshold than this are drawn at the bottom, as are rows with none.
const DEEPEST: f64 = -1000.0;
const FAULT: RGBColor = RGBColor(235, 140, 0);
const DURING_FAULT: RGBColor = RGBColor(255, 228, 185);
const NEXT_FILE: RGBColor = RGBColor(170, 170, 170);

/// Successive rows.
#[derive(Clone, Debug)]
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
#[derive(Clone, Debug, Default)]
pub struct Trace {
    stretches: Vec<Stretch>,
    /// How often the stretches have been merged in pairs.
    merges: u32,
    rows: usize,
    /// The rows before the start of each file but the first.
    ends: Vec<usize>,
}

impl Trace {
    /// The rows in a stretch.
    fn length(&self) -> usize {
        1 << self.merges
    }

    pub fn end_log(&mut self) {
        self.ends.extend((self.rows > 0).then_some(self.rows));
    }

    pub fn push(&mut self, row: &[f32], verdict: &Verdict, is_fault: bool) {
        if self.rows == self.length() * STRETCHES {
            let merged = self.stretches.chunks(2).map(|pair| {
                let mut both = pair[0].clone();
                both.add(pair[1].leads, pair[1].has_fault, pair[1].sounds);
                both
            });
            (self.stretches, self.merges) = (merged.collect(), self.merges + 1);
        }
        let lead = match verdict.log_prob.zip(verdict.threshold) {
            Some((log_prob, threshold)) => f64::from(log_prob - threshold).max(DEEPEST),
            None => DEEPEST,
        };
        let (sounds, stretch) = (verdict.alarm, self.rows / self.length());
        match self.stretches.get_mut(stretch) {
            Some(stretch) => stretch.add([lead; 2], is_fault, sounds),
            None => {
                let first = ([row[0].into(), row[1].into()], row[2..].to_vec(), is_fault);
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
        let overlay = Overlay::new(model, rows.collect())?.widened();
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
        colours.extend((!self.ends.is_empty()).then_some((NEXT_FILE, "next file")));
        legend(area, &colours)?;

        let placed =
            || self.stretches.iter().zip((0..).step_by(self.length()).map(|row: usize| row as f64));
        for (_, row) in placed().filter(|(stretch, _)| stretch.has_fault) {
            let corners =
                [(row, heights[0]), (rows[1].min(row + self.length() as f64), heights[1])];
            plane.draw(&Rectangle::new(corners, DURING_FAULT.filled()))?;
        }
        for &end in self.ends.iter().filter(|&&end| end < self.rows) {
            plane.draw(&PathElement::new(heights.map(|height| (end as f64, height)), NEXT_FILE))?;
        }
        for (stretch, row) in placed() {
            let [low, high] = stretch.leads.map(|lead| (row, lead.asinh()));
            plane.draw(&PathElement::new([low, high], INK.mix(0.1)))?;
            plane.draw(&Circle::new(low, 1, INK.mix(0.5).filled()))?;
        }
        for (stretch, row) in placed().filter(|(stretch, _)| stretch.sounds) {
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
