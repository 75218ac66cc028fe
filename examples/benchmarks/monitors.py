"""Monitors beside limits, one Gaussian and a mixture: false alarms, faults caught, and time.

machines.py has the jobs, and says how to name the real logs.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter
from sklearn.mixture import GaussianMixture

from alarms import office_weeks, percent, pump_halves, turbine_years
from machines import MACHINES, Job, made_up, pump_runs, real_jobs
from product import SCRATCH, Array, cargo, output, row, table, train

FALSE_ALARM = 0.01
SMOOTH = 10
MOST_SURPRISE = 1000
QUARTERS = 4
SEEDS = range(5)
RUNS = 5
SCORED_ROWS = 100_000

Scorer = Callable[[Array], Array]
Rival = Callable[[Array], Scorer]


@dataclass
class Outcome:
    """For each later row or window: its label, how odd it is, and whether it is flagged."""

    fault: Array
    surprise: Array
    flagged: NDArray[np.bool_]

    def false_alarm(self) -> float:
        return float(self.flagged[self.fault == 0].mean())

    def figures(self) -> Array:
        """False alarms, faults caught, and faults caught at the threshold that would be right."""
        level = np.quantile(self.surprise[self.fault == 0], 1 - FALSE_ALARM)
        caught = [own[self.fault > 0].mean() for own in (self.flagged, self.surprise > level)]
        return np.array([self.false_alarm(), *caught])


def cell(figures: Array) -> str:
    return "{} / {} / {}".format(*map(percent, figures))


def labels(job: Job) -> Array:
    return np.concatenate([log.fault[job.window - 1 :: job.window] for log in job.later])


def saved(name: str, logs: list[pd.DataFrame]) -> list[str]:
    paths = [f"{name}-{number}.csv" for number in range(len(logs))]
    for path, log in zip(paths, logs, strict=True):
        log.to_csv(SCRATCH / path, index=False, float_format="%.8g")
    return paths


def fit(job: Job) -> dict[str, Any]:
    """Writes flow.bin. The default smoothing is named, so that two columns give a monitor too."""
    files = saved("earlier", job.training)
    return train("--data", *files, "--window", job.window, "--smooth", SMOOTH)


def monitor(job: Job) -> tuple[Outcome, Array]:
    """The product's outcome, and the number from 1 of the sensor that it blames for each row."""
    fit(job)
    printed = [output("score", "flow.bin", path) for path in saved("later", job.later)]
    tables = [pd.read_csv(BytesIO(text), dtype={"sensor": str}) for text in printed]
    verdicts = pd.concat([own[job.window - 1 :: job.window] for own in tables])
    surprise = -verdicts.log_prob.fillna(-MOST_SURPRISE).to_numpy()
    blamed = job.training[0].columns.get_indexer(verdicts.sensor) + 1
    return Outcome(labels(job), surprise, verdicts.anomaly.to_numpy(bool)), blamed


