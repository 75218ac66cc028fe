//! A batch of points, and the score ∂ log q/∂θ of each at its fixed place in the data.
//!
//! The layers run once, and leave a trace each. The slope of log q is known at the base, and a sweep
//! over the traces carries it from there towards the data, with each part's derivatives from duals.

use std::ops::Range;

use fearless_simd::{Level, Simd};
use flow_nostd::formulas::for_each_term;
use flow_nostd::{Direction, Real, Vector2, dot};

use super::base::{COMPONENT_WIDTH, mix, weight_gains};
use super::layer::{ScoreSink, TrainableLayer};
use super::network::{Active, CompiledNetwork};
use crate::autodiff::{Dual, Trace, fixed_point};
use crate::geometry::{ConditionalAffine, InputMap, MAX_INPUTS, MAX_TERMS, terms};
use crate::simd::{Block, Lanes, Math, WIDTH, on_lanes};

/// The product of this many determinants cannot leave the range of `f32`.
const RUN: usize = 12;

/// The positions of the inputs at each point of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockInputs {
    pub inputs: [Block; MAX_INPUTS],
    /// The objective's own number for that setting.
    pub setting: Block,
}

impl BlockInputs {
    /// Leaves the terms of the inputs in `all`, and returns their ξ.
    #[inline(always)]
    pub fn load<'a, S: Simd>(
        &self,
        maps: &[InputMap],
        all: &'a mut [Lanes<S>; MAX_TERMS],
    ) -> &'a [Lanes<S>] {
        let (one, count) = (all[0].constant(1.0), maps.len());
        let mut inputs = [one; MAX_INPUTS];
        for ((input, block), map) in inputs.iter_mut().zip(&self.inputs).zip(maps) {
            *input = map.scaled(one.load(block));
        }
        terms(one, &inputs[..count], all);
        &all[1..=count]
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    /// Each point on the base's side of the flow, and on the data's.
    pub(super) base: Vec<[Block; 2]>,
    pub(super) data: Vec<[Block; 2]>,
    pub(super) given: Vec<BlockInputs>,
    pub(super) log_q: Vec<Block>,
    pub(super) log_base: Vec<Block>,
    /// The squared distance from the component that a point belongs to, in its deviations.
    pub(super) distances: Vec<Block>,
    /// The gradient is the sum over points of weight·score.
    pub(super) gradient_weights: Vec<Block>,
    /// The metric is the sum over points of weight·score·scoreᵀ.
    pub(super) metric_weights: Vec<Block>,
    /// A row of `stride` blocks for each parameter.
    pub(super) scores: Vec<Block>,
    /// Where in its draws an objective has got to.
    pub(super) cursor: usize,
}

/// Where one block's scores go, for the parameters of one part.
struct ScoreColumn<'a> {
    scores: &'a mut [Block],
    stride: usize,
    sign: f32,
}

impl<S: Simd> ScoreSink<Lanes<S>> for ScoreColumn<'_> {
    #[inline(always)]
    fn put(&mut self, parameter: usize, score: Lanes<S>) {
        self.scores[parameter * self.stride] = (score * score.constant(self.sign)).block();
    }
}

impl Batch {
    pub(super) fn resize(&mut self, points: usize) {
        let blocks = points / WIDTH;
        for pairs in [&mut self.base, &mut self.data] {
            pairs.resize(blocks, Default::default());
        }
        self.given.resize(blocks, BlockInputs::default());
        let Self { log_q, log_base, distances, gradient_weights, metric_weights, .. } = self;
        for column in [log_q, log_base, distances, gradient_weights, metric_weights] {
            column.resize(blocks, Block::default());
        }
    }

    pub(super) fn blocks(&self) -> usize {
        self.base.len()
    }

    pub(super) fn len(&self) -> usize {
        self.blocks() * WIDTH
    }

    /// One spare block a row keeps the rows from sharing cache sets.
    pub(super) fn stride(&self) -> usize {
        self.blocks() + 1
    }

