"""The crosswalk against clang, llc and MLIR 22."""

import re

import pytest

import isalab
from tools.crosswalk.__main__ import main as rebuild

MLIR_TYPES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


def mlir_type(llvm_type):
    count, element = re.fullmatch(r"<?(?:(\d+) x )?(\w+)>?", llvm_type).groups()
    element = MLIR_TYPES.get(element, element)
    return f"vector<{count}x{element}>" if count else element


@pytest.mark.slow
def test_the_table_is_what_clang_and_llc_compile_for_every_target(llvm_tool, mlir_headers):
    llvm_tool("clang"), llvm_tool("llc")
    assert rebuild(["--check"]) == 0


def test_each_rocdl_op_translates_to_its_intrinsic(llvm):
    rows = isalab.crosswalk().dropna(subset="rocdl_op").drop_duplicates("llvm_declaration").to_dict("records")
    functions, expected = [], []
    for number, row in enumerate(rows):
        name, parameters = re.search(r"@(\S+)\((.*)\)", row["llvm_declaration"]).groups()
        if "mfma" in name:  # These ops take their constants as operands too.
            operands = parameters.split(", ")
        else:
            operands = [row[f"{operand}_vector"] for operand in ("a", "b", "c", "scale", "scale")]
        types, result = [mlir_type(each) for each in filter(None, operands)], mlir_type(row["d_vector"])
        formats = {"fp6": 2, "fp4": 4}.get(row["dtype"], 0)
        zeros = [f"%v{at} = llvm.mlir.zero : {each}" for at, each in enumerate(types)]
        if "mfma.scale" in name:
            zeros[3:5] = [f"%v{at} = llvm.mlir.constant({formats} : i32) : i32" for at in (3, 4)]
        values = ", ".join(f"%v{at}" for at in range(len(types)))
        attributes = f"{{fmtA = {formats} : i32, fmtB = {formats} : i32}}" * (
            "f8f6f4" in name and "wmma" in name
        )
        op = f"%d = {row['rocdl_op']} {values} {attributes} : ({', '.join(types)}) -> {result}"
        functions += [f"llvm.func @f{number}() -> {result} {{", *zeros, op, f"llvm.return %d : {result}", "}"]
        expected.append(name)
    translated = llvm("mlir-translate", "--mlir-to-llvmir", text="\n".join(functions))
    assert re.findall(r"call .*@(\S+)\(", translated.stdout) == expected, translated.stderr


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_mlir_lowers_each_iree_intrinsic_to_its_rocdl_op(llvm, target):
    """IREE emits amdgpu.mfma or amdgpu.wmma with the intrinsic's shape and types."""
    functions, expected = [], []
    for name, row in isalab.intrinsics(target).query("kind == 'native'").iterrows():
        entry = isalab.crosswalk(name, target).iloc[0]
        m, n, k, blocks = row[["m", "n", "k", "blocks"]]
        copies = 2 if name.startswith("WMMAR3") else 1
        counts = (m * k * copies, k * n * copies, m * n * (copies if "16" in row["c_type"] else 1))
        a, b, c = (
            f"vector<{per_lane}x{element}>" if (per_lane := count * blocks // entry["wave"]) > 1 else element
            for count, element in zip(counts, row[["a_type", "b_type", "c_type"]], strict=True)
        )
        op, extra = ("mfma", f"{{blocks = {blocks} : i32}} blgp = none") if "MFMA" in name else ("wmma", "")
        body = f"%d = amdgpu.{op} {m}x{n}x{k} %a * %b + %c {extra} : {a}, {b}, {c}\nreturn %d : {c}"
        functions.append(f"func.func @{name}(%a: {a}, %b: {b}, %c: {c}) -> {c} {{\n{body}\n}}")
        expected.append(entry["rocdl_op"])
    lowered = llvm("mlir-opt", f"--convert-amdgpu-to-rocdl=chipset={target}", text="\n".join(functions))
    assert re.findall(r"rocdl\.\S+", lowered.stdout) == expected, lowered.stderr
