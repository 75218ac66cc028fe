"""Many seeds on each built-in target: no NaN, and no lost mode that the report fails to name."""

import re

import numpy as np

from energy import samples
from product import Array, output, row, table, train

SEEDS = 100


def shares(x: Array, y: Array) -> Array:
    """The share of samples in each of eight sectors, each centred on an axis or a diagonal."""
    sectors = np.round(np.arctan2(y, x) * 4 / np.pi).astype(int) % 8
    return np.bincount(sectors, minlength=8) / len(x)


def main() -> None:
    header = ["target", "median KL", "worst", "not finite", "lost a mode", "of those, not named"]
    table(f"{SEEDS} seeds", header)
    targets = output("train", "--help").decode().partition("--energy <")[0]
    for target in re.findall(r"^ +- ([\w-]+): ", targets, re.MULTILINE):
        reports, sectors, broken = [], [], 0
        for seed in range(SEEDS):
            reports.append(train("--target", target, "--seed", seed))
            drawn = samples(10_000)
            broken += not np.isfinite(drawn).all()
            sectors.append(shares(drawn[0], drawn[1]))
        # A mode is lost where a sector has under half of what the seeds usually give it.
        usual = np.median(sectors, axis=0)
        lost = ((np.array(sectors) < usual / 2) & (usual > 0.01)).any(axis=1)
        unnamed = np.array([report["missed_near"] is None for report in reports])
        kls = [report["kl"] for report in reports]
        row(
            [
                target,
                f"{np.median(kls):.4f}",
                f"{max(kls):.4f}",
                broken,
                lost.sum(),
                (lost & unnamed).sum(),
            ]
        )


if __name__ == "__main__":
    main()
