"""Builds DataFrames with declared, nullable dtypes, so that unknown is always `pd.NA`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

Row = dict[str, Any]


def build_frame(
    rows: Iterable[Mapping[str, Any]], dtypes: Mapping[str, str], index: str | None = None
) -> pd.DataFrame:
    """A frame of the columns in `dtypes`. A value that is None or absent becomes NA."""
    records = list(rows)
    columns: dict[str, Any] = {}
    for name, dtype in dtypes.items():
        cells = [pd.NA if (cell := row.get(name)) is None else cell for row in records]
        # An array is quicker to make, but would take tuples for a second dimension.
        make: Callable[..., Any] = pd.Series if dtype == "object" else pd.array
        columns[name] = make(cells, dtype=dtype)
    frame = pd.DataFrame(columns, copy=False)
    return frame.set_index(index) if index else frame


def frame_rows(frame: pd.DataFrame) -> list[Row]:
    """The rows as dicts of Python values, with None for NA."""
    columns = {str(name): frame[name].tolist() for name in frame.columns}
    return [
        {name: None if cell is pd.NA else cell for name, cell in zip(columns, cells, strict=True)}
        for cells in zip(*columns.values(), strict=True)
    ]
