"""The enum inspector."""

from functools import partial
from typing import Any

import ipywidgets
import traitlets

from isalab.catalog.bits import set_bits
from isalab.catalog.cache_policy import ACCESSES, cache_policies, policy_enum_names
from isalab.catalog.enums import Enum, bundled_definitions, find_definition
from isalab.frames import frame_rows
from isalab.markup import macros
from isalab.sources.enum_files import read_enum_definitions
from isalab.sources.paths import PathLike
from isalab.views.base import Shown, View
from isalab.views.controls import BitStrip, Chips, reveal
from isalab.views.python_line import call


class EnumInspector(View):
    """Shows one value of an enum as bits, number and text. A cache policy is read on every generation.

    `.frame` has the enum's cases. For a cache policy it is that of `isalab.cache_policies`.

    Args:
        enum: The name of an enum. The default is `"Gfx942CachePolicy"`, or the first one in `source`.
        value: A number, or text such as `"sc0|sc1"`.
        access: For a cache policy: `"load"`, `"store"` or `"atomic"`.
        source: A file to read the enums from, as for `isalab.enum`.

    Example:
        >>> isalab.views.EnumInspector("Gfx942CachePolicy", "sc0|sc1").value
        17
    """

    enum = traitlets.Any().tag(state=True)
    value = traitlets.Any().tag(state=True)
    access = traitlets.Any().tag(state=True)

    def __init__(
        self,
        enum: str | None = None,
        value: int | str | None = None,
        *,
        access: str | None = None,
        source: PathLike | None = None,
    ) -> None:
        if enum is None and source is None:
            enum, value = "Gfx942CachePolicy", 17 if value is None else value
        super().__init__(enum=enum, value=value, access=access or default_access(enum))
        self._source = None if source is None else str(source)
        self._definitions = () if source else bundled_definitions()
        self._chooser = ipywidgets.Dropdown(description="Enum", layout={"width": "300px"})
        self._number = ipywidgets.Text(
            description="Number", continuous_update=False, layout={"width": "190px"}
        )
        self._text = ipywidgets.Text(
            description="Text", continuous_update=False, layout={"flex": "1 1 260px"}
        )
        self._cases = ipywidgets.Dropdown(description="Case", layout={"width": "440px"})
        self._strip = BitStrip()
        self._access = self._linked("access", Chips("Access", {name: name for name in ACCESSES}))
        self._on_input(self._chooser, self._on_enum)
        for control in (self._number, self._text, self._cases):
            self._on_input(control, partial(setattr, self, "value"))
        self._on_input(
            self._strip, lambda ones: setattr(self, "value", sum(1 << bit for bit in ones)), "set_bits"
        )
        self._start([self._chooser, self._number, self._text], [self._strip, self._cases], [self._access])

    def _on_enum(self, name: str) -> None:
        """Keeps the number, since comparing readings is the point. If the enum lacks it, the view says so."""
        with self._syncing():
            self.enum = name
            if "atomic" in (default_access(name), self.access):
                self.access = default_access(name)
        self._refresh()

    def _show(self) -> Shown:
        if not self._definitions and self._source:
            self._definitions = tuple(read_enum_definitions(self._source))
        self._chooser.options = [definition.name for definition in self._definitions]
        # Until the value has been read, it stands as typed, in the field that suits it.
        typed = "" if self.value is None else str(self.value)
        self._number.value, self._text.value = ("", typed) if typed[:1].isalpha() else (typed, "")
        found = Enum(find_definition(self.enum, self._definitions) if self.enum else self._definitions[0])
        cases = found.cases
        rows = frame_rows(cases)
        is_policy = self._source is None and found.name in policy_enum_names()
        self.enum = self._chooser.value = found.name
        reveal(found.kind == "bit", self._strip)
        reveal(found.kind == "int", self._cases)
        reveal(is_policy, self._access)
        self._cases.options = [(row["case"], row["value"]) for row in rows if found.kind == "int"]
        self._cases.value = None
        self._show_bits(found, 0)
        first_value = rows[0]["value"] if rows else 0
        self.value = value = found.read(first_value if self.value is None else self.value)
        self._show_bits(found, value)
        self._number.value, self._text.value = str(value), ""
        text = self._text.value = found.format(value)
        unsigned = value % 2**found.width
        parts = macros("enum_inspector")
        result = parts.result(unsigned, text, found.summary)
        if is_policy:
            generations = cache_policies(unsigned, self.access)
            body = result + parts.generations(frame_rows(generations.reset_index()))
            return Shown(generations, call("cache_policies", unsigned, self.access), body)
        if found.kind == "int":
            self._cases.value = value
        body = result + parts.cases([(row, _holds(row, unsigned)) for row in rows])
        return Shown(cases, call("enum", found.name, source=self._source) + ".cases", body)

    def _show_bits(self, found: Enum, value: int) -> None:
        if found.kind == "bit":
            names = found.bit_names()
            ones = set_bits(value % 2**found.width)
            # A few stray bits get a cell, so that a click can clear them.
            positions = {*names, *range(min(max(names, default=0), 5)), *ones[:16]}
            self._strip.bits = [[bit, names.get(bit)] for bit in sorted(positions, reverse=True)]
            self._strip.set_bits = ones


def default_access(enum: object) -> str:
    return "atomic" if "atomic" in str(enum).lower() else "load"


def _holds(case: dict[str, Any], value: int) -> bool:
    is_flag = case["kind"] == "bit" and case["value"]
    return bool((value & case["value"] if is_flag else value) == case["value"])
