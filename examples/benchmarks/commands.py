"""The time of each command at each depth, and how time and memory grow with the input."""

import numpy as np
from PIL import Image, ImageDraw

from library import DEPTHS
from product import ROOT, SCRATCH, cost, output, row, table

FORMULA = "(x/2)^4 + 3*(y - cos(2*x))^2"
FORMULAS = {"FORMULA": FORMULA, "FAMILY": FORMULA.replace("2*x", "k*x")}
# Those that read a model have the last one trained, which has a layer in every place.
COMMANDS = [
    "train --energy FORMULA --recipe reference --no-plot",
    "train --image letter.png --no-plot",
    "train --data 10000.csv --no-plot",
    "train --energy FAMILY --given k=0..2 --no-plot",
    "train --energy FORMULA --kl 0.005 --no-plot",
    "train --energy FORMULA --no-plot",
    "train --energy FORMULA",
    "train --energy FORMULA --kl 0 --components 1 --no-plot",
    "sample flow.bin",
    "sample flow.bin -n 1000000",
    "score flow.bin 1000000.csv",
    "evaluate flow.bin 1000000.csv --no-plot",
    "inspect flow.bin",
    "plot flow.bin",
    "plot flow.bin --layers",
    "export flow.bin --rust",
]
SIZES = [100_000, 1_000_000, 10_000_000]


def make_inputs() -> None:
    output("train", "--energy", FORMULA, "--no-plot")
    for count in [10_000, *SIZES]:
        (SCRATCH / f"{count}.csv").write_bytes(output("sample", "flow.bin", "-n", count))
    picture = Image.fromarray(np.full((1000, 1000), 255, np.uint8))
    ImageDraw.Draw(picture).text((200, -50), "R", fill=0, font_size=1000)
    picture.save(SCRATCH / "letter.png")


def by_depth() -> None:
    times: dict[str, list[str]] = {command: [] for command in COMMANDS}
    for layers in DEPTHS:
        for command, cells in times.items():
            arguments = [FORMULAS.get(word, word) for word in command.split()]
            if "train" in arguments:
                arguments += ["--layers", str(layers)]
            if "--data" in arguments:
                arguments += ["--columns", "x,y"]
            cells.append(f"{1000 * cost(*arguments, runs=1 if layers > 16 else 3).seconds:,.0f}")
    table("Milliseconds for the whole process, by places", ["command", *DEPTHS])
    for command, cells in times.items():
        row([f"`{command}`", *cells])
    weights = ROOT / "flow-train/tests/cases/weights/normflows-16.safetensors"
    imported = cost("import", weights, "--check", weights.with_suffix(".csv"))
    row(["`import --check`", "", f"{1000 * imported.seconds:.0f}", "", ""])


def by_size() -> None:
    output("train", "--energy", FORMULA, "--no-plot")
    table("Seconds and peak memory, by rows", ["command", *(f"{size:,}" for size in SIZES)])
    for command in [
        "sample flow.bin -n {}",
        "score flow.bin {}.csv",
        "evaluate flow.bin {}.csv --no-plot",
        "train --data {}.csv --columns x,y --no-plot",
    ]:
        costs = [cost(*command.format(size).split(), runs=3) for size in SIZES]
        row(
            [
                f"`{command.format('N')}`",
                *(f"{c.seconds:.3f}, {c.mebibytes:.0f} MiB" for c in costs),
            ]
        )


if __name__ == "__main__":
    make_inputs()
    by_depth()
    by_size()
