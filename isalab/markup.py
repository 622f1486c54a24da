"""Builds HTML in which text stays text: whatever is not `Html` gets escaped."""

from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd

from isalab.folders import widget_source


class Html(str):
    """Markup that is safe to insert as it is."""

    __slots__ = ()


def join(*parts: object) -> Html:
    return Html("".join([part if isinstance(part, Html) else escape(str(part)) for part in parts]))


def tag(name: str, *content: object, css: str = "", **attributes: object) -> Html:
    pairs = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    classes = f' class="{escape(css)}"' if css else ""
    return Html(f"<{name}{classes}{pairs}>{join(*content)}</{name}>")


def code(text: object) -> Html:
    return tag("code", text)


def aside(text: object) -> Html:
    """A second, quieter line."""
    return tag("small", text) if text else Html()


YES = tag("span", "✓", css="yes", title="yes")
NO = tag("span", "–", css="no", title="no")
UNKNOWN = tag("span", "?", css="unknown", title="unknown")


def plain(value: object) -> str:
    """A cell as text."""
    if value is None or value is pd.NA:
        return "unknown"
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return f"{value:,.1f}".removesuffix(".0")
    return f"{value:,}" if type(value) is int else str(value)


def cell(value: object) -> Html:
    if value is None or value is pd.NA:
        return UNKNOWN
    if isinstance(value, bool):
        return YES if value else NO
    return value if isinstance(value, Html) else join(plain(value))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], css: str = "") -> Html:
    """A table whose first column heads its rows. It scrolls when it is large."""
    head = tag("thead", tag("tr", *(tag("th", title, scope="col") for title in header))) if header else ""
    body = "".join(
        f'<tr><th scope="row">{cell(row[0])}</th><td>{"</td><td>".join(map(cell, row[1:]))}</td></tr>'
        for row in rows
    )
    return tag("div", tag("table", head, tag("tbody", Html(body)), css=css), css="scroll", tabindex=0)


def frame_table(frame: pd.DataFrame, css: str = "") -> Html:
    columns = [frame.index.tolist(), *(frame[name].tolist() for name in frame.columns)]
    return table([frame.index.name or "", *frame.columns], zip(*columns, strict=True), css)


def stylesheet(name: str = "isalab") -> Html:
    return tag("style", Html(widget_source(f"{name}.css")))


def block(*content: object) -> Html:
    # The two `_ignore` classes keep MathJax from reading a `$` in the text as a formula.
    return tag("div", *content, css="isalab tex2jax_ignore mathjax_ignore")


def page(*content: object) -> str:
    """A block that brings its own styles."""
    return str(join(stylesheet(), block(*content)))
