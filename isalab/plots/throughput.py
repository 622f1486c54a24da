"""Peak matrix throughput as bars."""

from itertools import cycle
from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import StrMethodFormatter

from isalab.plots.canvas import FAINT, INK, canvas, legend_label, literal, require_frame
from isalab.plots.geometry.bars import Bar, Bars, arrange

_NEEDED = (
    "device",
    "dtype",
    "accumulator",
    "default_accumulator",
    "sparse",
    "instruction",
    "unit",
    "provenance",
)
# Hatches tell devices apart in grey print.
_HATCHES = ("", "//", "..", "xx", "\\\\", "oo", "--")
_MOST_UPRIGHT_BARS = 36
_LEGEND_COLUMNS = 5


def peaks(frame: pd.DataFrame, ax: Axes | None = None, *, measure: str = "tflops") -> Figure:
    """Draws peak matrix throughput as bars.

    Args:
        frame: Rows of `isalab.peaks`.
        ax: The matplotlib axes to draw on. The default is a new figure.
        measure: `"tflops"`, `"ops_per_clock"` or `"tflops_per_watt"`.

    Returns:
        A matplotlib figure with a group of bars for each type.

    Example:
        >>> isalab.plots.peaks(isalab.peaks(["MI300X", "MI355X"], sparse=False)).savefig("peaks.png")
    """
    require_frame(frame, _NEEDED, "isalab.peaks()")
    bars = arrange(frame, measure)
    is_small = (
        len(bars.colours) <= _LEGEND_COLUMNS and len(bars.groups) * len(bars.colours) <= _MOST_UPRIGHT_BARS
    )
    upright = is_small and not bars.by_instruction
    figure, ax = canvas(ax, 11, 5.6 if upright else 1.8 + 0.25 * (len(frame) + 0.6 * len(bars.groups)))
    has_legend = upright or bars.by_instruction
    hatches = dict(zip(bars.colours, cycle(_HATCHES if has_legend else [""])))
    (_draw_upright if upright else _draw_listed)(ax, bars, hatches)
    value_axis = ax.yaxis if upright else ax.xaxis
    value_axis.set_label_text(bars.axis_label, size=13, color=INK)
    value_axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    value_axis.grid(color=FAINT)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    legend_rows = _add_legend(ax, bars, hatches) if has_legend else 0
    ax.set_title(
        "Peak matrix throughput", loc="left", size=16, weight="bold", color=INK, pad=10 + 19 * legend_rows
    )
    if footnote := _footnote(frame):
        ax.annotate(
            footnote, (0, 0), (0, -8), ("axes fraction", ax.xaxis.label), "offset points", va="top", color=INK
        )
    return figure


def _add_legend(ax: Axes, bars: Bars, hatches: dict[str, str]) -> int:
    """Puts the legend above the axes, where it covers no bar. Returns its number of rows."""
    handles = [
        Patch(facecolor=colour, edgecolor="white", hatch=hatches[device], label=legend_label(device))
        for device, colour in bars.colours.items()
    ]
    ax.legend(
        handles=handles,
        ncols=_LEGEND_COLUMNS,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        fontsize=12,
        borderpad=0,
    )
    return -(-len(handles) // _LEGEND_COLUMNS)


def _footnote(frame: pd.DataFrame) -> str:
    notes = ["† Published, but no instruction reaches it."] if frame["instruction"].isna().any() else []
    if second_hand := list(frame.loc[frame["provenance"] != "vendor", "device"].unique()):
        notes.append(f"Second-hand figures: {', '.join(second_hand)}.")
    return literal(fill("  ".join(notes), 110))


def _label(bar: Bar) -> str:
    return bar.text + ("†" if bar.on_paper else "")


def _draw_upright(ax: Axes, bars: Bars, hatches: dict[str, str]) -> None:
    width = 0.86 / len(bars.colours)
    rotation = 90 if len(bars.groups) * len(bars.colours) > 18 else 0
    for position, group in enumerate(bars.groups.values()):
        by_device = {bar.row["device"]: bar for bar in group}
        for slot, device in enumerate(bars.colours):
            x = position + (slot + 0.5) * width - 0.43
            bar = by_device.get(device)
            height = (bar and bar.value) or 0
            drawn = ax.bar(
                x, height, width, color=bars.colours[device], hatch=hatches[device], edgecolor="white"
            )
            if bar:
                ax.bar_label(drawn, [_label(bar)], padding=3, size=11, rotation=rotation, color=INK)
            else:
                ax.bar_label(drawn, ["–"], padding=3, color="#7b8794")
    ax.set_xticks(range(len(bars.groups)), [literal(label.replace(" ", "\n", 1)) for label in bars.groups])
    ax.set_xlabel("Input type (– marks no known rate)", size=13, color=INK)
    ax.tick_params(labelsize=12)
    ax.margins(x=0.02, y=0.2)


def _draw_listed(ax: Axes, bars: Bars, hatches: dict[str, str]) -> None:
    positions, names = [], []
    y = 0.0
    for label, group in bars.groups.items():
        ax.text(
            1.01,
            y,
            literal(label),
            transform=ax.get_yaxis_transform(),
            va="center",
            size=12,
            weight="bold",
            color=INK,
        )
        for bar in group:
            device = bar.row["device"]
            drawn = ax.barh(
                y, bar.value or 0, 0.8, color=bar.colour, hatch=hatches[device], edgecolor="white"
            )
            ax.bar_label(drawn, [_label(bar)], padding=3, size=10, color=INK)
            positions.append(y)
            names.append(literal(bar.row["instruction"] if bars.by_instruction else device))
            y += 1
        ax.axhline(y - 0.2, color=FAINT, linewidth=1)
        y += 0.6
    ax.set_yticks(positions, names, size=10, family="monospace" if bars.by_instruction else None)
    ax.set_ylim(y - 0.8, -0.8)
    ax.tick_params(axis="x", labelsize=12)
    ax.margins(x=0.1)
