//! KL(q‖p), from the flow's own samples: the objective for energies.

use flow_nostd::Vector2;
use rand::SeedableRng;

use super::batch::{points, values};
use super::{Batch, Compiled, Likelihood, Objective, Rng, knob};
use crate::Model;
use crate::energy::Landscape;
use crate::frame::Frame;
use crate::number::{Block, Spiral, WIDTH, on_lanes};
use crate::survey::Survey;

pub(crate) struct Divergence<'a> {
    landscape: Landscape<'a>,
    /// From standard units to the user's.
    units: Frame,
    /// What turns minus the energy into a log-density in standard units.
    log_scale: f64,
    /// Draws from the target, in standard units, and its log-density at each.
    draws: Vec<Vector2<f32>>,
    log_p: Vec<f32>,
    /// The base points that networks are compared on.
    judged: Vec<[Block; 2]>,
    pub(super) likelihood: Likelihood,
}

impl<'a> Divergence<'a> {
    pub fn new(landscape: Landscape<'a>, survey: &Survey, units: Frame) -> Self {
        let (log_scale, inverse) = (units.log_det() - survey.log_z, units.inverse());
        let standard: Vec<[f64; 2]> =
            survey.draws.iter().map(|&draw| inverse.apply(draw)).collect();
        let mut judged = vec![Default::default(); knob("judged", 4096.0) as usize / WIDTH];
        scatter(&mut judged, &mut Rng::seed_from_u64(0));
        Self {
            landscape,
            units,
            log_scale,
            draws: standard.iter().take(2048).map(|&draw| Vector2::from(draw).cast()).collect(),
            log_p: survey.energies.iter().map(|energy| (log_scale - energy) as f32).collect(),
            judged,
            likelihood: Likelihood::new(&standard, knob("lprior", 1e-4)),
        }
    }

    /// log q − log p at each point. Where p is zero, a finite wall stands in.
    fn residuals(&self, outputs: &[[Block; 2]], log_q: &[Block], heat: f64) -> Vec<f32> {
        let places: Vec<[f64; 2]> = points(outputs).map(|point| self.units.apply(point)).collect();
        let energies = self.landscape.evaluate(&places);
        let (wall, cap, hot, power) =
            (knob("wall", 10.0), knob("cap", 1000.0), knob("hot", 2.0), knob("hpow", 1.0));
        let blend = (1.0 - heat).powf(power);
        let residual = |((energy, log_q), [x, y]): ((f64, f32), [f64; 2])| {
            let log_q = f64::from(log_q);
            let cold =
                if energy.is_finite() { (log_q + energy - self.log_scale).min(cap) } else { wall };
            let hot = log_q + (x * x + y * y) / (2.0 * hot) + (std::f64::consts::TAU * hot).ln();
            (hot + blend * (cold - hot)) as f32
        };
        energies.into_iter().zip(values(log_q)).zip(points(outputs)).map(residual).collect()
    }
}

/// Spreads points over a normal wider than the base, so that a batch reaches into the tails.
fn scatter(points: &mut [[Block; 2]], rng: &mut Rng) {
    use flow_nostd::Real;
    let spiral = Spiral::new(points.len(), rng);
    let wide = knob("wide", 1.3) as f32;
    on_lanes!(zero => for (k, point) in points.iter_mut().enumerate() {
        let z = spiral.block(k, zero);
        *point = [(z.x * zero.constant(wide)).block(), (z.y * zero.constant(wide)).block()];
    });
}

/// The weights that make means over scattered points into means over the base.
fn importance(points: &[[Block; 2]]) -> Vec<Block> {
    use crate::number::Math;
    use flow_nostd::Real;
    let variance = knob("wide", 1.3).powi(2) as f32;
    let (decay, scale) = (0.5 / variance - 0.5, variance / (points.len() * WIDTH) as f32);
    let mut weights = Vec::with_capacity(points.len());
    on_lanes!(zero => for [x, y] in points {
        let (x, y) = (zero.load(x), zero.load(y));
        weights.push(((x.mul_add(x, y * y) * zero.constant(decay)).exp() * zero.constant(scale)).block());
    });
    weights
}

impl Objective for Divergence<'_> {
    fn draw(&self, _: &Compiled, rng: &mut Rng, batch: &mut Batch) {
        scatter(&mut batch.inputs, rng);
    }

    fn weigh(&self, batch: &mut Batch, heat: f64) -> f64 {
        let residuals = self.residuals(&batch.outputs, &batch.log_q, heat);
        let shares = importance(&batch.inputs);
        let mean: f32 = values(&shares).zip(&residuals).map(|(share, r)| share * r.min(10.0)).sum();
        let stiff = knob("stiff", 0.5) as f32;
        for (block, residuals) in residuals.as_chunks::<WIDTH>().0.iter().enumerate() {
            for (k, residual) in residuals.iter().enumerate() {
                let (share, excess) = (shares[block].0[k], residual - mean);
                batch.pulls[block].0[k] = share * excess;
                // The loss curves more steeply where the flow puts mass that should not be there.
                batch.weights[block].0[k] = share * (1.0 + stiff * excess.max(0.0));
            }
        }
        mean.into()
    }

    fn judge(&self, model: &Model) -> f64 {
        let (mut outputs, mut log_q) = (Vec::new(), Vec::new());
        on_lanes!(zero => for [x, y] in &self.judged {
            let (point, log_prob) = model.flow().push(Vector2::new(zero.load(x), zero.load(y)));
            outputs.push([point.x.block(), point.y.block()]);
            log_q.push(log_prob.block());
        });
        // r + e⁻ʳ − 1 has the same mean as r where q covers p, and far less variance.
        let residuals = self.residuals(&outputs, &log_q, 0.0);
        let shares = importance(&self.judged);
        let kl: f32 = values(&shares).zip(residuals).map(|(share, r)| share * r).sum();
        let log_q = model.log_probs(&self.draws);
        let missed =
            log_q.iter().zip(&self.log_p).filter(|&(q, p)| p - q > std::f32::consts::LN_10).count();
        f64::from(kl) + knob("miss", 1.0) * missed as f64 / self.draws.len() as f64
    }

    fn prior(&self) -> f64 {
        knob("prior", 1e-6)
    }
}
