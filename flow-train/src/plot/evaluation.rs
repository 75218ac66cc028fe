//! The sheet for an evaluation: the log over time, other thresholds, and rows over the contour.

use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, Plane, canvas, legend, panel};
use super::log::Overlay;
use super::panels::{ALARM, INK};
use super::trace::{DEEPEST, Sample, Trace, widen};
use crate::alarm::counter::Performance;
use crate::alarm::evaluation::{Evaluation, ThresholdReport};
use crate::error::Result;
use crate::order;

const SIDE: u32 = 640;
/// The height of a lane in pixels, and those of the score in lanes.
const LANE: u32 = 44;
const SCORE_LANES: f64 = 5.0;
/// The most values that get a lane.
const LANES: usize = 12;
const FAULT: RGBColor = RGBColor(235, 140, 0);
const DURING_FAULT: RGBColor = RGBColor(255, 228, 185);
const PALE: RGBColor = RGBColor(160, 185, 215);
const GREY: RGBColor = RGBColor(170, 170, 170);

type Figure = fn(&Performance) -> Option<f64>;

pub fn sheet(evaluation: &Evaluation) -> Result<Vec<u8>> {
    let (model, trace, report) = (evaluation.model(), &evaluation.trace, evaluation.report());
    let names = model.row();
    let lanes = most_blamed(trace, names.len());
    let top = LANE * (lanes.len() as u32 + SCORE_LANES as u32 + 4);
    canvas([2 * SIDE, top + SIDE * 3 / 4], |whole| {
        let (upper, lower) = whole.split_vertically(top);
        over_time(&upper, trace, &lanes, &names)?;
        if model.monitor().is_some() {
            return thresholds(&lower, &report.thresholds, model.threshold());
        }
        let (left, right) = lower.split_horizontally(SIDE);
        thresholds(&left, &report.thresholds, model.threshold())?;
        let row = |Sample { values, is_fault, .. }: &Sample| {
            let colour = if *is_fault { FAULT } else { INK };
            ([values[0].into(), values[1].into()], values[2..].to_vec(), colour)
        };
        let colours =
            if report.faults > 0 { &[(INK, "normal"), (FAULT, "faulty")][..] } else { &[] };
        Overlay::new(model, trace.samples.iter().map(row).collect())?
            .widened()
            .draw(&right, colours)
    })
}

/// The values that get a lane, in the order of the row.
fn most_blamed(trace: &Trace, values: usize) -> Vec<usize> {
    let blame = |k: usize| trace.stretches.iter().filter(|own| own.blamed >> k & 1 == 1).count();
    let ranked = order::argsort(&(0..values).map(|k| -(blame(k) as f64)).collect::<Vec<_>>());
    (0..values).filter(|k| ranked.iter().take(LANES).any(|shown| shown == k)).collect()
}

