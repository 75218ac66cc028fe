"""How well few places fit, how well many do on hard shapes, and whether bounds hold."""

import numpy as np
from PIL import Image, ImageDraw
from sklearn.mixture import GaussianMixture

from energy import BUILT_IN, Energy, samples
from product import SCRATCH, Array, columns, row, size, table, train

SHALLOW = [2, 4, 6, 8]
GRID = range(-4, 5, 2)
HARD = [
    Energy(
        "25 modes",
        "-log(" + "+".join(f"exp(-((x-{a})^2+(y-{b})^2)/0.08)" for a in GRID for b in GRID) + ")",
    ),
    Energy(
        "a spiral of two turns",
        "-logaddexp(-((hypot(x,y) - 1 - (atan2(y,x) + pi)/4)/0.2)^2/2,"
        " -((hypot(x,y) - 1 - (atan2(y,x) + 3*pi)/4)/0.2)^2/2)",
    ),
    Energy("two rings", "-logaddexp(-((hypot(x,y)-1.5)/0.15)^2/2, -((hypot(x,y)-3)/0.15)^2/2)"),
]


def shallow() -> None:
    table("Median KL of five seeds, by layers on the standard normal", ["target", *SHALLOW])
    for energy in BUILT_IN:

        def kl(layers: int, seed: int, energy: Energy = energy) -> float:
            planar = ["--kl", 0, "--components", 1, "--layers", layers]
            train("--target", energy.name, *planar, "--seed", seed)
            return energy.kl(*samples(200_000))

        medians = (np.median([kl(layers, seed) for seed in range(5)]) for layers in SHALLOW)
        row([energy.name, *(f"{median:.4f}" for median in medians)])


def hard() -> None:
    table("In 64 places", ["target", "options", "KL", "Gaussians + layers"])
    for energy in HARD:
        for options in [[], ["--kl", "0.01"]]:
            report = train("--energy", energy.formula, "--layers", 64, *options)
            kl = energy.kl(*samples())
            row([energy.name, " ".join(options), f"{kl:.4f}", size(report)])


def score(points: Array) -> Array:
    np.savetxt(SCRATCH / "points.csv", points, "%.7g", ",", header="x,y", comments="")
    return columns("score", "flow.bin", "points.csv")[2]


def logo() -> None:
    """KL(p‖q), since any model puts some samples on the paper, where the other KL is infinite."""
    picture = Image.new("L", (400, 144), 255)
    ImageDraw.Draw(picture).text((10, -5), "FLOW", fill=0, font_size=130, stroke_width=3)
    picture.save(SCRATCH / "logo.png")
    ink = 255.0 - np.array(picture)[::-1]
    rng, masses = np.random.default_rng(0), (ink / ink.sum()).ravel()
    pixels = rng.choice(ink.size, (2, 50_000), p=masses)
    fitted, fresh = np.stack([pixels % 400, pixels // 400], -1) + rng.random((2, 50_000, 2))
    entropy = -np.log(masses[pixels[1]]).mean()

    report = train("--image", "logo.png", "--layers", 64)
    ours = (SCRATCH / "flow.bin").stat().st_size
    components = -(-ours // 24)
    rival = GaussianMixture(components, n_init=3, tol=1e-4, max_iter=300, random_state=0)
    table("A logo of four letters", ["model", "bytes", "KL(p‖q)"])
    row([f"flow, {size(report)}", ours, f"{-score(fresh).mean() - entropy:.3f}"])
    kl = -rival.fit(fitted).score(fresh) - entropy
    row([f"scikit-learn, {components} Gaussians", 24 * components, f"{kl:.3f}"])


def bounds() -> None:
    rng = np.random.default_rng(0)
    rows = np.c_[np.round(18 + 6 * rng.beta(2, 1, 5000), 1), rng.uniform(0, 1, 5000)]
    np.savetxt(SCRATCH / "log.csv", rows, "%.4f", ",")
    table("Bounds", ["source", "outside, of ten million", "integral"])
    cases: list[tuple[list[str], list[float]]] = [
        (["--energy", "(x^2+y^2)/8"], [0, 3, -1, 1]),
        (["--target", "split-ring", "--kl", "0.005"], [-2.2, 2.2, -1, 1.5]),
        (["--data", "log.csv"], [18, 24, 0, 1]),
    ]
    for source, box in cases:
        train(*source, "--bounds=" + ",".join(map(str, box)))
        (x0, x1, y0, y1), (x, y, _) = box, samples(10_000_000)
        outside = ((x < x0) | (x > x1) | (y < y0) | (y > y1)).sum()
        shares = np.stack(np.meshgrid(*2 * [(np.arange(1000) + 0.5) / 1000]), -1).reshape(-1, 2)
        sides = np.array([x1 - x0, y1 - y0])
        integral = np.exp(score(np.array([x0, y0]) + shares * sides)).mean() * sides.prod()
        row([f"`{' '.join(source)}`", outside, f"{integral:.4f}"])


if __name__ == "__main__":
    shallow()
    hard()
    logo()
    bounds()
