"""Writes a command's answer as a table, CSV or JSON."""

import os
import re
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

# A spreadsheet runs a cell that starts with one of these.
_FORMULA = re.compile(r"^(?=[=+\-@\t\r])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Answer:
    frame: pd.DataFrame
    # What a terminal shows: these columns, or else this report. CSV and JSON have every column.
    columns: str = ""
    report: str = ""
    status: int = 0


def add_styles(
    parser: ArgumentParser, csv: str = "print every column", json: str = "print every column"
) -> Any:
    """Adds the flags that set `style`, with their help. Gives their group, of which only one may be used."""
    parser.set_defaults(style="table")
    styles = parser.add_mutually_exclusive_group()
    for style, about in (("csv", csv), ("json", json)):
        styles.add_argument(f"--{style}", dest="style", action="store_const", const=style, help=about)
    return styles


def write(answer: Answer, style: str) -> int:
    """Prints the answer, and returns its exit status."""
    try:
        print(render(answer, style), flush=True)
        if (reach := answer.frame.attrs.get("reach")) and (style != "table" or not answer.report):
            # CSV and JSON stay fit for a program, and an empty list must not pass for a clean bill.
            print(one_line(reach), file=sys.stdout if style == "table" else sys.stderr, flush=True)
    except BrokenPipeError:  # As with `| head`. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return answer.status


def one_line(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return _CONTROL.sub(" ", text)


def render(answer: Answer, style: str) -> str:
    frame = answer.frame.reset_index() if any(answer.frame.index.names) else answer.frame
    if style == "json":
        return frame.to_json(orient="records", indent=1, double_precision=15, force_ascii=False)
    if style == "csv":
        # A carriage return can go unquoted, and would then start a new row.
        inert = frame.astype(object).map(
            lambda cell: _FORMULA.sub("'", cell).replace("\r", "\n") if isinstance(cell, str) else cell
        )
        return inert.to_csv(index=False, lineterminator="\n").removesuffix("\n")
    return answer.report or _table(frame[answer.columns.split()] if answer.columns else frame)


def _table(frame: pd.DataFrame) -> str:
    """Numbers to the right and text to the left, which `to_string` cannot mix."""
    columns = []
    for name, values in frame.items():
        cells = [str(name), *map(_cell, values)]
        align = str.rjust if pd.api.types.is_numeric_dtype(values) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value != value:
        return "-"
    return f"{value:.1f}" if isinstance(value, float) else one_line(str(value))


@contextmanager
def as_file(path: str) -> Iterator[str]:
    """A copy of standard input for `-`, under a name that reads well in tables and messages."""
    if path != "-":
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="isalab-") as folder, chdir(folder):
        with Path("stdin").open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        yield "stdin"
