//! Any text is a formula or a condition, or a mistake with its place inside the text.

#![no_main]

use flow_train::{Condition, Formula, FormulaError, FormulaFamily};

const POINT: [f64; 2] = [0.3, -2.0];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let outcomes = [check_formula(text), check_family(text), check_condition(text)];
    for error in outcomes.into_iter().filter_map(Result::err) {
        assert!(error.position <= text.chars().count() && error.to_string().ends_with('^'));
    }
});

fn is_same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

/// Brackets change nothing, and nor do inputs that are not used.
fn check_formula(text: &str) -> Result<(), FormulaError> {
    let value = text.parse::<Formula>()?.at(POINT[0], POINT[1]);
    if let Ok(family) = FormulaFamily::parse(&format!("({text})"), &["r"]) {
        assert!(is_same(family.evaluate(&[POINT], &[[7.0; 4]])[0], value));
    }
    Ok(())
}

/// A point's value does not depend on the others in its batch.
fn check_family(text: &str) -> Result<(), FormulaError> {
    let family = FormulaFamily::parse(text, &["a", "e", "min"])?;
    let (mut points, mut inputs) = ([[f64::NAN, 1e300]; 70], [[0.0; 4]; 70]);
    (points[67], inputs[67]) = (POINT, [1.5, 0.0, -4.0, 0.0]);
    let alone = family.evaluate(&points[67..68], &inputs[67..68])[0];
    assert!(is_same(family.evaluate(&points, &inputs)[67], alone));
    family.given(&inputs[67]).at(POINT[0], POINT[1]);
    Ok(())
}

/// `not` turns a verdict round and leaves an open one open, and a region is in or out.
fn check_condition(text: &str) -> Result<(), FormulaError> {
    let value = |row: usize, name: usize| [0.3, -2.0, 0.0, f64::NAN][(row + name) % 4];
    let condition: Condition = text.parse()?;
    if let Ok(opposite) = format!("not ({text})").parse::<Condition>() {
        let mut pairs = condition.holds(4, value).into_iter().zip(opposite.holds(4, value));
        assert!(pairs.all(|(verdict, opposite)| verdict.map(|holds| !holds) == opposite));
    }
    let region = "1".parse::<Formula>()?.within(&condition)?;
    assert!([1.0, f64::INFINITY].contains(&region.at(POINT[0], POINT[1])));
    Ok(())
}
