use std::f64::consts::{PI, TAU};

use flow_train::{Energy, EnergyReport, Formula, Options, TrainError, train_energy};

use crate::assert_near;

fn survey(energy: &dyn Energy, bounds: Option<&str>) -> Result<EnergyReport, TrainError> {
    let options = Options {
        steps: Some(1),
        bounds: bounds.map(|text| text.parse().unwrap()),
        ..Options::default()
    };
    train_energy(energy, &options, |_| {}).map(|fit| fit.report)
}

fn formula(text: &str) -> Formula {
    text.parse().unwrap()
}

#[test]
fn log_z_matches_closed_forms() {
    for (text, bounds, z, offset) in [
        ("(x^2+y^2)/2", None, TAU, 0.0),
        ("((x-1000)/2)^2/2 + ((y-0.001)/1e-5)^2/2 + 1e6", None, TAU * 2e-5, -1e6),
        ("(x/1e15)^2 + (y/1e-15)^2 - 5000", None, PI, 5000.0),
        ("1e6*(x-y)^2 + (x+y)^2", None, PI / 2000.0, 0.0),
        ("(1-x)^2 + 100*(y-x^2)^2", None, PI / 10.0, 0.0),
        ("abs(x) + 2*abs(y-x)", None, 2.0, 0.0),
        ("1.5*log(1+x^2+y^2)", None, TAU, 0.0),
        ("y^2/18 + x^2*exp(-y)/2 + y/2", None, 3.0 * TAU, 0.0),
        ("x - 2*log(x) + y^2", None, 2.0 * PI.sqrt(), 0.0),
        ("x + 0.5*log(x) + y^2", None, PI, 0.0),
        ("-log(1 - (x-700)^2 - (y+30)^2)", None, PI / 2.0, 0.0),
        ("((hypot(x,y)-5)/0.02)^2", None, TAU * 5.0 * 0.02 * PI.sqrt(), 0.0),
        ("-log(exp(-(x-300)^2-y^2) + 50*exp(-100*((x+200)^2+(y-40)^2)))", None, 1.5 * PI, 0.0),
        ("-log(exp(-(x^2+y^2)/100) + 1e6*exp(-1e4*((x-3.3)^2+(y-7.1)^2)))", None, 200.0 * PI, 0.0),
        ("0", Some("2,5,-1,1"), 6.0, 0.0),
        ("x", Some("0,1e9,0,2"), 2.0, 0.0),
    ] {
        let report =
            survey(&formula(text), bounds).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!((report.log_z - offset - f64::ln(z)).abs() < 2e-3, "{text}: {}", report.log_z);
    }
}

#[test]
fn a_closure_is_found_far_from_the_origin_with_all_its_modes() {
    let energy = |x: f64, y: f64| {
        let [a, b] =
            [4321.0, 4360.0].map(|centre: f64| (x - centre).powi(2) + ((y + 0.037) / 1e-3).powi(2));
        a.min(b)
    };
    assert_near(survey(&energy, None).unwrap().log_z, (TAU * 1e-3).ln(), 2e-3);
}

#[test]
fn an_energy_with_no_finite_integral_is_refused() {
    for text in [
        "0",
        "x^2",
        "-x^2-y^2",
        "x+y^2",
        "exp(-x)+y^2",
        "(x-y)^2",
        "(y-sin(x))^2",
        "sin(x)*cos(y)",
        "log(1+x^2+y^2)",
        "-log(exp(-x^2-y^2)+1e-6)",
        "x^2+y^2-1e-6*x^3",
        "2*log(x^2+y^2)+x^2+y^2",
        "log(abs(x-1))+x^2+y^2",
    ] {
        let message = survey(&formula(text), None)
            .map_or_else(|error| error.to_string(), |_| "accepted".into());
        assert!(
            message.contains("finite integral") && message.contains("--bounds"),
            "{text}: {message}"
        );
    }
}

#[test]
fn an_energy_with_no_mass_is_refused() {
    assert_eq!(survey(&formula("log(-1-x^2)"), None), Err(TrainError::NoMass));
    assert_eq!(survey(&formula("log(x)"), Some("-2,-1,0,1")), Err(TrainError::NoMass));
}

#[test]
fn a_target_finer_than_f32_is_refused() {
    assert!(matches!(survey(&formula("(x-1e9)^2+y^2"), None), Err(TrainError::BeyondF32 { .. })));
}
