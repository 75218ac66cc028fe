//! Finds where along each input a family changes fast, and puts the knots of its map there.
//!
//! It surveys the family at stops along a few lines, on each of which only that input moves. Of a
//! survey it keeps the Gaussian. A stop whose Gaussian is not between its neighbours' gets new ones.

use flow_nostd::file::MAX_SEGMENTS;

use super::member::RangedFamily;
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::{Frame, InputMap, regress, sum_of_terms};
use crate::options::Input;
use crate::order;
use crate::source::family::padded;
use crate::survey::Survey;

/// The first stops cut the range into this many even steps, and each decade of it into this many.
const STEPS: u16 = 8;
const STEPS_A_DECADE: f32 = 2.0;
/// The other inputs stand this far through their ranges, and on the second line as far from the top.
const ASIDE: [f32; 4] = [0.17, 0.79, 0.23, 0.87];
/// A landmark is moved by this share of its value and of the range, off any 0/0 at the very point.
const NUDGE: [f32; 2] = [2.0 * f32::EPSILON, 1e-7];
/// An input needs no map to start with if one parabola comes within this KL of all its Gaussians.
const PARABOLA_KL: f64 = 0.005;
/// Otherwise the lines between its knots come within this KL of them, if there are knots enough.
const KNOT_KL: f64 = 5e-4;
/// Halving a step cuts its KL sixteenfold. So this much between three stops is `KNOT_KL` between two.
const STOP_KL: f64 = 16.0 * KNOT_KL;
/// The most stops, and the most halvings, which is as many as an `f32` has digits for.
const MAX_STOPS: usize = 128;
const MAX_HALVINGS: u32 = f32::MANTISSA_DIGITS;
/// Every map has this many segments, as a target's shape may change where its Gaussian does not.
pub(super) const MIN_SEGMENTS: usize = 4;
/// A segment along which nothing changes starts to rise as if its Gaussians were this KL apart.
const LEAST_KL: f64 = 1e-4;

/// What the scan of all inputs found.
#[derive(Default)]
pub(super) struct Scan {
    pub maps: Vec<InputMap>,
    /// For each input, the values that the formula makes stand out.
    pub landmarks: Vec<Vec<f32>>,
}

struct Stop {
    value: f32,
    /// The [parameters](Frame::parameters) of the Gaussian on each line.
    gaussians: Vec<[f64; 5]>,
}

impl RangedFamily<'_> {
    /// The lines also pass through `hard` settings, at which an earlier fit was poor.
    pub fn scan(&self, hard: &[Vec<f32>], tracker: &mut Tracker) -> Result<Scan, TrainError> {
        let aside = |flip: f32| {
            let value = |(Input { range: [low, high], .. }, share): (&Input, f32)| {
                low + (high - low) * (flip - share).abs()
            };
            self.inputs.iter().zip(ASIDE).map(value).collect::<Vec<f32>>()
        };
        let mut lines = vec![aside(0.0)];
        if self.inputs.len() > 1 {
            lines.push(aside(1.0));
            lines.extend(hard.last().cloned());
        }

        let (mut scan, mut curves) = (Scan::default(), Vec::new());
        for (k, input) in self.inputs.iter().enumerate() {
            let landmarks = self.landmarks(k, &lines);
            let hard_values = hard.iter().map(|setting| setting[k]);
            let mut values: Vec<f32> =
                first_values(input).chain(landmarks.clone()).chain(hard_values).collect();
            let mut stops = Vec::new();
            self.add_stops(&mut stops, k, values, &lines, tracker)?;
            // A fit that was poor somewhere has shown that small errors in the Gaussians may matter.
            let tolerance = if hard.is_empty() { PARABOLA_KL } else { KNOT_KL };
            let is_curved = parabola_error(input, &stops) > tolerance;
            for _ in 0..if is_curved { MAX_HALVINGS } else { 0 } {
                values = halvings(&stops);
                self.add_stops(&mut stops, k, values, &lines, tracker)?;
            }
            scan.landmarks.push(landmarks);
            curves.push(is_curved.then_some(stops));
        }

        let curved = curves.iter().flatten().count();
        let segments = (MAX_SEGMENTS - MIN_SEGMENTS * (curves.len() - curved)) / curved.max(1);
        let map = |(input, stops): (&Input, &Option<Vec<Stop>>)| match stops {
            Some(stops) => curved_map(input, stops, segments),
            None => InputMap::straight(input, even_values(input, MIN_SEGMENTS as u16).collect()),
        };
        scan.maps = self.inputs.iter().zip(&curves).map(map).collect();
        Ok(scan)
    }

    fn landmarks(&self, input: usize, lines: &[Vec<f32>]) -> Vec<f32> {
        let Some(formula) = self.energy.formula_family() else { return Vec::new() };
        let [low, high] = self.inputs[input].range;
        let on_line = |line: &Vec<f32>| {
            let setting: Vec<f64> = line.iter().copied().map(f64::from).collect();
            formula.landmarks(input, [low, high], &padded(&setting))
        };
        let nudged =
            |value: f32| (value + NUDGE[0] * value.abs() + NUDGE[1] * (high - low)).min(high);
        lines.iter().flat_map(on_line).map(|value| nudged(value as f32)).collect()
    }

    /// Surveys those of `values` that are new, and keeps the stops in order.
    fn add_stops(
        &self,
        stops: &mut Vec<Stop>,
        input: usize,
        mut values: Vec<f32>,
        lines: &[Vec<f32>],
        tracker: &mut Tracker,
    ) -> Result<(), TrainError> {
        order::sort_by_key(&mut values, |&value| value.into());
        values.dedup();
        values.retain(|&value| stops.iter().all(|stop| stop.value != value));
        let mut settings = Vec::new();
        for &value in &values {
            settings.extend(
                lines.iter().map(|line| [&line[..input], &[value], &line[input + 1..]].concat()),
            );
        }
        let members = self.members(&settings, Survey::coarse, tracker)?;
        for (value, members) in values.into_iter().zip(members.chunks(lines.len())) {
            let gaussians =
                members.iter().map(|own| Frame::of_bulk(&own.survey.draws).parameters());
            stops.push(Stop { value, gaussians: gaussians.collect() });
        }
        order::sort_by_key(stops, |stop| stop.value.into());
        Ok(())
    }
}

