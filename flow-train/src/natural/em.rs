//! Splitting and dropping the base's components, by expectation and maximisation.
//!
//! The natural gradient takes short steps. These changes need long ones: a component that is split
//! over two far clusters must shrink a thousandfold.

use std::f64::consts::PI;

use flow_nostd::Real;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::seq::IndexedRandom;

use super::base::{CompiledComponent, MIN_WEIGHT, mix, normalise};
use super::grow_prune::SALIENCY_NOISE;
use super::network::Network;
use super::optimiser::Optimiser;
use crate::geometry::Frame;
use crate::model::draft::Component;
use crate::order;
use crate::simd::{Block, Lanes, WIDTH, on_lanes};

/// The draws that a base is fitted to: this many for each component, within these numbers of batches.
const DRAWS_EACH: usize = 256;
const BATCHES: [usize; 2] = [4, 32];
/// How many more splits than needed are tried.
const CANDIDATES: usize = 10;
/// The iterations that show what a split is worth, and those that settle the whole base after it.
const TRIAL_ITERATIONS: usize = 6;
const ITERATIONS: usize = 8;
/// Among more components than this, losing one disturbs the rest less, and they settle sooner.
const MANY_FOR_EM: usize = 32;
/// A component keeps this many draws' worth of its old shape, so that it cannot collapse onto a few.
const PRIOR_DRAWS: f64 = 1.0;
/// In one iteration a variance shrinks to no less than this share, which `f32` sums can resolve.
const LEAST_VARIANCE: f64 = 1e-3;
/// An energy's draws come round again, so a spare component would close in on one or two, a little
/// at each iteration. To shrink it needs this many for each component of the base, or the most here.
const TO_SHRINK: [f64; 2] = [0.25, 40.0];

/// A point is one of a component's own if that has more than this share of it.
const OWN_SHARE: f32 = 0.01;
/// The share of splits that are side by side. The rest put a narrow Gaussian within the old one.
const SIDE_BY_SIDE: f64 = 0.6;
/// Two halves this wide and this far out keep the variance of the whole, as twice its square is 1.
const HALF: f64 = 0.7;
/// A narrow Gaussian starts with this share of the weight, and a log-width down to this.
const NARROW_WEIGHT: f64 = 0.3;
const NARROWEST: f64 = -2.5;

/// Fresh seeds are chosen among this many points for each, and each is the best of this many.
const SEEDS_EACH: usize = 16;
const SEED_TRIALS: usize = 5;

/// Weighted points on the base's side of a flow.
struct WeightedPoints {
    points: Vec<[Block; 2]>,
    masses: Vec<Block>,
    /// A component with less mass than this does not shrink.
    to_shrink: f64,
}

impl WeightedPoints {
    /// One iteration. Returns the log-likelihood of the points before it.
    fn em_step(&self, base: &mut [Component]) -> f64 {
        let gaussians: Vec<_> = base.iter().map(CompiledComponent::new).collect();
        let log_likelihood = on_lanes!(zero => {
            let (mut sums, mut shares, mut total) = (vec![[zero; 6]; base.len()], Vec::new(), zero);
            for (point, mass) in self.points.iter().zip(&self.masses) {
                let (z, mass) = (zero.load_point(point), zero.load(mass));
                total = mix(&gaussians, z, 1.0, &[], &mut shares).mul_add(mass, total);
                for ((sums, gaussian), &share) in sums.iter_mut().zip(&gaussians).zip(&shares) {
                    let (white, mass) = (gaussian.whitening.lift(zero).apply(z), mass * share);
                    let (x, y) = (mass * white.x, mass * white.y);
                    for (sum, moment) in sums.iter_mut().zip([mass, x, y, x * white.x, x * white.y, y * white.y]) {
                        *sum = *sum + moment;
                    }
                }
            }
            for (component, sums) in base.iter_mut().zip(&sums) {
                let mut moments = [0.0; 6];
                for (moment, sum) in moments.iter_mut().zip(sums) {
                    *moment = sum.sum().into();
                }
                let least = if moments[0] < self.to_shrink { 1.0 } else { LEAST_VARIANCE };
                component.match_moments(moments, least);
            }
            total.sum()
        });
        normalise(base);
        log_likelihood.into()
    }

    fn run_em(&self, base: &mut [Component], iterations: usize) -> f64 {
        (0..iterations).fold(0.0, |_, _| self.em_step(base))
    }

    /// Each component's share of each point.
    fn shares(&self, base: &[Component]) -> Vec<Vec<Block>> {
        let gaussians: Vec<_> = base.iter().map(CompiledComponent::new).collect();
        let mut all = vec![Vec::with_capacity(self.points.len()); base.len()];
        on_lanes!(zero => {
            let mut shares = Vec::new();
            for point in &self.points {
                mix(&gaussians, zero.load_point(point), 1.0, &[], &mut shares);
                for (all, share) in all.iter_mut().zip(&shares) {
                    all.push(share.block());
                }
            }
        });
        all
    }

