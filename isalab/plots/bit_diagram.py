"""An instruction's bit fields."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from isalab.frames import frame_rows
from isalab.plots.canvas import INK, canvas, literal, require_frame
from isalab.plots.geometry.bit_fields import ROLES, Span, dword_rows, dword_value

_ROW = 4.6  # The height of a dword, in widths of a bit.
_LABEL = 2.7
_LETTERS_PER_BIT = 3.4


def bit_fields(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws the bit fields of an instruction.

    Args:
        frame: The result of `isalab.fields`.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a row for each dword. The highest bit is on the left.

    Example:
        >>> isalab.plots.bit_fields(isalab.fields("D3CD000A 0C1A0902", "gfx942")).savefig("fields.png")
    """
    require_frame(frame, ("field", "bit_offset", "bits", "value"), "isalab.fields()")
    rows = dword_rows(frame_rows(frame))
    figure, ax = canvas(ax, 13, 1.1 + 1.65 * len(rows))
    for index, spans in enumerate(rows):
        top = index * _ROW
        ax.text(
            -0.3,
            top + 1.5,
            f"dword {index}\n{dword_value(spans):08X}",
            ha="right",
            va="top",
            size=11,
            family="monospace",
        )
        for span in spans:
            _draw_span(ax, span, top, 32 * index)
    used = {span.role for spans in rows for span in spans}
    handles = [
        Patch(facecolor=colour, edgecolor=INK, label=role)
        for role, (_, colour) in ROLES.items()
        if role in used
    ]
    ax.legend(
        handles=handles,
        ncols=len(handles),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        frameon=False,
        fontsize=11,
    )
    ax.set(xlim=(-0.05, 32.05), ylim=(len(rows) * _ROW, 0))
    ax.axis("off")
    if text := frame.attrs.get("text"):
        title = f"{text}\n{frame.attrs['encoding']} on {frame.attrs['target']}"
        ax.set_title(
            literal(title), loc="left", size=min(15, 1350 / len(text)), family="monospace", color=INK
        )
    return figure


def _draw_span(ax: Axes, span: Span, top: float, first_bit: int) -> None:
    width = len(span.digits)
    left = 32 - span.low - width
    ax.add_patch(
        Rectangle((left, top + 0.7), width, 1 + _LABEL, facecolor=span.colour, edgecolor=INK, linewidth=0.8)
    )
    for column, digit in enumerate(span.digits):
        weight = "bold" if digit == "1" else "normal"
        ax.text(
            left + column + 0.5,
            top + 1.3,
            digit,
            ha="center",
            va="center",
            size=13,
            family="monospace",
            weight=weight,
        )
    for column, bit in {0: span.low + width - 1, width - 1: span.low}.items():
        ax.text(
            left + column + 0.5,
            top + 0.6,
            str(first_bit + bit),
            ha="center",
            va="bottom",
            size=9,
            color="#5f6b78",
        )
    room = _LETTERS_PER_BIT * width
    name = "" if span.role == "unassigned" else span.name
    operand = span.meaning.split(": ")[0]
    shows_value = (
        span.role in ("destination or data", "source or address", "constant") and len(operand) <= room
    )
    label = f"{name}\n{operand}" if shows_value and len(name) <= room and " " not in operand else name
    is_upright = len(name) > room
    size = min(11, 100 / max(len(name), 1)) if is_upright else 12
    ax.text(
        left + width / 2,
        top + 1.7 + _LABEL / 2,
        literal(label),
        ha="center",
        va="center",
        size=size,
        rotation=90 * is_upright,
    )
