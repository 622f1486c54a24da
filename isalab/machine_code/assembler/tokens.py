"""Splits a piece of a statement into tokens."""

import re

from isalab.machine_code.codecs.base import Refusal

NAME = r"[A-Za-z_.$][\w.$@?]*"
STRING = re.compile(r'(?<!\\)"((?:\\.|[^"\\])*+)"')
ESCAPES = dict(zip('bfnrt"\\', '\b\f\n\r\t"\\', strict=True))
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<float>0[xX][0-9a-fA-F]*\.?[0-9a-fA-F]*[pP][-+]?\d+
        | (?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]) | \d+[eE][-+]?\d+\b)
    | (?P<local>\d+[bf]\b)
    | (?P<name>{NAME} | \dD\w*)
    | (?P<integer>\d\w* | '(?:\\.|[^\\])')
    | (?P<string>"(?:\\.|[^"\\])*+"?)
    | (?P<sign>:: | << | >> | <= | >= | == | != | <> | && | \|\| | \S)
    )""",
    re.VERBOSE | re.ASCII,
)


class Misread(Refusal):
    """Text that does not parse. `spot` is the token at which that shows."""

    def __init__(self, message: str, spot: str, rule: str = "syntax") -> None:
        super().__init__(rule, message)
        self.spot = spot


class Tokens:
    """A cursor. Past the end, the kind and the text are empty."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._matches = list(_TOKEN.finditer(source))
        self.kinds = [match.lastgroup for match in self._matches] + ["", ""]
        self.texts = [match[match.lastgroup or 0] for match in self._matches] + ["", ""]
        self.index = 0

    @property
    def kind(self) -> str | None:
        return self.kinds[self.index]

    @property
    def text(self) -> str:
        return self.texts[self.index]

    @property
    def following(self) -> str:
        return self.texts[self.index + 1]

    def take(self) -> str:
        if not (text := self.text):
            raise self.misread("more")
        self.index += 1
        return text

    def skip(self, *texts: str) -> bool:
        """Passes these tokens if they come next."""
        if found := tuple(self.texts[self.index : self.index + len(texts)]) == texts:
            self.index += len(texts)
        return found

    def expect(self, text: str) -> None:
        if not self.skip(text):
            raise self.misread(repr(text) if text else "the end of the line")

    def misread(self, expected: str) -> Misread:
        found = repr(self.text) if self.text else "the end of the line"
        return Misread(f"expected {expected}, and found {found}", self.since(self.index, len(self._matches)))

    def since(self, start: int, end: int | None = None) -> str:
        """The source of the tokens from `start` up to the cursor."""
        spanned = self._matches[start : self.index if end is None else end]
        return self._source[spanned[0].start() : spanned[-1].end()].strip() if spanned else ""
