"""Formulas with inputs, beside zuko's conditional spline flow."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import zuko

from energy import Energy, samples
from product import SCRATCH, Array, columns, cost, row, table, train

# For one to four inputs, the values of each at which a fit is measured.
GRID = [9, 4, 3, 3]
ZUKO_STEPS = 3000

Setting = dict[str, Any]


@dataclass
class Family:
    name: str
    formula: str
    inputs: dict[str, tuple[float, float]]
    # The mass lies this close to the origin.
    reach: float

    def source(self) -> list[str]:
        given = (f"--given={name}={low}..{high}" for name, (low, high) in self.inputs.items())
        return ["--energy", self.formula, *given]

    def at(self, setting: Setting) -> Energy:
        scale = (self.reach / 10, self.reach / 10)
        return Energy(self.name, self.formula, scale=scale, cells=700, inputs=setting)

    def kls(self, draw: Callable[[Setting], Array]) -> list[float]:
        """KL(q‖p) on an even grid of the inputs, corners included."""
        axes = (np.linspace(*ends, GRID[len(self.inputs) - 1]) for ends in self.inputs.values())
        settings = (dict(zip(self.inputs, at, strict=True)) for at in itertools.product(*axes))
        return [self.at(setting).kl(*draw(setting)) for setting in settings]


SEEN_IN_TUNING = [
    Family("range", "((hypot(x,y) - r)/0.4)^2/2", {"r": (1, 5)}, 8),
    Family(
        "odometry",
        "((hypot(x,y) - d)/(0.05 + 0.05*d))^2/2 + ((atan2(y,x) - turn)/0.3)^2/2",
        {"d": (0.5, 3), "turn": (-1, 1)},
        5,
    ),
    Family(
        "wells",
        "(2*(x^2 - 1)^2 + tilt*x + 2*(y - x^2/2)^2)/heat",
        {"heat": (0.4, 1.6), "tilt": (-0.8, 0.8)},
        6,
    ),
    Family("bend", "x^2/2 + 2*(y - k*x^2)^2", {"k": (-1, 1)}, 24),
]
WRITTEN_AFTERWARDS = [
    Family("twentyfold", "(x/s)^2/2 + 2*(y/s - 0.3*(x/s)^2)^2", {"s": (0.1, 2)}, 24),
    Family(
        "parting",
        "-logaddexp(-2*(x-d)^2 - 2*(y-d/3)^2, -2*(x+d)^2 - y^2 - 0.5)",
        {"d": (0, 3)},
        8,
    ),
    Family(
        "turn",
        "((x*cos(a) + y*sin(a) - 1)/1.2)^2/2 + ((y*cos(a) - x*sin(a))/0.3)^2/2",
        {"a": (0, 1.5)},
        8,
    ),
    Family(
        "four inputs",
        "((x-m)/s)^2/2 + ((y - k*sin(x) - tilt*x)/0.4)^2/2",
        {"m": (-1, 1), "s": (0.6, 1.2), "k": (0, 1), "tilt": (-0.5, 0.5)},
        12,
    ),
]


def figures(kls: list[float], seconds: float, size: int) -> list[str]:
    return [f"{np.mean(kls):.4f} / {max(kls):.4f}", f"{seconds:.2f}", f"{size:,}"]


def ours(family: Family) -> list[str]:
    seconds = cost("train", "--no-plot", *family.source(), runs=1).seconds

    def draw(setting: Setting) -> Array:
        return samples(50_000, *family.at(setting).at())

    return figures(family.kls(draw), seconds, (SCRATCH / "flow.bin").stat().st_size)


def spline_flow(family: Family) -> list[str]:
    """Three spline transforms on the same loss. Only the loop is timed."""
    torch.manual_seed(0)
    low, high = torch.tensor(list(family.inputs.values()), dtype=torch.float32).T
    splines = zuko.flows.NSF(2, len(low), transforms=3, hidden_features=(32, 32))
    # Turned round, so that sampling is its quick way.
    flow = zuko.flows.Flow(splines.transform.inv, splines.base)
    # The splines bend only within 5 of the origin.
    scale = min(family.reach / 4, 2)

    def draw(inputs: torch.Tensor, *count: int) -> tuple[torch.Tensor, ...]:
        points, log_q = flow(2 * (inputs - low) / (high - low) - 1).rsample_and_log_prob(count)
        return *(scale * points).T, log_q - 2 * np.log(scale)

    adam = torch.optim.Adam(flow.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, ZUKO_STEPS)
    start = time.perf_counter()
    for _ in range(ZUKO_STEPS):
        inputs = low + (high - low) * torch.rand(512, len(low))
        x, y, log_q = draw(inputs)
        adam.zero_grad()
        energy = family.at(dict(zip(family.inputs, inputs.T, strict=True)))
        (log_q + energy(torch, x, y)).mean().backward()
        adam.step()
        schedule.step()
    seconds = time.perf_counter() - start
    with torch.no_grad():
        kls = family.kls(
            lambda at: torch.stack(draw(torch.tensor([*at.values()]).float(), 50_000)).numpy()
        )
    return figures(kls, seconds, 4 * sum(part.numel() for part in flow.parameters()))


def made_up_log(rows: int, seed: int) -> tuple[Array, Array]:
    """Rows of x, y, a load that bends and widens them, and two inputs of noise; and true log p."""
    load, *noise = np.random.default_rng(seed).random((3, rows))
    a, b = np.random.default_rng(seed + 1).standard_normal((2, rows))
    width, height = 0.5 + load, 0.1 + 0.4 * load**2
    x = 3 * np.sin(2 * load) + width * a
    y = 2 * load**2 + (load - 0.3) * a * a + height * b
    return np.c_[x, y, load, *noise], -(a * a + b * b) / 2 - np.log(2 * np.pi * width * height)


def from_rows() -> None:
    table("Nats behind the truth, from 8,000 rows", ["inputs", "behind", "seconds"])
    (log, _), (fresh, truth) = made_up_log(8000, 0), made_up_log(100_000, 2)
    for name, rows in [("log.csv", log), ("fresh.csv", fresh)]:
        np.savetxt(SCRATCH / name, rows, "%.6f", ",", header="x,y,load,n1,n2", comments="")
    for given in ["load", "load,n1,n2", "", "n1,n2"]:
        inputs = ["--given", given] if given else []
        seconds = train("--data", "log.csv", "--columns", "x,y", *inputs)["seconds"]
        behind = np.mean(truth - columns("score", "flow.bin", "fresh.csv")[2])
        row([given or "none", f"{behind:.3f}", f"{seconds:.2f}"])


def main() -> None:
    header = ["KL, mean / worst", "seconds", "bytes"]
    table("Families", ["family", *header, *(f"zuko: {name}" for name in header)])
    for family in SEEN_IN_TUNING:
        row([family.name, *ours(family), *spline_flow(family)])
    for family in WRITTEN_AFTERWARDS:
        row([family.name, *ours(family), "", "", ""])
    from_rows()


if __name__ == "__main__":
    main()
