use std::f64::consts::{PI, TAU};

use flow_train::{
    Energy, EnergyReport, Formula, Options, Quality, TrainError, train_conditional, train_energy,
};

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
        ("x", Some("0,inf,-pi,pi"), TAU, 0.0),
        ("x - y", Some("3,inf,-inf,-7.7"), 1.0, -10.7),
        ("(x^2+y^2)/2", Some("-inf,inf,0,np.inf"), PI, 0.0),
        // Poles with a finite integral. The numbers are Γ(0.2) and Γ(0.1).
        ("0.8*log(x) + x + y^2", None, 4.590_844 * PI.sqrt(), 0.0),
        ("0.8*log(x-1) + x + y^2", None, 4.590_844 * PI.sqrt(), -1.0),
        ("0.9*log(x^2+y^2) + x^2+y^2", None, 9.513_508 * PI, 0.0),
        // Long, thin, curved valleys.
        ("100*(y-x^3)^2 + x^2/20", None, PI * 20f64.sqrt() / 10.0, 0.0),
        ("1e4*(x-y^2)^2 + y^2/50", None, PI * 50f64.sqrt() / 100.0, 0.0),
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
fn what_hides_under_a_broad_term_is_found() {
    for (text, z) in [
        ("-log(exp(-(x^2+y^2)/2) + exp(-x^2/2 - (y-0.7*x-1)^2/(2*0.003^2))/0.003)", 2.0 * TAU),
        ("-log(exp(-(x^2+y^2)/2) + exp(-x^2/2 - (y-sin(2*x))^2/(2*0.003^2))/0.003)", 2.0 * TAU),
        ("-log(exp(-x^2/100-y^2/100)/100 + 200*exp(-100*((x+y-13)^2+(x-y-4)^2)))", TAU),
        ("-logaddexp(-x^2-y^2, log(2e4) - 1e4*((x+y-1300)^2+(x-y-477)^2))", TAU),
        ("min(x^2+y^2, 1e4*((x+y-13)^2+(x-y-4)^2) - log(2e4))", TAU),
        ("-log(exp(-x^2-y^2) + 2e6/(1+1e6*((x+y-3)^2+(x-y-0.4)^2))^2)", TAU),
        ("-log(exp(-(x^2-1.5*x*y+y^2)) + exp(-(x^2-200*x+1e4+y^2)))", PI + PI / 0.4375f64.sqrt()),
    ] {
        let report = survey(&formula(text), None).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!((report.log_z - z.ln()).abs() < 2e-3, "{text}: {}", report.log_z);
    }
}

#[test]
fn the_flows_own_weights_mend_the_survey_of_a_closure() {
    let ridge = |x: f64, y: f64| {
        let across = (y - 0.7 * x - 1.0) / 0.003;
        x * x / 2.0 - ((-y * y / 2.0).exp() + (-across * across / 2.0).exp() / 0.003).ln()
    };
    let options = Options { steps: Some(300), ..Options::default() };
    assert_near(
        train_energy(&ridge, &options, |_| {}).unwrap().report.log_z,
        (2.0 * TAU).ln(),
        0.01,
    );
    let (shifted, inputs) =
        (|x: f64, y: f64, at: &[f64]| ridge(x - at[0], y), ["m=0..0.01".parse().unwrap()]);
    for setting in train_conditional(&shifted, &inputs, &options, |_| {}).unwrap().report.settings {
        assert_near(setting.report.log_z, (2.0 * TAU).ln(), 0.01);
    }
}

#[test]
fn a_region_is_found_however_small_or_far() {
    for (region, area) in [
        ("x^2 + y^2 < 1", PI),
        ("0 < x < y < 1", 0.5),
        ("(x+y-130)^2 + (x-y-47)^2 < 1e-4", PI * 1e-4 / 2.0),
        ("hypot(x-3, y-4) < 0.01 or not 0.02 < 100*((x+y-50)^2 + (x-y+7)^2)", TAU * 1e-4),
        ("abs(hypot(x-500, y) - 1) < 0.01", 0.04 * PI),
    ] {
        let flat = formula("0").within(&region.parse().unwrap()).unwrap();
        let report = survey(&flat, None).unwrap_or_else(|error| panic!("{region}: {error}"));
        assert!((report.log_z - area.ln()).abs() < 2e-3, "{region}: {}", report.log_z);
    }
}

#[test]
fn a_refusal_gives_the_cause_and_the_place() {
    let refusal = |text: &str| survey(&formula(text), None).unwrap_err();
    let pole = refusal("1.5*log(abs(y-2)) + (x-5)^2 + y^2");
    assert!(
        matches!(pole, TrainError::Pole([x, y]) if (x - 5.0).abs() < 1.0 && (y - 2.0).abs() < 1e-9)
    );
    let ring = refusal("((hypot(x,y)-5)/1e-6)^2");
    assert!(
        matches!(ring, TrainError::TooFine([x, y]) if (x.hypot(y) - 5.0).abs() < 0.01),
        "{ring}"
    );
    assert_eq!(refusal("x^2 + exp(-y)"), TrainError::NoDecay("y"));
    assert_eq!(survey(&formula("0"), Some("0,inf,0,1")), Err(TrainError::NoDecay("x")));
}

#[test]
fn a_light_mode_that_is_lost_spoils_the_verdict() {
    // A flow that fits the heavy mode has KL 0.003, but the other way it is far off.
    let target = formula("-log(0.997*exp(-(x^2+y^2)/2) + 0.003*exp(-((x-30)^2+y^2)/2))");
    let options =
        Options { recipe: flow_train::Recipe::Reference, layers: 1, ..Options::default() };
    let report = train_energy(&target, &options, |_| {}).unwrap().report;
    assert!(report.kl < 0.02 && report.missed_mass < 0.005, "{report:?}");
    assert!(report.forward_kl > 0.1 && report.quality == Quality::Poor, "{report:?}");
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

#[test]
fn an_energy_that_plunges_is_refused_at_its_pole() {
    for (text, at) in
        [("3/x", 0.0), ("8/y/x", 0.0), ("-0.01/hypot(x,y)", 0.0), ("-1e-5/hypot(x-2,y)", 2.0)]
    {
        for bounds in [None, Some("-3,3,-3,3")] {
            let refusal = survey(&formula(&format!("x^2 + y^2 + {text}")), bounds).unwrap_err();
            let is_there =
                |[x, y]: [f64; 2]| (x - at).abs() < 1e-6 || text == "8/y/x" && y.abs() < 1e-6;
            assert!(
                matches!(refusal, TrainError::Pole(place) if is_there(place)),
                "{text}: {refusal}"
            );
        }
    }
}
