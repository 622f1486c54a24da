"""The directives that put numbers, strings and padding into a section."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from isalab.machine_code.assembler.expansion import Expansion
from isalab.machine_code.assembler.expressions import float_bits, parse_list
from isalab.machine_code.assembler.sections import Fixup, Section, little_endian
from isalab.machine_code.assembler.symbols import Symbols
from isalab.machine_code.assembler.tokens import ESCAPES, STRING, Misread, Tokens
from isalab.machine_code.codecs.constants import fits

_SIZES = {
    1: ".byte .dc.b",
    2: ".short .2byte .value .dc .dc.w",
    4: ".long .int .4byte .dc.l",
    8: ".quad .8byte .dc.a",
}
_FILL_SIZES = {"": 1, "w": 2, "l": 4}
_ESCAPE = re.compile(rb"\\(?:[xX]([0-9a-fA-F]+)|([0-7]{1,3})|(.))")


class DataDirectives:
    """`actions` has a function for each, which takes the rest of its line."""

    def __init__(self, symbols: Symbols, expansion: Expansion, section: Callable[[], Section]) -> None:
        self._symbols, self._expansion, self._section = symbols, expansion, section
        self.actions: dict[str, Callable[[str], object]] = {
            **{name: partial(self._integers, size) for size, own in _SIZES.items() for name in own.split()},
            **{f".p2align{end}": partial(self._align, True, size) for end, size in _FILL_SIZES.items()},
            **{f".balign{end}": partial(self._align, False, size) for end, size in _FILL_SIZES.items()},
            **dict.fromkeys((".space", ".skip", ".zero"), self._space),
            **dict.fromkeys((".asciz", ".string"), partial(self._strings, b"\0")),
            **dict.fromkeys((".float", ".single"), partial(self._floats, 4)),
            ".ascii": partial(self._strings, b""),
            ".double": partial(self._floats, 8),
            ".uleb128": partial(self._leb128, False),
            ".sleb128": partial(self._leb128, True),
            ".align": partial(self._align, False, 1),
            ".fill": self._fill,
            ".org": self._origin,
        }

    def _emit(self, data: bytes, times: int = 1) -> None:
        self._section().add(data, self._expansion.outermost, times)

    def _numbers(self, text: str, *defaults: int) -> list[int]:
        found = parse_list(text, self._symbols.lookup, 1 + len(defaults))
        return [self._symbols.known(own, text) for own in found] + list(defaults[len(found) - 1 :])

    def _integers(self, size: int, rest: str) -> None:
        if (section := self._section()).is_debug:
            return
        for value in parse_list(rest, self._symbols.lookup):
            section.raw.append(len(section.data))
            if not isinstance(value, int):
                section.fixups.append(
                    Fixup(len(section.data), size, value, False, self._expansion.origin, rest)
                )
            elif not fits(value, 8 * size):
                raise Misread(f"{value:#x} does not fit in {8 * size} bits", rest, "range")
            self._emit(little_endian(value if isinstance(value, int) else 0, size))

    def _leb128(self, is_signed: bool, rest: str) -> None:
        for expression in () if self._section().is_debug else parse_list(rest, self._symbols.lookup):
            value = self._symbols.known(expression, rest)
            value = value if is_signed else value % 2**64
            shifts = range(0, max((max(value, ~value)).bit_length() + is_signed, 1), 7)
            self._emit(bytes(value >> shift & 127 | 128 * (shift != shifts[-1]) for shift in shifts))

    def _floats(self, size: int, rest: str) -> None:
        for text in rest.split(",") if rest else ():
            tokens = Tokens(text)
            is_negative = not tokens.skip("+") and tokens.skip("-")
            if tokens.text.lower() == "nan":
                bits = (1 << 8 * size - 1) - 1
            elif tokens.kind == "float" or re.fullmatch(r"\d+|inf|infinity", tokens.text.lower()):
                with np.errstate(over="ignore"):
                    narrowed = np.int64(float_bits(tokens.text)).view("f8").astype(f"f{size}")
                bits = int(narrowed.view(f"u{size}"))
            else:
                raise tokens.misread("a float")
            tokens.take()
            tokens.expect("")
            self._emit(little_endian(bits | is_negative << 8 * size - 1, size))

    def _strings(self, end: bytes, rest: str) -> None:
        if STRING.sub("", rest).strip(", \t"):
            raise Misread("expected strings in double quotes", rest)
        for text in STRING.findall(rest):
            self._emit(_ESCAPE.sub(_escaped, text.encode()) + end)

    def _align(self, is_exponent: bool, size: int, rest: str) -> None:
        """Without a fill, as in `.p2align 4,,8`, the section chooses its own."""
        spelt, gaps = re.subn(r",\s*,", ",0,", rest, count=1)
        given = [self._symbols.known(own, rest) for own in parse_list(spelt, self._symbols.lookup, 3)]
        step, fill, most, *_ = *given, 0, 0
        if is_exponent and not 0 <= step < 32:
            raise Misread("the exponent must be from 0 to 31", rest, "range")
        filler = little_endian(fill, size) if len(given) > 1 and not gaps else None
        self._section().align(
            1 << step if is_exponent else step or 1, filler, most, self._expansion.outermost
        )

    def _space(self, rest: str) -> None:
        count, value = self._numbers(rest, 0)
        if count < 0:
            raise Misread("a count cannot be negative", rest, "range")
        self._emit(little_endian(value, 1), count)

    def _fill(self, rest: str) -> None:
        count, size, value = self._numbers(rest, 1, 0)
        self._emit(little_endian(value % 2**32, min(max(size, 0), 8)), count)

    def _origin(self, rest: str) -> None:
        section, (place, *fill) = self._section(), parse_list(rest, self._symbols.lookup, 2)
        offset = self._symbols.known(place, rest, section.name)
        if offset < len(section.data):
            raise Misread(f"the section already has {len(section.data)} bytes", rest, "range")
        value = self._symbols.known(fill[0], rest) if fill else 0
        self._emit(little_endian(value, 1), offset - len(section.data))


def _escaped(found: re.Match[bytes]) -> bytes:
    digits, octal, letter = found.groups()
    if digits or (octal and int(octal, 8) < 256):
        return bytes([int(digits[-2:], 16) if digits else int(octal, 8)])
    if letter and (character := ESCAPES.get(chr(letter[0]))):
        return character.encode()
    spelt = found[0].decode(errors="replace")
    raise Misread(f"{spelt} is no escape", spelt)
