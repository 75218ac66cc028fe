//! Files that released versions wrote, with the scores that those versions gave.

use flow_nostd::FixedFlow;
use flow_train::{Model, Vector2};

use crate::{assert_near, cases};

macro_rules! kept {
    ($name:literal) => {
        (
            &include_bytes!(concat!("../cases/version-1/", $name, ".bin"))[..],
            include_str!(concat!("../cases/version-1/", $name, ".csv")),
        )
    };
}

#[test]
fn version_1_files_open_whole_and_score_as_they_did() {
    for ((bytes, scores), names) in [
        (kept!("energy"), ["x", "y"]),
        (kept!("import"), ["x", "y"]),
        (kept!("data"), ["Température (°C)", "流量"]),
    ] {
        let (model, fixed) =
            (Model::from_bytes(bytes).unwrap(), FixedFlow::<16>::from_bytes(bytes));
        assert_eq!((model.version(), model.layers().len(), model.bytes()), (1, 16, bytes));
        assert_eq!(model.names(), names);
        for row in cases(scores) {
            let (point, tolerance) =
                (Vector2::new(row[0], row[1]).cast(), 1.0 + row[2].abs() / 10.0);
            assert_near(model.log_probs(&[point])[0].into(), row[2], 1e-4 * tolerance);
            assert_near(model.flow().log_prob(point).into(), row[2], 1e-3 * tolerance);
            assert_near(fixed.as_ref().unwrap().log_prob(point).into(), row[2], 1e-2 * tolerance);
            assert_eq!(model.flow().is_anomaly(point), row[3] == 1.0);
        }
    }
}
