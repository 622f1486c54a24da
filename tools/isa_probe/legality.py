"""Asks LLVM's assembler what each operand and modifier of each form takes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from isalab.machine_code.codecs.base import Codec
from isalab.machine_code.codecs.classes import SIGN_LETTERS
from isalab.machine_code.codecs.lanes import DppControl
from isalab.machine_code.codecs.modifiers import BitList, Flag, OutputScale
from isalab.machine_code.codecs.numbers import Number, Word
from isalab.machine_code.codecs.operands import FIRST_VGPR, Coded, RegisterCodec
from isalab.machine_code.forms import Form
from isalab.machine_code.registers import Register
from tools.isa_probe.examples import Example
from tools.isa_probe.llvm import Disassembler

_ORDER = "vHaVoskmehnpzdclLNBX"
_SPECIALS = {
    "k": "vcc",
    "m": "m0",
    "e": "exec",
    "n": "null",
    "p": "shared_base",
    "z": "scc",
    "d": "lds_direct",
}
_CONSTANTS = {"c": "1", "l": "0x1234", "L": "0x123456789"}
_CONTROLS = {
    "row": "row_shl:1",
    "wave": "wave_shl:1",
    "newbcast": "row_newbcast:1",
    "share": "row_share:1",
    "xmask": "row_xmask:1",
}
_PROBED_BITS = Flag, BitList, OutputScale


@dataclass
class Findings:
    """About one form. Each codec has options for its spec, each with the parts of its value."""

    options: dict[Codec, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(dict))
    refused: int = 0
    usual: int = 0

    def add(self, codec: Codec, option: str, part: str) -> None:
        self.options[codec].setdefault(option, []).append(part)

    def spelt(self, codec: Codec) -> dict[str, str]:
        joiner = "+" if isinstance(codec, DppControl) else "/" if isinstance(codec, RegisterCodec) else ""
        found = {option: joiner.join(parts) for option, parts in self.options[codec].items()}
        if isinstance(codec, RegisterCodec):
            found["accepts"] = "".join(letter for letter in _ORDER if letter in found.get("accepts", ""))
        return found


# A line, and what to do with its bytes or its error.
Trial = tuple[str, Callable[[bytes | str], None]]


def find_legality(examples: dict[Example, bytes], llvm: Disassembler) -> dict[Form, Findings]:
    found: dict[Form, Findings] = defaultdict(Findings)
    trials: list[Trial] = []
    seen: set[tuple[Form, Codec]] = set()
    for example, code in examples.items():
        form, findings = example.form, found[example.form]
        spelt = form.mask | sum(
            {1 << bit for own in form.codecs for bit in range(128) if own.mask >> bit & 1}
        )
        findings.usual = int.from_bytes(code[: form.encoding.size], "little") & ~spelt
        for codec in (*example.shape.operands, *example.shape.modifiers):
            if (form, codec) not in seen:
                seen.add((form, codec))
                trials += _trials(example, codec, findings)
    for (_, judge), verdict in zip(trials, llvm.verdicts([line for line, _ in trials]), strict=True):
        judge(verdict)
    return found


def _trials(example: Example, codec: Codec, findings: Findings) -> Iterator[Trial]:
    def trial(line: str, option: str, part: str, shown: str | None = None) -> Trial:
        def judge(verdict: bytes | str) -> None:
            if isinstance(verdict, str):
                is_taken = bool(
                    re.search("constant bus|unique literal|invalid op_sel", verdict)
                )  # These are about several operands.
            else:
                word = int.from_bytes(verdict, "little") | example.word >> 256 << 256
                is_taken = example.is_form(verdict) and shown in (None, codec.text(word))
            if is_taken:
                findings.add(codec, option, part)

        return line, judge

    def changed(text: str, option: str, part: str, shown: str | None = None) -> Trial:
        return trial(example.line({codec: text}), option, part, shown)

    if isinstance(codec, RegisterCodec):
        yield from _register_trials(example, codec, findings, trial)
    elif isinstance(codec, Word) and codec.register(example.word):
        words: dict[Codec, str] = {own: "" for own in example.form.codecs if isinstance(own, Word)}
        yield trial(example.line(words), "optional", "1")
    elif codec.keywords == ("bound_ctrl",):
        yield changed("bound_ctrl:0", "is_always_set", "1", "bound_ctrl:1")
    elif isinstance(codec, DppControl):
        yield from (changed(text, "accepts", group, text) for group, text in _CONTROLS.items())
    elif isinstance(codec, Number) and codec.mask & ~example.form.mask:
        label, half = "".join(f"{word}:" for word in codec.keywords), 1 << codec.bits.width - 1
        findings.add(codec, "accepts", "" if label.startswith("offset") or not label else "u")
        for letter, value in {"n": -1, "u": half, "o": 2 * half + 1, "O": 2**32 + 1}.items():
            if letter not in findings.options[codec]["accepts"]:
                yield changed(f"{label}{value}", "accepts", letter)
        if codec.fields == ("simm16",) and "branch" in example.form.mnemonic + "branch" * (
            "_loop" in example.form.mnemonic or "call" in example.form.mnemonic
        ):
            yield changed("label", "kind", "branch")
    if isinstance(codec, _PROBED_BITS) or (
        isinstance(codec, Number)
        and codec.bits.width <= 4
        and codec.keywords
        and codec.keywords[0] != "dmask"
    ):
        operands = (own for own in example.form.codecs if isinstance(own, RegisterCodec))
        halves = sum({example.form.encoding.mask_of(own.half) for own in operands})  # `.h` sets these too.
        free = codec.settable & ~example.form.mask & ~halves
        for bit in (1 << place for place in range(free.bit_length()) if free >> place & 1):
            if (line := replace(example, word=example.word ^ bit).line({})) != example.line({}):
                yield line, partial(_judge_bit, example, codec, bit, findings)


def _judge_bit(example: Example, codec: Codec, bit: int, findings: Findings, verdict: bytes | str) -> None:
    if isinstance(verdict, bytes) and (example.is_form(verdict) or "NSA" in example.form.encoding.name):
        return
    if not (example.word ^ codec.default) & bit:
        findings.refused |= bit
    elif not example.shape.mask & bit and codec.keywords[0] in ("glc", "sc0"):
        findings.add(codec, "required", "1")


def _register_trials(
    example: Example, codec: RegisterCodec, findings: Findings, trial: Callable[..., Trial]
) -> Iterator[Trial]:
    count, encoding = codec.count(example.word), example.form.encoding
    base, texts = codec.register(example.word), {}
    if not count or (base and base.is_vector):
        base = base or Register("v")
        is_alu = encoding.name.startswith("VOP")
        assumed = "H" if codec.half else base.bank
        assumed += "V" * (not is_alu or not encoding.name.startswith(("VOP1", "VOP2", "VOPC")) or count != 1)
        assumed += "o" * (not count or not codec.names.aligns_vgprs or (is_alu and count == 1))
        findings.add(codec, "accepts", assumed)
        moved = {"V": base._replace(first=base.first + 128), "o": base._replace(first=base.first + 1)}
        texts = {letter: str(register) for letter, register in moved.items() if letter not in assumed}
        if codec.half:
            yield trial(example.line({}).replace(".l", ""), "accepts", "v")
        if codec.acc not in ("0", "1"):
            yield trial(
                replace(example, word=example.word | encoding.mask_of(codec.acc)).line({}), "accepts", "a"
            )
        if encoding.name == "MIMG" and "dim" not in encoding.fields and codec.fields == ("vaddr",):
            for size in (*range(1, 13), 16):
                yield trial(example.line({codec: str(Register("v", 32, size))}), "sizes", str(size))
    if count and (isinstance(codec, Coded) or codec.place(0)[1] != codec.place(FIRST_VGPR)[1]):
        texts |= {"s": str(Register("s", 64, count)), "n": "null"}
        if count <= 2:
            texts |= {letter: str(Register(bank, 0, count)) for letter, bank in _SPECIALS.items()}
            texts |= {"h": "exec_hi"} if count == 1 else {}
        texts |= _CONSTANTS if codec.part.bits >= 8 else {}
    for name, bit in codec.signs.items():
        yield trial(replace(example, word=example.word | bit).line({}), "accepts", SIGN_LETTERS[name])
    for letter, text in texts.items():
        if letter != "L" or "L" in getattr(codec, "takes", ""):
            yield trial(example.line({codec: text}), "accepts", letter, text)