fn even_values(input: &Input, steps: u16) -> impl Iterator<Item = f32> {
    let [low, high] = input.range.map(f64::from);
    let shares = (0..=steps).map(move |step| f64::from(step) / f64::from(steps));
    shares.map(move |share| ((1.0 - share) * low + share * high) as f32)
}

/// Even steps and, where the range keeps its sign, steps by a factor up to the first of those.
fn first_values(input: &Input) -> impl Iterator<Item = f32> {
    let [low, high] = input.range;
    let (nearest, step) =
        (if low > 0.0 { low } else { high.min(0.0) }, (high - low) / f32::from(STEPS));
    let factor = 10f32.powf(STEPS_A_DECADE.recip());
    let decades = std::iter::successors(Some(nearest * factor), move |value| Some(value * factor));
    even_values(input, STEPS)
        .chain(decades.take_while(move |value| value.is_normal() && value.abs() < step))
}

/// The values that halve the steps on both sides of each stop that is out of line, worst first.
fn halvings(stops: &[Stop]) -> Vec<f32> {
    let mut errors: Vec<_> = stops
        .windows(3)
        .map(|three| (line_error(&three[0], &three[1], &three[2]), three))
        .collect();
    errors.retain(|&(error, _)| error > STOP_KL);
    order::sort_by_key(&mut errors, |(error, _)| -error);
    // Between values of one sign, the geometric mean crosses decades in few halvings.
    let middle = |pair: &[Stop]| {
        let [a, b] = [pair[0].value, pair[1].value].map(f64::from);
        (if a * b > 0.0 { (a * b).sqrt().copysign(a) } else { a.midpoint(b) }) as f32
    };
    // Half of the room is kept, for places that turn out to need more.
    let room = MAX_STOPS.saturating_sub(stops.len()) / 2;
    errors.into_iter().flat_map(|(_, three)| three.windows(2).map(middle)).take(room).collect()
}

/// A map with up to so many `segments`, each of which starts by rising as far as its Gaussians move.
/// The knots are chosen as Douglas and Peucker simplify a curve.
fn curved_map(input: &Input, stops: &[Stop], segments: usize) -> InputMap {
    let mut knots = vec![0, stops.len() - 1];
    while knots.len() <= segments {
        let (mut worst, mut greatest) =
            (None, if knots.len() > MIN_SEGMENTS { KNOT_KL } else { -1.0 });
        for (place, pair) in knots.windows(2).enumerate() {
            for stop in pair[0] + 1..pair[1] {
                let error = line_error(&stops[pair[0]], &stops[stop], &stops[pair[1]]);
                if error > greatest {
                    (worst, greatest) = (Some((place + 1, stop)), error);
                }
            }
        }
        let Some((place, stop)) = worst else { break };
        knots.insert(place, stop);
    }
    let length = |pair: &[Stop]| {
        greatest_kl(&pair[0], |line| pair[1].gaussians[line])
            .min(greatest_kl(&pair[1], |line| pair[0].gaussians[line]))
            .sqrt()
    };
    let rise = |pair: &[usize]| {
        stops[pair[0]..=pair[1]].windows(2).map(length).sum::<f64>() + LEAST_KL.sqrt()
    };
    let rises = knots.windows(2).map(rise).collect();
    InputMap::learned(input, knots.into_iter().map(|stop| stops[stop].value).collect(), rises)
}

/// How far the middle stop is from the straight line between the others.
fn line_error(first: &Stop, middle: &Stop, last: &Stop) -> f64 {
    let [from, at, to] = [first, middle, last].map(|stop| f64::from(stop.value));
    greatest_kl(middle, |line| {
        let (a, b) = (first.gaussians[line], last.gaussians[line]);
        std::array::from_fn(|k| a[k] + (b[k] - a[k]) * (at - from) / (to - from))
    })
}

/// How far the worst stop is from the parabolas that fit them all.
fn parabola_error(input: &Input, stops: &[Stop]) -> f64 {
    let scaled = |stop: &Stop| input.scaled(stop.value.into());
    let parabola = |line: usize| {
        regress(1, 3, stops.iter().map(|stop| ([scaled(stop); _], stop.gaussians[line])))
    };
    let parabolas: Vec<_> = (0..stops[0].gaussians.len()).map(parabola).collect();
    let error =
        |stop: &Stop| greatest_kl(stop, |line| sum_of_terms(&[scaled(stop)], &parabolas[line]));
    stops.iter().map(error).fold(0.0, f64::max)
}

/// The greatest KL, over the lines, of another Gaussian from the one at `stop`.
fn greatest_kl(stop: &Stop, other: impl Fn(usize) -> [f64; 5]) -> f64 {
    let kl = |(line, &own): (usize, &[f64; 5])| {
        let white =
            Frame::from_parameters(own).inverse().after(&Frame::from_parameters(other(line)));
        (white.matrix.norm_squared() + white.offset.norm_squared()) / 2.0 - 1.0 - white.log_det()
    };
    stop.gaussians.iter().enumerate().map(kl).fold(0.0, f64::max)
}
