//! One layer, against 60-digit values and finite differences.

use flow_nostd::{Layer, Response, Vector2};
use nalgebra::Matrix2;
use proptest::prelude::*;

use crate::{models, seeded};

/// The last `N` numbers of each row.
fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [f64; N]> {
    table.lines().skip(1).map(|line| {
        let numbers: Vec<f64> = line.split(',').filter_map(|field| field.parse().ok()).collect();
        *numbers.last_chunk().unwrap()
    })
}

#[track_caller]
fn assert_close(value: impl Into<f64>, expected: f64, tolerance: f64) {
    let value = value.into();
    assert!(
        (value - expected).abs() <= tolerance * (1.0 + expected.abs()),
        "{value} for {expected}"
    );
}

#[test]
fn forward_gives_the_exact_values() {
    for [wx, wy, _, _, b, zx, zy, ux, uy, fx, fy, log_det] in
        rows(include_str!("../cases/layers.csv"))
    {
        let (w, u, z) = (Vector2::new(wx, wy), Vector2::new(ux, uy), Vector2::new(zx, zy));
        let wide = Layer::new(w, u, b).forward(z);
        let narrow = Layer::<f32>::new(w.cast(), u.cast(), b as f32).forward(z.cast());
        for ((image, det), tolerance) in [(wide, 1e-9), ((narrow.0.cast(), narrow.1.into()), 1e-5)]
        {
            assert_close(image.x, fx, tolerance);
            assert_close(image.y, fy, tolerance);
            assert_close(det.ln(), log_det, tolerance);
        }
    }
}

#[test]
fn the_solve_gives_the_exact_values() {
    for [c, y, a] in rows(include_str!("../cases/inverse.csv")) {
        let det = 1.0 + c / a.cosh().powi(2);
        let (wide, narrow) = (Response::solve(y, c), Response::solve(y as f32, c as f32));
        assert_close(wide.t, a.tanh(), 1e-10);
        assert_close(wide.det / det, 1.0, 1e-10);
        // A flat equation magnifies the error of tanh.
        assert_close(narrow.t, a.tanh(), 2e-6 / det.min(1.0));
        assert_close(f64::from(narrow.det) / det, 1.0, 2e-5 + 1e-6 / det);
    }
}

fn layers() -> impl Strategy<Value = Layer> {
    (0.0..6.3f32, 0.1..20.0f32, -3.0..3.0f32, -3.9..7.0f32, -2.0..2.0f32).prop_map(
        |(angle, length, b, ln_slope, shear)| {
            let w = Vector2::new(angle.cos(), angle.sin()) * length;
            models::layer(w, b, ln_slope.exp_m1(), shear)
        },
    )
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn the_inverse_undoes_the_layer(layer in layers(), x in -3.0..3.0f64, y in -3.0..3.0f64) {
        let (layer, z) = (layer.lift(0.0f64), Vector2::new(x, y));
        let (image, det) = layer.forward(z);
        let (back, same_det) = layer.inverse(image);
        prop_assert!((back - z).norm() < 1e-9 * (1.0 + layer.u.norm()));
        prop_assert!((same_det / det - 1.0).abs() < 1e-8);
    }

    #[test]
    fn the_solve_in_f32_converges_for_any_c(ln_slope in -13.8..14.0f32, a in -9.0..9.0f64) {
        let c = f64::from(ln_slope.exp_m1());
        let t = Response::solve((a + c * a.tanh()) as f32, c as f32).t;
        // An error in y or in tanh moves a by itself over the determinant.
        let det = 1.0 + c / a.cosh().powi(2);
        prop_assert!((f64::from(t) - a.tanh()).abs() < 1e-5 + 1e-6 * (1.0 + a.abs()) / det);
    }

    #[test]
    fn the_determinant_is_the_jacobians(layer in layers(), x in -3.0..3.0f64, y in -3.0..3.0f64) {
        let (layer, z) = (layer.lift(0.0f64), Vector2::new(x, y));
        let column = |h: Vector2<f64>| (layer.forward(z + h).0 - layer.forward(z - h).0) / 2e-5;
        let jacobian = Matrix2::from_columns(&[Vector2::x() * 1e-5, Vector2::y() * 1e-5].map(column));
        prop_assert!((jacobian.determinant() / layer.forward(z).1 - 1.0).abs() < 1e-4);
    }
}
