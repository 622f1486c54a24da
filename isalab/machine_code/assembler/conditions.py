"""Follows `.if` and its relatives through a run of lines."""

import operator
from collections.abc import Callable, Iterator

from isalab.machine_code.assembler.statements import Line, first_word
from isalab.machine_code.assembler.symbols import Symbols
from isalab.machine_code.assembler.tokens import STRING, Misread

BRANCHES = (".else", ".elseif", ".endif")
_SIGN_TESTS = {"": operator.ne, "ne": operator.ne, "eq": operator.eq} | {
    name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")
}
_OPPOSITES = {"ndef": "def", "notdef": "def", "nb": "b", "nc": "c", "nes": "eqs"}
OPENERS = frozenset(f".if{test}" for test in (*_SIGN_TESTS, *_OPPOSITES, *_OPPOSITES.values()))


class Conditions:
    """`point_at` is told the line that an error would belong to."""

    def __init__(self, symbols: Symbols, lines: Iterator[Line], point_at: Callable[[Line], None]) -> None:
        self._symbols, self._lines, self._point_at = symbols, lines, point_at
        self._open: list[tuple[Line, str]] = []  # Each `.if`, with the directive of its chosen branch.

    def follow(self, line: Line, word: str, rest: str) -> None:
        """Passes over the lines that are not to be assembled."""
        if word not in BRANCHES:
            while word != ".endif" and not self._holds(word, rest):
                word, rest = self._next_branch(line, word)
            self._open += [(line, word)] * (word != ".endif")
        elif self._open:
            opener, chosen = self._open.pop()
            _check_branch(chosen, word, rest)
            while word != ".endif":
                word, rest = self._next_branch(opener, word)
        else:
            raise Misread(f"{word} follows no .if", word)

    def require_closed(self) -> None:
        if self._open:
            raise self._unclosed(self._open[-1][0])

    def _unclosed(self, opener: Line) -> Misread:
        self._point_at(opener)
        return Misread("this condition has no .endif", ".if")

    def _holds(self, word: str, rest: str) -> bool:
        if word == ".else":
            return True
        test = word.partition("if")[2]
        if test in _SIGN_TESTS:
            return bool(_SIGN_TESTS[test](self._symbols.evaluate(rest), 0))
        if test in _OPPOSITES:
            return not self._holds(f".if{_OPPOSITES[test]}", rest)
        if test == "def":
            return self._symbols.is_defined(rest.strip('"'))
        if test == "b":
            return not rest
        if test == "c":
            left, _, right = rest.partition(",")
            return left.strip() == right.strip()
        if "".join(STRING.sub("s", rest).split()) != "s,s" or len(pair := STRING.findall(rest)) != 2:
            raise Misread("expected two strings in double quotes", rest)
        return bool(pair[0] == pair[1])

    def _next_branch(self, opener: Line, last: str) -> tuple[str, str]:
        depth = 0
        for line in self._lines:
            word, rest = first_word(line[1])
            if not depth and word in BRANCHES:
                self._point_at(line)
                _check_branch(last, word, rest)
                return word, rest
            depth += (word in OPENERS) - (word == ".endif")
        raise self._unclosed(opener)


def _check_branch(last: str, word: str, rest: str) -> None:
    if last == ".else" and word != ".endif":
        raise Misread(f"{word} cannot follow .else", word)
    if rest and word != ".elseif":
        hint = ": write .elseif" if word == ".else" and rest.startswith("if") else ""
        raise Misread(f"{word} takes nothing after it{hint}", rest)
