"""What each form reads and writes, and its operands' types, from LLVM's instruction descriptions."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from isalab.machine_code.codecs.addresses import Addresses
from isalab.machine_code.codecs.numbers import Literal, Word
from isalab.machine_code.codecs.operands import RegisterCodec
from isalab.machine_code.forms import Form
from tools.isa_probe.examples import Example
from tools.isa_probe.legality import Findings
from tools.isa_probe.llvm import Disassembler

# LLVM 22's AMDGPU::OperandType, from its first target-specific value.
_TYPES = dict(
    enumerate(
        "i32 i64 i16 f32 f64 bf16 f16 v2bf16 v2f16 v2f16 v2i16 v2f16 v2i32 v2f32 "  # noqa: SIM905
        "i16 i32 i64 bf16 f16 f32 f64 v2i16 v2bf16 v2f16 i32 f32 f16 f64 i32 f32 f64".split(),
        13,
    )
)
_HALF_LITERAL = 39
_BANKS = {"v": "VGPR", "a": "AGPR", "s": "SGPR"}
_HIDDEN = ("exec", "vcc", "scc", "m0")


@cache
def _program() -> Path:
    built, source = Path(gettempdir(), "isalab-describe"), Path(__file__).with_name("describe.cpp")
    if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
        flags = subprocess.check_output(["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True)
        own = built.with_suffix(f".{os.getpid()}")  # Another process may be building or running it.
        subprocess.run(["clang++-22", source, *flags.split(), "-o", own], check=True)
        own.replace(built)
    return built


def find_effects(
    examples: dict[Example, bytes], llvm: Disassembler, found: dict[Form, Findings]
) -> dict[Form, tuple[str, str]]:
    """Adds to the findings, and returns the registers that each form reads and writes without naming them."""
    lines = "".join(f"{code.hex()}\n" for code in examples.values())
    output = subprocess.check_output([_program(), llvm.target, llvm.features], input=lines, text=True)
    hidden: dict[Form, tuple[str, str]] = {}
    for example, facts in zip(examples, map(json.loads, output.splitlines()), strict=True):
        if facts:
            _annotate(example, facts["operands"], found[example.form])
            words = [
                own for own in example.form.codecs if isinstance(own, Word) and own.register(example.word)
            ]
            reads, writes = (
                {name.lower().removesuffix("_lo") for name in facts[key]} for key in ("reads", "writes")
            )
            # From gfx9 on, an LDS access needs no M0. Those that use it are in the written table.
            left_out = {"vcc" * bool(words), "m0" * (example.form.encoding.name == "DS")}
            listed = [name for name in _HIDDEN if name not in left_out]
            spelt = (" ".join(name for name in listed if name in names) for names in (reads, writes))
            hidden.setdefault(example.form, (next(spelt), next(spelt)))
    return hidden


def _annotate(example: Example, operands: list[dict[str, Any]], findings: Findings) -> None:
    is_past_results = False
    for codec in example.shape.operands:
        options = findings.options[codec]
        if isinstance(codec, Word) and codec.register(example.word) and not is_past_results:
            options["use"] = ["w"]
        if isinstance(codec, Literal) and any(operand["type"] == _HALF_LITERAL for operand in operands):
            options["type"] = ["f16"]
        is_past_results = (is_past_results or isinstance(codec, Addresses)) and codec.is_operand
        if not isinstance(codec, RegisterCodec) or not (register := codec.register(example.word)):
            continue
        name = f"{_BANKS.get(register.bank)}{register.first}"
        own = {
            index: found for index, found in enumerate(operands) if found["register"].split("_")[0] == name
        }
        is_written = any(operand["written"] for operand in own.values())
        is_read = any(not found["written"] for found in own.values()) or any(
            found["tied"] in own for found in operands
        )
        is_past_results = is_past_results or not is_written
        if is_written:
            options.setdefault("use", ["rw" if is_read else "w"])
        elif types := [_TYPES[operand["type"]] for operand in own.values() if operand["type"] in _TYPES]:
            options.setdefault("type", types[:1])
