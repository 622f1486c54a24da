"""The kernels of an AMDGPU code object, version 3 or later."""

import struct
from bisect import bisect_right
from collections.abc import Iterator

import msgpack
import numpy as np

from isalab.errors import IsalabError
from isalab.sources.kernels.elf import FUNCTION, OBJECT, Elf, Symbol, part
from isalab.sources.kernels.records import Descriptor, Metadata, StoredKernel, parse_metadata, target_id_of

EM_AMDGPU = 224
_METADATA_NOTE = (b"AMDGPU", 32)
_VERSION_2_NOTE = (b"AMD", 10)
# LDS, scratch, COMPUTE_PGM_RSRC3, COMPUTE_PGM_RSRC1 and the code properties.
_DESCRIPTOR = struct.Struct("<II36xII4xH6x")
_WAVE32 = 1 << 10
# Zeros, s_nop 0 and s_code_end.
_PADDING = np.array([0, 0xBF800000, 0xBF9F0000], np.uint32)


def code_object_kernels(elf: Elf) -> Iterator[StoredKernel]:
    functions, objects = elf.symbols(FUNCTION), elf.symbols(OBJECT)
    starts = sorted(functions.values())
    listed, target_id = _metadata(elf)
    unlisted = (Metadata(name[:-3], name[:-3], {}) for name in objects if name.endswith(".kd"))
    for kernel in listed or unlisted:
        entry, descriptor = functions.get(kernel.symbol), objects.get(f"{kernel.symbol}.kd")
        if not entry or not descriptor:
            raise IsalabError(f"its metadata lists {kernel.symbol!r}, but no function has that name.")
        yield StoredKernel(
            kernel.name,
            elf.flags & 0xFF,
            target_id,
            kernel.resources,
            _descriptor(elf, descriptor),
            _code(elf, entry, starts),
        )


def _metadata(elf: Elf) -> tuple[list[Metadata], str | None]:
    kernels: list[Metadata] = []
    target_id = None
    # Objects that are linked together each keep their own note.
    for owner, kind, contents in elf.notes():
        if (owner, kind) == _VERSION_2_NOTE:
            raise IsalabError("a code object of version 2. Only version 3 and later are read.")
        if (owner, kind) == _METADATA_NOTE:
            try:
                document = msgpack.unpackb(contents, unicode_errors="replace", strict_map_key=False)
            except (ValueError, TypeError):
                raise IsalabError("its kernel metadata is damaged.") from None
            kernels += parse_metadata(document)
            if isinstance(stated := document.get("amdhsa.target"), str):
                target_id = target_id_of(stated)
    return kernels, target_id


def _descriptor(elf: Elf, symbol: Symbol) -> Descriptor:
    data = part(elf.contents(symbol.section), symbol.offset, _DESCRIPTOR.size, "a kernel descriptor")
    lds, scratch, rsrc3, rsrc1, properties = _DESCRIPTOR.unpack(data)
    wave = 32 if properties & _WAVE32 else 64
    return Descriptor(lds, scratch, wave, accum_offset=4 * (rsrc3 % 64 + 1), vgpr_blocks=rsrc1 % 64 + 1)


def _code(elf: Elf, entry: Symbol, starts: list[Symbol]) -> bytes:
    section = elf.contents(entry.section)
    if entry.size:
        return bytes(part(section, entry.offset, entry.size, "a kernel's code"))
    # Hand-written kernels seldom state a size. They run to the next function, less the padding.
    after = bisect_right(starts, entry._replace(size=2**64))
    is_last = after == len(starts) or starts[after].section != entry.section
    end = len(section) if is_last else starts[after].offset
    code = part(section, entry.offset, max(end - entry.offset, 0), "a kernel's code")
    dwords = np.frombuffer(code, "<u4", len(code) // 4)
    used = np.flatnonzero((dwords != _PADDING[:, None]).all(axis=0))
    return bytes(code[: 4 * (used[-1] + 1)]) if len(used) else b""
