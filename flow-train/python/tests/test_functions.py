"""Energies in Python."""

import itertools
import time
from typing import Any

import numpy as np
import pytest

import flow_train


def banana(x: Any, y: Any) -> Any:
    """Its exp(-energy) has the integral pi."""
    return x**2 / 2 + 2 * (y - x**2 / 2) ** 2


def test_a_function_is_fitted_in_batches() -> None:
    sizes = []

    def counted(x: Any, y: Any) -> Any:
        sizes.append(len(x))
        return banana(x, y)

    model = flow_train.train(energy=counted, kl=0.005)
    points, log_prob = model.sample(100_000)
    assert abs(np.mean(log_prob + banana(*points.T) + np.log(np.pi))) < 0.007
    assert np.mean(sizes) > 200


def test_inputs_come_by_name() -> None:
    def energy(x: Any, y: Any, b: Any, a: Any) -> Any:
        return (x - a) ** 2 + (y - b) ** 2

    model = flow_train.train(energy=energy, given={"a": (0, 2), "b": (5, 9)}, layers=1)
    points, _ = model.sample(20_000, at={"a": 0.5, "b": 8})
    np.testing.assert_allclose(points.mean(0), [0.5, 8], atol=0.03)


def test_nan_is_no_density_and_raises_no_warning() -> None:
    model = flow_train.train(energy=lambda x, y: x - 3 * np.log(x) + y**2, layers=4)
    assert model.sample(50_000)[0][:, 0].mean() == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    "options",
    [{"layers": 2}, {"recipe": "reference", "steps": 40}, {"given": "a=0..1", "layers": 1}],
)
def test_an_exception_comes_back_as_it_was_raised_at_any_stage(
    options: dict[str, Any], capfd: pytest.CaptureFixture[str]
) -> None:
    error, calls, last = KeyError("mine"), 0, 0

    def energy(x: Any, y: Any, a: Any = 0) -> Any:
        nonlocal calls
        calls += 1
        if calls == last:
            raise error
        return banana(x, y - a)

    flow_train.train(energy=energy, **options)
    for last in np.unique(np.geomspace(1, calls, 12).round()):
        calls = 0
        with pytest.raises(KeyError) as raised:
            flow_train.train(energy=energy, **options)
        assert raised.value is error and calls == last
        assert "energy" in [entry.name for entry in raised.traceback]
    assert capfd.readouterr().err == ""


def test_a_function_is_never_entered_twice_at_once() -> None:
    tickets = itertools.count()

    def energy(x: Any, y: Any, a: Any) -> Any:
        entered = next(tickets)
        time.sleep(0)
        assert next(tickets) == entered + 1
        return banana(x, y - a)

    flow_train.train(energy=energy, given="a=0..1", layers=1, steps=20)


@pytest.mark.parametrize("energy", [lambda x, y: np.sum(x * y), lambda x, y: np.c_[x, y]])
def test_a_result_of_the_wrong_shape_is_refused(energy: Any) -> None:
    with pytest.raises(flow_train.FlowError, match=r"return an array of shape \(\d+,\)"):
        flow_train.train(energy=energy)
