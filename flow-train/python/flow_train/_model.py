"""A trained model."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _data, _native, _options
from ._data import Data, Table
from ._native import FlowError
from ._options import At, Names, Path
from ._results import Plot, Report, page, report_of, warn

Floats = NDArray[np.float32]


class Model:
    """A flow or a monitor, from `train`, `load` or `from_torch`.

    `bytes(model)` is its file. It can be pickled, and a notebook shows its report and its plot.
    Where a method takes `at`, that gives the model's inputs their values, as in `at={"r": 2.5}`.
    """

    def __init__(
        self, file: "bytes | _native.Model", report: Report | None = None, name: str = "flow.bin"
    ) -> None:
        """The model whose file has these contents."""
        self._model = file if isinstance(file, _native.Model) else _native.Model(file)
        self._report = report
        # An export says which file it came from.
        self._file_name = name

    @property
    def report(self) -> Report:
        """How well training went. For a model that was loaded, this is `inspect()`."""
        return self.inspect() if self._report is None else self._report

    @property
    def columns(self) -> list[str]:
        """The names of the readings."""
        return self._model.columns()

    @property
    def inputs(self) -> dict[str, tuple[float, float]]:
        """What the model depends on, each with its range."""
        return dict(self._model.inputs())

    @property
    def threshold(self) -> float:
        """The log-density below which a row is an anomaly, at the middle of any inputs' ranges."""
        return self._model.threshold()

    def inspect(self) -> Report:
        """All that the model's file holds, and what it costs on a chip."""
        return report_of(self._model.describe())

    def sample(self, n: int, seed: int = 0, *, at: At | None = None) -> tuple[Floats, Floats]:
        """Draws points, of shape (n, columns), and gives their log-densities, of shape (n,).

        A seed always gives the same points, which are those of `flow-train sample`.
        """
        if n < 0 or seed < 0:
            raise FlowError("n and seed cannot be negative")
        rows = self._model.sample(n, seed, _options.setting(at))
        return rows[:, : len(self.columns)], rows[:, -1]

    def log_prob(self, points: Data, *, at: At | None = None) -> Floats:
        """The log-density of each point, or NaN where a value is missing.

        The last axis of an array holds the `columns`, and then any `inputs` that are not in `at`.
        A data frame's columns are found by name. A monitor takes the rows in order, as in `score`.
        """
        lookup = self._lookup(None, None, at)
        if _data.named_columns(points) is not None:
            table = _data.table(points)
            if table.names:
                return self._scores(table, lookup)["log_prob"]
            points = np.column_stack(table.columns)
        names, array = lookup.names(), _data.floats(points, np.float32)
        if len(names) == 1 and array.ndim == 1:
            array = array[:, None]
        if array.shape[-1:] != (len(names),):
            raise FlowError(_data.wrong_shape(array.shape, names))
        rows = array.reshape(-1, len(names))
        log_probs = np.empty(len(rows), np.float32)
        if len(names) == len(self.columns) and not self._model.is_monitor():
            self._model.log_probs(_options.setting(at), rows, log_probs)
        elif len(rows) > 0:
            log_probs = self._scores(Table(names, _data.table(rows).columns), lookup)["log_prob"]
        return log_probs.reshape(array.shape[:-1])

    def score(
        self,
        data: Data,
        *,
        columns: Names | None = None,
        given: Names | None = None,
        at: At | None = None,
        keep: Names | None = None,
    ) -> Any:
        """What a chip would say after each row: the columns that `flow-train score` prints.

        A pandas frame gives a frame with the same index, and other data a dict of arrays.

        Args:
            data: As for `train`.
            columns: The names of the readings here, if they are not the model's.
            given: The same for the inputs.
            keep: Columns to copy to the result as text, such as a time stamp.
        """
        lookup = self._lookup(columns, given, at)
        names = lookup.names()
        with _data.naming_shape(data, names):
            is_plain = columns is None and given is None
            scores = self._scores(_data.titled(data, names) if is_plain else data, lookup, keep)
        if not _data.is_pandas(data):
            return scores
        import pandas

        return pandas.DataFrame(scores, index=data.index)

    def evaluate(
        self,
        data: Data,
        *,
        label: str | None = None,
        columns: Names | None = None,
        given: Names | None = None,
        at: At | None = None,
    ) -> Report:
        """Tries the alarm on other logs, beside limits and a single Gaussian.

        Anything but zero in the column `label` marks a fault. The rest is as for `score`.
        """
        lookup = self._lookup(columns, given, at)
        label = None if label is None else _options.name("label", label)
        with _data.naming_shape(data, lookup.names()):
            return report_of(lookup.evaluate(_data.log(data), label))

    def with_threshold(self, threshold: float) -> "Model":
        """This model with another threshold. `evaluate` shows what some would give."""
        return Model(self._model.with_threshold(threshold), name=self._file_name)

    def with_persistence(self, anomalies: int) -> "Model":
        """This model, with an alarm that takes so many successive anomalies."""
        return Model(self._model.with_persistence(anomalies), name=self._file_name)

    def plot(self, *, at: At | None = None, layers: bool = False) -> Plot:
        """The plot of training or, for a model that was loaded or with `at`, of the density.

        With `layers`, it shows the base being bent, layer by layer.
        """
        of_training = None if at or layers else self.report.plot()
        return of_training or Plot(self._model.plot(_options.setting(at), layers))

    def save(self, path: Path) -> None:
        """Writes the model's file, atomically. It replaces only an earlier model."""
        self._model.save(path)
        self._file_name = os.path.basename(path)

    def export(
        self,
        language: Literal["c", "rust", "python"],
        *,
        name: str | None = None,
        standalone: bool = False,
        out: Path | None = None,
    ) -> str:
        """The model as source code, to compile into firmware.

        Args:
            language: "python" suits MicroPython too.
            name: What every symbol starts with, so that a program can hold several models.
            standalone: For C, one header with the model and its code, which needs no library.
            out: A file to write it to as well. It replaces only an earlier export.
        """
        source = self._model.export(language, standalone, name, self._file_name)
        if out is not None:
            _native.save_export(out, source)
        return source

    def __bytes__(self) -> bytes:
        return self._model.file()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (bytes(self), self._report, self._file_name)

    def __repr__(self) -> str:
        return f"<flow_train.Model: {self._model}>"

    def _repr_html_(self) -> str:
        return page(f"{self._model}\n{self.report!r}", self.plot())

    def _lookup(self, columns: Names | None, given: Names | None, at: At | None) -> _native.Lookup:
        columns, given = _options.columns(columns), _options.names("given", given)
        return _native.Lookup(self._model, columns, given, _options.setting(at))

    def _scores(
        self, data: Data, lookup: _native.Lookup, keep: Names | None = None
    ) -> dict[str, NDArray[Any]]:
        scores, warnings = lookup.score(_data.log(data), _options.names("keep", keep))
        warn(warnings)
        return {
            name: np.array(column, object) if isinstance(column, list) else column
            for name, column in scores
        }


def load(path: Path) -> Model:
    """Reads a model file of this release or an earlier one."""
    return Model(_native.Model.load(path), name=os.path.basename(path))
