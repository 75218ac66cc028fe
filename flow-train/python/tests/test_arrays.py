"""Data as people hold it."""

from collections.abc import Callable
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import flow_train
from flow_train import FlowError, Model


def unaligned(array: Any) -> Any:
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


TYPES = ["f2", "f4", "g", ">f8", "i1", "u1", ">i4", "u8", "O"]
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    **{kind: methodcaller("astype", kind) for kind in TYPES},
    "columns first": np.asfortranarray,
    "strided": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "backwards": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists": lambda a: a.tolist(),
    "frame without names": pd.DataFrame,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_type_and_layout_is_read_alike(rig: pd.DataFrame, layout: str) -> None:
    plain = np.ascontiguousarray(rig[["speed", "heat"]].round())
    np.savetxt("plain.csv", plain, "%g", ",")
    model, other = flow_train.train(data="plain.csv", layers=1), LAYOUTS[layout](plain)
    assert flow_train.train(data=other, layers=1) == model
    expected = model.score("plain.csv")["log_prob"]
    np.testing.assert_array_equal(model.log_prob(other), expected)
    np.testing.assert_array_equal(model.score(other)["log_prob"], expected)


def test_time_stamps_and_text_are_treated_as_in_a_file(rig: pd.DataFrame) -> None:
    times = pd.date_range("2026-03-01", periods=len(rig), freq="1500ms")
    frame = pd.DataFrame(
        {
            "when": times,
            "local": times.tz_localize("Europe/Paris"),
            "running": times - times[0],
            "ms": 1500 * rig.index,
            "shift": pd.Categorical(np.where(rig.index < 300, "early", "late")),
            "speed": rig.speed.astype(str).mask(rig.index == 7, "ERR"),
            'Heat, "in" °C': rig.heat,
        }
    )
    frame.to_csv("log.csv", index=False)
    model = flow_train.train(data=frame, layers=1)
    assert model.columns == ["speed", 'Heat, "in" °C']
    assert model == flow_train.train(data=Path("log.csv"), layers=1)
    assert model == flow_train.train(data=frame, columns=model.columns, layers=1)
    assert model.score(frame, keep="when").when[2] == "2026-03-01 00:00:03"


HOLES: dict[str, Callable[[pd.DataFrame], Any]] = {
    "NaN": lambda frame: frame,
    "infinity": lambda frame: frame.fillna(np.inf).to_numpy(),
    "Int64": lambda frame: frame.astype("Int64"),
    "Float32": lambda frame: frame.astype("Float32"),
    "string": lambda frame: frame.astype("string"),
    "array of NA": lambda frame: frame.astype("Int64").to_numpy(),
    "None": lambda frame: frame.astype(object).where(frame.notna(), None).to_numpy().tolist(),
    "masked": lambda frame: np.ma.masked_equal(frame.fillna(50).to_numpy(int), 50),
    "structured": lambda frame: frame.to_records(index=False),
}


@pytest.mark.parametrize("kind", HOLES)
def test_a_missing_value_is_an_anomaly_with_no_density(flow: Model, kind: str) -> None:
    rows = {"load": [5, np.nan, 4, 5, np.nan], "speed": [40, 40, 38, np.nan, np.nan]}
    data, is_missing = HOLES[kind](pd.DataFrame(rows)), [False, True, False, True, True]
    assert np.isnan(flow.log_prob(data)).tolist() == is_missing
    assert flow.score(data, columns="1,2")["anomaly"].tolist() == is_missing


def test_a_lone_row_may_have_a_missing_value(flow: Model, monitor: Model) -> None:
    assert flow.score([[5, np.nan]])["anomaly"].tolist() == [True]
    assert monitor.score([[5, 40, np.nan, 10]])["sensor"].tolist() == ["heat"]


def test_a_list_is_a_log_in_several_parts(rig: pd.DataFrame) -> None:
    rig[:250].to_csv("a.csv", index=False)
    rig[250:].to_csv("b.csv", index=False)
    model = flow_train.train(data=["a.csv", Path("b.csv")])
    assert flow_train.train(data=[rig[:250], rig[250:]]) == model
    assert flow_train.train(data=(rig[:250], "b.csv")) == model


def test_one_column_is_a_monitor(rig: pd.DataFrame) -> None:
    assert flow_train.train(data=rig.hum).columns == ["hum"]
    model = flow_train.train(data=rig.hum.to_numpy())
    assert model.columns == ["column1"] and model.log_prob([9, 10, 11]).shape == (3,)


def test_a_frames_columns_are_found_by_name(flow: Model, monitor: Model, rig: pd.DataFrame) -> None:
    for model in [flow, monitor]:
        expected = model.log_prob(rig[model.columns].to_numpy())
        np.testing.assert_array_equal(model.log_prob(rig.iloc[:, ::-1]), expected)


def test_densities_are_those_of_the_closed_form(family: Model) -> None:
    # More than the package scores at a time, on a grid whose first column only rises.
    grid = np.stack(np.meshgrid(np.linspace(0, 3, 300), np.linspace(-2, 2, 250)), axis=-1)
    x, y = np.moveaxis(grid, -1, 0)

    def exact(m: Any) -> Any:
        return -((x - m) ** 2 + y**2) / 2 - np.log(2 * np.pi)

    np.testing.assert_allclose(family.log_prob(grid, at={"m": 2}), exact(2), atol=0.05)
    np.testing.assert_allclose(family.log_prob(np.dstack([grid, x / 2])), exact(x / 2), atol=0.05)
    assert family.log_prob([2, 0], at={"m": 2}).shape == ()
    assert family.log_prob(np.empty((0, 2)), at={"m": 2}).shape == (0,)
    assert family.log_prob(np.empty((0, 3))).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.log_prob(np.ones((2, 9))), r"shape \(n, 2\), for load, speed, not \(2, 9\)"),
        (lambda m: m.score(np.ones((9, 5))), r"shape \(n, 2\), for load, speed, not \(9, 5\)"),
        (lambda m: m.evaluate(np.ones(9)), r"shape \(n, 2\), for load, speed, not \(9,\)"),
        (lambda m: m.log_prob(np.ones((9, 2), complex)), "Complex data"),
        (lambda m: m.sample(5, at={"r": 1}), "this model has no inputs"),
        (lambda m: m.export("fortran"), "choose c, rust or python"),
        (lambda m: Model(bytes(m)[:-9]), "."),
        (
            lambda _: flow_train.train(data=np.ones((4, 4, 2))),
            r"\(rows, columns\), not \(4, 4, 2\)",
        ),
        (lambda _: flow_train.train(data=np.ones((2, 500))), r"\(rows, columns\), not \(2, 500\)"),
        (lambda _: flow_train.train(data={"a": [1, 2], "b": [1]}), "column 2"),
    ],
)
def test_a_refusal_names_its_cause(flow: Model, call: Callable[[Model], Any], message: str) -> None:
    with pytest.raises(FlowError, match=message):
        call(flow)


def test_a_number_is_no_column_since_it_could_count_from_0_or_1(rig: pd.DataFrame) -> None:
    with pytest.raises(TypeError, match="the first is called 'column1'"):
        flow_train.train(data=rig.to_numpy(), columns=[1, 2])  # type: ignore[list-item]
