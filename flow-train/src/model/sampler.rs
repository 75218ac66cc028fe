//! Sampling and scoring many points at once, on SIMD lanes.

use std::collections::VecDeque;

use flow_nostd::{Sample, Vector2};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::Result;
use crate::model::Model;
use crate::model::draft::PLAIN_NAMES;
use crate::monitor::MonitorSampler;
use crate::simd::{Block, Noise, WIDTH, on_lanes, threads};

/// The points that a thread takes at a time. Each page of a stream has a seed of its own, so that
/// the stream does not depend on which thread draws it.
const PAGE: usize = 16 * WIDTH;
/// Fewer pages than this are done before another thread would wake.
const LEAST_SHARED: usize = 12;

/// A stream of samples from a model. A seed gives one stream, however it is cut into batches.
#[derive(Clone, Debug)]
pub struct Sampler {
    model: Model,
    /// The next page's.
    seed: u64,
    /// Drawn with the last batch, but not yet handed out.
    spare: VecDeque<Sample>,
}

/// A stream of rows from a flow or a monitor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RowSampler<'a> {
    /// A flow's rows are x, y and the log-density.
    Flow(Sampler),
    /// A monitor's are the values of [its row](Model::row), and the log-density.
    Monitor(&'a Model, MonitorSampler<'a>),
}

impl RowSampler<'_> {
    /// The name of each value in a row.
    pub fn names(&self) -> Vec<String> {
        let values = match self {
            Self::Flow(_) => PLAIN_NAMES.map(String::from).into(),
            Self::Monitor(model, _) => model.row(),
        };
        values.into_iter().chain(["log_prob".into()]).collect()
    }

    /// Fills `rows` with the next rows, end to end. Room for part of a row is left as it is.
    pub fn fill(&mut self, rows: &mut [f32]) {
        match self {
            Self::Flow(sampler) => {
                let row = |Sample { point, log_prob }| [point.x, point.y, log_prob];
                sampler.fill_with(rows.as_chunks_mut().0, &row);
            }
            Self::Monitor(model, sampler) => {
                let width = model.row().len() + 1;
                rows.chunks_exact_mut(width).for_each(|row| row[width - 1] = sampler.draw(row));
            }
        }
    }
}

impl Model {
    /// Starts a stream of rows from any model, [`at`](Self::at) these values of its inputs.
    pub fn row_sampler(&self, at: &[(String, f32)], seed: u64) -> Result<RowSampler<'_>> {
        Ok(match self.monitor() {
            Some(_) => {
                RowSampler::Monitor(self, MonitorSampler::new(self, &self.setting(at)?, seed)?)
            }
            None => RowSampler::Flow(self.at(at)?.sampler(seed)),
        })
    }

    /// Starts a stream of samples. They are NaN if the model [needs inputs](Self::flow).
    ///
    /// ```
    /// # use flow_train::{Options, Sample, train_energy};
    /// # let model = train_energy(&|x: f64, y: f64| x * x + y * y, &Options::default(), |_| {})?.model;
    /// let mut samples = vec![Sample::default(); 1000];
    /// model.sampler(7).fill(&mut samples);
    /// assert!((model.flow().log_prob(samples[0].point) - samples[0].log_prob).abs() < 1e-3);
    /// # Ok::<(), flow_train::TrainError>(())
    /// ```
    pub fn sampler(&self, seed: u64) -> Sampler {
        // Scrambled, so that the streams of seeds 1 and 2 are not one stream a page apart.
        let seed = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        Sampler { model: self.clone(), seed, spare: VecDeque::new() }
    }

    /// The log-density at each of `points`. It is `f32::MIN` if the model [needs inputs](Self::flow).
    ///
    /// ```
    /// # use flow_train::{Options, Vector2, train_energy};
    /// # let model = train_energy(&|x: f64, y: f64| x * x + y * y, &Options::default(), |_| {})?.model;
    /// let log_probs = model.log_probs(&[Vector2::new(0.0, 0.0), Vector2::new(3.0, 3.0)]);
    /// assert!(log_probs[0] > log_probs[1]);
    /// # Ok::<(), flow_train::TrainError>(())
    /// ```
    pub fn log_probs(&self, points: &[Vector2<f32>]) -> Vec<f32> {
        let (flow, mut log_probs) = (self.flow(), vec![0.0; points.len()]);
        threads::share(
            points.chunks(PAGE).zip(log_probs.chunks_mut(PAGE)),
            LEAST_SHARED,
            |(points, log_probs)| {
                on_lanes!(zero => for (points, log_probs) in points.chunks(WIDTH).zip(log_probs.chunks_mut(WIDTH)) {
                    let (mut x, mut y) = (Block::default(), Block::default());
                    for (k, point) in points.iter().enumerate() {
                        (x.0[k], y.0[k]) = (point.x, point.y);
                    }
                    let (_, log_prob) = flow.pull(zero.load_point(&[x, y]));
                    log_probs.copy_from_slice(&log_prob.block().0[..points.len()]);
                });
            },
        );
        log_probs
    }
}

