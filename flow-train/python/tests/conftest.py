"""What the tests share. Each runs in a folder of its own."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flow_train


@pytest.fixture(autouse=True)
def _scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command() -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the command that Cargo built, if FLOW_TRAIN names it, and otherwise the package's."""
    built = os.environ.get("FLOW_TRAIN")
    program = [built] if built else [sys.executable, "-m", "flow_train"]
    return lambda *arguments: subprocess.run(
        [*program, *arguments], check=False, capture_output=True, text=True
    )


@pytest.fixture(scope="session")
def rig() -> pd.DataFrame:
    """A made-up log. Its readings are sixteenths, which every type of float holds exactly."""
    rng = np.random.default_rng(0)
    load, noise = rng.normal(size=600), rng.normal(size=(3, 600))
    readings = {
        "load": 5 + load,
        "speed": 40 - 2 * load**2 + noise[0],
        "heat": 60 + 3 * load + noise[1],
        "hum": 10 + 2 * noise[2],
    }
    return (pd.DataFrame(readings) * 16).round() / 16


@pytest.fixture(scope="session")
def flow(rig: pd.DataFrame) -> flow_train.Model:
    return flow_train.train(data=rig, columns=["load", "speed"], layers=4)


@pytest.fixture(scope="session")
def monitor(rig: pd.DataFrame) -> flow_train.Model:
    return flow_train.train(data=rig)


@pytest.fixture(scope="session")
def family() -> flow_train.Model:
    """A standard normal round (m, 0)."""
    return flow_train.train(energy="((x-m)^2 + y^2)/2", given={"m": (-1, 3)}, layers=2)
