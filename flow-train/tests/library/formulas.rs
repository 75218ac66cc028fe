use std::f64::consts::{FRAC_PI_4, LN_2, PI};

use flow_train::{Condition, Energy, Formula, FormulaError, FormulaFamily, Target};

use crate::{assert_near, cases};

fn value(text: &str, x: f64, y: f64) -> f64 {
    text.parse::<Formula>().unwrap_or_else(|error| panic!("{error}")).at(x, y)
}

fn mistake(text: &str) -> FormulaError {
    text.parse::<Formula>().unwrap_err()
}

#[test]
fn the_exact_cases_hold() {
    for row in include_str!("../cases/formulas.csv").lines().skip(1) {
        let [text, x, y, expected] = row.split(',').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        assert_near(
            value(text, x.parse().unwrap(), y.parse().unwrap()),
            expected.parse().unwrap(),
            1e-12,
        );
    }
}

#[test]
fn the_built_in_energies_are_exact() {
    for row in cases(include_str!("../cases/energies.csv")) {
        for (name, &expected) in ["split-ring", "u1", "u2", "u3", "u4"].iter().zip(&row[2..]) {
            let energy = Target::named(name).unwrap().formula().at(row[0], row[1]);
            assert_near(energy, expected, 1e-10 * expected.abs().max(1.0));
        }
    }
    assert!(Target::ALL.iter().all(|target| target.formula().at(0.5, 0.5).is_finite()));
}

#[test]
fn operators_and_functions_mean_what_they_say() {
    let (x, y) = (0.7f64, -2.0f64);
    for (text, expected) in [
        ("--x", x),
        ("-2^2", -4.0),
        ("2*-y", 4.0),
        ("2^-x*3", 3.0 * 2f64.powf(-x)),
        ("y^-2", 0.25),
        ("x**y**2", x.powi(4)),
        (" +X −\n1E1 ", x - 10.0),
        ("PI + π + e", 2.0 * PI + 1f64.exp()),
        ("sqrt(x) + abs(y) + exp(x) + ln(x)", x.sqrt() + 2.0 + x.exp() + x.ln()),
        ("log2(8) + log10(100) + log1p(x)", 5.0 + x.ln_1p()),
        ("sin(x) + 2*cos(x) + 4*tan(x)", x.sin() + 2.0 * x.cos() + 4.0 * x.tan()),
        ("sinh(x) + 2*cosh(x) + 4*tanh(x)", x.sinh() + 2.0 * x.cosh() + 4.0 * x.tanh()),
        ("atan2(y, x) + atan(1)", y.atan2(x) + FRAC_PI_4),
        ("hypot(x, y) + pow(x, 1.5)", x.hypot(y) + x.powf(1.5)),
        ("min(x, y, 3) + 2*max(x, y)", y + 2.0 * x),
        ("logaddexp(x, y)", (x.exp() + y.exp()).ln()),
        ("sigmoid(y) + softplus(x)", 1.0 / (1.0 + (-y).exp()) + x.exp().ln_1p()),
    ] {
        assert!((value(text, x, y) - expected).abs() < 1e-12, "{text}");
    }
}

#[test]
fn functions_are_good_to_the_last_few_bits_at_any_size() {
    let sizes = (-3000..3000).map(|k| 1.013f64.powi(k));
    let sizes = sizes.chain([0.0, 1.0, 5e-324, 1e-300, 1e300, 709.7, f64::INFINITY, f64::NAN]);
    let values: Vec<f64> = sizes.flat_map(|size| [size, -size]).collect();
    let others =
        [0.0, -0.0, 1.0, -3.0, 0.37, 2.5, -1e-9, f64::INFINITY, f64::NAN].into_iter().cycle();
    let points: Vec<[f64; 2]> = values.into_iter().zip(others).map(Into::into).collect();
    type Exact = fn(f64, f64) -> f64;
    let functions: [(&str, Exact, f64); 7] = [
        ("exp(x)", |x, _| x.exp(), 1e-15),
        ("log(x)", |x, _| x.ln(), 1e-15),
        ("sin(x)", |x, _| x.sin(), 1e-15),
        ("cos(x)", |x, _| x.cos(), 1e-15),
        ("tanh(x)", |x, _| x.tanh(), 2e-15),
        ("atan2(x, y)", f64::atan2, 2e-15),
        ("x^y", f64::powf, 2e-13),
    ];
    for (text, exact, error) in functions {
        for (got, &[x, y]) in
            text.parse::<Formula>().unwrap().evaluate(&points).into_iter().zip(&points)
        {
            let exact = exact(x, y);
            let is_close = exact.is_finite() && (got - exact).abs() <= error * exact.abs() + 1e-307;
            assert!(
                is_close || got == exact || got.is_nan() && exact.is_nan(),
                "{text} at {x}, {y}: {got}"
            );
        }
    }
}

