//! Any text is a formula or a condition, or a mistake with its place inside the text.

#![no_main]

use flow_train::{Condition, Formula, FormulaError, FormulaFamily};

const POINT: [f64; 2] = [0.3, -2.0];

// Each check compiles the text several times, so its length picks one.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let check = [check_formula, check_family, check_condition, check_region][text.len() % 4];
    if let Err(error) = check(text) {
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
    let (mut points, mut inputs) = ([[f64::NAN, 1e300]; 10], [[0.0; 4]; 10]);
    (points[9], inputs[9]) = (POINT, [1.5, 0.0, -4.0, 0.0]);
    let alone = family.evaluate(&points[9..], &inputs[9..])[0];
    assert!(is_same(family.evaluate(&points, &inputs)[9], alone));
    family.given(&inputs[9]).at(POINT[0], POINT[1]);
    Ok(())
}

/// `not` turns a verdict round and leaves an open one open.
fn check_condition(text: &str) -> Result<(), FormulaError> {
    let value = |row: usize, name: usize| [0.3, -2.0, 0.0, f64::NAN][(row + name) % 4];
    let condition: Condition = text.parse()?;
    if let Ok(opposite) = format!("not ({text})").parse::<Condition>() {
        let mut pairs = condition.holds(4, value).into_iter().zip(opposite.holds(4, value));
        assert!(pairs.all(|(verdict, opposite)| verdict.map(|holds| !holds) == opposite));
    }
    Ok(())
}

/// A point is in a region or out of it, with inputs or without, and never in its opposite too.
fn check_region(text: &str) -> Result<(), FormulaError> {
    let (condition, flat) = (text.parse()?, FormulaFamily::parse("1", &["r"])?);
    let energy = |region: &FormulaFamily| region.evaluate(&[POINT], &[[2.0; 4]])[0];
    let region = flat.within(&condition)?;
    let values = [energy(&region), region.given(&[2.0]).at(POINT[0], POINT[1])];
    assert!(values.iter().all(|value| [1.0, f64::INFINITY].contains(value)));
    if let Ok(opposite) = format!("not ({text})").parse() {
        assert!(values[0] + energy(&flat.within(&opposite)?) == f64::INFINITY);
    }
    Ok(())
}
