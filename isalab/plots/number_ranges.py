"""The magnitudes that floating-point formats reach."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from isalab.frames import frame_rows
from isalab.plots.canvas import FAINT, INK, canvas, literal, require_frame

_NEEDED = ("title", "max", "smallest_normal", "smallest_subnormal")
_NORMAL = {"facecolor": "#0072b2", "edgecolor": "white"}
_SUBNORMAL = {"facecolor": "#56b4e9", "edgecolor": "white", "hatch": "///"}


def number_ranges(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws the magnitudes that floating-point formats reach.

    Args:
        frame: Rows of `isalab.number_formats`. Integer formats are left out.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a bar for each format, from its smallest subnormal to its largest value.

    Example:
        >>> formats = isalab.number_formats().loc[["fp16", "e5m2", "e4m3fn", "e2m1"]]
        >>> isalab.plots.number_ranges(formats).savefig("ranges.png")
    """
    require_frame(frame, _NEEDED, "isalab.number_formats()")
    floats = frame.dropna(subset="smallest_normal")
    require_frame(floats, _NEEDED, "isalab.number_formats()")
    figure, ax = canvas(ax, 11, 1.7 + 0.42 * len(floats))
    for y, row in enumerate(frame_rows(floats)):
        smallest = row["smallest_subnormal"] or row["smallest_normal"]
        low, normal, high = map(math.log2, (smallest, row["smallest_normal"], row["max"]))
        ax.barh(y, normal - low, 0.68, low).patches[0].set(**_SUBNORMAL)
        ax.barh(y, high - normal, 0.68, normal).patches[0].set(**_NORMAL)
        for value, x, side, shift in ((smallest, low, "right", -5), (row["max"], high, "left", 5)):
            text = f"{value:,g}" if 0.01 < value < 1e6 else f"{value:.2g}"
            ax.annotate(
                text, (x, y), (shift, 0), textcoords="offset points", ha=side, va="center", size=12, color=INK
            )
    ax.set_yticks(range(len(floats)), [literal(title) for title in floats["title"]], size=13)
    ax.use_sticky_edges = False
    ax.margins(x=0.12)
    ax.set_ylim(len(floats) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 5, 8, 10]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda power, _: rf"$\mathregular{{2^{{{power:.0f}}}}}$"))
    ax.tick_params(axis="x", labelsize=13)
    ax.set_xlabel("Magnitude", size=13, color=INK)
    ax.xaxis.grid(color=FAINT)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    handles = [Patch(label=label) for label in ("subnormal", "normal")]
    for handle, style in zip(handles, (_SUBNORMAL, _NORMAL), strict=True):
        handle.set(**style)
    ax.legend(
        handles=handles,
        ncols=2,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=12,
        borderpad=0,
    )
    ax.set_title("What each format reaches", loc="left", size=16, weight="bold", color=INK, pad=10)
    return figure