#[test]
fn logarithms_of_exponentials_stay_right_far_out() {
    for (text, expected) in [
        ("log(0.25*exp(-x) + exp(-y)/3)", -1000.0 - 2.0 * LN_2),
        ("log((exp(-x) + exp(-x) + 0)/2)", -1000.0),
        ("log(3*exp(-x) - exp(-x))", LN_2 - 1000.0),
        ("log(x*e^-x*exp(-y))", 1000f64.ln() - 3000.0),
        ("log(sqrt(exp(-y)))", -1000.0),
        ("log(max(exp(-x), exp(-y))) - log(min(exp(-x), exp(-y)))", 1000.0),
        ("log(1 + exp(x))", 1000.0),
        ("log(cosh(x))", 1000.0 - LN_2),
        ("log(sigmoid(-x))", -1000.0),
    ] {
        assert!((value(text, 1000.0, 2000.0) - expected).abs() < 1e-9, "{text}");
    }
}

#[test]
fn an_undefined_part_leaves_the_whole_undefined() {
    for text in [
        "log(x)",
        "max(log(x), 0)",
        "max(0, log(x))",
        "min(sqrt(x), 1)",
        "logaddexp(0, log(x))",
        "log(exp(sqrt(x)) + 1)",
    ] {
        assert!(value(text, -1.0, 0.0).is_nan(), "{text}");
    }
}

#[test]
fn a_mistake_gets_a_caret_under_its_place() {
    assert_eq!(
        mistake("π + z").to_string().lines().skip(1).collect::<Vec<_>>(),
        ["  π + z", "      ^"]
    );
    for (text, position, cause) in [
        ("", 0, "expected a number"),
        ("x +", 3, "expected a number"),
        ("2x", 1, "needs its *"),
        ("0,5*x", 1, "decimals take a point"),
        ("x + (y", 4, "never closed"),
        ("x)", 1, "closes nothing"),
        ("1 + foo(x)", 4, "unknown name"),
        ("sin x", 4, "expected ("),
        ("1+atan2(x)", 2, "two arguments"),
        ("exp(x, y)", 0, "one argument"),
        ("1e999", 0, "too large"),
    ] {
        let error = mistake(text);
        assert!(error.position == position && error.message.contains(cause), "{error}");
    }
}

