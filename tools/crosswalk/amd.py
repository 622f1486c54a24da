"""Compiles each AMD matrix instruction's builtin to its intrinsic, and that to its mnemonic."""

import re
from dataclasses import dataclass
from functools import cache

from isalab.catalog.targets import Target, all_targets
from isalab.frames import Row
from isalab.matrix.instructions import MatrixInstruction, instructions_of
from isalab.matrix.lookup import spellings_by_target
from tools.crosswalk import llvm

_TRIPLE = "amdgcn-amd-amdhsa"
_PREFIX = "__builtin_amdgcn_"
_FORMAT_CODES = {"fp8": 0, "fp6": 2, "fp4": 4}
_MNEMONIC = re.compile(r"^\s+(v_(?:mfma|smfmac|wmma|swmmac)_\w+)", re.MULTILINE)


@dataclass(frozen=True)
class _Call:
    instruction: MatrixInstruction
    builtin: str
    types: list[str]  # The result's, then the parameters'.

    def operands(self) -> dict[str, int]:
        """The position in `types` of each operand that is a register. The others are constants."""
        positions = [at for at, name in enumerate(self.types) if at and "[" in name]
        if len(positions) < 3:  # Some are scalars, and then only flags stand between them.
            positions = [at for at, name in enumerate(self.types) if at and name != "_Bool"]
        found = dict(zip("abc", positions, strict=False))
        if self.instruction.sparse:
            found["index"] = found["c"] + 1
        if self.instruction.scale_block:
            first, second = (4, 6) if "mfma" in self.builtin else (3, 6)
            found |= {"scale_a": found["c"] + first, "scale_b": found["c"] + second}
        return found

    def function(self, name: str) -> str:
        operands = self.operands()
        arguments = {at: "0" for at, type_name in enumerate(self.types) if at and type_name != "..."}
        arguments |= {at: f"*{operand}" for operand, at in operands.items()}
        if self.instruction.condition:
            is_mfma = "mfma" in self.builtin
            formats = (operands["c"] + 1, operands["c"] + 2) if is_mfma else (1, operands["b"] - 1)
            arguments |= dict.fromkeys(formats, str(_FORMAT_CODES[self.instruction.dtype]))
        pointers = [f"{_c_type(self.types[at])} *{operand}_" for operand, at in ({"d": 0} | operands).items()]
        listed = ", ".join(text + "_" * text.startswith("*") for text in arguments.values())
        return f"void {name}({', '.join(pointers)}) {{ *d_ = {self.builtin}({listed}); }}\n"

    def signature(self) -> str:
        names = {at: f" {operand}" for operand, at in self.operands().items()}
        result, *parameters = (name + names.get(at, "") for at, name in enumerate(self.types))
        return f"{result} ({', '.join(parameters)})".replace("_Bool", "bool")


def rows(target: Target, wave: int) -> list[Row]:
    wanted = [call for row in instructions_of(target, wave) for call in _calls(row, target)]
    source = "".join(call.function(f"call{number}") for number, call in enumerate(wanted))
    module = llvm.compile_c(source, _TRIPLE, target.name, f"+wavefrontsize{wave}")
    assembly = llvm.run("llc", "-O1", f"-mcpu={target.name}", f"-mattr=+wavefrontsize{wave}", text=module)
    ops = llvm.rocdl_ops()
    found = []
    for call, (mangled, types), mnemonic in zip(
        wanted, llvm.calls(module), _MNEMONIC.findall(assembly), strict=True
    ):
        if mnemonic != call.instruction.instruction:
            raise SystemExit(
                f"{call.builtin} gives {mnemonic} on {target.name}, not {call.instruction.label}"
            )
        stem = re.sub(r"_w(32|64)(_gfx12)?$", "", call.builtin.removeprefix(_PREFIX))
        operands = call.operands()
        found.append(
            {
                "wave": wave,
                "instruction": mnemonic,
                "dtype": call.instruction.dtype,
                # What follows these parts are the types that it is overloaded on.
                "llvm_intrinsic": ".".join(mangled.split(".")[: stem.count("_") + 3]),
                "clang_builtin": call.builtin,
                "rocdl_op": ops.get(stem),
                **{f"{name}_vector": types[operands[name]] for name in "abc"},
                "d_vector": types[0],
                "index_vector": types[operands["index"]] if "index" in operands else None,
                "scale_vector": types[operands["scale_a"]] if "scale_a" in operands else None,
                "llvm_declaration": llvm.declaration(mangled, types),
                "builtin_signature": call.signature(),
            }
        )
    return found


def _c_type(name: str) -> str:
    return re.sub(r"(.+)\[(\d+)\]", r"__typeof__(\1 __attribute__((vector_size(\2 * sizeof(\1)))))", name)


def _calls(row: MatrixInstruction, target: Target) -> list[_Call]:
    for names in _candidates(row, target):
        if known := [_Call(row, name, _builtins()[name]) for name in names if name in _builtins()]:
            return known
    raise SystemExit(f"clang has no builtin for {row.instruction} on {target.name}")


def _candidates(row: MatrixInstruction, target: Target) -> list[list[str]]:
    """Groups of names to try in turn. A builtin keeps the spelling of the first target that had it."""
    stem = _PREFIX + next(iter(spellings_by_target(row.instruction).values())).removeprefix("v_")
    waved = f"{stem}_w{row.wave}"
    gfx12 = [[f"{waved}_gfx12"]] if target.name.startswith("gfx12") else []
    return [*gfx12, [waved, f"{stem}_tied_w{row.wave}"], [stem], [stem.replace("_mfma_", "_mfma_scale_")]]


@cache
def _builtins() -> dict[str, list[str]]:
    names = {
        name
        for target in all_targets().values()
        if target.architecture.vendor == "AMD"
        for wave in target.architecture.wave_sizes
        for row in instructions_of(target, wave)
        for group in _candidates(row, target)
        for name in group
    }
    return llvm.builtin_types(_TRIPLE, sorted(names))
