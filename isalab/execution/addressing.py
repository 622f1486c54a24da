"""Works out where each lane of a memory instruction points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isalab.execution import places
from isalab.execution.banks.access import bank_access
from isalab.execution.lds_offsets import lds_offsets
from isalab.execution.memory import APERTURES
from isalab.execution.state import M0, Cohort, generation
from isalab.machine_code.instruction import Instruction
from isalab.machine_code.operands import Operand
from isalab.numerics.arrays import Array

_WORD = 0xFFFF_FFFF


class Shape(NamedTuple):
    """A lane moves `parts` numbers of `size` bytes."""

    parts: int
    size: int
    verb: str  # reads, writes or updates.

    @property
    def steps(self) -> Array:
        return (self.size * np.arange(self.parts))[:, None, None]


class Located(NamedTuple):
    positions: Array  # (parts, waves, lanes) in Memory.bytes. It is 0 where nothing is accessed.
    in_lds: Array | None = None  # The same, but 0 outside LDS.


Locator = Callable[[Cohort, Array], Located]  # Takes the lanes that are to access memory.


def named(instruction: Instruction, *fields: str) -> Operand | None:
    """The operand in a field that generations name differently, unless it is `off` or `null`."""
    found = next((operand for operand in map(instruction.operand, fields) if operand), None)
    is_absent = found and (found.register.bank == "null" if found.register else found.value is None)
    return None if is_absent else found


def locator(instruction: Instruction, shape: Shape) -> Locator:
    space = instruction.mnemonic.split("_")[0]
    return {"ds": _lds, "s": _scalar, "buffer": _buffer}.get(space, _flat)(instruction, shape)


def in_lds(cohort: Cohort, addresses: Array, used: Array, size: int) -> Located:
    """Outside the workgroup's LDS, the hardware reads zero and drops writes."""
    memory, addresses = cohort.waves.memory, addresses & _WORD
    if (strays := used & (addresses > memory.lds_bytes - size)).any():
        part, wave, lane = np.argwhere(strays)[0]
        address = np.broadcast_to(addresses, strays.shape)[part, wave, lane]
        message = (
            f"Lane {lane} uses LDS address {address:,}, and its workgroup has {memory.lds_bytes:,} bytes. "
            "isalab reads 0 there and drops writes, as the hardware does beyond what it allocates."
        )
        cohort.waves.records.note("warning", "LDS range", cohort.address, message)
        used = used & ~strays
    positions = memory.lds_positions(cohort.members, addresses, used)
    return Located(positions, positions)


def _in_buffers(cohort: Cohort, addresses: Array, used: Array, shape: Shape) -> Located:
    addresses = np.broadcast_to(addresses, (shape.parts, *used.shape[-2:]))
    positions = cohort.waves.memory.global_positions(cohort.members, addresses, used, shape.size, shape.verb)
    cohort.waves.records.count_lines(cohort.address, addresses, used, shape.size)
    return Located(positions)


