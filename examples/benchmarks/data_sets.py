"""The data sets of the likelihood benchmark."""

import os

import numpy as np
import pandas as pd
from sklearn import datasets
from vega_datasets import local_data as vega

from product import Array


def pair(frame: pd.DataFrame, *names: str) -> Array:
    return frame[list(names)].dropna().to_numpy(float)


def seen_in_tuning() -> dict[str, Array]:
    rng = np.random.default_rng(1)
    a, b = rng.standard_normal((2, 10_000))
    turn = 3 * np.pi * np.sqrt(rng.random(10_000))
    blob = rng.integers(6, size=10_000)
    centres, deviations = 4 * rng.standard_normal((6, 2)), rng.uniform(0.2, 0.8, (6, 2))
    sets = {
        "moons": datasets.make_moons(10_000, noise=0.08, random_state=1)[0],
        "spiral": np.c_[turn * np.cos(turn) + 0.4 * a, turn * np.sin(turn) + 0.4 * b],
        "banana": np.c_[a, a * a + 0.5 * b],
        "six-gaussians": centres[blob] + deviations[blob] * np.c_[a, b],
        "weather": pair(vega.seattle_weather(), "temp_max", "temp_min"),
        "cars": pair(vega.cars(), "Horsepower", "Miles_per_Gallon"),
        "airports": pair(vega.airports(), "longitude", "latitude"),
    }
    if path := os.environ.get("OCCUPANCY"):
        sets["office-climate"] = pair(pd.read_csv(path), "Temperature", "Humidity")
        sets["office-light"] = pair(pd.read_csv(path), "Light", "CO2")
    return sets


def chosen_afterwards() -> dict[str, Array]:
    rng = np.random.default_rng(2)
    radius = 1 + 0.3 * rng.standard_normal(6000)
    angle = 2 * np.pi * rng.integers(5, size=6000) / 5 + radius + 0.08 * rng.standard_normal(6000)
    return {
        "pinwheel": np.c_[radius * np.cos(angle), radius * np.sin(angle)],
        "two-cities": np.c_[pair(vega.seattle_temps(), "temp"), pair(vega.sf_temps(), "temp")],
        "tumours": pair(
            datasets.load_breast_cancer(as_frame=True).frame, "mean area", "mean concavity"
        ),
    }


def data_sets() -> dict[str, Array]:
    return seen_in_tuning() | chosen_afterwards()
