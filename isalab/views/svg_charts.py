"""Draws line charts and timelines as SVG, in the theme's colours."""

from collections.abc import Callable, Iterable, Sequence
from math import inf, log

import pandas as pd
from markupsafe import Markup

from isalab.markup import macros, render
from isalab.plots.geometry.charts import Axis, Chart, Point, Series, short_number
from isalab.plots.geometry.timeline import COLOURS, timeline_chart

_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 24, 6, 42
_CHARACTER_WIDTH = 7
# Outlines around the origin, for matplotlib's names of markers.
_MARKERS = {
    "o": "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z",
    "s": "m-4-4h8v8h-8z",
    "D": "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
    "^": "m0-5.5l5 9h-10z",
    "v": "m0 5.5l5-9h-10z",
}


def charts(*sized: tuple[Chart, int], height: int = 270) -> Markup:
    """Charts side by side, each with its width, above the legend of the first."""
    return render(
        "charts", drawings=[_Drawing(chart, width, height) for chart, width in sized], markers=_MARKERS
    )


def timeline_picture(timeline: pd.DataFrame, span: float = 0) -> Markup:
    """On an axis of at least `span` cycles."""
    return Markup() if timeline.empty else macros("timeline").picture(timeline_chart(timeline, span), COLOURS)


def _scale(axis: Axis, start: float, end: float) -> Callable[[float], float]:
    warp: Callable[[float], float] = log if axis.is_log else float
    low, factor = warp(axis.low), (end - start) / (warp(axis.high) - warp(axis.low))
    return lambda value: start + (warp(value) - low) * factor


def _legible(axis: Axis, to_x: Callable[[float], float]) -> Iterable[tuple[float, str]]:
    """The ticks, without those whose label would touch the one before."""
    free_from = -inf
    for tick, label in axis.ticks.items():
        half = (len(label) + 1) * _CHARACTER_WIDTH / 2
        if to_x(tick) - half >= free_from:
            free_from = to_x(tick) + half
            yield tick, label


class _Drawing:
    """A chart's parts, placed in pixels."""

    def __init__(self, chart: Chart, width: int, height: int) -> None:
        self.chart, self.width, self.height = chart, width, height
        self._right, self._bottom = width - _RIGHT, height - _BOTTOM
        self._x, self._y = _scale(chart.x, _LEFT, self._right), _scale(chart.y, self._bottom, _TOP)
        self.centre = (_LEFT + self._right) / 2, (_TOP + self._bottom) / 2

    def path(self, points: Sequence[Point]) -> str:
        return "".join(
            f"{'L' if at else 'M'}{self._x(x):.1f} {self._y(y):.1f}" for at, (x, y) in enumerate(points)
        )

    def grid(self) -> str:
        upright = (f"M{self._x(tick):.1f} {_TOP}V{self._bottom}" for tick in self.chart.x.ticks)
        level = (f"M{_LEFT} {self._y(tick):.1f}H{self._right}" for tick in self.chart.y.ticks)
        return "".join([*upright, *level, f"M{_LEFT} {_TOP}V{self._bottom}H{self._right}"])

    def ticks(self) -> Iterable[tuple[str, float, float, str]]:
        for tick, label in _legible(self.chart.x, self._x):
            yield label, self._x(tick), self._bottom + 16, "middle"
        for tick, label in self.chart.y.ticks.items():
            yield label, _LEFT - 6, self._y(tick) + 4, "end"

    def marks(self, series: Series) -> Iterable[tuple[str, str, str]]:
        """Each one's class, outline and tooltip."""
        for css, points in (("measured", series.measured), ("mark", series.marks)):
            who = series.label + ", measured" * (css == "measured")
            for x, y in points:
                tip = (
                    f"{who}. {self.chart.x.label}: {short_number(x)}; {self.chart.y.label}: {short_number(y)}"
                )
                yield css, self.path([(x, y)]) + _MARKERS[series.marker], tip
