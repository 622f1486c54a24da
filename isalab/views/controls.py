"""The small controls that views are built from. Their JavaScript is in `widgets/`."""

from collections.abc import Iterable, Mapping
from typing import Any

import anywidget
import ipywidgets
import traitlets

from isalab.folders import widget_source


def script(name: str) -> str:
    """One of the scripts in `widgets/`, after the functions that they share."""
    return widget_source("prelude.js") + widget_source(name)


def reveal(is_shown: object, *controls: ipywidgets.Widget) -> None:
    for control in controls:
        control.layout.display = None if is_shown else "none"


class Chips(anywidget.AnyWidget):
    """A row of buttons. With `multiple`, `value` is the list of those pressed; else it is the one."""

    _esm = script("chips.js")
    label = traitlets.Unicode().tag(sync=True)
    options = traitlets.List[Any]().tag(sync=True)
    multiple = traitlets.Bool().tag(sync=True)
    value = traitlets.Any(None).tag(sync=True)

    def __init__(self, label: str, options: Mapping[Any, str], *, multiple: bool = False) -> None:
        super().__init__(label=label, options=list(options.items()), multiple=multiple)


class NamedRows(anywidget.AnyWidget):
    """Shows `html`. `value` is the `data-name` of the button in it that is pressed."""

    _esm = script("named_rows.js")
    html = traitlets.Unicode().tag(sync=True)
    value = traitlets.Any(None).tag(sync=True)


class Picker(anywidget.AnyWidget):
    """An ordered choice of names from a long, grouped list."""

    _esm = script("picker.js")
    label = traitlets.Unicode().tag(sync=True)
    groups = traitlets.List[Any]().tag(sync=True)
    presets = traitlets.Dict().tag(sync=True)
    value = traitlets.List[Any]().tag(sync=True)

    def __init__(
        self, label: str, groups: Mapping[str, Iterable[str]], presets: Mapping[str, list[str]]
    ) -> None:
        listed = [[heading, list(names)] for heading, names in groups.items()]
        super().__init__(label=label, groups=[group for group in listed if group[1]], presets=dict(presets))


class BitStrip(anywidget.AnyWidget):
    """Bits that flip on a click. It holds positions, because JavaScript's numbers lose 64-bit values."""

    _esm = script("bits.js")
    bits = traitlets.List[Any]().tag(sync=True)  # [position, name or None if it is not valid]
    set_bits = traitlets.List[int]().tag(sync=True)
