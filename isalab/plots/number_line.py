"""A bit pattern with its fields, among its neighbours."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from isalab.errors import IsalabError
from isalab.numerics.base import NumberFormat, split_powers
from isalab.numerics.lookup import number_format
from isalab.plots.canvas import FAINT, INK, canvas, literal, require_frame
from isalab.plots.geometry.number_line import arrange_line

_FIELD_COLOURS = {"sign": "#b34700", "mantissa": "#007a59", "ignored": "#6b7580"}
_ACCENT, _QUIET = "#0072b2", "#5f6b78"
_PANEL_INCHES = 3.0
_LINE_START, _LINE_LENGTH, _LINE_CHARACTERS = 0.09, 0.82, 78


def number_line(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws a bit pattern with its fields, and its neighbours on the number line.

    Args:
        frame: The result of `number_format(...).neighbours`, or several of them concatenated. If you add a
            `target` column, it goes into the headings.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a panel for each pattern.

    Example:
        >>> isalab.plots.number_line(isalab.number_format("e4m3fn").neighbours(0x3C)).savefig("line.png")
    """
    require_frame(frame, ("format", "hex", "value", "kind", "steps"), "number_format(...).neighbours()")
    starts = (frame["steps"].diff() != 1) | (frame["format"] != frame["format"].shift()).fillna(True)
    panels = [panel for _, panel in frame.groupby(starts.cumsum().to_numpy())]
    if not all((panel["steps"] == 0).any() for panel in panels):
        raise IsalabError("Keep the rows of `neighbours()` together and in order, with the one of 0 steps.")
    figure, ax = canvas(ax, 11, _PANEL_INCHES * len(panels))
    for top, panel in enumerate(panels):
        chosen = panel[panel["steps"] == 0].iloc[0]
        found, pattern = number_format(chosen["format"]), int(chosen["hex"], 16)
        target = "" if pd.isna(chosen.get("target")) else f"{chosen['target']}: "
        heading = literal(f"{target}{chosen['hex']} as {found.title}")
        ax.text(0, top + 0.09, heading, size=16, weight="bold", color=INK, va="center")
        is_narrow = found.bits <= 8
        x, y = (0.42, 0.29) if is_narrow else (0, 0.52)
        ax.text(
            x, top + y, _formula(found.explain(pattern)), size=17 if is_narrow else 14, color=INK, va="center"
        )
        _draw_bits(ax, found, pattern, top + 0.2)
        _draw_line(ax, panel, top + 0.66)
        if top:
            ax.axhline(top, color=FAINT, linewidth=1)
    ax.set(xlim=(-0.005, 1.005), ylim=(len(panels), 0))
    ax.set_axis_off()
    return figure


def _formula(text: str) -> str:
    raised = r"$\mathregular{{^{{{}}}}}$"
    return "".join(raised.format(part) if at % 2 else part for at, part in enumerate(split_powers(text)))


def _draw_bits(ax: Axes, found: NumberFormat, pattern: int, y: float) -> None:
    width, height = min(0.045, 1 / found.bits), 0.16
    for field in found.fields:
        colour = _FIELD_COLOURS.get(field.name, _ACCENT)
        left = (found.bits - field.bit_offset - field.bits) * width
        for at, digit in enumerate(f"{field.of(pattern):0{field.bits}b}"):
            x, is_set = left + at * width, digit == "1"
            fill = colour if is_set else "white"
            ax.add_patch(Rectangle((x, y), width * 0.88, height, facecolor=fill, edgecolor=colour))
            style = {"size": 16 if found.bits <= 32 else 10, "color": "white" if is_set else INK}
            ax.text(
                x + width * 0.44,
                y + height * 0.54,
                digit,
                style,
                ha="center",
                va="center",
                family="monospace",
            )
        name = "s" if field.name == "sign" and found.bits > 16 else field.name
        ax.text(left, y + height + 0.02, name, size=11, color=colour, va="top")


def _draw_line(ax: Axes, panel: pd.DataFrame, y: float) -> None:
    line = arrange_line(panel)
    if line is None:
        is_nan = (panel["kind"] == "NaN").any()
        ax.text(0, y, "NaN has no place on the number line." if is_nan else "", size=13, color=_QUIET)
        return
    is_crowded = line.is_crowded(_LINE_CHARACTERS)
    ax.plot([_LINE_START - 0.04, _LINE_START + _LINE_LENGTH + 0.04], [y, y], color=_QUIET, linewidth=1.5)
    if any(tick.kind == "subnormal" for tick in line.ticks):
        ax.text(1, y - 0.57, "○ subnormal", size=11, color=_QUIET, ha="right", va="center")
    for number, tick in enumerate(line.ticks):
        x = _LINE_START + _LINE_LENGTH * tick.position
        colour = _ACCENT if tick.is_chosen else INK
        fill = "white" if tick.kind == "subnormal" else colour
        ax.plot(x, y, "o", color=colour, markerfacecolor=fill, markersize=14 if tick.is_chosen else 7)
        drop = 0.09 + 0.15 * (is_crowded and number % 2)
        weight = "bold" if tick.is_chosen else "normal"
        ax.text(x, y + drop, tick.label, size=12, color=colour, weight=weight, ha="center", va="center")
        ax.text(
            x, y + drop + 0.07, tick.hex, size=10, color=_QUIET, ha="center", va="center", family="monospace"
        )
