"""The browser for formats, intrinsics and the other bundled tables."""

from functools import cache
from typing import Any

import ipywidgets
import pandas as pd
import traitlets
from markupsafe import Markup

import isalab
from isalab.catalog.lookup import TargetLike
from isalab.catalog.search import search
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError, choice
from isalab.markup import block, macros
from isalab.throughput.sizes import whole_number
from isalab.views.base import Shown, View
from isalab.views.controls import Chips, NamedRows, reveal
from isalab.views.python_line import call
from isalab.views.spelling import (
    OptionalName,
    target_name,
)
from isalab.words import plain

# The function behind each table, and the column that its filter looks at.
TABLES = {
    "formats": "kind",
    "operand_types": "kind",
    "intrinsics": "kind",
    "matrix_instructions": "dtype",
    "enums": "dialect",
    "capability_notes": "group",
    "targets": "vendor",
    "devices": "vendor",
}
TAKES_TARGET = ("intrinsics", "matrix_instructions")
_PAGE_SIZES = (10, 25, 100)
_STATIC_COLUMNS = 10  # What fits a printed page.


class CatalogBrowser(View):
    """Shows one of the bundled tables, with a search box and filters.

    `.frame` has the matching rows of all pages.

    Args:
        table: `"formats"`, `"operand_types"`, `"intrinsics"`, `"matrix_instructions"`, `"enums"`,
            `"capability_notes"`, `"targets"` or `"devices"`.
        search: Words that each row must hold, as for `isalab.search`.
        kind: Keeps one group of rows, such as a vendor or a type.
        target: Keeps the intrinsics or the matrix instructions of this target.
        sort: A column to sort by. With `-` before it, the largest come first.
        page_size: The rows on a page.
        page: The page to show, from 1.

    Example:
        >>> isalab.views.CatalogBrowser("devices", "cdna3", sort="-memory_gb").frame.index[0]
        'MI325X'
    """

    table = traitlets.Any().tag(state=True)
    search = traitlets.Unicode().tag(state=True)
    kind = traitlets.Any().tag(state=True)
    target = OptionalName(target_name)
    sort = traitlets.Unicode().tag(state=True)
    page_size = traitlets.Any().tag(state=True)
    page = traitlets.Any().tag(state=True)

    def __init__(
        self,
        table: str = "intrinsics",
        search: str = "",
        *,
        kind: str | None = None,
        target: TargetLike | None = None,
        sort: str = "",
        page_size: int = 10,
        page: int = 1,
    ) -> None:
        super().__init__(
            table=table, search=search, kind=kind, target=target, sort=sort, page_size=page_size, page=page
        )
        box = ipywidgets.Text(description="Search", placeholder="such as f16 16x16")
        self._target_names = list(filter(_has_matrix, all_targets()))
        options = [("all", ""), *((name, name) for name in self._target_names)]
        self._targets = ipywidgets.Dropdown(description="Target", options=options, layout={"width": "170px"})
        self._kinds, self._pages, self._grid = Chips("Only", {}), Chips("Page", {}), NamedRows()
        self._static = Markup()
        self._on_input(self._targets, lambda target: setattr(self, "target", target or None))
        self._on_input(self._grid, self._on_heading)
        tables = Chips("Table", {name: name.replace("_", " ") for name in TABLES})
        sizes = self._linked("page_size", Chips("Rows", {size: str(size) for size in _PAGE_SIZES}))
        self._paging = ipywidgets.Box([sizes, self._linked("page", self._pages)]).add_class("isalab-controls")
        self.observe(self._on_other_rows, ["table", "search", "kind", "target", "sort", "page_size"])
        self._start(
            [self._linked("table", tables)],
            [self._linked("search", box), self._targets, self._linked("kind", self._kinds)],
            below=[self._grid, self._paging],
        )

    def _on_other_rows(self, change: Any) -> None:
        with self._syncing():
            self.page = 1
            if change.name == "table":
                self.kind, self.sort = None, ""

    def _on_heading(self, column: str) -> None:
        self.sort = {column: f"-{column}", f"-{column}": ""}.get(self.sort, column)

    def _show(self) -> Shown:
        self._grid.value, self._kinds.options = None, []
        self._targets.value = self.target if self.target in self._target_names else ""
        name = choice("table", self.table, TABLES)
        reveal(name in TAKES_TARGET, self._targets)
        target = self.target if name in TAKES_TARGET else None
        frame, line = whole_table(name, target), call(name, *[target] * bool(target))
        column, total = TABLES[name], len(frame)
        kinds = frame[column].dropna().unique().tolist()
        self._kinds.options = [(None, "all"), *((kind, kind) for kind in kinds)]
        if self.kind is not None:
            kind = choice(column, self.kind, kinds)
            frame, line = frame[frame[column] == kind], f"{line}.query({f'{column} == {kind!r}'!r})"
        if self.search.strip():
            frame, line = search(frame, self.search), f"isalab.search({line}, {self.search!r})"
        if self.sort:
            columns = [str(each) for each in (frame.index.name, *frame.columns) if each]
            by = choice("column", self.sort.lstrip("-"), columns)
            is_rising = not self.sort.startswith("-")
            frame = frame.sort_values(by, ascending=is_rising, kind="stable")
            line += f".sort_values({by!r}, ascending={is_rising}, kind='stable')"
        self._show_page(frame)
        return Shown(frame, line, macros("catalog_browser").count(len(frame), total))

    def _show_page(self, frame: pd.DataFrame) -> None:
        size = whole_number("page_size", self.page_size)
        last = max(1, -(-len(frame) // size))
        self.page = page = min(whole_number("page", self.page), last)
        near = {1, last, *range(max(1, page - 2), min(last, page + 2) + 1)}
        self._pages.options = [(number, str(number)) for number in sorted(near)]
        columns = _columns(frame, slice((page - 1) * size, page * size))
        parts = macros("catalog_browser")
        self._grid.html = block(parts.grid(columns, self.sort))
        self._static = parts.static(dict(list(columns.items())[:_STATIC_COLUMNS]), page, last)
        reveal(len(frame), self._grid)
        reveal(len(frame) > _PAGE_SIZES[0], self._paging)

    def _fail(self, error: IsalabError) -> None:
        reveal(False, self._grid, self._paging)
        self._static = Markup()
        super()._fail(error)

    def _static_body(self) -> Markup:
        return self._shown.body + self._static


@cache
def whole_table(name: str, target: str | None = None) -> pd.DataFrame:
    """Shared between callers, so not to be changed."""
    table: pd.DataFrame = getattr(isalab, name)(*[target] * bool(target))
    return table


def _has_matrix(target: str) -> bool:
    return all_targets()[target].architecture.matrix_engine != "none"


def _columns(frame: pd.DataFrame, rows: slice) -> dict[object, list[object]]:
    """The cells of those rows, by heading, without the columns that are empty throughout."""
    flat = frame.reset_index(drop=frame.index.name is None)
    return {
        name: [_cell(name, cell) for cell in column.iloc[rows].tolist()]
        for name, column in flat.items()
        if column.notna().any()
    }


def _cell(column: object, value: object) -> object:
    if isinstance(value, bool):
        return value
    if value is pd.NA or isinstance(value, tuple):
        return "" if value is pd.NA else plain(value)
    return f"{value:#06x}" if column == "value" else str(value)  # Enum values are read by the hex digit.
