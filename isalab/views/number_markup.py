"""The number explorer's HTML and SVG."""

import pandas as pd

from isalab.markup import Html, aside, code, join, table, tag
from isalab.numerics.base import NumberFormat, number_text, split_powers
from isalab.numerics.line import NumberLine, arrange_line
from isalab.numerics.readings import Reading, same_width
from isalab.numerics.typed import Typed

_WIDTH, _MARGIN, _AXIS = 1000, 90, 46
_CHARACTER_WIDTH = 9


def body(
    found: NumberFormat, pattern: int, typed: Typed | None, neighbours: pd.DataFrame, readings: list[Reading]
) -> Html:
    kind = neighbours.loc[neighbours["steps"] == 0, "kind"].iloc[0]
    headline = tag(
        "p",
        tag("b", found.hex(pattern)),
        " = ",
        _powers(found.explain(pattern)),
        "" if kind in ("NaN", "integer") else tag("span", kind, css="hint"),
        css="sum",
    )
    line = arrange_line(neighbours)
    drawing = (
        _number_line(line, typed) if line else tag("p", "NaN has no place on the number line.", css="quiet")
    )
    facts = [(heading, tag("div", _powers(text), css="prose")) for heading, text in found.facts().items()]
    panels = tag(
        "div",
        tag("div", _target_table(pattern, readings), _format_table(found, pattern)),
        tag("div", tag("h4", found.title), table((), facts, css="whole")),
        css="panels",
    )
    return tag("div", headline, _rounding(found, pattern, typed), drawing, panels, css="number")


def static_bits(found: NumberFormat, pattern: int) -> Html:
    digits = [code(f"{field.of(pattern):0{field.bits}b}") for field in found.fields]
    return table(["Field", *(field.name for field in found.fields)], [["Bits", *digits]])


def _powers(text: str) -> Html:
    return join(*(tag("sup", part) if at % 2 else part for at, part in enumerate(split_powers(text))))


def _rounding(found: NumberFormat, pattern: int, typed: Typed | None) -> Html:
    if typed is None:
        return Html()
    text, is_out_of_range = typed.outcome(found, pattern)
    return tag("p", f"⚠ {text}", css="warning") if is_out_of_range else tag("p", text)


def _number_line(line: NumberLine, typed: Typed | None) -> Html:
    length = _WIDTH - 2 * _MARGIN
    is_crowded = line.is_crowded(length / _CHARACTER_WIDTH)
    marks = [tag("line", x1=_MARGIN - 30, x2=_WIDTH - _MARGIN + 30, y1=_AXIS, y2=_AXIS, css="axis")]
    for number, tick in enumerate(line.ticks):
        x = round(_MARGIN + length * tick.position, 1)
        y = _AXIS + 26 + 34 * (is_crowded and number % 2)
        marks.append(
            tag(
                "g",
                tag("title", f"{tick.hex}: {tick.kind}"),
                tag("line", x1=x, x2=x, y1=_AXIS, y2=y - 14),
                tag("circle", cx=x, cy=_AXIS, r=8 if tick.is_chosen else 4.5),
                tag("text", tick.label, x=x, y=y),
                tag("text", tick.hex, x=x, y=y + 15, css="hex"),
                css=tick.kind + " chosen" * tick.is_chosen,
            )
        )
    if typed is not None and (position := line.position(typed.exact)) is not None:
        x = round(_MARGIN + length * position, 1)
        arrow = tag("path", d=f"M{x} {_AXIS - 10}l-6 -12h12z")
        marks.append(tag("g", arrow, tag("text", typed.text, x=x, y=_AXIS - 28), css="typed"))
    label = "Number line: " + ", ".join(tick.label for tick in line.ticks)
    top = 0 if typed is not None else _AXIS - 16
    box = f"0 {top} {_WIDTH} {_AXIS + 50 + 34 * is_crowded - top}"
    has_subnormals = any(tick.kind == "subnormal" for tick in line.ticks)
    return join(
        tag("svg", *marks, viewBox=box, role="img", **{"aria-label": label}),
        aside("Hollow points are subnormal." if has_subnormals else ""),
    )


def _value(found: NumberFormat, pattern: int) -> Html:
    return code(number_text(found.decode(pattern)))


def _target_table(pattern: int, readings: list[Reading]) -> Html:
    if not readings:
        return Html()
    rows = [
        [reading.target, reading.format.title, tag("b", _value(reading.format, pattern))]
        if reading.format
        else [reading.target, "no 8-bit floats", ""]
        for reading in readings
    ]
    return join(tag("h4", "The same byte on each target"), table((), rows, css="whole"))


def _format_table(found: NumberFormat, pattern: int) -> Html:
    rows = [[other.title, _value(other, pattern)] for other in same_width(found) if other != found]
    return join(tag("h4", "The same bits in other formats"), table((), rows, css="whole"))
