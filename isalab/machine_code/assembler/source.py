"""Assembles a whole source: its statements in order, and then what waited for labels."""

import re
from collections.abc import Mapping
from pathlib import Path

from isalab.catalog.targets import all_targets
from isalab.collector import collector_paused
from isalab.machine_code.assembler.advice import assembly_error, located
from isalab.machine_code.assembler.descriptors import target_functions
from isalab.machine_code.assembler.directives import Assembly, Directives
from isalab.machine_code.assembler.expansion import Expansion
from isalab.machine_code.assembler.lines import LineAssembler, require_syntax
from isalab.machine_code.assembler.listings import is_listed_as
from isalab.machine_code.assembler.matching import Matched, Mismatch, matcher_of
from isalab.machine_code.assembler.sections import Fixup, Section, little_endian
from isalab.machine_code.assembler.statements import split_lines
from isalab.machine_code.assembler.symbols import Place, Symbols, Unresolved
from isalab.machine_code.assembler.tokens import NAME, Misread
from isalab.machine_code.codecs.base import Refusal
from isalab.machine_code.codecs.numbers import Branch
from isalab.machine_code.counters import PACKED
from isalab.machine_code.isa import Isa
from isalab.machine_code.items import Item, NumberItem
from isalab.machine_code.stored import family_of

UNASSEMBLED = b"\xff" * 4  # Stands for a refused line. It is no instruction on any target.
_GENERATION = re.compile(r"gfx(\d+)(\w)(\w)")


