"""The clickable diagram of an instruction's bit fields."""

from typing import Any

import anywidget
import traitlets

from isalab.folders import widget_source
from isalab.frames import Row
from isalab.machine_code.diagram import Span, dword_rows, dword_value
from isalab.markup import Html, aside, join, tag

# About how many letters of a label fit over one bit.
_LETTERS_PER_BIT = 1.9


class ClickableBits(anywidget.AnyWidget):
    """Shows `html`, and reports a click on a bit as `flip`: its position, and a count of clicks."""

    _esm = widget_source("clickable_bits.js")
    html = traitlets.Unicode().tag(sync=True)
    flip = traitlets.List[Any]().tag(sync=True)


def diagram(fields: list[Row]) -> Html:
    rows = (
        join(
            aside(f"dword {index}: {dword_value(spans):08X}"),
            tag("div", *(_span(span, 32 * index) for span in spans), css="dword"),
        )
        for index, spans in enumerate(dword_rows(fields))
    )
    return tag("div", *rows, css="diagram")


def _span(span: Span, first_bit: int) -> Html:
    width = len(span.digits)
    positions = reversed(range(first_bit + span.low, first_bit + span.low + width))
    buttons = (
        tag(
            "button",
            digit,
            type="button",
            data_bit=bit,
            aria_label=f"Bit {bit} of {span.name}",
            aria_pressed=str(digit == "1").lower(),
            tabindex=-1,
        )
        for bit, digit in zip(positions, span.digits, strict=True)
    )
    name = "" if span.role == "unassigned" else span.name
    label = tag("span", name, css="upright" if len(name) > _LETTERS_PER_BIT * width else "")
    style = f"grid-column: span {width}; background: {span.colour}"
    return tag(
        "div", tag("div", *buttons), label, css="field", style=style, title=f"{span.name}: {span.meaning}"
    )
