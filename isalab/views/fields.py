"""Text fields for numbers and paths, and menus that a view fills."""

import re
from collections.abc import Sequence
from typing import Any

import ipywidgets
import traitlets

from isalab.machine_code.bundled import isa_targets


def number_field(view: traitlets.HasTraits, name: str, label: str, digits: int = 7) -> ipywidgets.Text:
    """What is not a whole number reaches the trait as typed, so that its error can show inline."""
    field = ipywidgets.Text(
        description=label,
        continuous_update=False,
        layout={"width": f"{len(label) + digits + 5}ch"},
    )
    traitlets.dlink((view, name), (field, "value"), str)

    def take(change: Any) -> None:
        if change.new != str(getattr(view, name)):
            setattr(view, name, _parsed(change.new))
            field.value = str(getattr(view, name))

    field.observe(take, "value")
    return field


def _parsed(text: str) -> int | str:
    is_whole = re.fullmatch(r"\s*-?(\d{1,30}|\d{1,3}([,_ ]\d{3}){1,9})\s*", text)
    return int(re.sub(r"[,_\s]", "", text)) if is_whole else text


def offer(menu: ipywidgets.Dropdown, options: Sequence[tuple[str, object]], value: object) -> None:
    """Fills a menu and shows `value`, even one that is not among the options."""
    if value is not None and value not in (own for _, own in options):
        options = [(str(value), value), *options]
    if list(menu.options) != list(options):
        menu.options = options
    menu.value = value


def path_box(label: str, placeholder: str) -> ipywidgets.Text:
    layout = {"width": "480px"}
    return ipywidgets.Text(description=label, placeholder=placeholder, continuous_update=False, layout=layout)


def offer_targets(menu: ipywidgets.Dropdown, nothing: str, target: object) -> None:
    """The targets that have instruction tables, after the label for none, whose value is empty."""
    offer(menu, [(nothing, ""), *((name, name) for name in isa_targets())], target or "")


def typed_path(text: str) -> str:
    """Windows copies a path with quotes."""
    return text.strip().strip("\"'")