    /// The nats a point that would be lost without each component, if the rest did not move.
    fn saliencies(&self, base: &[Component]) -> Vec<f64> {
        // Keeps the loss finite at a point that only one component reaches.
        const WHOLE: f32 = 1.0 + 1e-4;
        let gaussians: Vec<_> = base.iter().map(CompiledComponent::new).collect();
        let count = (self.points.len() * WIDTH) as f64;
        on_lanes!(zero => {
            let (mut sums, mut shares) = (vec![zero; base.len()], Vec::new());
            for point in &self.points {
                mix(&gaussians, zero.load_point(point), 1.0, &[], &mut shares);
                for (sum, &share) in sums.iter_mut().zip(&shares) {
                    *sum = *sum - (zero.constant(WHOLE) - share).ln();
                }
            }
            let saliency = |(sum, part): (&Lanes<_>, &Component)| f64::from(sum.sum()) / count + (f64::from(WHOLE) - part.weight).ln();
            sums.iter().zip(base).map(saliency).collect()
        })
    }

    /// The points of which a component has more than a trace, weighted by its `shares`.
    fn part(&self, shares: &[Block]) -> Self {
        let (mut part, mut count) = (Self { points: Vec::new(), masses: Vec::new(), ..*self }, 0);
        for ([x, y], shares) in self.points.iter().zip(shares) {
            for k in (0..WIDTH).filter(|&k| shares.0[k] > OWN_SHARE) {
                let (block, lane) = (count / WIDTH, count % WIDTH);
                if lane == 0 {
                    part.points.push([Block([x.0[k]; WIDTH]), Block([y.0[k]; WIDTH])]);
                    part.masses.push(Block::default());
                }
                let [own_x, own_y] = &mut part.points[block];
                (own_x.0[lane], own_y.0[lane], part.masses[block].0[lane]) =
                    (x.0[k], y.0[k], shares.0[k]);
                count += 1;
            }
        }
        part
    }
}

impl Component {
    /// Takes the weight and shape of points with these sums of 1, x, y, x², xy and y², in its own
    /// white units, in which no variance falls below `least`.
    fn match_moments(&mut self, [mass, x, y, xx, xy, yy]: [f64; 6], least: f64) {
        let [x, y, xx, xy, yy] =
            [x, y, xx + PRIOR_DRAWS, xy, yy + PRIOR_DRAWS].map(|sum| sum / (mass + PRIOR_DRAWS));
        let width = (xx - x * x).max(least).sqrt();
        let shear = (xy - x * y) / width;
        let height = (yy - y * y - shear * shear).max(least).sqrt();
        if (width * height * shear).is_finite() {
            *self = Self {
                weight: mass.max(MIN_WEIGHT),
                frame: self.frame.after(&Frame::new([width, height], shear, [x, y])),
                ..*self
            };
        }
    }
}

