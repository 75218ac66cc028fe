"""A pump's alarm, for MicroPython or CPython. docs/standalone.md says how to make pump.py."""

import pump

# Pressure and current. They stand in for your sensors, so that the script runs on a bare board.
RECORDED = [
    [990.0, 0.0021],
    [1010.0, 0.0030],
    [1030.0, 0.0048],
    [1030.0, 0.0025],  # each is in its usual range, but the pair is not
    [1010.0, float("nan")],  # a sensor has failed
    [1010.0, 0.0030],
]

state = pump.State()
for readings in RECORDED:
    verdict = pump.update(state, readings)
    detail = verdict.log_prob if verdict.sensor is None else pump.NAMES[verdict.sensor]
    print("ALARM" if verdict.alarm else "ok", detail)
