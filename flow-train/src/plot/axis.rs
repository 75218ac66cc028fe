//! An axis: its name, its span and its labelled ticks.

/// The most steps along a linear axis.
const STEPS: usize = 8;

pub struct Axis {
    pub name: String,
    pub span: [f64; 2],
    /// From the least, each with its label.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn linear(name: &str, span: [f64; 2]) -> Self {
        let step = step(span);
        let places = (0..=STEPS).map(|k| ((span[0] / step).ceil() + k as f64) * step);
        let ticks = places.filter(|&at| at <= span[1]).map(|at| (at, tick(at, span))).collect();
        Self { name: name.into(), span, ticks }
    }

    /// The whole powers of ten round `values`, with where each value goes. Any below the power
    /// `least` go there.
    pub fn decades(name: &str, values: &[f64], least: i32) -> (Self, Vec<f64>) {
        let places: Vec<f64> = values.iter().map(|value| value.log10().max(least.into())).collect();
        let low = places.iter().copied().reduce(f64::min).unwrap_or_default().floor();
        let high = places.iter().copied().fold(low + 1.0, f64::max).ceil();
        let is_clipped = places.contains(&least.into());
        let tick = |power: i32| {
            let sign = if power == least && is_clipped { "≤" } else { "" };
            let label =
                if power > 5 { format!("1e{power}") } else { 10f64.powi(power).to_string() };
            (power.into(), format!("{sign}{label}"))
        };
        let ticks = (low as i32..=high as i32).map(tick).collect();
        (Self { name: name.into(), span: [low, high], ticks }, places)
    }
}

/// From tick to tick: 1, 2 or 5 times a power of ten.
fn step([from, to]: [f64; 2]) -> f64 {
    let least = (to - from) / STEPS as f64;
    let power = 10f64.powf(least.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0)
}

/// A tick's label, with just the digits that tell it from its neighbours.
fn tick(value: f64, [from, to]: [f64; 2]) -> String {
    let last_digit = (1.5 * step([from, to])).log10().floor();
    let first_digit = from.abs().max(to.abs()).log10().floor();
    if value.abs() < 1e-6 * (to - from) {
        "0".into()
    } else if (-4.0..6.0).contains(&first_digit) {
        let text = format!("{value:.*}", -last_digit as usize);
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').into()
        } else {
            text
        }
    } else {
        format!("{value:.*e}", (first_digit - last_digit) as usize)
    }
}
