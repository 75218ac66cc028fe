"""Whether the threshold holds on later rows, and whether the report warns where it does not.

The real logs are named as alarms.py says. FAN names a folder of the fan's raw accelerations, in
files `training-SPEED.csv`, `later-SPEED.csv` and `coin-SPEED.csv`. TEMPERATURE names the Numenta
Anomaly Benchmark's machine temperature, with columns `value` and `fault`.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.mixture import GaussianMixture

from alarms import Trial, fit, moved, office_weeks, percent, pump_halves, score, turbine_years
from product import SCRATCH, Array, row, table, train

TOO_MANY = 0.05
FEW = 0.02
SPEEDS = ["off", "low", "med", "high"]
WINDOW = 200


@dataclass
class Outcome:
    expected: float
    flagged: float
    caught: float
    drifts: bool


def try_out(earlier: pd.DataFrame, later: pd.DataFrame) -> Outcome:
    report = fit(earlier)
    flagged, caught = (score(rows).anomaly.mean() for rows in (later, moved(later, earlier)))
    return Outcome(report["later_false_alarm"], flagged, caught, bool(report["drifting"]))


def frame(rows: Array) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["a", "b"])


def summary(name: str, outcomes: list[Outcome]) -> None:
    failing = [outcome for outcome in outcomes if outcome.flagged > TOO_MANY]
    holding = [outcome for outcome in outcomes if outcome.flagged < FEW]
    row(
        [
            name,
            len(outcomes),
            percent(float(np.median([outcome.expected for outcome in outcomes]))),
            percent(float(np.median([outcome.flagged for outcome in outcomes]))),
            percent(float(np.median([outcome.caught for outcome in outcomes]))),
            sum(outcome.drifts for outcome in outcomes),
            f"{sum(not outcome.drifts for outcome in failing)} of {len(failing)}",
            f"{sum(outcome.drifts for outcome in holding)} of {len(holding)}",
        ]
    )


def summaries(title: str) -> None:
    medians = ["expected", "flagged", "caught"]
    warnings = ["said to drift", "over 5 %, not said to", "under 2 %, said to"]
    table(f"{title}: median percent of later rows", ["logs", "count", *medians, *warnings])


def each_pair(logs: list[Trial]) -> list[Outcome]:
    return [
        try_out(earlier[list(pair)], later[list(pair)])
        for _, earlier, later in logs
        for pair in combinations(earlier, 2)
    ]


def all_pairs() -> None:
    years = list(turbine_years())
    if outcomes := each_pair([*years[:1], *office_weeks(), *pump_halves()]):
        summaries("Every pair of columns")
        summary("even pairs, on which the rule was set", outcomes[0::2])
        summary("odd pairs", outcomes[1::2])
        summary("both", outcomes)
    if years:
        summary(years[1][0], each_pair(years[1:]))


def made_up_logs() -> None:
    rng = np.random.default_rng(0)

    def log(count: int, rise: float = 0, memory: float = 0) -> Outcome:
        noise = rng.standard_normal((3 * count, 2)) * np.sqrt(1 - memory**2)
        rows = lfilter([1], [1, -memory], noise, axis=0)[count:]
        rows[:, 0] += rise * np.arange(2 * count) / count
        return try_out(frame(rows[:count]), frame(rows[count:]))

    def copies() -> Outcome:
        rows = rng.standard_normal((5000, 2))
        return try_out(frame(np.tile(rows[:100], (4, 1))), frame(rows[100:]))

    summaries("Made-up logs")
    sizes = [300, 1000, 3000, 10_000]
    summary("steady", [log(count) for count in 10 * sizes])
    summary("steady, autocorrelation 0.9", [log(3000, memory=0.9) for _ in range(20)])
    for rise in (1.5, 2, 3, 5):
        summary(f"a rise of {rise} deviations", [log(count, rise) for count in 2 * sizes])
    summary("100 rows, four times over", [copies() for _ in range(10)])


def machine_temperature() -> None:
    if path := os.environ.get("TEMPERATURE"):
        log = pd.read_csv(path)
        rows = log[["value"]].assign(change=log.value.diff())
        summaries("One temperature and its change")
        summary("the first 2,100 rows", [try_out(rows[1:2100], rows[log.fault == 0][2100:])])


def orders(states: list[pd.DataFrame]) -> Iterator[tuple[str, bool]]:
    """Trains on the states in each of three ways. Yields the way, and whether drift was named."""
    for number, state in enumerate(states):
        state.to_csv(SCRATCH / f"{number}.csv", index=False)
    files = [f"{number}.csv" for number in range(len(states))]
    yield "files", bool(train("--data", *files)["drifting"])
    joined = pd.concat(states)
    yield "joined", bool(fit(joined)["drifting"])
    yield "shuffled", bool(fit(joined.sample(frac=1, random_state=0))["drifting"])


def four_speeds() -> None:
    rng = np.random.default_rng(0)

    def at(level: float, count: int) -> pd.DataFrame:
        return frame(level + 0.3 * rng.standard_normal((count, 2)))

    levels = (1, 9, 20, 40)
    later = pd.concat(at(level, 2000) for level in levels)
    between = pd.concat(at(level, 500) for level in (5, 14, 30))
    table("Four speeds, in percent", ["order", "flagged", "caught between them", "said to drift"])
    for order, drifts in orders([at(level, 400) for level in levels]):
        row([order, *(percent(score(rows).anomaly.mean()) for rows in (later, between)), drifts])


def vibration(path: Path) -> pd.DataFrame:
    """The RMS of each axis about its mean, over each window."""
    samples = pd.read_csv(path)[["x", "y", "z"]]
    return samples.groupby(np.arange(len(samples)) // WINDOW).std(ddof=0)


def best_mixture(known: pd.DataFrame, later: pd.DataFrame, faulty: pd.DataFrame) -> list[float]:
    """Flagged and caught, by whichever of 1 to 8 Gaussians catches most beyond its false alarms."""
    results = []
    for size in range(1, 9):
        mixture = GaussianMixture(size, n_init=3, random_state=0).fit(known / known.std())
        own, *others = (mixture.score_samples(x / known.std()) for x in (known, later, faulty))
        results.append([float(np.mean(scores < np.quantile(own, 0.01))) for scores in others])
    return max(results, key=lambda result: result[1] - result[0])


def fan() -> None:
    if not (folder := os.environ.get("FAN")):
        return
    states = [vibration(Path(folder, f"training-{speed}.csv")) for speed in SPEEDS]
    later, faulty = (
        pd.concat(map(vibration, sorted(Path(folder).glob(f"{kind}-*.csv"))))
        for kind in ("later", "coin")
    )
    header = ["axes", "order", "flagged", "caught", "mixture flagged", "mixture caught"]
    table("The fan, in percent of windows", [*header, "said to drift"])
    for axes in map(list, combinations("xyz", 2)):
        rival = best_mixture(pd.concat(states)[axes], later[axes], faulty[axes])
        for order, drifts in orders([state[axes] for state in states]):
            ours = [score(rows[axes]).anomaly.mean() for rows in (later, faulty)]
            row([", ".join(axes), order, *map(percent, ours + rival), drifts])


if __name__ == "__main__":
    four_speeds()
    fan()
    made_up_logs()
    machine_temperature()
    all_pairs()
