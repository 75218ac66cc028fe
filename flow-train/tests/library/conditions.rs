//! Conditions that choose the rows of a log.

use flow_train::{Error, Job, Log, Report, Source, Warning};

/// Of 600 rows, a sixth has each mode. A third has a `p` over 2, and another sixth has a code there.
fn log() -> Log {
    let row = |k: usize| {
        let t = k as f64;
        let mode = ["heat", "idle", "Heat", "warm up", "none", ""][k % 6];
        let p = [9.0 + t.cos(), 9.0 + t.sin(), 65535.0, t.cos(), t.sin(), 0.5 * t.sin()][k % 6];
        format!("{},{},{mode},{p},{}\n", t.sin(), (2.3 * t).cos(), k % 3)
    };
    Log::from_text(
        "rig",
        "a,b,mode,p,fan speed\n".to_owned() + &(0..600).map(row).collect::<String>(),
    )
}

/// The rows that the condition rules out, those that it cannot decide, and the warnings.
fn train(condition: &str, missing: Option<Vec<f64>>) -> Result<([usize; 2], Vec<Warning>), Error> {
    let mut job = Job::new(Source::Log(log()));
    (job.columns, job.condition) = (Some("a,b".parse().unwrap()), Some(condition.into()));
    (job.missing, job.options.steps) = (missing, Some(20));
    let training = job.train(|_| ())?;
    let Report::Log(report) = &training.fit.report else { panic!("two columns give a flow") };
    Ok(([report.excluded_rows, report.skipped_rows], training.warnings))
}

#[test]
fn what_is_quoted_is_a_column_or_else_a_word() {
    for (condition, counts) in [
        ("mode == \"heat\"", [400, 100]),
        ("'warm up' == 'mode'", [400, 100]),
        ("mode != 'heat' and mode != 'none'", [200, 100]),
        ("mode == 'idle' or 'fan speed' == '2'", [300, 0]),
        ("a != 'fan speed'", [1, 0]),
    ] {
        let (got, warnings) = train(condition, None).unwrap();
        assert_eq!(got, counts, "{condition}");
        assert!(!warnings.iter().any(|warning| matches!(warning, Warning::Flaw(..))));
    }
    for (condition, cause) in [
        ("mode == heat", "no column \"heat\""),
        ("mood == 'heat'", "no column \"mood\""),
        ("'fan sped' != 2", "no column \"fan sped\""),
    ] {
        let error = train(condition, None).unwrap_err();
        let error = std::error::Error::source(&error).unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_error_code_does_not_meet_a_condition() {
    let (counts, warnings) = train("p > 2", None).unwrap();
    assert_eq!(counts, [300, 100]);
    assert!(warnings[0].to_string().contains("65535 in \"p\""), "{}", warnings[0]);
    assert_eq!(train("p > 2", Some(Vec::new())).unwrap().0, [300, 0]);
}
