"""Held-out likelihood, size and time, beside scikit-learn's Gaussian mixture."""

import time
from dataclasses import dataclass

import numpy as np
from sklearn.mixture import GaussianMixture

from data_sets import data_sets
from product import SCRATCH, Array, columns, cost, row, size, table, train

SPLITS = 3


@dataclass
class Result:
    log_likelihood: float
    seconds: float
    size: str


def fit_mixture(known: Array, test: Array) -> Result:
    """1 to 14 components, chosen on a fifth of the rows."""
    mean, deviation = known.mean(0), known.std(0)
    fitted, validation = np.split((known - mean) / deviation, [len(known) * 4 // 5])
    start = time.perf_counter()
    sweep = [GaussianMixture(k, n_init=3, random_state=0).fit(fitted) for k in range(1, 15)]
    best = max(sweep, key=lambda mixture: mixture.score(validation))
    seconds = time.perf_counter() - start
    score = best.score((test - mean) / deviation) - np.log(deviation).sum()
    return Result(score, seconds, str(best.n_components))


def fit_flow(known: Array, test: Array) -> Result:
    np.savetxt(SCRATCH / "known.csv", known, "%.10g", ",")
    np.savetxt(SCRATCH / "test.csv", test, "%.10g", ",")
    start = time.perf_counter()
    report = train("--data", "known.csv")
    seconds = time.perf_counter() - start
    score = columns("score", "flow.bin", "test.csv")[2].mean()
    return Result(score, seconds, size(report))


def compare(points: Array, split: int) -> tuple[Result, Result]:
    """Both are scored on dithered rows, since a mixture would else collapse onto rounded values."""
    rng = np.random.default_rng(split)
    points = rng.permutation(points)
    steps = [np.median(np.diff(np.unique(column))) for column in points.T]
    dithered = points + rng.uniform(-0.5, 0.5, points.shape) * steps
    cut = len(points) * 3 // 4
    return fit_flow(points[:cut], dithered[cut:]), fit_mixture(dithered[:cut], dithered[cut:])


def likelihoods(sets: dict[str, Array]) -> None:
    header = ["data", "rows", "lead (nats)", "worst split", "Gaussians + layers", "seconds"]
    table("Flow / mixture", header)
    means = {}
    for name, points in sets.items():
        pairs = [compare(points, split) for split in range(SPLITS)]
        leads = [flow.log_likelihood - mixture.log_likelihood for flow, mixture in pairs]
        means[name], (flow, mixture) = np.mean(leads), pairs[-1]
        costs = [f"{flow.size} / {mixture.size}", f"{flow.seconds:.2f} / {mixture.seconds:.2f}"]
        row([name, len(points), f"{means[name]:+.3f}", f"{min(leads):+.3f}", *costs])
    usual = np.mean([mean for name, mean in means.items() if name != "airports"])
    row(["mean, without airports", "", f"{usual:+.3f}", "", "", ""])


def times(sets: dict[str, Array]) -> None:
    def seconds(points: Array) -> float:
        np.savetxt(SCRATCH / "known.csv", points, "%.10g", ",")
        return cost("train", "--data", "known.csv", "--no-plot", runs=3).seconds

    table("Seconds to fit", ["data", "300 rows", "10,000 rows", "mixture's sweep", "ratio"])
    for name, points in sets.items():
        if len(points) == 10_000:
            few, ours = seconds(points[:300]), seconds(points)
            sweep = fit_mixture(points, points).seconds
            row([name, f"{few:.2f}", f"{ours:.2f}", f"{sweep:.2f}", f"{sweep / ours:.1f}"])


if __name__ == "__main__":
    likelihoods(data_sets())
    times(data_sets())
