"""Many seeds on each built-in target and family: no NaN, and no poor fit that is called good."""

import itertools

import numpy as np

from energy import EVERY_TARGET, Energy, samples
from families import SEEN_IN_TUNING
from product import row, table, train

SEEDS = 100
# The report's own limit for a fit that is not poor.
POOR = 0.1


def trial(name: str, source: list[str], energies: list[Energy], count: int) -> None:
    """A fit is measured by its worst KL over `energies`, from `count` samples of each."""
    kls, called_good, broken = [], [], 0
    for seed in range(SEEDS):
        called_good.append(train(*source, "--seed", seed)["quality"] == "good")
        drawn = [samples(count, *energy.at()) for energy in energies]
        broken += not np.isfinite(drawn).all()
        kls.append(max(energy.kl(*own) for energy, own in zip(energies, drawn, strict=True)))
    wrong = sum(good and kl > POOR for good, kl in zip(called_good, kls, strict=True))
    row([name, f"{np.median(kls):.4f}", f"{max(kls):.4f}", broken, sum(called_good), wrong])


def main() -> None:
    header = ["target", "median KL", "worst", "not finite", "called good", "of those, poor"]
    table(f"{SEEDS} seeds", header)
    for energy in EVERY_TARGET:
        trial(energy.name, ["--target", energy.name], [energy], 50_000)
    for family in SEEN_IN_TUNING:
        corners = itertools.product(*family.inputs.values())
        energies = [family.at(dict(zip(family.inputs, at, strict=True))) for at in corners]
        trial(family.name, family.source(), energies, 20_000)


if __name__ == "__main__":
    main()
