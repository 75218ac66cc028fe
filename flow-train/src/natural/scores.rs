//! A batch of points, and the score ∂ log q/∂θ of each at its fixed place in the data.

use fearless_simd::{Level, Simd};
use flow_nostd::{Direction, Real, Vector2, base_log_prob};

use super::Compiled;
use super::network::chain;
use crate::autodiff::{Partials, Trace};
use crate::geometry::Frame;
use crate::simd::{Block, Lanes, WIDTH, on_lanes};

/// The product of this many determinants cannot leave the range of `f32`.
const RUN: usize = 12;

#[derive(Default)]
pub(crate) struct Batch {
    /// The points that enter the first layer.
    pub inputs: Vec<[Block; 2]>,
    /// The points that leave the affine map.
    pub outputs: Vec<[Block; 2]>,
    pub log_q: Vec<Block>,
    /// The gradient is the sum over points of pull·score.
    pub pulls: Vec<Block>,
    /// The metric is the sum over points of weight·score·scoreᵀ.
    pub weights: Vec<Block>,
    /// A row of `stride` blocks for each parameter.
    pub scores: Vec<Block>,
    /// Where in its data an objective has got to.
    pub cursor: usize,
}

impl Batch {
    pub fn resize(&mut self, points: usize) {
        let blocks = points / WIDTH;
        for pairs in [&mut self.inputs, &mut self.outputs] {
            pairs.resize(blocks, Default::default());
        }
        for column in [&mut self.log_q, &mut self.pulls, &mut self.weights] {
            column.resize(blocks, Block::default());
        }
    }

    pub fn len(&self) -> usize {
        self.inputs.len() * WIDTH
    }

    /// One spare block a row keeps the rows from sharing cache sets.
    pub fn stride(&self) -> usize {
        self.inputs.len() + 1
    }

    /// Runs the inputs through `network`, and scores its `active` layers and its affine map.
    pub fn run(&mut self, level: Level, network: &Compiled, active: &[usize]) {
        self.scores.resize(5 * (active.len() + 1) * self.stride(), Block::default());
        let mut rows = vec![None; network.layers.len()];
        for (place, &layer) in active.iter().enumerate() {
            rows[layer] = Some(5 * place);
        }
        on_lanes!(level, zero => self.sweep(zero, network, &rows, 5 * active.len()));
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        zero: Lanes<S>,
        network: &Compiled,
        rows: &[Option<usize>],
        affine_row: usize,
    ) {
        let Compiled { direction, ref layers, ref affine, .. } = *network;
        let (inverse, affine_log_det) = (affine.inverse(), zero.constant(affine.log_det() as f32));
        let mut traces = Vec::with_capacity(layers.len());
        for block in 0..self.inputs.len() {
            let input = zero.load_point(&self.inputs[block]);
            let mut z = input;
            traces.clear();
            for layer in layers {
                traces.push(Trace::new(&layer.lift(zero), &mut z));
            }
            let output = affine.apply_on(z);
            self.outputs[block] = [output.x.block(), output.y.block()];

            // The slope of log q is known at the base, and is carried from there towards the data.
            let mut log_det = LogProduct::new(affine_log_det);
            match direction {
                Direction::BaseToData => {
                    let mut slope = Vector2::new(-input.x, -input.y);
                    for (k, trace) in traces.iter().enumerate() {
                        let link = trace.link(layers[k].lift(zero), None);
                        log_det.multiply(link.det);
                        self.store_layer(
                            block,
                            rows[k],
                            link.forward(&mut slope),
                            network,
                            k,
                            -1.0,
                        );
                    }
                    self.store(
                        block,
                        affine_row,
                        affine_scores(affine, z, transposed(&inverse, slope)),
                        -1.0,
                    );
                    self.log_q[block] = (base_log_prob(input) - log_det.total()).block();
                }
                Direction::DataToBase => {
                    let slope = Vector2::new(-output.x, -output.y);
                    self.store(block, affine_row, affine_scores(affine, z, slope), 1.0);
                    let mut slope = transposed(affine, slope);
                    for (k, trace) in traces.iter().enumerate().rev() {
                        let link = trace.link(layers[k].lift(zero), None);
                        log_det.multiply(link.det);
                        self.store_layer(
                            block,
                            rows[k],
                            link.backward(&mut slope),
                            network,
                            k,
                            1.0,
                        );
                    }
                    self.log_q[block] = (base_log_prob(output) + log_det.total()).block();
                }
            }
        }
    }

