"""What the layout explorer shows of an operand: its pictures, and the verdicts, formula and card below."""

import warnings
from typing import NamedTuple

import pandas as pd

from isalab.errors import IsalabWarning
from isalab.frames import frame_rows
from isalab.markup import Html, code, join, tag
from isalab.matrix.card import card_html
from isalab.matrix.configuration import Configuration
from isalab.matrix.mma import Mma
from isalab.views.layout_picture import Picture, picture


class Page(NamedTuple):
    frame: pd.DataFrame
    pictures: list[Picture]
    below: Html


def layout_page(first: Configuration, operand: str, second: Configuration | None) -> Page:
    with warnings.catch_warnings(action="ignore", category=IsalabWarning):  # The page prints the dispute.
        mma = Mma(first)
        sides = [side for side in (first, second) if side and operand in side.operation.operands]
        pictures = [picture(Mma(side).layout(operand), _caption(side, operand)) for side in sides]
        if operand == "D":
            inputs = [name for name in first.operation.operands if name != "D"]
            pictures += [picture(mma.layout(name), tag("b", name), is_input=True) for name in inputs]
        disputes = filter(None, (side.placement(operand).dispute for side in sides))
        remarks = [tag("p", f"Sources disagree. {text}", css="warning") for text in dict.fromkeys(disputes)]
        if second:
            other = second.operation
            remarks.append(_verdicts(join(code(other.name), f" on {other.target.name}"), mma, Mma(second)))
        if first.order != "hardware" and not first.operation.is_virtual:
            hardware = Configuration(first.operation, "hardware", first.values)
            remarks.append(_verdicts("the hardware's order", mma, Mma(hardware)))
        formula = tag("div", tag("h4", "Formula"), tag("pre", mma.formula(operand)))
        card = tag("div", tag("h4", "Card"), card_html(first))
        details = tag("div", formula, card, css="panels layout-details")
        return Page(mma.layout(operand), pictures, join(*remarks, details))


def _caption(side: Configuration, operand: str) -> Html:
    operation = side.operation
    where = f" on {operation.target.name}, waves of {operation.wave}"
    return join(tag("b", operand), " of ", code(operation.name), where)


def _verdicts(other: object, first: Mma, second: Mma) -> Html:
    rows = frame_rows(first.compare(second).reset_index())
    items = [
        tag(
            "li", tag("b", row["operand"]), f": {row['verdict']}", f" ({row['detail']})" * bool(row["detail"])
        )
        for row in rows
    ]
    is_permuted = any(row["k_permutation"] for row in rows)
    same = " K is permuted alike in all operands, so the product is the same." * is_permuted
    return join(tag("p", "Against ", other, ".", same), tag("ul", *items, css="verdicts"))