/// From the top: the score, the share of rows on which the alarm sounds, and a lane for each value.
fn over_time(area: &Area, trace: &Trace, lanes: &[usize], names: &[String]) -> Result<()> {
    let range = |k: usize| {
        let mut all = [f32::NAN; 2];
        trace.stretches.iter().for_each(|stretch| widen(&mut all, stretch.ranges[k]));
        all
    };
    let (alarm, mut leads) = (lanes.len() as f64, range(0));
    widen(&mut leads, [-1.0, 1.0]);
    // The score's height is its asinh: linear near the threshold, and logarithmic far from it.
    let score = |lead: f32| alarm + 1.0 + SCORE_LANES * within(lead.asinh(), leads.map(f32::asinh));
    let floor = |lane: usize| alarm - 1.0 - lane as f64;

    let name =
        |(lane, &k): (usize, &usize)| (floor(lane) + 0.5, names[k].chars().take(24).collect());
    let mut ticks: Vec<_> = lanes.iter().enumerate().rev().map(name).collect();
    ticks.push((alarm + 0.5, "alarm".into()));
    for lead in [DEEPEST, -100.0, -10.0, 0.0, 10.0, 100.0] {
        let label = if lead == 0.0 { "threshold".into() } else { format!("{lead:+} nats") };
        ticks.extend((leads[0]..=leads[1]).contains(&lead).then(|| (score(lead), label)));
    }
    let (rows, heights) = ([0.0, trace.rows.max(1) as f64], [0.0, alarm + 1.0 + SCORE_LANES]);
    let axes = [Axis::linear("row", rows), Axis { name: String::new(), span: heights, ticks }];
    let title = match names.len() - lanes.len() {
        0 => "Score, alarm and sensors over time".into(),
        _ => format!("Score, alarm and the {LANES} most blamed of {} sensors", names.len()),
    };
    let plane = panel(area, &title, axes)?;
    let has_faults = trace.stretches.iter().any(|stretch| stretch.has_fault);
    let mut colours = vec![(INK, "median score"), (PALE, "range"), (ALARM, "alarm, and its blame")];
    colours.extend(has_faults.then_some((DURING_FAULT, "labelled fault")));
    colours.extend((!trace.ends.is_empty()).then_some((GREY, "next file")));
    legend(area, &colours)?;

    let length = trace.length();
    let bar = |k: usize, [low, high]: [f64; 2], colour: RGBColor| -> Result<()> {
        let [from, to] = [k, k + 1].map(|k| rows[1].min((k * length) as f64));
        // A value that holds still gets a pixel's height.
        let corners = [(from, low), (to, high.max(low + 1.0 / f64::from(LANE)))];
        if low.is_nan() {
            Ok(())
        } else {
            Ok(plane.draw(&Rectangle::new(corners, colour.filled()))?)
        }
    };
    let ranges: Vec<_> = lanes.iter().map(|&value| range(1 + value)).collect();
    for (k, stretch) in trace.stretches.iter().enumerate() {
        if stretch.has_fault {
            bar(k, heights, DURING_FAULT)?;
        }
        bar(k, stretch.ranges[0].map(score), PALE)?;
        if stretch.sounded > 0 {
            bar(k, [alarm, alarm + 0.9 * stretch.sounded as f64 / length as f64], ALARM)?;
        }
        for (lane, (&value, &range)) in lanes.iter().zip(&ranges).enumerate() {
            let colour = if stretch.blamed >> value & 1 == 1 { ALARM } else { INK };
            bar(k, stretch.ranges[1 + value].map(|own| floor(lane) + within(own, range)), colour)?;
        }
    }
    for level in (1..=lanes.len() + 1).map(|lane| lane as f64) {
        line(&plane, rows.map(|row| (row, level)), GREY)?;
    }
    for &end in &trace.ends {
        line(&plane, heights.map(|height| (end as f64, height)), GREY)?;
    }
    let medians =
        trace.samples.chunks(length / trace.stride()).enumerate().filter_map(|(k, own)| {
            let mut leads: Vec<f64> = own.iter().map(|sample| sample.lead.into()).collect();
            let median = order::select(&mut leads, own.len() / 2) as f32;
            (!median.is_nan()).then(|| ((k * length) as f64, score(median)))
        });
    line(&plane, medians, INK)?;
    line(&plane, rows.map(|row| (row, score(0.0))), BLACK)
}

/// Where `value` lies in a lane that shows `range`, with a little room on either side.
fn within(value: f32, [low, high]: [f32; 2]) -> f64 {
    0.05 + 0.9 * f64::from((value - low) / (high - low).max(f32::MIN_POSITIVE))
}

/// What other thresholds than `own` would give. Heights are square roots, to keep 1 % in sight.
fn thresholds(area: &Area, tried: &[ThresholdReport], own: f32) -> Result<()> {
    let place = |(k, at): (usize, &ThresholdReport)| (k as f64, format!("{:.1}", at.threshold));
    let span = [0.0, (tried.len() - 1) as f64];
    let ticks = tried.iter().enumerate().map(place).collect();
    let x = Axis { name: "threshold".into(), span, ticks };
    let ticks = [0, 1, 5, 10, 25, 50, 75, 100].map(|at| (f64::from(at).sqrt(), at.to_string()));
    let y = Axis { name: "%".into(), span: [0.0, 10.1], ticks: ticks.into() };
    let plane = panel(area, "Other thresholds", [x, y])?;
    let curves: [(_, _, Figure); 3] = [
        (ALARM, "false alarms", |at| at.false_alarm),
        (FAULT, "faulty rows flagged", |at| at.detection),
        (INK, "F1", |at| at.f1),
    ];
    let mut colours = vec![(GREY, "this model")];
    for (colour, name, figure) in curves {
        let point = |(k, at): (usize, &ThresholdReport)| {
            Some((k as f64, (100.0 * figure(&at.performance)?).sqrt()))
        };
        let points: Vec<_> = tried.iter().enumerate().filter_map(point).collect();
        colours.extend((!points.is_empty()).then_some((colour, name)));
        points.iter().try_for_each(|&at| plane.draw(&Circle::new(at, 3, colour.filled())))?;
        line(&plane, points, colour)?;
    }
    legend(area, &colours)?;
    let own = tried.iter().position(|at| at.threshold == own).unwrap_or_default() as f64;
    line(&plane, [(own, 0.0), (own, 10.0)], GREY)
}

fn line(
    plane: &Plane,
    points: impl IntoIterator<Item = (f64, f64)>,
    colour: RGBColor,
) -> Result<()> {
    Ok(plane.draw(&PathElement::new(points.into_iter().collect::<Vec<_>>(), colour))?)
}