    /// Fills in the base's side of these blocks, from the data's.
    pub(super) fn pull_back(&mut self, network: &CompiledNetwork, blocks: Range<usize>) {
        on_lanes!(zero => {
            let mut terms = [zero; MAX_TERMS];
            for block in blocks {
                let count = self.given[block].load(&network.affine.maps, &mut terms).len();
                let mut z = network.affine.whitening(&terms).apply(zero.load_point(&self.data[block]));
                for k in 0..network.layers.len() {
                    z = match network.direction {
                        Direction::BaseToData => network.layers[network.layers.len() - 1 - k].layer(zero, &terms[1..=count]).inverse(z).0,
                        Direction::DataToBase => network.layers[k].layer(zero, &terms[1..=count]).forward(z).0,
                    };
                }
                self.base[block] = [z.x.block(), z.y.block()];
            }
        });
    }

    /// Runs the points through `network` the way that its layers go, and scores its `active` parts.
    pub(super) fn run(&mut self, level: Level, network: &CompiledNetwork, active: &Active) {
        let width = TrainableLayer::width(network.affine.inputs());
        let mut rows = vec![None; network.layers.len()];
        for (place, &layer) in active.layers.iter().enumerate() {
            rows[layer] = Some(width * place);
        }
        let base_row = width * active.layers.len();
        let (component_width, mut component_rows) =
            (COMPONENT_WIDTH + network.weight_inputs, vec![None; network.base.len()]);
        for (place, &component) in active.components.iter().enumerate() {
            component_rows[component] = Some(base_row + component_width * place);
        }
        let frame_row = base_row + component_width * active.components.len();
        let map_row = frame_row + 5 * active.terms.len();
        let segments: usize =
            active.maps.iter().map(|&input| network.affine.maps[input].segments()).sum();
        self.scores.resize((map_row + segments) * self.stride(), Block::default());
        on_lanes!(level, zero => self.sweep(zero, network, active, [&rows, &component_rows], [frame_row, map_row]));
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        zero: Lanes<S>,
        network: &CompiledNetwork,
        active: &Active,
        [layer_rows, component_rows]: [&[Option<usize>]; 2],
        [frame_row, map_row]: [usize; 2],
    ) {
        let CompiledNetwork { direction, ref base, ref layers, ref affine, weight_inputs } =
            *network;
        let (runs_to_data, is_scored) =
            (direction == Direction::BaseToData, !self.scores.is_empty());
        let sign = if runs_to_data { -1.0 } else { 1.0 };
        let (mut traces, mut shares) = (vec![Trace::blank(zero); layers.len()], Vec::new());
        let (mut terms, mut gains) = ([zero; MAX_TERMS], Vec::new());
        let mapped = if active.maps.is_empty() { 0 } else { affine.inputs() };
        for block in 0..self.blocks() {
            let count = self.given[block].load(&affine.maps, &mut terms).len();
            let (inputs, whitening) = (&terms[1..=count], affine.whitening(&terms));
            let mut z = match runs_to_data {
                true => zero.load_point(&self.base[block]),
                false => whitening.apply(zero.load_point(&self.data[block])),
            };
            for (trace, layer) in traces.iter_mut().zip(layers) {
                trace.record(&layer.layer(zero, inputs), &mut z);
            }
            let (end, side) = match runs_to_data {
                true => (whitening.undo(z), &mut self.data),
                false => (z, &mut self.base),
            };
            side[block] = [end.x.block(), end.y.block()];

            let z = zero.load_point(&self.base[block]);
            weight_gains(base, &inputs[..weight_inputs], &mut gains);
            let log_base = mix(base, z, 1.0, &gains, &mut shares);
            let (mut slope, mut distance) = (Vector2::new(zero, zero), zero);
            // The derivatives of log q by each input's ξ, which only its map needs.
            let by_inputs = &mut [zero; MAX_INPUTS][..mapped];
            for (k, (gaussian, &share)) in
                base.iter().zip(&shares).enumerate().filter(|_| is_scored)
            {
                let (own, squared) = gaussian.slope(z);
                slope = Vector2::new(own.x.mul_add(share, slope.x), own.y.mul_add(share, slope.y));
                distance = squared.mul_add(share, distance);
                let mut weight = zero.precise(gaussian.weight);
                if let Some(gain) = gains.get(k) {
                    weight = weight * gain.exp();
                    for (sum, &rise) in by_inputs.iter_mut().zip(&gaussian.slopes) {
                        *sum = (share - weight).mul_add(zero.precise(rise), *sum);
                    }
                }
                if let Some(row) = component_rows[k] {
                    let column = &mut self.column(block, row, 1.0);
                    gaussian.scores(z, [share, weight], &inputs[..weight_inputs], column);
                }
            }

            let mut log_det = LogProduct::new(zero);
            for step in 0..layers.len() {
                let k = if runs_to_data { step } else { layers.len() - 1 - step };
                let link = traces[k].link(layers[k].layer(zero, inputs), None);
                log_det.multiply(link.det);
                if !is_scored {
                    continue;
                }
                let partials =
                    if runs_to_data { link.forward(&mut slope) } else { link.backward(&mut slope) };
                layers[k].chain_inputs(&partials, sign, by_inputs);
                if let Some(row) = layer_rows[k] {
                    layers[k].chain(&partials, inputs, &mut self.column(block, row, sign));
                }
            }
            let log_q = log_det.total().mul_add(zero.constant(sign), log_base - whitening.log_det);
            (self.log_q[block], self.log_base[block]) = (log_q.block(), log_base.block());
            self.distances[block] = distance.block();

            let (moved, point) =
                (whitening.variable(), fixed_point(zero.load_point(&self.data[block])));
            let change = dot(fixed_point(slope), moved.apply(point)) - moved.log_det;
            for (place, &k) in active.terms.iter().enumerate() {
                self.column(block, frame_row + 5 * place, 1.0).put_frame(&change, terms[k]);
            }
            if mapped > 0 {
                chain_terms(affine, &change, inputs, by_inputs);
            }
            let mut row = map_row;
            for &input in &active.maps {
                let (map, position) =
                    (&affine.maps[input], zero.load(&self.given[block].inputs[input]));
                for segment in 0..map.segments() {
                    let score = by_inputs[input] * map.derivative(segment, position, inputs[input]);
                    self.column(block, row, 1.0).put(0, score);
                    row += 1;
                }
            }
        }
    }

