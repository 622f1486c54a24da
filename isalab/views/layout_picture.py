"""A layout's diagram as SVG, with the numbers that `widgets/layout.js` needs to link its two halves."""

from typing import Any, NamedTuple

import anywidget
import numpy as np
import pandas as pd
import traitlets

from isalab.folders import widget_source
from isalab.markup import Html, join, tag
from isalab.matrix.diagram import Diagram, register_prefix
from isalab.matrix.panels import Panel

_FONT_SIZES = (14, 13, 12, 11, 10, 9)
_FINEST_GRID = 3.5  # Pixels between two lines.
_MARGINS = (50, 4, 6, 36)  # Left, top, right and bottom, for the axes.


class Picture(NamedTuple):
    html: Html
    places: dict[str, Any]


class LinkedPictures(anywidget.AnyWidget):
    """Shows pictures. Pointing at them never reaches the kernel."""

    _esm = widget_source("layout.js")
    content = traitlets.Dict().tag(sync=True)  # The HTML, and the places of each picture in it.


def picture(frame: pd.DataFrame, caption: object, *, is_input: bool = False) -> Picture:
    """An input of D is drawn small, and lights up with the element of D that it feeds."""
    about = frame.attrs
    diagram = Diagram(frame, register_prefix(about["target"]))
    name = f"{about['operand']} on {about['target']}"
    halves = (
        _panel(diagram.matrix, "matrix", f"Matrix {name}. Arrow keys move, Enter pins.", is_input),
        _panel(
            diagram.registers, "registers", f"Registers of {name}. Arrow keys move, Enter pins.", is_input
        ),
    )
    html = tag(
        "figure",
        tag("figcaption", caption, tag("span", "" if is_input else diagram.key, css="hint")),
        tag("div", *halves, css="halves"),
        css="input" if is_input else "main",
    )
    signs = frame["sign"].to_numpy(np.int64, na_value=0)
    places = {
        "operand": about["operand"],
        "target": about["target"],
        "isInput": is_input,
        "shape": diagram.lane.shape,
        "origins": diagram.origins,
        "prefix": diagram.prefix,
        "bits": diagram.bits,
        "registerCount": diagram.registers.height,
        "lane": diagram.lane.ravel().tolist(),
        "position": diagram.position.ravel().tolist(),
        "sign": signs.tolist() if (signs != 1).any() else None,
        "absolute": bool(frame["absolute"].iloc[0]),
    }
    return Picture(html, places)


def _panel(panel: Panel, kind: str, description: str, is_small: bool) -> Html:
    left, top, right, bottom = (1, 1, 1, 1) if is_small else _MARGINS
    most_width, most_height, largest = (146, 110, 12) if is_small else (448, 384, 32)
    x_scale = min(most_width / panel.width, 3 * largest)
    y_scale = min(most_height / panel.height, largest * (2.5 if kind == "registers" else 0.75))
    width, height = panel.width * x_scale, panel.height * y_scale
    shapes = [f'<path class="unused" d="M0 0H{panel.width}V{panel.height}H0z"/>'] * (kind == "registers")
    shapes += [
        f'<rect x="{tile.box.x}" y="{tile.box.y}" width="{tile.box.width}" height="{tile.box.height}" '
        f'style="fill: color-mix(in srgb, {tile.hue} {tile.strength:.0%}, var(--paper))"/>'
        for tile in panel.tiles
    ]
    texts = []
    if not is_small:
        xs, ys = panel.grid(x_scale, y_scale, _FINEST_GRID)
        lines = [f"M{x:g} 0V{panel.height}" for x in xs] + [f"M0 {y:g}H{panel.width}" for y in ys]
        shapes.append(f'<path class="grid" d="{"".join(lines)}"/>')
        texts = _labels(panel, x_scale, y_scale) + _axes(panel, x_scale, y_scale)
    # The inner group is in the panel's own units, which the script reads back from the pointer.
    plot = tag(
        "g",
        Html("".join(shapes)),
        tag("g", css="marks"),
        css="plot",
        transform=f"scale({x_scale:g} {y_scale:g})",
    )
    whole = (width + left + right, height + top + bottom)
    return tag(
        "svg",
        plot,
        *texts,
        css=kind,
        viewBox=f"{-left} {-top} {whole[0]:g} {whole[1]:g}",
        width=f"{whole[0]:g}",
        tabindex=None if is_small else 0,
        role="img" if is_small else "application",
        **{"aria-label": description.split(".")[0] if is_small else description},
    )


def _labels(panel: Panel, x_scale: float, y_scale: float) -> list[Html]:
    lettering = panel.lettering(x_scale, y_scale, _FONT_SIZES)
    if not lettering:
        return []
    texts = []
    for tile in panel.tiles:
        x, y = (tile.box.x + tile.box.width / 2) * x_scale, (tile.box.y + tile.box.height / 2) * y_scale
        lines = tile.labels[lettering.style].split("\n")
        spans = (
            tag("tspan", line, x=0, y=f"{(number - (len(lines) - 1) / 2) * 1.15:g}em")
            for number, line in enumerate(lines)
        )
        texts.append(_text(join(*spans), x, y, lettering.is_turned))
    return [tag("g", *texts, style=f"font-size: {lettering.size}px")]


def _axes(panel: Panel, x_scale: float, y_scale: float) -> list[Html]:
    width, height = panel.width * x_scale, panel.height * y_scale
    return [
        *(_text(text, x * x_scale, height + 10, css="axis") for x, text in panel.x_ticks),
        *(_text(text, -5, y * y_scale, css="axis end") for y, text in panel.y_ticks),
        _text(panel.x_title, width / 2, height + 26, css="axis"),
        _text(panel.y_title if height > 150 else panel.y_title.split()[0], -40, height / 2, True, css="axis"),
    ]


def _text(content: object, x: float, y: float, is_turned: bool = False, css: str = "") -> Html:
    return tag("text", content, css=css, transform=f"translate({x:.1f} {y:.1f})" + " rotate(-90)" * is_turned)
