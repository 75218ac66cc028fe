"""Reports and plots, which show themselves at a prompt and in a notebook."""

import base64
import html
import json
import sys
import warnings
from collections.abc import Iterable
from typing import Any

from . import _native
from ._options import Path


class Plot(bytes):
    """The bytes of a PNG. A notebook shows the picture."""

    def save(self, path: Path) -> None:
        """Writes the PNG. It replaces only an earlier plot."""
        _native.save_plot(path, self)

    def __repr__(self) -> str:
        return f"<a PNG of {len(self)} bytes>"

    def _repr_png_(self) -> bytes:
        return bytes(self)


class Report(dict[str, Any]):
    """What the command prints with `--json`. It prints as the command's text."""

    def __init__(self, figures: dict[str, Any], text: str) -> None:
        super().__init__(figures)
        self._text = text
        self._outcome: _native.Outcome | None = None

    def plot(self) -> Plot | None:
        """The plot that the command writes with this report, if any. A pickle does not keep it."""
        png = self._outcome.plot() if self._outcome else None
        return None if png is None else Plot(png)

    def __repr__(self) -> str:
        return self._text.rstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (dict(self), self._text)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        return page(repr(self), self.plot())


def report_of(outcome: _native.Outcome) -> Report:
    """Also issues its warnings."""
    report = Report(json.loads(outcome.json), outcome.text)
    report._outcome = outcome
    warn(outcome.warnings)
    return report


def warn(messages: Iterable[str]) -> None:
    """Issues warnings, each from the line that called this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, _native.FlowWarning, stacklevel=level)


def page(text: str, plot: Plot | None) -> str:
    """The HTML of a text above a plot."""
    picture = f'<img src="data:image/png;base64,{base64.b64encode(plot).decode()}">' if plot else ""
    return f"<pre>{html.escape(text)}</pre>{picture}"
