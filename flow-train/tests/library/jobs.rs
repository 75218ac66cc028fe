//! Whole jobs, as a second front end asks for them.

use std::ops::ControlFlow;

use flow_train::{Array, Arrays, Error, Evaluation, Job, Log, Model, Monitor, Report, Sample};
use flow_train::{Source, TrainError, Vector2, Warning};

/// The time, two readings round a parabola, and a label that marks every tenth row.
fn columns() -> [Vec<f64>; 4] {
    let column = |value: fn(f64) -> f64| (0..600).map(f64::from).map(value).collect();
    [
        column(|t| t),
        column(|t| if t == 7.0 { f64::NAN } else { t.sin() }),
        column(|t| {
            t.sin().powi(2) + 0.1 * (7.3 * t).cos() + if t % 10.0 == 0.0 { 3.0 } else { 0.0 }
        }),
        column(|t| f64::from(t % 10.0 == 0.0)),
    ]
}

const NAMES: [&str; 4] = ["time", "current", "torque", "fault"];

fn as_text() -> Log {
    let [time, a, b, fault] = columns();
    let rows = (0..time.len()).map(|k| format!("{},{},{},{}\n", time[k], a[k], b[k], fault[k]));
    Log::from_text("rig", NAMES.join(",") + "\n" + &rows.collect::<String>())
}

fn as_arrays() -> Log {
    let named = NAMES.map(String::from).into_iter().zip(columns().map(Array::Numbers));
    Log::from_arrays("rig", Arrays::named(named.collect()).unwrap())
}

fn job(log: Log) -> Job {
    let mut job = Job::new(Source::Log(log));
    (job.label, job.condition) = (Some("fault".into()), Some("time >= 5".into()));
    job.options.steps = Some(100);
    job
}

#[test]
fn arrays_give_the_model_that_their_text_does() {
    let [text, arrays] = [as_text(), as_arrays()].map(|log| job(log).train(|_| {}).unwrap());
    assert_eq!(text.fit.model.bytes(), arrays.fit.model.bytes());
    let Report::Log(report) = &arrays.fit.report else { panic!("{arrays}") };
    assert_eq!([report.excluded_rows, report.faulty_rows, report.skipped_rows], [5, 59, 1]);
    assert!(arrays.warnings.contains(&Warning::SkippedRows(1)));

    let mut evaluation = Evaluation::new(Monitor::new(&arrays.fit.model));
    let both: Log = [as_arrays(), as_text()].into_iter().collect();
    assert_eq!(evaluation.add_log(&both, Some("fault")).unwrap(), []);
    let report = evaluation.report();
    assert_eq!((report.rows, report.faults, report.flow.detection), (1200, 120, Some(1.0)));
}

#[test]
fn a_job_stops_when_its_callback_says_so() {
    for job in [job(as_text()), Job::new(Source::Formula("x^2 + (y - x^2)^2".into()))] {
        let error = job.train(|_| ControlFlow::Break(())).err().unwrap();
        assert!(matches!(error.cause(), Error::Train(TrainError::Cancelled)), "{error}");
    }
}

#[test]
fn a_model_has_no_density_until_its_inputs_are_given() {
    let model = Model::from_bytes(include_bytes!("../cases/version-2/inputs.bin")).unwrap();
    let (point, mut samples) = (Vector2::new(2.0, 0.0), [Sample::default(); 3]);
    model.sampler(0).fill(&mut samples);
    assert!(samples.iter().all(|sample| sample.point.x.is_nan() && sample.log_prob == f32::MIN));
    assert!(model.flow().is_anomaly(point) && model.log_probs(&[point]) == [f32::MIN]);
    assert_eq!(model.score_rows(&[point], &[2.0]), [None]);
    assert!(model.at(&[]).unwrap_err().message().contains("\"r\" from 1 to 3"));

    // The sampler outlives the model that made it.
    let mut sampler = model.at(&[("r".into(), 2.0), ("S".into(), 0.5)]).unwrap().sampler(0);
    let drawn = std::thread::spawn(move || {
        sampler.fill(&mut samples);
        samples
    });
    assert!(drawn.join().unwrap().iter().all(|sample| (sample.point.norm() - 2.0).abs() < 2.0));
}
