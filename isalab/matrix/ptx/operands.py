"""What is particular to NVIDIA's operands: padding, the selectors, and the memory that each is in."""

from collections.abc import Mapping
from dataclasses import replace

from isalab.catalog.bits import REGISTER_BITS
from isalab.catalog.dtypes import type_bits
from isalab.matrix.modifiers import NAMES, Meanings
from isalab.matrix.operations import Operation
from isalab.matrix.placement import GROUP, TENSOR_MEMORY, Placement
from isalab.matrix.ptx.forms import TYPES, Form
from isalab.matrix.ptx.shared import shared_placement

_QUAD = 4  # The lanes that share a row of a fragment.
_GROUPS = {32: 2, 4: 8}  # By the bits of a value: TF32 keeps one of two, and 4-bit types two pairs of four.
_SWIZZLES = {0: "no swizzle"} | {size: f"{size}-byte swizzle" for size in (32, 64, 128)}
_INFERRED = (
    "CuTe gives only a dense A, in whole bytes. A sparse A is packed as PTX's text says, and FP6 and FP4 are "
    "taken to sit in their byte as for mma.sync."
)
_SHORT_SPARSE_BITS = 256  # Of a row of A with its zeros. The other sparse instructions have twice that.
_HALVED = "Its bits are inferred: they are the first half of those of the instruction with twice the K."
_NO_A_IN_TENSOR_MEMORY = ("tmem-E", "tmem-G")  # No source gives it.


def packing(operation: Operation, operand: str, bits: int) -> tuple[int, int, int]:
    """The bits that a value takes up, those of them below it, and the size of a sparse group."""
    slot, padding, group = bits, 0, GROUP
    if (form := operation.form) and operand in ("A", "B", "K"):
        if form.is_padded:
            slot, padding = 8, 2 if bits == 4 else 0
        group = _GROUPS.get(slot, GROUP)
    elif form and form.opcode == "tcgen05.mma" and operand in ("C", "D"):
        slot = REGISTER_BITS
    return slot, padding, group if operation.is_sparse and operand in ("A", "K") else 1


def available(form: Form, values: Mapping[str, int]) -> dict[str, Meanings]:
    """The immediate operands and descriptor fields that move an element or change its sign."""
    found: dict[str, Meanings] = {}
    if form.is_move:
        return found
    if form.is_sparse and form.opcode != "tcgen05.mma":
        found["selector"] = _lanes_of_quad("K", _index_lanes(form))
    if form.scale_block:
        count = form.shape[3] // form.scale_block
        for side, lanes in (("A", 2), ("B", 1)):
            found[f"byte_id_{side.lower()}"] = {at: f"S{side} from byte {at}" for at in range(0, 4, count)}
            if form.opcode == "mma":
                found[f"thread_id_{side.lower()}"] = _lanes_of_quad(f"S{side}", lanes)
    if form.opcode != "mma":
        found |= _descriptor_fields(form, values)
    return {name: meanings for name, meanings in found.items() if len(meanings) > 1}


def placed(
    operation: Operation, form: Form, operand: str, plain: Placement | None, values: Mapping[str, int]
) -> Placement | None:
    """`plain` is what `layouts.csv` has for the operand."""
    value = dict.fromkeys(NAMES, 0) | dict(values)
    side = operand[-1].lower()
    if form.opcode != "mma" and (operand == "B" or (operand == "A" and _is_a_shared(form, values))):
        bits = type_bits(TYPES[form.ptx_types[operand]])
        slot, _, group = packing(operation, operand, bits)
        plain = shared_placement(
            form, operand, bits, slot, group, value["swizzle"], bool(value[f"trans_{side}"])
        )
    elif plain and form.opcode == "tcgen05.mma":
        is_inferred = operand == "A" and (form.is_sparse or plain.value_bits < plain.slot_bits)
        plain = replace(plain, storage=TENSOR_MEMORY, note=_INFERRED if is_inferred else None)
    if plain and operand == "K":
        if form.shape[3] * form.slot_bits("A") == _SHORT_SPARSE_BITS:
            plain = replace(plain, source="PTX ISA 9.1, for the lanes", note=_HALVED)
        return replace(plain, first_lane=value["selector"] * _index_lanes(form))
    if plain and operand in ("SA", "SB"):
        first_lane = value[f"thread_id_{side}"] * (2 if side == "a" else 1)
        return replace(plain, first_lane=first_lane, first_item=value[f"byte_id_{side}"])
    if plain and operand in ("A", "B") and value["neg"] >> "AB".index(operand) & 1:
        return replace(plain, negated=(True, True))
    return plain


def _descriptor_fields(form: Form, values: Mapping[str, int]) -> dict[str, Meanings]:
    is_wgmma = form.opcode == "wgmma"
    found: dict[str, Meanings] = {}
    if form.ptx_types["D"] != "s32":
        found["neg"] = {0: "none", 1: "-A", 2: "-B", 3: "-A, -B"}
    if form.kind not in _NO_A_IN_TENSOR_MEMORY:
        found["a_shared"] = {0: f"A in {'registers' if is_wgmma else TENSOR_MEMORY}", 1: "A in shared memory"}
    # A sparse B has 64 bytes along K, which the narrowest swizzle does not span.
    found["swizzle"] = {size: text for size, text in _SWIZZLES.items() if not (size == 32 and form.is_sparse)}
    for side, axis in (("A", "M"), ("B", "N")):
        bits = type_bits(TYPES[form.ptx_types[side]])
        # A transposed TF32 operand has a swizzle of its own, which is not covered.
        can_turn = bits == 16 or (bits == 8 and not is_wgmma)
        is_whole = side == "A" or bits == 16 or form.size % (16 * form.ctas) == 0
        if can_turn and is_whole and (side == "B" or _is_a_shared(form, values)):
            found[f"trans_{side.lower()}"] = {0: f"{side} is K-major", 1: f"{side} is {axis}-major"}
    return found


def _is_a_shared(form: Form, values: Mapping[str, int]) -> bool:
    return bool(values.get("a_shared")) or form.kind in _NO_A_IN_TENSOR_MEMORY


def _index_lanes(form: Form) -> int:
    """How many lanes of each four the indices of two rows fill, at 4 bits a group."""
    groups = form.shape[3] // _GROUPS.get(form.slot_bits("A"), GROUP)
    return 2 * groups * 4 // REGISTER_BITS


def _lanes_of_quad(operand: str, lanes: int) -> Meanings:
    def named(first: int) -> str:
        return f"lane {first}" if lanes == 1 else f"lanes {first}-{first + lanes - 1}"

    return {at: f"{operand} in {named(at * lanes)} of each four" for at in range(_QUAD // lanes)}
