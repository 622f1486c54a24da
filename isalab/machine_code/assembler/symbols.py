"""The symbols and labels of one source."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from isalab.machine_code.assembler.expressions import apply, parse_list
from isalab.machine_code.assembler.tokens import Misread
from isalab.machine_code.codecs.control_words import VERSION_SYMBOLS
from isalab.machine_code.items import Expression

# How often one symbol's value may be worked out from another's: so often, and some more for each use of one.
MAX_STEPS, STEPS_PER_USE = 200_000, 5


class Place(NamedTuple):
    """A plain number has no section."""

    section: str | None
    offset: int


class Unresolved(Exception):
    """Only a linker could give this value: that of the symbol `name`, or else of an address."""

    def __init__(self, name: str = "") -> None:
        super().__init__(name or "an address")
        self.is_address = not name


class Symbols:
    """An expression that waits for a symbol holds its *key*, which stays with that definition of it."""

    def __init__(
        self,
        here: Callable[[], Place] = lambda: Place(".text", 0),
        functions: Mapping[str, Callable[..., int]] | None = None,
    ) -> None:
        self.values: dict[str, Expression] = dict(VERSION_SYMBOLS)
        self.labels: dict[str, Place] = {}
        self.lookups = 0  # What was read while this stood still holds whatever is defined later.
        self._here, self._functions = here, functions or {}
        self._numeric: Counter[str] = Counter()
        self._keys: dict[str, str] = {}  # Where that is not the name.
        self._awaited: set[str] = set()
        self._definitions: dict[str, Expression] = {}  # By key.
        self._steps = 0

    def __contains__(self, name: str) -> bool:
        return name in self.values or name in self.labels

    def is_defined(self, name: str) -> bool:
        """As `.ifdef` has it: one that is set to an undefined symbol is not."""
        try:
            self.resolve(self.values.get(name, name))
        except Unresolved as error:
            return error.is_address
        return True

    def lookup(self, name: Expression) -> Expression:
        self.lookups += 1
        value = self.values.get(name) if isinstance(name, str) else name
        if isinstance(value, int):
            return value
        if value is not None:
            with suppress(Unresolved):
                return self._resolve(value, {}, {}).offset
        if not isinstance(name, str):
            return name
        if name == ".":
            place = self._here()
            self.labels[f"{place}"] = place
            return f"{place}"
        if name[:-1].isdigit() and name[-1] in "bf":
            number = name[:-1].lstrip("0") or "0"
            return f"{number}#{self._numeric[number] + (name[-1] == 'f')}"
        self._awaited.add(key := self._keys.get(name, name))
        return key

    def define(self, name: str, value: Expression) -> None:
        if name in self.labels:
            raise Misread(f"{name} is already a label", name, "symbol")
        key = self._keys.get(name, name)
        if key in self._awaited and key in self._definitions:
            key = self._keys[name] = f"{name}#{len(self._definitions)}"
        self.values[name] = self._definitions[key] = value

    def label(self, name: str) -> None:
        """Numeric ones may repeat: `1b` is the last `1:`, and `1f` the next."""
        if name.isdigit():
            self._numeric[name := name.lstrip("0") or "0"] += 1
            name = f"{name}#{self._numeric[name]}"
        if name in self:
            raise Misread(f"{name} is already defined", name, "symbol")
        self.labels[name] = self._here()

    def resolve(self, expression: Expression) -> Place:
        """Raises Unresolved."""
        return self._resolve(expression, self.labels, {})

    def evaluate(self, text: str) -> int:
        return self.known(parse_list(text, self.lookup, 1)[0], text)

    def known(self, expression: Expression, text: str, within: str | None = None) -> int:
        """The value of something that cannot wait. It may be a place in the section `within`."""
        try:
            section, offset = self.resolve(expression)
            if section not in (None, within):
                raise Unresolved
        except Unresolved as error:
            if error.is_address:
                raise Misread("this is an address, and a number is needed", text, "symbol") from None
            message = f"{error} has no value at this point: define it above, as with .set {error}, 1"
            raise Misread(message, str(error) if str(error) in text else text, "symbol") from None
        return offset

    def number(self, expression: Expression) -> int:
        section, offset = self.resolve(expression)
        if section:
            raise Unresolved
        return offset

    def number_if_known(self, expression: Expression) -> int | None:
        try:
            return self.number(expression)
        except (Unresolved, Misread, RecursionError):
            return None

    def _resolve(
        self, expression: Expression, labels: dict[str, Place], seen: dict[str, Place | None]
    ) -> Place:
        if isinstance(expression, int):
            return Place(None, expression)
        if isinstance(expression, str):
            if expression in self._definitions and expression not in seen:
                self._steps += 1
                if self._steps > MAX_STEPS + STEPS_PER_USE * self.lookups:
                    raise Misread("symbols are defined through one another past the limit", "", "limit")
                seen[expression] = None  # Until it is known, so that a circle ends.
                seen[expression] = self._resolve(self._definitions[expression], labels, seen)
            if place := seen.get(expression) or labels.get(expression):
                return place
            symbol = expression.partition("#")[0]
            if expression in seen:
                raise Misread(f"{symbol} is defined through itself", symbol, "symbol")
            raise Unresolved(symbol)
        name, *arguments = expression
        sections, offsets = zip(*(self._resolve(own, labels, seen) for own in arguments), strict=True)
        value = self._functions.get(str(name), partial(apply, str(name)))(*offsets)
        placed = [section for section in sections if section]
        is_distance = name == "-" and len(placed) == 2 and placed[0] == placed[1]
        is_moved = len(placed) == 1 and (name == "+" or (name == "-" and sections[1:] == (None,)))
        if not isinstance(value, int) or (placed and not (is_distance or is_moved)):
            raise Unresolved("" if placed else f"{name}()")
        return Place(placed[0] if is_moved else None, value)
