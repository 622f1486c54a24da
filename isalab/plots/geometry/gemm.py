"""Arranges estimates as a roofline, a sweep and spans of time, for the plots and the view alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isalab.errors import IsalabError
from isalab.frames import Row
from isalab.plots.geometry.charts import Chart, Point, Series, linear_axis, log_axis
from isalab.throughput.gemm.model import OVERLAPPING, Shapes
from isalab.throughput.sizes import LARGEST_SIZE

# A term, its name, and its colour.
PHASES = {
    "launch": ("Launch", "#8c8c8c"),
    "compute": ("Compute", "#0072b2"),
    "cache": ("Cache loads", "#009e73"),
    "memory": ("Memory", "#e69f00"),
    "latency": ("Latency along K", "#cc79a7"),
    "stall": ("Not overlapped", "#56b4e9"),
    "store": ("Store", "#d55e00"),
    "reduce": ("Split-K reduction", "#c9b800"),
    "overhead": ("Benchmark's overhead", "#555555"),
}
_SUBJECT = ["device", "dtype", "block_scaled"]
_SWEEP_STEPS = 160


@dataclass(frozen=True)
class Span:
    term: str
    start: float
    length: float
    is_hidden: bool  # Behind the slowest of the terms that overlap.


def time_spans(row: Row) -> list[Span]:
    """The spans that are not hidden add up to the time."""
    slowest = max(OVERLAPPING, key=lambda term: row[f"{term}_us"])
    spans, now = [], 0.0
    for term in PHASES:
        start = row["launch_us"] if term in OVERLAPPING else now
        spans.append(Span(term, start, row[f"{term}_us"], term in OVERLAPPING and term != slowest))
        now = max(now, start + row[f"{term}_us"])
    return spans


def sweep_sizes(size: int, is_log: bool) -> list[int]:
    """Sizes around `size`, with both sides of the multiples of a power of two, where the steps are."""
    if is_log:
        edges = np.geomspace(1, max(4 * size, 2**15), _SWEEP_STEPS)
        grain = 2 ** np.maximum(np.floor(np.log2(edges)) - 3, 0)
        edges = np.round(edges / grain) * grain
    else:
        end = max(2 * size, 512)
        step = max(16, 2 ** int(np.ceil(np.log2(end / _SWEEP_STEPS))))
        edges = np.arange(0, end + step, step, dtype=float)
    sizes = np.unique(np.concatenate([edges, edges[:-1] + 1, [size]]))
    return [int(value) for value in sizes if 1 <= value <= LARGEST_SIZE]


def roofline(estimates: pd.DataFrame) -> Chart:
    ridges = estimates["peak_tflops"] / estimates["bandwidth_gbs"] * 1e3
    left = min(estimates["intensity"].min() / 2, ridges.min() / 30)
    right = max(estimates["intensity"].max(), ridges.max()) * 4
    series = []
    for number, label, rows in _subjects(estimates):
        peak, slope = rows["peak_tflops"].iloc[0], rows["bandwidth_gbs"].iloc[0] / 1e3
        roof = [(left, left * slope), (peak / slope, peak), (right, peak)]
        series.append(Series(label, number, roof, marks=_points(rows["intensity"], rows["tflops"])))
    lowest = min(estimates["tflops"].min() / 2, *(found.line[0][1] for found in series))
    x = log_axis("Operations per byte", left, right)
    y = log_axis(
        _rate_label(estimates), lowest, max(estimates["peak_tflops"].max(), estimates["tflops"].max()) * 1.8
    )
    return Chart("Roofline", x, y, series, "Lines: the roofs. Solid marks: the estimates.")


def sweep(
    estimates: pd.DataFrame,
    timings: pd.DataFrame | None,
    is_log: bool | None = None,
    marked: int | None = None,
) -> Chart:
    """Estimates in which one size varies, and the timings that agree in everything else."""
    varying = [name for name in Shapes._fields if estimates[name].nunique() > 1]
    if len(varying) != 1:
        found = f"{' and '.join(varying)} vary" if varying else "none does"
        raise IsalabError(f"In a sweep, exactly one of m, n, k and batch varies. Here {found}.")
    along = varying[0]
    held = {name: int(estimates[name].iloc[0]) for name in Shapes._fields if name != along}
    low, high = int(estimates[along].min()), int(estimates[along].max())
    if timings is not None:
        timings = timings[
            timings[along].between(low, high) & (timings[list(held)] == list(held.values())).all(axis=1)
        ]
    series = []
    for number, label, rows in _subjects(estimates.sort_values(along, kind="stable")):
        sizes, rate = rows[along].to_numpy(), rows["tflops"].to_numpy()
        work = rate * rows["time_us"].to_numpy()
        band = _points(sizes, work / rows["low_us"]) + _points(sizes, work / rows["high_us"])[::-1]
        measured: list[Point] = []
        if timings is not None:
            # A timing that leaves its device, type or scaling open is shown with any.
            own = timings[(timings[_SUBJECT] == rows[_SUBJECT].iloc[0].tolist()).fillna(True).all(axis=1)]
            measured = _points(own[along], own["tflops"])
        line = _points(sizes, rate)
        series.append(
            Series(label, number, line, band, [point for point in line if point[0] == marked], measured)
        )
    name = along if along == "batch" else along.upper()
    if is_log is None:
        is_log = bool(estimates[along].median() < high / 8)
    x = log_axis(name, low, high, 2) if is_log else linear_axis(name, high, low - 1, binary=True)
    top = max(y for found in series for _, y in (*found.band, *found.measured))
    fixed = ", ".join(f"{key.upper()} = {size:,}" for key, size in held.items() if key != "batch")
    fixed += f", batch = {held['batch']:,}" if held.get("batch", 1) > 1 else ""
    note = "Bands: the 90% range." + " Hollow marks: measured." * any(found.measured for found in series)
    return Chart(
        f"Along {name}, with {fixed}", x, linear_axis(_rate_label(estimates), top * 1.04), series, note
    )


def token_charts(gemms: pd.DataFrame, marked: int) -> tuple[Chart, Chart]:
    """Rows of `model_gemms` with their estimates: the time of a pass and its rate, against the tokens."""
    times, rates = list[Series](), list[Series]()
    for number, (device, rows) in enumerate(gemms.groupby("device", sort=False)):
        tokens, places = np.unique(rows["tokens"].to_numpy(), return_inverse=True)
        time, low, high = (
            np.bincount(places, (rows[name] * rows["count"]).to_numpy()) / 1e3
            for name in ("time_us", "low_us", "high_us")
        )
        label = f"{device}{' (uncalibrated)' * (not rows['calibrated'].iloc[0])}"
        for series, values in (
            (times, (time, low, high)),
            (rates, (tokens / time, tokens / low, tokens / high)),
        ):
            line, *edges = (_points(tokens, each) for each in values)
            marks = [point for point in line if point[0] == marked]
            series.append(Series(label, number, line, edges[0] + edges[1][::-1], marks))
    x = log_axis("Tokens in one pass", 1, int(gemms["tokens"].max()), 2)
    shortest, longest = (end(y for found in times for _, y in found.band) for end in (min, max))
    fastest = max(y for found in rates for _, y in found.band)
    return (
        Chart(
            "Time in GEMMs", x, log_axis("ms for one pass", shortest, longest), times, "Bands: the 90% range."
        ),
        Chart("Rate of the GEMMs alone", x, linear_axis("Tokens per ms", fastest * 1.04), rates),
    )


def _points(x: object, y: object) -> list[Point]:
    return list(zip(np.asarray(x, dtype=float).tolist(), np.asarray(y, dtype=float).tolist(), strict=True))


def _rate_label(estimates: pd.DataFrame) -> str:
    units = {"TOPS" if dtype.startswith("int") else "TFLOPS" for dtype in estimates["dtype"].unique()}
    return " or ".join(sorted(units))


def _subjects(estimates: pd.DataFrame) -> Iterator[tuple[int, str, pd.DataFrame]]:
    # Changed or calibrated copies of a device can have one name.
    groups = estimates.groupby([*_SUBJECT, "peak_tflops", "bandwidth_gbs", "launch_us"], sort=False)
    for number, ((device, dtype, scaled, *_), rows) in enumerate(groups):
        caveats = " block-scaled" * bool(scaled) + " (uncalibrated)" * (not rows["calibrated"].iloc[0])
        yield number, f"{device} {dtype}{caveats}", rows
