import os
from pathlib import Path

import pytest

from isalab import cli
from isalab.cli.notebooks import lab_arguments, split_lab_arguments


def test_notebooks_copies_and_never_overwrites(tmp_path, capsys):
    folder = tmp_path / "my class/week 1"
    assert cli.main(["notebooks", str(folder)]) == 0
    assert "A tour of isalab" in (folder / "tour.ipynb").read_text()
    (folder / "tour.ipynb").write_text("mine")
    assert cli.main(["notebooks", str(folder)]) == 0
    assert (folder / "tour.ipynb").read_text() == "mine"
    assert "Kept your" in capsys.readouterr().out


def test_a_folder_that_cannot_be_made_gets_one_line(write, capsys):
    assert cli.main(["notebooks", str(write("file", "x"))]) == 1
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "folder", "flags"),
    [
        ("--port 8899", [], "--port 8899"),
        ("work --port 8899", ["work"], "--port 8899"),
        ("--no-browser work --ip=::1", ["work"], "--no-browser --ip=::1"),
    ],
)
def test_the_folder_is_told_from_jupyters_flags(arguments, folder, flags):
    assert split_lab_arguments(arguments.split()) == (folder, flags.split())


@pytest.mark.parametrize(("user", "extra"), [(0, ["--allow-root"]), (1000, [])])
def test_lab_sets_only_the_folder_the_page_and_what_root_needs(monkeypatch, user, extra):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    ours = ["--ServerApp.root_dir=work", "--LabApp.default_url=/lab/tree/tour.ipynb"]
    assert lab_arguments(Path("work"), ["--port=1"]) == [*ours, *extra, "--port=1"]
    theirs = ["--notebook-dir=other", "--allow-root"]
    assert lab_arguments(Path("work"), theirs) == [ours[1], *theirs]
