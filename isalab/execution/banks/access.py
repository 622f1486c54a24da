"""How an LDS instruction meets the banks: its width, and the lanes that are served together."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from isalab.catalog.bundled import load_rows
from isalab.catalog.targets import Target, all_targets
from isalab.errors import IsalabError
from isalab.execution.lds_offsets import is_two_address
from isalab.frames import Row
from isalab.numerics.arrays import Array

BANK_BYTES = 4
MATRIX_ROWS = 8  # Of one matrix of an `ldmatrix`. A lane gives the address of each.

_NO_BANKS = re.compile(r"ds_(?:b?permute|swizzle|nop|gws|append|consume|ordered|bvh|param|direct|\w+_gs_reg)")
_DS_WIDTH = re.compile(r"_(pk)_|_[biuf](\d+)(?:_|$)")
_NVIDIA_KINDS = {
    **dict.fromkeys(("ld", "lds"), "read"),
    **dict.fromkeys(("st", "sts"), "write"),
    **dict.fromkeys(("atom", "red", "atoms"), "atomic"),
    **dict.fromkeys(("ldmatrix", "ldsm", "stmatrix", "stsm"), "matrix"),
}


@dataclass(frozen=True, eq=False)
class BankAccess:
    kind: str  # read, read2, write, write2, transpose, matrix or atomic.
    bytes: int  # For each address.
    repeats: int  # An instruction with two addresses for a lane goes through its phases twice.
    banks: int
    phases: Array  # A row of lanes for each phase.
    merges_pairs: bool  # Two phases become one where neighbouring lanes read the same address.
    basis: str  # measured, stated, disputed or assumed.
    source: str
    note: str | None


@cache
def bank_access(mnemonic: str, target: str, wave: int) -> BankAccess | None:
    """None for a DS instruction that touches no bank, such as `ds_bpermute_b32`."""
    found = all_targets()[target]
    if found.architecture.vendor == "NVIDIA":
        kind, size, lanes = _nvidia_shape(mnemonic)
        return access_of(kind, size, target, lanes)
    if not mnemonic.startswith("ds_"):
        raise IsalabError(f"{mnemonic} is no LDS instruction. Give one such as ds_read_b128.")
    if _NO_BANKS.match(mnemonic) or not (width := _DS_WIDTH.search(mnemonic)):
        return None
    verbs = {"read": r"ds_(read|load)", "write": r"ds_(write|store(?!xchg))"}
    kind = next((name for name, verb in verbs.items() if re.match(verb, mnemonic)), "atomic")
    if "_tr" in mnemonic:
        kind = "transpose"
    elif is_two_address(mnemonic):
        kind += "2"
    return access_of(kind, BANK_BYTES if width[1] else int(width[2]) // 8, target, wave)


@cache
def access_of(kind: str, size: int, target: str, lanes: int) -> BankAccess:
    architecture = all_targets()[target].architecture
    rows = [
        row
        for row in _rows_of(all_targets()[target])
        if kind in (row["accesses"] or [kind]) and size in (row["bytes"] or [size])
    ]
    if not rows:
        raise IsalabError(f"No source gives the LDS banks of {target}.")
    row = max(rows, key=lambda row: bool(row["accesses"]) + bool(row["bytes"]))
    if row["first_phase"]:
        spans = [[int(end) for end in span.split("-")] for span in row["first_phase"].split()]
        first = np.concatenate([np.arange(low, high + 1) for low, high in spans])
    else:
        words = 1 << (max(size // BANK_BYTES, 1) - 1).bit_length()
        first = np.arange(min(row["banks"] // words, lanes))
    # Every phase is the first with its lane numbers XORed by a constant.
    phases = np.unique(np.sort(first ^ np.arange(lanes)[:, None]), axis=0)
    basis, note = row["basis"], row["note"]
    if lanes > architecture.wave_sizes[0] and basis != "assumed":
        basis, note = "assumed", "These groups were measured for waves of 32."
    merges = architecture.vendor == "NVIDIA" and kind == "read" and size > BANK_BYTES
    return BankAccess(
        kind, size, 1 + kind.endswith("2"), row["banks"], phases, merges, basis, row["source"], note
    )


def bank_count(target: Target) -> int | None:
    """The most banks that one wave's access can use."""
    return max((row["banks"] for row in _rows_of(target)), default=None)


def access_name(kind: str, size: int, target: Target) -> str:
    """The instruction that makes a plain read or write, or an `ldmatrix`."""
    if kind == "matrix":
        return "ldmatrix.x4"
    if target.architecture.vendor == "NVIDIA":
        shape = f"v{size // 4}.b32" if size > BANK_BYTES else f"b{size * 8}"
        return f"{'ld' if kind == 'read' else 'st'}.shared.{shape}"
    is_renamed = re.fullmatch(r"gfx1[1-9]..", target.name)
    verb = {"read": "load", "write": "store"}[kind] if is_renamed else kind
    return f"ds_{verb}_{'u' if kind == 'read' and size < BANK_BYTES else 'b'}{size * 8}"


def _nvidia_shape(name: str) -> tuple[str, int, int]:
    """The kind, the bytes and the lanes that give an address, from a name in PTX or SASS."""
    verb, *parts = name.split(".")
    kind = _NVIDIA_KINDS.get(verb)
    is_ptx = verb in ("ld", "st", "atom", "red")
    if kind is None or (is_ptx and not any(part.startswith("shared") for part in parts)):
        raise IsalabError(
            f"{name} is no shared-memory instruction. Give one such as ld.shared.v4.f32 or ldmatrix.x4."
        )

    def number(pattern: str, default: int) -> int:
        return next((int(found[1]) for part in parts if (found := re.fullmatch(pattern, part))), default)

    if kind == "matrix":
        if not (count := number(r"x?([124])", 0 if verb.endswith("matrix") else 1)):
            raise IsalabError(f"{name} needs its number of matrices: .x1, .x2 or .x4.")
        return kind, 16, MATRIX_ROWS * count
    bits = number(r"(?:bf|[busf])?(8|16|32|64|128)(?:x2)?", 0 if is_ptx else 32)
    size = bits // 8 * number(r"v([248])", 1) * number(r"b?f16x(2)", 1)
    if not 0 < size <= 16:
        raise IsalabError(f"{name} needs a type that moves 1 to 16 bytes for a lane, such as .v4.f32.")
    return kind, size, 32


@cache
def _rows_of(target: Target) -> list[Row]:
    lists = dict.fromkeys(("architectures", "accesses", "bytes"), "object")
    rows = load_rows("lds_banks", lists | {"banks": "Int64"})
    return [row for row in rows if target.architecture.name in row["architectures"]]
