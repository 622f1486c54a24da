"""Carries out directives: here, those that define symbols, choose sections and describe kernels."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, partial

from isalab.machine_code.assembler.data import DataDirectives
from isalab.machine_code.assembler.expansion import Expansion
from isalab.machine_code.assembler.expressions import parse_list
from isalab.machine_code.assembler.sections import Section
from isalab.machine_code.assembler.statements import Origin
from isalab.machine_code.assembler.symbols import Place, Symbols
from isalab.machine_code.assembler.tokens import NAME, STRING, Misread
from isalab.machine_code.items import Expression

# These change no code, and say nothing that isalab uses.
_WITHOUT_EFFECT = re.compile(
    r"\.(local|hidden|protected|internal|ident|addrsig\w*|cfi_\w+|l?comm|print|warning|amdgpu_lds"
    r"|extern|symver|weakref|version|line|cg_profile"
    r"|amdhsa_code_object_version|hsa_code_object_(version|isa)|amd_amdgpu_(isa|hsa_metadata)|amdgpu_pal_metadata)"
)
_UNSUPPORTED = re.compile(r"\.(octa|incbin|reloc|align32|(dcb|ds)(\.\w)?)")
_SYMBOL = re.compile(rf'{NAME}|"[^"]+"')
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
            **DataDirectives(assembly.symbols, expansion, lambda: self.section).actions,
            **dict.fromkeys((".set", ".equ"), self._set),
            ".equiv": partial(self._set, may_redefine=False),
            **{name: partial(self._switch, name) for name in (".text", ".data", ".rodata", ".bss")},
            **dict.fromkeys((".error", ".err", ".abort"), self._error),
            ".subsection": _require_first_subsection,
            ".section": lambda rest: self._switch(*re.split(r"\s*,", rest, maxsplit=1)),
            ".pushsection": self._push,
            ".popsection": self._pop,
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
        elif _UNSUPPORTED.fullmatch(word):
            raise Misread(f"llvm-mc takes {word}, but isalab does not", word, "directive")
        elif not _WITHOUT_EFFECT.fullmatch(word):
            close = "".join(
                f". Did you mean {own}?" for own in get_close_matches(word, self._actions, 1, 0.8)
            )
            raise Misread(
                f"the directive {word} is unknown, or stands outside its block{close}", word, "directive"
            )

    def _expression(self, text: str) -> Expression:
        return parse_list(text, self._assembly.symbols.lookup, 1)[0]

    def _set(self, rest: str, may_redefine: bool = True) -> None:
        name, _, value = (part.strip() for part in rest.partition(","))
        if name == ".":
            self._actions[".org"](value)
        elif not _SYMBOL.fullmatch(name):
            raise Misread("expected a name, a comma and a value", name or rest)
        elif not may_redefine and name.strip('"') in self._assembly.symbols:
            raise Misread(f"{name} is already defined", name, "symbol")
        else:
            self._assembly.symbols.define(name.strip('"'), self._expression(value))
            self._on_symbol(name)

    def _switch(self, name: str, flags: str = "") -> None:
        if flags.lstrip()[:1].isdigit():
            _require_first_subsection(flags.partition(",")[0])
        name = name.strip('"')
        chosen = self._assembly.sections.setdefault(name, Section.named(name, flags))
        self._previous, self.section = self.section, chosen

    def _push(self, rest: str) -> None:
        self._pushed.append(self.section)
        self._actions[".section"](rest)

    def _pop(self, _: str) -> None:
        if not self._pushed:
            raise Misread(".popsection follows no .pushsection", "", "directive")
        self._switch(self._pushed.pop().name)

    def _error(self, rest: str) -> None:
        raise Misread(f"the source stops itself{': ' * bool(rest)}{rest}", rest, "directive")

    def _type(self, rest: str) -> None:
        name, _, kind = rest.rpartition(",")
        if "func" in kind.lower():
            self._assembly.functions.add(name.strip().strip('"'))

    def _size(self, rest: str) -> None:
        name, _, value = rest.rpartition(",")
        self._assembly.sizes[name.strip().strip('"')] = self._expression(value)

    def _file(self, rest: str) -> None:
        if rest[:1].isdigit() and (names := STRING.findall(rest)[:2]):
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
            values[name] = self._expression(rest), self._expansion.origin

    def _version_2_header(self, _: str) -> None:
        """Such a kernel's code follows its header, so its label moves there."""
        labels, start = self._assembly.symbols.labels, (self.section.name, len(self.section.data))
        self.section.add(bytes(_VERSION_2_HEADER), self._expansion.outermost)
        labels |= {
            name: Place(self.section.name, len(self.section.data))
            for name, place in labels.items()
            if place == start
        }
        self._assembly.notes.append(
            "The header of code object version 2 is left as zeros, and its values are not read."
        )


def _require_first_subsection(number: str) -> None:
    if number.strip() not in ("", "0"):
        raise Misread("subsections are not supported: write the code in its order", number, "directive")
