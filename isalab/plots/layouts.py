"""A lane layout as a figure for a slide."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from isalab.errors import IsalabError
from isalab.plots.canvas import INK, NotebookFigure, literal, require_frame
from isalab.plots.geometry.layouts import Diagram
from isalab.plots.geometry.panels import Panel

_COLUMNS = ("block", "row", "col", "lane", "register", "bit_offset", "bits")
_FONT_SIZES = (17, 15, 13, 12, 11, 10, 9)
_UNUSED = "#f0f2f4"
_FINEST_GRID = 3  # Points between two lines.


def layout(frame: pd.DataFrame, ax: Axes | Sequence[Axes] | None = None) -> Figure:
    """Draws a matrix operand beside the registers that hold it.

    Args:
        frame: The whole result of `isalab.layout`.
        ax: Two matplotlib axes for both halves, or one for the matrix alone. The default is a new figure.

    Returns:
        A matplotlib figure in which a tile has the same colour in both halves.

    Example:
        >>> places = isalab.layout("v_mfma_f32_16x16x16_f16", "gfx942", "A")
        >>> isalab.plots.layout(places).savefig("layout.png")
    """
    require_frame(frame, _COLUMNS, "isalab.layout")
    about = frame.attrs
    diagram = Diagram(frame)
    if ax is None:
        tallest = max(diagram.matrix.height / 4, diagram.registers.height / 2)
        figure: Figure = NotebookFigure(figsize=(13.3, np.clip(2.5 + tallest, 5, 7.5)), layout="constrained")
        axes = list(figure.subplots(1, 2))
        figure.supxlabel(diagram.key, fontsize=13, color=INK)
        if "instruction" in about:
            settings = [f"{name.upper()}={value}" for name, value in about["modifiers"].items()]
            settings += [f"order={about['order']}"] * (about["order"] != "hardware")
            title = ", ".join(
                [
                    f"{about['instruction']} on {about['target']}",
                    *[f"wave{about['wave']}"] * (diagram.prefix == "v"),
                    *settings,
                ]
            )
            figure.suptitle(literal(title), fontsize=17, color=INK, wrap=True)
    else:
        axes = list(np.ravel(np.asarray(ax, dtype=object)))
        if len(axes) not in (1, 2) or not all(isinstance(each, Axes) for each in axes):
            raise IsalabError("`ax` is one Axes for the matrix, or two for the matrix and the registers.")
        figure = axes[0].figure.figure
    name, (_, rows, cols) = about.get("operand", "The matrix"), diagram.shape
    titles = (
        f"{name}, {rows}×{cols}: where each part is held",
        f"The {diagram.storage}: what each part holds",
    )
    panels = list(zip(axes, (diagram.matrix, diagram.registers), titles, strict=False))
    for each, panel, title in panels:
        _frame(each, panel, title)
    figure.draw_without_rendering()  # Labels are chosen to fit, so the axes need their final size.
    for each, panel, _ in panels:
        _fill(each, panel)
    return figure


def _frame(ax: Axes, panel: Panel, title: str) -> None:
    ax.set(xlim=(0, panel.width), ylim=(panel.height, 0), facecolor=_UNUSED)
    ax.set_title(literal(title), fontsize=15, color=INK)
    ax.set_xlabel(panel.x_title, fontsize=13, color=INK)
    ax.set_ylabel(panel.y_title, fontsize=13, color=INK)
    for axis, ticks in ((ax.xaxis, panel.x_ticks), (ax.yaxis, panel.y_ticks)):
        axis.set_ticks([place for place, _ in ticks], [text for _, text in ticks])
    ax.tick_params(labelsize=12, colors=INK)
    ax.spines[:].set_visible(False)


def _fill(ax: Axes, panel: Panel) -> None:
    points = 72 / ax.figure.dpi
    scales = (ax.bbox.width * points / panel.width, ax.bbox.height * points / panel.height)
    xs, ys = panel.grid(*scales, _FINEST_GRID)
    lines = [[(x, 0), (x, panel.height)] for x in xs] + [[(0, y), (panel.width, y)] for y in ys]
    ax.add_collection(LineCollection(lines, colors="white", linewidths=0.7, alpha=0.6, zorder=2))
    lettering = panel.lettering(*scales, _FONT_SIZES)
    for tile in panel.tiles:
        x, y, width, height = tile.box
        colour = 1 - tile.strength * (1 - np.array(to_rgb(tile.hue)))
        ax.add_patch(Rectangle((x, y), width, height, facecolor=colour, linewidth=0))
        ax.add_patch(
            Rectangle(
                (x, y), width, height, fill=False, edgecolor=INK, linewidth=0.8, zorder=3, clip_on=False
            )
        )
        if lettering:
            text = ax.text(
                x + width / 2, y + height / 2, tile.labels[lettering.style], ha="center", va="center"
            )
            text.set(
                fontsize=lettering.size,
                rotation=90 * lettering.is_turned,
                color="black",
                linespacing=1.1,
                zorder=4,
                in_layout=False,
            )
