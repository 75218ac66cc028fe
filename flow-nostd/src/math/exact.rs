//! Slow, accurate functions from which the compiler builds the tables. None reaches a chip.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

/// For |x| up to 40.
pub const fn exp(x: f64) -> f64 {
    let halvings = (x.abs() / LN_2) as u32;
    let rest = x.abs() - halvings as f64 * LN_2;
    let (mut sum, mut n) = (1.0, 16.0);
    while n > 0.0 {
        sum = 1.0 + sum * rest / n;
        n -= 1.0;
    }
    sum *= (1u64 << halvings) as f64;
    if x < 0.0 { 1.0 / sum } else { sum }
}

/// For |x| up to 20.
pub const fn tanh(x: f64) -> f64 {
    1.0 - 2.0 / (exp(2.0 * x) + 1.0)
}

/// For x from 1 to 2, by Newton's method.
pub const fn log2(x: f64) -> f64 {
    let mut ln = x - 1.0;
    loop {
        let step = x * exp(-ln) - 1.0;
        ln += step;
        if step.abs() < 1e-9 {
            return ln / LN_2;
        }
    }
}

/// The z ≥ 0 that a standard normal exceeds with probability `tail`, by Newton's method.
pub const fn normal_quantile(tail: f64, guess: f64) -> f64 {
    let mut z = guess;
    loop {
        let density = exp(-0.5 * z * z) * FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0;
        // P(0 < Z < z) = density · (z + z³/3 + z⁵/15 + …)
        let (mut series, mut term, mut n) = (0.0, z, 1.0);
        while series + term != series {
            series += term;
            n += 2.0;
            term *= z * z / n;
        }
        let step = (0.5 - tail) / density - series;
        z += step;
        if step.abs() < 3e-4 {
            return z;
        }
    }
}
