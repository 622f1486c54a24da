"""One record for whatever has a layout: an AMD instruction, `mma.sync`, or a virtual intrinsic of IREE's."""

import re
from dataclasses import dataclass, replace
from functools import cache

from isalab.catalog.intrinsics import intrinsic_rows, ptx_mnemonic
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target, all_targets
from isalab.errors import IsalabError, unknown_name
from isalab.frames import Row
from isalab.matrix.formulas import architectures_with_layouts
from isalab.matrix.instructions import MatrixInstruction, details_of, instructions_of
from isalab.matrix.lookup import instruction_variants, is_mnemonic, nearest_instruction, target_list

_OPAQUE = re.compile(r"nv_wmma|wmma\.")


@dataclass(frozen=True)
class Operation:
    name: str
    target: Target
    wave: int
    kind: str  # dense, sparse, f8f6f4, or the family of a virtual intrinsic.
    m: int
    n: int
    k: int
    blocks: int
    a_type: str  # With a `|` between the formats that a modifier selects.
    b_type: str
    c_type: str
    d_type: str
    scale_block: int | None = None
    effects: tuple[str, ...] = ()
    variants: tuple[MatrixInstruction, ...] = ()  # Its rates, widest operands first. Only AMD's have any.
    types_are_fixed: bool = False  # Named as an intrinsic, which leaves a modifier no choice of type.

    @property
    def is_sparse(self) -> bool:
        return self.kind == "sparse"

    @property
    def is_virtual(self) -> bool:
        return self.kind not in ("dense", "sparse", "f8f6f4")

    @property
    def details(self) -> Row:
        return details_of(self.target, self.name)

    @property
    def operands(self) -> tuple[str, ...]:
        extra = ("K",) if self.is_sparse else ("SA", "SB") if self.scale_block else ()
        return ("A", "B", "C", "D", *extra)


def find_operation(name: str, target: TargetLike, wave: int | None = None) -> Operation:
    found = find_target(target)
    return _find(str(name).strip(), found.name, found.wave_size(wave))


def operation_names(target: Target) -> list[str]:
    """Everything that has a layout on the target."""
    amd = [row.instruction for row in instructions_of(target) if row.cycles]
    others = [
        ptx_mnemonic(row) if _is_mma_sync(row) else row["name"]
        for row in _intrinsics().values()
        if (_is_mma_sync(row) or row["kind"] == "virtual") and _runs_on(row, target)
    ]
    return list(dict.fromkeys(amd + others))


def iree_intrinsic(operation: Operation, a_type: str, b_type: str) -> str | None:
    """IREE's name for the operation with these types, if it has one."""
    if operation.is_virtual:
        return operation.name
    if operation.is_sparse or operation.wave != operation.target.architecture.wave_sizes[0]:
        return None
    signless = [name.removeprefix("u") for name in (a_type, b_type)]
    for row in _intrinsics_of_shape(operation.m, operation.n, operation.k, operation.blocks):
        if (
            row["kind"] != "virtual"
            and (row["scale_block"] or [row["a_type"], row["b_type"]] == signless)
            and _runs_on(row, operation.target)
            and _native_name(row, operation.target) == operation.name
        ):
            return str(row["name"])
    return None


