"""A macro's parameters, and the arguments of a call."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from isalab.machine_code.assembler.statements import Line
from isalab.machine_code.assembler.tokens import NAME, Misread

_PIECE = re.compile(r'"(?:\\.|[^"\\])*+"?|\'\\?.\'|\s+|[\w.$]+|.')
# After .altmacro, an argument may be a <string>, and a parameter needs no backslash.
_ALTERNATE_PIECE = re.compile(rf"(?:^|(?<=[,=>]))\s*<(?:!.|[^>!])*+>?|{_PIECE.pattern}")
_ALTERNATE_REFERENCE = re.compile(r"\\(\(\)|[@+])|\\?([\w.$]+)&?")
_VALUE = re.compile(r"(\w{1,99}=)?%")
_OPERATORS = frozenset("+-~/*=|^&!<>.")
_REFERENCE = re.compile(r"\\(\(\)|[@+]|[\w.$]+)")
_NAMED = re.compile(rf"({NAME})\s*=(?!=)\s*(.*)", re.DOTALL)
_PARAMETER = re.compile(rf"({NAME})(?::(req|vararg))?(?:=(.*))?")


@dataclass(frozen=True)
class Macro:
    name: str
    defaults: dict[str, str | None]  # None where an argument is required.
    takes_rest: bool
    body: list[Line]

    @classmethod
    def defined(cls, header: str, body: list[Line]) -> "Macro":
        if not (found := re.match(rf"({NAME})\s*,?(.*)", header)):
            raise Misread("a macro needs a name", header)
        defaults: dict[str, str | None] = {}
        kind = None
        for text in filter(None, split_arguments(re.sub(r"\s?:\s*(?=req|vararg)", ":", found[2]))):
            if not (parameter := _PARAMETER.fullmatch(text)) or parameter[1] in defaults:
                raise Misread(f"{text} is no new parameter", text)
            name, kind, default = parameter.groups()
            defaults[name] = None if kind == "req" else (default or "").strip('"')
        return cls(found[1], defaults, kind == "vararg", body)

    def bind(self, text: str, dialect: "Dialect") -> dict[str, str]:
        values, names = dict(self.defaults), list(self.defaults)
        for index, argument in enumerate(dialect.arguments(text, len(names) if self.takes_rest else 0)):
            is_rest = self.takes_rest and index == len(names) - 1
            if (named := _NAMED.fullmatch(argument)) and not is_rest:
                name, argument = named.groups()
                if name not in values:
                    raise Misread(f"{self.name} has no parameter {name}", name, "macro")
            elif index < len(names):
                name = names[index]
            else:
                raise Misread(f"{self.name} takes {len(names)} arguments", argument, "macro")
            if argument:
                values[name] = argument if is_rest else dialect.spell(argument)
        if missing := [name for name, value in values.items() if value is None]:
            raise Misread(f"{self.name} needs a value for {missing[0]}", self.name, "macro")
        return {name: value or "" for name, value in values.items()}


@dataclass
class Dialect:
    """How arguments are written and put in, which `.altmacro` changes."""

    evaluate: Callable[[str], int]
    is_alternate: bool = False

    def arguments(self, text: str, most: int = 0) -> list[str]:
        return split_arguments(text, most, self.is_alternate)

    def spell(self, argument: str) -> str:
        """The text that an argument stands for."""
        if self.is_alternate and argument.startswith("%"):
            return str(self.evaluate(argument[1:]))
        if self.is_alternate and argument.startswith("<") and argument.endswith(">"):
            return re.sub(r"!(.)", r"\1", argument[1:-1])
        return argument[1:-1] if re.fullmatch(r'"[^"]*"', argument) else argument

    def most_characters(self, body: list[Line], values: Mapping[str, str]) -> int:
        """A bound on what `substituted` makes."""
        text = "".join(own for _, own, _ in body)
        references = len(re.findall(r"\\|[\w.$]+", text)) if self.is_alternate else text.count("\\")
        return len(text) + references * max(map(len, values.values()))

    def substituted(self, body: list[Line], values: Mapping[str, str]) -> list[Line]:
        """`\\()` is nothing: it ends a parameter's name before more letters."""

        def value(reference: re.Match[str]) -> str:
            name = reference[reference.lastindex or 0]
            return "" if name == "()" else values.get(name, reference[0])

        if self.is_alternate:
            return [(number, _ALTERNATE_REFERENCE.sub(value, text), file) for number, text, file in body]
        return [
            (number, _REFERENCE.sub(value, text) if "\\" in text else text, file)
            for number, text, file in body
        ]


def split_arguments(text: str, most: int = 0, is_alternate: bool = False) -> list[str]:
    """At commas, and at spaces that stand beside no operator. Argument number `most` takes the rest."""
    arguments, depth = [""], 0
    pieces = (_ALTERNATE_PIECE if is_alternate else _PIECE).findall(text.strip())
    is_after_operator = False
    for index, piece in enumerate(pieces):
        if len(arguments) == most:
            arguments[-1] = "".join(pieces[index:]).strip()
            break
        depth += (piece == "(") - (piece == ")")
        operators = _OPERATORS | {"%"} if is_alternate and _VALUE.match(arguments[-1]) else _OPERATORS
        if depth <= 0 and piece.lstrip().startswith("<") and arguments[-1].startswith("<") and is_alternate:
            arguments.append(piece.lstrip())
        elif depth > 0 or not (piece == "," or piece.isspace()):
            is_spaced = index > 0 and pieces[index - 1].isspace()
            is_after_operator = piece in operators and (
                piece == "=" or (is_spaced and bool(arguments[-1])) or is_after_operator
            )
            arguments[-1] += piece if arguments[-1] else piece.lstrip()
        elif piece == "," or (
            arguments[-1] and not is_after_operator and pieces[index + 1] not in {",", *operators}
        ):
            arguments.append("")
    return arguments if pieces else []
