"""Reads input CSV files, and writes tables in the form that `isalab.catalog.bundled` reads."""

import csv
import io
from pathlib import Path

from isalab.frames import Row

Tables = dict[str, list[Row]]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def csv_text(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def sentence(note: str) -> str:
    return f"{note[0].upper()}{note[1:]}." if note else ""


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else value
