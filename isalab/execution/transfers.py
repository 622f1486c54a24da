"""Loads, stores and atomics, for every address space."""

import re
from collections.abc import Iterator

import numpy as np

from isalab.execution import atomics, places
from isalab.execution.addressing import Located, Shape, immediate_offset, in_lds, locator, named
from isalab.execution.lanes import transposition
from isalab.execution.lds_offsets import is_two_address
from isalab.execution.memory import CODE_ADDRESS
from isalab.execution.operations.bit_math import signed
from isalab.execution.races import Race, RaceFinder
from isalab.execution.state import M0, Cohort, Step, Unmodelled, generation
from isalab.execution.values import pack_fields, unpack_fields, value_type
from isalab.machine_code.instruction import Instruction
from isalab.numerics.arrays import Array

_NAME = re.compile(
    r"(?:ds|s|s_buffer|buffer|global|flat|scratch)_(?:(?P<load>load(?:_lds)?|read)|store|write)"
    r"(?:2|_2addr)?(?:st64|_stride64|_addtid)?(?:_d16|_d16_hi|_tr)?"
    r"_(?:(?P<sign>[biu])(?P<bits>\d+)|(?P<old_sign>[su]?)(?P<unit>byte|short|dword)(?:x(?P<count>\d+))?)"
    r"(?:_d16|_d16_hi|_addtid|_tr_b16|_tr_b8|_tr_b4)?"
)
_UNIT_BYTES = {"byte": 1, "short": 2, "dword": 4}
_COUNTING = {"ds_append": "ds_add_u32", "ds_consume": "ds_sub_u32"}


def is_transfer(mnemonic: str) -> bool:
    return bool(_NAME.fullmatch(mnemonic) or atomics.atomic_of(_COUNTING.get(mnemonic, mnemonic)))


