//! The trainable form of a layer.

use std::ops::Range;

use flow_nostd::{Layer, Real, Vector2};

use crate::autodiff::{Dual, Partials};
use crate::geometry::{MAX_INPUTS, Setting};
use crate::simd::Math;

/// The least 1 + c. A chip's numbers lose their accuracy in flatter layers.
const MIN_DETERMINANT: f64 = 0.025;

/// A parameter at the centre of the inputs' range, and then what a unit of each input adds.
type Linear = [f64; MAX_INPUTS + 1];

/// A layer as z + (c/s·d + v·d⊥)·tanh(s(d·z − m)), which is invertible whatever its parameters.
///
/// The stretch and the shear are its effect: with both at zero it does nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TrainableLayer {
    /// The direction of the unit vector d.
    pub angle: f64,
    /// ln s.
    pub sharpness: f64,
    /// m.
    pub offset: Linear,
    /// About ln(1 + c).
    pub stretch: Linear,
    /// v.
    pub shear: Linear,
}

/// What holds a parameter back.
#[derive(Clone, Copy)]
pub(super) struct Regulariser {
    /// Its prior's precision, as a multiple of the usual one.
    pub prior: f64,
    /// Beyond these it meets a soft wall. A hard one would break steps that move several.
    pub limits: [f64; 2],
}

impl Regulariser {
    pub const NONE: Self = Self { prior: 0.0, limits: [f64::MIN, f64::MAX] };
    /// What the inputs do is held firmly: rows with extreme inputs are few, and would be overfitted.
    pub const SLOPE: Self = Self { prior: 3.0, ..Self::NONE };
    /// The limits keep the sum of the weights within an `f32`.
    pub const WEIGHT_SLOPE: Self = Self { limits: [-12.0, 12.0], ..Self::SLOPE };
    /// The limits keep a layer within what `FixedFlow` can hold.
    const SHARPNESS: Self = Self { prior: 1.0, limits: [-3.0, 5.5] };
    const OFFSET: Self = Self { prior: 0.0, limits: [-500.0, 500.0] };
    const STRETCH: Self = Self { prior: 1.0, limits: [-5.0, 6.5] };
    const SHEAR: Self = Self { prior: 1.0, limits: [-200.0, 200.0] };
}

impl TrainableLayer {
    /// How many parameters a layer has, with this many inputs.
    pub const fn width(inputs: usize) -> usize {
        Self::effect(inputs).end
    }

    /// Which of them are its effect.
    pub const fn effect(inputs: usize) -> Range<usize> {
        2 + (inputs + 1)..2 + 3 * (inputs + 1)
    }

    pub fn parameters(&mut self, inputs: usize) -> impl Iterator<Item = (&mut f64, Regulariser)> {
        let linear = [
            (&mut self.offset, Regulariser::OFFSET),
            (&mut self.stretch, Regulariser::STRETCH),
            (&mut self.shear, Regulariser::SHEAR),
        ];
        let rest = linear.into_iter().flat_map(move |(values, regulariser)| {
            let slope = Regulariser { prior: Regulariser::SLOPE.prior, ..regulariser };
            values[..=inputs].iter_mut().zip([regulariser].into_iter().chain([slope; MAX_INPUTS]))
        });
        [(&mut self.angle, Regulariser::NONE), (&mut self.sharpness, Regulariser::SHARPNESS)]
            .into_iter()
            .chain(rest)
    }

    pub fn effect_values(mut self, inputs: usize) -> Vec<f64> {
        self.parameters(inputs).skip(Self::effect(inputs).start).map(|(value, _)| *value).collect()
    }

