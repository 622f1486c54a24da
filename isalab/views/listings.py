"""A listing's instructions, coloured by what each part of them is."""

from collections.abc import Iterator
from functools import lru_cache

from markupsafe import Markup

from isalab.kernels.program import Program
from isalab.machine_code.instruction import Instruction
from isalab.machine_code.operands import Operand
from isalab.markup import macros

Span = tuple[str, str]  # A kind, which is empty for punctuation, and its text.


def coloured(program: Program, index: int) -> Markup:
    label = program.labels[program.jumps[index]] if index in program.jumps else None
    return _coloured(program.instructions[index], program.text_of(index), label)


@lru_cache(maxsize=4096)
def _coloured(instruction: Instruction | None, text: str, label: str | None) -> Markup:
    spans = list(_spans(instruction, text, label)) if instruction else [("", text)]
    return macros("kernel_parts").code(spans, instruction and instruction.group)


def _spans(instruction: Instruction, text: str, label: str | None) -> Iterator[Span]:
    """The text, cut at the mnemonics and operands that the model names. What is left are modifiers."""
    named: list[Span] = []
    for half in instruction.operations:
        named.append(("mnemonic", half.mnemonic + half.form.suffix))
        named += [_span(operand, label) for operand in half.operands]
    rest = f" {text}"
    for number, (kind, part) in enumerate(named):
        before, found, after = rest.partition(f" {part}")
        if found:
            yield from _between(before + " " * bool(number))
            yield kind, part
            rest = after
    yield from _between(rest)


def _span(operand: Operand, label: str | None) -> Span:
    if operand.register:
        return "vector" if operand.register.is_vector else "scalar", operand.text
    if label:
        return "target", label
    return "modifier" if operand.value is None else "constant", operand.text


def _between(text: str) -> Iterator[Span]:
    before, modifiers, after = text.partition(text.strip(" ,:") or "\n")
    yield from (span for span in (("", before), ("modifier", modifiers), ("", after)) if span[1])
