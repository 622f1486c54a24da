"""What all views share: state in traits, a body that follows it, and errors shown inline."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ipywidgets
import pandas as pd
import traitlets
from IPython.display import display
from markupsafe import Markup

from isalab.errors import IsalabError
from isalab.markup import block, macros, standalone, stylesheet
from isalab.views.saved_copy import SavedCopy

State = dict[str, Any]


@dataclass(frozen=True)
class Shown:
    frame: pd.DataFrame
    code: str
    body: Markup


class View(ipywidgets.VBox):  # type: ignore[misc]
    """A subclass tags its traits with `state=True`, calls `_start`, and implements `_show`."""

    _draws = traitlets.Int()  # Counts up once the view has followed a change.

    def __init__(self, **state: Any) -> None:
        super().__init__(**state)
        self.add_class("isalab-view").add_class(f"isalab-{type(self).__name__}")
        self.error: str | None = None
        self._shown = Shown(pd.DataFrame(), "", Markup())
        self._body = ipywidgets.HTML()
        self._footer = ipywidgets.HTML()
        self._is_syncing = False
        self._copy: SavedCopy | None = None

    @property
    def frame(self) -> pd.DataFrame:
        """What the view shows. It is empty while there is an `error`."""
        return self._shown.frame.copy()

    @property
    def code(self) -> str:
        """A Python expression for `frame`."""
        return self._shown.code

    def _show(self) -> Shown:
        raise NotImplementedError

    def _settings(self) -> State:
        """The constructor's arguments for a view that shows the same."""
        return {name: getattr(self, name) for name in self.trait_names(state=True)}

    def close(self) -> None:
        """Frees its controls too, which ipywidgets would keep for the life of the kernel."""
        for part in (*self.children, self.layout):
            _close_all(part)
        super().close()

    def _start(self, *rows: Iterable[ipywidgets.Widget], below: Iterable[ipywidgets.Widget] = ()) -> None:
        styles = ipywidgets.HTML(stylesheet(), layout={"display": "none"})
        controls = [ipywidgets.Box(list(row)).add_class("isalab-controls") for row in rows]
        self.children = [styles, *controls, self._body, *below, self._footer]
        self.observe(self._refresh, self.trait_names(state=True))
        self._refresh()

    def _refresh(self, _: object = None) -> None:
        if self._is_syncing:
            return
        try:
            with self._syncing():
                self._display(self._show())
        except IsalabError as error:
            self._fail(error)
        self._draws += 1

    def _update(self, **state: Any) -> None:
        """Sets several traits, and draws once."""
        with self._syncing():
            for name, value in state.items():
                setattr(self, name, value)
        self._refresh()

    def _follow(self, **state: Any) -> None:
        """Takes a change of target from outside, as it would from its own controls."""
        self._update(**state)

    def _display(self, shown: Shown) -> None:
        self._shown, self.error = shown, None
        self._body.value = block(shown.body)
        self._footer.value = block(self._python()) if shown.code else ""

    def _python(self) -> Markup:
        return macros("parts").python(self.code)

    def _fail(self, error: IsalabError) -> None:
        self._display(Shown(pd.DataFrame(), "", macros("ui").error(error)))
        self.error = str(error)

    @contextmanager
    def _syncing(self) -> Iterator[None]:
        """While the view sets its own controls and traits, their changes are not the user's."""
        was_syncing, self._is_syncing = self._is_syncing, True
        try:
            yield
        finally:
            self._is_syncing = was_syncing

    def _linked(self, name: str, control: ipywidgets.Widget) -> ipywidgets.Widget:
        traitlets.link((self, name), (control, "value"))
        return control

    def _on_input(
        self, control: ipywidgets.Widget, take: Callable[[Any], None], trait: str = "value"
    ) -> None:
        """Calls `take` with what the user enters, and not with what the view itself sets."""
        control.observe(lambda change: None if self._is_syncing else take(change.new), trait)

    def _static_body(self) -> Markup:
        return self._shown.body

    def _ipython_display_(self) -> None:
        self.add_class(f"isalab-live-{self.model_id}")
        display(super()._repr_mimebundle_() | {"text/plain": ""}, raw=True)
        if not self._copy:
            self._copy = SavedCopy(self.model_id, lambda: (self._static_body(), self.error or self.code))
            self.observe(self._copy.update, "_draws")
        self._copy.display()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": standalone(self._static_body()), "text/plain": self.error or self.code}


def _close_all(widget: ipywidgets.Widget) -> None:
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", 0), getattr(widget, "style", 0)):
        if isinstance(part, ipywidgets.Widget):
            _close_all(part)
    widget.close()
