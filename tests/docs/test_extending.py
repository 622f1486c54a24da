"""Follows docs/extending.md on a copy of the package and its data."""

import re
import shutil
import subprocess
import sys

import pytest

ADDITION = re.compile(r"^Add this to `(.+)`:\n\n```\w+\n(.*\n)```", re.MULTILINE)


@pytest.fixture(scope="module")
def guide(root):
    return (root / "docs/extending.md").read_text(encoding="utf-8")


def test_the_meaning_and_the_rule_are_the_real_ones(guide, root):
    is_there = [line in (root / name).read_text(encoding="utf-8") for name, line in ADDITION.findall(guide)]
    assert is_there == [False, True, True]


@pytest.mark.slow
def test_each_example_fails_before_its_addition_and_passes_after_it(guide, root, tmp_path):
    for folder in ("isalab", "data", "widgets"):
        shutil.copytree(root / folder, tmp_path / folder)
    (tmp_path / "guide.txt").write_text(guide.replace("\n```", "\n\n```"), encoding="utf-8")

    def failing_sections(is_added):
        for name, line in ADDITION.findall(guide):
            without = (root / name).read_text(encoding="utf-8").replace(line, "")
            (tmp_path / name).write_text(without + line * is_added, encoding="utf-8")
        command = [sys.executable, "-m", "doctest", "guide.txt"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.stderr == ""
        lines = (tmp_path / "guide.txt").read_text(encoding="utf-8").splitlines()
        failed = map(int, re.findall(r'File "guide.txt", line (\d+)', done.stdout))
        return {[line for line in lines[:at] if line.startswith("## ")][-1] for at in failed}, done.stdout

    assert failing_sections(is_added=False)[0] == set(re.findall("(?m)^## .*", guide))
    assert failing_sections(is_added=True) == (set(), "")
