"""A monitor's row on an M4F, beside emlearn's mixture with as many Gaussians.

PUMP names the folder of SKAB's runs, whose fault-free one is added to the made-up machines.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import emlearn
import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

from product import ROOT, SCRATCH, Array, cargo, output, row, table, train
from standalone import M4F, build, instructions, run

TARGET = "thumbv7em-none-eabihf"

LIBRARY = """#include "flow.h"
#include "model.h"
static FlowMonitor monitor;
static FlowMonitorColumn columns[FLOW_MODEL_COLUMNS];
static FlowVerdict verdict;
#define START flow_monitor_load(&monitor, columns, FLOW_MODEL_COLUMNS, flow_model, sizeof flow_model)
#define JUDGE(row) (flow_monitor_update(&monitor, row, FLOW_MODEL_COLUMNS, &verdict), verdict.alarm)
"""
# The embedded library and the standalone header have the same functions.
BUILT_IN = """#include "pump.h"
static pump_state state;
#define JUDGE(row) pump_update(&state, row).alarm
"""
SMALLEST_FIRMWARE = """#include "job.h"
static float row[PUMP_COLUMNS], *volatile sensors = row;
static volatile bool siren;
int main(void) { for (;;) siren = JUDGE(sensors); }
"""
EMLEARN = """#include "rival.h"
static float terms[GAUSSIANS], score;
#define JUDGE(row) (rival_score(row, WIDTH, terms, &score), score < -5.0f)
"""


def made_up(columns: int, regimes: int) -> Array:
    """Sensors that follow two hidden loads, with other offsets in each regime."""
    rng = np.random.default_rng(columns)
    regime = np.arange(8000) // 250 % regimes
    loads = rng.normal(size=(8000, 2)) @ rng.normal(size=(2, columns))
    return 8 * rng.normal(size=(regimes, columns))[regime] + loads + rng.normal(0, 0.3, loads.shape)


def machines() -> Iterator[tuple[str, Array]]:
    if folder := os.environ.get("PUMP"):
        log = pd.read_csv(Path(folder, "anomaly-free/anomaly-free.csv"), sep=";", index_col=0)
        yield "pump", log.to_numpy()
    for columns, regimes in [(3, 4), (8, 4), (32, 2)]:
        yield f"made up, {regimes} regimes", made_up(columns, regimes)


def built_in(rows: Array, *libraries: str) -> tuple[int, int]:
    """The instructions of pump.h on a row, and the whole flash of the least firmware round it."""
    (SCRATCH / "smallest.c").write_text(SMALLEST_FIRMWARE)
    build(M4F, BUILT_IN, "smallest.c", *libraries, "-nostartfiles", "--entry=main")
    text, data = run("arm-none-eabi-size", "firmware.elf").splitlines()[1].split()[:2]
    return instructions(M4F, BUILT_IN, rows, "-O2", *libraries), int(text) + int(data)


def compare(name: str, rows: Array) -> None:
    known, fresh = rows[:-500], rows[-500:]
    np.savetxt(SCRATCH / "known.csv", known, "%.10g", ",")
    report = train("--data", "known.csv")
    gaussians, width = report["regimes"] + report["change_regimes"], rows.shape[1]
    archive = SCRATCH / "libpump.a"
    cargo("libflow", TARGET, "--embed", SCRATCH / "flow.bin", "--name", "pump", "--out", archive)
    embedded = built_in(fresh, archive.name)
    (SCRATCH / "pump.h").unlink()
    output("export", "flow.bin", "--c", "--standalone", "--name", "pump", "--out", "pump.h")
    standalone = built_in(fresh)
    (SCRATCH / "pump.h").unlink()
    output("export", "flow.bin", "--c", "--out", "model.h")
    loaded = instructions(M4F, LIBRARY, fresh, "-O2", f"-I{ROOT}/flow-nostd/c/include", "libflow.a")

    code = emlearn.convert(GaussianMixture(gaussians, random_state=0).fit(known)).save(name="rival")
    sizes = f"#define GAUSSIANS {gaussians}\n#define WIDTH {width}\n"
    (SCRATCH / "rival.h").write_text(sizes + code)
    # The rival gets its best: no constants in double precision, and the quickest code.
    flags = [["-O2"], ["-O2", "-fsingle-precision-constant"]]
    theirs = [instructions(M4F, EMLEARN, fresh, *own) for own in flags]
    ratios = ", ".join(f"{embedded[0] / count:.2f}" for count in theirs)
    parts = f"{gaussians} + {len(report['pairs'])}"
    counts = [embedded[0], standalone[0], loaded, " / ".join(map(str, theirs)), ratios]
    row([name, width, parts, *counts, f"{embedded[1]} / {standalone[1]}"])


if __name__ == "__main__":
    np.seterr(all="warn", under="ignore")  # Importing emlearn makes every one of these an error.
    cargo("libflow", TARGET, "--out", SCRATCH / "libflow.a")
    counts = ["embedded", "standalone", "loaded", "emlearn / without doubles", "embedded's ratios"]
    header = ["log", "columns", "Gaussians + flows", *counts, "flash, embedded / standalone"]
    table("Instructions a row on an M4F, and flash", header)
    for name, rows in machines():
        compare(name, rows)
