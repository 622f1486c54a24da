"""GEMM estimates as a roofline, a sweep and a breakdown of time."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from isalab.errors import IsalabError
from isalab.frames import frame_rows
from isalab.plots.canvas import FAINT, INK, canvas, literal, require_frame
from isalab.plots.geometry import gemm as charts
from isalab.plots.geometry.charts import short_number
from isalab.plots.geometry.gemm import PHASES
from isalab.plots.line_charts import draw, finish
from isalab.throughput.gemm.calibration import gemm_timings
from isalab.throughput.gemm.estimates import ESTIMATE_COLUMNS

_HATCHES = dict(zip(PHASES, ("", "", "//", "..", "\\\\", "xx", "||", "--", "oo"), strict=True))
_MOST_BARS = 60


def roofline(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws the roof of each device and type, and the estimated GEMMs under it.

    Args:
        frame: Rows of `isalab.estimate_gemm`.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure of TFLOPS against operations per byte.

    Example:
        >>> estimates = isalab.estimate_gemm("MI300X", [16, 256, 4096], 8192, 8192, "bf16")
        >>> isalab.plots.roofline(estimates).savefig("roofline.png")
    """
    _require_estimates(frame)
    return draw(charts.roofline(frame), ax)


def gemm_sweep(frame: pd.DataFrame, ax: Axes | None = None, *, timings: pd.DataFrame | None = None) -> Figure:
    """Draws the estimated rate of a GEMM as one size grows, with the measured points over it.

    Args:
        frame: Rows of `isalab.estimate_gemm` in which one of m, n, k and batch varies.
        ax: The matplotlib axes to draw on. The default is a new figure.
        timings: A frame of `isalab.gemm_timings`. The default is the bundled one.

    Returns:
        A matplotlib figure with a line and its 90% range for each device and type.

    Example:
        >>> estimates = isalab.estimate_gemm("MI300X", np.arange(64, 4097, 64), 8192, 8192, "bf16")
        >>> isalab.plots.gemm_sweep(estimates).savefig("sweep.png")
    """
    _require_estimates(frame)
    return draw(charts.sweep(frame, gemm_timings(timings)), ax)


def gemm_breakdown(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws where the estimated time of a GEMM goes.

    Args:
        frame: Up to 60 rows of `isalab.estimate_gemm` or `isalab.rank_gemm`.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a bar for each row.

    Example:
        >>> estimates = isalab.estimate_gemm(["MI300X", "MI355X"], 256, 8192, 8192, "bf16")
        >>> isalab.plots.gemm_breakdown(estimates).savefig("breakdown.png")
    """
    _require_estimates(frame)
    if len(frame) > _MOST_BARS:
        raise IsalabError(f"The frame has {len(frame):,} rows. Pick at most {_MOST_BARS}, as with .head().")
    figure, ax = canvas(ax, 11, max(3.6, 1.8 + 0.6 * len(frame)))
    names, shown = [], set()
    for place, row in enumerate(frame_rows(frame)):
        for span in charts.time_spans(row):
            if span.length and not span.is_hidden:
                colour, hatch = PHASES[span.term][1], _HATCHES[span.term]
                bar = ax.barh(
                    place, span.length, 0.66, left=span.start, color=colour, hatch=hatch, edgecolor="white"
                )
                shown.add(span.term)
        ax.bar_label(bar, [f"{short_number(row['time_us'])} µs"], padding=5, size=12, color=INK)
        shape = "×".join(str(row[size]) for size in "mnk") + (f" ×{row['batch']}" if row["batch"] > 1 else "")
        subject = f"{row['device']} {row['dtype']}{'' if row['calibrated'] else ' (uncalibrated)'}"
        names.append(literal(f"{subject}\n{shape}, tile {row['tile_m']}×{row['tile_n']}"))
    ax.set_yticks(range(len(names)), names)
    ax.set(ylim=(len(names) - 0.5, -0.5), xlim=(0, frame["time_us"].max() * 1.17))
    ax.set_xlabel("Estimated time (µs)", size=13, color=INK)
    ax.xaxis.grid(color=FAINT)
    handles = [
        Patch(facecolor=colour, edgecolor="white", hatch=_HATCHES[term], label=name)
        for term, (name, colour) in PHASES.items()
        if term in shown
    ]
    finish(
        ax,
        "Where the time goes",
        handles,
        "Compute, cache loads, memory and latency overlap. The slowest is shown.",
    )
    return figure


def _require_estimates(frame: pd.DataFrame) -> None:
    require_frame(frame, ESTIMATE_COLUMNS, "isalab.estimate_gemm()")
