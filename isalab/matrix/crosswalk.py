"""One look-up between mnemonics, IREE's and LLVM's intrinsics, clang's builtins and ROCDL ops."""

import re
from collections.abc import Iterable
from functools import cache

import pandas as pd

from isalab.catalog.intrinsics import intrinsic_rows
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target, all_targets, wave_size
from isalab.errors import IsalabError, unknown_name
from isalab.frames import Row, build_frame
from isalab.matrix.crosswalk_rows import Entry, entries, form_entry, instruction_of
from isalab.matrix.instructions import MatrixInstruction, form_instruction
from isalab.matrix.iree import intrinsic_named
from isalab.matrix.lookup import (
    is_mnemonic,
    nearest_instruction,
    spelled_instruction,
    spellings_by_target,
    target_list,
)
from isalab.matrix.ptx.forms import Form, all_forms
from isalab.matrix.ptx.names import find_form, ptx_word
from isalab.matrix.ptx.nvvm import intrinsic_name

_NAMES = ("instruction", "iree_intrinsic", "llvm_intrinsic", "clang_builtin", "rocdl_op")
_VECTORS = tuple(f"{operand}_vector" for operand in ("a", "b", "c", "d", "index", "scale"))
_DETAILS = ("dtype", "llvm_declaration", "builtin_signature", "iree_virtual", "expansion", "note")
_COLUMNS = {"target": "string", "wave": "Int64"} | dict.fromkeys((*_NAMES, *_VECTORS, *_DETAILS), "string")
# The first word with a shape in it, so that a whole line of assembly, IR or C will do.
_WORD = re.compile(r"[\w.]*(?:mma|mfma|smfma)[\w.]*(?:\d+x\d+x\d+|m\d+n\d+k\d+)[\w.]*", re.IGNORECASE)
_PREFIX = re.compile(r"^(?:v|_*builtin_amdgcn|(?:llvm_|int_)?amdgcn|rocdl|(?:llvm_|int_)?nvvm)_")
_NVVM = re.compile(r"nvvm[._][\w.]+")
_OVERLOADS = re.compile(r"(?:\.(?:v\d+)?(?:b?f|i)\d+)$")


def crosswalk(
    name: str | None = None, target: TargetLike | None = None, *, wave: int | None = None
) -> pd.DataFrame:
    """A matrix instruction's names in assembly, IREE, LLVM, clang and MLIR.

    Args:
        name: Any one of its names, alone or in a pasted line. For NVIDIA, it is a name from PTX, CuTe or
            LLVM. The default lists all instructions, with NVIDIA's at their largest N and one type for A
            and B.
        target: Keeps only this target or device. If it lacks the instruction, the error names the nearest.
        wave: Keeps only this wave size.

    Returns:
        A row per target and wave size, with the names `instruction`, `iree_intrinsic`, `llvm_intrinsic`,
        `clang_builtin` and `rocdl_op`. `a_vector` to `d_vector` are one lane's operands in LLVM's types.
        `note` says why a name is missing.

    Example:
        >>> isalab.crosswalk("rocdl.wmma.f32.16x16x16.f16", "gfx1201")[["wave", "clang_builtin", "a_vector"]]
           wave                                     clang_builtin    a_vector
        0    32  __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12  <8 x half>
        1    64  __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12  <4 x half>
        >>> isalab.crosswalk("SM80_16x8x16_F32BF16BF16F32_TN", "A100").llvm_intrinsic.item()
        'llvm.nvvm.mma.m16n8k16.row.col.bf16'
    """
    found = None if target is None else find_target(target)
    intrinsic = None if name is None else _iree_intrinsic(name)
    if intrinsic:
        matches = [entry for entry in entries() if intrinsic in entry.offered]
    else:
        matches = list(entries()) if name is None else _same_instruction(name)
    here = [entry for entry in matches if found in (None, entry.target)]
    if found and name is not None and not here:
        raise _not_offered(intrinsic, matches, found) if intrinsic else _missing(name, matches, found)
    sizes = found.architecture.wave_sizes if found else sorted({entry.cells["wave"] for entry in here})
    if wave is not None:
        wave_size(wave, sizes, found.name if found else name or "A matrix instruction")
    return build_frame(
        (entry.row(intrinsic) for entry in here if wave in (None, entry.cells["wave"])), _COLUMNS
    )


def _word(text: object) -> str:
    match = _WORD.search(str(text))
    return match[0] if match else str(text).strip()


def _key(word: str) -> str:
    return _PREFIX.sub("", word.lower().replace(".", "_"))


def _iree_intrinsic(name: str) -> Row | None:
    """Some of IREE's names differ from a mnemonic without its `v_` only in letter case."""
    word = _word(name)
    intrinsic = intrinsic_named(word)
    return intrinsic if intrinsic and (word == intrinsic["name"] or not is_mnemonic(word)) else None