    pub fn compile(&self, inputs: usize) -> CompiledLayer {
        let shares = self.shares_of_c(inputs);
        let differentiate = |setting: &Setting| {
            let [angle, sharpness, offset, c, shear] = self.values_at(inputs, &shares, setting);
            let variables = [(angle, 0), (sharpness, 1), (offset, 2), (c, 3), (shear, 4)];
            let Layer { w, u, b, c } =
                layer(variables.map(|(value, k)| Dual::<f64, 5>::variable(value, k)));
            [w.x, w.y, u.x, u.y, b, c]
        };
        let centre = differentiate(&Setting::default());
        let slope = |k: usize| {
            let end = differentiate(&std::array::from_fn(|j| f64::from(j == k)));
            let [own, slope] = shares[k].map(|share| [0, 1].map(|j| share.derivative(j) as f32));
            InputEffect {
                entries: Entries::new(std::array::from_fn(|j| end[j] - centre[j])),
                c_by_stretch: slope[0],
                c_by_slope: [own[1], slope[1]],
            }
        };
        CompiledLayer {
            centre: Entries::new(centre),
            c_by_stretch: shares.iter().map(|[share, _]| share.derivative(0) as f32).sum(),
            slopes: (0..inputs).map(slope).collect(),
        }
    }

    pub fn at(&self, inputs: usize, setting: &Setting) -> Layer<f64> {
        layer(self.values_at(inputs, &self.shares_of_c(inputs), setting))
    }

    /// The angle, the sharpness, m, c and v.
    fn values_at(&self, inputs: usize, shares: &SharesOfC, setting: &Setting) -> [f64; 5] {
        let at =
            |line: &Linear| line[0] + (0..inputs).map(|k| line[k + 1] * setting[k]).sum::<f64>();
        let c = shares
            .iter()
            .zip(setting)
            .map(|([centre, slope], input)| centre.value + slope.value * input);
        [self.angle, self.sharpness, at(&self.offset), c.sum(), at(&self.shear)]
    }

    /// Each input has a share of c, which is a line between two ends that are both in range. So c is
    /// affine in the inputs, and in range at every corner.
    fn shares_of_c(&self, inputs: usize) -> SharesOfC {
        let half_share = Dual::fixed((1.0 - MIN_DETERMINANT) / inputs.max(1) as f64 / 2.0);
        let mut shares = [[Dual::fixed(0.0); 2]; MAX_INPUTS];
        for (share, &slope) in shares.iter_mut().zip(&self.stretch[1..]).take(inputs.max(1)) {
            let (centre, slope) = (Dual::variable(self.stretch[0], 0), Dual::variable(slope, 1));
            let [low, high] = [centre - slope, centre + slope]
                .map(|end| (end.exp() - Dual::fixed(1.0)) * half_share);
            *share = [high + low, high - low];
        }
        shares
    }
}

/// For each input, its share of c at the centre and what a unit of it adds, with their derivatives
/// by the stretch and by that input's slope of it.
type SharesOfC = [[Dual<f64, 2>; 2]; MAX_INPUTS];

fn layer<T: Math>([angle, sharpness, offset, c, shear]: [T; 5]) -> Layer<T> {
    let (cos, sin, s) = (angle.cos(), angle.sin(), sharpness.exp());
    let u = Vector2::new(c / s * cos - shear * sin, c / s * sin + shear * cos);
    Layer { w: Vector2::new(s * cos, s * sin), u, b: -s * offset, c }
}

/// A layer as the lanes run it.
pub(super) struct CompiledLayer {
    centre: Entries,
    c_by_stretch: f32,
    slopes: Vec<InputEffect>,
}

/// What a unit of one input adds to a [`CompiledLayer`].
struct InputEffect {
    entries: Entries,
    c_by_stretch: f32,
    /// By this input's slope of the stretch: at the centre, and for a unit of the input.
    c_by_slope: [f32; 2],
}

/// wx, wy, ux, uy, b and c, and their derivatives by the angle, the sharpness, m, c and v.
struct Entries {
    values: [f32; 6],
    jacobian: [[Option<f32>; 6]; 5],
}

impl Entries {
    fn new(entries: Partials<Dual<f64, 5>>) -> Self {
        let column = |k: usize| {
            entries.map(|entry| Some(entry.derivative(k) as f32).filter(|&by| by != 0.0))
        };
        Self {
            values: entries.map(|entry| entry.value as f32),
            jacobian: std::array::from_fn(column),
        }
    }

