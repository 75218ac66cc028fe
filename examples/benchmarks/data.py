"""Held-out likelihood, time, bytes and instructions, beside scikit-learn's Gaussian mixture."""

import time
from dataclasses import dataclass

import numpy as np
from sklearn.mixture import GaussianMixture

from data_sets import data_sets
from product import SCRATCH, Array, cargo, columns, cost, row, table, train

SPLITS = 3


@dataclass
class Result:
    log_likelihood: float
    seconds: float
    size: int


def fit_mixture(known: Array, test: Array) -> Result:
    """1 to 14 components, chosen on a fifth of the rows. The size is the number of components."""
    mean, deviation = known.mean(0), known.std(0)
    fitted, validation = np.split((known - mean) / deviation, [len(known) * 4 // 5])
    start = time.perf_counter()
    sweep = [GaussianMixture(k, n_init=3, random_state=0).fit(fitted) for k in range(1, 15)]
    best = max(sweep, key=lambda mixture: mixture.score(validation))
    seconds = time.perf_counter() - start
    score = best.score((test - mean) / deviation) - np.log(deviation).sum()
    return Result(score, seconds, best.n_components)


def fit_flow(known: Array, test: Array, model: str) -> Result:
    """The size is the model file's."""
    np.savetxt(SCRATCH / "known.csv", known, "%.10g", ",")
    np.savetxt(SCRATCH / "test.csv", test, "%.10g", ",")
    start = time.perf_counter()
    train("--data", "known.csv", "--out", model)
    seconds = time.perf_counter() - start
    score = columns("score", model, "test.csv")[2].mean()
    return Result(score, seconds, (SCRATCH / model).stat().st_size)


def compare(points: Array, split: int, model: str) -> tuple[Result, Result]:
    """Both are scored on dithered rows, since a mixture would else collapse onto rounded values."""
    rng = np.random.default_rng(split)
    points = rng.permutation(points)
    steps = [np.median(np.diff(np.unique(column))) for column in points.T]
    dithered = points + rng.uniform(-0.5, 0.5, points.shape) * steps
    cut = len(points) * 3 // 4
    return fit_flow(points[:cut], dithered[cut:], model), fit_mixture(
        dithered[:cut], dithered[cut:]
    )


def chip_counts(models: list[str]) -> dict[str, list[str]]:
    """The rows of the chip's benchmark, by their first cell."""
    paths = [SCRATCH / model for model in models]
    lines = cargo("run", "--package", "flow-tests", "--example", "chip-figures", "--", *paths)
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
    return {cells[0].removeprefix(f"{SCRATCH}/"): cells[1:] for cells in rows}


def main() -> None:
    sets = data_sets()
    results = {
        name: [compare(points, split, f"{name}.bin") for split in range(SPLITS)]
        for name, points in sets.items()
    }
    counts = chip_counts([f"{name}.bin" for name in sets])
    header = [
        "data",
        "rows",
        "lead (nats)",
        "worst split",
        "seconds",
        "bytes",
        "M4F",
        "M0",
        "errors",
    ]
    table("Flow / mixture", header)
    means = []
    for name, pairs in results.items():
        leads = [flow.log_likelihood - mixture.log_likelihood for flow, mixture in pairs]
        means.append(np.mean(leads))
        flow, mixture = pairs[-1]
        ours, theirs = counts[f"{name}.bin"], counts[str(mixture.size)]
        chip = [f"{ours[core].split(' / ')[1]} / {theirs[core]}" for core in range(2)]
        costs = [
            f"{flow.seconds:.2f} / {mixture.seconds:.2f}",
            f"{flow.size} / {24 * mixture.size}",
        ]
        row(
            [
                name,
                len(sets[name]),
                f"{means[-1]:+.3f}",
                f"{min(leads):+.3f}",
                *costs,
                *chip,
                ", ".join(ours[-2:]),
            ]
        )
    row(["mean", "", f"{np.mean(means):+.3f}", *[""] * 6])

    table("Seconds to fit 10,000 rows", ["data", "whole process", "mixture's sweep", "ratio"])
    for name, points in sets.items():
        if len(points) == 10_000:
            np.savetxt(SCRATCH / "known.csv", points, "%.10g", ",")
            flow_time = cost("train", "--data", "known.csv", "--no-plot", runs=3).seconds
            sweep_time = fit_mixture(points, points).seconds
            row([name, f"{flow_time:.2f}", f"{sweep_time:.2f}", f"{sweep_time / flow_time:.1f}"])


if __name__ == "__main__":
    main()
