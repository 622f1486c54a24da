"""Sections, notes and symbols of a 64-bit ELF file, as views of its bytes."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isalab.errors import IsalabError

MAGIC = b"\x7fELF"
FUNCTION, OBJECT = 2, 1
_SYMTAB, _NOTE, _NOBITS, _DYNSYM = 2, 7, 8, 11
# Tables and names can overlap. In a sound file, reading them all is a few passes over it.
_MOST_PASSES = 32
_HEADER = struct.Struct("<4xBB12xH20xQI6xHHH")
_SECTION = struct.Struct("<II8xQQQI20x")
# Hand-written kernels have hundreds of labels, so symbols are filtered as an array.
SYMBOL = np.dtype(
    [("name", "<u4"), ("info", "u1"), ("other", "u1"), ("section", "<u2"), ("value", "<u8"), ("size", "<u8")]
)


class Section(NamedTuple):
    name: int
    kind: int
    address: int
    offset: int
    size: int
    link: int


class Symbol(NamedTuple):
    section: int
    offset: int  # In its section.
    size: int


def part(data: memoryview, offset: int, size: int, what: str) -> memoryview:
    if offset < 0 or offset + size > len(data):
        raise IsalabError(
            f"cut short or damaged: {what} should end at byte {offset + size:,}, of {len(data):,}."
        )
    return data[offset : offset + size]


class Elf:
    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._budget = _MOST_PASSES * len(data)
        header = _HEADER.unpack(part(data, 0, _HEADER.size, "the ELF header"))
        width, byte_order, self.machine, table, self.flags, _, count, names = header
        if (width, byte_order) != (2, 1):
            raise IsalabError("not a 64-bit little-endian ELF file, so it has no AMD GPU kernels.")
        if not table:
            raise IsalabError("its section table was stripped, so its kernels cannot be found.")
        # Counts that overflow the header are kept in the first section.
        first = Section(*_SECTION.unpack(part(data, table, _SECTION.size, "the section table")))
        rows = part(data, table, (count or first.size) * _SECTION.size, "the section table")
        self.sections = [Section(*row) for row in _SECTION.iter_unpack(rows)]
        self._names = first.link if names == 0xFFFF else names

    def contents(self, index: int) -> memoryview:
        if index >= len(self.sections):
            raise IsalabError(f"damaged: it refers to section {index}, of {len(self.sections)}.")
        section = self.sections[index]
        if section.kind == _NOBITS:
            return self._data[:0]
        return part(self._data, section.offset, section.size, f"section {index}")

    def section_names(self) -> list[str]:
        names = bytes(self._table(self._names))
        return [self._string(names, section.name) for section in self.sections]

    def notes(self) -> Iterator[tuple[bytes, int, memoryview]]:
        """The owner, type and contents of each."""
        for index, section in enumerate(self.sections):
            if section.kind != _NOTE:
                continue
            data, offset = self._table(index), 0
            while offset < len(data):
                owner_size, size, kind = struct.unpack("<III", part(data, offset, 12, "a note"))
                owner = bytes(part(data, offset + 12, owner_size, "a note")).rstrip(b"\0")
                offset += 12 + owner_size + -owner_size % 4
                yield owner, kind, part(data, offset, size, "a note")
                offset += size + -size % 4

    def symbols(self, kind: int) -> dict[str, Symbol]:
        found = {}
        for index, section in enumerate(self.sections):
            if section.kind not in (_SYMTAB, _DYNSYM):
                continue
            data, names = self._table(index), bytes(self._table(section.link))
            table = np.frombuffer(data, SYMBOL, len(data) // SYMBOL.itemsize)
            for name, _, _, home, value, size in table[table["info"] & 15 == kind].tolist():
                if 0 < home < len(self.sections):
                    found[self._string(names, name)] = Symbol(home, value - self.sections[home].address, size)
        return found

    def _table(self, index: int) -> memoryview:
        self._spend(len(data := self.contents(index)))
        return data

    def _string(self, table: bytes, offset: int) -> str:
        self._spend(len(name := table[offset : table.find(b"\0", offset)]))
        return name.decode(errors="replace")

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise IsalabError(
                f"damaged: its tables overlap, past the limit of {_MOST_PASSES} times its size."
            )
