"""A loop's timeline as bars in lanes, with links from the worst stalls to their causes. x is in cycles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from isalab.analysis.schedule import BUSY_UNIT
from isalab.analysis.steps import QUEUED_UNITS, UNITS
from isalab.analysis.timeline import NOPS
from isalab.frames import Row, frame_rows
from isalab.words import counted

WAVE, STALL, BLOCKED, FLIGHT = "wave", "stall", "blocked", "flight"
COLOURS = dict(zip(UNITS, ("#0072b2", "#009e73", "#56b4e9", "#8c8c8c", "#cc79a7", "#e69f00"), strict=True))
COLOURS |= {WAVE: "#5f6b78", STALL: "#d55e00", BLOCKED: "#b8c0c9", NOPS: "#b8a000"}
LEGEND = {WAVE: "issuing", STALL: "waiting for a result", BLOCKED: "waiting for a busy unit", NOPS: "nops"}

_FINEST = 1 / 400  # Of the trip. Neighbours that are narrower become one bar.
_MOST_LINKS, _LEAST_LINKED, _LABEL_WIDTH = 3, 0.04, 0.3


@dataclass(frozen=True)
class Bar:
    lane: int
    kind: str  # A unit, a key of `LEGEND`, or FLIGHT for the time until a request completes.
    start: float
    end: float
    title: str = ""


@dataclass(frozen=True)
class Link:
    lane: int  # Of the cause.
    start: float  # Negative for a cause in an earlier trip.
    end: float
    label: str
    is_late: bool  # Its label has room to its left.


@dataclass(frozen=True)
class TimelineChart:
    cycles: float
    lanes: list[str]
    bars: list[Bar]
    links: list[Link]

    @property
    def ticks(self) -> range:
        steps = (factor * 10**power for power in range(12) for factor in (1, 2, 5))
        return range(0, int(self.cycles) + 1, next(step for step in steps if self.cycles / step <= 10))

    @property
    def legend(self) -> dict[str, str]:
        kinds = {bar.kind for bar in self.bars}
        return {kind: label for kind, label in LEGEND.items() if kind in kinds}


def timeline_chart(frame: pd.DataFrame, span: float = 0) -> TimelineChart:
    """On an axis of at least `span` cycles."""
    rows = frame_rows(frame)
    cycles = max(frame.attrs.get("cycles", 0), rows[-1]["start"], 1)
    units = {row["row"]: row["unit"] for row in rows}
    lanes = [WAVE, *(unit for unit in UNITS if unit in units.values())]
    ends = [*(row["start"] - row["stall"] for row in rows[1:]), cycles]
    bars = [bar for row, end in zip(rows, ends, strict=True) for bar in _bars(row, end, lanes)]
    if frame.attrs.get("loop") is not None:  # What runs past the trip's end shows at its start.
        bars += [
            replace(bar, start=bar.start - cycles, end=bar.end - cycles) for bar in bars if bar.end > cycles
        ]
    inside = [replace(bar, start=max(bar.start, 0), end=min(bar.end, cycles)) for bar in bars]
    waits = [row for row in rows if row["cause_row"] is not None and row["reason"] != BUSY_UNIT]
    links = [
        Link(
            lanes.index(units[row["cause_row"]] or WAVE),
            row["start"] - row["stall"] - row["issued_before"],
            row["start"],
            _wait(row),
            row["start"] > _LABEL_WIDTH * max(span, cycles),
        )
        for row in sorted(waits, key=lambda row: -row["stall"])[:_MOST_LINKS]
        if row["stall"] >= _LEAST_LINKED * cycles
    ]
    # The first label is the lowest. In this order no line runs through the label of a neighbour.
    links.sort(key=lambda link: (not link.is_late, link.end if link.is_late else -link.end))
    return TimelineChart(
        max(span, cycles), lanes, _merged([bar for bar in inside if bar.end > bar.start], cycles), links
    )


def _wait(row: Row) -> str:
    return f"{counted(round(row['stall']), 'cycle')} for {row['cause']}"


def _bars(row: Row, end: float, lanes: list[str]) -> Iterator[Bar]:
    place = "row" if row["line"] is None else "line"
    title = f"{place} {row[place]}: {row['text']}"
    if row["stall"]:
        kind = {BUSY_UNIT: BLOCKED, NOPS: NOPS}.get(row["reason"], STALL)
        cause = "" if kind == NOPS else f" waits {_wait(row)}"
        yield Bar(0, kind, row["start"] - row["stall"], row["start"], title + cause)
    yield Bar(0, WAVE, row["start"], end, title)
    if unit := row["unit"]:
        if unit in QUEUED_UNITS:
            yield Bar(lanes.index(unit), FLIGHT, row["start"], row["done"])
        yield Bar(lanes.index(unit), unit, row["unit_start"], row["unit_start"] + row["unit_cycles"], title)


def _merged(bars: list[Bar], cycles: float) -> list[Bar]:
    """Flights come first, so that the other bars cover them."""
    merged: list[Bar] = []
    finest = cycles * _FINEST
    for bar in sorted(bars, key=lambda bar: (bar.kind != FLIGHT, bar.lane, bar.kind, bar.start)):
        last = merged[-1] if merged else None
        if last and (last.lane, last.kind) == (bar.lane, bar.kind) and bar.start <= last.end + finest / 8:
            is_fine = bar.end - bar.start < finest
            if bar.kind == FLIGHT or is_fine:
                merged[-1] = replace(last, end=max(last.end, bar.end))
                continue
        merged.append(bar)
    return merged
