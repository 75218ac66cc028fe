"""FlowDetector among scikit-learn's own."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from flow_train import FlowDetector, FlowError

# These fit fewer than the 20 or more rows that a fit needs.
TOO_FEW_ROWS = [
    "check_classifier_data_not_an_array",
    "check_fit2d_1feature",
    "check_fit2d_1sample",
    "check_n_features_in_after_fitting",
]


@estimator_checks.parametrize_with_checks(
    [FlowDetector(false_alarm=0.05, layers=2)],
    expected_failed_checks=lambda _: dict.fromkeys(TOO_FEW_ROWS, "too few rows"),
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator: FlowDetector, check: Any) -> None:
    check(estimator)


class Padded(FlowDetector):
    def fit(self, X: Any, y: object = None) -> FlowDetector:
        rows = np.asarray(X)
        noise = np.random.default_rng(0).normal(size=(100, rows.shape[1]))
        return super().fit(np.vstack([rows, noise]))


@pytest.mark.parametrize("name", TOO_FEW_ROWS)
def test_the_other_checks_pass_with_more_rows(name: str) -> None:
    getattr(estimator_checks, name)("Padded", Padded(layers=2))


@pytest.mark.parametrize("features", [1, 2, 6])
def test_it_flags_the_share_asked_for_and_catches_faults(features: int) -> None:
    known, later = np.random.default_rng(1).normal(size=(2, 4000, features))
    # Sorted rows, as a data set often has them, must not be taken for a drift in time.
    known = known if features == 2 else known[known[:, 0].argsort()]
    pipeline = make_pipeline(StandardScaler(), FlowDetector(false_alarm=0.05, layers=2)).fit(known)
    assert 0.02 < np.mean(pipeline.predict(later) == -1) < 0.07
    later[:, 0] += 6
    assert np.mean(pipeline.predict(later) == -1) > 0.95


def test_a_grid_search_prefers_the_model_that_can_bend(rig: pd.DataFrame) -> None:
    search = GridSearchCV(FlowDetector(), {"layers": [1, 6]}, cv=2).fit(rig[["load", "speed"]])
    assert search.best_params_ == {"layers": 6}


def test_a_frame_keeps_its_names_and_may_have_text(rig: pd.DataFrame) -> None:
    frame = rig.assign(when=pd.date_range("2026-03-01", periods=len(rig)), note="fine")
    frame["ms"] = 250 * rig.index
    detector = FlowDetector().fit(frame)
    assert detector.model_.columns == list(rig) and list(detector.feature_names_in_) == list(frame)
    frame.loc[0, "hum"] = np.nan
    assert detector.predict(frame[:2]).tolist() == [-1, 1]
    with pytest.raises(FlowError, match="feature names"):
        detector.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("timing", [{"smooth": 10}, {"window": 4}])
def test_in_time_order_it_says_what_the_chip_says(rig: pd.DataFrame, timing: Any) -> None:
    detector = FlowDetector(**timing).fit(rig)
    frozen = rig.assign(hum=rig.hum.mask(rig.index > 300, 10.0))
    anomaly = detector.model_.score(frozen).anomaly
    assert anomaly[-50:].all() and not anomaly[:3].any()
    np.testing.assert_array_equal(detector.predict(frozen) == -1, anomaly)
