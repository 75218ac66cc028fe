//! The trainable form of a flow: layers, then a triangular affine map, in standard units.

use flow_nostd::{Direction, Layer, Real, Vector2};

use super::Needs;
use crate::autodiff::{Dual, Partials};
use crate::geometry::Frame;
use crate::model::draft::Draft;
use crate::simd::{Block, Math, on_lanes};

/// A layer as z + (c/s·d + v·d⊥)·tanh(s(d·z − m)), which is invertible whatever its parameters.
pub(super) type Bend = [f64; 5];
/// The direction of the unit vector d.
pub(super) const ANGLE: usize = 0;
/// m.
pub(super) const PLACE: usize = 1;
/// ln s.
pub(super) const SHARPNESS: usize = 2;
/// About ln(1 + c). With this and the slide v, which follows, at zero, the layer does nothing.
pub(super) const STRETCH: usize = 3;

/// The least 1 + c. A chip's numbers lose their accuracy in flatter layers.
const FLATTEST: f64 = 0.025;
/// Beyond these a parameter meets a soft wall. A hard one would break steps that move several.
const LIMITS: [[f64; 2]; 5] =
    [[f64::MIN, f64::MAX], [-500.0, 500.0], [-3.0, 5.5], [-5.0, 6.5], [-200.0, 200.0]];

#[inline(always)]
pub(super) fn layer<T: Math>([angle, place, sharpness, stretch, slide]: [T; 5]) -> Layer<T> {
    let (cos, sin, s) = (angle.cos(), angle.sin(), sharpness.exp());
    let c = (stretch.exp() - s.constant(1.0)) * s.precise(1.0 - FLATTEST);
    let u = Vector2::new(c / s * cos - slide * sin, c / s * sin + slide * cos);
    Layer { w: Vector2::new(s * cos, s * sin), u, b: -s * place, c }
}

/// How a layer's wx, wy, ux, uy, b and c move with each of five parameters.
pub(crate) type Jacobian = [[Option<f32>; 5]; 6];

/// The layer for `parameters`, and its derivatives.
fn differentiate(parameters: Bend) -> (Layer, Jacobian) {
    let Layer { w, u, b, c } =
        layer(std::array::from_fn(|k| Dual::<f64, 5>::variable(parameters[k], k)));
    let (mut values, mut jacobian) = ([0.0; 6], [[None; 5]; 6]);
    for (row, entry) in [w.x, w.y, u.x, u.y, b, c].iter().enumerate() {
        values[row] = entry.value as f32;
        for (factor, tangent) in jacobian[row].iter_mut().zip(entry.tangents) {
            *factor = tangent.map(|tangent| tangent as f32);
        }
    }
    let [wx, wy, ux, uy, b, c] = values;
    (Layer { w: Vector2::new(wx, wy), u: Vector2::new(ux, uy), b, c }, jacobian)
}

/// The derivatives with respect to the five parameters.
#[inline(always)]
pub(super) fn chain<T: Real>(partials: Partials<T>, jacobian: &Jacobian) -> [T; 5] {
    let mut sums = [partials[0].constant(0.0); 5];
    for (k, sum) in sums.iter_mut().enumerate() {
        for (partial, row) in partials.iter().zip(jacobian) {
            if let Some(factor) = row[k] {
                *sum = partial.mul_add(partial.constant(factor), *sum);
            }
        }
    }
    sums
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub direction: Direction,
    pub bends: Vec<Bend>,
    /// The logarithms of the two scales, the shear, and the offset.
    pub affine: [f64; 5],
}

/// The derivatives of a term in the loss that depends on one parameter.
pub(super) struct Spring {
    pub slope: f64,
    pub curvature: f64,
}

/// A network as the lanes run it.
pub(crate) struct Compiled {
    pub direction: Direction,
    pub layers: Vec<Layer>,
    pub jacobians: Vec<Jacobian>,
    pub affine: Frame,
}

impl Compiled {
    /// Replaces points on the output side with the inputs that lead to them.
    pub fn pull_back(&self, points: &mut [[Block; 2]]) {
        let inverse = self.affine.inverse();
        on_lanes!(zero => for point in points {
            let mut z = inverse.apply_on(zero.load_point(point));
            for layer in self.layers.iter().rev() {
                z = layer.lift(zero).inverse(z).0;
            }
            *point = [z.x.block(), z.y.block()];
        });
    }
}

impl Network {
    /// The standard normal, with this many layers that do nothing.
    pub fn idle(direction: Direction, layers: usize) -> Self {
        Self { direction, bends: vec![[0.0; 5]; layers], affine: [0.0; 5] }
    }

    fn frame(&self) -> Frame {
        let [log_x, log_y, shear, x, y] = self.affine;
        Frame::new([log_x.exp(), log_y.exp()], shear, [x, y])
    }

    pub fn compile(&self) -> Compiled {
        let (layers, jacobians) = self.bends.iter().map(|&bend| differentiate(bend)).unzip();
        Compiled { direction: self.direction, layers, jacobians, affine: self.frame() }
    }

    /// What the prior, the number of layers and a chip's rounding add to the loss.
    pub fn penalty(
        &self,
        Needs { prior, layer_cost, accuracy_cost, .. }: Needs,
        units: &Frame,
    ) -> f64 {
        let squares = |bend: &Bend| bend[SHARPNESS..].iter().map(|p| p * p).sum::<f64>();
        let layers = self.bends.iter().map(|bend| layer_cost + prior / 2.0 * squares(bend));
        layers.sum::<f64>() + accuracy_cost * self.inaccuracy(units)
    }

    /// What the prior and the limits add, for each parameter of the `active` layers.
    pub fn springs(&self, active: &[usize], prior: f64) -> impl Iterator<Item = Spring> {
        active.iter().flat_map(|&k| self.bends[k].into_iter().enumerate()).map(move |(k, value)| {
            let prior = if k >= SHARPNESS { prior } else { 0.0 };
            let beyond = value - value.clamp(LIMITS[k][0], LIMITS[k][1]);
            Spring {
                slope: prior * value + beyond.powi(3) / 3.0,
                curvature: prior + beyond * beyond,
            }
        })
    }

    /// Adds `change` to the parameters of the `active` layers, and then of the affine map.
    pub fn shift(&mut self, active: &[usize], change: &[f64]) {
        let (changes, affine_change) = change.split_at(5 * active.len());
        for (&k, change) in active.iter().zip(changes.chunks(5)) {
            self.bends[k].iter_mut().zip(change).for_each(|(value, change)| *value += change);
        }
        self.affine.iter_mut().zip(affine_change).for_each(|(value, change)| *value += change);
    }

    /// The same flow in the user's units, to which `units` carries the standard ones.
    pub fn draft(&self, units: &Frame) -> Draft {
        let layers: Vec<_> = self.bends.iter().map(|&bend| layer(bend)).collect();
        let inner = match self.direction {
            Direction::BaseToData => {
                Draft { direction: self.direction, layers, frame: self.frame() }
            }
            Direction::DataToBase => {
                Draft::with_base(self.direction, self.frame().inverse(), &layers)
            }
        };
        Draft { frame: units.after(&inner.frame), ..inner }
    }
}
