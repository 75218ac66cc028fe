"""The package gives what the command gives: files, figures, messages."""

import io
import json
import pickle
import shlex
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import flow_train
from flow_train import FlowError, FlowWarning, Model

Command = Callable[..., subprocess.CompletedProcess[str]]
PICTURE = Path(__file__).parents[2] / "tests/cases/progressive.jpg"


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({"kl": 0.02, "points_only": True}, "--kl 0.02 --points-only"),
        (
            {"target": "banana", "layers": 4, "core": "m0", "seed": 3, "false_alarm": 0.05},
            "--target banana --layers 4 --core m0 --seed 3 --false-alarm 0.05",
        ),
        (
            {"energy": "-x + y^2", "bounds": [(-np.inf, 1), (-2, 2.5)], "layers": np.int8(4)},
            "--energy '-x + y^2' --bounds -inf,1,-2,2.5 --layers 4",
        ),
        (
            {"energy": "(x-a)^2 + y^2/b", "given": {"a": (-1, 1), "b": (0.5, 2)}, "layers": 1},
            "--energy '(x-a)^2 + y^2/b' --given a=-1..1,b=0.5..2 --layers 1",
        ),
        ({"recipe": "reference", "steps": 50}, "--recipe reference --steps 50"),
        (
            {"image": PICTURE, "components": 2, "layers": 2},
            f"--image '{PICTURE}' --components 2 --layers 2",
        ),
        (
            {"columns": ["speed", "heat"], "given": "load", "where": "hum > 8", "layers": 2},
            "--columns speed,heat --given load --where 'hum > 8' --layers 2",
        ),
        ({"missing": [10, 60], "persist": 3}, "--missing 10,60 --persist 3"),
        ({"missing": [], "window": 4, "smooth": 2}, "--missing none --window 4 --smooth 2"),
    ],
)
def test_training_is_the_commands(
    command: Command, rig: pd.DataFrame, keywords: dict[str, Any], options: str
) -> None:
    if "columns" in keywords or "missing" in keywords:
        rig.to_csv("rig.csv", index=False)
        keywords, options = {"data": rig, **keywords}, f"--data rig.csv {options}"
    done = command("train", "--json", "--no-plot", *shlex.split(options))
    with warnings.catch_warnings(record=True, action="always") as told:
        model = flow_train.train(**keywords)
    assert bytes(model) == Path("flow.bin").read_bytes()
    assert untimed(model.report) == untimed(json.loads(done.stdout))
    assert [f"warning: {each.message}" for each in told] == done.stderr.splitlines()


def untimed(report: Any) -> Any:
    if isinstance(report, dict):
        return {key: untimed(value) for key, value in report.items() if key != "seconds"}
    return [untimed(value) for value in report] if isinstance(report, list) else report


def test_every_option_of_training_is_a_keyword(command: Command) -> None:
    words = command("train", "--help").stdout.split("Examples")[0].split()
    options = {word.strip("-,;").replace("-", "_") for word in words if word.startswith("--")}
    outputs = {"out", "plot", "no_plot", "json", "help"}
    assert options - outputs == set(flow_train.train.__kwdefaults__ or ()) - {"progress"}


def printed(done: subprocess.CompletedProcess[str]) -> pd.DataFrame:
    assert done.returncode == 0, done.stderr
    return pd.read_csv(
        io.StringIO(done.stdout), keep_default_na=False, na_values={"x": "", "log_prob": ""}
    )


@pytest.mark.parametrize("which", ["flow", "monitor", "family"])
def test_samples_are_the_commands(
    command: Command, request: pytest.FixtureRequest, which: str
) -> None:
    model = request.getfixturevalue(which)
    model.save("m.bin")
    at = dict.fromkeys(model.inputs, 2.5)
    # More than the package draws at a time.
    count = 70_000 if which == "flow" else 100
    options = [f"-n{count}", "--seed=7", *(f"--at={name}=2.5" for name in at)]
    expected = printed(command("sample", "m.bin", *options)).to_numpy(np.float32)
    points, log_prob = model.sample(count, seed=7, at=at)
    np.testing.assert_array_equal(np.c_[points, log_prob], expected)


