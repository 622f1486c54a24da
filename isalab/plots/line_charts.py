"""Draws a `Chart` with matplotlib: the occupancy staircase, and throughput across generations."""

from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isalab.errors import choice
from isalab.plots.canvas import FAINT, INK, canvas, legend_label, literal, require_frame
from isalab.plots.geometry import charts
from isalab.plots.geometry.bars import MEASURES
from isalab.plots.geometry.charts import Chart, Series, short_number

_MOST_LEVEL_TICKS = 11
_LABEL_BOX = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def occupancy(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws how the waves on a SIMD fall as a kernel uses more of one resource.

    Args:
        frame: Rows of `isalab.occupancy_steps`, for one resource.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a staircase for each target.

    Example:
        >>> isalab.plots.occupancy(isalab.occupancy_steps(["gfx942", "gfx1100"])).savefig("stairs.png")
    """
    needed = ("target", "wave", "resource", "first", "last", "waves_per_simd")
    require_frame(frame, needed, "isalab.occupancy_steps()")
    return draw(charts.staircase(frame), ax)


def generations(frame: pd.DataFrame, ax: Axes | None = None, *, measure: str = "tflops") -> Figure:
    """Draws dense matrix throughput from one generation of devices to the next.

    Args:
        frame: Rows of `isalab.peaks`.
        ax: The matplotlib axes to draw on. The default is a new figure.
        measure: `"tflops"`, `"ops_per_clock"` or `"tflops_per_watt"`.

    Returns:
        A matplotlib figure with a line for each type.

    Example:
        >>> isalab.plots.generations(isalab.peaks(["MI100", "MI210", "MI300X"])).savefig("generations.png")
    """
    measure = choice("measure", measure, MEASURES)
    needed = ("device", "target", "dtype", "sparse", "default_accumulator", "provenance", measure)
    require_frame(frame, needed, "isalab.peaks()")
    return draw(charts.generations(frame, measure, MEASURES[measure]), ax, with_values=True)


def draw(chart: Chart, ax: Axes | None, *, with_values: bool = False) -> Figure:
    figure, ax = canvas(ax, 11, 5.8)
    handles = [_draw_series(ax, series) for series in chart.series]
    scales = {
        "xscale": "log" if chart.x.is_log else "linear",
        "yscale": "log" if chart.y.is_log else "linear",
    }
    ax.set(**scales, xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    for drawn, axis in ((ax.xaxis, chart.x), (ax.yaxis, chart.y)):
        drawn.set_ticks(list(axis.ticks), [literal(text) for text in axis.ticks.values()])
        drawn.set_ticks([], minor=True)
        drawn.set_label_text(literal(axis.label), size=13, color=INK)
    if len(chart.x.ticks) > _MOST_LEVEL_TICKS:
        ax.set_xticklabels(
            [literal(text.replace("\n", ", ")) for text in chart.x.ticks.values()], rotation=90
        )
    elif with_values:
        # No line runs to the right of the last marks, so their values go there.
        last = max(chart.x.ticks)
        ax.set_xlim(right=max(chart.x.high, last + 0.1 * (chart.x.high - chart.x.low)))
        for x, y in sorted({point for series in chart.series for point in series.marks}):
            ax.annotate(
                short_number(y),
                (x, y),
                (8, -4) if x == last else (-5, 6),
                textcoords="offset points",
                ha="left" if x == last else "right",
                size=11,
                color=INK,
                bbox=_LABEL_BOX,
            )
    ax.grid(color=FAINT)
    finish(ax, chart.title, handles, chart.note)
    return figure


def finish(ax: Axes, title: str, handles: list[Any], note: str) -> None:
    """The title, a legend beside the axes, where it covers nothing, and a note below them."""
    ax.set_axisbelow(True)
    ax.tick_params(labelsize=12)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title(literal(title), loc="left", size=16, weight="bold", color=INK, pad=10)
    ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=12, handlelength=3
    )
    if note:
        anchor = ("axes fraction", ax.xaxis.label)
        ax.annotate(literal(fill(note, 100)), (0, 0), (0, -8), anchor, "offset points", va="top", color=INK)


def _draw_series(ax: Axes, series: Series) -> Line2D:
    line: dict[str, Any] = {"color": series.colour, "linewidth": 2.2, "dashes": series.dashes or (None, None)}
    mark: dict[str, Any] = {"color": series.colour, "marker": series.marker, "markersize": 8, "linestyle": ""}
    mark["clip_on"] = not (series.marks or series.measured)
    if series.band:
        ax.fill(*zip(*series.band, strict=True), color=series.colour, alpha=0.14, linewidth=0)
    ax.plot(*zip(*series.line, strict=True), **line)
    ax.plot(*zip(*series.marks, strict=True), **mark, markeredgecolor="white", zorder=3)
    ax.plot(
        *zip(*series.measured, strict=True), **mark, markerfacecolor="white", markeredgewidth=1.8, zorder=4
    )
    marker = series.marker if series.marks or series.measured else ""
    return Line2D([], [], **line, marker=marker, markersize=7, label=legend_label(fill(series.label, 26)))
