"""Lays out a code object as a loader would, so that its code finds its functions, tables and variables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from isalab.sources.kernels.elf import SYMBOL, Elf

LOAD_ADDRESS = 5 << 35  # Relocations are applied for this address.
LOADED_SECTIONS = (".text", ".rodata", ".data", ".bss")
_LARGEST_IMAGE, _ALIGNMENT = 256 * 2**20, 256
_RELA, _RELATIVE = 4, 13
_ENTRY = np.dtype([("place", "<u8"), ("kind", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
# LLVM's AMDGPUUsage numbers them. The names are those of assembly text.
_KINDS = {1: "abs32@lo", 2: "abs32@hi", 3: "abs64", 4: "rel32", 5: "rel64", _RELATIVE: "abs64"}
_KINDS |= {8: "gotpcrel32@lo", 9: "gotpcrel32@hi", 10: "rel32@lo", 11: "rel32@hi"}


class Relocation(NamedTuple):
    """Places count from the image's start. An undefined symbol has none, and becomes a null pointer."""

    place: int
    kind: str
    symbol: int | None
    addend: int


def packed(sizes: Iterable[int]) -> list[int]:
    """Where sections start that have no addresses yet."""
    starts, end = [], 0
    for size in sizes:
        starts.append(end)
        end += size + -size % _ALIGNMENT
    return starts


def linked(sections: Iterable[tuple[int, bytes]], relocations: Iterable[Relocation]) -> bytes:
    """The image at `LOAD_ADDRESS`, from each section's start and contents, in order."""
    image, table = bytearray(), {}
    for start, contents in sections:
        image += bytes(max(start - len(image), 0))
        image[start : start + len(contents)] = contents
    image += bytes(-len(image) % _ALIGNMENT)
    for place, kind, symbol, addend in relocations:
        address = 0 if symbol is None else LOAD_ADDRESS + symbol
        if kind.startswith("got"):  # The code loads the address from a table.
            if address not in table:
                table[address] = LOAD_ADDRESS + len(image)
                image += address.to_bytes(8, "little")
            address = table[address]
        value = address + addend - (0 if kind.startswith("abs") else LOAD_ADDRESS + place)
        size = 8 if kind.endswith("64") else 4
        if place + size <= len(image):
            value >>= 32 * kind.endswith("hi")
            image[place : place + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
    return bytes(image)


def loaded_image(elf: Elf) -> tuple[bytes, dict[int, int]]:
    """The image, and where each section starts in it. Both are empty if the image is too large."""
    names, sections = elf.section_names(), elf.sections
    starts = {index: section.address for index, section in enumerate(sections) if section.address}
    if not starts:  # It is not linked.
        chosen = [index for index, name in enumerate(names) if name.startswith(LOADED_SECTIONS)]
        starts = dict(zip(chosen, packed(sections[index].size for index in chosen), strict=True))
    ends = [start + sections[index].size for index, start in starts.items()]
    if max(*ends, sum(sections[index].size for index in starts), 0) > _LARGEST_IMAGE:
        return b"", {}
    contents = (
        (start, bytes(elf.contents(index)).ljust(sections[index].size, b"\0"))
        for index, start in starts.items()
    )
    return linked(contents, _relocations(elf, names, starts)), starts


def _relocations(elf: Elf, names: list[str], starts: dict[int, int]) -> Iterator[Relocation]:
    homes = {f".rela{names[index]}": start - elf.sections[index].address for index, start in starts.items()}
    homes[".rela.dyn"] = 0
    for name, index in {name: index for index, name in enumerate(names)}.items():
        if elf.sections[index].kind != _RELA or name not in homes:
            continue
        entries, table = elf.contents(index), elf.contents(elf.sections[index].link)
        symbols = np.frombuffer(table, SYMBOL, len(table) // SYMBOL.itemsize)
        for place, kind, number, addend in np.frombuffer(
            entries, _ENTRY, len(entries) // _ENTRY.itemsize
        ).tolist():
            if kind in _KINDS and number < len(symbols):
                home, value = int(symbols["section"][number]), int(symbols["value"][number])
                symbol = starts[home] + value - elf.sections[home].address if home in starts else None
                yield Relocation(
                    homes[name] + place, _KINDS[kind], 0 if kind == _RELATIVE else symbol, addend
                )
