//! What a formula's own parts say of where an input may matter most.

use super::program::{Node, Program};
use crate::geometry::Setting;

/// The values that are tried at once, and how often the search then closes in on a minimum.
const GRID: usize = 256;
const ZOOMS: usize = 4;
/// The most parts that are looked at, and the most landmarks. A wave could have any number.
const MAX_PARTS: usize = 64;
const MAX_LANDMARKS: usize = 16;

impl Program {
    /// The values of one input, inside `range`, at which some part that reads the inputs alone comes
    /// nearest to zero. That is where a divisor peaks, `abs` has its kink, and a narrow bump lies.
    pub(super) fn landmarks(&self, input: usize, range: [f64; 2], others: &Setting) -> Vec<f64> {
        let mut landmarks: Vec<f64> = Vec::new();
        let resolution = (range[1] - range[0]) * f64::from(f32::EPSILON);
        for part in self.parts_of_input(input).take(MAX_PARTS) {
            let minima = |[from, to]: [f64; 2]| {
                let value = |k: usize| from + (to - from) * k as f64 / GRID as f64;
                let mut settings = vec![*others; GRID + 1];
                settings.iter_mut().enumerate().for_each(|(k, at)| at[input] = value(k));
                let sizes = part.evaluate(&[[0.0; 2]; GRID + 1], &settings);
                let is_minimum = |&k: &usize| {
                    sizes[k].abs() < sizes[k - 1].abs() && sizes[k].abs() <= sizes[k + 1].abs()
                };
                (1..GRID)
                    .filter(is_minimum)
                    .map(|k| [value(k - 1), value(k + 1)])
                    .collect::<Vec<_>>()
            };
            // The outermost steps are searched again, as a minimum there has no neighbour outside.
            let step = (range[1] - range[0]) / GRID as f64;
            let spans = [range, [range[0], range[0] + step], [range[1] - step, range[1]]];
            for mut bracket in spans.into_iter().flat_map(minima).take(MAX_LANDMARKS) {
                for _ in 0..ZOOMS {
                    bracket = minima(bracket).first().copied().unwrap_or(bracket);
                }
                let place = bracket[0].midpoint(bracket[1]);
                if landmarks.iter().all(|known| (known - place).abs() > resolution) {
                    landmarks.push(place);
                }
            }
        }
        landmarks.truncate(MAX_LANDMARKS);
        landmarks
    }

    /// The parts that read this input, and neither x nor y.
    fn parts_of_input(&self, input: usize) -> impl Iterator<Item = Self> {
        const COORDINATES: u8 = 0b11;
        // For each node, a bit for each of x, y and the inputs that it reads.
        let mut reads: Vec<u8> = Vec::new();
        for &node in &self.nodes {
            reads.push(match node {
                Node::Input(index) => 1 << index,
                Node::Constant(_) => 0,
                Node::Apply(_, a, b) => reads[a] | reads[b],
            });
        }
        let own = 1 << (2 + input);
        let slots = (0..reads.len()).filter(move |&slot| reads[slot] & (COORDINATES | own) == own);
        slots.map(|result| Self { nodes: self.nodes[..=result].to_vec(), result })
    }
}