def _lds(instruction: Instruction, shape: Shape) -> Locator:
    name, offsets = instruction.mnemonic, lds_offsets(instruction)
    read, steps = places.number_reader(named(instruction, "addr")), shape.steps[: shape.parts // len(offsets)]
    every_step = np.concatenate([steps + offset for offset in offsets])
    banks = bank_access(name, instruction.target, instruction.wave)

    def locate(cohort: Cohort, lanes: Array) -> Located:
        starts = read(cohort)
        if "addtid" in name:
            starts = (cohort.scalars(M0)[0] & 0xFFFF) + 4 * cohort.waves.lane.astype(np.int64)
        if banks:
            cohort.waves.records.count_conflicts(cohort.address, banks, starts + offsets[0] & _WORD, lanes)
        return in_lds(cohort, starts + every_step, lanes, shape.size)

    return locate


def immediate_offset(instruction: Instruction) -> int:
    offset = instruction.modifiers.get("offset", 0)
    assert isinstance(offset, int)
    return offset


def _flat(instruction: Instruction, shape: Shape) -> Locator:
    space, steps = instruction.mnemonic.split("_")[0], shape.steps + immediate_offset(instruction)
    vector, scalar = named(instruction, "addr", "vaddr"), named(instruction, "saddr")
    read_vector = places.number_reader(vector, 1 if scalar or space == "scratch" else 2)
    read_scalar = places.number_reader(scalar, 1 if space == "scratch" else 2)

    def locate(cohort: Cohort, lanes: Array) -> Located:
        starts, memory = read_vector(cohort) + read_scalar(cohort), cohort.waves.memory
        if "addtid" in instruction.mnemonic:
            starts = starts + 4 * cohort.waves.lane
        addresses = starts + steps
        if space == "global":
            return _in_buffers(cohort, addresses, lanes, shape)
        offsets = addresses.astype(np.int32).astype(np.int64)
        if space == "scratch":
            return Located(memory.scratch_positions(cohort.members, offsets, lanes, shape.size, shape.verb))
        is_shared, is_private = (lanes & (starts >> 32 == base >> 32) for base in APERTURES.values())
        positions = _in_buffers(cohort, addresses, lanes & ~is_shared & ~is_private, shape).positions
        if is_private.any():
            positions += memory.scratch_positions(cohort.members, offsets, is_private, shape.size, shape.verb)
        if not is_shared.any():
            return Located(positions)
        shared = in_lds(cohort, offsets, is_shared, shape.size).positions
        return Located(positions + shared, shared)

    return locate


def _scalar(instruction: Instruction, shape: Shape) -> Locator:
    field, version = instruction.field, generation(instruction.target)
    is_buffer = "buffer" in instruction.mnemonic
    bits = 24 if version >= 12 else 21
    immediate = field("ioffset" if version >= 12 else "offset") * field("imm", 1)
    immediate -= (immediate >> bits - 1 & 1) << bits
    base, *rest = instruction.operands[1:]
    read_base = places.reader(base, 4 if is_buffer else 2)
    read_offset = places.number_reader(next((each for each in rest if each.register), None))
    aligned = -min(shape.size, 4)

    def locate(cohort: Cohort, lanes: Array) -> Located:
        words = read_base(cohort).astype(np.int64)
        offsets = (read_offset(cohort) & aligned) + (immediate & aligned) + shape.steps
        if is_buffer:
            lanes = lanes & (offsets < np.maximum(words[1] >> 16 & 0x3FFF, 1) * words[2])
            words[1] &= 0xFFFF
        return _in_buffers(cohort, ((words[0] | words[1] << 32) & aligned) + offsets, lanes, shape)

    return locate


def _buffer(instruction: Instruction, shape: Shape) -> Locator:
    has_index, has_offset = instruction.field("idxen"), instruction.field("offen")
    read_vector = places.reader(named(instruction, "vaddr"), max(has_index + has_offset, 1))
    read_descriptor = places.reader(named(instruction, "srsrc", "rsrc"), 4)
    read_scalar = places.number_reader(named(instruction, "soffset"))
    version, immediate = generation(instruction.target), immediate_offset(instruction)

    def locate(cohort: Cohort, lanes: Array) -> Located:
        low, high, records, flags = read_descriptor(cohort).astype(np.int64)
        vector, scalar = read_vector(cohort).astype(np.int64), read_scalar(cohort)
        stride, adds_lane = high >> 16 & 0x3FFF, flags >> 23 & 1
        swizzle = high >> 30 if version >= 11 else high >> 31
        if version == 9:
            stride = stride | adds_lane * (flags >> 15 & 15) << 14
        elif version >= 12:
            stride = stride * np.array([1, 4, 8, 32])[flags >> 18 & 3]
        index = vector[0] if has_index else np.zeros_like(low)
        if adds_lane.any():
            index = index + adds_lane * cohort.waves.lane
        offsets = (vector[-1] * has_offset + immediate & _WORD) + shape.steps
        ends = offsets + shape.size
        if version == 9:
            # The manuals leave the SGPR's offset out. gfx950 counts it (ROCm/rocm-systems#10928).
            is_outside = np.where(has_index * stride != 0, index >= records, ends + scalar > records)
            is_outside &= (adds_lane == 0) | bool(has_index)
        else:
            beyond_record = (index >= records) | (ends > stride)
            raw = np.where(swizzle * stride != 0, beyond_record, ends + scalar > records)
            check = flags >> 28 & 3
            is_outside = np.select(
                [check == 0, check == 1, check == 2], [beyond_record, index >= records, records == 0], raw
            )
        within = index * stride + offsets
        if swizzle.any():
            element, run = np.where(swizzle == 3, 16, 4), 8 << (flags >> 21 & 3)
            runs = index // run * stride + offsets // element * element
            within = np.where(swizzle != 0, runs * run + index % run * element + offsets % element, within)
        return _in_buffers(
            cohort, (low | (high & 0xFFFF) << 32) + scalar + within, lanes & ~is_outside, shape
        )

    return locate
