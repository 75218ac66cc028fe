"""Planar normalizing flows and sensor monitors for microcontrollers.

    model = flow_train.train(energy="x^2/2 + (y-x^2)^2", kl=0.005)
    points, log_prob = model.sample(1000)
    model.export("c", standalone=True, name="banana", out="banana.h")

This is the `flow-train` command as a library: the options, files and messages are the same.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import VERSION, FlowError, FlowWarning

# Each of these is imported when it is first used. So the command does not wait for NumPy, and only
# the detector waits for scikit-learn.
_HOMES = {
    "FlowDetector": "._detector",
    "Model": "._model",
    "Plot": "._results",
    "Report": "._results",
    "from_torch": "._torch",
    "load": "._model",
    "train": "._train",
}

if TYPE_CHECKING:
    from ._detector import FlowDetector
    from ._model import Model, load
    from ._results import Plot, Report
    from ._torch import from_torch
    from ._train import train
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]


__version__ = VERSION
__all__ = [
    "FlowDetector",
    "FlowError",
    "FlowWarning",
    "Model",
    "Plot",
    "Report",
    "from_torch",
    "load",
    "train",
]
