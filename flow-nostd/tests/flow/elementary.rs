//! The stated errors of the elementary functions and the normal draws.

use flow_nostd::Real;
use flow_nostd::formulas::{draw_fixed, draw_float, to_float};
use statrs::distribution::{ContinuousCDF, Normal};

fn positive_floats() -> impl Iterator<Item = f32> {
    (f32::MIN_POSITIVE.to_bits()..=f32::MAX.to_bits()).step_by(211).map(f32::from_bits)
}

#[test]
fn tanh_keeps_its_stated_error_and_its_range() {
    let nearly_one = (6f32.to_bits()..9f32.to_bits()).map(f32::from_bits);
    for a in positive_floats().chain(nearly_one).chain([0.0]).flat_map(|a| [a, -a]) {
        assert!((f64::from(Real::tanh(a)) - f64::from(a).tanh()).abs() < 6e-7, "at {a}");
        assert!(Real::tanh(a).abs() <= 1.0, "at {a}");
    }
}

#[test]
fn exp_neg_keeps_its_stated_error_and_its_range() {
    for x in positive_floats().chain([0.0]) {
        let exact = if x < 80.0 { (-f64::from(x)).exp() } else { 0.0 };
        assert!((f64::from(Real::exp_neg(x)) - exact).abs() <= 1e-5 * exact, "at {x}");
        assert!(Real::exp_neg(x) <= 1.0, "at {x}");
    }
}

#[test]
fn ln_keeps_its_stated_error() {
    for x in positive_floats() {
        let exact = f64::from(x).ln();
        assert!((f64::from(Real::ln(x)) - exact).abs() < 2e-7 * (1.0 + exact.abs()), "at {x}");
    }
}

#[test]
fn to_float_rounds_as_a_cast_does() {
    let numbers = (i32::MIN..=i32::MAX).step_by(4099).chain([0, i32::MAX]);
    for number in numbers.flat_map(|number| [number, number >> 5, number >> 20]) {
        assert_eq!(to_float(number, 3), number as f32 / 8.0, "{number}");
    }
}

#[test]
fn draws_are_the_normal_quantiles() {
    let octaves = (0..31).flat_map(|shift| (1 << 30..1 << 31).step_by(99_991).zip([shift; 11_000]));
    let edges = (1..=256).map(|cell: u32| (cell << 23) - 1);
    for bits in octaves.map(|(bits, shift): (u32, u32)| bits >> shift).chain(edges).chain(0..99) {
        let exact = Normal::standard().inverse_cdf((f64::from(bits) + 0.5) / 2f64.powi(32));
        for draw in
            [|bits| f64::from(draw_fixed(bits)) / 2f64.powi(28), |bits| draw_float(bits).into()]
        {
            assert!((draw(bits) - exact).abs() < 2e-4, "{bits}: {} for {exact}", draw(bits));
            assert_eq!(draw(bits | 1 << 31), -draw(bits));
        }
    }
    assert!(draw_float(0) < -6.33);
}
