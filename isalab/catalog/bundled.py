"""Reads the CSV tables in `data/`."""

import csv
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from isalab.folders import GENERATED, WRITTEN
from isalab.frames import Row

_CONVERTERS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "Int64": lambda text: int(text, 0),
    "Float64": float,
    "boolean": {"true": True, "false": False}.__getitem__,
    "object": lambda text: tuple(int(word) if word.isdigit() else word for word in text.split()),
}


def table_path(table: str) -> Path:
    """Looks among the written tables, and then among the generated ones."""
    written = WRITTEN / f"{table}.csv"
    return written if written.exists() else GENERATED / f"{table}.csv"


def read_cells(table: str) -> Iterator[list[str]]:
    """The rows under the header as they stand, for the tables that are too long for `load_rows`."""
    with table_path(table).open(encoding="utf-8-sig", newline="") as file:
        yield from islice(csv.reader(file), 1, None)


def load_rows(table: str, dtypes: Mapping[str, str] | None = None) -> list[Row]:
    """The rows of a table. An empty cell is None; a column that `dtypes` leaves out is text.

    An "object" column holds a list, with spaces between its items, and becomes a tuple.
    """
    converters = {name: _CONVERTERS[dtype] for name, dtype in (dtypes or {}).items()}
    with table_path(table).open(encoding="utf-8-sig", newline="") as file:
        return [
            {name: converters.get(name, str)(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]
