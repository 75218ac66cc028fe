//! What an engineer would use instead of a flow: the smallest Gaussian mixture, and the smallest
//! alias table, that come within some KL(q‖p) of an energy. Nothing here comes from the trainer.

use std::f64::consts::TAU;

use flow_nostd::file::{self, Header, Section};
use flow_nostd::{Affine, Direction};
use flow_train::{Energy, Model, Sample};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Weight, μ₁, μ₂, σ₁, σ₂ and k, as in a model file.
type Gaussian = [f64; 6];

/// The grid covers ±`REACH` each way, with this many cells a side.
const CELLS: usize = 2400;
const REACH: f64 = 24.0;
/// EM takes the best of several starts, on this many weighted points.
const POINTS: usize = 8000;
const STARTS: u64 = 4;
const STEPS: usize = 400;

/// An energy, and its mass in each cell of a fine grid.
pub struct Truth<'a> {
    energy: &'a dyn Energy,
    log_z: f64,
    masses: Vec<f64>,
}

fn centre(cell: usize) -> [f64; 2] {
    [cell / CELLS, cell % CELLS].map(|i| ((i as f64 + 0.5) / CELLS as f64 * 2.0 - 1.0) * REACH)
}

impl<'a> Truth<'a> {
    /// For an energy whose mass lies within the grid.
    pub fn new(energy: &'a dyn Energy) -> Self {
        let mut masses = energy.evaluate(&(0..CELLS * CELLS).map(centre).collect::<Vec<_>>());
        masses.iter_mut().for_each(|energy| *energy = (-*energy).exp());
        let total: f64 = masses.iter().sum();
        masses.iter_mut().for_each(|mass| *mass /= total);
        Self { energy, log_z: (total * (2.0 * REACH / CELLS as f64).powi(2)).ln(), masses }
    }

    /// KL(model‖target), from 400,000 samples.
    pub fn kl(&self, model: &Model) -> f64 {
        let mut samples = vec![Sample::default(); 400_000];
        model.sampler(1).fill(&mut samples);
        let points: Vec<_> = samples.iter().map(|sample| sample.point.cast().into()).collect();
        let pairs = samples.iter().zip(self.energy.evaluate(&points));
        let total: f64 = pairs.map(|(sample, energy)| f64::from(sample.log_prob) + energy).sum();
        total / samples.len() as f64 + self.log_z
    }

    /// The mixture with the fewest Gaussians, up to 64, that EM brings within `kl`. Failing that,
    /// the one with 64.
    pub fn mixture(&self, kl: f64) -> Model {
        let points = self.weighted_points();
        let fit = |count: usize| {
            let fits = (0..STARTS).map(|seed| encode(&em(&points, count, seed)));
            fits.map(|model| (self.kl(&model), model)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
        };
        let (mut too_few, mut enough, mut best) = (1, 4, fit(4));
        while best.0 > kl && enough < 64 {
            (too_few, enough, best) = (enough, 2 * enough, fit(2 * enough));
        }
        while best.0 <= kl && enough - too_few > 1 {
            let middle = (too_few + enough) / 2;
            match fit(middle) {
                found if found.0 <= kl => (enough, best) = (middle, found),
                _ => too_few = middle,
            }
        }
        best.1
    }

    /// Points spread by the root of the mass, so that they reach into the tails.
    fn weighted_points(&self) -> Vec<([f64; 2], f64)> {
        let spacing = self.masses.iter().map(|mass| mass.sqrt()).sum::<f64>() / POINTS as f64;
        let (mut points, mut due) = (Vec::new(), spacing / 2.0);
        // Going tile by tile spreads them evenly both ways.
        let tiles = (0..CELLS).step_by(8).flat_map(|x| (0..CELLS).step_by(8).map(move |y| (x, y)));
        for cell in tiles.flat_map(|(x, y)| (0..64).map(move |i| (x + i / 8) * CELLS + y + i % 8)) {
            due -= self.masses[cell].sqrt();
            while due < 0.0 {
                points.push((centre(cell), self.masses[cell].sqrt() * spacing));
                due += spacing;
            }
        }
        points
    }

    /// The cells a side of the coarsest even grid that is within `kl`, if one of up to 512 is.
    /// It spans all but a tenth of `kl` of the mass.
    pub fn alias_side(&self, kl: f64) -> Option<usize> {
        let span = |axis: usize| {
            let mut marginal = vec![0.0; CELLS];
            for (cell, mass) in self.masses.iter().enumerate() {
                marginal[[cell / CELLS, cell % CELLS][axis]] += mass;
            }
            let below =
                marginal.iter().scan(0.0, |sum, mass| Some(std::mem::replace(sum, *sum + mass)));
            let inside =
                below.enumerate().filter(|(_, below)| (below - 0.5).abs() < 0.5 - kl / 40.0);
            let edges: Vec<_> = inside.map(|(i, _)| centre(i)[1]).collect();
            [edges[0], edges[edges.len() - 1]]
        };
        let spans = [span(0), span(1)];
        let sides = std::iter::successors(Some(16), |side| Some(side + side / 16));
        sides.take_while(|&side| side <= 512).find(|&side| self.alias_kl(spans, side) <= kl)
    }

    /// The best table gives each cell e^(−its mean energy), and its KL is what that leaves of Z.
    fn alias_kl(&self, spans: [[f64; 2]; 2], side: usize) -> f64 {
        let [width, height] = spans.map(|[from, to]| (to - from) / side as f64);
        // Gauss's two-point rule, each way.
        let node = |i: usize| (i / 2) as f64 + 0.5 + [-1.0, 1.0][i % 2] / 12f64.sqrt();
        let nodes = (0..side * side).flat_map(|cell| {
            (0..4).map(move |k| [2 * (cell / side) + k / 2, 2 * (cell % side) + k % 2].map(node))
        });
        let points: Vec<_> =
            nodes.map(|[x, y]| [spans[0][0] + x * width, spans[1][0] + y * height]).collect();
        let energies = self.energy.evaluate(&points);
        let total: f64 =
            energies.chunks(4).map(|cell| (-cell.iter().sum::<f64>() / 4.0).exp()).sum();
        self.log_z - (total * width * height).ln()
    }
}

/// Expectation-maximisation, from centres that k-means++ chooses.
fn em(points: &[([f64; 2], f64)], count: usize, seed: u64) -> Vec<Gaussian> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut nearest = vec![(1e6, 0); points.len()];
    for k in 0..count {
        let odds = || points.iter().zip(&nearest).map(|((_, mass), (distance, _))| mass * distance);
        let mut left = rng.random::<f64>() * odds().sum::<f64>();
        let chosen = odds().position(|odds| {
            left -= odds;
            left <= 0.0
        });
        let ([x, y], _) = points[chosen.unwrap_or(0)];
        for ((point, _), nearest) in points.iter().zip(&mut nearest) {
            let distance = (point[0] - x).powi(2) + (point[1] - y).powi(2);
            *nearest = if distance < nearest.0 { (distance, k) } else { *nearest };
        }
    }
    let add = |moments: &mut [f64; 6], [x, y]: [f64; 2], mass: f64| {
        let features = [1.0, x, y, x * x, x * y, y * y];
        moments.iter_mut().zip(features).for_each(|(sum, feature)| *sum += mass * feature);
    };
    let mut moments = vec![[0.0; 6]; count];
    points
        .iter()
        .zip(nearest)
        .for_each(|(&(point, mass), (_, k))| add(&mut moments[k], point, mass));
    let mut shares = vec![0.0; count];
    for _ in 0..STEPS {
        let ready = |[weight, x, y, first, second, shear]: Gaussian| {
            [(weight / (first * second * TAU)).ln(), x, y, 1.0 / first, 1.0 / second, shear]
        };
        let gaussians: Vec<_> = moments.iter().map(gaussian).map(ready).collect();
        moments.fill([0.0; 6]);
        for &(point, mass) in points {
            for (share, [peak, x, y, across, up, shear]) in shares.iter_mut().zip(&gaussians) {
                let (dx, dy) = (point[0] - x, point[1] - y);
                *share = peak - 0.5 * ((dx * across).powi(2) + ((dy - shear * dx) * up).powi(2));
            }
            let best = shares.iter().copied().fold(f64::MIN, f64::max);
            shares
                .iter_mut()
                .for_each(|s| *s = if *s > best - 12.0 { (*s - best).exp() } else { 0.0 });
            let unit = mass / shares.iter().sum::<f64>();
            for (moments, share) in moments.iter_mut().zip(&shares).filter(|(_, s)| **s > 0.0) {
                add(moments, point, unit * share);
            }
        }
    }
    moments.iter().map(gaussian).collect()
}

