"""A loop's timeline."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from isalab.analysis.timeline import COLUMNS, NOPS
from isalab.plots.canvas import INK, canvas, literal, require_frame
from isalab.plots.geometry.timeline import COLOURS, FLIGHT, STALL, timeline_chart

_HATCHES = {STALL: "////", NOPS: "...."}


def timeline(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws one trip of one wave through a loop, and links the worst stalls to their causes.

    Args:
        frame: The `.timeline` of `isalab.profile_kernel`.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a row for the wave and one for each unit.

    Example:
        >>> profile = isalab.profile_kernel(isalab.example_kernel())
        >>> isalab.plots.timeline(profile.timeline).savefig("timeline.png")
    """
    require_frame(frame, COLUMNS, "profile_kernel(...).timeline")
    chart = timeline_chart(frame)
    figure, ax = canvas(ax, 11, 2.2 + 0.42 * len(chart.lanes) + 0.25 * len(chart.links))
    for lane, kind in dict.fromkeys((bar.lane, bar.kind) for bar in chart.bars):
        spans = [
            (bar.start, bar.end - bar.start) for bar in chart.bars if (bar.lane, bar.kind) == (lane, kind)
        ]
        colour = COLOURS[chart.lanes[lane] if kind == FLIGHT else kind]
        style = {"alpha": 0.22} if kind == FLIGHT else {"hatch": _HATCHES.get(kind), "edgecolor": "white"}
        is_coarse = min(width for _, width in spans) > chart.cycles / 250
        ax.broken_barh(spans, (lane - 0.32, 0.64), facecolor=colour, linewidth=0.4 * is_coarse, **style)
    for number, link in enumerate(chart.links):
        start, height = max(link.start, 0), -0.7 - 0.55 * number
        ax.plot([start, link.end, link.end], [link.lane, link.lane, height], color=INK, linewidth=1)
        ax.plot(
            start, link.lane, marker="o" if link.start >= 0 else "<", color=INK, markersize=4, clip_on=False
        )
        side = "right" if link.is_late else "left"
        ax.text(link.end, height, f" {literal(link.label)} ", ha=side, va="center", size=12, color=INK)
    ax.set_yticks(range(len(chart.lanes)), chart.lanes)
    ax.set(xlim=(0, chart.cycles), ylim=(len(chart.lanes) - 0.5, -0.5 - 0.55 * len(chart.links)))
    ax.set_xlabel("Time in one trip of one wave (cycles, estimated)", size=13, color=INK)
    title = f"Timeline: {frame.attrs.get('kernel') or 'the code'}"[:70]
    ax.set_title(literal(title), loc="left", size=16, weight="bold", color=INK)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(left=False, labelsize=12)
    handles = [
        Patch(facecolor=COLOURS[kind], edgecolor="white", hatch=_HATCHES.get(kind), label=label)
        for kind, label in chart.legend.items()
    ]
    if flights := [bar.lane for bar in chart.bars if bar.kind == FLIGHT]:
        handles.append(Patch(facecolor=COLOURS[chart.lanes[flights[-1]]], alpha=0.22, label="in flight"))
    ax.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.6 / (0.42 * len(chart.lanes) + 0.5)),
        ncols=5,
        frameon=False,
        fontsize=11,
        handlelength=1.3,
        columnspacing=1,
    )
    return figure
