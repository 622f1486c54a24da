"""Which lane each lane's value comes from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.execution.code import runnable_program
from isalab.execution.dpp import dpp_of
from isalab.execution.lanes import MOVERS, NOTHING, moves_of, transposition
from isalab.execution.state import Cohort
from isalab.execution.waves import Wave
from isalab.frames import Row, build_frame
from isalab.machine_code.instruction import Instruction
from isalab.machine_code.operands import Operand
from isalab.numerics.arrays import Array

_COLUMNS = {"lane": "Int64", "source_lane": "Int64", "effect": "string", "register": "string"}
_COLUMNS |= {"source": "string", "bit_offset": "Int64", "source_bit_offset": "Int64", "bits": "Int64"}


def lane_map(text: str, target: TargetLike, *, wave: int | None = None) -> pd.DataFrame:
    """Where DPP, a swizzle, a permute or a transposing load takes each lane's value from.

    Args:
        text: Assembly whose last line is the instruction. The lines before it run first, to set EXEC and
            the selectors. They find the lane's number in v0, and zero in every other register.
        target: A target or a device.
        wave: 32 or 64, where the target has both.

    Returns:
        A row per `lane` and part moved, with its `source_lane`. `effect` is `"moved"`, or else the lane
        gets `"zero"` or is `"unchanged"`. For a load, the source is what that lane's address points to.

    Example:
        >>> isalab.lane_map("v_mov_b32 v1, v0 row_shr:1", "gfx942")[["lane", "source_lane", "effect"]].head(3)
           lane  source_lane     effect
        0     0         <NA>  unchanged
        1     1            0      moved
        2     2            1      moved
    """
    state = Wave(target, wave)
    state.v[0] = np.arange(state.size)
    program = runnable_program(f"{text}\n", state.target, wave=state.size)
    if not program.instructions or not (instruction := program.instructions[-1]):
        raise IsalabError("Give an instruction, such as `v_mov_b32 v1, v0 row_shr:1`.")
    if len(program.instructions) > 1:
        state.load(text).resume([program.lines[-1] or 0])
    frame = build_frame(_rows(instruction, state.cohort()), _COLUMNS)
    frame.attrs = {"instruction": instruction.text, "target": state.target, "wave": state.size}
    return frame


def _rows(instruction: Instruction, cohort: Cohort) -> Iterator[Row]:
    destination = next(iter(instruction.operands), None)
    if destination and (dpp := dpp_of(instruction)):
        source = next(each for each in instruction.operands if each.field in ("src0", "vsrc0"))
        lanes = np.where(dpp.has_source(cohort), dpp.source, NOTHING)
        yield from _moved(destination, source, lanes, dpp.writing(cohort))
    elif instruction.mnemonic in MOVERS:
        for move in moves_of(instruction, cohort):
            yield from _moved(*move)
    elif destination and destination.register and (turn := transposition(instruction)):
        for lane, element in np.ndindex(turn.lane.T.shape):
            word, bit = divmod(element * turn.bits, 32)
            row = {
                "lane": lane,
                "source_lane": turn.lane[element, lane],
                "effect": "moved",
                "bits": turn.bits,
            }
            row |= {"register": destination.register.names[word], "source": "memory", "bit_offset": bit}
            yield row | {"source_bit_offset": turn.element[element, lane] * turn.bits}
    else:
        raise IsalabError(
            f"`{instruction.text}` moves nothing between lanes, or isalab does not model how. "
            "Give one with DPP, a ds_swizzle, a permute, a permlane, a readlane or a transposing load."
        )


def _moved(destination: Operand, source: Operand, lanes: Array, writes: Array) -> Iterator[Row]:
    """A scalar destination has one row, with no lane. A scalar source has no source lane."""
    lanes, writes = (each[0] for each in np.broadcast_arrays(lanes, writes))
    bits = 32 * (source.register.count if source.register else 1)
    for lane, (origin, is_written) in enumerate(zip(lanes.tolist(), writes.tolist(), strict=True)):
        effect = "unchanged" if not is_written else "zero" if origin == NOTHING else "moved"
        row: Row = {"lane": lane if len(lanes) > 1 else None, "effect": effect, "bit_offset": 0, "bits": bits}
        row["register"] = str(destination.register)
        if effect == "moved":
            is_vector = source.register and source.register.is_vector
            row |= {"source_lane": origin if is_vector else None, "source_bit_offset": 0}
            row["source"] = str(source.register or source.text)
        yield row
