"""Runs LLVM 22's programs and reads what they print."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

_VECTOR = re.compile(r"__attribute__\(\(__vector_size__\((\d+) \* sizeof\(([\w ]+)\)\)\)\) \2")


def program(name: str) -> str:
    if not (path := shutil.which(f"{name}-22")):
        raise SystemExit(f"{name}-22 is not on PATH")
    return path


def run(name: str, *arguments: str, text: str, check: bool = True) -> str:
    result = subprocess.run([program(name), *arguments], input=text, text=True, capture_output=True)
    if check and result.returncode:
        raise SystemExit(f"{name} {' '.join(arguments)} failed:\n{result.stderr[:3000]}")
    return result.stdout


def builtin_types(triple: str, names: Iterable[str]) -> dict[str, list[str]]:
    """The result and parameter types of those names that clang knows. A vector is `float[4]`."""
    # The calls are wrong on purpose: clang declares a builtin before it counts the arguments.
    source = "".join(f"void use{number}(void) {{ {name}(); }}\n" for number, name in enumerate(names))
    tree = run("clang", "-cc1", "-triple", triple, "-ast-dump", text=source, check=False)
    declared = re.findall(r"implicit used (\w+) '(.*?) \((.*)\)' extern", _VECTOR.sub(r"\2[\1]", tree))
    return {name: [result, *parameters.split(", ")] for name, result, parameters in declared}


def compile_c(source: str, triple: str, target: str, feature: str) -> str:
    flags = ["-triple", triple, "-target-cpu", target, "-target-feature", feature]
    return run("clang", "-cc1", *flags, "-O1", "-emit-llvm", "-o", "-", text=source)


def calls(module: str) -> list[tuple[str, list[str]]]:
    """For each function, the matrix intrinsic that it calls, and its result and parameter types."""
    found = re.findall(r"call ([^@\n]+) @(llvm\.\w+\.(?:\w*mma|mfma|smfma)[\w.]*)\((.*)\)", module)
    return [
        (name, [result, *(argument.rsplit(" ", 1)[0] for argument in arguments.split(", "))])
        for result, name, arguments in found
    ]


def rocdl_ops() -> dict[str, str]:
    """MLIR's matrix ops, by the name of the intrinsic that each becomes, with underscores for dots."""
    path = Path(program("mlir-tblgen")).resolve().parent.parent / "include/mlir/Dialect/LLVMIR/ROCDLOps.td"
    names = re.findall(r'IntrOp<"((?:mfma|smfmac|wmma|swmmac)\.[\w.]+)"', path.read_text(encoding="utf-8"))
    return {name.replace(".", "_"): f"rocdl.{name}" for name in names}


def declaration(name: str, types: list[str]) -> str:
    return f"declare {types[0]} @{name}({', '.join(types[1:])})"
