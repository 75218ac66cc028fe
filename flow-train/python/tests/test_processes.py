"""Long work, threads and workers."""

import _thread
import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pytest

import flow_train
from flow_train import Model

# Work that would take many minutes.
ENDLESS: dict[str, Any] = {"layers": 256, "kl": 0, "components": 1, "steps": 10_000_000}


@pytest.mark.parametrize("recipe", ["default", "reference"])
def test_training_frees_the_gil_and_stops_at_ctrl_c(recipe: Any) -> None:
    # The timer's thread can run only if the GIL is free.
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        flow_train.train(recipe=recipe, **ENDLESS)


@pytest.mark.parametrize(
    "work",
    [
        lambda model, path: model.score(path),
        lambda model, path: model.evaluate(path),
        lambda _, path: flow_train.train(data=path),
    ],
)
def test_reading_a_log_stops_at_ctrl_c(family: Model, work: Callable[[Model, str], Any]) -> None:
    os.mkfifo("pipe")

    def write_for_ever() -> None:
        with pytest.raises(BrokenPipeError), open("pipe", "wb", buffering=0) as pipe:
            pipe.write(b"x,y,m\n")
            _thread.interrupt_main()
            while True:
                pipe.write(b"0.5,1.5,2.5\n" * 1000)

    writer = threading.Thread(target=write_for_ever)
    writer.start()
    with pytest.raises(KeyboardInterrupt):
        work(family, "pipe")
    writer.join()


def test_progress_is_told_and_can_stop_the_work() -> None:
    def watch(step: int, steps: int, loss: float) -> None:
        if step > 0:
            raise TimeoutError(steps)

    with pytest.raises(TimeoutError, match="10000000"):
        flow_train.train(recipe="reference", progress=watch, **ENDLESS)


def test_long_work_shows_a_line_and_then_clears_it(monkeypatch: pytest.MonkeyPatch) -> None:
    written = []

    class Terminal:
        def isatty(self) -> bool:
            return True

        def write(self, text: str) -> None:
            written.append(text)

        def flush(self) -> None:
            if "step" in "".join(written[-2:]):
                raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        flow_train.train(recipe="reference", **ENDLESS)
    _, line, blank, end = "".join(written).split("\r")
    assert " of 10000000, loss " in line and (blank, end) == (" " * len(line), "")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_train_and_sample_after_their_parent_has(flow: Model, method: str) -> None:
    # So many samples start the pool of threads, which a forked child does not inherit.
    count, options = 200_000, dict[str, Any](target="banana", layers=2)
    points, model = flow.sample(count)[0], flow_train.train(**options)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        np.testing.assert_array_equal(pool.submit(flow.sample, count).result(60)[0], points)
        assert pool.submit(flow_train.train, **options).result(60) == model


def test_numpy_is_the_only_dependency() -> None:
    script = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "pandas", "scipy", "torch"]))
import numpy, flow_train
rows = numpy.random.default_rng(0).normal(size=(200, 2))
print(flow_train.FlowDetector(layers=1).fit(rows).predict([[0, 0], [9, 9]]))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[ 1 -1]\n"
