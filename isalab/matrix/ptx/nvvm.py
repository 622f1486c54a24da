"""LLVM 22's intrinsic for each of NVIDIA's instructions, by the rules of IntrinsicsNVVM.td."""

import re

from isalab.catalog.bits import REGISTER_BITS
from isalab.frames import Row
from isalab.matrix.ptx.forms import WARP, Form

_REGISTERS = {"f16": "<2 x half>", "f32": "float", "f64": "double"}  # The other types are packed in i32.
_NO_INTRINSIC = re.compile(r"^wgmma|\.r[nzmp]$|^mma.*4X.*ue8m0|metadata.*k64\.row\.col\.f16")


def intrinsic_name(form: Form) -> str | None:
    if _NO_INTRINSIC.search(form.name):
        return None
    if form.opcode == "mma":
        words = _mma_words(form)
    elif form.opcode == "tcgen05.mma":
        scaling = [
            form.words[3 + form.is_sparse].removeprefix("kind::"),
            "block_scale",
            f"block{16 if '4X' in form.name else 32}",
        ]
        words = [form.family, "shared", *scaling * bool(form.scale_block)]
    elif form.opcode.startswith("tcgen05"):
        words = [form.opcode, *form.words[4:6]]
    else:
        words = [word for word in form.words if word != "shared"]
    return ".".join(("llvm.nvvm", *words))


def is_selectable(form: Form, target: str) -> bool:
    """ptxas takes the one-bit product on sm_75, and llc 22 does not."""
    return target != "sm_75" or "popc" not in form.words


def cells(form: Form) -> Row:
    """The form's cells of the crosswalk. Operand types and a declaration are given only for `mma`."""
    name = intrinsic_name(form)
    if not name or form.opcode != "mma":
        return {"llvm_intrinsic": name}
    a, b, c, d = vectors = [_vector(form, side) for side in "ABCD"]
    extras = ["i32", "i32"] * form.is_sparse + ["i32", "i16", "i16"] * 2 * bool(form.scale_block)
    return {
        f"{side}_vector": f"{len(each)} × {each[0]}" for side, each in zip("abcd", vectors, strict=True)
    } | {
        "llvm_intrinsic": name,
        "llvm_declaration": f"declare {{ {', '.join(d)} }} @{name}({', '.join(a + b + c + extras)})",
        "index_vector": "i32" if form.is_sparse else None,
        "scale_vector": "i32" if form.scale_block else None,
    }


def _mma_words(form: Form) -> list[str]:
    d, a, b, c = (form.ptx_types[side] for side in "DABC")
    # The name keeps only the types that tell one intrinsic from another.
    types = [d, a, b, c] if a[0] == "e" else [d, c] if a == "f16" else list(dict.fromkeys((a, b)))
    sparse = [form.words[1].replace("::", ".").replace("_", ".")] * form.is_sparse
    start = form.words.index("aligned") + 1
    shape, rest = form.words[start : start + 3], form.words[start + 3 :]
    if form.scale_block:
        scaling = [rest[0].removeprefix("kind::"), "scale", rest[2][-2:].lower()]
        return ["mma", *sparse, "block.scale", *shape, *scaling, *types, form.ptx_types["SA"]]
    bit_operation = rest[-2:] * (a == "b1")
    qualifiers = [word.replace("::", ".") for word in rest if word in ("kind::f8f6f4", "satfinite")]
    return ["mma", *sparse, *bit_operation, *shape, *qualifiers, *types]


def _vector(form: Form, side: str) -> list[str]:
    blocks, m, n, k = form.shape
    name = form.ptx_types[side]
    count = blocks * {"A": m * k // (1 + form.is_sparse), "B": k * n}.get(side, m * n) // WARP
    bits = form.slot_bits(side)
    return [_REGISTERS.get(name, "i32")] * (count * bits // max(bits, REGISTER_BITS))
