"""Turns a user's table of timings into one with known columns and units."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from isalab.catalog.lookup import device_or_none
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame
from isalab.sources.paths import PathLike
from isalab.sources.spreadsheets import Sheet, read_sheet
from isalab.throughput.gemm.devices import input_dtype
from isalab.throughput.sizes import positive_number, whole_number

TIMING_COLUMNS = {
    "device": "string",
    "dtype": "string",
    **dict.fromkeys(("m", "n", "k", "batch"), "Int64"),
    "block_scaled": "boolean",
    "time_us": "Float64",
    "source": "string",
}
_MICROSECONDS = {
    "ns|nsec|nanoseconds?": 1e-3,
    "[uμ]s|[uμ]sec|microseconds?": 1.0,
    "ms|msec|milliseconds?": 1e3,
    "s|secs?|seconds?": 1e6,
}
_UNIT = "|".join(_MICROSECONDS)
_STATISTIC = r"(?:avg|average|mean|median|min|best|kernel|gpu|measured)?"
# Patterns for a heading, in lower case and with only its letters and digits.
_HEADINGS = {
    "device": "device|gpu|devicename",
    "dtype": "d?type|datatype|precision|inputtype",
    **{size: f"{size}|size{size}|{size}size" for size in "mnk"},
    "batch": "b|batch|batches|batchsize|batchcount",
    "block_scaled": "blockscaled?",
    "time": rf"{_STATISTIC}(?:time|latency|duration|elapsed|runtime)(?:in)?(?P<unit>{_UNIT})?"
    rf"|{_STATISTIC}t?(?P<bare>{_UNIT})",
    "rate": r"(?P<prefix>[tg])(?:fl)?op(?:s|ss|spersecond)?",
}
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)

Headings = dict[str, tuple[int, re.Match[str]]]


def read_timings(source: PathLike | pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """`source` in the result is where each row stands, for messages."""
    sheet = read_sheet(source, _is_header, "m, n and k", decimal)
    headings = _headings(sheet)
    rows = []
    for place, cells in sheet.rows:
        try:
            rows.append(_timing(sheet, headings, cells) | {"source": place})
        except IsalabError as error:
            raise IsalabError(f"{place}: {error}") from None
    if not rows:
        raise IsalabError(f"{sheet.name}: there are no timings under the header.")
    return build_frame(rows, TIMING_COLUMNS)


def _matches(role: str, header: list[str]) -> list[tuple[int, re.Match[str]]]:
    folded = (re.sub(r"[\W_]", "", heading.casefold()) for heading in header)
    return [(at, match) for at, text in enumerate(folded) if (match := re.fullmatch(_HEADINGS[role], text))]


def _is_header(cells: list[str]) -> bool:
    return all(_matches(size, cells) for size in "mnk")


def _headings(sheet: Sheet) -> Headings:
    headings = {}
    for role in _HEADINGS:
        found = _matches(role, sheet.header)
        if len(found) > 1 and not (role == "rate" and "time" in headings):
            names = " and ".join(repr(sheet.header[at]) for at, _ in found)
            raise IsalabError(f"{sheet.name}: {names} could each be the {role}. Keep one of them.")
        if found:
            headings[role] = found[0]
    if not headings.keys() & {"time", "rate"}:
        raise IsalabError(
            f"{sheet.name}: no column holds times. Name one time_us, time_ms or tflops. "
            f"Found: {', '.join(sheet.header)}."
        )
    return headings


def _timing(sheet: Sheet, headings: Headings, cells: list[Any]) -> Row:
    given = {
        role: cells[at] for role, (at, _) in headings.items() if at < len(cells) and cells[at] is not None
    }
    if missing := [size for size in "mnk" if size not in given]:
        raise IsalabError(f"{missing[0]} is empty.")
    row: Row = {
        size: whole_number(size, sheet.number(given.get(size, 1))) for size in ("m", "n", "k", "batch")
    }
    readers: dict[str, Callable[[Any], Any]] = {
        "device": _device_name,
        "dtype": input_dtype,
        "block_scaled": _flag,
    }
    row |= {role: read(given[role]) for role, read in readers.items() if role in given}
    if "time" in given:
        heading = headings["time"][1]
        return row | {"time_us": _microseconds(sheet, given["time"], heading["unit"] or heading["bare"])}
    if "rate" not in given:
        raise IsalabError("the time is empty. Fill it in, or remove the row.")
    per_us = 1e6 if headings["rate"][1]["prefix"] == "t" else 1e3
    rate = positive_number("The rate", sheet.number(given["rate"])) * per_us
    return row | {"time_us": 2 * row["m"] * row["n"] * row["k"] * row["batch"] / rate}


def _microseconds(sheet: Sheet, cell: Any, unit: str | None) -> float:
    if isinstance(cell, pd.Timedelta):
        cell, unit = cell.value, "ns"
    elif isinstance(cell, str) and (match := re.fullmatch(rf"(.*\d)\s*({_UNIT})", cell.casefold())):
        cell, unit = match.groups()
    time = positive_number("The time", sheet.number(cell))
    if not unit:
        raise IsalabError("the time has no unit. Name its column time_us, time_ms or time_s.")
    return time * next(factor for pattern, factor in _MICROSECONDS.items() if re.fullmatch(pattern, unit))


def _device_name(cell: object) -> str:
    found = device_or_none(str(cell))
    return found.name if found else str(cell)


def _flag(cell: object) -> bool:
    if (flag := _FLAGS.get(str(cell).casefold())) is None:
        raise IsalabError(f"block_scaled must be true or false, not {cell!r}.")
    return flag
