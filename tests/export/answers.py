"""Answers questions about the exported modules that its arguments name. See tests/tests/export."""

import struct
import sys

NAMES = sys.argv[1:]


def symbol(name: str, of: str):
    return getattr(__import__(name), name + "_" + of, None)


def bits(value: "float | None") -> int:
    return struct.unpack("<I", struct.pack("<f", float("nan") if value is None else value))[0]


def answer(name: str, state: object, words: list[int], row: list[float]) -> list[int]:
    verdict = symbol(name, "update")(state, row)
    sensor = 0 if verdict.sensor is None else verdict.sensor + 1
    found = [bits(verdict.log_prob), verdict.anomaly, verdict.alarm, sensor]
    if symbol(name, "sample"):
        inputs = [row[2:]] if row[2:] else []
        found.append(bits(symbol(name, "log_prob")(row[0], row[1], *inputs)))
        found.append(symbol(name, "is_anomaly")(row[0], row[1], *inputs))
        found.extend(map(bits, symbol(name, "sample")(words[0], words[1], *inputs)))
    return found


sys.path.insert(0, ".")
states = [symbol(name, "state")() for name in NAMES]
for line in sys.stdin:
    fields = line.split()
    model, *words = [int(field, 16) for field in fields[:3]]
    found = answer(NAMES[model], states[model], words, [float(field) for field in fields[3:]])
    print(" ".join(f"{int(word):x}" for word in found))
