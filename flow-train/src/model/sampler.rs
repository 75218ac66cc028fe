//! Sampling and scoring many points at once, on SIMD lanes.

use flow_nostd::{Flow, MAX_LAYERS, Sample, Vector2};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::Model;
use crate::simd::{Block, Noise, WIDTH, on_lanes};

/// A stream of samples from a model. A seed gives one stream, however it is cut into batches.
#[derive(Clone, Debug)]
pub struct Sampler<'a> {
    flow: &'a Flow<MAX_LAYERS>,
    noise: Noise,
    /// Picks the Gaussians, if the base is a mixture.
    choices: Option<Xoshiro256PlusPlus>,
    /// Drawn with the last batch, but not yet handed out.
    spare: Vec<Sample>,
}

impl Model {
    /// Starts a stream of samples. Like [`flow`](Self::flow), it panics if the model has inputs.
    ///
    /// ```
    /// # use flow_train::{Options, Sample, train_energy};
    /// # let model = train_energy(&|x: f64, y: f64| x * x + y * y, &Options::default(), |_| {})?.model;
    /// let mut samples = vec![Sample::default(); 1000];
    /// model.sampler(7).fill(&mut samples);
    /// assert!((model.flow().log_prob(samples[0].point) - samples[0].log_prob).abs() < 1e-3);
    /// # Ok::<(), flow_train::TrainError>(())
    /// ```
    pub fn sampler(&self, seed: u64) -> Sampler<'_> {
        let choices = (self.components() > 1).then(|| Xoshiro256PlusPlus::seed_from_u64(!seed));
        Sampler { flow: self.flow(), noise: Noise::new(seed), choices, spare: Vec::new() }
    }

    /// The log-density at each of `points`. Like [`flow`](Self::flow), it panics if the model has
    /// inputs.
    ///
    /// ```
    /// # use flow_train::{Options, Vector2, train_energy};
    /// # let model = train_energy(&|x: f64, y: f64| x * x + y * y, &Options::default(), |_| {})?.model;
    /// let log_probs = model.log_probs(&[Vector2::new(0.0, 0.0), Vector2::new(3.0, 3.0)]);
    /// assert!(log_probs[0] > log_probs[1]);
    /// # Ok::<(), flow_train::TrainError>(())
    /// ```
    pub fn log_probs(&self, points: &[Vector2<f32>]) -> Vec<f32> {
        let (flow, mut log_probs) = (self.flow(), Vec::with_capacity(points.len()));
        on_lanes!(zero => for chunk in points.chunks(WIDTH) {
            let (mut x, mut y) = (Block::default(), Block::default());
            for (k, point) in chunk.iter().enumerate() {
                (x.0[k], y.0[k]) = (point.x, point.y);
            }
            let (_, log_prob) = flow.pull(zero.load_point(&[x, y]));
            log_probs.extend_from_slice(&log_prob.block().0[..chunk.len()]);
        });
        log_probs
    }
}

impl Sampler<'_> {
    /// Fills `samples` with the next draws.
    pub fn fill(&mut self, samples: &mut [Sample]) {
        let (first, rest) = samples.split_at_mut(self.spare.len().min(samples.len()));
        first.copy_from_slice(self.spare.drain(..first.len()).as_slice());
        let (whole, last) = rest.as_chunks_mut();
        self.draw(whole);
        if !last.is_empty() {
            let mut extra = [[Sample::default(); WIDTH]];
            self.draw(&mut extra);
            self.spare.extend(extra[0]);
            self.fill(last);
        }
    }

    fn draw(&mut self, chunks: &mut [[Sample; WIDTH]]) {
        let flow = self.flow;
        on_lanes!(zero => for chunk in chunks {
            let mut base = self.noise.normal(zero);
            if let Some(choices) = &mut self.choices {
                let [mut x, mut y] = [base.x.block(), base.y.block()];
                for (x, y) in x.0.iter_mut().zip(&mut y.0) {
                    [*x, *y] = flow.base_point(choices.next_u32(), Vector2::new(*x, *y)).into();
                }
                base = zero.load_point(&[x, y]);
            }
            let (point, log_prob) = flow.push(base);
            let (x, y, log_prob) = (point.x.block(), point.y.block(), log_prob.block());
            for (k, sample) in chunk.iter_mut().enumerate() {
                *sample = Sample { point: Vector2::new(x.0[k], y.0[k]), log_prob: log_prob.0[k] };
            }
        });
    }
}
