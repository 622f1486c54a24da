"""Lines up the matrix instructions of several targets, whatever each calls them."""

from collections.abc import Sequence

from isalab.catalog.dtypes import DTYPES
from isalab.frames import Row
from isalab.matrix.instructions import MatrixInstruction
from isalab.matrix.lookup import signature
from isalab.porting.subjects import Subject

CHANGES = ("removed", "changed", "renamed", "reencoded", "added")  # In the order of every table.
Lineup = list[MatrixInstruction | None]  # One operation, as each subject has it.


def line_up(subjects: Sequence[Subject]) -> list[Lineup]:
    lineups: dict[tuple[object, ...], Lineup] = {}
    for position, subject in enumerate(subjects):
        for row in subject.instructions():
            lineups.setdefault(_operation(row), [None] * len(subjects))[position] = row
    return sorted(lineups.values(), key=lambda lineup: _order(first(lineup)))


def first(lineup: Lineup) -> MatrixInstruction:
    return next(row for row in lineup if row)


def traits(row: MatrixInstruction) -> dict[str, object]:
    """What can differ between two targets' versions of one operation."""
    if row.cycles is None:
        return {"ops per clock": row.ops_per_clock}
    return {
        "cycles": row.cycles,
        "FP8": ("FNUZ" if "FNUZ" in str(row.a_type) else "OCP") if row.dtype == "fp8" else None,
        "A registers": row.regs_a,
        "B registers": row.regs_b,
        "D registers": row.regs_d,
    }


def matrix_changes(a: Subject, b: Subject) -> list[Row]:
    """A row per instruction that is added, removed, renamed or changed from `a` to `b`."""
    changes: dict[str, Row] = {}
    same_vendor = a.target.architecture.vendor == b.target.architecture.vendor
    for old, new in line_up([a, b]):
        row = first([old, new])
        counterpart = None
        if old and new:
            before, after = traits(old), traits(new)
            detail = ", ".join(
                f"{name} {before[name]} → {after[name]}" for name in before if before[name] != after[name]
            )
            if old.instruction != new.instruction:
                change, counterpart = "renamed", new.instruction
            elif detail:
                change = "changed"
            else:
                continue
        elif same_vendor and not (b if old else a).surely_lacks(row.dtype):
            continue
        else:
            change = "removed" if old else "added"
            detail = f"{row.cycles} cycles" if row.cycles else f"{row.ops_per_clock} ops per clock"
        if row.condition:
            detail += f" for {row.dtype}"
        if earlier := changes.get(row.instruction):  # Another format of the same F8F6F4 instruction.
            earlier["detail"] += f", {detail}"
            earlier["dtype"] += f", {row.dtype}"
            continue
        changes[row.instruction] = {
            "instruction": row.instruction,
            "change": change,
            "counterpart": counterpart,
            "dtype": row.dtype,
            "detail": detail or None,
        }
    return sorted(changes.values(), key=lambda row: CHANGES.index(row["change"]))


def _operation(row: MatrixInstruction) -> tuple[object, ...]:
    """F8F6F4 has a row, and so an operation, for each width of its formats."""
    return (row.instruction,) if row.cycles is None else (*signature(row), row.dtype)


def _order(row: MatrixInstruction) -> tuple[object, ...]:
    shape = (row.blocks or 0, row.m or 0, row.k or 0)
    return DTYPES.index(row.dtype), row.sparse, row.cycles is None, *shape, row.instruction