    #[inline(always)]
    fn store_layer<S: Simd>(
        &mut self,
        block: usize,
        row: Option<usize>,
        partials: Partials<Lanes<S>>,
        network: &Compiled,
        layer: usize,
        sign: f32,
    ) {
        if let Some(row) = row {
            self.store(block, row, chain(partials, &network.jacobians[layer]), sign);
        }
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, block: usize, first_row: usize, scores: [Lanes<S>; 5], sign: f32) {
        let stride = self.stride();
        for (k, score) in scores.iter().enumerate() {
            self.scores[(first_row + k) * stride + block] = (*score * score.constant(sign)).block();
        }
    }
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

/// The affine map's counterpart of a layer's partials, given its input and its output's slope.
#[inline(always)]
fn affine_scores<T: Real>(affine: &Frame, z: Vector2<T>, slope: Vector2<T>) -> [T; 5] {
    let one = z.x.constant(1.0);
    [
        (slope.x * z.x).mul_add(one.constant(affine.matrix.m11 as f32), one),
        (slope.y * z.y).mul_add(one.constant(affine.matrix.m22 as f32), one),
        slope.y * z.x,
        slope.x,
        slope.y,
    ]
}

/// The transpose of the frame's matrix, times `v`.
#[inline(always)]
fn transposed<T: Real>(frame: &Frame, v: Vector2<T>) -> Vector2<T> {
    let m = frame.matrix.cast::<f32>();
    Vector2::new(
        v.x.mul_add(v.x.constant(m.m11), v.y * v.x.constant(m.m21)),
        v.y * v.x.constant(m.m22),
    )
}

#[cfg(test)]
mod tests {
    use proptest::array::uniform5;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::autodiff::oracle::{self, D, DualNum, Planar, Point};
    use crate::natural::Network;
    use crate::simd::every_level;

    fn log_q(parameters: &[D], direction: Direction, x: Point) -> D {
        let layer = |&[angle, place, sharpness, stretch, slide]: &[D; 5]| {
            let (d, s) = ([angle.cos(), angle.sin()], sharpness.exp());
            let along = stretch.exp_m1() * 0.975 / s;
            Planar {
                w: [s * d[0], s * d[1]],
                u: [along * d[0] - slide * d[1], along * d[1] + slide * d[0]],
                b: -s * place,
            }
        };
        let (&[log_x, log_y, shear, x0, y0], bends) =
            parameters.as_chunks().0.split_last().unwrap();
        let through = |input: Point| {
            bends.iter().map(layer).fold((input, log_x + log_y), |(z, log_det), layer| {
                let (next, det) = layer.forward(z);
                (next, log_det + det.ln())
            })
        };
        if direction == Direction::DataToBase {
            let (z, log_det) = through(x);
            return oracle::log_normal([
                log_x.exp() * z[0] + x0,
                shear * z[0] + log_y.exp() * z[1] + y0,
            ]) + log_det;
        }
        let first = (x[0] - x0) / log_x.exp();
        let base = bends
            .iter()
            .rev()
            .map(layer)
            .fold([first, (x[1] - y0 - shear * first) / log_y.exp()], |z, layer| layer.inverse(z));
        oracle::log_normal(base) - through(base).1
    }

    proptest! {
        #![proptest_config(oracle::seeded())]

        #[test]
        fn scores_are_the_whole_flows_derivatives(rows in vec(uniform5(-0.8..0.8), 2..20), inputs: [[i8; WIDTH]; 2]) {
            let (&affine, bends) = rows.split_last().unwrap();
            for (level, direction) in every_level().into_iter().flat_map(|l| [(l, Direction::BaseToData), (l, Direction::DataToBase)]) {
                let mut batch = Batch::default();
                batch.resize(WIDTH);
                batch.inputs[0] = inputs.map(|values| Block(values.map(|value| f32::from(value) / 50.0)));
                let network = Network { direction, bends: bends.to_vec(), affine };
                batch.run(level, &network.compile(), &(0..bends.len()).collect::<Vec<_>>());
                for lane in [0, 13, 31] {
                    let data = if direction == Direction::BaseToData { batch.outputs[0] } else { batch.inputs[0] };
                    let x = data.map(|block| D::from(f64::from(block.0[lane])));
                    let got: Vec<f64> = batch.scores.iter().step_by(batch.stride()).map(|block| block.0[lane].into()).collect();
                    oracle::assert_close(&got, &oracle::gradient(rows.as_flattened(), |p| log_q(p, direction, x)));
                    let value = log_q(&rows.as_flattened().iter().map(|&p| D::from(p)).collect::<Vec<_>>(), direction, x);
                    oracle::assert_close(&[batch.log_q[0].0[lane].into()], &[value.re]);
                }
            }
        }
    }
}
