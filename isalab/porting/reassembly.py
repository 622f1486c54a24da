"""Assembles an instruction again, for another target."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from isalab.machine_code.assembler.lines import LineAssembler, line_assembler
from isalab.machine_code.assembler.matching import Mismatch
from isalab.machine_code.codecs.base import Codec
from isalab.machine_code.forms import Form
from isalab.machine_code.instruction import Instruction
from isalab.porting.names import vocabulary
from isalab.porting.subjects import Subject


def assembler_of(b: Subject, wave: int) -> LineAssembler:
    return line_assembler(b.isa, b.isa.wave_bit(wave))


def text_for(instruction: Instruction, b: Subject, changes: Mapping[Codec, str] | None = None) -> str:
    """The instruction under `b`'s name for it. `changes` has other texts for some of its parts."""
    name = vocabulary(b).own_name(instruction.mnemonic) or instruction.mnemonic
    if name == instruction.mnemonic and not changes:
        return instruction.text
    return _renamed(instruction.form, name).text(instruction.word, changes or {})


def refusal_of(text: str, b: Subject, wave: int) -> Mismatch | None:
    try:
        assembler_of(b, wave).match(text)
    except Mismatch as mismatch:
        return mismatch.with_traceback(None)
    return None


@lru_cache(maxsize=2**16)
def moved_to(instruction: Instruction, b: Subject, wave: int) -> Instruction | None:
    """None if it does not assemble there, even under its new name."""
    try:
        matched = assembler_of(b, wave).match(text_for(instruction, b))
    except Mismatch:
        return None
    return replace(instruction, isa=b.isa, form=matched.form, code=matched.code, wave=wave)


@lru_cache(maxsize=2**12)
def _renamed(form: Form, mnemonic: str) -> Form:
    return replace(form, mnemonic=mnemonic)