    #[inline(always)]
    fn column(&mut self, block: usize, first_row: usize, sign: f32) -> ScoreColumn<'_> {
        let stride = self.stride();
        ScoreColumn { scores: &mut self.scores[first_row * stride + block..], stride, sign }
    }
}

/// Carries the derivatives by the frame's parameters on to the inputs, and adds them to `by_inputs`.
#[inline(always)]
fn chain_terms<T: Math>(
    affine: &ConditionalAffine,
    by_frame: &Dual<T, 5>,
    inputs: &[T],
    by_inputs: &mut [T],
) {
    let (zero, mut term) = (by_frame.value.constant(0.0), 0);
    for_each_term(
        &[0, 1, 2, 3][..inputs.len()],
        #[inline(always)]
        |first, second| {
            term += 1;
            let mut by_term = zero;
            for (k, &coefficient) in affine.coefficients[term].iter().enumerate() {
                by_term = by_frame.derivative(k).mul_add(zero.precise(coefficient), by_term);
            }
            let Some(second) = second else { return by_inputs[first] = by_inputs[first] + by_term };
            by_inputs[first] = by_term.mul_add(inputs[second], by_inputs[first]);
            by_inputs[second] = by_term.mul_add(inputs[first], by_inputs[second]);
        },
    );
}

/// The logarithm of a product of determinants, at the cost of few logarithms.
struct LogProduct<T> {
    log: T,
    product: T,
    factors: usize,
}

impl<T: Real> LogProduct<T> {
    #[inline(always)]
    fn new(log: T) -> Self {
        Self { log, product: log.constant(1.0), factors: 0 }
    }

