"""The directives that define symbols, choose sections, emit data and describe kernels."""

import codecs
import re
import struct
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, partial

from isalab.machine_code.assembler.expansion import Expansion
from isalab.machine_code.assembler.expressions import parse_expression
from isalab.machine_code.assembler.sections import Fixup, Section, little_endian
from isalab.machine_code.assembler.statements import Origin
from isalab.machine_code.assembler.symbols import Place, Symbols
from isalab.machine_code.assembler.tokens import Misread, Tokens
from isalab.machine_code.codecs.constants import fits
from isalab.machine_code.items import Expression

_SIZES = {
    name: size
    for size, names in {
        1: ".byte",
        2: ".short .2byte .value",
        4: ".long .int .4byte",
        8: ".quad .8byte",
    }.items()
    for name in names.split()
}
# These change no code, and say nothing that isalab uses.
_WITHOUT_EFFECT = re.compile(
    r"\.(local|hidden|protected|internal|ident|addrsig\w*|cfi_\w+|l?comm|print|warning|amdgpu_lds"
    r"|amdhsa_code_object_version|hsa_code_object_(version|isa)|amd_amdgpu_(isa|hsa_metadata)|amdgpu_pal_metadata)"
)
_STRING = re.compile(r'(?<!\\)"((?:\\.|[^"\\])*+)"')
_VERSION_2_HEADER = 256


@dataclass
class Assembly:
    """What a source holds."""

    symbols: Symbols
    sections: dict[str, Section] = field(default_factory=lambda: {".text": Section.named(".text")})
    functions: set[str] = field(default_factory=set)
    exported: set[str] = field(default_factory=set)  # Only a linker settles where these are.
    sizes: dict[str, Expression] = field(default_factory=dict)
    # By kernel, the values of its `.amdhsa_` directives, each with its place.
    descriptors: dict[str, dict[str, tuple[Expression, Origin]]] = field(default_factory=dict)
    metadata: list[tuple[str, int]] = field(default_factory=list)  # Each block's YAML and line.
    notes: list[str] = field(default_factory=list)
    label_lines: dict[str, int] = field(default_factory=dict)

    def labels_in(self, section: str, span: range) -> list[tuple[int, str]]:
        """Their offsets and names, once the source is read."""
        placed = self._sorted_labels
        first, last = (bisect_left(placed, (section, end, "")) for end in (span.start, span.stop))
        return [(offset, name) for _, offset, name in placed[first:last]]

    @cached_property
    def _sorted_labels(self) -> list[tuple[str, int, str]]:
        return sorted((str(section), offset, name) for name, (section, offset) in self.symbols.labels.items())


