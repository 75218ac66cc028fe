"""A default alarm as a standalone header, beside emlearn's Gaussian mixture."""

import subprocess
from dataclasses import dataclass

import emlearn
import numpy as np
from sklearn.mixture import GaussianMixture

from data_sets import data_sets
from product import ROOT, SCRATCH, Array, columns, output, row, size, table, train

M4F = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfloat-abi=hard", "--specs=nano.specs"]
M0 = ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "--specs=nano.specs"]
UNO = ["avr-gcc", "-mmcu=atmega328p"]
FLAGS = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-I."]
ROWS = 500
# A mixture this close to our held-out log-likelihood counts as fitting as well.
CLOSE_NATS = 0.01
MOST_GAUSSIANS = 16

IDLE = "#define JUDGE(row) ((void)row, false)\n"
UPDATE = """#include "pump.h"
static pump_state state;
#define JUDGE(row) pump_update(&state, row).alarm
"""
IS_ANOMALY = '#include "pump.h"\n#define JUDGE(row) pump_is_anomaly(row[0], row[1])\n'
EMLEARN = """#include "rival.h"
static float terms[GAUSSIANS], score;
#define JUDGE(row) (rival_score(row, 2, terms, &score), score < -5.0f)
"""
SMALLEST_FIRMWARE = """#include <stdbool.h>
#include "job.h"
static volatile float sensors[2];
static volatile bool siren;
int main(void) { for (;;) { const float row[] = {sensors[0], sensors[1]}; siren = JUDGE(row); } }
"""


@dataclass
class Cost:
    flash: int
    ram: int
    instructions: int


def run(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], cwd=SCRATCH, text=True)


def build(compiler: list[str], job: str, *sources: object) -> None:
    (SCRATCH / "job.h").write_text(job)
    run(*compiler, *FLAGS, f"-I{emlearn.includedir}", *sources, "-lm", "-o", "firmware.elf")


def footprint(compiler: list[str], job: str) -> tuple[int, int]:
    """The flash and the static RAM that the job adds, with every routine that it needs."""
    (SCRATCH / "smallest.c").write_text(SMALLEST_FIRMWARE)
    start = [] if compiler == UNO else ["-nostartfiles", "--entry=main"]
    sizes = []
    for source in [job, IDLE]:
        build(compiler, source, "smallest.c", *start)
        text, data, bss = run("arm-none-eabi-size", "firmware.elf").splitlines()[1].split()[:3]
        sizes.append((int(text) + int(data), int(data) + int(bss)))
    return sizes[0][0] - sizes[1][0], sizes[0][1] - sizes[1][1]


def instructions(compiler: list[str], job: str, points: Array, *extras: str) -> int:
    """What the job takes on one of the first `points`, on average."""
    rows = ", ".join(
        "{" + ", ".join(f"{value:.9e}f" for value in row) + "}" for row in points[:ROWS]
    )
    sources = [ROOT / "examples/benchmarks/standalone.c", ROOT / "examples/c/startup.c"]
    link = [f"-T{ROOT}/examples/c/link.ld", "-nostartfiles", "--specs=rdimon.specs"]
    job += f"static const float ROWS[][{points.shape[1]}] = {{{rows}}};\n"
    build(compiler, job, *sources, *extras, *link)
    qemu = ["qemu-system-arm", "-M", "microbit" if compiler == M0 else "mps2-an386", "-nographic"]
    counting = ["-semihosting-config", "enable=on,target=native", "-icount", "shift=7"]
    return int(run(*qemu, *counting, "-kernel", "firmware.elf"))


def cost(compiler: list[str], job: str, points: Array) -> Cost:
    return Cost(*footprint(compiler, job), instructions(compiler, job, points))


def rival(known: Array, fresh: Array, ours: float) -> int:
    """Writes the mixture of the fewest Gaussians that fits as well as we do, or else the best."""
    mean, deviation = known.mean(0), known.std(0)
    known, fresh = (known - mean) / deviation, (fresh - mean) / deviation
    sweep = []
    for count in range(1, MOST_GAUSSIANS + 1):
        sweep.append(GaussianMixture(count, n_init=3, random_state=0).fit(known))
        if sweep[-1].score(fresh) - np.log(deviation).sum() >= ours - CLOSE_NATS:
            break
    best = max(sweep, key=lambda mixture: mixture.score(fresh))
    # Back in the sensors' units, so that the chip has no scaling to do.
    best.means_ = best.means_ * deviation + mean
    best.precisions_cholesky_ /= deviation[:, None]
    code = emlearn.convert(best).save(name="rival")
    (SCRATCH / "rival.h").write_text(f"#define GAUSSIANS {best.n_components}\n{code}")
    return best.n_components


def compare(name: str, points: Array) -> list[object]:
    """Prints the M4F's row, and returns the one for the other boards."""
    known, fresh = np.split(np.random.default_rng(0).permutation(points), [len(points) * 3 // 4])
    np.savetxt(SCRATCH / "known.csv", known, "%.10g", ",")
    np.savetxt(SCRATCH / "fresh.csv", fresh, "%.10g", ",")
    shape = size(train("--data", "known.csv"))
    output("export", "flow.bin", "--c", "--standalone", "--name", "pump", "--out", "pump.h")
    gaussians = rival(known, fresh, columns("score", "flow.bin", "fresh.csv")[2].mean())

    ours, verdict, theirs = (cost(M4F, job, fresh) for job in [UPDATE, IS_ANOMALY, EMLEARN])
    # emlearn has constants in double precision, which an M4F can only do in software.
    tuned = cost([*M4F, "-fsingle-precision-constant"], EMLEARN, fresh)
    flash = f"{ours.flash} / {theirs.flash} / {tuned.flash}"
    counts = f"{ours.instructions} / {theirs.instructions} / {tuned.instructions}"
    flash_ratios = (f"{ours.flash / other.flash:.2f}" for other in [theirs, tuned])
    ratios = (f"{ours.instructions / other.instructions:.2f}" for other in [theirs, tuned])
    cells = [flash, ", ".join(flash_ratios), counts, ", ".join(ratios), verdict.instructions]
    row([name, f"{shape} / {gaussians}", *cells])
    m0 = cost(M0, UPDATE, fresh)
    return [name, *footprint(UNO, UPDATE), m0.flash, m0.instructions]


if __name__ == "__main__":
    np.seterr(all="warn", under="ignore")  # Importing emlearn makes every one of these an error.
    header = ["data", "Gaussians + layers / Gaussians", "flash", "ratios", "instructions", "ratios"]
    table("Ours / emlearn / emlearn without doubles, on an M4F", [*header, "`is_anomaly` alone"])
    others = [compare(name, points) for name, points in data_sets().items()]
    table("Without an FPU", ["data", "Uno flash", "Uno RAM", "M0 flash", "M0 instructions"])
    for cells in others:
        row(cells)