    #[inline(always)]
    fn multiply(&mut self, factor: T) {
        if self.factors == RUN {
            *self = Self::new(self.total());
        }
        (self.product, self.factors) = (self.product * factor, self.factors + 1);
    }

    #[inline(always)]
    fn total(&self) -> T {
        self.log + self.product.ln()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::autodiff::oracle::{self, D, DualNum, Planar, Point};
    use crate::geometry::Frame;
    use crate::model::draft::Component;
    use crate::natural::{Network, Rng};
    use crate::simd::every_level;

    fn whiten([log_x, log_y, slope, x0, y0]: [D; 5], [x, y]: Point) -> Point {
        [(x - x0) / log_x.exp(), (y - y0 - slope * (x - x0)) / log_y.exp()]
    }

    /// Where the test's maps have their knots, and how their segments rise before any step.
    const KNOTS: [f32; 4] = [-1.0, -0.9, 0.5, 1.0];
    const RISES: [f64; 3] = [0.5, 0.2, 1.3];

    fn scaled(position: f64, step: &[D]) -> D {
        let rises: Vec<D> = RISES.iter().zip(step).map(|(&rise, by)| by.exp() * rise).collect();
        let along = 1.5 * (position + 1.0);
        let risen = rises[..along as usize].iter().copied().sum::<D>()
            + rises[along as usize] * along.fract();
        risen / rises.into_iter().sum::<D>() * 2.0 - 1.0
    }

    /// The log-density at `x`, once `step` is added to all of the network's parameters.
    fn log_q(network: &Network, step: &[D], positions: &[f64], x: Point) -> D {
        let (step, of_maps) = step.split_at(step.len() - RISES.len() * positions.len());
        let inputs: Vec<D> = positions
            .iter()
            .zip(of_maps.chunks(RISES.len()))
            .map(|(&at, step)| scaled(at, step))
            .collect();
        let (mut step, n, inputs) = (step.iter().copied(), inputs.len(), &inputs);
        let mut moved = |value: f64| step.next().unwrap() + value;
        let layer = |layer: &TrainableLayer| {
            let (angle, s) = (moved(layer.angle), moved(layer.sharpness).exp());
            let [place, stretch, shear] = [layer.offset, layer.stretch, layer.shear]
                .map(|all| all[..=n].iter().map(|&v| moved(v)).collect::<Vec<_>>());
            let at = |line: &[D]| line[0] + (0..n).map(|k| line[k + 1] * inputs[k]).sum::<D>();
            let share =
                |k: usize| (stretch[k + 1].cosh() + stretch[k + 1].sinh() * inputs[k]) / n as f64;
            let factor = if n == 0 { D::from(1.0) } else { (0..n).map(share).sum() };
            let (d, along) =
                ([angle.cos(), angle.sin()], (stretch[0].exp() * factor - 1.0) * 0.975 / s);
            let u = [along * d[0] - at(&shear) * d[1], along * d[1] + at(&shear) * d[0]];
            Planar { w: [s * d[0], s * d[1]], u, b: -s * at(&place) }
        };
        let layers: Vec<Planar> = network.layers.iter().map(layer).collect();
        let is_mixture = network.base.len() > 1;
        let mut component = |part: &Component| {
            if !is_mixture {
                return [D::from(0.0); 6];
            }
            let mut step = [(); 6].map(|()| moved(0.0));
            step[5] += (0..n).map(|k| moved(part.slopes[k]) * inputs[k]).sum::<D>();
            step
        };
        let steps: Vec<[D; 6]> = network.base.iter().map(&mut component).collect();
        let products = (0..n).flat_map(|i| (i..n).map(move |j| inputs[i] * inputs[j]));
        let mut frame = [D::from(0.0); 5];
        for (k, term) in
            [D::from(1.0)].into_iter().chain(inputs.iter().copied()).chain(products).enumerate()
        {
            for (sum, value) in frame.iter_mut().zip(network.affine.coefficients[k]) {
                *sum += if is_mixture && k == 0 { value.into() } else { moved(value) * term };
            }
        }

        let through = |start: Point| {
            layers.iter().fold((start, D::from(0.0)), |(z, log_det), layer| {
                let (next, det) = layer.forward(z);
                (next, log_det + det.ln())
            })
        };
        let (z, log_det) = if network.direction == Direction::DataToBase {
            through(whiten(frame, x))
        } else {
            let z = layers.iter().rev().fold(whiten(frame, x), |z, layer| layer.inverse(z));
            (z, -through(z).1)
        };
        let (mut density, mut total) = (D::from(0.0), D::from(0.0));
        for (part, [a, b, c, d, e, log_weight]) in network.base.iter().zip(steps) {
            let white = whiten([a, b, c, d, e], whiten(part.frame.parameters().map(D::from), z));
            density += (oracle::log_normal(white) + log_weight - a - b - part.frame.log_det())
                .exp()
                * part.weight;
            total += log_weight.exp() * part.weight;
        }
        (density / total).ln() + log_det - frame[0] - frame[1]
    }

    fn random_network(
        direction: Direction,
        [components, layers, inputs]: [usize; 3],
        rng: &mut Rng,
    ) -> Network {
        let mut number = |reach: f64| rng.random_range(-reach..reach);
        let mut layers = vec![TrainableLayer::default(); layers];
        layers
            .iter_mut()
            .flat_map(|layer| layer.parameters(inputs))
            .for_each(|(at, _)| *at = number(0.8 / (1 + inputs) as f64));
        let map = InputMap::learned(&"a=-1..1".parse().unwrap(), KNOTS.into(), RISES.into());
        let mut affine = ConditionalAffine::identity(&vec![map; inputs]);
        affine.coefficients.as_flattened_mut().fill_with(|| number(0.3));
        let part = |k: usize| Component {
            weight: (2 * k + 1) as f64 / (components * components) as f64,
            frame: Frame::from_parameters([(); 5].map(|()| number(0.8))),
            slopes: [(); 4].map(|()| number(1.0)),
        };
        let base = if components > 1 {
            (0..components).map(part).collect()
        } else {
            vec![Component::STANDARD]
        };
        Network {
            moves_weights: true,
            direction,
            base,
            layers,
            terms: (0..affine.coefficients.len()).collect(),
            affine,
        }
    }

    #[test]
    fn scores_are_the_whole_flows_derivatives() {
        let mut rng = Rng::seed_from_u64(1);
        let sizes = [[1, 0, 0], [1, 1, 0], [1, 19, 0], [3, 0, 0], [4, 5, 0], [1, 4, 1], [2, 3, 4]];
        for (level, size) in every_level().into_iter().flat_map(|l| sizes.map(|size| (l, size))) {
            for direction in [Direction::BaseToData, Direction::DataToBase] {
                let (network, mut batch) =
                    (random_network(direction, size, &mut rng), Batch::default());
                let mut block =
                    |reach: f32| Block([(); WIDTH].map(|()| rng.random_range(-reach..reach)));
                batch.resize(WIDTH);
                (batch.data[0], batch.given[0].inputs) =
                    ([block(2.5), block(2.5)], [(); 4].map(|()| block(1.0)));
                let data = batch.data[0];
                batch.pull_back(&network.compile(), 0..1);
                batch.run(level, &network.compile(), &network.everything());
                for lane in [0, 13, 31] {
                    let x = data.map(|block| D::from(f64::from(block.0[lane])));
                    let inputs = batch.given[0].inputs.map(|block| f64::from(block.0[lane]));
                    let log_q = |step: &[D]| log_q(&network, step, &inputs[..size[2]], x);
                    let scores = batch.scores.iter().step_by(batch.stride());
                    let got: Vec<f64> = scores.map(|block| block.0[lane].into()).collect();
                    oracle::assert_close(&got, &oracle::gradient(&vec![0.0; got.len()], log_q));
                    let value = log_q(&vec![D::from(0.0); got.len()]).re;
                    oracle::assert_close(&[batch.log_q[0].0[lane].into()], &[value]);
                }
            }
        }
    }
}