def features(log: pd.DataFrame, window: int) -> Array:
    """What a rival sees: the rows or, of windows, the logarithm of each column's deviation."""
    rows = log.drop(columns="fault", errors="ignore").to_numpy(float)
    if window == 1:
        return rows
    return np.log(rows[: len(rows) // window * window].reshape(-1, window, rows.shape[1]).std(1))


def standardiser(rows: Array) -> Scorer:
    mean, deviation = rows.mean(0), rows.std(0) + 1e-12
    return lambda later: (later - mean) / deviation


def limits(rows: Array) -> Scorer:
    standard = standardiser(rows)
    return lambda later: (standard(later) ** 2).max(1) / 2


def sweep(rows: Array, sizes: Iterable[int] = (1, 2, 4, 8)) -> GaussianMixture:
    fits = [GaussianMixture(size, reg_covar=1e-4, random_state=0).fit(rows) for size in sizes]
    return min(fits, key=lambda own: own.bic(rows))


def mixture(rows: Array, sizes: Iterable[int] = (1, 2, 4, 8)) -> Scorer:
    standard = standardiser(rows)
    best = sweep(standard(rows), sizes)
    return lambda later: -best.score_samples(standard(later))


def gaussian(rows: Array) -> Scorer:
    return mixture(rows, [1])


RIVALS: list[Rival] = [limits, gaussian, mixture]
HEADS = ["monitor", "limits", "one Gaussian", "mixture"]


def smoothed(rival: Rival, rows: Array) -> Scorer:
    score, rate = rival(rows), 2 / (SMOOTH + 1)
    usual = score(rows).mean()
    return lambda later: lfilter(
        [rate], [1, rate - 1], np.minimum(score(later) - usual, MOST_SURPRISE)
    )


def contest(rival: Rival, job: Job) -> Outcome:
    """A rival's outcome. Its threshold comes from holding out each quarter of every training log."""
    logs = [np.array_split(features(log, job.window), QUARTERS) for log in job.training]

    def without(left_out: int | None) -> Scorer:
        kept = [part for log in logs for k, part in enumerate(log) if k != left_out]
        return smoothed(rival, np.concatenate(kept))

    held_out = []
    for quarter in range(QUARTERS):
        score = without(quarter)
        held_out += [score(log[quarter]) for log in logs]
    threshold, score = np.quantile(np.concatenate(held_out), 1 - FALSE_ALARM), without(None)
    surprise = np.concatenate([score(features(log, job.window)) for log in job.later])
    return Outcome(labels(job), surprise, surprise > threshold)


def real_logs() -> None:
    table("Percent of false alarms / caught / caught at 1 % false alarms", ["log", *HEADS])
    for job in real_jobs():
        outcomes = [monitor(job)[0], *(contest(rival, job) for rival in RIVALS)]
        row([job.name, *(cell(outcome.figures()) for outcome in outcomes)])


def pump() -> None:
    def pooled(outcomes: list[Outcome]) -> str:
        flagged = np.concatenate([outcome.flagged for outcome in outcomes])
        is_faulty = np.concatenate([outcome.fault > 0 for outcome in outcomes])
        f1 = 2 * (flagged & is_faulty).sum() / (flagged.sum() + is_faulty.sum())
        return f"{f1:.3f} / {percent(flagged[~is_faulty].mean())}"

    if runs := list(pump_runs()):
        table("SKAB's protocol: F1 / percent of false alarms", HEADS)
        others = [[contest(rival, run) for run in runs] for rival in RIVALS]
        row(map(pooled, [[monitor(run)[0] for run in runs], *others]))


def pairs() -> None:
    flagged = []
    for _, earlier, later in [*list(turbine_years())[:1], *office_weeks(), *pump_halves()]:
        for pair in map(list, combinations(earlier, 2)):
            job = Job("pair", [earlier[pair]], [later[pair].assign(fault=0)])
            flagged.append(monitor(job)[0].false_alarm())
    if flagged:
        table("Pairs of columns, earlier to later", ["pairs", "over 5 % flagged", "median percent"])
        row([len(flagged), sum(share > 0.05 for share in flagged), percent(np.median(flagged))])


def made_up_machines() -> None:
    title = f"Made-up machines, as the real logs: the mean of {len(SEEDS)} seeds"
    table(title, ["machine", *HEADS, "right sensor named"])
    for machine in MACHINES:
        figures, named = [], []
        for job in (made_up(machine, seed) for seed in SEEDS):
            ours, blamed = monitor(job)
            named.append((blamed == ours.fault)[ours.flagged & (ours.fault > 0)].mean())
            figures.append([ours.figures(), *(contest(rival, job).figures() for rival in RIVALS)])
        row([job.name, *map(cell, np.mean(figures, 0)), percent(np.mean(named))])


def shortest(work: Callable[[Array], object], rows: Array) -> float:
    def once() -> float:
        start = time.perf_counter()
        work(rows)
        return time.perf_counter() - start

    return min(once() for _ in range(RUNS))


def beside(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"]


def speed() -> None:
    """Both sides start from rows in memory. The peer scores with as many Gaussians as we have."""
    training, scoring = ["training, ms", "sweep", "times"], ["a row, ns", "score_samples", "times"]
    table("Time beside scikit-learn", ["log", "columns", "Gaussians", *training, *scoring])
    jobs = [*real_jobs(), *list(pump_runs())[:1], *(made_up(machine, 0) for machine in MACHINES)]
    for job in (job for job in jobs if job.window == 1):
        reports = [fit(job) for _ in range(RUNS)]
        gaussians = reports[0]["regimes"] + reports[0]["change_regimes"]
        rows = job.training[0].to_numpy(float)
        standard = standardiser(rows)(rows)
        trained = [min(report["seconds"] for report in reports), shortest(sweep, standard)]

        many = np.arange(SCORED_ROWS) % len(rows)
        in_row = [column["name"] for column in reports[0]["columns"] if column["in_row"]]
        job.training[0][in_row].to_numpy("<f4")[many].tofile(SCRATCH / "rows")
        files = [SCRATCH / "flow.bin", SCRATCH / "rows"]
        ours = float(cargo("bench", "--package=flow-train", "--bench=monitor", "--", *files)[0])
        scored = [ours, shortest(sweep(standard, [gaussians]).score_samples, standard[many])]
        times = beside(*1e3 * np.array(trained)) + beside(*1e9 * np.array(scored) / SCORED_ROWS)
        row([job.name, rows.shape[1], gaussians, *times])


if __name__ == "__main__":
    real_logs()
    pump()
    pairs()
    made_up_machines()
    speed()
