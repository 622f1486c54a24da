"""The bytes that a source puts in each section, and the values that wait for labels."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from isalab.machine_code.assembler.statements import Origin
from isalab.machine_code.assembler.tokens import Misread
from isalab.machine_code.codecs.base import Refusal
from isalab.machine_code.items import Expression

MAX_SECTION_BYTES = 64 * 2**20
NOP = bytes.fromhex("000080bf")


class Fixup(NamedTuple):
    offset: int
    size: int
    expression: Expression
    is_branch: bool
    origin: Origin
    text: str
    is_literal: bool = False  # Then a label gives its distance from here.


@dataclass
class Section:
    name: str
    is_code: bool
    data: bytearray = field(default_factory=bytearray)
    fixups: list[Fixup] = field(default_factory=list)
    # Where each statement's bytes start, and its line.
    offsets: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    # From each offset on: the place in the program that a compiler made it from.
    source_lines: dict[int, str] = field(default_factory=dict)
    # Where bits are written as a number, which another target would read otherwise.
    raw: list[int] = field(default_factory=list)
    # Where lines that do not assemble are kept: their text and the reason.
    refused: dict[int, tuple[str, Refusal]] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str, flags: str = "") -> "Section":
        return cls(name, name.startswith(".text") or bool(re.match(r'\s*("\w*x|.*#execinstr)', flags)))

    @property
    def is_debug(self) -> bool:
        """Nothing reads such a section, so its numbers are not worked out."""
        return self.name.startswith(".debug")

    @cached_property
    def source_offsets(self) -> list[int]:
        """The keys of `source_lines`, once the source is read."""
        return sorted(self.source_lines)

    def add(self, data: bytes, line: int, times: int = 1) -> None:
        if len(self.data) + len(data) * times > MAX_SECTION_BYTES:
            raise Misread(f"the section grows past the limit of {MAX_SECTION_BYTES >> 20} MiB", "", "limit")
        if data and times > 0:
            self.offsets.append(len(self.data))
            self.lines.append(line)
            self.data += data * times

    def align(self, step: int, fill: bytes | None, most: int, line: int) -> None:
        """Code is filled with s_nop 0."""
        if step < 1 or step.bit_count() != 1:
            raise Misread("an alignment must be a power of two", "", "range")
        missing = -len(self.data) % step
        if not most or missing <= most:
            fill = fill or (NOP if self.is_code else b"\0")
            self.add(b"\0", line, missing % len(fill))
            self.add(fill, line, missing // len(fill))


def little_endian(value: int, size: int) -> bytes:
    return (value % (1 << 8 * size)).to_bytes(size, "little")
