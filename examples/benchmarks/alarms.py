"""False alarms and faults caught on later rows, on real logs and on made-up ones.

OCCUPANCY names the office log's training file, with the second test file beside it under the same
name but for `test2`. TURBINE names the folder of the gas turbine's yearly files, and PUMP that of
SKAB's runs. A log that is not named is left out.
"""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import PolynomialFeatures

from product import SCRATCH, Array, output, row, table, train

Trial = tuple[str, pd.DataFrame, pd.DataFrame]
Shape = Callable[[np.random.Generator, int], Array]


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def fit(rows: pd.DataFrame, *options: object) -> dict[str, Any]:
    rows.to_csv(SCRATCH / "earlier.csv", index=False)
    return train("--data", "earlier.csv", *options)


def score(rows: pd.DataFrame) -> pd.DataFrame:
    rows.to_csv(SCRATCH / "later.csv", index=False)
    return pd.read_csv(BytesIO(output("score", "flow.bin", "later.csv")))


def moved(rows: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """Each row, moved by one standard deviation of each column in a random direction."""
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, len(rows))
    return rows + np.c_[np.cos(angle), np.sin(angle)] * like.std().to_numpy()


def turbine_years() -> Iterator[Trial]:
    if folder := os.environ.get("TURBINE"):
        for year in (2011, 2012):
            earlier, later = (pd.read_csv(Path(folder, f"gt_{y}.csv")) for y in (year, year + 1))
            yield f"turbine {year} → {year + 1}", earlier, later


def pump_halves() -> Iterator[Trial]:
    if folder := os.environ.get("PUMP"):
        log = pd.read_csv(Path(folder, "anomaly-free/anomaly-free.csv"), sep=";", index_col=0)
        yield "pump, split at row 4,700", log[:4700], log[4700:]


def office_weeks() -> Iterator[Trial]:
    if path := os.environ.get("OCCUPANCY"):
        week = Path(path).with_name(Path(path).name.replace("training", "test2"))
        names = ["Temperature", "Humidity", "Light", "CO2"]
        yield "office, a week → a later one", pd.read_csv(path)[names], pd.read_csv(week)[names]


def real_trials() -> Iterator[Trial]:
    pump = [
        ["Accelerometer1RMS", "Volume Flow RateRMS"],
        ["Current", "Voltage"],
        ["Temperature", "Thermocouple"],
    ]
    office = [["Light", "CO2"], ["Temperature", "Humidity"]]
    for logs, pairs in (
        (turbine_years(), [["TEY", "CDP"]]),
        (pump_halves(), pump),
        (office_weeks(), office),
    ):
        for name, earlier, later in logs:
            for pair in pairs:
                yield name, earlier[pair], later[pair]


def banana(rng: np.random.Generator, count: int) -> Array:
    a, b = rng.standard_normal((2, count))
    return np.c_[a, a * a + 0.2 * b]


def rare_state(rng: np.random.Generator, count: int) -> Array:
    is_off = rng.random((count, 1)) < 0.005
    noise = rng.standard_normal((count, 2))
    return np.where(is_off, 0.1 * noise, [100, 50] + noise)


def heavy_tails(rng: np.random.Generator, count: int) -> Array:
    return rng.standard_t(2, (count, 2))


def made_up(shape: Shape, count: int, seed: int) -> pd.DataFrame:
    return pd.DataFrame(shape(np.random.default_rng(seed), count), columns=["a", "b"])


def made_up_trials() -> Iterator[Trial]:
    earlier, later = made_up(banana, 10_000, 1), made_up(banana, 20_000, 2)
    yield "independent rows", earlier, later
    yield "independent rows, sorted", earlier.sort_values("a"), later


def later_rows() -> None:
    header = ["earlier → later", "columns", "expected", "flagged", "caught", "said to drift"]
    table("Percent of later rows flagged, with 1 asked for, and caught once moved", header)
    for name, earlier, later in [*real_trials(), *made_up_trials()]:
        report = fit(earlier)
        flagged, caught = (score(rows).anomaly.mean() for rows in (later, moved(later, earlier)))
        shares = map(percent, [report["later_false_alarm"], flagged, caught])
        row([name, ", ".join(earlier), *shares, ", ".join(report["drifting"])])


