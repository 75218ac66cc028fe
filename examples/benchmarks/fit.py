"""How closely the default trainer fits: the built-in energies beside JAX, and unseen formulas."""

import numpy as np

import peers
from energy import BUILT_IN, Energy, samples
from product import Array, row, table, train
from unseen import UNSEEN


def built_in() -> None:
    header = ["target", "default", "worst seed", "`--recipe reference`", "JAX", "report's error"]
    table("Median KL(q‖p) over 20 seeds, in nats", header)
    for energy in BUILT_IN:
        default, reported = measure(energy, 20, "--target", energy.name)
        reference, _ = measure(energy, 20, "--target", energy.name, "--recipe", "reference")
        peer = peers.Jax(energy)
        jax = [peer.kl(seed) for seed in range(20)]
        figures = [np.median(default), default.max(), np.median(reference), np.median(jax)]
        row([energy.name, *(f"{v:.4f}" for v in [*figures, abs(reported - default).max()])])


def measure(energy: Energy, seeds: int, *arguments: object) -> Array:
    """For each seed, the KL measured here, and the one that the trainer reported."""
    kls = []
    for seed in range(seeds):
        reported = train(*arguments, "--seed", seed)["kl"]
        kls.append((energy.kl(*samples()), reported))
    return np.array(kls).T


def mode_error(energy: Energy, modes: list[tuple[float, float]], x: Array, y: Array) -> float:
    """The largest relative error in the mass that lies nearest to any one mode."""

    def nearest(x: Array, y: Array) -> Array:
        return np.argmin([np.hypot(x - a, y - b) for a, b in modes], axis=0).ravel()

    grid_x, grid_y, log_masses = energy.grid
    masses = np.exp(log_masses - energy.log_z).ravel()
    true = np.bincount(nearest(grid_x, grid_y).astype(int), masses)
    drawn = np.bincount(nearest(x, y).astype(int), minlength=len(modes)) / len(x)
    return float(abs(drawn / true - 1).max())


def unseen() -> None:
    header = ["formula", "median KL", "worst", "mode weights off by", "outside"]
    table("Unseen formulas, five seeds each", header)
    for energy, modes in UNSEEN:
        runs = []
        for seed in range(5):
            train("--energy", energy.formula, "--seed", seed)
            x, y, log_q = samples()
            off = mode_error(energy, modes, x, y) if modes else 0
            runs.append((energy.kl(x, y, log_q), off, np.isinf(energy.finite(x, y)).mean()))
        kls, offs, outside = np.array(runs).T
        shares = [
            f"{offs.max():.1%}" if modes else "",
            f"{outside.max():.2%}" if outside.any() else "",
        ]
        row([energy.name, f"{np.median(kls):.4f}", f"{kls.max():.4f}", *shares])


if __name__ == "__main__":
    built_in()
    unseen()