#[test]
fn length_and_nesting_have_limits() {
    let nested = |depth: usize| format!("{}x{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(value(&nested(Formula::MAX_NESTING), 3.0, 0.0), 3.0);
    for deep in [nested(Formula::MAX_NESTING + 1), "-".repeat(5000) + "x", "x^".repeat(5000) + "x"]
    {
        assert!(mistake(&deep).message.contains("nests"));
    }
    let error = mistake(&nested(100_000));
    assert!(error.message.contains("longer than") && error.to_string().len() < 300);
    assert_eq!(value(&("x+".repeat(9_999) + "x"), 1.0, 0.0), 10_000.0);
}

#[test]
fn numpy_and_matlab_can_be_pasted() {
    let (x, y) = (0.7f64, -2.0f64);
    for (text, expected) in [
        ("np.exp(-x**2) + numpy.pi + math.e", (-x * x).exp() + PI + 1f64.exp()),
        ("np.arctan2(y, x) + arctan(x)", y.atan2(x) + x.atan()),
        ("jnp.arcsin(x) + 2*torch.acos(-x)", x.asin() + 2.0 * (-x).acos()),
        ("np.maximum(x, y) + np.power(y, 3) + np.square(y)", x - 4.0),
        ("x.^2./y + 2.*x.*y + 2.^(y) + (x+y).^2", x * x / y + 2.0 * x * y + 0.25 + 1.69),
    ] {
        assert!((value(text, x, y) - expected).abs() < 1e-12, "{text}");
    }
    for (text, hint) in [
        ("@(x,y) x.^2", "leave out the @"),
        ("lambda x, y: x**2", "Python's lambda"),
        ("x.^2 + y.^2;", "leave out the ;"),
        ("np.where(x > 0, x, 0)", "--where"),
        ("x^2 * (x > 0)", "--where"),
        ("np.linalg.norm([x, y])", "hypot(x, y)"),
        ("x² + y²", "x^2"),
    ] {
        assert!(mistake(text).message.contains(hint), "{}", mistake(text));
    }
}

/// The verdict on one row, whose columns are a = 1, b = 2, max = 3, e = 4, "c d" = 5 and gap = NaN.
fn verdict(text: &str) -> Option<bool> {
    let condition: Condition = text.parse().unwrap_or_else(|error| panic!("{error}"));
    let columns = ["a", "b", "max", "e", "c d"];
    condition.holds(1, |_, k| match condition.names()[k].as_str() {
        "gap" => f64::NAN,
        name => match columns.iter().position(|&column| column == name) {
            Some(place) => place as f64 + 1.0,
            None => Condition::constant(name).unwrap(),
        },
    })[0]
}

#[test]
fn conditions_mean_what_they_say() {
    for text in [
        "a < b and a <= 1 and b >= 2 and b > a and a == 1 and a != b",
        "0 < a < b <= 2",
        "a == 1 or a == 2 and b == 0",
        "not a > 1 and not (a > 0 and b < 0)",
        "(a + b) * 2 > 5 && (a > 5 || -b^2 == -4)",
        "max == 3 AND max(a, max) == 3 and e == 4 and 3.14 < pi < 3.15",
        "'c d' == 5 and \"c d\" > `b`",
        "max / 10 == 0.3",
        "gap > 0 or a > 0",
    ] {
        assert_eq!(verdict(text), Some(true), "{text}");
    }
    for text in ["a < 1", "a > 1", "a != 1", "0 < b < 1.5", "3 < b < 4", "gap > 0 and a < 0"] {
        assert_eq!(verdict(text), Some(false), "{text}");
    }
    for text in ["gap > 0", "not gap > 0", "gap != 0", "gap == gap or a < 0", "sqrt(-a) < 1"] {
        assert_eq!(verdict(text), None, "{text}");
    }
}

#[test]
fn a_mistake_in_a_condition_is_named() {
    for (text, cause) in [
        ("running", "expected a comparison"),
        ("a > 0 and b", "expected a comparison"),
        ("(a > 0) + 1 > 0", "not a number"),
        ("(a > 0) < 1", "not a number"),
        ("wind speed > 3", "needs quotes"),
        ("Temp (C) > 3", "needs quotes"),
        ("'wind > 3", "never closed"),
        (&("not ".repeat(500) + "a > 0"), "nests"),
    ] {
        let error = text.parse::<Condition>().unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
    let region = "sqrt(x) < r".parse().unwrap();
    assert_eq!("0".parse::<Formula>().unwrap().within(&region).unwrap_err().position, 10);
}

#[test]
fn each_point_has_its_own_inputs() {
    let family = FormulaFamily::parse("x/e + y*min - log(exp(-R))", &["e", "min", "R", "top"]);
    let family = family.unwrap();
    assert_eq!(family.unused().collect::<Vec<_>>(), ["top"]);
    let family = family.within(&"x < top".parse().unwrap()).unwrap();
    let points: Vec<_> = (0..100).map(|k| [f64::from(k), 3.0]).collect();
    let inputs: Vec<_> = (0..100).map(|k| [2.0, f64::from(k), 1000.0, 90.0]).collect();
    for (k, value) in family.evaluate(&points, &inputs).into_iter().enumerate() {
        let expected = if k < 90 { 3.5 * k as f64 + 1000.0 } else { f64::INFINITY };
        assert_eq!((value, family.given(&inputs[k]).at(k as f64, 3.0)), (expected, expected));
    }
    assert!(mistake("x - r").message.contains("--given r=LO..HI"));
    for names in [&["X"][..], &["a", "a"], &["a", "b", "c", "d", "f"]] {
        assert!(FormulaFamily::parse("x", names).is_err());
    }
}
