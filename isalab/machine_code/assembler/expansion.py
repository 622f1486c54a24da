"""Carries out macros, repetitions, conditions and includes, and hands on the other statements."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from isalab.machine_code.assembler.conditions import BRANCHES, OPENERS, Conditions
from isalab.machine_code.assembler.macros import Dialect, Macro
from isalab.machine_code.assembler.statements import UNCLOSED, Line, Origin, first_word, split_lines
from isalab.machine_code.assembler.symbols import Symbols
from isalab.machine_code.assembler.tokens import NAME, Misread
from isalab.sources.text import open_source

# An expansion may make this many statements. Fewer of them may be new ones, which take the time.
MAX_STATEMENTS, MAX_NEW_STATEMENTS, NEW_PER_LINE = 1_000_000, 30_000, 10
MAX_CHARACTERS, MAX_DEPTH = 1 << 25, 20

_HEAD = re.compile(rf'(?:({NAME}|\d+|"[^"]*")\s*:(?!:)|({NAME})?)\s*')
_REPEATS = (".rept", ".rep", ".irp", ".irpc")
# The directives that open and close each kind of body.
_BODIES = dict.fromkeys(_REPEATS, (_REPEATS, (".endr",))) | {".macro": ((".macro",), (".endm", ".endmacro"))}
_VERBATIM = {
    ".amdgpu_metadata": ".end_amdgpu_metadata",
    ".amdgpu_pal_metadata": ".end_amdgpu_pal_metadata",
    ".amd_amdgpu_hsa_metadata": ".end_amd_amdgpu_hsa_metadata",
    ".amd_kernel_code_t": ".end_amd_kernel_code_t",
}


class Expansion:
    """`handle` gets each statement's first word and the rest; a label's first word is ":".

    Before that, `replay` gets its text, and says whether it has dealt with it.
    """

    def __init__(
        self,
        symbols: Symbols,
        folder: Path | None,
        replay: Callable[[str], bool],
        handle: Callable[[str, str], None],
    ) -> None:
        self._symbols, self._folder, self._replay, self._handle = symbols, folder, replay, handle
        self._macros: dict[str, Macro] = {}
        self._calls: Counter[str] = Counter()
        self._paths: set[Path] = set()
        self._dialect, self._has_ended = Dialect(symbols.evaluate), False
        self._left = Counter(statements=MAX_STATEMENTS, new=MAX_NEW_STATEMENTS, characters=MAX_CHARACTERS)
        self.line: Line = (1, "", None)
        self.caller: Origin | None = None
        self.outermost = 1  # The line of the source that is being carried out.

    @property
    def origin(self) -> Origin:
        return Origin(self.line[0], self.line[2], self.caller)

    def run(self, lines: list[Line]) -> None:
        self._left["new"] += NEW_PER_LINE * len(lines)
        self._run(lines, 0)

    def _run(self, lines: list[Line], depth: int, may_exit: bool = False) -> None:
        replay, remaining = self._replay, iter(lines)
        conditions = Conditions(self._symbols, remaining, self._point_at)
        for self.line in remaining:
            if not depth:
                self.outermost = self.line[0]
            if replay(text := self.line[1].strip()):
                continue
            self._spend("new", depth > 0)
            if text.endswith(UNCLOSED):
                raise Misread("this comment has no end", UNCLOSED)
            start = 0
            while (found := _HEAD.match(text, start)) and found[1]:
                self._handle(":", found[1].strip('"'))
                start = found.end()
            assert found
            head, rest = found[2] or "", text[found.end() :]
            if head in self._macros and not rest.startswith("="):
                self._call(self._macros[head], rest, depth)
            elif not head.startswith(".") or rest.startswith("="):
                if head or rest:
                    self._handle(head, rest)
            elif (word := head.lower()) in (".exitm", ".end"):
                if word == ".exitm" and not may_exit:
                    raise Misread(".exitm stands outside a macro", head, "macro")
                self._has_ended = word == ".end"
                return
            elif word in OPENERS or word in BRANCHES:
                conditions.follow(self.line, word, rest)
            else:
                self._directive(word, rest, remaining, depth)
            if self._has_ended:
                return
        conditions.require_closed()

    def _point_at(self, line: Line) -> None:
        self.line = line

    def _directive(self, word: str, rest: str, lines: Iterator[Line], depth: int) -> None:
        if word == ".macro":
            macro = Macro.defined(rest, self._body(lines, *_BODIES[word]))
            if self._macros.setdefault(macro.name, macro) is not macro:
                raise Misread(f"the macro {macro.name} is already defined", macro.name, "macro")
            self._handle(word, macro.name)
        elif word in _REPEATS:
            self._repeat(word, rest, self._body(lines, *_BODIES[word]), depth)
        elif word in _VERBATIM:
            self._handle(word, "\n".join(text for _, text, _ in self._body(lines, (), (_VERBATIM[word],))))
        elif word == ".include":
            self._expand(self._included(rest.strip('"')), depth, may_exit=False)
        elif word == ".purgem":
            if not self._macros.pop(rest, None):
                raise Misread(f"there is no macro {rest}", rest, "macro")
        elif word in (".altmacro", ".noaltmacro"):
            self._dialect.is_alternate = word == ".altmacro"
        else:
            self._handle(word, rest)

    def _body(self, lines: Iterator[Line], openers: tuple[str, ...], closers: tuple[str, ...]) -> list[Line]:
        body, depth = list[Line](), 1
        for line in lines:
            word = first_word(line[1])[0]
            if not (depth := depth + (word in openers) - (word in closers)):
                return body
            body.append(line)
        raise Misread(f"this has no {closers[0]}", first_word(self.line[1])[0])

    def _call(self, macro: Macro, text: str, depth: int) -> None:
        counts = {"@": str(self._calls.total()), "+": str(self._calls[macro.name])}
        self._calls[macro.name] += 1
        self._expand(self._filled(macro.body, macro.bind(text, self._dialect) | counts), depth)

    def _repeat(self, word: str, rest: str, body: list[Line], depth: int) -> None:
        if word in (".rept", ".rep"):
            if (count := self._symbols.evaluate(rest)) < 0:
                raise Misread("a count cannot be negative", rest, "range")
            self._spend("statements", count * len(body), only_checks=True)
            if not any("\\+" in text for _, text, _ in body):
                return self._expand(body * count if body else [], depth)
            rounds = [{"+": str(index)} for index in range(count)]
        else:
            name, comma, listed = (part.strip() for part in rest.partition(","))
            if not comma:
                raise Misread(f"expected a name, a comma and values, as in {word} n, 1", rest)
            values = self._dialect.arguments(listed) if word == ".irp" else list(listed.strip('"'))
            while values and not values[-1]:
                values.pop()
            spell, calls = self._dialect.spell if word == ".irp" else str, str(self._calls.total())
            rounds = [{name: spell(value), "+": str(index), "@": calls} for index, value in enumerate(values)]
        return self._expand([line for values in rounds for line in self._filled(body, values)], depth)

    def _filled(self, body: list[Line], values: dict[str, str]) -> list[Line]:
        self._spend("characters", self._dialect.most_characters(body, values))
        return self._dialect.substituted(body, values)

    def _included(self, name: str) -> list[Line]:
        """Only from the source's own folder and below, so that another's file reads nothing private."""
        if self._folder is None:
            raise Misread("text has no folder to include from: give the path of its file", name, "include")
        path = (self._folder / name).resolve()
        if not path.is_relative_to(self._folder.resolve()) or not path.is_file():
            raise Misread(f"there is no {name} in the source's folder or below it", name, "include")
        lines = split_lines(open_source(path).text, name)
        self._left["new"] += NEW_PER_LINE * len(lines) * (path not in self._paths)
        self._paths.add(path)
        return lines

    def _expand(self, lines: list[Line], depth: int, may_exit: bool = True) -> None:
        if depth >= MAX_DEPTH:
            raise Misread(f"macros and includes are nested past the limit of {MAX_DEPTH}", "", "limit")
        self._spend("statements", len(lines))
        line, caller = self.line, self.caller
        self.caller = self.origin
        self._run(lines, depth + 1, may_exit)
        self.line, self.caller = line, caller

    def _spend(self, what: str, amount: int, only_checks: bool = False) -> None:
        if amount > self._left[what]:
            limit = {
                "statements": f"{MAX_STATEMENTS:,} statements",
                "new": f"{MAX_NEW_STATEMENTS:,} new statements, plus {NEW_PER_LINE} per line of the source",
                "characters": f"{MAX_CHARACTERS:,} characters",
            }
            raise Misread(f"the expansion passes the limit of {limit[what]}", "", "limit")
        self._left[what] -= 0 if only_checks else amount
