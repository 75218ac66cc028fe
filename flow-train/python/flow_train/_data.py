"""Data frames, arrays and paths, as logs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import FlowError

# A data frame, an array, a mapping of names to columns, a path, or a list of those.
Data = Any

# An array with more columns than this, and more than it has rows, is taken to lie on its side.
WIDEST = 1000
# What `str` makes of the objects that stand for a missing value.
MISSING = {"None", "<NA>", "NaT"}


class Table(NamedTuple):
    """Columns of `float64`, or of strings. It has no names if it was a plain array."""

    names: list[str] | None
    columns: list[NDArray[Any]]

    def log(self, called: str = "the data") -> _native.Log:
        cells = [each.tolist() if each.dtype == object else each for each in self.columns]
        return _native.Log.of_columns(called, self.names, cells)


def log(data: Data) -> _native.Log:
    """One table, or several that do not follow on from each other, as the files of a log."""
    if isinstance(data, str | os.PathLike):
        return _native.Log.of_file(data)
    if not _is_several(data):
        return table(data).log()
    logs = [
        log(part) if isinstance(part, str | os.PathLike) else table(part).log(f"data[{k}]")
        for k, part in enumerate(data)
    ]
    return _native.Log.join(logs)


def table(data: Data) -> Table:
    """The columns of anything but a path."""
    if isinstance(data, Table):
        return data
    named = named_columns(data)
    if named is None:
        return Table(None, [column(each) for each in _matrix(data).T])
    labels, columns = [label for label, _ in named], [column(each) for _, each in named]
    # pandas numbers the columns of a frame that was given no names.
    is_unnamed = labels == list(range(len(labels)))
    return Table(None if is_unnamed else [_name(label) for label in labels], columns)


def named_columns(data: Data) -> list[tuple[Any, Any]] | None:
    """The labels and columns of a mapping, a data frame, a series or a structured array."""
    if isinstance(data, Mapping) or is_pandas(data):
        return list(data.items())
    if hasattr(data, "to_frame"):
        return named_columns(data.to_frame())
    labels = data.dtype.names if isinstance(data, np.ndarray) else getattr(data, "columns", None)
    return None if labels is None else [(label, data[label]) for label in labels]


def is_pandas(data: Data) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def column(values: Any) -> NDArray[Any]:
    """Numbers with NaN for a missing one, or else the text that a file would hold."""
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if kind == "M":
        values = np.asarray(values, "datetime64[us]")
    elif kind == "m":
        values = np.asarray(values, "timedelta64[us]")
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise FlowError(f"expected a column of shape (rows,), not {array.shape}")
    if array.dtype.kind in "biufc":
        return floats(array, np.float64)
    cells = array.tolist()
    if all(isinstance(cell, Real) or str(cell) in MISSING for cell in cells):
        return floats(array.astype(object), np.float64)
    texts = (
        cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in cells
    )
    return np.array(["" if text in MISSING else text for text in texts], object)


def floats(values: Any, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    """An aligned array in C's order, with NaN for whatever is missing or masked."""
    array = np.asanyarray(values)
    if array.dtype.kind == "c":
        raise FlowError("Complex data not supported: give real numbers")
    if array.dtype == object:
        array = np.where(np.isin(array.astype(str), list(MISSING)), np.nan, array)
    # A number too large for the type becomes infinite, and so missing, as it does on a chip.
    with np.errstate(over="ignore"):
        numbers = np.require(array, dtype, ["C", "A", "E"])
    return np.where(np.ma.getmask(values), np.nan, numbers) if np.ma.is_masked(values) else numbers


def titled(data: Data, names: list[str]) -> Data:
    """Names the columns of an array that has just these, if one of them is missing throughout.

    Columns without names are found by their numbers, and that one has none to show.
    """
    if isinstance(data, str | os.PathLike) or _is_several(data):
        return data
    found = table(data)
    is_blank = any(each.dtype != object and not np.isfinite(each).any() for each in found.columns)
    if found.names or len(found.columns) != len(names) or not is_blank:
        return found
    by_position = [f"column{k + 1}" for k in range(len(names))]
    return Table(by_position if set(names) == set(by_position) else names, found.columns)


def wrong_shape(shape: tuple[int, ...], names: list[str] | None = None) -> str:
    expected = f"(n, {len(names)}), for {', '.join(names)}" if names else "(rows, columns)"
    return f"expected an array of shape {expected}, not {shape}"


@contextmanager
def naming_shape(data: Data, names: list[str] | None = None) -> Iterator[None]:
    """An array may have spare columns, as a file may. So only a refusal makes its shape suspect."""
    try:
        yield
    except FlowError as error:
        if not isinstance(data, np.ndarray) or data.dtype.names or data.ndim > 2:
            raise
        width = data.shape[1] if data.ndim == 2 else 1
        if width == len(names) if names else width <= len(data):
            raise
        raise FlowError(f"{error}; {wrong_shape(data.shape, names)}") from None


def _is_several(data: Data) -> bool:
    """Whether this is a list of tables, rather than one of rows."""
    if not isinstance(data, list | tuple) or isinstance(data, Table) or len(data) == 0:
        return False
    first = data[0]
    return isinstance(first, str | os.PathLike | Mapping) or np.ndim(first) == 2


def _matrix(data: Data) -> NDArray[Any]:
    array = np.asanyarray(data)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim == 0:
        raise TypeError(f"expected a data frame, an array or paths, not a {type(data).__name__}")
    if array.ndim > 2 or array.shape[1] > max(len(array), WIDEST):
        raise FlowError(wrong_shape(array.shape))
    return np.asarray(array) if isinstance(array, np.matrix) else array


def _name(label: Any) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
