"""One record for whatever has a layout: an instruction of AMD's or NVIDIA's, or a virtual one of IREE's."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from isalab.catalog.intrinsics import intrinsic_rows
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target, all_targets
from isalab.errors import IsalabError, unknown_name
from isalab.frames import Row
from isalab.matrix import iree
from isalab.matrix.instructions import MatrixInstruction, details_of, form_instruction, instructions_of
from isalab.matrix.lookup import instruction_variants, is_mnemonic, missing_on_target, target_list
from isalab.matrix.ptx.forms import TYPES, Form, forms_of, listed_forms
from isalab.matrix.ptx.names import find_form, ptx_word

_OPAQUE = re.compile(r"nv_wmma|wmma\.")


@dataclass(frozen=True)
class Operation:
    name: str
    target: Target
    wave: int  # The lanes of a wave, of a warpgroup or of tensor memory.
    kind: str  # Its rows of `layouts.csv`. AMD has dense, sparse and f8f6f4.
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
    is_sparse: bool = False
    is_virtual: bool = False
    form: Form | None = None  # Only NVIDIA's have one.

    @property
    def details(self) -> Row:
        return details_of(self.target, self.name)

    @property
    def is_move(self) -> bool:
        """It loads or stores fragments, and D is the side that is in registers."""
        return bool(self.form and self.form.is_move)

    @property
    def operands(self) -> tuple[str, ...]:
        extra = ("K",) * self.is_sparse + ("SA", "SB") * bool(self.scale_block)
        return ("D",) if self.is_move else ("A", "B", "C", "D", *extra)

    @property
    def instruction(self) -> MatrixInstruction | None:
        """It as a row of `matrix_instructions`, from which to find the nearest on another target."""
        if self.form and not self.is_move:
            return form_instruction(self.form, self.target.name)
        return next(iter(self.variants), None)


def find_operation(name: str, target: TargetLike, wave: int | None = None) -> Operation:
    found, text = find_target(target), str(name).strip()
    if (word := ptx_word(text)) and isinstance(wave, int) and wave == find_form(word).lanes:
        wave = None
    return _find(text, found.name, found.wave_size(wave))


def operation_names(target: Target) -> list[str]:
    """Every product that has a layout on the target. Those that have a choice of N have their largest."""
    return _amd_names(target) + [form.name for form in forms_of(target.name) if not form.is_move]


def listed_names(target: Target) -> list[str]:
    """For a menu: one of each NVIDIA instruction's variants, and the moves too."""
    return _amd_names(target) + [form.name for form in listed_forms(target.name)]


def register_names(target: Target) -> list[str]:
    """The listed products whose operands are all in one wave's registers, with no padding or odd sparsity."""
    forms = [form for form in listed_forms(target.name) if form.family == "mma"]
    return _amd_names(target) + [form.name for form in forms if not re.search("f8f6f4|popc", form.name)]


def iree_intrinsic(operation: Operation, a_type: str, b_type: str) -> str | None:
    """IREE's name for the operation with these types, if it has one."""
    if operation.is_virtual:
        return operation.name
    if operation.is_sparse or operation.wave != iree.wave_size(operation.target):
        return None
    instruction = operation.variants[0] if operation.variants else operation.name
    found = iree.intrinsic_for(instruction, operation.target, a_type, b_type)
    return found["name"] if found else None


def _amd_names(target: Target) -> list[str]:
    own = [row.instruction for row in instructions_of(target) if row.cycles]
    virtual = [row for row in intrinsic_rows() if row["kind"] == "virtual" and iree.is_offered(row, target)]
    return list(dict.fromkeys(own + [row["name"] for row in virtual]))


@lru_cache(maxsize=4096)
def _find(name: str, target_name: str, wave: int) -> Operation:
    target = all_targets()[target_name]
    if is_mnemonic(name):
        return _from_instruction(instruction_variants(name, target_name, wave), target)
    if _OPAQUE.match(name.lower()):
        raise IsalabError(
            f"{name} has no layout: NVIDIA's WMMA fragments are opaque, and only its own loads and stores "
            "know where an element is. Use mma.sync, whose layout is fixed."
        )
    row = iree.intrinsic_named(name)
    if word := ptx_word(iree.ptx_mnemonic(row) if row and iree.is_nvidia(row) else name):
        return _from_form(find_form(word), target)
    if not row:
        here = listed_names(target) or [
            name for each in all_targets().values() for name in listed_names(each)
        ]
        intrinsics = [row["name"] for row in intrinsic_rows() if iree.is_offered(row, target)]
        raise unknown_name("matrix instruction", name, [*here, *intrinsics])
    if not iree.is_offered(row, target):
        homes = [found for found in all_targets().values() if iree.is_offered(row, found)]
        wanted = iree.instruction_under(row, homes[0])
        raise missing_on_target(name, wanted, target_list(found.name for found in homes), target)
    if wave != iree.wave_size(target):
        raise IsalabError(f"IREE's {row['name']} is for waves of {iree.wave_size(target)} lanes.")
    native = iree.instruction_under(row, target)
    if row["kind"] == "virtual" or not native:
        return _from_virtual(row, target, wave)
    operation = _find(native.instruction, target_name, wave)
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
        is_sparse=first["sparse"],
        **{name: first[name] for name in ("wave", "m", "n", "k", "blocks", "scale_block")},
        **{name: first[name] for name in ("a_type", "b_type", "c_type", "d_type")},
    )


def _from_virtual(row: Row, target: Target, wave: int) -> Operation:
    return Operation(
        name=row["name"],
        target=target,
        wave=wave,
        kind=row["name"].split("_")[0],
        d_type=row["c_type"],
        is_virtual=True,
        **{name: row[name] for name in ("m", "n", "k", "blocks", "a_type", "b_type", "c_type")},
    )


def _from_form(form: Form, target: Target) -> Operation:
    if target.name not in form.targets:
        wanted = None if form.is_move else form_instruction(form, form.targets[0])
        raise missing_on_target(form.name, wanted, target_list(form.targets), target)
    blocks, m, n, k = form.shape
    a, b, c, d = (TYPES[form.ptx_types.get(side, form.ptx_types["D"])] for side in "ABCD")
    sizes = (m, n, k, blocks)
    facts: Row = {"scale_block": form.scale_block, "is_sparse": form.is_sparse, "form": form}
    return Operation(form.name, target, form.lanes, form.kind, *sizes, a, b, c, d, **facts)
