"""Which instruction each of IREE's intrinsics is built on, and where IREE offers it."""

import re
from functools import cache

from isalab.catalog.intrinsics import intrinsic_rows
from isalab.catalog.targets import Target
from isalab.frames import Row
from isalab.matrix.instructions import MatrixInstruction, instructions_of

_SHAPE = ("m", "n", "k", "blocks", "sparse")


def intrinsic_named(name: str) -> Row | None:
    """In any letter case."""
    return _by_name().get(name.lower())


def is_offered(intrinsic: Row, target: Target) -> bool:
    return described_target(target) in intrinsic["targets"]


@cache
def described_target(target: Target) -> str | None:
    """The target if IREE's description of it is bundled, else another that has the same instructions."""
    described = {name for intrinsic in intrinsic_rows() for name in intrinsic["targets"]}
    alike = target.architecture.targets if target.architecture.vendor == "AMD" else ()
    return next((name for name in (target.name, *alike) if name in described), None)


def wave_size(target: Target) -> int:
    """IREE has no WMMA in waves of 64."""
    return target.architecture.wave_sizes[0]


def _is_built_on(intrinsic: Row, instruction: MatrixInstruction) -> bool:
    """For AMD. It does not say whether IREE offers the intrinsic on the instruction's target."""
    needed, is_mfma = underlying(intrinsic)[1], "mfma" in instruction.instruction
    return (
        not is_nvidia(intrinsic)
        and ("MFMA" in intrinsic["name"]) == is_mfma
        and all(needed[size] == getattr(instruction, size) for size in _SHAPE)
        and intrinsic["scale_block"] == instruction.scale_block
        and needed["c_type"] == instruction.c_type == instruction.d_type
        # MLIR prefers the WMMAs that have the 8-bit types in their names.
        and (is_mfma or not instruction.condition)
        # A scaled intrinsic leaves its input types open.
        and all(
            needed[side] in (None, *getattr(instruction, side).split("|")) for side in ("a_type", "b_type")
        )
    )


def instruction_under(intrinsic: Row, target: Target) -> MatrixInstruction | None:
    """One that is made for the intrinsic's types, or else F8F6F4."""
    matches = (row for row in instructions_of(target) if _is_built_on(intrinsic, row))
    return min(matches, key=lambda row: bool(row.condition), default=None)


@cache
def intrinsics_over(instruction: MatrixInstruction | str) -> tuple[Row, ...]:
    """On any target. NVIDIA's instructions are given by name."""
    if isinstance(instruction, str):
        return _by_ptx_mnemonic().get(instruction, ())
    alike = _by_shape().get(tuple(getattr(instruction, size) for size in _SHAPE), ())
    return tuple(intrinsic for intrinsic in alike if _is_built_on(intrinsic, instruction))


def intrinsic_for(
    instruction: MatrixInstruction | str, target: Target, a_type: str, b_type: str
) -> Row | None:
    """The one that is this very instruction with these types. For AMD, IREE must offer it on the target."""
    signless = [name.removeprefix("u") for name in (a_type, b_type)]
    for intrinsic in intrinsics_over(instruction):
        if (
            intrinsic["kind"] != "virtual"
            and (intrinsic["scale_block"] or [intrinsic["a_type"], intrinsic["b_type"]] == signless)
            and (is_nvidia(intrinsic) or is_offered(intrinsic, target))
        ):
            return intrinsic
    return None


def is_nvidia(intrinsic: Row) -> bool:
    return bool(intrinsic["name"].startswith("NV_"))


def underlying(intrinsic: Row) -> tuple[int, Row]:
    """How many AMD instructions IREEGPUAttrs.cpp builds an intrinsic from, and the columns of one."""
    needed = {column: intrinsic[column] for column in ("m", "n", "k", "blocks", "a_type", "b_type", "c_type")}
    count, sparse = 1, False
    if repeats := re.match(r"VDMFMA_\w+x(\d+)_", intrinsic["name"]):  # Sparse MFMAs of twice the rows.
        count, sparse = int(repeats[1]), True
        needed["m"] *= 2
    elif intrinsic["kind"] == "virtual" and intrinsic["a_type"] == "f16":
        count = 2  # The fp8 ones are one MFMA with its K reordered.
    return count, needed | {"k": intrinsic["k"] // count, "sparse": sparse}


def ptx_mnemonic(intrinsic: Row) -> str:
    """The instruction of an NVIDIA intrinsic, for a row-major A and a column-major B."""
    shape = f"m{intrinsic['m']}n{intrinsic['n']}k{intrinsic['k']}"
    a, b, c = (re.sub("^f8|fn$", "", intrinsic[f"{operand}_type"].lower()) for operand in "abc")
    if intrinsic["name"].startswith("NV_WMMA"):
        return f"wmma.mma.sync.aligned.row.col.{shape}.{c}.{c}"
    return f"mma.sync.aligned.{shape}.row.col.{c}.{a}.{b}.{c}"


@cache
def _by_name() -> dict[str, Row]:
    return {row["name"].lower(): row for row in intrinsic_rows()}


@cache
def _by_ptx_mnemonic() -> dict[str, tuple[Row, ...]]:
    return {ptx_mnemonic(row): (row,) for row in intrinsic_rows() if is_nvidia(row)}


@cache
def _by_shape() -> dict[tuple[object, ...], list[Row]]:
    grouped: dict[tuple[object, ...], list[Row]] = {}
    for intrinsic in intrinsic_rows():
        grouped.setdefault(tuple(map(underlying(intrinsic)[1].get, _SHAPE)), []).append(intrinsic)
    return grouped
