"""Energies in Python, and a measure of KL(q‖p) that owes nothing to the trainer."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.special import logsumexp

from product import Array, columns

SHARED_NAMES = ["exp", "log", "sqrt", "abs", "sin", "cos", "tanh", "hypot", "logaddexp", "pi"]


@dataclass
class Energy:
    name: str
    formula: str
    # The quadrature grid is finest at `centre`, and coarsens beyond `scale` out to `reach` scales.
    centre: tuple[float, float] = (0, 0)
    scale: tuple[float, float] = (5, 5)
    reach: float = 10
    cells: int = 3000
    # The value of each of the formula's inputs.
    inputs: dict[str, Any] = field(default_factory=dict)

    def __call__(self, library: Any, x: Any, y: Any) -> Any:
        """The energy, in NumPy, JAX or PyTorch."""
        names = {name: getattr(library, name) for name in SHARED_NAMES}
        names |= {"x": x, "y": y, "max": lambda *values: reduce(library.maximum, values)}
        names |= {"atan2": library.arctan2, **self.inputs}
        return eval(self.formula.replace("^", "**"), names)

    def at(self) -> list[str]:
        """The options that set a model's inputs to this energy's."""
        return [f"--at={name}={value}" for name, value in self.inputs.items()]

    def finite(self, x: Array, y: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.nan_to_num(self(np, x, y), nan=np.inf, posinf=np.inf)

    @cached_property
    def grid(self) -> tuple[Array, Array, Array]:
        """The midpoints of the cells, and the logarithm of each cell's mass."""
        edges = np.sinh(np.linspace(-1, 1, self.cells + 1) * np.arcsinh(self.reach))
        middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        x, y = np.meshgrid(*(c + s * middles for c, s in zip(self.centre, self.scale, strict=True)))
        return x, y, np.log(np.outer(widths, widths) * np.prod(self.scale)) - self.finite(x, y)

    @cached_property
    def log_z(self) -> float:
        return float(logsumexp(self.grid[2]))

    def kl(self, x: Array, y: Array, log_q: Array) -> float:
        """Over the samples that land where the target has mass."""
        excess = log_q + self.finite(x, y) + self.log_z
        inside = np.isfinite(excess)
        return float(excess[inside].mean() - np.log(inside.mean()))


def samples(count: int = 400_000, *arguments: str) -> Array:
    """x, y and log q from the model last trained."""
    return columns("sample", "flow.bin", "-n", count, "--seed", 1, *arguments)


WAVE = "(y-sin(pi*x/2)"
SPLIT_RING = Energy(
    "split-ring",
    "((hypot(x,y)-2)/0.4)^2/2 - log(exp(-((x-2)/0.6)^2/2) + exp(-((x+2)/0.6)^2/2) + 1e-6)",
)
BUILT_IN = [
    SPLIT_RING,
    Energy("u2", f"(x/4)^8 + {WAVE})^2/0.32"),
    Energy(
        "u3",
        f"(x/4)^8 - logaddexp(-{WAVE})^2/0.245, -{WAVE} + 3*exp(-(x-1)^2/0.72))^2/0.245)",
    ),
    Energy(
        "u4",
        f"(x/4)^8 - logaddexp(-{WAVE})^2/0.32, -{WAVE} + 1.5 + 1.5*tanh((x-1)/0.6))^2/0.245)",
    ),
]
EIGHTHS = [(4 * np.cos(k * np.pi / 4), 4 * np.sin(k * np.pi / 4)) for k in range(8)]
EVERY_TARGET = [
    *BUILT_IN,
    Energy("u1", "((hypot(x,y)-2)/0.4)^2/2 - logaddexp(-(x-2)^2/0.72, -(x+2)^2/0.72)"),
    Energy(
        "eight-gaussians",
        "-log(" + "+".join(f"exp(-2*((x-{a})^2+(y-{b})^2))" for a, b in EIGHTHS) + ")",
    ),
    Energy("funnel", "y^2/4.5 + x^2*exp(-y)/2 + y/2", scale=(0.05, 5), reach=2000),
    Energy("banana", "x^2/2 + 2*(y - x^2/2)^2"),
]
