"""gfx1250 has 1,024 VGPRs. A field holds 8 bits of the number, and `s_set_vgpr_msb` gives the other two."""

import re
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from isalab.catalog.bundled import load_rows
from isalab.frames import Row
from isalab.machine_code.forms import Form
from isalab.machine_code.isa import Isa
from isalab.machine_code.pieces import Piece
from isalab.machine_code.scan import Scan
from isalab.machine_code.stored import VGPR_MSB_SETTER

_SLOTS = ("src0", "src1", "src2", "dst")
# What follows these is reached from elsewhere, with bits that the listing does not show.
_NO_FALL_THROUGH = re.compile(r"s_(branch|endpgm\w*|set_pc_i64|add_pc_i64|rfe_i64)")
_VGPRS = re.compile(r"\bv(?:\d+(?:\.[lh])?|\[\d+:\d+\])")


def msb_states(found: Scan, isa: Isa) -> NDArray[np.int64] | None:
    """The eight bits in force at each row, or None where nothing sets any."""
    setters, resetters = _changers(isa)
    is_setter = np.isin(found.forms, setters)
    if not is_setter.any():
        return None
    set_bits = np.append(0, np.where(is_setter, found.dwords[found.starts] & 0xFF, 0))
    changes = np.flatnonzero(is_setter | np.isin(found.forms, resetters))
    latest = np.zeros(len(set_bits), np.intp)
    latest[changes + 1] = changes + 1
    return set_bits[np.maximum.accumulate(latest)[:-1]].astype(np.int64)


@lru_cache(maxsize=4096)
def with_msbs(form: Form, state: int) -> Form:
    """The form, printing each moved register's full number in a comment, as llvm-objdump does."""
    subject = " ".join(filter(None, (form.encoding.name, form.mnemonic, form.second)))
    rule = next((row for row in _rules() if re.fullmatch(row["pattern"], subject)), {})
    shifts = {
        field: 256 * (state >> 2 * index & 3)
        for index, slot in enumerate(_SLOTS)
        for field in (rule.get(slot) or "").split()
    }
    pieces = (
        _shifted(piece, shift) if piece.registers and (shift := shifts.get(piece.fields[0])) else piece
        for piece in form.pieces
    )
    return replace(form, pieces=tuple(pieces))


def _shifted(piece: Piece, shift: int) -> Piece:
    def commented(name: re.Match[str]) -> str:
        full = re.sub(r"\d+", lambda number: str(int(number[0]) + shift), name[0])
        return f"{name[0]} /*{full}*/"

    return replace(piece, text=lambda word: _VGPRS.sub(commented, piece.text(word)))


@lru_cache(maxsize=16)
def _changers(isa: Isa) -> tuple[list[int], list[int]]:
    return (
        [index for index, form in enumerate(isa.forms) if form.mnemonic == VGPR_MSB_SETTER],
        [index for index, form in enumerate(isa.forms) if _NO_FALL_THROUGH.fullmatch(form.mnemonic)],
    )


@cache
def _rules() -> list[Row]:
    return load_rows("isa/vgpr_msb")
