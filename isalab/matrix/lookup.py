"""Finds the matrix instruction that a mnemonic means on a target, in any generation's spelling."""

import re
from collections.abc import Iterable
from functools import cache
from math import log2

from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target, all_targets, architectures
from isalab.errors import IsalabError, unknown_name
from isalab.matrix.instructions import MatrixInstruction, instructions_of

Operation = tuple[object, ...]


def find_instruction(name: str, target: TargetLike, wave: int | None = None) -> MatrixInstruction:
    """The instruction as `target` spells it. For F8F6F4, the row of the 8-bit formats."""
    return instruction_variants(name, target, wave)[0]


def instruction_variants(name: str, target: TargetLike, wave: int | None = None) -> list[MatrixInstruction]:
    """The instruction's rows: one, or for F8F6F4 one for each operand width, widest first."""
    found = find_target(target)
    wanted = operation(spelled_instruction(name))
    rows = _by_operation(found, wave).get(wanted)
    if not rows:
        raise missing_on_target(name, found)
    return list(rows)


def spelled_instruction(name: str) -> MatrixInstruction:
    """The instruction of the oldest target that spells it so. The `v_` and the letter case are free."""
    if row := _spellings().get(_key(name)):
        return row
    raise unknown_name("matrix instruction", name, sorted({row.instruction for row in _spellings().values()}))


def is_mnemonic(name: str) -> bool:
    return _key(name) in _spellings()


def spellings_by_target(name: str) -> dict[str, str]:
    """Each target that has the instruction, with its mnemonic there."""
    wanted = operation(spelled_instruction(name))
    return {
        target.name: rows[0].instruction
        for target in all_targets().values()
        if (rows := _by_operation(target, None).get(wanted))
    }


def nearest_instruction(wanted: MatrixInstruction, target: Target) -> MatrixInstruction | None:
    """The target's instruction that is closest in types, then in kind, then in shape."""
    rows = [row for variants in _by_operation(target, None).values() for row in variants]
    return min(rows, key=lambda row: _distance(wanted, row), default=None)


def missing_on_target(name: str, target: Target) -> IsalabError:
    """The error for an instruction that `target` lacks: where it exists, and what is nearest."""
    wanted = spelled_instruction(name)
    if nearest := nearest_instruction(wanted, target):
        advice = f"The nearest on {target.name} is {nearest.instruction}."
    else:
        advice = f"{target.name} has no MFMA or WMMA instruction."
    homes = target_list(spellings_by_target(name))
    return IsalabError(f"{target.name} has no {wanted.instruction}: it exists on {homes}. {advice}")


def target_list(names: Iterable[str]) -> str:
    """Targets as prose, with an architecture's name for all of its several targets."""
    left = list(names)
    for architecture in architectures():
        if len(architecture.targets) > 2 and set(architecture.targets) <= set(left):
            first = min(architecture.targets)
            left[left.index(first)] = f"{first} to {max(architecture.targets)}"
            left = [name for name in left if name not in architecture.targets]
    return " and ".join(filter(None, (", ".join(left[:-1]), *left[-1:])))


def operation(row: MatrixInstruction) -> Operation:
    """What a mnemonic computes, leaving out its spelling, its FP8 flavour and F8F6F4's choice of format."""
    inputs = ("f8f6f4",) if row.condition else (_unflavoured(row.a_type), _unflavoured(row.b_type))
    shape = (row.m, row.n, row.k, row.blocks, row.scale_block)
    return (_family(row), *shape, *inputs, row.c_type, row.d_type)


def _family(row: MatrixInstruction) -> str:
    return row.instruction.split("_")[1]


def _unflavoured(type_name: str | None) -> str:
    return re.sub("FN(UZ)?", "", str(type_name))


def _distance(wanted: MatrixInstruction, row: MatrixInstruction) -> tuple[float, ...]:
    def apart(size: str) -> float:
        return abs(log2(getattr(row, size) / getattr(wanted, size)))

    def width(of: MatrixInstruction) -> int:
        return int(re.findall(r"\d+", of.dtype)[0])

    return (
        row.dtype != wanted.dtype,
        row.dtype.startswith("int") != wanted.dtype.startswith("int"),
        # A wider type holds the values; a narrower one does not.
        width(row) < width(wanted),
        abs(width(row) - width(wanted)),
        row.sparse != wanted.sparse,
        bool(row.scale_block) != bool(wanted.scale_block),
        (row.c_type != wanted.c_type) + (row.d_type != wanted.d_type),
        apart("blocks"),
        apart("m") + apart("n"),
        apart("k"),
        sum(
            _unflavoured(getattr(row, side)) != _unflavoured(getattr(wanted, side))
            for side in ("a_type", "b_type")
        ),
        row.scale_block != wanted.scale_block,
    )


def _key(name: object) -> str:
    # LLVM also takes the encoding as a suffix.
    return re.sub(r"^v_|_e64$", "", str(name).strip().lower())


@cache
def _by_operation(target: Target, wave: int | None) -> dict[Operation, tuple[MatrixInstruction, ...]]:
    grouped: dict[Operation, list[MatrixInstruction]] = {}
    for row in instructions_of(target, wave):
        if row.cycles is not None:
            grouped.setdefault(operation(row), []).append(row)
    return {key: tuple(sorted(rows, key=lambda row: -(row.regs_a or 0))) for key, rows in grouped.items()}


@cache
def _spellings() -> dict[str, MatrixInstruction]:
    spellings: dict[str, MatrixInstruction] = {}
    for architecture in architectures():
        for rows in _by_operation(all_targets()[architecture.targets[0]], None).values():
            spellings.setdefault(_key(rows[0].instruction), rows[0])
    # The assemblers of CDNA3 and CDNA4 take CDNA2's way of spelling for their newer instructions too.
    for key, row in list(spellings.items()):
        if "mfma" in key and row.blocks == 1:
            spellings.setdefault(re.sub(r"(x\d+)_(?=[a-z]+\d+$)", r"\1", key), row)
    return spellings
