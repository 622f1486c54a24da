"""Splits assembly into statements, without their comments."""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*+"?|'[;/"]')|(?:;|//).*|(?s:/\*.*?(?:\*/|\Z))|(?m:^[ \t]*#.*)""")


UNCLOSED = "/*"  # This ends the last line, where a comment has no end.
_CONTINUED = "\r"  # Stands for a comment's line break, which does not end a statement.


class Origin(NamedTuple):
    """Where a statement was written, and the statement whose expansion or `.include` led to it."""

    line: int
    file: str | None = None
    caller: "Origin | None" = None

    @property
    def outermost(self) -> int:
        """Its line in the source that was given."""
        return self.caller.outermost if self.caller else self.line

    def __str__(self) -> str:
        place = f"line {self.line}" + (f" of {self.file}" if self.file else "")
        return (
            f"{place}, reached from line {self.outermost}"
            if self.outermost != self.line or self.file
            else place
        )


# A line's number, its text, and the file that has it if that was included.
Line = tuple[int, str, str | None]


def split_lines(text: str, file: str | None = None) -> list[Line]:
    """Those that hold more than a comment. They keep their indentation, which the metadata's YAML needs."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # Text that is copied from a web page or a PDF brings these.
    text = text.replace("\u00a0", " ").replace("\u200b", "")
    if any(mark in text for mark in ";/#"):
        text = _COMMENT.sub(_in_place_of, text)
        if _CONTINUED in text:
            text = "\n".join(map(_joined, text.split("\n")))
    return [
        (number, line, file) for number, line in enumerate(text.split("\n"), 1) if line and not line.isspace()
    ]


def _in_place_of(found: re.Match[str]) -> str:
    if found[1] or not found[0].startswith("/*"):
        return found[1] or " "
    if not found[0].endswith("*/", 2):
        return UNCLOSED
    return " " + _CONTINUED * found[0].count("\n")


def _joined(line: str) -> str:
    """The statement stays on the line where it starts, and those below keep their numbers."""
    statement = line.lstrip()
    indent = line[: len(line) - len(statement)].replace(_CONTINUED, "\n")
    return indent + statement.replace(_CONTINUED, " ") + "\n" * statement.count(_CONTINUED)


def first_word(text: str) -> tuple[str, str]:
    """In lower case, and the rest."""
    found = re.match(r"\s*([\w.]*)\s*(.*)", text)
    assert found
    return found[1].lower(), found[2].strip()