def _same_instruction(name: str) -> list[Entry]:
    """The entries of all targets for the instruction that `name` spells on any of them."""
    if forms := _forms(str(name)):
        return [
            form_entry(form, target)
            for target in all_targets().values()
            for form in forms
            if target.name in form.targets
        ]
    mnemonics = _mnemonics(_word(name))
    if not mnemonics:
        known = [entry.cells[column] for entry in entries() for column in _NAMES if entry.cells.get(column)]
        iree = [intrinsic["name"] for intrinsic in intrinsic_rows()]
        raise unknown_name("matrix instruction, intrinsic, builtin or op", _word(name), [*known, *iree])
    spellings = {
        pair for each in mnemonics if is_mnemonic(each) for pair in spellings_by_target(each).items()
    }
    return [
        entry
        for entry in entries()
        if (entry.target.name, entry.instruction) in spellings
        or (entry.instruction in mnemonics and not is_mnemonic(entry.instruction))
    ]


def _forms(text: str) -> list[Form]:
    if word := ptx_word(text):
        return [find_form(word)]
    called = _NVVM.search(text)
    # An overloaded intrinsic ends in its pointer's address space.
    return _by_intrinsic().get(_key(re.sub(r"\.p\d$", "", called[0])), []) if called else []


@cache
def _by_intrinsic() -> dict[str, list[Form]]:
    """A `tcgen05.mma` intrinsic serves many shapes and types, of which those of the menus are given."""
    forms: dict[str, list[Form]] = {}
    for form in all_forms():
        if form.opcode != "tcgen05.mma" or form.spelling == form.listed:
            for sized in map(form.sized, form.sizes) if form.is_move else [form]:
                forms.setdefault(_key(intrinsic_name(sized) or ""), []).append(sized)
    return forms


def _mnemonics(word: str) -> list[str]:
    if is_mnemonic(word):
        return [spelled_instruction(word).instruction]
    # An overloaded intrinsic ends in its operand types.
    while _key(word) not in _by_key() and _OVERLOADS.search(word):
        word = _OVERLOADS.sub("", word)
    return _by_key().get(_key(word), [])


@cache
def _by_key() -> dict[str, list[str]]:
    mnemonics: dict[str, dict[str, None]] = {}
    for entry in entries():
        names = [entry.cells[column] for column in ("llvm_intrinsic", "clang_builtin", "rocdl_op")]
        for name in filter(None, names if is_mnemonic(entry.instruction) else [*names, entry.instruction]):
            mnemonics.setdefault(_key(name), {})[entry.instruction] = None
    return {key: list(found) for key, found in mnemonics.items()}


def _homes(matches: Iterable[Entry]) -> str:
    return target_list(dict.fromkeys(entry.target.name for entry in matches))


def _missing(name: str, matches: list[Entry], target: Target) -> IsalabError:
    first = matches[0]
    message = f"{target.name} has no {ptx_word(name) or _word(name)}: it exists on {_homes(matches)}."
    if first.form and first.form.is_move:
        return IsalabError(message)
    if first.form:
        wanted = form_instruction(first.form, first.target.name)
    else:
        is_amd = is_mnemonic(first.instruction)
        wanted = spelled_instruction(first.instruction) if is_amd else instruction_of(first.built_on[0])
    return IsalabError(f"{message} {_nearest(wanted, target)}")


def _not_offered(intrinsic: Row, matches: list[Entry], target: Target) -> IsalabError:
    name = intrinsic["name"]
    same = [entry for entry in entries() if entry.target == target and intrinsic in entry.built_on]
    if not same:
        is_listed = target.name in intrinsic["targets"]
        listed = " IREE lists it there, but LLVM 22 cannot compile it." if is_listed else ""
        advice = _nearest(instruction_of(intrinsic), target)
        return IsalabError(
            f"{target.name} has no {name}: IREE offers it on {_homes(matches)}.{listed} {advice}"
        )
    return IsalabError(
        f"IREE's bundled descriptions have {name} on {_homes(matches)}, not on {target.name}. "
        f"The instruction is there, as {_labelled(same[0])}."
    )


def _nearest(wanted: MatrixInstruction, target: Target) -> str:
    if not (nearest := nearest_instruction(wanted, target)):
        return f"{target.name} has no matrix instructions."
    own = [entry for entry in entries() if (entry.target, entry.instruction) == (target, nearest.instruction)]
    closest = min(own, key=lambda entry: entry.cells["dtype"] != nearest.dtype)
    return f"The nearest on {target.name} is {_labelled(closest)}."


def _labelled(entry: Entry) -> str:
    names = entry.row()["iree_intrinsic"]
    return f"{entry.instruction} (IREE's {names})" if names else entry.instruction
