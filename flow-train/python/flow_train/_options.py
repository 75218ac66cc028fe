"""Python's values, spelled as the command takes them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Path = str | os.PathLike[str]
Names = str | Iterable[str]
At = Mapping[str, float]


def names(option: str, value: Names | None) -> list[str]:
    """For an option that may be repeated. A string is taken as typed, so it may hold several."""
    if isinstance(value, str):
        return [value]
    items = [] if value is None else _items(value)
    return ['"' + name(option, item).replace('"', '""') + '"' for item in items]


def columns(value: Names | None) -> str | None:
    """The columns of readings, as one list."""
    return None if value is None else ",".join(names("columns", value))


def name(option: str, value: str) -> str:
    """One column. Python counts from 0 and the command from 1, so a number could mean either."""
    if not isinstance(value, str):
        raise TypeError(
            f"{option} takes the names of columns, not a {type(value).__name__}; "
            "where they have none, the first is called 'column1'"
        )
    return value


def inputs(given: Names | Mapping[str, tuple[float, float]] | None) -> str | None:
    """The names of a log's inputs, or those of an energy with their ranges."""
    if isinstance(given, Mapping):
        given = [f"{key}=" + numbers(ends).replace(",", "..") for key, ends in given.items()]
    return ",".join(names("given", given)) or None


def numbers(value: Any) -> str:
    """A list of numbers, which may be nested."""
    if isinstance(value, str):
        return value
    return ",".join(map(str, np.ravel(_items(value)))) or "none"


def setting(at: At | None) -> list[tuple[str, float]]:
    """The value of each input."""
    return list((at or {}).items())


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) else [value]
