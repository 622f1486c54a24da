"""The error that block quantisation leaves in each element."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isalab.numerics.mx import OUTCOMES
from isalab.plots.canvas import FAINT, INK, canvas, require_frame

_MARKS = dict(
    zip(OUTCOMES, (("#009e73", "s"), ("#0072b2", "o"), ("#e69f00", "v"), ("#b34700", "x")), strict=True)
)
_MOST_POINTS = 4000


def quantization(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws the error that block quantisation leaves in each element.

    Of a large array it draws a sample, which keeps the largest errors.

    Args:
        frame: The `.frame` of `isalab.quantize_mx`.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure of the error against the original value.

    Example:
        >>> weights = np.random.default_rng(0).normal(size=1024)
        >>> isalab.plots.quantization(isalab.quantize_mx(weights, "fp4").frame).savefig("errors.png")
    """
    require_frame(frame, ("original", "error", "outcome"), "isalab.quantize_mx(...).frame")
    figure, ax = canvas(ax, 11, 5.6)
    for outcome, (colour, marker) in _MARKS.items():
        rows = frame[frame["outcome"] == outcome]
        if rows.empty:
            continue
        label = f"{outcome} ({len(rows) / len(frame):.1%})"
        if len(rows) > _MOST_POINTS:
            worst = rows["error"].abs().to_numpy().argpartition(-50)[-50:]
            rows = pd.concat([rows.sample(_MOST_POINTS, random_state=0), rows.iloc[worst]])
        ax.scatter(
            rows["original"],
            rows["error"],
            14,
            colour,
            marker=marker,
            alpha=0.7,
            label=label,
            rasterized=True,
        )
    ax.set_xlabel("Original value", size=13, color=INK)
    ax.set_ylabel("Error (quantised value minus original)", size=13, color=INK)
    ax.tick_params(labelsize=12)
    ax.grid(color=FAINT)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(
        ncols=4,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        fontsize=12,
        markerscale=2,
        borderpad=0,
    )
    ax.set_title("Block quantisation error", loc="left", size=16, weight="bold", color=INK, pad=30)
    return figure
