//! Files that release 0.2.0 wrote, with what its `score` printed.

use flow_train::{Model, Vector2};

use crate::assert_near;

macro_rules! kept {
    ($name:literal) => {
        (
            Model::from_bytes(include_bytes!(concat!("../cases/version-2/", $name, ".bin")))
                .unwrap(),
            include_str!(concat!("../cases/version-2/", $name, ".csv")),
        )
    };
}

#[test]
fn they_score_as_they_did() {
    for (model, scores) in [kept!("mixture"), kept!("bounds"), kept!("inputs"), kept!("log")] {
        assert_eq!(model.fixed_point(), Ok(()));
        for line in scores.lines().skip(1).filter(|line| !line.starts_with("-9999")) {
            let row: Vec<f32> =
                line.split(',').map(|cell| cell.parse().unwrap_or(f32::NAN)).collect();
            let (rest, inputs) = row.split_at(row.len() - model.inputs().len());
            let Some(score) = model.score_rows(&[Vector2::new(row[0], row[1])], inputs)[0] else {
                assert!(row[2].is_nan(), "{line}");
                continue;
            };
            let tolerance = 1e-4 + 1e-5 * f64::from(row[2].abs());
            assert_near(score.log_prob.into(), row[2].into(), tolerance);
            assert_eq!(score.is_anomaly(), row[3] == 1.0, "{line}");
            if !inputs.is_empty() {
                assert_near(score.threshold.into(), rest[rest.len() - 1].into(), 1e-4);
            }
        }
    }
}

#[test]
fn they_open_whole_and_are_written_back_to_the_byte() {
    let all = [kept!("mixture"), kept!("bounds"), kept!("inputs"), kept!("log")];
    for (model, _) in &all {
        let again = model.with_layers(&model.header(), model.layers()).unwrap();
        assert_eq!((model.version(), again.bytes()), (2, model.bytes()));
    }
    let [mixture, bounded, family, log] = all.map(|(model, _)| model);
    assert_eq!(mixture.components(), 8);
    assert_eq!(bounded.bounds().unwrap().x(), [0.0, f64::INFINITY]);
    assert_eq!((&family.inputs()[1].name[..], family.inputs()[1].range), ("s", [0.5, 1.0]));
    assert_eq!(log.names(), ["Température (°C)", "流量"]);
    assert_eq!((log.persistence(), log.missing_values()), (3, vec![vec![-9999.0], vec![], vec![]]));
}
