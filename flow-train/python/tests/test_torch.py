"""Importing, from stand-ins that do what PyTorch's modules and tensors do."""

import json
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import flow_train
from flow_train import FlowError

WEIGHTS = Path(__file__).parents[2] / "tests/cases/weights"


class Tensor:
    """Like one that has a gradient, it gives up its numbers only once it is detached."""

    def __init__(self, values: Any, is_detached: bool = False) -> None:
        self.values, self.is_detached = values, is_detached

    def detach(self) -> "Tensor":
        return Tensor(self.values, is_detached=True)

    def cpu(self) -> "Tensor":
        return self

    double = cpu

    def numpy(self) -> Any:
        assert self.is_detached
        return self.values

    def element_size(self) -> int:
        return int(self.values.itemsize)

    def new_tensor(self, values: Any) -> "Tensor":
        return Tensor(values)


class Module:
    """The weights of a case, and its points with their true log-densities."""

    def __init__(self, case: str) -> None:
        self.rows = np.loadtxt(WEIGHTS / f"{case}.csv", delimiter=",", skiprows=1)
        file = (WEIGHTS / f"{case}.safetensors").read_bytes()
        start = 8 + struct.unpack_from("<Q", file)[0]
        self.tensors = {}
        for name, entry in json.loads(file[8:start]).items():
            if name != "__metadata__":
                data = file[start:][slice(*entry["data_offsets"])]
                values = np.frombuffer(data, {"F32": "<f4", "F64": "<f8"}[entry["dtype"]])
                self.tensors[name] = Tensor(values.reshape(entry["shape"]))

    def state_dict(self) -> dict[str, Tensor]:
        return self.tensors


class Sampling(Module):
    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        return Tensor(self.rows[:count, :2]), Tensor(self.rows[:count, 2])


class Scoring(Module):
    """Planar layers from the data to the base, with the softplus constraint."""

    def log_prob(self, points: Tensor) -> Tensor:
        z, log_det = points.values, 0.0
        for k in range(len(self.tensors) // 3):
            own = {
                name[-1]: t.values.ravel() for name, t in self.tensors.items() if f".{k}." in name
            }
            w, u, b = own["w"], own["u"], own["b"]
            u = u + (np.logaddexp(0, w @ u) - 1 - w @ u) * w / (w @ w)
            t = np.tanh(z @ w + b)
            z, log_det = z + np.outer(t, u), log_det + np.log(1 + w @ u * (1 - t * t))
        return Tensor(log_det - (z * z).sum(1) / 2 - np.log(2 * np.pi))


@pytest.mark.parametrize("case", ["normflows-16", "pytorch-16", "raw-u", "weight-scale-bias"])
def test_a_module_or_its_state_gives_the_commands_file(
    command: Callable[..., subprocess.CompletedProcess[str]], case: str
) -> None:
    files = [str(WEIGHTS / f"{case}.{kind}") for kind in ["safetensors", "csv"]]
    command("import", files[0], "--check", files[1], "--false-alarm", "0.05", "--persist", "2")
    module, expected = Sampling(case), flow_train.load("flow.bin")
    for flow, check in [
        (module, None),
        (module.tensors, module.rows),
        (Module(case), module.sample(20)),
    ]:
        assert flow_train.from_torch(flow, check=check, false_alarm=0.05, persist=2) == expected


def test_a_module_that_only_scores_is_asked_about_points() -> None:
    module = Scoring("data-to-base")
    model = flow_train.from_torch(module)
    assert "softplus-from-data matches" in str(model.report)
    np.testing.assert_allclose(model.log_prob(module.rows[:, :2]), module.rows[:, 2], atol=1e-3)
    assert flow_train.from_torch(module.state_dict(), assume="softplus-from-data") == model


@pytest.mark.parametrize(
    ("flow", "keywords", "message"),
    [
        (Sampling("leaky-relu"), {}, "no convention gives these log-densities"),
        (Module("raw-u"), {}, r"check=\(x, log_prob\)"),
        (Module("raw-u").tensors, {}, r"check=\(x, log_prob\)"),
        (Module("raw-u"), {"check": np.ones((9, 2))}, r"shape \(n, 3\)"),
        ({"model": Module("raw-u").tensors, "epoch": 3}, {}, r"may be \['model'\]"),
        (Module("raw-u"), {"assume": "guess"}, "there is no convention"),
        ({"0.w": np.ones(3), "0.u": np.ones(3), "0.b": 0}, {"assume": "raw"}, "two dimensions"),
    ],
)
def test_what_cannot_be_checked_is_refused(flow: Any, keywords: Any, message: str) -> None:
    with pytest.raises(FlowError, match=message):
        flow_train.from_torch(flow, **keywords)
