"""What one instruction costs: its matrix cycles, its wait states, or the bytes that it moves."""

import re
from dataclasses import dataclass
from functools import cache

from isalab.catalog.targets import all_targets
from isalab.machine_code.instruction import Instruction
from isalab.matrix.instructions import MatrixInstruction, details_of, instructions_of

# The operand formats of an F8F6F4 instruction, as CBSZ and BLGP number them and as gfx1250 names them.
_FORMAT_BITS: dict[object, int] = {0: 8, 1: 8, 2: 6, 3: 6, 4: 4}
_FORMAT_BITS |= {f"MATRIX_FMT_{name}": int(name[-1]) for name in ("FP8", "BF8", "FP6", "BF6", "FP4")}
_TRANSFER = re.compile(r"_(load|read|store|write)(2)?(?:st64)?(?:_|$)")
_WIDTH = re.compile(r"_(?:[biu](\d+)|dword(?:x(\d+))?|[su]?(byte|short))(?:_|$)")


@dataclass(frozen=True)
class MatrixCost:
    cycles: int
    operations: int
    free_cycles: int  # Those in which the SIMD can also issue vector instructions.


def matrix_cost(instruction: Instruction) -> MatrixCost | None:
    target, mnemonic = instruction.target, instruction.mnemonic
    rows = _matrix_rows(target, instruction.wave).get(mnemonic, [])
    if len(rows) > 1:
        stated = instruction.modifiers
        formats = (
            stated.get("cbsz", stated.get("matrix_a_fmt", 0)),
            stated.get("blgp", stated.get("matrix_b_fmt", 0)),
        )
        widest = max(_FORMAT_BITS.get(each, 0) for each in formats)  # The wider operand sets the rate.
        rows = [row for row in rows if str(row.a_type).startswith(f"f{widest}")]
    if not rows or not (row := rows[0]).cycles:
        return None
    operations = 2 * (row.m or 0) * (row.n or 0) * (row.k or 0) * (row.blocks or 1)
    # Where the overlap is not known, taking all of it keeps the ceiling a ceiling.
    free = details_of(all_targets()[target], mnemonic).get("valu_coexec_cycles")
    return MatrixCost(row.cycles, operations, row.cycles if free is None else min(free, row.cycles))


def nop_states(nop: Instruction) -> int:
    """The wait states of an `s_nop`. Its count has 4 bits, and 7 from gfx12 on."""
    return nop.field("simm16") % (128 if nop.target.startswith("gfx12") else 16) + 1


@cache
def transfer(mnemonic: str, group: str | None, wave: int) -> tuple[str, int | None] | None:
    """The column that a load or store counts in, and its bytes for a full wave if the mnemonic tells."""
    kind = _TRANSFER.search(mnemonic)
    if group not in ("VMEM", "SMEM", "LDS") or not (kind or mnemonic.startswith("image_")):
        return None
    is_store = kind is not None and kind[1] in ("store", "write")
    column = ("lds_" if group == "LDS" else "") + ("bytes_stored" if is_store else "bytes_loaded")
    if not (width := _WIDTH.search(mnemonic)):
        return column, None
    size = int(width[1]) // 8 if width[1] else {"byte": 1, "short": 2}.get(width[3], 4 * int(width[2] or 1))
    addresses = 2 if (kind and kind[2]) or "_2addr" in mnemonic else 1
    return column, size * addresses * (1 if group == "SMEM" else wave)


@cache
def _matrix_rows(target: str, wave: int) -> dict[str, list[MatrixInstruction]]:
    rows: dict[str, list[MatrixInstruction]] = {}
    for row in instructions_of(all_targets()[target], wave):
        rows.setdefault(row.instruction, []).append(row)
    return rows