    #[inline(always)]
    fn chain<T: Real>(&self, partials: &Partials<T>, parameter: usize) -> T {
        let mut sum = partials[0].constant(0.0);
        for (partial, &factor) in partials.iter().zip(&self.jacobian[parameter]) {
            if let Some(factor) = factor {
                sum = partial.mul_add(partial.constant(factor), sum);
            }
        }
        sum
    }
}

impl CompiledLayer {
    /// The layer at these inputs.
    #[inline(always)]
    pub fn layer<T: Real>(&self, like: T, inputs: &[T]) -> Layer<T> {
        let [wx, wy, ux, uy, b, c] = self.centre.values;
        let mut layer = Layer { w: Vector2::new(wx, wy), u: Vector2::new(ux, uy), b, c }.lift(like);
        for (input, slope) in inputs.iter().zip(&self.slopes) {
            let [_, _, ux, uy, b, c] = slope.entries.values;
            layer.u.x = input.mul_add(like.constant(ux), layer.u.x);
            layer.u.y = input.mul_add(like.constant(uy), layer.u.y);
            layer.b = input.mul_add(like.constant(b), layer.b);
            layer.c = input.mul_add(like.constant(c), layer.c);
        }
        layer
    }

    /// Carries the layer's `partials` on to the inputs, and adds `sign` times each to `by_inputs`.
    #[inline(always)]
    pub fn chain_inputs<T: Real>(&self, partials: &Partials<T>, sign: f32, by_inputs: &mut [T]) {
        for (sum, slope) in by_inputs.iter_mut().zip(&self.slopes) {
            // The inputs leave w alone.
            for (partial, value) in partials[2..].iter().zip(&slope.entries.values[2..]) {
                *sum = partial.mul_add(partial.constant(sign * value), *sum);
            }
        }
    }

    /// Carries the layer's `partials` on to its parameters, and hands each derivative to `store`
    /// with its place among them.
    #[inline(always)]
    pub fn chain<T: Real>(
        &self,
        partials: &Partials<T>,
        inputs: &[T],
        store: &mut impl ScoreSink<T>,
    ) {
        // The inputs move m, c and v, so they change the derivatives by the first two parameters alone.
        for parameter in 0..2 {
            let mut sum = self.centre.chain(partials, parameter);
            for (input, slope) in inputs.iter().zip(&self.slopes) {
                sum = input.mul_add(slope.entries.chain(partials, parameter), sum);
            }
            store.put(parameter, sum);
        }
        let [offset, stretch, shear] = [0, 1, 2].map(|k| 2 + k * (inputs.len() + 1));
        for (parameter, first) in [(2, offset), (4, shear)] {
            let derivative = self.centre.chain(partials, parameter);
            store.put(first, derivative);
            for (k, &input) in inputs.iter().enumerate() {
                store.put(first + 1 + k, derivative * input);
            }
        }
        let by_c = self.centre.chain(partials, 3);
        let mut c_by_stretch = by_c.constant(self.c_by_stretch);
        for (k, (input, slope)) in inputs.iter().zip(&self.slopes).enumerate() {
            let [centre, unit] = slope.c_by_slope;
            store.put(
                stretch + 1 + k,
                by_c * input.mul_add(by_c.constant(unit), by_c.constant(centre)),
            );
            c_by_stretch = input.mul_add(by_c.constant(slope.c_by_stretch), c_by_stretch);
        }
        store.put(stretch, by_c * c_by_stretch);
    }
}

/// Takes derivatives as they are worked out. A closure would not be sure to be inlined.
pub(super) trait ScoreSink<T: Real> {
    fn put(&mut self, parameter: usize, derivative: T);

    /// Puts the derivatives by a frame's five parameters, times `factor`.
    #[inline(always)]
    fn put_frame(&mut self, dual: &Dual<T, 5>, factor: T) {
        self.put(0, dual.derivative(0) * factor);
        self.put(1, dual.derivative(1) * factor);
        self.put(2, dual.derivative(2) * factor);
        self.put(3, dual.derivative(3) * factor);
        self.put(4, dual.derivative(4) * factor);
    }
}
