"""What each release promised keeps working: its calls, columns, attributes, flags, links and saved files.

`released/VERSION.json` has what `parameters` and `describe` gave for that release, less what an earlier
record has, and less what a view inherits from ipywidgets. It is never rewritten: each release adds its own.
"""

import inspect
import json
import re
import warnings
from pathlib import Path

import pandas as pd
import pytest

import isalab
from isalab.cli import main
from isalab.course.marking import exercises
from tools.build_reference import public_entries

FOLDER = Path(__file__).parent / "released"
RECORDS = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("[0-9]*.json"))]
CALLS = [pair for record in RECORDS for pair in record["calls"].items()]
RESULTS = [pair for record in RECORDS for pair in record["results"].items()]
COMMANDS = [pair for record in RECORDS for pair in record["commands"].items()]
LINKS = [pair for record in RECORDS for pair in record.get("links", {}).items()]
EXERCISES = [name for record in RECORDS for name in record.get("exercises", "").split()]


def evaluate(expression):
    with warnings.catch_warnings(action="ignore", category=isalab.IsalabWarning):
        return eval(f"isalab.{expression}")


def parameters(function):
    """As `a, b=1, *, c=2, **more`, without annotations."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(bare))[1:-1]


def describe(result):
    """A frame's index, columns and `attrs`; a series' labels; any other object's public attributes."""
    if isinstance(result, pd.DataFrame):
        return [f"index={result.index.name}", *result.columns, *(f"attrs.{key}" for key in result.attrs)]
    if isinstance(result, pd.Series):
        return list(result.index)
    return [name for name in dir(result) if not name.startswith("_")]


def breaks(released, current):
    """Why a call that fits the `released` parameters could fail with the `current`, or change meaning."""
    old, new = (inspect.signature(eval(f"lambda {text}: None")).parameters for text in (released, current))
    faults = [
        f"{name} is new and has no default"
        for name, each in new.items()
        if name not in old and each.default is each.empty and each.kind != each.VAR_KEYWORD
    ]
    for position, (name, was) in enumerate(old.items()):
        if was.kind == was.VAR_KEYWORD:
            faults += ["further keywords are refused"] * all(now.kind != was.kind for now in new.values())
        elif not (now := new.get(name)):
            faults.append(f"{name} is gone")
        elif was.kind == was.POSITIONAL_OR_KEYWORD and (now.kind, list(new).index(name)) != (
            was.kind,
            position,
        ):
            faults.append(f"{name} has moved")
        elif was.default is not was.empty and now.default != was.default:
            faults.append(f"{name} has another default")
    return faults


@pytest.mark.parametrize(("name", "released"), CALLS, ids=[name for name, _ in CALLS])
def test_a_released_call_still_fits(name, released):
    assert breaks(released, parameters(evaluate(name))) == []


@pytest.mark.parametrize(("expression", "released"), RESULTS, ids=[name for name, _ in RESULTS])
def test_a_result_keeps_its_columns_or_attributes(expression, released):
    assert set(released.split()) - set(describe(evaluate(expression))) == set()


@pytest.mark.parametrize(("command", "flags"), COMMANDS, ids=[name for name, _ in COMMANDS])
def test_a_command_keeps_its_flags(command, flags, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert set(flags.split()) - set(re.findall(r"--[\w-]+", capsys.readouterr().out)) == set()


@pytest.mark.parametrize(("link", "settings"), LINKS, ids=[link for link, _ in LINKS])
def test_a_link_still_opens_its_view(link, settings):
    workbench = isalab.views.Workbench(link=link)
    assert workbench.error is None and f"tab={workbench.tab}&" in link
    assert {name: getattr(workbench.view, name) for name in settings} == settings


def test_an_exercise_keeps_its_number():
    assert [name for name in EXERCISES if f"exercise {name}" not in str(isalab.course.hint(name))] == []
    assert isalab.course.check("4.1", "NT sc1")


def test_the_records_hold_every_public_name_command_and_exercise(capsys):
    held = {name for name, _ in CALLS} | {expression.removesuffix("()") for expression, _ in RESULTS}
    assert [entry.name for entry in public_entries() if entry.name not in held] == []
    assert set(exercises()) == set(EXERCISES)
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert set(re.findall(r"^ {4}(\w+)", capsys.readouterr().out, re.MULTILINE)) == set(dict(COMMANDS))


@pytest.mark.parametrize(
    ("current", "fault"),
    [
        ("a, b=1, d=0, *, c=2, e=3", None),
        ("a, b=1", "c is gone"),
        ("a, *, b=1, c=2", "b has moved"),
        ("a, d=0, b=1, *, c=2", "b has moved"),
        ("a, b=0, *, c=2", "b has another default"),
        ("a, b=1, *, c=2, d", "d is new and has no default"),
    ],
)
def test_each_kind_of_break_is_seen(current, fault):
    assert breaks("a, b=1, *, c=2", current) == ([fault] if fault else [])


def test_a_device_that_was_saved_then_loads_whole():
    path = FOLDER / "device_0.1.0.json"
    saved, device = json.loads(path.read_text(encoding="utf-8")), isalab.load_device(path)
    for key in ("name", "like", "figures", "peak_tflops"):
        assert saved[key] and getattr(device, key) == saved[key]
    for key in ("fits", "inherited_fits"):
        rows = [fit.row() for fit in getattr(device, key)]
        assert rows and all(old.items() <= new.items() for old, new in zip(saved[key], rows, strict=True))
    estimate = isalab.estimate_gemm(device, 4096, 4096, 4096, "fp8", block_scaled=True).iloc[0]
    assert estimate["calibrated"] and estimate["launch_us"] == saved["fits"][0]["launch_us"]


def test_a_device_of_format_version_2_loads_whole_and_estimates_as_it_did(tmp_path):
    path = FOLDER / "device_0.2.0.json"
    device = isalab.load_device(path)
    device.save(tmp_path / "again.json")
    saved, again = (json.loads(each.read_text(encoding="utf-8")) for each in (path, tmp_path / "again.json"))
    assert saved | {"version": again["version"]} == {key: again[key] for key in saved}
    estimate = isalab.estimate_gemm(device, 4096, 4096, 4096, "fp8", block_scaled=True)
    assert estimate["time_us"].item() == pytest.approx(181.943064)
