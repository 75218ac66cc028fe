"""Families over wide ranges of their inputs: the worst KL anywhere, beside what the report says."""

import itertools
import re
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from energy import Energy, samples
from product import SCRATCH, Array, output, row, size, table, train
from unseen_families import UNSEEN_FAMILIES

SETTINGS = 200
SAMPLES = 8000

Setting = dict[str, float]


@dataclass
class Family:
    formula: str
    inputs: dict[str, tuple[float, float]]
    # Settings at which it is known to be hard. They are measured besides the others.
    hard: list[Setting] = field(default_factory=list)

    def train(self, *options: object) -> dict[str, Any]:
        given = (f"--given={name}={low}..{high}" for name, (low, high) in self.inputs.items())
        return train(f"--energy={self.formula}", *given, *options)

    def settings(self) -> list[Setting]:
        """The corners, and as many spread evenly as in the logarithm of each input's size."""
        ranges, rng = list(self.inputs.values()), np.random.default_rng(0)
        evenly, logs = [], []
        for low, high in ranges:
            evenly.append(rng.permutation(np.linspace(low, high, SETTINGS // 2)))
            # A range that reaches zero is taken down to a ten-thousandth of its length.
            least = low if low > 0 else (high - low) / 1e4
            sizes = np.geomspace(least, max(-low, high), SETTINGS // 2)
            signs = rng.choice([-1, 1], len(sizes)) if low < 0 else 1
            logs.append(rng.permutation(np.clip(signs * sizes, low, high)))
        rows = [*zip(*evenly, strict=True), *zip(*logs, strict=True), *itertools.product(*ranges)]
        return [dict(zip(self.inputs, map(float, at), strict=True)) for at in rows] + self.hard

    def kl(self, setting: Setting) -> float:
        """KL(q‖p) of the last model, with Z from a grid that reaches far beyond its samples."""
        x, y, log_q = samples(SAMPLES, *Energy("", "", inputs=setting).at())
        centre, scale = (x.mean(), y.mean()), (x.std(), y.std())
        return Energy("", self.formula, centre, scale, 100, 240, setting).kl(x, y, log_q)

    def measure(self, *options: object) -> list[str]:
        report = self.train(*options)
        # The setting that the report names is measured too.
        settings = [*self.settings(), dict(zip(self.inputs, report["worst_at"], strict=True))]
        kls = [self.kl(setting) for setting in settings]
        return [
            f"`{self.formula}`",
            spell({name: f"{low:g}..{high:g}" for name, (low, high) in self.inputs.items()}),
            size(report),
            report["quality"],
            f"{report['worst_kl']:.4f}",
            f"{max(kls):.4f}",
            spell({name: f"{value:.4g}" for name, value in settings[np.argmax(kls)].items()}),
        ]


def spell(values: dict[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


HEADER = ["energy", "inputs", "Gaussians + layers", "verdict", "reported", "measured", "at"]
SEEN_IN_TUNING = [
    Family("(x-log(a))^2/2 + y^2/2", {"a": (1, 1000)}),
    Family("(x-10/R)^2/0.5 + y^2/2", {"R": (1, 100)}),
    Family("(x-sqrt(a))^2/2 + y^2/2", {"a": (0, 400)}),
    Family(
        "(x-3/(1+((f-51.5)/0.4)^2))^2/2 + y^2/2",
        {"f": (0, 100)},
        [{"f": f} for f in np.linspace(50, 53, 31)],
    ),
    Family("(x^2+y^2)/(2*(0.01+abs(v))^2)", {"v": (-1, 1.3)}, [{"v": 0}]),
]
TWO_MODES = Family(
    "-log(s*exp(-((x-8)^2+y^2)/2) + (1-s)*exp(-((x+8)^2+y^2)/2))", {"s": (0.05, 0.95)}
)


def tuned() -> None:
    table("The worst KL(q‖p) over the range", HEADER)
    for family in SEEN_IN_TUNING:
        row(family.measure())
    row(TWO_MODES.measure())
    row(TWO_MODES.measure("--layers", 4))


def unseen() -> None:
    table("The same, for families that were not used in tuning", HEADER)
    for formula, inputs in UNSEEN_FAMILIES:
        ranges = re.findall(r"(\w+)=(\S+)\.\.(\S+)", inputs)
        family = Family(formula, {name: (float(low), float(high)) for name, low, high in ranges})
        row(family.measure())


def save(name: str, *values: Array) -> None:
    np.savetxt(SCRATCH / name, np.c_[values], "%.6g", ",", header="a,b,t", comments="")


def skewed_log() -> None:
    """a is the logarithm of a lognormal input, with a noise of 0.1."""
    table("A log with a skewed input, in nats a fresh row", ["rows", "truth", "model"])
    rng = np.random.default_rng(1)
    for rows in [400, 4000, 40_000]:
        for name, count in [("log.csv", rows), ("fresh.csv", 20_000)]:
            level, noise, b = rng.standard_normal((3, count))
            save(name, 1 + 2 * level + 0.1 * noise, b, np.exp(1 + 2 * level))
        train("--data", "log.csv", "--columns", "a,b", "--given", "t")
        lines = output("score", "flow.bin", "fresh.csv").decode().splitlines()
        log_probs = np.genfromtxt(lines, delimiter=",", names=True)["log_prob"]
        truth = np.log(2 * np.pi * np.e * 0.1)
        # A row whose input is beyond the model's range has no score.
        row([f"{rows:,}", f"{truth:.3f}", f"{-np.nanmean(log_probs):.3f}"])


def past_the_rows() -> None:
    """Faults are six deviations off, to either side."""
    header = ["law", "range of t", "sound rows flagged", "faults caught"]
    table("In the 15 % past each end of a log's input", header)
    rng = np.random.default_rng(2)
    laws = {
        "3 sin(t/2)": lambda t: 3 * np.sin(t / 2),
        "t": lambda t: t,
        "sqrt(t+3)": lambda t: np.sqrt(t + 3),
    }
    for (name, law), top in itertools.product(laws.items(), [6, 10, 15]):
        t = rng.uniform(0, top, 4000)
        save("log.csv", law(t) + 0.2 * rng.standard_normal(4000), rng.standard_normal(4000), t)
        train("--data", "log.csv", "--columns", "a,b", "--given", "t")
        past, side = rng.uniform(0, 0.145 * top, 4000), rng.choice([-1, 1], 4000)
        t, shares = np.where(side < 0, -past, top + past), []
        for fault in [0, 6]:
            noise = rng.standard_normal(4000) + fault * rng.choice([-1, 1], 4000)
            save("later.csv", law(t) + 0.2 * noise, rng.standard_normal(4000), t)
            lines = output("score", "flow.bin", "later.csv").decode().splitlines()
            shares.append(np.genfromtxt(lines, delimiter=",", names=True)["anomaly"].mean())
        row([name, f"0..{top}", *(f"{share:.1%}" for share in shares)])


if __name__ == "__main__":
    parts = {part.__name__: part for part in [tuned, unseen, skewed_log, past_the_rows]}
    for name in sys.argv[1:] or parts:
        parts[name]()
