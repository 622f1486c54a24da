"""Compiles the NVIDIA instructions that IREE has intrinsics for."""

import re
from functools import cache

from isalab.catalog.dtypes import find_dtype
from isalab.catalog.intrinsics import intrinsic_rows, ptx_mnemonic
from isalab.catalog.targets import Target
from isalab.frames import Row
from tools.crosswalk import llvm

_PTX = "+ptx87"
_LANES = 32
# The register that holds each type, and how many elements fit in it.
_REGISTERS = {"f16": ("<2 x half>", 2), "bf16": ("i32", 2), "f32": ("float", 1)}
_FP8_REGISTER = ("i32", 4)


def rows(target: Target) -> list[Row]:
    """Those that llc can select for the target."""
    found = []
    for intrinsic in intrinsic_rows():
        if intrinsic["value_vendor"] == "NVIDIA":
            row, module = _probe(intrinsic["name"])
            flags = ("-mtriple=nvptx64", f"-mcpu={target.name}", f"-mattr={_PTX}", "-disable-symbolication")
            emitted = re.findall(
                r"^\s+(w?mma\.[\w.]+)", llvm.run("llc", *flags, text=module, check=False), re.M
            )
            if emitted not in ([], [row["instruction"]]):
                raise SystemExit(f"{row['llvm_intrinsic']} gives {emitted}, not {row['instruction']}")
            found += [row] * len(emitted)
    return found


@cache
def _probe(name: str) -> tuple[Row, str]:
    """The row for one of IREE's intrinsics, and a module that calls its LLVM intrinsic."""
    intrinsic = next(row for row in intrinsic_rows() if row["name"] == name)
    mnemonic = ptx_mnemonic(intrinsic)
    row = {"wave": _LANES, "instruction": mnemonic, "dtype": find_dtype(intrinsic["a_type"]).dtype}
    parts, module = _wmma(intrinsic) if mnemonic.startswith("wmma") else _mma_sync(intrinsic, mnemonic)
    [(called, types)] = llvm.calls(module)
    accumulators = types[0].count(",") + 1
    inputs = types[1:-accumulators]
    a_count = len(inputs) * intrinsic["m"] // (intrinsic["m"] + intrinsic["n"])
    counts = {"a": a_count, "b": len(inputs) - a_count}
    row |= {f"{operand}_vector": f"{count} × {inputs[0]}" for operand, count in counts.items()}
    row |= dict.fromkeys(("c_vector", "d_vector"), f"{accumulators} × {types[-1]}")
    return row | parts | {
        "llvm_intrinsic": called,
        "llvm_declaration": llvm.declaration(called, types),
    }, module


def _wmma(intrinsic: Row) -> tuple[Row, str]:
    builtin = f"__hmma_m{intrinsic['m']}n{intrinsic['n']}k{intrinsic['k']}_mma_{intrinsic['c_type'] * 2}"
    result, *parameters = llvm.builtin_types("nvptx64", [builtin])[builtin]
    pointers = ", ".join(f"{type_name}{name}" for type_name, name in zip(parameters, "dabc", strict=False))
    source = f"void call({pointers}) {{ {builtin}(d, a, b, c, 1, 0); }}"  # 1 is row.col.
    signature = f"{result} ({', '.join([pointers, *parameters[4:]])})"
    module = llvm.compile_c(source, "nvptx64", "sm_70", _PTX)
    # Without its own target, the function is compiled for llc's.
    portable = re.sub(r'"target-(cpu|features)"="[^"]*"', "", module)
    return {"clang_builtin": builtin, "builtin_signature": signature}, portable


def _mma_sync(intrinsic: Row, mnemonic: str) -> tuple[Row, str]:
    def registers(operand: str, rows: str, cols: str) -> list[str]:
        register, count = _REGISTERS.get(intrinsic[f"{operand}_type"], _FP8_REGISTER)
        return [register] * int(intrinsic[rows] * intrinsic[cols] // _LANES // count)

    # LLVM's name keeps only the types that tell one intrinsic from another.
    short = re.sub(r"\.f32\.bf16\.bf16\.f32$", ".bf16", re.sub(r"(col\.f\d+)\.f16\.f16", r"\1", mnemonic))
    name = f"llvm.nvvm.{short.replace('.sync.aligned', '')}"
    accumulators = registers("c", "m", "n")
    types = [*registers("a", "m", "k"), *registers("b", "k", "n"), *accumulators]
    result = f"{{ {', '.join(accumulators)} }}"
    arguments = ", ".join(f"{type_name} %r{number}" for number, type_name in enumerate(types))
    body = f"%d = call {result} @{name}({arguments})\nret {result} %d"
    return (
        {},
        f"define {result} @call({arguments}) {{\n{body}\n}}\n{llvm.declaration(name, [result, *types])}\n",
    )