impl Optimiser<'_> {
    /// Splits up to `count` components in two: of many ways, those that promise most.
    pub fn split(&mut self, network: &mut Network, count: usize) {
        let draws = self.base_draws(network);
        let (shares, base) = (draws.shares(&network.base), &mut network.base);
        let owners: Vec<usize> = (0..base.len()).collect();
        let mut trials = Vec::new();
        for _ in 0..CANDIDATES + 2 * count {
            // A light component may well be the one that spans several clusters.
            let &k = owners.choose_weighted(self.rng, |&k| base[k].weight.sqrt()).unwrap_or(&0);
            let (part, mut whole) =
                (draws.part(&shares[k]), [Component { weight: 1.0, ..base[k] }]);
            let before = part.run_em(&mut whole, 2);
            let mut halves = self.halves(&whole[0].frame, &part);
            trials.push((part.run_em(&mut halves, TRIAL_ITERATIONS) - before, k, halves));
        }
        order::sort_by_key(&mut trials, |(gain, ..)| -gain);
        let mut done = Vec::new();
        for (_, k, halves) in trials {
            if done.len() < count && !done.contains(&k) {
                let [first, second] = halves.map(|half| Component {
                    weight: half.weight * base[k].weight,
                    frame: half.frame,
                    ..base[k]
                });
                base[k] = first;
                base.push(second);
                done.push(k);
            }
        }
        draws.run_em(base, ITERATIONS);
    }

    /// Replaces the base with one of as many components from fresh seeds, if that is likelier. Splits
    /// alone make slow work of many like clusters, since no one split there gains much.
    pub fn reseed(&mut self, network: &mut Network) {
        let draws = self.base_draws(network);
        let centres = self.spread_centres(&draws, network.base.len());
        let component = |centre: &[f32; 2]| {
            let gaps = centres.iter().map(|other| squared_distance(centre, other));
            let gap = gaps.filter(|&gap| gap > 0.0).fold(1.0, f32::min).sqrt();
            let frame = Frame::new([f64::from(gap) / 3.0; 2], 0.0, centre.map(f64::from));
            Component { weight: 1.0 / centres.len() as f64, frame, ..Component::STANDARD }
        };
        let mut fresh: Vec<_> = centres.iter().map(component).collect();
        if draws.run_em(&mut fresh, ITERATIONS) > draws.em_step(&mut network.base) {
            network.base = fresh;
        }
    }

    /// `count` of the points that lie well apart, by greedy k-means++.
    fn spread_centres(&mut self, draws: &WeightedPoints, count: usize) -> Vec<[f32; 2]> {
        let blocks = draws.points.iter().take((SEEDS_EACH * count).div_ceil(WIDTH));
        let points: Vec<_> =
            blocks.flat_map(|[x, y]| x.0.into_iter().zip(y.0).map(<[f32; 2]>::from)).collect();
        let (mut centres, mut nearest) = (Vec::new(), vec![f32::MAX.sqrt(); points.len()]);
        while centres.len() < count {
            let odds = WeightedIndex::new(&nearest).ok();
            let trial = |_| {
                let centre = points[odds.as_ref().map_or(0, |odds| self.rng.sample(odds))];
                let gaps = points
                    .iter()
                    .zip(&nearest)
                    .map(|(point, &old)| squared_distance(point, &centre).min(old));
                let gaps: Vec<f32> = gaps.collect();
                (gaps.iter().sum::<f32>(), centre, gaps)
            };
            let Some((_, centre, gaps)) =
                (0..SEED_TRIALS).map(trial).min_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            centres.push(centre);
            nearest = gaps;
        }
        centres
    }

    /// Drops a component that the others can make up for.
    pub fn merge(&mut self, network: &mut Network) {
        let draws = self.base_draws(network);
        let blurred = (draws.saliencies(&network.base).into_iter())
            .map(|saliency| saliency * (SALIENCY_NOISE * self.rng.random::<f64>()).exp());
        let weakest = blurred.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(k, _)| k);
        network.base.remove(weakest);
        let iterations = (ITERATIONS * MANY_FOR_EM / network.base.len().max(MANY_FOR_EM)).max(1);
        draws.run_em(&mut network.base, iterations);
    }

    /// Moves the base's components to where the draws are now.
    pub fn refit_base(&mut self, network: &mut Network, iterations: usize) {
        if network.base.len() > 1 {
            self.base_draws(network).run_em(&mut network.base, iterations);
        }
    }

    /// The target's next draws, on the base's side.
    fn base_draws(&mut self, network: &Network) -> WeightedPoints {
        let [least, most] = BATCHES.map(|batches| batches * self.objective.tuning().batch);
        self.batch.resize((DRAWS_EACH * network.base.len()).clamp(least, most));
        let blocks = self.batch.blocks();
        self.objective.draws().next(self.batch, 0..blocks);
        self.batch.pull_back(&network.compile(), 0..blocks);
        let (points, masses) = (self.batch.base.clone(), vec![Block([1.0; WIDTH]); blocks]);
        // Rows are blurred afresh each time, and a few of them can be a state.
        let each = if self.objective.tuning().is_data() { 0.0 } else { TO_SHRINK[0] };
        WeightedPoints {
            points,
            masses,
            to_shrink: TO_SHRINK[1].min(each * network.base.len() as f64),
        }
    }

    /// A random start for the two parts of a Gaussian: side by side, or a narrow one within it.
    fn halves(&mut self, whole: &Frame, part: &WeightedPoints) -> [Component; 2] {
        let within = |weight, inner: Frame| Component {
            weight,
            frame: whole.after(&inner),
            ..Component::STANDARD
        };
        if self.rng.random_bool(SIDE_BY_SIDE) || part.points.is_empty() {
            let (sin, cos) = self.rng.random_range(0.0..PI).sin_cos();
            return [-HALF, HALF]
                .map(|by| within(0.5, Frame::new([HALF; 2], 0.0, [by * cos, by * sin])));
        }
        let point =
            part.points[self.rng.random_range(0..part.points.len())].map(|at| at.0[0].into());
        let scale = [(); 2].map(|()| self.rng.random_range(NARROWEST..0.0).exp());
        [
            within(1.0 - NARROW_WEIGHT, Frame::IDENTITY),
            within(NARROW_WEIGHT, Frame::new(scale, 0.0, whole.inverse().apply(point))),
        ]
    }
}

fn squared_distance(a: &[f32; 2], b: &[f32; 2]) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}
