//! A frame that moves with a model's inputs.

use flow_nostd::Real;
pub(crate) use flow_nostd::file::MAX_INPUTS;
use flow_nostd::formulas::{self, for_each_term};

use super::frame::{Frame, Whitening};
use super::input_map::InputMap;
use super::least_squares::gaussian_given;
use crate::simd::Math;

pub(crate) const MAX_TERMS: usize = term_count(MAX_INPUTS);

/// A value for each input, and zeros after them.
pub(crate) type Setting = [f64; MAX_INPUTS];

/// How many terms a quadratic in this many inputs has, with its constant.
pub(crate) const fn term_count(inputs: usize) -> usize {
    1 + formulas::term_count(inputs)
}

/// 1, each input, and each product of two, in the order of the model file.
#[inline(always)]
pub(crate) fn terms<T: Real>(one: T, inputs: &[T], terms: &mut [T; MAX_TERMS]) {
    terms[0] = one;
    let mut next = 0;
    for_each_term(
        inputs,
        #[inline(always)]
        |first, second| {
            next += 1;
            terms[next] = match second {
                Some(second) => first * second,
                None => first,
            };
        },
    );
}

/// A frame whose [`parameters`](Frame::parameters) are quadratics in the inputs' ξ.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ConditionalAffine {
    pub maps: Vec<InputMap>,
    /// What each of the [`terms`] adds.
    pub coefficients: Vec<[f64; 5]>,
}

impl ConditionalAffine {
    /// The identity at every setting.
    pub fn identity(maps: &[InputMap]) -> Self {
        Self { maps: maps.to_vec(), coefficients: vec![[0.0; 5]; term_count(maps.len())] }
    }

    pub fn inputs(&self) -> usize {
        self.maps.len()
    }

    /// The Gaussian that is about like `points`, each of which follows the positions of its inputs.
    /// They are in standard units, so with no inputs it is the standard normal.
    pub fn initial(maps: &[InputMap], points: impl Iterator<Item = (Setting, [f64; 2])>) -> Self {
        let (mut affine, inputs) = (Self::identity(maps), maps.len());
        if inputs > 0 {
            let points: Vec<_> =
                points.map(|(at, point)| (InputMap::setting(maps, &at), point)).collect();
            let (means, spread) =
                gaussian_given(inputs, term_count(inputs), &points, Frame::of_bulk);
            for (all, mean) in affine.coefficients.iter_mut().zip(means) {
                all[3..].copy_from_slice(&mean);
            }
            affine.coefficients[0][..3].copy_from_slice(&spread.parameters()[..3]);
        }
        affine
    }

    /// The frame at these positions of the inputs.
    pub fn at_positions(&self, positions: &Setting) -> Frame {
        self.at(&InputMap::setting(&self.maps, positions))
    }

    pub fn at(&self, setting: &Setting) -> Frame {
        let mut all = [1.0; MAX_TERMS];
        terms(1.0, &setting[..self.inputs()], &mut all);
        Frame::from_parameters(self.parameters(&all))
    }

    #[inline(always)]
    pub fn whitening<T: Math>(&self, terms: &[T; MAX_TERMS]) -> Whitening<T> {
        Whitening::new(self.parameters(terms))
    }

    #[inline(always)]
    fn parameters<T: Math>(&self, terms: &[T; MAX_TERMS]) -> [T; 5] {
        let mut sums = [terms[0].constant(0.0); 5];
        for (term, coefficients) in terms.iter().zip(&self.coefficients) {
            for k in 0..5 {
                sums[k] = term.mul_add(term.precise(coefficients[k]), sums[k]);
            }
        }
        sums
    }

    /// The map that applies this one and then `outer`.
    pub fn within(&self, outer: &Frame) -> Self {
        let (centre, m) = (Frame::from_parameters(self.coefficients[0]), outer.matrix);
        let moved = self.coefficients[1..].iter().map(|&[log_x, log_y, slope, x, y]| {
            [log_x, log_y, slope * m.m22 / m.m11, m.m11 * x, m.m21 * x + m.m22 * y]
        });
        let coefficients = [outer.after(&centre).parameters()].into_iter().chain(moved).collect();
        Self { maps: self.maps.clone(), coefficients }
    }
}