class Directives:
    def __init__(self, assembly: Assembly, expansion: Expansion, on_symbol: Callable[[str], None]) -> None:
        self._assembly, self._expansion, self._on_symbol = assembly, expansion, on_symbol
        self.section = self._previous = assembly.sections[".text"]
        self.kernel: str | None = None  # Whose descriptor is open.
        self._pushed: list[Section] = []
        self._files: dict[str, str] = {}
        self._actions: dict[str, Callable[[str], object]] = {
            **{name: partial(self._data, size) for name, size in _SIZES.items()},
            **dict.fromkeys((".set", ".equ"), self._set),
            ".equiv": partial(self._set, may_redefine=False),
            **{name: partial(self._switch, name) for name in (".text", ".data", ".rodata", ".bss")},
            **{
                f".p2align{end}": partial(self._align, True, size)
                for end, size in (("", 1), ("w", 2), ("l", 4))
            },
            **{
                f".balign{end}": partial(self._align, False, size)
                for end, size in (("", 1), ("w", 2), ("l", 4))
            },
            **dict.fromkeys((".space", ".skip", ".zero"), self._space),
            **dict.fromkeys((".asciz", ".string"), partial(self._strings, b"\0")),
            **dict.fromkeys((".float", ".single"), partial(self._floats, "<f")),
            **dict.fromkeys((".error", ".err", ".abort"), self._error),
            ".ascii": partial(self._strings, b""),
            ".double": partial(self._floats, "<d"),
            ".align": partial(self._align, False, 1),
            ".fill": self._fill,
            ".section": lambda rest: self._switch(*re.split(r"\s*,", rest, maxsplit=1)),
            ".pushsection": self._push,
            ".popsection": lambda _: self._switch(
                (self._pushed.pop() if self._pushed else self.section).name
            ),
            ".previous": lambda _: self._switch(self._previous.name),
            **dict.fromkeys(
                (".globl", ".global", ".weak"),
                lambda rest: assembly.exported.update(rest.replace(",", " ").split()),
            ),
            ".type": self._type,
            ".size": self._size,
            ".file": self._file,
            ".loc": self._location,
            ".amdhsa_kernel": self._open_kernel,
            ".amdgpu_hsa_kernel": lambda rest: assembly.functions.add(rest),
            ".amd_kernel_code_t": self._version_2_header,
            ".amdgpu_metadata": lambda rest: assembly.metadata.append((rest, expansion.outermost)),
        }

    def carry_out(self, word: str, rest: str) -> None:
        if self.kernel is not None:
            self._describe(self._assembly.descriptors[self.kernel], word, rest)
        elif action := self._actions.get(word):
            action(rest)
        elif not _WITHOUT_EFFECT.fullmatch(word) and not (
            word.endswith("leb128") and not self.section.is_code
        ):
            close = "".join(
                f". Did you mean {own}?" for own in get_close_matches(word, self._actions, 1, 0.8)
            )
            raise Misread(
                f"the directive {word} is unknown, or stands outside its block{close}", word, "directive"
            )

    def expressions(self, text: str, most: int = 0) -> list[Expression]:
        tokens, found = Tokens(text), list[Expression]()
        while tokens.text and not (most and len(found) == most):
            # The fill of an alignment may be left empty.
            found.append(
                0
                if most > 1 and tokens.text == ","
                else parse_expression(tokens, self._assembly.symbols.lookup)
            )
            if not tokens.skip(","):
                break
        tokens.expect("")
        if most and not found:
            raise tokens.misread("a number")
        return found

    def _numbers(self, text: str, *defaults: int) -> list[int]:
        given = [self._assembly.symbols.known(own, text) for own in self.expressions(text, 1 + len(defaults))]
        return given + list(defaults[len(given) - 1 :])

    def _emit(self, data: bytes, times: int = 1) -> None:
        self.section.add(data, self._expansion.outermost, times)

    def _set(self, rest: str, may_redefine: bool = True) -> None:
        name, _, value = (part.strip() for part in rest.partition(","))
        if not may_redefine and name.strip('"') in self._assembly.symbols:
            raise Misread(f"{name} is already defined", name, "symbol")
        self._assembly.symbols.define(name.strip('"'), self.expressions(value, 1)[0])
        self._on_symbol(name)

    def _switch(self, name: str, flags: str = "") -> None:
        name = name.strip('"')
        chosen = self._assembly.sections.setdefault(name, Section.named(name, flags))
        self._previous, self.section = self.section, chosen

    def _push(self, rest: str) -> None:
        self._pushed.append(self.section)
        self._actions[".section"](rest)

    def _data(self, size: int, rest: str) -> None:
        if self.section.name.startswith(".debug"):
            return
        for value in self.expressions(rest):
            self.section.raw.append(len(self.section.data))
            if not isinstance(value, int):
                self.section.fixups.append(
                    Fixup(len(self.section.data), size, value, False, self._expansion.origin, rest)
                )
            elif not fits(value, 8 * size):
                raise Misread(f"{value:#x} does not fit in {8 * size} bits", rest, "range")
            self._emit(little_endian(value if isinstance(value, int) else 0, size))

    def _floats(self, layout: str, rest: str) -> None:
        try:
            self._emit(b"".join(struct.pack(layout, float(number)) for number in rest.split(",")))
        except (ValueError, OverflowError):
            raise Misread("expected floats that fit, parted by commas", rest) from None

    def _strings(self, end: bytes, rest: str) -> None:
        if _STRING.sub("", rest).strip(", \t") or re.search(r"\\x(?![0-9a-fA-F]{2})", rest):
            raise Misread("expected strings in double quotes", rest)
        for text in _STRING.findall(rest):
            self._emit(codecs.escape_decode(text.encode())[0] + end)

    def _align(self, is_exponent: bool, size: int, rest: str) -> None:
        step, fill, most = self._numbers(rest, 0, 0)
        if is_exponent and not 0 <= step < 32:
            raise Misread("the exponent must be from 0 to 31", rest, "range")
        filler = little_endian(fill, size) if fill or size > 1 else None
        self.section.align(1 << step if is_exponent else step or 1, filler, most, self._expansion.outermost)

    def _space(self, rest: str) -> None:
        count, value = self._numbers(rest, 0)
        self._emit(little_endian(value, 1), count)

    def _fill(self, rest: str) -> None:
        count, size, value = self._numbers(rest, 1, 0)
        self._emit(little_endian(value % 2**32, min(max(size, 0), 8)), count)

    def _error(self, rest: str) -> None:
        raise Misread(f"the source stops itself{': ' * bool(rest)}{rest}", rest, "directive")

    def _type(self, rest: str) -> None:
        name, _, kind = rest.rpartition(",")
        if "func" in kind.lower():
            self._assembly.functions.add(name.strip().strip('"'))

    def _size(self, rest: str) -> None:
        name, _, value = rest.rpartition(",")
        self._assembly.sizes[name.strip().strip('"')] = self.expressions(value, 1)[0]

    def _file(self, rest: str) -> None:
        if rest[:1].isdigit() and (names := _STRING.findall(rest)[:2]):
            self._files[rest.split()[0]] = names[-1]

    def _location(self, rest: str) -> None:
        number, line, *_ = *rest.split(), "", "0"
        place = f"{self._files.get(number, 'source')}:{line}" if line != "0" else ""
        self.section.source_lines[len(self.section.data)] = place

    def _open_kernel(self, rest: str) -> None:
        self.kernel = rest.strip('"')
        self._assembly.descriptors[self.kernel] = {}

    def _describe(self, values: dict[str, tuple[Expression, Origin]], word: str, rest: str) -> None:
        if word == ".end_amdhsa_kernel":
            self.kernel = None
        elif not word.startswith(".amdhsa_"):
            raise Misread("expected an .amdhsa_ directive or .end_amdhsa_kernel", word, "descriptor")
        elif (name := word.removeprefix(".amdhsa_")) in values:
            raise Misread(f"{word} is given twice", word, "descriptor")
        else:
            values[name] = self.expressions(rest, 1)[0], self._expansion.origin

    def _version_2_header(self, _: str) -> None:
        """Such a kernel's code follows its header, so its label moves there."""
        labels, start = self._assembly.symbols.labels, (self.section.name, len(self.section.data))
        self._emit(bytes(_VERSION_2_HEADER))
        labels |= {
            name: Place(self.section.name, len(self.section.data))
            for name, place in labels.items()
            if place == start
        }
        self._assembly.notes.append(
            "The header of code object version 2 is left as zeros, and its values are not read."
        )