class SourceAssembler:
    """With `keeps_going`, a refused instruction is noted in its section. `known` has bytes for such lines."""

    def __init__(
        self,
        isa: Isa,
        wave_bit: int,
        folder: Path | None = None,
        keeps_going: bool = False,
        known: Mapping[int, bytes] | None = None,
    ) -> None:
        require_syntax(isa)
        self._symbols = Symbols(self._here, target_functions(str(family_of(isa.name))))
        self._assembly = Assembly(self._symbols)
        self._lines, self._matcher = LineAssembler(isa, wave_bit, self._symbols), matcher_of(isa, wave_bit)
        self._expansion = Expansion(self._symbols, folder, self._replay, self._handle)
        self._directives = Directives(self._assembly, self._expansion, self._forget)
        self._keeps_going, self._known = keeps_going, known or {}
        # The bytes of lines seen before. The symbolic ones hold until a symbol changes.
        self._lasting: dict[str, bytes] = {}
        self._symbolic: dict[str, bytes] = {}
        if generation := _GENERATION.fullmatch(isa.name):
            parts = zip(("number", "minor", "stepping"), generation.groups(), (10, 16, 16), strict=True)
            self._symbols.values |= {
                f".amdgcn.gfx_generation_{name}": int(text, base) for name, text, base in parts
            }

    @collector_paused()
    def assemble(self, text: str) -> Assembly:
        expansion = self._expansion
        try:
            expansion.run(split_lines(text))
            if self._directives.kernel is not None:
                raise Misread(
                    f"cut short: the .amdhsa_kernel block of {self._directives.kernel} has no end", ""
                )
        except Misread as misread:
            raise located(misread, expansion.line[1], expansion.origin) from None
        except RecursionError:
            nested = Misread("an expression is nested past the limit", "", "limit")
            raise located(nested, expansion.line[1], expansion.origin) from None
        for section in self._assembly.sections.values():
            for fixup in section.fixups:
                try:
                    self._fix(section, fixup)
                except Misread as misread:
                    raise located(misread, fixup.text, fixup.origin) from None
        return self._assembly

    def _here(self) -> Place:
        return Place(self._directives.section.name, len(self._directives.section.data))

    def _forget(self, name: str) -> None:
        self._symbolic.clear()
        # The highest register so far is noted as operands are read, so they must be read again.
        if is_count := name.startswith(".amdgcn.next_free"):
            self._lasting.clear()
        self._lines.parser.forget(is_count)

    def _replay(self, text: str) -> bool:
        if (code := self._lasting.get(text) or self._symbolic.get(text)) is None:
            return False
        section = self._directives.section
        section.offsets.append(len(section.data))
        section.lines.append(self._expansion.outermost)
        section.data += code
        return True

    def _handle(self, head: str, rest: str) -> None:
        if head == ":":
            self._symbols.label(rest)
            self._assembly.label_lines[rest] = self._expansion.outermost
            if rest.isdigit():
                self._forget(rest)
        elif rest.startswith("=") and head:
            self._directives.carry_out(".set", f"{head},{rest[1:]}")
        elif head == ".macro":  # It may take an instruction's name.
            self._forget(".amdgcn.next_free")
        elif head == ".amdgcn_target":
            self._check_target(rest)
        elif head.startswith("."):
            self._directives.carry_out(head, rest)
        else:
            self._instruction(head, rest)

    def _check_target(self, rest: str) -> None:
        stated, own = re.search(r"gfx[\w-]*\w", rest), self._lines.isa.name
        if stated and stated[0] in all_targets() and stated[0] != own and not self._keeps_going:
            raise Misread(f"the source is for {stated[0]}, and not for {own}", stated[0], "target")

    def _instruction(self, head: str, rest: str) -> None:
        section, line, before = self._directives.section, self._expansion.outermost, self._symbols.lookups
        try:
            if not head:
                raise Mismatch(Refusal("syntax", "expected an instruction, a label or a directive"))
            items = self._lines.items(rest, head)
            matched = self._matcher.match(head.lower(), items)
        except Mismatch as mismatch:
            self._refuse(f"{head} {rest}".strip(), mismatch)
            return
        text = self._expansion.line[1].strip()
        is_symbolic = before != self._symbols.lookups
        if matched.form.mnemonic == PACKED and isinstance(items[0], NumberItem):
            section.raw.append(len(section.data))
        elif (
            not (is_symbolic and self._awaits(matched, items, text))
            and text.startswith(head)
            and not matched.caveats
        ):
            (self._symbolic if is_symbolic else self._lasting)[text] = matched.code
        self._assembly.notes += (f"{self._expansion.origin}: {caveat}." for caveat in matched.caveats)
        section.offsets.append(len(section.data))
        section.lines.append(line)
        section.data += matched.code

    def _refuse(self, text: str, mismatch: Mismatch) -> None:
        section, origin = self._directives.section, self._expansion.origin
        known = self._known.get(origin.outermost)
        if known and not is_listed_as(known, text, self._lines.isa, self._lines.wave_bit):
            known = None
        is_assembly = mismatch.refusal.rule != "syntax" or re.match(r"[a-zA-Z]+_\w+\s", text)
        if not known and not (self._keeps_going and is_assembly):
            raise assembly_error(self._lines, text, mismatch, str(origin), origin.outermost) from None
        if not known:
            section.refused[len(section.data)] = text, mismatch.refusal
        section.add(known or UNASSEMBLED, origin.outermost)

    def _awaits(self, matched: Matched, items: list[Item], text: str) -> bool:
        """Notes the place of a label's value, if the instruction has one."""
        pending = [
            own.pending for own in items if isinstance(own, NumberItem) and own.pending and own.text != "off"
        ]
        section, size = self._directives.section, matched.form.encoding.size
        is_branch = any(isinstance(codec, Branch) for codec in matched.form.codecs)
        if not pending or not (is_branch or len(matched.code) > size):
            return False
        place = (len(section.data), 2) if is_branch else (len(section.data) + size, len(matched.code) - size)
        section.fixups.append(
            Fixup(*place, pending[0], is_branch, self._expansion.origin, text, not is_branch)
        )
        if "Place(" in str(pending[0]):  # The place of `.` is another on each line.
            self._forget(".")
        return True

    def _fix(self, section: Section, fixup: Fixup) -> None:
        try:
            target, value = self._symbols.resolve(fixup.expression)
        except RecursionError:
            raise Misread("symbols are defined through one another past the limit", "", "limit") from None
        except Unresolved as error:
            if fixup.is_branch or str(error).isdigit():
                self._lacks_label(section, fixup, str(error))
            elif section.is_code:
                self._assembly.notes.append(f"{fixup.origin}: {error} is left to a linker, and is 0 here.")
            return
        is_exported = self._assembly.exported.intersection(re.findall(NAME, str(fixup.expression)))
        is_near = fixup.is_literal and target == section.name and not is_exported
        if fixup.is_branch and target not in (section.name, None):
            self._lacks_label(section, fixup, str(fixup.expression))
        elif target and not (fixup.is_branch or is_near):
            self._assembly.notes += [
                f"{fixup.origin}: an address is left to a linker, and is 0 here."
            ] * section.is_code
        else:
            if target:
                value = (value - fixup.offset - 4) // 4 if fixup.is_branch else value - fixup.offset
            if fixup.is_branch and not -(2**15) <= value < 2**15:
                raise Misread(f"the label is {value} dwords away, and a branch reaches 32,767", "", "range")
            section.data[fixup.offset : fixup.offset + fixup.size] = little_endian(value, fixup.size)

    def _lacks_label(self, section: Section, fixup: Fixup, name: str) -> None:
        misread = Misread(f"there is no label {name} in this section", name, "label")
        if not self._keeps_going:
            raise misread
        section.refused[fixup.offset] = fixup.text, misread
        section.data[fixup.offset : fixup.offset + 4] = UNASSEMBLED