@cache
def _find(name: str, target_name: str, wave: int) -> Operation:
    target = all_targets()[target_name]
    if is_mnemonic(name):
        return _from_instruction(instruction_variants(name, target_name, wave), target)
    key = name.lower()
    if _OPAQUE.match(key):
        raise IsalabError(
            f"{name} has no layout: NVIDIA's WMMA fragments are opaque, and only its own loads and stores "
            "know where an element is. Use mma.sync, whose layout is fixed."
        )
    by_ptx = {ptx_mnemonic(row): row for row in _intrinsics().values() if _is_mma_sync(row)}
    row = _intrinsics().get(key) or by_ptx.get(key)
    if not row:
        here = operation_names(target) or [
            name for found in all_targets().values() for name in operation_names(found)
        ]
        intrinsics = [row["name"] for row in _intrinsics().values() if _runs_on(row, target)]
        raise unknown_name("matrix instruction", name, [*here, *intrinsics])
    if not _runs_on(row, target):
        raise _missing(name, row, target)
    if wave != target.architecture.wave_sizes[0]:
        raise IsalabError(f"IREE's {row['name']} is for waves of {target.architecture.wave_sizes[0]} lanes.")
    if row["kind"] == "virtual" or _is_mma_sync(row):
        return _from_intrinsic(row, target, wave)
    operation = _find(_native_name(row, target), target_name, wave)
    if row["scale_block"]:
        return operation
    return replace(operation, a_type=row["a_type"], b_type=row["b_type"], types_are_fixed=True)


def _from_instruction(variants: list[MatrixInstruction], target: Target) -> Operation:
    first = vars(variants[0])
    is_narrow = first["condition"] or first["dtype"] == "fp4"
    return Operation(
        name=first["instruction"],
        target=target,
        kind="sparse" if first["sparse"] else "f8f6f4" if is_narrow else "dense",
        effects=details_of(target, first["instruction"])["effects"] or (),
        variants=tuple(variants),
        **{name: first[name] for name in ("wave", "m", "n", "k", "blocks", "scale_block")},
        **{name: first[name] for name in ("a_type", "b_type", "c_type", "d_type")},
    )


def _from_intrinsic(row: Row, target: Target, wave: int) -> Operation:
    is_virtual = row["kind"] == "virtual"
    return Operation(
        name=row["name"] if is_virtual else ptx_mnemonic(row),
        target=target,
        wave=wave,
        kind=row["name"].split("_")[0] if is_virtual else "dense",
        d_type=row["c_type"],
        **{name: row[name] for name in ("m", "n", "k", "blocks", "a_type", "b_type", "c_type")},
    )


def _missing(name: str, row: Row, target: Target) -> IsalabError:
    homes = [found for found in all_targets().values() if _runs_on(row, found)]
    message = f"{target.name} has no {name}: it exists on {target_list(found.name for found in homes)}."
    variants = _find(row["name"], homes[0].name, homes[0].architecture.wave_sizes[0]).variants
    if variants and (nearest := nearest_instruction(variants[0], target)):
        message += f" The nearest on {target.name} is {nearest.instruction}."
    return IsalabError(message)


def _runs_on(row: Row, target: Target) -> bool:
    architecture = target.architecture
    if row["name"].startswith("NV_"):
        # IREE also lists mma.sync for Volta and Turing, where these shapes do not compile.
        has_type = architecture.fp8 != "none" or not row["a_type"].startswith("f8")
        has_shape = architecture.vendor == "NVIDIA" and architecture.name in architectures_with_layouts()
        return _is_mma_sync(row) and has_shape and has_type
    return any(name in architecture.targets for name in row["targets"])


def _native_name(row: Row, target: Target) -> str:
    """The instruction that an intrinsic is: one made for its types, or else F8F6F4."""
    if _is_mma_sync(row):
        return ptx_mnemonic(row)
    matches = [
        found
        for found in instructions_of(target)
        if not found.sparse
        and all(getattr(found, name) == row[name] for name in ("m", "n", "k", "blocks", "scale_block"))
        and found.c_type == found.d_type == row["c_type"]
        and all(row[name] in (None, *getattr(found, name).split("|")) for name in ("a_type", "b_type"))
    ]
    return min(matches, key=lambda found: bool(found.condition)).instruction


def _is_mma_sync(row: Row) -> bool:
    return bool(row["name"].startswith("NV_MMA_SYNC"))


@cache
def _intrinsics() -> dict[str, Row]:
    return {row["name"].lower(): row for row in intrinsic_rows()}


@cache
def _intrinsics_of_shape(*shape: int) -> list[Row]:
    return [row for row in _intrinsics().values() if (row["m"], row["n"], row["k"], row["blocks"]) == shape]
