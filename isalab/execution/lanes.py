"""Instructions that move values between lanes. Each says where a lane's value comes from, and no more."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from isalab.execution import places
from isalab.execution.indexing import Offsets, indexed_step, shifted
from isalab.execution.lds_offsets import lds_offsets
from isalab.execution.operations.bit_math import reverse
from isalab.execution.state import Cohort, Step, generation
from isalab.machine_code.instruction import Instruction
from isalab.machine_code.operands import Operand
from isalab.numerics.arrays import Array

NOTHING = -1  # As a source lane, it gives zero.


class Move(NamedTuple):
    destination: Operand
    source: Operand
    lane: Array  # The source's, for each wave and lane.
    writes: Array


class Transposition(NamedTuple):
    """For each element and lane of the result: the lane that addresses it, and its place there."""

    bits: int
    lane: Array
    element: Array


Mover = Callable[[Instruction, Cohort, Array], list[Move]]  # Takes the lanes' numbers.


def _value(operand: Operand, cohort: Cohort) -> Array:
    return places.number_reader(operand)(cohort)


def _gather(values: Array, lane: Array, shape: tuple[int, int]) -> Array:
    return np.asarray(np.broadcast_to(values, shape)[np.arange(shape[0])[:, None], lane])


def _is_active(cohort: Cohort, lane: Array) -> Array:
    return _gather(cohort.active, lane, cohort.shape)


def _read_lane(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    destination, source, *chosen = instruction.operands
    which = _value(chosen[0], cohort) % instruction.wave if chosen else cohort.active.argmax(axis=1)[:, None]
    return [Move(destination, source, which, np.ones((1, 1), bool))]


def _write_lane(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    destination, source, chosen = instruction.operands
    return [Move(destination, source, lane, lane == _value(chosen, cohort) % instruction.wave)]


def _like_dpp(instruction: Instruction, cohort: Cohort, operands: tuple[Operand, ...], lane: Array) -> Move:
    """op_sel holds fi and bound_ctrl."""
    op_sel = instruction.field("op_sel")
    has_source = _is_active(cohort, lane) | bool(op_sel & 1)
    writes = cohort.active & (has_source | bool(op_sel & 2))
    return Move(operands[0], operands[1], np.where(has_source, lane, NOTHING), writes)


def _permute_rows(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    selectors = [_value(each, cohort) for each in instruction.operands[2:]]
    if len(selectors) == 2:
        selectors = [np.where(lane & 8, selectors[1], selectors[0]) >> 4 * (lane & 7)]
    row = lane & ~15 ^ 16 * ("permlanex" in instruction.mnemonic)
    return [_like_dpp(instruction, cohort, instruction.operands, row | selectors[0] & 15)]


def _swap_halves(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    destination, source = instruction.operands
    return [Move(destination, source, lane ^ 32, cohort.active)] if instruction.wave == 64 else []


def _swap_rows(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    distance, operands = 16 if "16" in instruction.mnemonic else 32, instruction.operands[:2]
    moves = [_like_dpp(instruction, cohort, each, lane ^ distance) for each in (operands, operands[::-1])]
    sides = [lane & distance != 0, lane & distance == 0]
    return [move._replace(writes=move.writes & side) for move, side in zip(moves, sides, strict=True)]


def _addressed_lane(instruction: Instruction, cohort: Cohort, lane: Array) -> Array:
    """On gfx10 and gfx11, each half of a wave of 64 keeps to itself."""
    reach = 32 if generation(instruction.target) in (10, 11) else instruction.wave
    address = _value(instruction.operands[1], cohort) + lds_offsets(instruction)[0]
    return np.asarray(lane & -reach | address >> 2 & reach - 1)


def _pull(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    destination, _, source = instruction.operands
    chosen = _addressed_lane(instruction, cohort, lane)
    has_source = _is_active(cohort, chosen) | ("_fi_" in instruction.mnemonic)
    return [Move(destination, source, np.where(has_source, chosen, NOTHING), cohort.active)]


def _push(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    """Of the lanes that push to one place, the highest wins."""
    destination, _, source = instruction.operands
    senders, (waves, lanes) = np.full(cohort.shape, NOTHING), np.nonzero(cohort.active)
    np.maximum.at(senders, (waves, _addressed_lane(instruction, cohort, lane)[waves, lanes]), lanes)
    return [Move(destination, source, senders, cohort.active)]


def _swizzle(instruction: Instruction, cohort: Cohort, lane: Array) -> list[Move]:
    [offset] = lds_offsets(instruction)
    low, middle, high = offset & 31, offset >> 5 & 31, offset >> 10 & 31
    if offset >= 0xE000:  # FFT
        chosen = reverse(lane.astype(np.uint8)) >> 3 + low.bit_count() | lane & low
    elif offset >= 0xC000:  # Rotation
        chosen = lane & low | lane + (-middle if high & 1 else middle) & ~low
    elif offset >= 0x8000:  # Within each four lanes
        chosen = lane & ~3 | offset >> 2 * (lane & 3) & 3
    else:
        chosen = (lane & low | middle) ^ high
    chosen = lane & 32 | chosen & 31
    destination, source = instruction.operands
    return [Move(destination, source, np.where(_is_active(cohort, chosen), chosen, NOTHING), cohort.active)]


MOVERS: dict[str, Mover] = {
    **dict.fromkeys(("v_readlane_b32", "v_readfirstlane_b32"), _read_lane),
    **{f"v_permlane{kind}_b32": _permute_rows for kind in ("16", "x16", "16_var", "x16_var")},
    **dict.fromkeys(("v_permlane16_swap_b32", "v_permlane32_swap_b32"), _swap_rows),
    **dict.fromkeys(("ds_bpermute_b32", "ds_bpermute_fi_b32"), _pull),
    "v_writelane_b32": _write_lane,
    "v_permlane64_b32": _swap_halves,
    "ds_permute_b32": _push,
    "ds_swizzle_b32": _swizzle,
}


def moves_of(instruction: Instruction, cohort: Cohort) -> list[Move]:
    return MOVERS[instruction.mnemonic](instruction, cohort, np.arange(instruction.wave)[None])


def lane_step(instruction: Instruction) -> Step | None:
    name = instruction.mnemonic

    def run(offsets: Offsets, cohort: Cohort) -> None:
        moves = moves_of(instruction, cohort)
        sources = [places.reader(shifted(name, move.source, offsets[0]))(cohort)[0] for move in moves]
        values = [
            _gather(source, move.lane, cohort.shape) * (move.lane != NOTHING)
            for move, source in zip(moves, sources, strict=True)
        ]
        for move, value in zip(moves, values, strict=True):
            places.writer(shifted(name, move.destination, offsets[3]).register)(
                cohort, value[None], move.writes
            )

    return indexed_step(name, lambda offsets: partial(run, offsets)) if name in MOVERS else None


def transposition(instruction: Instruction) -> Transposition | None:
    """The manuals give these loads only in outline. The patterns are those of AMD's rocjitsu.

    For 4 bits, rocjitsu has another. This one continues those of 16 and 8, as published kernels expect.
    """
    name, lane = instruction.mnemonic, np.arange(instruction.wave)
    if name in ("ds_read_b64_tr_b16", "ds_read_b64_tr_b8", "ds_read_b64_tr_b4"):
        count = 64 // int(name.rpartition("b")[2])
        source = (lane & ~15) + (lane & 15) // count + 16 // count * np.arange(count)[:, None]
        return Transposition(64 // count, source, np.broadcast_to(lane % count, source.shape))
    if name in ("global_load_tr_b128", "global_load_tr_b64"):
        source = (lane & 24) + (lane >> 5) * 4 + np.arange(256 // instruction.wave)[:, None]
        return Transposition(
            16 if name.endswith("128") else 8, source, np.broadcast_to(lane & 7, source.shape)
        )
    return None