impl Sampler {
    /// Fills `samples` with the next draws. Some thousands or more are shared among all cores.
    pub fn fill(&mut self, samples: &mut [Sample]) {
        self.fill_with(samples, &|sample| sample);
    }

    /// Each thread converts its own samples, while they are in its cache.
    fn fill_with<T: Send>(&mut self, out: &mut [T], convert: &(impl Fn(Sample) -> T + Sync)) {
        let (first, rest) = out.split_at_mut(self.spare.len().min(out.len()));
        first.fill_with(|| convert(self.spare.pop_front().unwrap_or_default()));
        let (pages, last) = rest.as_chunks_mut::<PAGE>();
        let first_seed = self.seed;
        self.seed = first_seed.wrapping_add(pages.len() as u64);
        threads::share(pages.iter_mut().enumerate(), LEAST_SHARED, |(k, page)| {
            let blocks = self.draw_page(first_seed.wrapping_add(k as u64));
            for (chunk, block) in page.as_chunks_mut::<WIDTH>().0.iter_mut().zip(&blocks) {
                for (lane, to) in chunk.iter_mut().enumerate() {
                    *to = convert(sample_of(block, lane));
                }
            }
        });
        if !last.is_empty() {
            for block in &self.draw_page(self.seed) {
                self.spare.extend((0..WIDTH).map(|lane| sample_of(block, lane)));
            }
            self.seed = self.seed.wrapping_add(1);
            self.fill_with(last, convert);
        }
    }

    /// Blocks of x, y and the log-density.
    fn draw_page(&self, seed: u64) -> [[Block; 3]; PAGE / WIDTH] {
        let mut page = [[Block::default(); 3]; PAGE / WIDTH];
        let (flow, is_mixture) = (self.model.flow(), self.model.components() > 1);
        let (mut noise, mut choices) = (Noise::new(seed), Xoshiro256PlusPlus::seed_from_u64(!seed));
        on_lanes!(zero => for block in &mut page {
            let mut base = noise.normal(zero);
            if is_mixture {
                let [mut x, mut y] = [base.x.block(), base.y.block()];
                for (x, y) in x.0.iter_mut().zip(&mut y.0) {
                    [*x, *y] = flow.base_point(choices.next_u32(), Vector2::new(*x, *y)).into();
                }
                base = zero.load_point(&[x, y]);
            }
            let (point, log_prob) = flow.push(base);
            *block = [point.x.block(), point.y.block(), log_prob.block()];
        });
        page
    }
}

fn sample_of([x, y, log_prob]: &[Block; 3], lane: usize) -> Sample {
    Sample { point: Vector2::new(x.0[lane], y.0[lane]), log_prob: log_prob.0[lane] }
}
