//! The base on lanes: a mixture of Gaussians, of which the standard normal is the least.

use fearless_simd::Simd;
use flow_nostd::{Real, Vector2, base_log_prob, dot};

use super::layer::ScoreSink;
use crate::autodiff::{fixed_point, variable_point};
use crate::geometry::{Frame, Setting, Whitening};
use crate::model::draft::Component;
use crate::simd::{Lanes, Math};

/// A component's parameters: a small frame in its own white units, and then its log-weight.
/// Stepping in those units treats a thin, slanted or tiny component like any other. If the weights
/// move, a slope for each input follows.
pub(super) const COMPONENT_WIDTH: usize = 6;
/// A share this many nats below the largest is zero: its products would be subnormal, and slow.
const NEGLIGIBLE: f32 = -18.0;
/// A chip picks a component with few bits, so none may be much rarer than this.
pub(super) const MIN_WEIGHT: f64 = 2e-5;

impl Component {
    pub(super) fn shift(&mut self, &[a, b, c, d, e, log_weight]: &[f64; COMPONENT_WIDTH]) {
        self.frame = self.frame.after(&Frame::from_parameters([a, b, c, d, e]));
        self.weight *= log_weight.exp();
    }
}

/// Makes the weights sum to 1.
pub(super) fn normalise(base: &mut [Component]) {
    let total: f64 = base.iter().map(|component| component.weight).sum();
    base.iter_mut().for_each(|part| part.weight = (part.weight / total).max(MIN_WEIGHT));
}

/// A component as the lanes run it.
pub(super) struct CompiledComponent {
    pub whitening: Whitening<f64>,
    pub weight: f64,
    /// The log-weight, less the frame's log-determinant.
    level: f64,
    pub slopes: Setting,
}

impl CompiledComponent {
    pub fn new(&Component { weight, frame, slopes }: &Component) -> Self {
        let whitening = Whitening::new(frame.parameters());
        Self { whitening, weight, level: weight.ln() - whitening.log_det, slopes }
    }

    /// The logarithm of its weight times its density, if it were `widening` times as wide.
    #[inline(always)]
    pub fn log_density<T: Math>(&self, z: Vector2<T>, widening: f32) -> T {
        let (white, shrink) = (self.whitening.lift(z.x).apply(z), z.x.constant(widening.recip()));
        base_log_prob(Vector2::new(white.x * shrink, white.y * shrink))
            + z.x.precise(self.level - 2.0 * f64::from(widening).ln())
    }

    /// The slope of its log-density at `z`, and the squared distance in its own deviations.
    #[inline(always)]
    pub fn slope<T: Math>(&self, z: Vector2<T>) -> (Vector2<T>, T) {
        let white = self.whitening.lift(z.x).fixed().apply(variable_point(z));
        let log_density = base_log_prob(white);
        (
            Vector2::new(log_density.derivative(0), log_density.derivative(1)),
            dot(white, white).value,
        )
    }

    /// Its parameters' scores at `z`, where it has this `share` of the base's density. `weight` is its
    /// weight at `inputs`, which are those that move it.
    #[inline(always)]
    pub fn scores<T: Math>(
        &self,
        z: Vector2<T>,
        [share, weight]: [T; 2],
        inputs: &[T],
        store: &mut impl ScoreSink<T>,
    ) {
        let (white, step) =
            (self.whitening.lift(z.x).apply(z), Whitening::IDENTITY.lift(z.x).variable());
        let log_density = base_log_prob(step.apply(fixed_point(white))) - step.log_det;
        store.put_frame(&log_density, share);
        // A weight that grows by a factor adds to the density here, and to the sum of all weights.
        store.put(COMPONENT_WIDTH - 1, share - weight);
        for (k, &input) in inputs.iter().enumerate() {
            store.put(COMPONENT_WIDTH + k, (share - weight) * input);
        }
    }
}

/// Leaves in `gains` what `inputs` add to each component's log-weight, once the weights are normalised.
#[inline(always)]
pub(super) fn weight_gains<S: Simd>(
    base: &[CompiledComponent],
    inputs: &[Lanes<S>],
    gains: &mut Vec<Lanes<S>>,
) {
    gains.clear();
    let Some(zero) = inputs.first().map(
        #[inline(always)]
        |input| input.constant(0.0),
    ) else {
        return;
    };
    let mut total = zero;
    for gaussian in base {
        let mut gain = zero;
        for (input, &slope) in inputs.iter().zip(&gaussian.slopes) {
            gain = input.mul_add(zero.precise(slope), gain);
        }
        total = gain.exp().mul_add(zero.precise(gaussian.weight), total);
        gains.push(gain);
    }
    let log_total = total.ln();
    for gain in gains {
        *gain = *gain - log_total;
    }
}

/// The base's log-density at `z`, if each component were `widening` times as wide, and its log-weight
/// had its one of `gains`, if there are any. `shares` is left with each one's share of it.
#[inline(always)]
pub(super) fn mix<S: Simd>(
    base: &[CompiledComponent],
    z: Vector2<Lanes<S>>,
    widening: f32,
    gains: &[Lanes<S>],
    shares: &mut Vec<Lanes<S>>,
) -> Lanes<S> {
    shares.clear();
    if let [only] = base {
        shares.push(z.x.constant(1.0));
        return only.log_density(z, widening);
    }
    let (mut top, mut sum) = (z.x.constant(f32::MIN), z.x.constant(0.0));
    for (k, gaussian) in base.iter().enumerate() {
        let mut term = gaussian.log_density(z, widening);
        if let Some(&gain) = gains.get(k) {
            term = term + gain;
        }
        top = term.max(top);
        shares.push(term);
    }
    for share in shares.iter_mut() {
        let lead = *share - top;
        *share = lead.if_below(top.constant(NEGLIGIBLE), top.constant(0.0), lead.exp());
        sum = sum + *share;
    }
    let scale = sum.constant(1.0) / sum;
    for share in shares.iter_mut() {
        *share = *share * scale;
    }
    top + sum.ln()
}
