"""Text fields for a view's numbers."""

import re

import ipywidgets
import traitlets


def number_field(view: traitlets.HasTraits, name: str, label: str, digits: int = 7) -> ipywidgets.Text:
    """What is not a whole number reaches the trait as typed, so that its error can show inline."""
    field = ipywidgets.Text(
        description=label,
        continuous_update=False,
        layout={"width": f"{len(label) + digits + 5}ch"},
    )
    traitlets.link((view, name), (field, "value"), transform=(str, _parsed))
    return field


def _parsed(text: str) -> int | str:
    is_whole = re.fullmatch(r"\s*-?(\d{1,30}|\d{1,3}([,_ ]\d{3}){1,9})\s*", text)
    return int(re.sub(r"[,_\s]", "", text)) if is_whole else text
