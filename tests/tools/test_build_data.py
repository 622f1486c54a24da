import csv
from functools import cache

import pytest

from tools import build_data

build_once = cache(build_data.build)


@pytest.fixture(autouse=True)
def one_build(monkeypatch):
    monkeypatch.setattr(build_data, "build", build_once)


def test_the_committed_tables_equal_a_rebuild(shared, capsys):
    assert build_data.main(["--check", str(shared)]) == 0
    assert capsys.readouterr().out == ""


def test_check_fails_on_a_table_that_differs(shared, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(build_data, "DATA", tmp_path)
    for folder in ("written", "generated"):
        (tmp_path / folder).mkdir()
    assert build_data.main([str(shared)]) == 0
    capsys.readouterr()
    (tmp_path / "generated/formats.csv").write_text("name,bits\n")
    assert build_data.main(["--check", str(shared)]) == 1
    assert capsys.readouterr().out == "formats.csv differs from a rebuild\n"


def test_every_table_has_a_source_a_version_and_a_licence(root):
    with (root / "data/written/sources.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert all(row["source"] and row["version"] and row["licence"] for row in rows)
    credited = {table for row in rows for table in row["tables"].split()}
    assert credited == {
        "/".join(path.relative_to(root / "data").parts[1:])[:-4] for path in (root / "data").rglob("*.csv")
    } - {"sources"}
