//! The textbook constraint that keeps a planar layer invertible.

use flow_nostd::{Layer, Vector2, dot};

use crate::simd::Math;

/// The layer for raw parameters: û = u + (softplus(w·u) − 1 − w·u)·w/‖w‖².
#[inline(always)]
pub(crate) fn softplus_layer<T: Math>([wx, wy, ux, uy, b]: [T; 5]) -> Layer<T> {
    let (w, u) = (Vector2::new(wx, wy), Vector2::new(ux, uy));
    let raw = dot(w, u);
    let c = raw.log_add_exp(raw.constant(0.0)) - raw.constant(1.0);
    let shift = (c - raw) / dot(w, w);
    Layer { w, u: Vector2::new(shift.mul_add(wx, ux), shift.mul_add(wy, uy)), b, c }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_exact_layers() {
        for row in include_str!("../../tests/cases/layers.csv").lines().skip(1) {
            let v: Vec<f64> = row.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
            let layer = softplus_layer([v[0], v[1], v[2], v[3], v[4]]);
            let (image, det) = layer.forward(Vector2::new(v[5], v[6]));
            for (got, expected) in
                [layer.u.x, layer.u.y, image.x, image.y, det.ln()].iter().zip(&v[7..])
            {
                assert!((got - expected).abs() < 1e-9 * expected.abs().max(1.0), "{row}: {got}");
            }
        }
    }
}
