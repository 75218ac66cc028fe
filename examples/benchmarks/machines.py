"""The jobs that monitors are tried on: real logs, and machines that are made up.

The real logs are named as alarms.py and thresholds.py say. PLANT names a folder of the Tennessee
Eastman plant's runs: `training.csv`, `normal.csv`, and `fault-*.csv` with a column `fault`.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from alarms import office_weeks, turbine_years
from product import Array

# Of each so many later rows, the last so many get an offset.
PERIOD, FAULTY = 200, 40
MADE_UP_ROWS = 6000
NOISE_DEVIATIONS = 6


@dataclass
class Job:
    """Normal logs to learn from, and later ones with a column `fault`.

    That is 0 on a normal row, positive on a faulty one, and -1 on one that counts as neither. Where
    a sensor was given an offset, it is that sensor's number from 1.
    """

    name: str
    training: list[pd.DataFrame]
    later: list[pd.DataFrame]
    window: int = 1


def read(folder: str, pattern: str, separator: str = ",") -> list[pd.DataFrame]:
    return [pd.read_csv(path, sep=separator) for path in sorted(Path(folder).glob(pattern))]


def with_offsets(name: str, earlier: pd.DataFrame, later: pd.DataFrame, sizes: Array) -> Job:
    """The later log as it is, and then with each sensor in turn too high and too low by its size."""
    row = np.arange(len(later))
    is_faulty = row % PERIOD >= PERIOD - FAULTY
    sign = is_faulty * np.where(row // PERIOD % 2, 1, -1)
    logs = [later.assign(fault=0)]
    for number, (sensor, size) in enumerate(zip(earlier, sizes, strict=True), 1):
        broken = later.assign(**{sensor: later[sensor] + sign * size})
        logs.append(broken.assign(fault=np.where(is_faulty, number, -1)))
    return Job(name, [earlier], logs)


def real_jobs() -> Iterator[Job]:
    if folder := os.environ.get("PLANT"):
        later = read(folder, "normal.csv") + read(folder, "fault-*.csv")
        yield Job("plant", read(folder, "training.csv"), later)
    if folder := os.environ.get("FAN"):
        later = read(folder, "later-*.csv") + read(folder, "coin-*.csv")
        yield Job("fan", read(folder, "training-*.csv"), later, window=200)
    for _, year, next_year in list(turbine_years())[:1]:
        sensors, next_sensors = year.iloc[:, :9], next_year.iloc[:, :9]
        yield with_offsets("turbine", sensors, next_sensors, 0.5 * sensors.std().to_numpy())
    for _, week, later_week in office_weeks():
        yield with_offsets("office", week, later_week, week.std().to_numpy())
    if path := os.environ.get("TEMPERATURE"):
        log = pd.read_csv(path)[["value", "fault"]]
        yield Job("temperature", [log[["value"]][:2100]], [log[2100:]])


def pump_runs() -> Iterator[Job]:
    """SKAB's protocol: each run with a fault gets a model of its own first 400 rows."""
    if folder := os.environ.get("PUMP"):
        for run in read(folder, "[vo]*/*.csv", ";"):
            sensors = run.iloc[:, 1:9]
            yield Job("pump", [sensors[:400]], [sensors[400:].assign(fault=run.anomaly[400:])])


# A made-up machine gives each sensor's true values, with the deviation of its noise.
Sensors = dict[str, tuple[Array, float]]


def wander(rng: np.random.Generator, rows: int, memory: float) -> Array:
    """Standard normal values that stay alike for about `memory` rows."""
    kept = 1 - 1 / memory
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.standard_normal(rows))


def settings(rng: np.random.Generator, rows: int, values: list[float], dwell: int) -> Array:
    """One of the values at a time, for `dwell` rows on average."""
    return rng.choice(values, rows)[np.cumsum(rng.random(rows) < 1 / dwell)]


def booster_pump(rng: np.random.Generator, rows: int) -> Sensors:
    """Three speeds and a moving valve. The bearing gets steadily warmer."""
    speed = settings(rng, rows, [0.6, 0.8, 1.0], 150)
    flow = speed * (0.7 + 0.25 * np.tanh(wander(rng, rows, 15)))
    head = 1.3 * speed**2 - 0.8 * flow**2
    return {
        "speed": (2900 * speed, 8),
        "flow": (120 * flow, 0.8),
        "head": (6 * head, 0.04),
        "power": (9 * flow * head + 2 * speed**3, 0.05),
        "suction": (1.2 - 0.5 * flow**2, 0.01),
        "bearing": (40 + 12 * speed + np.linspace(0, 6, rows), 0.2),
    }


def wind_turbine(rng: np.random.Generator, rows: int) -> Sensors:
    """A power curve that flattens, and two noise limits. The oil's pressure is a random walk."""
    wind = 8 * np.exp(0.35 * wander(rng, rows, 8))
    limit = settings(rng, rows, [1.0, 1.0, 0.6], 200)
    power = np.minimum((wind / 11) ** 3, limit)
    return {
        "wind": (wind, 0.15),
        "power": (2000 * power, 15),
        "rotor": (15 * power ** (1 / 3), 0.1),
        "pitch": (6 * np.sqrt(np.maximum(wind - 11 * limit ** (1 / 3), 0)), 0.3),
        "current": (1700 * power + 60, 15),
        "oil": (3 + np.cumsum(0.002 * rng.standard_normal(rows)), 0.02),
    }


def chiller(rng: np.random.Generator, rows: int) -> Sensors:
    """One or two compressors under two loads. The condenser fouls, ever more slowly."""
    stages = settings(rng, rows, [1.0, 2.0], 100)
    load, outside = stages * (0.7 + 0.1 * wander(rng, rows, 10)), 25 + 3 * wander(rng, rows, 30)
    lift = np.exp(0.03 * outside + 0.2 * load)
    return {
        "outside": (outside, 0.2),
        "cooling": (300 * load, 4),
        "discharge": (4 * lift, 0.05),
        "suction": (4 - load / stages, 0.02),
        "current": (20 * stages + 25 * load * lift, 1),
        "fan": (100 / (1 + np.exp(6 - 2.3 * lift)), 1),
        "water": (7 + 4 * load, 0.08),
        "approach": (2 * load + 1.5 * np.sqrt(np.linspace(0, 1, rows)), 0.05),
    }


MACHINES: list[Callable[[np.random.Generator, int], Sensors]] = [
    booster_pump,
    wind_turbine,
    chiller,
]


def made_up(machine: Callable[[np.random.Generator, int], Sensors], seed: int) -> Job:
    """The first half of a machine's log, and the second with each sensor in turn off."""
    rng = np.random.default_rng(seed)
    sensors = machine(rng, 2 * MADE_UP_ROWS)
    log = pd.DataFrame({name: rng.normal(true, noise) for name, (true, noise) in sensors.items()})
    sizes = NOISE_DEVIATIONS * np.array([noise for _, noise in sensors.values()])
    name = machine.__name__.replace("_", " ")
    return with_offsets(name, log[:MADE_UP_ROWS], log[MADE_UP_ROWS:], sizes)
