"""Training."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _data, _native, _options
from ._data import Data
from ._model import Model
from ._native import FlowError
from ._options import Names, Path
from ._progress import OnProgress, progress_line
from ._results import report_of

Energy = Callable[..., ArrayLike]


def train(
    *,
    target: str | None = None,
    energy: str | Energy | None = None,
    data: Data | None = None,
    image: Path | None = None,
    where: str | None = None,
    given: Names | Mapping[str, tuple[float, float]] | None = None,
    bounds: str | ArrayLike | None = None,
    columns: Names | None = None,
    label: str | None = None,
    missing: str | float | Iterable[float] | None = None,
    window: int | None = None,
    smooth: int | None = None,
    layers: int | None = None,
    kl: float | None = None,
    core: Literal["m4f", "m0", "rv32"] | None = None,
    points_only: bool = False,
    components: int | None = None,
    false_alarm: float | None = None,
    persist: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    recipe: Literal["default", "reference"] | None = None,
    progress: bool | OnProgress | None = None,
) -> Model:
    """Fits a model to one of `target`, `energy`, `data` and `image`, or else to the split ring.

    The keywords are the options of `flow-train train`, and `None` leaves one at its default. Each
    also takes the text that would follow it there. No file is written: see `Model.save`.

    Args:
        target: The name of a built-in energy, such as "split-ring" or "banana".
        energy: A formula in x and y, or a function of two arrays that returns a third. The density
            is proportional to exp(-energy). A function gets each input as an array, by keyword.
        data: A data frame, an array of rows, a mapping of names to columns or a path. A list of
            those is a log in several parts. Two columns give a flow, and others a monitor.
        image: A PNG or JPEG, in which dark is likely.
        where: The rows to fit, or the region of a formula, as in "power > 0 or wind < 5".
        given: Up to four inputs: ranges for an energy, as in {"r": (1, 5)}, or columns of the data.
        bounds: (x0, x1, y0, y1), which holds the energy or the data, or which the picture fills.
        columns: The names of the columns to fit, or "all".
        label: A column in which anything but zero marks a fault.
        missing: The readings that mean "no reading". They are guessed unless given; [] is none.
        window: Makes each so many rows one, of each column's level and vibration.
        smooth: The rows, or windows, over which a monitor averages its evidence.
        layers: The most places, from 1 to 256. A layer takes one, and a base of K Gaussians K.
        kl: Asks for the cheapest model within so many nats. 0 uses every place.
        core: The core whose instructions "cheapest" counts.
        points_only: "Cheapest" counts drawing a point, without its density.
        components: The Gaussians in the base, where 1 is the standard normal.
        false_alarm: The share of ordinary points that the threshold flags.
        persist: The successive anomalies that make an alarm.
        steps: The number of optimiser steps.
        seed: The same seed gives the same model on one machine.
        recipe: "reference" is the textbook's Adam, for comparisons.
        progress: Whether long work shows a line on standard error; by default it does in a terminal
            or a notebook. Or a function that is told the step, the steps planned and the loss.

    Raises:
        FlowError: The job is refused.
        OSError: A file cannot be read.
    """
    if not (energy is None or isinstance(energy, str) or callable(energy)):
        raise TypeError(f"energy takes a formula or a function, not a {type(energy).__name__}")
    function = _batched(energy) if callable(energy) else None
    options = {
        "target": target,
        # The parser is told only that there is a function, or a log.
        "energy": "function" if function else energy,
        "data": None if data is None else "log",
        "image": None if image is None else os.fspath(image),
        "where": where,
        "given": _options.inputs(given),
        "bounds": None if bounds is None else _options.numbers(bounds),
        "columns": _options.columns(columns),
        "label": None if label is None else _options.name("label", label),
        "missing": None if missing is None else _options.numbers(missing),
        "window": window,
        "smooth": smooth,
        "layers": layers,
        "kl": kl,
        "core": core,
        "components": components,
        "false-alarm": false_alarm,
        "persist": persist,
        "steps": steps,
        "seed": seed,
        "recipe": recipe,
    }
    arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
    arguments += ["--points-only"] if points_only else []
    log = None if data is None else _data.log(data)
    with progress_line(progress) as on_progress, _data.naming_shape(data):
        model, outcome = _native.train(arguments, log, function, on_progress)
    return Model(model, report_of(outcome))


def _batched(energy: Energy) -> Energy:
    def checked(x: NDArray[Any], y: NDArray[Any], /, **inputs: NDArray[Any]) -> NDArray[Any]:
        shape = x.shape
        # The survey looks far and wide, where an overflow or a NaN only means no density.
        with np.errstate(all="ignore"):
            energies = energy(x, y, **inputs)
        if energies is None:
            raise TypeError("the energy returned None, not an array")
        energies = _data.floats(energies, np.float64)
        if energies.shape != shape:
            raise FlowError(
                f"expected the energy to return an array of shape {shape}, as x and y have, "
                f"not {energies.shape}"
            )
        return energies

    return checked
