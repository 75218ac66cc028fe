"""Training and sampling times on the split ring, beside the peers'."""

from functools import partial

import numpy as np

import peers
from energy import SPLIT_RING, samples
from product import cost, library_rates, row, table, train

FEW_STEPS = 24


def training() -> None:
    peer = peers.Jax(SPLIT_RING)
    jax = float(np.median([peers.seconds(partial(peer.train, seed)) for seed in range(9)]))

    def show(name: str, seconds: float, note: str = "") -> None:
        row([name, f"{1000 * seconds:,.1f}", f"{jax / seconds:.3g}", note])

    table("Training on the split ring", ["what", "ms", "times as fast as JAX", ""])
    show("JAX, compiled loop alone", jax)
    for recipe in ["reference", "default"]:
        whole = cost("train", "--recipe", recipe, "--no-plot", runs=15)
        show(f"`--recipe {recipe}`, whole process", whole.seconds, f"{whole.mebibytes:.0f} MiB")
    cheap = cost("train", "--kl", 0.01, "--no-plot", runs=15)
    show("`--kl 0.01`, whole process", cheap.seconds, f"KL {SPLIT_RING.kl(*samples()):.4f}")
    runs = [
        (train("--steps", FEW_STEPS, "--seed", seed)["seconds"], SPLIT_RING.kl(*samples()))
        for seed in range(20)
    ]
    seconds, kl = np.median(runs, axis=0)
    show(f"`--steps {FEW_STEPS}`, training alone", seconds, f"median KL {kl:.4f}")
    show("PyTorch, loop alone", peers.torch_seconds(SPLIT_RING, with_normflows=False))
    show("normflows, loop alone", peers.torch_seconds(SPLIT_RING, with_normflows=True))


def sampling() -> None:
    table("Millions of samples a second", ["batch", "JAX", "`Sampler::fill`", "ratio"])
    for rate in library_rates(peers.LAYERS):
        if (rate["call"], rate["source"]) == ("Sampler::fill", "energy"):
            ours, jax = rate["per_second"], peers.jax_samples_a_second(rate["points"])
            row(
                [
                    f"{rate['points']:,}",
                    f"{jax / 1e6:.1f}",
                    f"{ours / 1e6:.1f}",
                    f"{ours / jax:.1f}",
                ]
            )


if __name__ == "__main__":
    sampling()
    training()
