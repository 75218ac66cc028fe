"""The Python package beside scikit-learn and JAX, all in one process."""

import warnings
from collections.abc import Callable
from functools import partial

import flow_train
import numpy as np
from sklearn.mixture import GaussianMixture

import peers
from data import fit_mixture
from data_sets import data_sets
from energy import SPLIT_RING
from product import Array, row, table

MILLION = 1_000_000
# `kl` is met to within the noise of the search, so a little less than 0.002 is asked for.
KL = 0.0015


def median_seconds(work: Callable[[], object], runs: int = 5) -> float:
    return float(np.median([peers.seconds(work) for _ in range(runs)]))


def show(job: str, ours: float, peer: str, theirs: float) -> None:
    row([job, f"{1000 * ours:.4g}", peer, f"{1000 * theirs:.4g}", f"{theirs / ours:.1f}"])


def fit_and_score(name: str, rows: Array) -> None:
    fit = partial(flow_train.train, data=rows)
    sweep = fit_mixture(rows, rows).seconds
    show(f"`train` on 10,000 rows: {name}", median_seconds(fit), "scikit-learn's sweep", sweep)

    model = fit()
    gaussians, layers = model.report["components"], model.report["layers"]
    mixture = GaussianMixture(gaussians, random_state=0).fit(rows)
    points = model.sample(MILLION)[0].astype(float)
    show(
        f"`log_prob` of a million points: {gaussians} Gaussians, {layers} layers",
        median_seconds(partial(model.log_prob, points)),
        "`score_samples`",
        median_seconds(partial(mixture.score_samples, points), runs=3),
    )


def sample() -> None:
    model = flow_train.train(layers=peers.LAYERS, kl=0, components=1)
    for count in [1024, 16_384, 1_048_576]:
        ours = min(peers.seconds(partial(model.sample, count)) for _ in range(9))
        theirs = count / peers.jax_samples_a_second(count)
        show(f"`sample({count:_})`: {peers.LAYERS} layers", ours, "JAX", theirs)


def fit_function() -> None:
    def split_ring(x: Array, y: Array) -> Array:
        ends = np.exp(-(((x - 2) / 0.6) ** 2) / 2) + np.exp(-(((x + 2) / 0.6) ** 2) / 2)
        return ((np.hypot(x, y) - 2) / 0.4) ** 2 / 2 - np.log(ends + 1e-6)

    peer, ours, theirs, kls = peers.Jax(SPLIT_RING), [], [], []
    for seed in range(9):
        fit = partial(flow_train.train, energy=split_ring, kl=KL, seed=seed)
        ours.append(peers.seconds(fit))
        theirs.append(peers.seconds(partial(peer.train, seed)))
        points, log_prob = fit().sample(400_000, seed=1)
        x, y = points.T.astype(float)
        kls.append(SPLIT_RING.kl(x, y, log_prob.astype(float)))
    job = f"`train` on a NumPy split ring: KL {np.median(kls):.4f}, and at worst {max(kls):.4f}"
    show(job, float(np.median(ours)), "JAX's compiled loop", float(np.median(theirs)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", flow_train.FlowWarning)
    table("Through Python", ["job", "ms", "peer", "its ms", "times as fast"])
    sample()
    fit_function()
    for name, rows in data_sets().items():
        if len(rows) == 10_000:
            fit_and_score(name, rows)
