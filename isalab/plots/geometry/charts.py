"""Line charts as plain data, which the plots draw with matplotlib and the views as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10

import pandas as pd

from isalab.catalog.dtypes import DTYPES
from isalab.catalog.targets import all_targets, architectures
from isalab.errors import IsalabError
from isalab.frames import frame_rows
from isalab.plots.geometry.bars import COLOURS

# Dashes and markers tell series apart without colour. A dash pattern is in line widths.
DASHES = ((), (4, 1.5), (1, 1.5), (5, 1.5, 1, 1.5), (2.5, 2.5), (8, 2))
MARKERS = "osD^v"
RESOURCE_AXES = {
    "vgprs": "VGPRs per wave",
    "agprs": "AGPRs per wave",
    "sgprs": "SGPRs per wave",
    "lds_bytes": "LDS per workgroup (KiB)",
}

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    label: str
    number: int  # Picks the colour, the dashes and the marker.
    line: Sequence[Point] = ()
    band: Sequence[Point] = ()  # An outline.
    marks: Sequence[Point] = ()
    measured: Sequence[Point] = ()  # Drawn hollow.
    dash_number: int | None = None  # Where series of one colour differ by their dashes.

    @property
    def colour(self) -> str:
        return COLOURS[self.number % len(COLOURS)]

    @property
    def dashes(self) -> tuple[float, ...]:
        return DASHES[(self.number if self.dash_number is None else self.dash_number) % len(DASHES)]

    @property
    def marker(self) -> str:
        return MARKERS[self.number % len(MARKERS)]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    is_log: bool = False
    ticks: dict[float, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    note: str = ""


def short_number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"


def linear_axis(label: str, high: float, low: float = 0, *, binary: bool = False) -> Axis:
    """With `binary`, the ticks are a power of two apart, as tiles and register blocks are."""
    span = max(high - low, 1 if binary else 1e-12)
    decade = 10.0 ** floor(log10(span / 8))
    steps = [2.0**power for power in range(64)] if binary else [decade * factor for factor in (1, 2, 5, 10)]
    step = next(step for step in steps if span / step <= 8.5)
    ticks = [step * count for count in range(ceil(low / step), floor((low + span) / step) + 1)]
    return Axis(label, low, low + span, False, {tick: short_number(tick) for tick in ticks})


def log_axis(label: str, low: float, high: float, base: int = 10) -> Axis:
    powers = range(ceil(log10(low) / log10(base)), floor(log10(high) / log10(base)) + 1)
    ticks = [float(base) ** power for power in powers[:: 1 + len(powers) // 9]]
    if len(ticks) < 3 and base == 10:
        between = (
            factor * 10.0**power for power in range(powers.start - 1, powers.stop) for factor in (1, 2, 5)
        )
        ticks = [tick for tick in between if low <= tick <= high]
    return Axis(label, low, high, True, {tick: short_number(tick) for tick in ticks})


def staircase(steps: pd.DataFrame, marks: dict[str, Point] | None = None) -> Chart:
    """Rows of `occupancy_steps`. Targets with the same stairs share a line. `marks` are by target."""
    resources = steps["resource"].unique()
    if len(resources) > 1:
        raise IsalabError(f"The frame has steps of {' and '.join(resources)}. Plot one resource at a time.")
    unit = 1024 if resources[0] == "lds_bytes" else 1
    lines: dict[tuple[str, int], list[Point]] = {}
    for row in frame_rows(steps):
        ends = (max(row["first"] - 1, 0), row["last"])
        lines.setdefault((row["target"], row["wave"]), []).extend(
            (end / unit, row["waves_per_simd"]) for end in ends
        )
    sharing: dict[tuple[int, tuple[Point, ...]], list[str]] = {}
    for (target, wave), line in lines.items():
        sharing.setdefault((wave, tuple(line)), []).append(target)
    series = []
    for number, ((wave, points), targets) in enumerate(sharing.items()):
        mark = (marks or {}).get(targets[0])
        label = ", ".join(targets) + f" (wave{wave})" * any(name.startswith("gfx") for name in targets)
        series.append(Series(label, number, points, marks=[(mark[0] / unit, mark[1])] if mark else ()))
    x = linear_axis(RESOURCE_AXES[resources[0]], int(steps["last"].max()) / unit, binary=True)
    y = linear_axis("Waves per SIMD", int(steps["waves_per_simd"].max()) + 0.9, binary=True)
    return Chart("Occupancy", x, y, series)


def generations(peaks: pd.DataFrame, measure: str, label: str) -> Chart:
    """Rows of `peaks`: the fastest dense rate of each type, over the devices by generation."""
    rows = [
        row for row in frame_rows(peaks) if row["default_accumulator"] and not row["sparse"] and row[measure]
    ]
    if not rows:
        raise IsalabError(f"The frame has no dense rate with a known {measure}.")
    families = {row["device"]: all_targets()[row["target"]].architecture for row in rows}
    devices = sorted(families, key=lambda name: architectures().index(families[name]))
    lines: dict[str, dict[float, float]] = {}
    for row in sorted(rows, key=lambda row: (DTYPES.index(row["dtype"]), row[measure])):
        lines.setdefault(row["dtype"], {})[devices.index(row["device"])] = row[measure]
    # Types with the same rates share a line, since one would hide the other.
    sharing: dict[tuple[Point, ...], list[str]] = {}
    for dtype, line in lines.items():
        sharing.setdefault(tuple(sorted(line.items())), []).append(dtype)
    series = [
        Series(", ".join(dtypes), number, points, marks=points)
        for number, (points, dtypes) in enumerate(sharing.items())
    ]
    ticks = {float(place): f"{name}\n{families[name].name}" for place, name in enumerate(devices)}
    values = [row[measure] for row in rows]
    second_hand = dict.fromkeys(row["device"] for row in rows if row["provenance"] != "vendor")
    return Chart(
        "Dense matrix throughput across generations",
        Axis("Device and architecture", -0.3, len(devices) - 0.7, ticks=ticks),
        log_axis(label, min(values) / 1.6, max(values) * 1.6),
        series,
        f"Second-hand figures: {', '.join(second_hand)}." if second_hand else "",
    )
