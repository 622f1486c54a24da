"""Capabilities as a grid of ticks."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from isalab.plots.canvas import INK, canvas, literal, require_frame

_NO, _YES, _NUMBER, _UNKNOWN = range(4)
_FILLS = ListedColormap(["#f1f3f5", "#bfe0f5", "#fdeccb", "#ffffff"])


def capabilities(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws Tensile's capabilities as a grid of ticks.

    Args:
        frame: Any part of `isalab.capabilities`, or the `.capabilities` of a comparison.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a column for each target.

    Example:
        >>> changed = isalab.compare("gfx90a", "gfx942").capabilities
        >>> isalab.plots.capabilities(changed).savefig("capabilities.png")
    """
    require_frame(frame, [], "isalab.capabilities()")
    grid = frame.T if frame.index.name == "target" else frame
    rows, columns = grid.shape
    upright = columns <= 8
    margin = max(3, 0.1 * max(len(str(name)) for name in grid.index) + 0.6)  # Inches, for the names.
    figure, ax = canvas(ax, margin + columns * (1.15 if upright else 0.36), 1.3 + 0.3 * rows)
    cells = [[_cell(value) for value in row] for row in grid.astype(object).to_numpy()]
    fills = [[fill for fill, _ in row] for row in cells]
    ax.pcolormesh(fills, cmap=_FILLS, vmin=_NO, vmax=_UNKNOWN, edgecolors="white", linewidth=1.5)
    for y, row in enumerate(cells):
        for x, (fill, text) in enumerate(row):
            ax.text(
                x + 0.5,
                y + 0.5,
                text,
                ha="center",
                va="center",
                color="#7b8794" if fill == _NO else INK,
                size=11,
            )
    ax.set_xticks(
        [x + 0.5 for x in range(columns)], map(literal, grid.columns), rotation=0 if upright else 90, size=12
    )
    ax.set_yticks([y + 0.5 for y in range(rows)], map(literal, grid.index), size=11, family="monospace")
    ax.invert_yaxis()
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_xlabel("✓ yes    – no    ? unknown", size=11, color=INK)
    ax.set_title("Tensile's assembler capabilities", loc="left", size=14, weight="bold", color=INK)
    return figure


def _cell(value: object) -> tuple[int, str]:
    if value is pd.NA or value is None:
        return _UNKNOWN, "?"
    if isinstance(value, bool):
        return (_YES, "✓") if value else (_NO, "–")
    return _NUMBER, literal(value)