/// The Gaussian with these sums of 1, x, y, x², xy and y².
fn gaussian(moments: &[f64; 6]) -> Gaussian {
    const FLOOR: f64 = 1e-6;
    let weight = moments[0].max(1e-15);
    let [_, x, y, xx, xy, yy] = moments.map(|sum| sum / weight);
    let (xx, xy, yy) = (xx - x * x + FLOOR, xy - x * y, yy - y * y + FLOOR);
    [weight, x, y, xx.sqrt(), (yy - xy * xy / xx).sqrt(), xy / xx]
}

fn encode(gaussians: &[Gaussian]) -> Model {
    let total: f64 = gaussians.iter().map(|gaussian| gaussian[0]).sum();
    let numbers = gaussians.iter().flat_map(|&[w, x, y, a, b, k]| [w / total, x, y, a, b, k]);
    let bytes: Vec<_> = numbers.flat_map(|number| (number as f32).to_le_bytes()).collect();
    let (direction, affine) = (Direction::BaseToData, Affine::IDENTITY);
    let header = Header { direction, affine, threshold: 0.0, names: [b"x", b"y"], view: [0.0; 4] };
    let (base, buffer) = (Section { tag: file::tag::BASE, bytes: &bytes }, &mut [0; 2048]);
    Model::from_bytes(file::encode_with(&header, &[], &[base], buffer).unwrap()).unwrap()
}

/// The mixture in the standard units that the rival's firmware takes: all within ±8.
pub fn standardised(mixture: &Model) -> Model {
    let mut gaussians = mixture.gaussians();
    let total: f32 = gaussians.iter().map(|g| g.weight).sum();
    for axis in 0..2 {
        let centre: f32 = gaussians.iter().map(|g| g.weight / total * g.mean[axis]).sum();
        gaussians.iter_mut().for_each(|g| g.mean[axis] -= centre);
    }
    let scale = |reach: fn(&flow_train::Gaussian) -> f32| {
        f64::from(8.0 / gaussians.iter().map(reach).fold(0.0, f32::max))
    };
    let across = scale(|g| g.mean[0].abs() + 4.0 * g.sigma[0]);
    let up = scale(|g| g.mean[1].abs() + 4.0 * g.sigma[1].hypot(g.shear * g.sigma[0]));
    let rescale = |g: &flow_train::Gaussian| {
        let [w, x, y, a, b, k] =
            [g.weight, g.mean[0], g.mean[1], g.sigma[0], g.sigma[1], g.shear].map(f64::from);
        [w, x * across, y * up, a * across, b * up, k * up / across]
    };
    encode(&gaussians.iter().map(rescale).collect::<Vec<_>>())
}