@pytest.mark.parametrize("which", ["flow", "monitor"])
def test_scores_and_evaluations_are_the_commands(
    command: Command, request: pytest.FixtureRequest, rig: pd.DataFrame, which: str
) -> None:
    model = request.getfixturevalue(which).with_persistence(2)
    model.save("m.bin")
    later = rig.assign(fault=rig.index >= 550, note="a,b").set_axis(rig.index[::-1] + 1000)
    later.loc[later.fault, "speed"] += 12
    later.iloc[5, 0] = np.nan
    later.to_csv("later.csv", index=False)

    scores = model.score(later, keep=["note"])
    expected = printed(command("score", "m.bin", "later.csv", "--keep", "note"))
    assert scores.anomaly.iloc[5] and scores.alarm.iloc[-10:].all()
    expected = expected.astype(scores.dtypes).set_axis(later.index)
    pd.testing.assert_frame_equal(scores, expected, check_exact=True)

    report = model.evaluate("later.csv", label="fault")
    arguments = ["evaluate", "m.bin", "later.csv", "--label", "fault"]
    assert report == json.loads(command(*arguments, "--json", "--no-plot").stdout)
    assert command(*arguments).stdout.startswith(str(report))
    assert report.plot() == Path("m.evaluation.png").read_bytes()
    assert model.evaluate(later, label="fault")["faults_caught"] == 1


@pytest.mark.parametrize("options", ["--c", "--c --standalone", "--rust", "--python"])
def test_exports_are_the_commands(command: Command, flow: Model, options: str) -> None:
    flow.save("pump.bin")
    expected = command("export", "pump.bin", "--name", "pump", *options.split()).stdout
    language: Any = options.split()[0][2:]
    for model in [flow, flow_train.load("pump.bin")]:
        source = model.export(language, name="pump", standalone="alone" in options, out="out")
        assert source == expected == Path("out").read_text()


def test_a_loaded_model_is_described_and_drawn_as_by_the_command(
    command: Command, family: Model
) -> None:
    family.save("m.bin")
    loaded = flow_train.load(Path("m.bin"))
    assert loaded.report == json.loads(command("inspect", "m.bin", "--json").stdout)
    assert f"{loaded.report}\n" == command("inspect", "m.bin").stdout
    command("plot", "m.bin", "--at", "m=1")
    assert loaded.plot(at={"m": 1}) == Path("m.png").read_bytes()


def test_a_threshold_is_set_as_by_the_command(command: Command, flow: Model) -> None:
    flow.save("m.bin")
    command("set", "m.bin", "--threshold", "-20", "--persist", "4")
    assert flow.with_threshold(-20).with_persistence(4) == flow_train.load("m.bin") != flow


def test_a_pickle_keeps_the_file_and_the_report(flow: Model) -> None:
    copy = pickle.loads(pickle.dumps(flow))
    assert (bytes(copy), copy.report, str(copy.report)) == (
        bytes(flow),
        flow.report,
        str(flow.report),
    )
    assert copy.plot().startswith(b"\x89PNG")


def test_a_notebook_shows_the_report_as_text_and_the_plot(rig: pd.DataFrame) -> None:
    model = flow_train.train(data={"<b>": rig.load, "heat": rig.heat}, layers=1)
    page = model._repr_html_()
    assert "held-out NLL" in page and "&lt;b&gt;" in page and "<b>" not in page
    assert "data:image/png;base64,iVBOR" in page


@pytest.mark.parametrize(
    ("keywords", "kind"),
    [
        ({"energy": "x^2 + (y"}, FlowError),
        ({"energy": "x + y"}, FlowError),
        ({"layers": 0}, FlowError),
        ({"target": "bananas"}, FlowError),
        ({"energy": "x^2 + y^2", "data": "rig.csv"}, FlowError),
        ({"data": "nowhere.csv"}, FileNotFoundError),
    ],
)
def test_errors_have_the_commands_message(
    command: Command, keywords: dict[str, Any], kind: type[Exception]
) -> None:
    with pytest.raises(kind) as raised:
        flow_train.train(**keywords)
    done = command("train", *(f"--{name}={value}" for name, value in keywords.items()))
    assert done.stderr.startswith(f"error: {raised.value}\n")
    assert type(pickle.loads(pickle.dumps(raised.value))) is kind


def test_a_warning_points_at_the_callers_line(rig: pd.DataFrame) -> None:
    with pytest.warns(FlowWarning, match="a single Gaussian fits") as told:
        flow_train.train(data=rig[["load", "hum"]], layers=1)
    assert told[0].filename == __file__


def test_a_file_of_the_users_is_never_replaced(flow: Model) -> None:
    Path("notes").write_text("mine")
    writers: list[Callable[[str], object]] = [
        flow.save,
        flow.plot().save,
        lambda path: flow.export("c", out=path),
    ]
    for write in writers:
        with pytest.raises(FlowError, match="would replace a file that is not"):
            write("notes")
    assert Path("notes").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments", ["--version", "inspect nowhere.bin", "sample", "inspect m.bin"]
)
def test_the_package_has_the_command(command: Command, flow: Model, arguments: str) -> None:
    flow.save("m.bin")
    ours = [sys.executable, "-m", "flow_train", *arguments.split()]
    done = subprocess.run(ours, check=False, capture_output=True, text=True)
    expected = command(*arguments.split())
    assert done.returncode == expected.returncode
    assert (done.stdout, done.stderr) == (expected.stdout, expected.stderr)