def independent_rows() -> None:
    cases = [(0.01, 20_000), (0.0001, 1_000_000)]
    header = [f"{rate:g} from {count:,} rows" for rate, count in cases]
    table("False alarms on independent rows, as a multiple of those asked for", ["rows", *header])
    for shape in (banana, rare_state, heavy_tails):
        later, ratios = made_up(shape, 2_000_000, 2), []
        later.to_csv(SCRATCH / "fresh.csv", index=False, float_format="%.7g")
        for rate, count in cases:
            fit(made_up(shape, count, 1), "--false-alarm", rate)
            report = json.loads(output("evaluate", "flow.bin", "fresh.csv", "--json", "--no-plot"))
            ratios.append(f"{report['false_alarm'] / rate:.2f}")
        row([shape.__name__.replace("_", " "), *ratios])


def pump_faults() -> None:
    if not (folder := os.environ.get("PUMP")):
        return
    runs = sorted(path for path in Path(folder).glob("*/*.csv") if path.stem.isdigit())
    header = ["persistence", "columns", "alarm", "false alarms (%)", "false episodes", "caught"]
    table("The pump: fitted to the even runs, tried on the odd ones", ["runs", *header, "delay"])
    groups = {"valves": [run for run in runs if "valve" in run.parent.name], "all": runs}
    for group, persistence in (("valves", 1), ("valves", 5), ("all", 5)):
        known, others = ([r for r in groups[group] if int(r.stem) % 2 == k] for k in (0, 1))
        pair = train("--data", *known, "--label", "anomaly", "--persist", persistence)["columns"]
        options = ["--label", "anomaly", "--json", "--no-plot"]
        report = json.loads(output("evaluate", "flow.bin", *others, *options))
        alarms = {"flow": report, "limits": report["limits"], "Gaussian": report["gaussian"]}
        for name, alarm in alarms.items():
            caught = f"{alarm['faults_caught']} of {report['faults']}"
            false = [percent(alarm["false_alarm"]), alarm["false_episodes"]]
            row([group, persistence, ", ".join(pair), name, *false, caught, alarm["median_delay"]])


Scorer = Callable[[pd.DataFrame], Array]


def flow(earlier: pd.DataFrame, *options: str) -> Scorer:
    fit(earlier, "--columns", "TEY,CDP", *options)
    return lambda rows: score(rows).log_prob.fillna(-1e30).to_numpy()


def joint_mixture(earlier: pd.DataFrame, seed: int) -> Scorer:
    names = ["CDP", "TEY", "AT"]
    mean, deviation = earlier[names].mean(), earlier[names].std()
    mixture = GaussianMixture(8, random_state=seed).fit((earlier[names] - mean) / deviation)
    return lambda rows: mixture.score_samples((rows[names] - mean) / deviation)


def quadratic_regression(earlier: pd.DataFrame) -> Scorer:
    terms = PolynomialFeatures(2).fit(earlier[["CDP", "AT"]]).transform
    line = LinearRegression().fit(terms(earlier[["CDP", "AT"]]), earlier.TEY)
    return lambda rows: -abs(rows.TEY.to_numpy() - line.predict(terms(rows[["CDP", "AT"]])))


def turbine_losses() -> None:
    methods: dict[str, Callable[[pd.DataFrame], Scorer]] = {
        "flow": flow,
        "flow, given AT": lambda earlier: flow(earlier, "--given", "AT"),
        **{f"mixture {seed}": partial(joint_mixture, seed=seed) for seed in range(5)},
        "quadratic regression": quadratic_regression,
    }
    title = "Percent of 3 % losses of TEY caught, at the threshold that flags 1 % of the later year"
    table(title, ["earlier → later", *methods])
    for name, earlier, later in turbine_years():
        caught = []
        for method in methods.values():
            scorer = method(earlier)
            level = np.quantile(scorer(later), 0.01)
            caught.append(float(np.mean(scorer(later.assign(TEY=0.97 * later.TEY)) < level)))
        row([name, *map(percent, caught)])


if __name__ == "__main__":
    later_rows()
    independent_rows()
    pump_faults()
    turbine_losses()
