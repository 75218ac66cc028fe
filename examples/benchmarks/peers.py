"""The reference recipe in JAX, PyTorch and normflows. Only the training loop is timed."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from energy import Energy

LAYERS, STEPS, BATCH, RATE = 16, 3000, 512, 0.005
SHAPES = [(LAYERS, 2), (LAYERS, 2), (LAYERS,)]


def push(library: Any, weights: Any, x: Any, y: Any) -> tuple[Any, Any, Any]:
    """Base points through the flow: the samples, and their log-density."""
    w, raw_u, b = weights
    raw = (w * raw_u).sum(1)
    c = library.logaddexp(raw, 0 * raw) - 1
    u = raw_u + w * ((c - raw) / (w * w).sum(1))[:, None]
    log_q = -(x * x + y * y) / 2 - np.log(2 * np.pi)
    for k in range(LAYERS):
        t = library.tanh(w[k, 0] * x + w[k, 1] * y + b[k])
        x, y = x + u[k, 0] * t, y + u[k, 1] * t
        log_q = log_q - library.log(abs(1 + c[k] * (1 - t * t)) + 1e-6)
    return x, y, log_q


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def random_weights(key: Any) -> list[Any]:
    keys = jax.random.split(key, 3)
    return [jax.random.normal(k, shape) for k, shape in zip(keys, SHAPES, strict=True)]


class Jax:
    """The whole loop as one compiled function."""

    def __init__(self, energy: Energy) -> None:
        adam = optax.adam(RATE)

        def loss(weights: Any, key: Any) -> Any:
            x, y, log_q = push(jnp, weights, *jax.random.normal(key, (2, BATCH)))
            return (log_q + energy(jnp, x, y)).mean()

        def step(carried: Any, key: Any) -> tuple[Any, None]:
            weights, state = carried
            change, state = adam.update(jax.grad(loss)(weights, key), state)
            return (optax.apply_updates(weights, change), state), None

        def loop(key: Any) -> Any:
            first, rest = jax.random.split(key)
            weights = random_weights(first)
            return jax.lax.scan(step, (weights, adam.init(weights)), jax.random.split(rest, STEPS))[
                0
            ][0]

        self.energy = energy
        self.loop = jax.jit(loop).lower(jax.random.key(0)).compile()

    def train(self, seed: int) -> Any:
        return jax.block_until_ready(self.loop(jax.random.key(seed)))

    def kl(self, seed: int) -> float:
        weights = [np.asarray(part, float) for part in self.train(seed)]
        base = np.random.default_rng(0).standard_normal((2, 200_000))
        return self.energy.kl(*push(np, weights, *base))


def jax_samples_a_second(count: int) -> float:
    key = jax.random.key(0)
    weights = random_weights(key)
    draw = jax.jit(lambda key: push(jnp, weights, *jax.random.normal(key, (2, count))))
    return count / min(seconds(lambda: jax.block_until_ready(draw(key))) for _ in range(9))


def torch_seconds(energy: Energy, with_normflows: bool) -> float:
    # Imported late: its thread pool would otherwise disturb the other timings.
    import normflows
    import torch

    class Target(torch.nn.Module):
        def log_prob(self, z: Any) -> Any:
            return -energy(torch, z[:, 0], z[:, 1])

    torch.manual_seed(0)
    layers = [normflows.flows.Planar((2,)) for _ in range(LAYERS)]
    flow = normflows.NormalizingFlow(normflows.distributions.DiagGaussian(2), layers, Target())
    weights = [torch.randn(shape, requires_grad=True) for shape in SHAPES]
    adam = torch.optim.Adam(flow.parameters() if with_normflows else weights, lr=RATE)

    def loss() -> Any:
        if with_normflows:
            return flow.reverse_kld(BATCH)
        x, y, log_q = push(torch, weights, *torch.randn(2, BATCH))
        return (log_q + energy(torch, x, y)).mean()

    def loop() -> None:
        for _ in range(STEPS):
            adam.zero_grad()
            loss().backward()
            adam.step()

    return seconds(loop)