def transfer_step(instruction: Instruction) -> Step | None:
    """None if it is no transfer that is modelled."""
    name = instruction.mnemonic
    if not is_transfer(name):
        return None
    if instruction.field("gds") or instruction.field("tfe"):
        raise Unmodelled("isalab models neither gds nor tfe.")
    if not (match := _NAME.fullmatch(name)):
        return _atomic(instruction)
    total = (
        int(match["bits"]) // 8 if match["bits"] else _UNIT_BYTES[match["unit"]] * int(match["count"] or 1)
    )
    total *= 1 + is_two_address(name)
    shape = Shape(max(total // 4, 1), min(total, 4), "reads" if match["load"] else "writes")
    if not match["load"]:
        return _store(instruction, shape)
    return _load(instruction, shape, is_signed=(match["sign"] or match["old_sign"]) in ("i", "s"))


def _lanes(instruction: Instruction, cohort: Cohort) -> Array:
    return np.ones((cohort.shape[0], 1), bool) if instruction.mnemonic[:2] == "s_" else cohort.active


def _data(instruction: Instruction) -> places.Reader:
    """The words that it sends to memory."""
    operands = [named(instruction, "data0", "data", "vsrc", "vdata", "sdata"), named(instruction, "data1")]
    readers = [places.reader(each, each.register.count) for each in operands if each and each.register]
    return (
        readers[0] if len(readers) == 1 else lambda cohort: np.concatenate([read(cohort) for read in readers])
    )


def _load(instruction: Instruction, shape: Shape, is_signed: bool) -> Step:
    name, locate = instruction.mnemonic, locator(instruction, shape)
    goes_to_lds = bool(instruction.memory and instruction.memory.to_lds)
    destination = None if goes_to_lds else named(instruction, "vdst", "vdata", "sdata")
    register = destination.register if destination else None
    write, read, turn = places.writer(register), places.reader(register), transposition(instruction)
    half = 16 * ("d16_hi" in name or bool(register and register.half))
    # With ECC, which every CDNA device has, a 16-bit load clears the other half.
    kept = 0xFFFF_0000 >> half if generation(instruction.target) > 9 else 0

    def load(cohort: Cohort) -> None:
        lanes = _lanes(instruction, cohort)
        located = locate(cohort, lanes & (cohort.waves.lane <= turn.lane.max()) if turn else lanes)
        words = cohort.waves.memory.items(shape.size)[located.positions]
        if shape.size < 4:
            words = (signed(words) if is_signed else words).astype(np.uint32)
        if located.in_lds is not None and (races := cohort.waves.records.races):
            found = races.read(located.in_lds, shape.size, _stamps(cohort))
            _report(cohort, located.in_lds, "reads", found)
        if turn:
            fields = unpack_fields(words, turn.bits, 32 * len(words) // turn.bits)
            words = pack_fields(fields[turn.element, :, turn.lane].transpose(0, 2, 1), turn.bits)
        elif "d16" in name:
            words = (words & 0xFFFF) << half | read(cohort) & kept
        if goes_to_lds:
            _to_lds(instruction, cohort, words)
        write(cohort, words, None)

    return load


def _to_lds(instruction: Instruction, cohort: Cohort, words: Array) -> None:
    """Each lane has 4 bytes after M0, or 16 if it loads more than a dword."""
    base = (cohort.scalars(M0)[0] & 0x3FFFC).astype(np.int64) + immediate_offset(instruction)
    starts = base + cohort.waves.lane * (4 if len(words) == 1 else 16)
    _put(cohort, in_lds(cohort, starts + Shape(len(words), 4, "writes").steps, cohort.active, 4), words, 4)


def _store(instruction: Instruction, shape: Shape) -> Step:
    locate, read = locator(instruction, shape), _data(instruction)
    is_high = "d16_hi" in instruction.mnemonic

    def store(cohort: Cohort) -> None:
        words = read(cohort) >> 16 if is_high else read(cohort)
        _put(cohort, locate(cohort, _lanes(instruction, cohort)), words, shape.size)

    return store


def _put(cohort: Cohort, located: Located, words: Array, size: int) -> None:
    memory, positions = cohort.waves.memory, located.positions
    cells, races = memory.items(size), cohort.waves.records.races
    values = words.astype(cells.dtype)  # A copy, with the lanes' own order.
    old = cells[positions] if races and located.in_lds is not None else None
    cells[positions] = values
    cells[0] = 0  # Lanes that take no part wrote here.
    if races and located.in_lds is not None and old is not None:
        found = races.write(
            located.in_lds, size, _stamps(cohort), np.not_equal(old, values), cells[positions] != values
        )
        _report(cohort, located.in_lds, "writes", found)


def _atomic(instruction: Instruction) -> Step:
    name, is_counting = instruction.mnemonic, instruction.mnemonic in _COUNTING
    atomic = atomics.atomic_of(_COUNTING.get(name, name))
    assert atomic
    kind = value_type(atomic.type, instruction.target)
    whole = value_type(f"b{kind.size}", instruction.target)
    shape = Shape(1 + is_two_address(name), kind.size // 8, "updates")
    locate, read = locator(instruction, shape), None if is_counting else _data(instruction)
    write = places.writer(next((each.register for each in instruction.operands if each.is_written), None))

    def update(cohort: Cohort) -> None:
        lanes = _lanes(instruction, cohort)
        if read:
            words = read(cohort)
        else:  # The wave counts its active lanes, once.
            words, lanes = (
                lanes.sum(axis=1, dtype=np.uint32)[None, :, None],
                np.asarray(lanes.any(axis=1, keepdims=True)),
            )
        located = locate(cohort, lanes)
        data = [whole.unpack(each) for each in np.split(words, len(words) // whole.words)]
        results = []
        for part, positions in enumerate(located.positions):
            found = np.zeros(positions.shape, whole.dtype)
            if (used := positions != 0).any():
                values = [each[used] for each in data[part : part + atomic.values]]
                found[used] = atomics.apply(
                    cohort.waves.memory.items(shape.size), positions[used], atomic, kind, values
                )
            results.append(whole.pack(found))
        if located.in_lds is not None and (races := cohort.waves.records.races):
            stamps, yes = _stamps(cohort, is_atomic=True), np.ones(1, bool)
            _report(
                cohort, located.in_lds, "updates", races.write(located.in_lds, shape.size, stamps, yes, ~yes)
            )
        write(cohort, np.concatenate(results), None)

    return update


def _stamps(cohort: Cohort, is_atomic: bool = False) -> Array:
    waves, members = cohort.waves, cohort.members
    return RaceFinder.stamps(
        waves.barriers[members], members % waves.per_group, cohort.address - CODE_ADDRESS, is_atomic
    )


def _report(cohort: Cohort, positions: Array, verb: str, races: Iterator[Race]) -> None:
    waves = cohort.waves
    for race in races:
        _, row, lane = race.place
        group, wave = divmod(int(cohort.members[row]), waves.per_group)
        address = positions[race.place] - waves.memory.lds_start(group)
        message = (
            f"In workgroup {waves.records.first_group + group}, lane {lane} of wave {wave} {verb} LDS address"
            f" {address:,}, which wave {race.other_wave} {race.other_verb} with no barrier between them."
        )
        waves.records.note("error", "LDS race", cohort.address, message, CODE_ADDRESS + race.other_offset)
