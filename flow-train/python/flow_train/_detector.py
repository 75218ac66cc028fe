"""An outlier detector with scikit-learn's conventions. It works without scikit-learn too."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _data
from ._data import Data, Table
from ._native import MOST_COLUMNS, FlowError
from ._train import train

try:
    from sklearn.base import BaseEstimator, OutlierMixin
    from sklearn.exceptions import NotFittedError
except ImportError:
    BaseEstimator = type("BaseEstimator", (), {})
    OutlierMixin = type("OutlierMixin", (), {})
    NotFittedError = FlowError

# The score of a row that is an anomaly whatever its density. Metrics refuse an infinite one.
LOWEST = float(np.finfo(np.float32).min)


class FlowDetector(OutlierMixin, BaseEstimator):
    """Flags the rows that are unlikely under a flow (two features) or a monitor (1 to 64).

    Each row is judged by itself, as scikit-learn expects, unless `window` or `smooth` is given.
    Then the rows are a log in time order. A row with a missing value is an outlier.

    The parameters are those of `train`, and `random_state` is its `seed`.

    Attributes:
        model_: The fitted `Model`, to report on, save or export.
        offset_: The threshold: `decision_function` is `score_samples` less this.
        n_features_in_: The number of columns that `fit` was given.
        feature_names_in_: Their names, if they had any.
    """

    def __init__(
        self,
        *,
        false_alarm: float = 0.01,
        layers: int | None = None,
        kl: float | None = None,
        components: int | None = None,
        missing: str | float | Iterable[float] | None = None,
        window: int | None = None,
        smooth: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.false_alarm = false_alarm
        self.layers = layers
        self.kl = kl
        self.components = components
        self.missing = missing
        self.window = window
        self.smooth = smooth
        self.random_state = random_state

    def fit(self, X: Data, y: object = None) -> "FlowDetector":
        """Fits the rows of `X`, which should be normal. `y` is ignored."""
        table = _table(X)
        names = table.names or [f"x{k}" for k in range(len(table.columns))]
        # As in a file, text and time stamps are no features. Shuffling would hide the latter.
        features = Table(names, table.columns).log().readings()
        if not 1 <= len(features) <= MOST_COLUMNS:
            raise FlowError(
                f"X has {len(features)} features, and a model takes 1 to {MOST_COLUMNS}"
            )
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(np.iinfo(np.int32).max))
        columns, smooth = table.columns, self.smooth
        if len(features) != 2 and not self._is_in_time_order():
            # A monitor would learn how each row follows from the last, unless they are shuffled.
            order = np.random.default_rng(seed or 0).permutation(len(columns[0]))
            columns, smooth = [column[order] for column in columns], 1
        self.model_ = train(
            data=Table(names, columns),
            columns=features,
            false_alarm=self.false_alarm,
            layers=self.layers,
            kl=self.kl,
            components=self.components,
            missing=self.missing,
            window=self.window,
            smooth=smooth,
            seed=seed,
            progress=False,
        )
        self.offset_ = self.model_.threshold
        self.n_features_in_, self._names = len(names), names
        self.__dict__.pop("feature_names_in_", None)
        if table.names:
            self.feature_names_in_ = np.array(names, object)
        return self

    def fit_predict(self, X: Data, y: object = None) -> NDArray[np.int_]:
        """`fit`, and then `predict` on the same rows."""
        return self.fit(X).predict(X)

    def predict(self, X: Data) -> NDArray[np.int_]:
        """-1 for each outlier, and 1 for each other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def decision_function(self, X: Data) -> NDArray[np.float64]:
        """The nats by which each row is above the threshold. An outlier is below zero."""
        return self.score_samples(X) - self.offset_

    def score_samples(self, X: Data) -> NDArray[np.float64]:
        """The log-density of each row. Before the first window is full, it is the threshold."""
        log_prob, anomaly = self._verdicts(X)
        scores = np.where(np.isnan(log_prob), np.where(anomaly, LOWEST, self.offset_), log_prob)
        if self._is_in_time_order():
            # A sensor that is frozen makes an anomaly of a likely row.
            scores[anomaly & (scores >= self.offset_)] = LOWEST
        return scores

    def score(self, X: Data, y: object = None) -> float:
        """The mean log-density of the rows that have one, which a grid search makes greatest."""
        return float(np.nanmean(self._verdicts(X)[0]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _is_in_time_order(self) -> bool:
        return self.window is not None or self.smooth is not None

    def _verdicts(self, X: Data) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        name = type(self).__name__
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {name} is not fitted yet; call fit first")
        table = _table(X)
        if table.names and hasattr(self, "feature_names_in_") and table.names != self._names:
            raise FlowError(f"the feature names are {table.names}, but fit was given {self._names}")
        if len(table.columns) != self.n_features_in_:
            raise FlowError(
                f"X has {len(table.columns)} features, but {name} is expecting "
                f"{self.n_features_in_} features as input, in shape (n, {self.n_features_in_})"
            )
        scores = self.model_.score(Table(self._names, table.columns))
        return scores["log_prob"].astype(np.float64), scores["anomaly"]


def _table(X: Data) -> Table:
    """The columns of `X`. Its refusals have the words that scikit-learn's users know."""
    if hasattr(X, "toarray"):
        raise TypeError("sparse data is not supported; call X.toarray()")
    if _data.named_columns(X) is None:
        X = _data.floats(X, np.float64)
        if X.ndim != 2:
            raise FlowError(f"Reshape your data: expected shape (rows, features), not {X.shape}")
    table = _data.table(X)
    if not table.columns:
        raise FlowError(
            f"found 0 feature(s) (shape={np.shape(X)}) while a minimum of 1 is required."
        )
    return table
