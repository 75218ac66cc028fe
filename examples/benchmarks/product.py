"""Runs flow-train as a user would, and prints tables."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "target/release/flow-train"
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


def output(*arguments: object) -> bytes:
    command = [str(BINARY), *map(str, arguments)]
    return subprocess.run(command, cwd=SCRATCH, check=True, capture_output=True).stdout


def train(*arguments: object) -> dict[str, Any]:
    """Writes flow.bin in the scratch folder, and returns the report."""
    return json.loads(output("train", "--no-plot", "--json", *arguments))


def size(report: dict[str, object]) -> str:
    """A model's Gaussians and layers."""
    return f"{report['components']} + {report['layers']}"


def columns(*arguments: object) -> Array:
    """x, y and the log-density, from the CSV that a command prints."""
    return np.loadtxt(BytesIO(output(*arguments)), delimiter=",", skiprows=1, usecols=(0, 1, 2)).T


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def cost(*arguments: object, runs: int = 5) -> Cost:
    """The whole process's median time, and its peak memory as GNU time sees it."""
    command = [str(BINARY), *map(str, arguments)]

    def once(*wrapper: str) -> float:
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        subprocess.run([*wrapper, *command], cwd=SCRATCH, check=True, stdout=quiet, stderr=quiet)
        return time.perf_counter() - start

    once("time", "--format=%M", "--output=memory")
    seconds = float(np.median([once() for _ in range(runs)]))
    return Cost(seconds, int((SCRATCH / "memory").read_text()) / 1024)


def cargo(*arguments: object) -> list[str]:
    command = ["cargo", "--quiet", *map(str, arguments)]
    return subprocess.check_output(command, cwd=ROOT, text=True).splitlines()


def library_rates(*layers: int) -> list[dict[str, Any]]:
    lines = cargo("bench", "--package", "flow-train", "--bench", "library", "--", *layers)
    return [json.loads(line) for line in lines]


def table(title: str, header: Iterable[object]) -> None:
    cells = list(header)
    print(f"\n### {title}\n")
    row(cells)
    row("---" for _ in cells)


def row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
