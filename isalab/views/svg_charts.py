"""Draws a `Chart` as SVG, in the theme's colours."""

from collections.abc import Callable, Iterable, Sequence
from math import inf, log

from isalab.markup import Html, aside, join, stylesheet, tag
from isalab.throughput.charts import Axis, Chart, Point, Series, number_text

_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 14, 6, 42
_LINE_WIDTH = 2
_CHARACTER_WIDTH = 7
# Outlines around the origin, for matplotlib's names of markers.
_MARKERS = {
    "o": "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z",
    "s": "m-4-4h8v8h-8z",
    "D": "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
    "^": "m0-5.5l5 9h-10z",
    "v": "m0 5.5l5-9h-10z",
}

Place = Callable[[Point], str]


def charts(*sized: tuple[Chart, int], height: int = 270) -> Html:
    """Charts side by side, each with its width, above the legend of the first."""
    figures = (
        tag(
            "figure",
            tag("h4", chart.title),
            _svg(chart, width, height),
            aside(chart.note),
            style=f"flex: {width} 1 {0.8 * width:.0f}px",
        )
        for chart, width in sized
    )
    legend = tag("div", *map(_legend_entry, sized[0][0].series), css="legend")
    return join(stylesheet("charts"), tag("div", *figures, css="charts"), legend)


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


def _svg(chart: Chart, width: int, height: int) -> Html:
    right, bottom = width - _RIGHT, height - _BOTTOM
    to_x, to_y = _scale(chart.x, _LEFT, right), _scale(chart.y, bottom, _TOP)

    def place(point: Point) -> str:
        return f"{to_x(point[0]):.1f} {to_y(point[1]):.1f}"

    def text(content: str, x: float, y: float, anchor: str = "middle", **more: str) -> Html:
        return tag("text", content, **{"x": f"{x:.1f}", "y": f"{y:.1f}", "text-anchor": anchor} | more)

    grid = "".join(f"M{to_x(tick):.1f} {_TOP}V{bottom}" for tick in chart.x.ticks)
    grid += "".join(f"M{_LEFT} {to_y(tick):.1f}H{right}" for tick in chart.y.ticks)
    parts = [
        tag("path", css="grid", d=f"{grid}M{_LEFT} {_TOP}V{bottom}H{right}"),
        *(text(label, to_x(tick), bottom + 16) for tick, label in _legible(chart.x, to_x)),
        *(text(label, _LEFT - 6, to_y(tick) + 4, "end") for tick, label in chart.y.ticks.items()),
        text(chart.x.label, (_LEFT + right) / 2, height - 6, css="label"),
        text(chart.y.label, -(_TOP + bottom) / 2, 12, css="label", transform="rotate(-90)"),
        *(
            _group(series, _path("band", series.band, place), _line(series, series.line, place))
            for series in chart.series
        ),
        *(_group(series, *_marks(series, place, chart)) for series in chart.series),
    ]
    described = {"aria-label": f"{chart.title}: {chart.y.label} against {chart.x.label}"}
    return tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", **described)


def _group(series: Series, *content: Html) -> Html:
    return tag("g", *content, css="series", style=f"--colour: {series.colour}")


def _path(css: str, points: Sequence[Point], place: Place, style: str | None = None) -> Html:
    return tag("path", css=css, d="M" + "L".join(map(place, points)), style=style) if points else Html()


def _line(series: Series, points: Sequence[Point], place: Place) -> Html:
    dashes = " ".join(str(_LINE_WIDTH * length) for length in series.dashes)
    return _path("line", points, place, f"stroke-dasharray: {dashes or 'none'}")


def _marks(series: Series, place: Place, chart: Chart) -> Iterable[Html]:
    for css, points in (("measured", series.measured), ("mark", series.marks)):
        for x, y in points:
            who = series.label + ", measured" * (css == "measured")
            tip = f"{who}. {chart.x.label}: {number_text(x)}; {chart.y.label}: {number_text(y)}"
            yield tag("path", tag("title", tip), css=css, d=f"M{place((x, y))}{_MARKERS[series.marker]}")


def _legend_entry(series: Series) -> Html:
    line = _line(series, [(0, 7), (44, 7)], lambda point: f"{point[0]} {point[1]}")
    sample = _group(series, line, tag("path", css="mark", d=f"M22 7{_MARKERS[series.marker]}"))
    return tag("span", tag("svg", sample, **{"viewBox": "0 0 44 14", "aria-hidden": "true"}), series.label)
