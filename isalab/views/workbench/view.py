"""The workbench."""

from typing import Any

import ipywidgets
import pandas as pd
import traitlets
from markupsafe import Markup

from isalab.catalog.lookup import TargetLike, canonical_name
from isalab.errors import IsalabError, choice
from isalab.markup import block, macros
from isalab.views.base import Shown, State, View
from isalab.views.controls import Chips, NamedRows, reveal
from isalab.views.spelling import (
    Name,
)
from isalab.views.workbench.controls import News, SearchBox, TabStrip, target_menu
from isalab.views.workbench.links import Link, linked_settings, read_link
from isalab.views.workbench.panes import Pane
from isalab.views.workbench.query import Route
from isalab.views.workbench.routes import find_routes
from isalab.views.workbench.tabs import GROUPS, TABS

START = "Start"
_GROUP_OF = {START: ""} | {name: group for group in GROUPS for name in TABS if TABS[name].group == group}
_SUGGESTIONS = (
    "v_mfma_f32_16x16x32_bf16",
    "aux=17",
    "0x7e e4m3",
    "D3CD000A 0C1A0902 gfx942",
    "gfx1100 vs gfx1201",
)


class Workbench(View):
    """Has every view as a tab, with one choice of target, and a search box that finds the right tab.

    `.view` is the open tab's view, and `.frame` and `.code` are that view's. `.link` is its state as text.

    Args:
        target: The target or device that all tabs follow.
        tab: The tab to open, such as `"Layouts"`. `"Start"` lists them all.
        search: A mnemonic, an enum or its case, a number format, a device, hex, or a GEMM's shape.
        link: An address copied from `isalab app`. It takes the place of the other arguments.

    Example:
        >>> isalab.views.Workbench("MI300X", search="0x7e e4m3").tab
        'Numbers'
    """

    target = Name(canonical_name)
    tab = Name(lambda name: choice("tab", name, _GROUP_OF))
    search = traitlets.Unicode().tag(state=True)

    def __init__(
        self, target: TargetLike = "MI355X", tab: str = "Compare", search: str = "", *, link: str = ""
    ) -> None:
        super().__init__(target=target, tab=tab, search=search)
        self._panes: dict[str, Pane] = {}
        self._open: Pane | None = None
        self._routes: list[Route] = []
        self._reading: int | None = None  # The route that the open view shows, until the user moves on.
        self._is_to_route = False
        self._next_link = link
        self._box, self._targets, self._news = SearchBox(), target_menu(), News()
        self._readings = Chips("Try", {})
        self._tabs = TabStrip("Views", {name: name for name in _GROUP_OF})
        self._tabs.groups = _GROUP_OF
        self._first_page = NamedRows(html=block(self._guide()))
        self._stack = ipywidgets.VBox().add_class("isalab-stack")
        self._on_input(self._box, lambda entered: self._read(0, search=entered[0]), "entered")
        self._on_input(self._readings, self._on_reading)
        self._on_input(self._targets, lambda name: setattr(self, "target", name))
        for control in (self._tabs, self._first_page):
            self._on_input(control, lambda name: setattr(self, "tab", name))
        self.observe(self._on_setting, ["search", "target", "tab"])
        if search:
            self._reading, self._is_to_route = 0, True
        below = [self._news, self._first_page, self._stack]
        self._start([self._box, self._targets], [self._readings], [self._tabs], below=below)

    @property
    def view(self) -> View | None:
        """The open tab's view. It is None on the first page, or after a start on a bad target or tab."""
        return self._open.view if self._open else None

    @property
    def frame(self) -> pd.DataFrame:
        return self.view.frame if self.view and not self.error else pd.DataFrame()

    @property
    def code(self) -> str:
        return self.view.code if self.view and not self.error else ""

    @property
    def link(self) -> str:
        """The open tab and its settings, to put after the app's address or to give as `link`."""
        file, settings = linked_settings(self.view) if self.view else ("", {})
        return f"#{Link(self.tab, self.target, self.search, self._reading, file, settings)}"

    def _settings(self) -> State:
        return {"link": self.link}

    def _on_setting(self, change: Any) -> None:
        """A new search is read. So is the one on show, for a new target that it does not overrule."""
        if self._is_syncing:
            return
        if change.name == "search":
            self._reading = 0
        else:
            self._reading = None if change.name == "tab" else self._reading_for_new_target()
        self._is_to_route = self._reading is not None

    def _reading_for_new_target(self) -> int | None:
        if self._reading is None:
            return None
        shown = self._routes[self._reading]
        self._find_routes()
        # Such as "Layout on gfx942" and "Layout on gfx950".
        alike = [route.label.split(" on ")[0] == shown.label.split(" on ")[0] for route in self._routes]
        number = alike.index(True) if any(alike) else 0
        return number if self._routes and self._routes[number].target is None else None

    def _on_reading(self, chosen: int | str) -> None:
        if isinstance(chosen, str):
            self._read(0, search=chosen)
        else:
            self._read(chosen)

    def _read(self, reading: int, **state: Any) -> None:
        self._reading, self._is_to_route = reading, True
        self._update(**state)

    def _on_view_drawn(self, _: object) -> None:
        if not self._is_syncing and self._open:
            self._reading = None
            self._update(target=self._open.newly_picked_target() or self.target)

    def _open_link(self, link: str) -> None:
        self._next_link = link
        self._refresh()

    def _show(self) -> Shown:
        self._announce("")
        if self._next_link:
            self._take_link()
        if self._is_to_route:
            self._take_route()
        miss = self._find_routes()
        if self._reading not in range(len(self._routes)):
            self._reading = None
        found = [(number, route.label) for number, route in enumerate(self._routes)]
        self._readings.label = "Show" if found else "Try"
        self._readings.options = found or [(text, text) for text in _SUGGESTIONS]
        self._box.value, self._readings.value, self._first_page.value = self.search, self._reading, None
        self._targets.value = target = canonical_name(self.target)
        self._tabs.value = name = choice("tab", self.tab, _GROUP_OF)
        pane = self._open = None if name == START else self._panes.get(name) or self._build(name, {})
        if pane:
            pane.follow(target)
        reveal(not pane, self._first_page)
        for other in self._panes.values():
            reveal(other is pane, other.view)
        if miss:
            raise miss  # The open tab stays under it.
        notes = [pane and pane.note, self._reading is not None and self._routes[self._reading].note]
        return Shown(pd.DataFrame(), "", Markup().join(map(macros("parts").notice, filter(None, notes))))

    def _find_routes(self) -> IsalabError | None:
        try:
            self._routes = find_routes(self.search, canonical_name(self.target))
        except IsalabError as error:
            self._routes = []
            return error
        return None

    def _take_route(self) -> None:
        """The view is built anew, so that no earlier setting bends the answer."""
        self._is_to_route = False
        self._find_routes()
        if self._reading is not None and self._reading < len(self._routes):
            route = self._routes[self._reading]
            if route.target not in (None, self.target):
                self._announce(f"The target is now {route.target}.")
            self.tab, self.target = route.tab, route.target or self.target
            self._build(route.tab, route.state)

    def _take_link(self) -> None:
        address, self._next_link, self._is_to_route = self._next_link, "", False
        try:
            link = read_link(address)
            self.tab, self.target = choice("tab", link.tab, _GROUP_OF), canonical_name(link.target)
            self.search, self._reading = link.search, link.reading
            if self.tab == START:
                return
            if pane := self._panes.get(self.tab):
                pane.follow(self.target)
            if not pane or linked_settings(pane.view) != (link.file, link.settings):
                self._build(self.tab, link.arguments(TABS[self.tab].view), over_example=False)
        except Exception as error:  # A link can hold any value for any argument.
            self._announce(f"This link cannot be shown: {str(error)[:300]}")

    def _build(self, name: str, settings: State, over_example: bool = True) -> Pane:
        pane = Pane(TABS[name], canonical_name(self.target), settings, over_example=over_example)
        pane.view.observe(self._on_view_drawn, "_draws")
        old, self._panes[name] = self._panes.get(name), pane
        self._stack.children = [each.view for each in self._panes.values()]
        if old:
            old.view.close()
        return pane

    def _announce(self, news: str) -> None:
        self._news.value = block(macros("parts").notice(news)) if news else ""

    def _guide(self) -> Markup:
        return macros("workbench").first_page(GROUPS, TABS)

    def _static_body(self) -> Markup:
        above = macros("workbench").tabs(_GROUP_OF, self.tab) + Markup(self._news.value) + self._shown.body
        return above + (self.view._static_body() if self.view else self._guide())
