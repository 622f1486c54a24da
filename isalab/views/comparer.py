"""The architecture comparer."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import ipywidgets
import traitlets
from markupsafe import Markup

from isalab.catalog.lookup import canonical_name, one_or_many
from isalab.catalog.search import search
from isalab.errors import IsalabError, choice
from isalab.frames import Row, frame_rows
from isalab.machine_code.bundled import IsaLike
from isalab.machine_code.isa import Isa
from isalab.markup import block, macros
from isalab.porting import deep_report, report
from isalab.porting.compare import compare, side_by_side
from isalab.porting.subjects import Subject
from isalab.sources.tensile_capabilities import RocmLike
from isalab.views.base import Shown, View
from isalab.views.comparer_details import bit_diagrams, examples, layout_pictures
from isalab.views.comparer_menus import rocm_options, target_picker
from isalab.views.controls import Chips, NamedRows, reveal
from isalab.views.layout_picture import LinkedPictures, drawn
from isalab.views.python_line import Code, call
from isalab.views.spelling import (
    canonical,
)

_OVERVIEW = "overview"
_SECTIONS = (_OVERVIEW, "hazards", "instructions", "encodings")
_OVERVIEW_TABLES = ("properties", "capabilities", "peaks", "rates", "cycles")


class Comparer(View):
    """Shows targets and devices side by side, and what changes in a port from one to the next.

    In the overview, `.frame` is the grid of capabilities, and `.tables` is the result of
    `isalab.side_by_side`. In the other sections, `.frame` is that table of `isalab.compare`.

    Args:
        targets: Targets, devices, or results of `isalab.read_isa`.
        differences_only: Leaves out the rows of the overview on which all agree.
        rocm: The ROCm version for Tensile's capabilities. The default is the latest.
        section: `"overview"`, `"hazards"`, `"instructions"` or `"encodings"`.
        step: Outside the overview, the port goes from `targets[step]` to the next.
        search: Words that the rows of such a section must hold.
        selected: A mnemonic or an encoding to draw for both targets.
        operand: The operand whose layout is drawn, if `selected` is a matrix instruction.

    Example:
        >>> view = isalab.views.Comparer(["MI300X", "MI355X"], section="hazards")
        >>> view.frame["hazard"].iloc[0]
        'FP8 flavour'
    """

    targets = traitlets.Any().tag(state=True)
    differences_only = traitlets.Bool().tag(state=True)
    rocm = traitlets.Any().tag(state=True)
    section = traitlets.Any().tag(state=True)
    step = traitlets.Int().tag(state=True)
    search = traitlets.Unicode().tag(state=True)
    selected = traitlets.Any().tag(state=True)
    operand = traitlets.Any().tag(state=True)

    def __init__(
        self,
        targets: Iterable[IsaLike] = ("MI300X", "MI355X"),
        *,
        differences_only: bool = True,
        rocm: RocmLike = None,
        section: str = _OVERVIEW,
        step: int = 0,
        search: str = "",
        selected: str | None = None,
        operand: str = "D",
    ) -> None:
        self._own_isas: dict[str, Isa] = {}
        super().__init__(
            targets=targets,
            differences_only=differences_only,
            rocm=rocm,
            section=section,
            step=step,
            search=search,
            selected=selected,
            operand=operand,
        )
        switch = ipywidgets.Checkbox(description="Differences only", indent=False, layout={"width": "auto"})
        self._overview_controls = [
            self._linked("differences_only", switch),
            self._linked("rocm", Chips("ROCm", rocm_options(rocm))),
        ]
        self._search = ipywidgets.Text(description="Search", placeholder="such as removed mfma")
        self._steps = Chips("Step", {})
        self._operands = Chips("Layout of", {name: name for name in "ABD"})
        self._rows, self._bits, self._pictures = NamedRows(), ipywidgets.HTML(), LinkedPictures()
        self._static = Markup()
        self._on_input(self._steps, lambda step: setattr(self, "step", step))
        # What was selected belongs to the table that it was in.
        self.observe(self._deselect, ["targets", "section", "step"])
        sections = self._sections = Chips("Show", {name: name.capitalize() for name in _SECTIONS})
        # A search that went along to the next section would hide its rows.
        self._on_input(sections, lambda name: self._update(section=name, search=""))
        self._start(
            [self._linked("targets", target_picker())],
            [sections, *self._overview_controls, self._linked("search", self._search)],
            [self._steps],
            below=[
                self._linked("selected", self._rows),
                self._bits,
                self._linked("operand", self._operands),
                self._pictures,
            ],
        )

    @traitlets.validate("targets")
    def _spell_targets(self, proposal: Any) -> list[str]:
        """The trait holds names, which the browser can show. What `read_isa` gave is kept by name."""
        names = []
        for side in one_or_many(proposal.value):
            if isinstance(side, Isa):
                side = self._keep(side)
            names.append(side if str(side) in self._own_isas else canonical(side, canonical_name))
        return list(dict.fromkeys(names))

    def _keep(self, isa: Isa) -> str:
        name = f"{isa.name} (file)"
        while self._own_isas.setdefault(name, isa) is not isa:
            name += "*"
        return name

    def _deselect(self, _: object) -> None:
        with self._syncing():
            self.selected = None

    def _show(self) -> Shown:
        self._steps.options, self._steps.value = [], None
        section = self._sections.value = choice("section", self.section, _SECTIONS)
        reveal(section == _OVERVIEW, *self._overview_controls)
        reveal(section != _OVERVIEW, self._search)
        reveal(section != _OVERVIEW and len(self.targets) > 2, self._steps)
        self.tables = side_by_side(self._sides(), rocm=self.rocm, differences_only=self.differences_only)
        if section != _OVERVIEW:
            return self._show_changes(section)
        self._clear()
        body = self.tables._html()
        if len(self.targets) == 2:
            pair = compare(*self._sides(), rocm=self.rocm)
            body = macros("comparer").headlines(report.title(pair._columns), pair._headlines()) + body
        return Shown(self.tables.capabilities, f"{self._report_code()}.capabilities", body)

    def _report_code(self) -> str:
        options = {"rocm": self.rocm, "differences_only": self.differences_only or None}
        return call("side_by_side", list(map(_as_argument, self._sides())), **options)

    def _python(self) -> Markup:
        """The overview shows several tables, of which `frame` is only one."""
        if self._sections.value != _OVERVIEW:
            return super()._python()
        return macros("parts").python_report(self._report_code(), _OVERVIEW_TABLES)

    def _sides(self) -> list[IsaLike]:
        return [self._own_isas.get(name, name) for name in self.targets]

    def _show_changes(self, section: str) -> Shown:
        pairs = list(pairwise(self._sides()))
        if not pairs:
            raise IsalabError(f"Pick a second target to see the {section} of a port.")
        step = min(max(self.step, 0), len(pairs) - 1)
        self._steps.options = [(at, " → ".join(pair)) for at, pair in enumerate(pairwise(self.targets))]
        self._steps.value = step
        a, b = map(Subject.named, pairs[step])
        lack = deep_report.missing_tables(a, b)
        if lack and section != "hazards":
            raise IsalabError(lack)
        frame = getattr(compare(*pairs[step]), section)
        line, total = f"{call('compare', *map(_as_argument, pairs[step]))}.{section}", len(frame)
        reach = frame.attrs.get("reach")
        if self.search.strip():
            frame, line = search(frame, self.search), f"isalab.search({line}, {self.search!r})"
        rows = frame_rows(frame)
        heading = f"{a.name} → {b.name}", _summary(section, rows, total)
        shown = rows if section == "hazards" else rows[: deep_report.MOST_ROWS]
        listed = section, *heading, shown, total - len(rows), self.search.strip(), reach
        self._rows.html = block(macros("comparer").section(*listed, pressable=True))
        self._static = macros("comparer").section(*listed, pressable=False) + self._drill_down(a, b, not lack)
        return Shown(frame, line, Markup())

    def _drill_down(self, a: Subject, b: Subject, has_tables: bool) -> Markup:
        shown = examples(str(self.selected).strip(), a, b) if self.selected and has_tables else []
        pictures = layout_pictures(shown, self.operand)
        bits = bit_diagrams(shown) if shown else Markup()
        html = drawn(pictures)
        self._bits.value = block(bits)
        self._pictures.content = {"html": str(html), "places": [each.places for each in pictures]}
        reveal(bool(pictures), self._operands, self._pictures)
        return bits + macros("parts").within("layouts", html)

    def _clear(self) -> None:
        self._rows.html, self._bits.value, self._static = "", "", Markup()
        reveal(False, self._operands, self._pictures)

    def _fail(self, error: IsalabError) -> None:
        self._clear()
        super()._fail(error)

    def _static_body(self) -> Markup:
        return self._shown.body + self._static


def _as_argument(side: IsaLike) -> object:
    """In the Python line, the user's own instruction set is called `isa`."""
    return Code("isa") if isinstance(side, Isa) else side


def _summary(section: str, rows: list[Row], total: int) -> str:
    if section == "hazards":
        return f"Changes that give no error: {total}. Press a mnemonic to draw it."
    cut = f" The first {deep_report.MOST_ROWS} are listed." * (len(rows) > deep_report.MOST_ROWS)
    return f"{deep_report.tally(rows)}.{cut} Press a name to draw it." if rows else ""
