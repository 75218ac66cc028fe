"""Planar flows from PyTorch, which this never imports."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _data, _native
from ._model import Model
from ._native import FlowError
from ._results import Report

# The points that a module is asked for.
POINTS = 64

NO_EVIDENCE = (
    "weights do not show a flow's constraint, direction or activation, and a wrong guess is "
    "another density. Give a module that has sample() or log_prob(), or about 20 of its points "
    'as check=(x, log_prob). If you know the convention, name it instead, as in assume="softplus"'
)


def from_torch(
    flow: Any,
    *,
    check: Any = None,
    assume: str | None = None,
    false_alarm: float = 0.01,
    persist: int = 1,
) -> Model:
    """Makes a model of a stack of planar layers from PyTorch or normflows.

    Weights do not show how they are to be read, so every convention is tried against the flow's
    own log-densities, as `flow-train import --check` does. `report` tells which one matched.

    Args:
        flow: A module or a state dict. A module is asked for points, through its `sample(n)` or its
            `log_prob(x)`.
        check: Points of the flow: (x, log_prob), or rows of x, y and log_prob.
        assume: The name of the convention, such as "softplus", to be taken unchecked.
        false_alarm: The share of the flow's samples that the threshold flags.
        persist: The successive anomalies that make an alarm.
    """
    if check is not None and assume is not None:
        raise FlowError("give check or assume, not both")
    if not isinstance(flow, Mapping) and not hasattr(flow, "state_dict"):
        raise TypeError(f"expected a module or a state dict, not a {type(flow).__name__}")
    state = flow if isinstance(flow, Mapping) else flow.state_dict()
    for name, value in state.items():
        if isinstance(value, Mapping):
            raise FlowError(f"this is a checkpoint; give its state dict, which may be [{name!r}]")
    arrays = {name: _array(tensor) for name, tensor in state.items()}
    tensors = [(name, each.shape, each.astype("<f8").tobytes()) for name, each in arrays.items()]
    rows = [] if assume else _rows(_own_points(flow) if check is None else check)
    model, text = _native.import_weights(tensors, rows, assume, false_alarm)
    model = model.with_persistence(persist)
    description = Model(model).inspect()
    return Model(model, Report(description, f"{text}{description}"))


def _own_points(module: Any) -> tuple[Any, Any]:
    weights = [] if isinstance(module, Mapping) else list(module.state_dict().values())
    if not weights:
        raise FlowError(NO_EVIDENCE)
    if weights[0].element_size() < 4:
        # Log-densities of 16 bits are too coarse to tell a convention by.
        module = copy.deepcopy(module).float()
    # normflows has no log_prob for planar layers, so samples that come with theirs are tried first.
    drawn = module.sample(POINTS) if hasattr(module, "sample") else None
    if isinstance(drawn, tuple):
        return drawn[0], drawn[1]
    if not hasattr(module, "log_prob"):
        raise FlowError(NO_EVIDENCE)
    if drawn is None:
        # A weight knows the module's type and device.
        weight = next(iter(module.state_dict().values()))
        drawn = weight.new_tensor(np.random.default_rng(0).standard_normal((POINTS, 2)))
    return drawn, module.log_prob(drawn)


def _rows(check: Any) -> list[list[float]]:
    if isinstance(check, tuple):
        x, log_prob = map(_array, check)
        if x.shape != (log_prob.size, 2):
            raise FlowError(
                f"expected points of shape (n, 2) and log_prob of shape (n,), "
                f"not {x.shape} and {log_prob.shape}"
            )
        return np.column_stack([x, log_prob.ravel()]).tolist()
    rows = _array(check)
    if rows.shape[1:] != (3,):
        raise FlowError(
            f"expected check to have shape (n, 3), for x, y and log_prob, not {rows.shape}"
        )
    return rows.tolist()


def _array(tensor: Any) -> NDArray[np.float64]:
    if hasattr(tensor, "detach"):
        # NumPy has no bfloat16.
        tensor = tensor.detach().cpu().double().numpy()
    return _data.floats(tensor, np.float64)
