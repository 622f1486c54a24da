"""Learns one instruction set: every opcode's mnemonic, syntax and fixed bits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress

from isalab.machine_code.bitfields import Encoding, family_encodings
from isalab.machine_code.codecs.base import Context, Names
from isalab.machine_code.registers import SPECIAL_REGISTERS
from isalab.machine_code.stored import names_of
from isalab.machine_code.syntax import make_syntax, render
from tools.isa_probe.computed import Tables
from tools.isa_probe.llvm import Disassembler
from tools.isa_probe.opcodes import Opcode, disassemblers, siblings_of
from tools.isa_probe.sampling import Prober, Samples
from tools.isa_probe.synthesis import explained, synthesise, with_source_types

# LLVM misprints a few values, such as some DPP8 selectors.
_NEARLY_ALL = 0.98
_FEWEST_SAMPLES = 20


@dataclass(frozen=True)
class LearnedForm:
    mnemonic: str
    suffix: str
    encoding: str
    opcode: int
    syntax: str
    fixed_mask: int
    fixed_value: int  # Its bits outside the mask are what LLVM writes there.
    needs_true16: bool = False


@dataclass
class Learned:
    forms: dict[LearnedForm, str] = field(default_factory=dict)  # With the operands of an example.
    tables: Tables = field(default_factory=dict)
    misses: list[str] = field(default_factory=list)  # Forms whose syntax does not explain every sample.


def learn(target: str, family: str, opcodes: list[Opcode]) -> Learned:
    encodings = family_encodings(family)
    llvm = disassemblers(target)
    learned = Learned()
    learned.tables["scalars"] = _scalar_names(llvm, encodings, opcodes)
    names = names_of(target, learned.tables)
    for true16, readers in {False: llvm, True: disassemblers(target, true16=True)}.items():
        probers = {name: Prober(readers, encoding) for name, encoding in encodings.items()}
        finder = _SyntaxFinder(names, probers, learned)
        own = [opcode for opcode in opcodes if opcode.needs_true16 == true16]
        forms = [finder.form(opcode, siblings_of(encodings[opcode.encoding], encodings)) for opcode in own]
        forms = _loosened(forms, own, encodings, next(iter(readers.values())))
        learned.forms |= {form: opcode.reading.body for form, opcode in zip(forms, own, strict=True)}
    return learned


def _loosened(
    forms: list[LearnedForm], opcodes: list[Opcode], encodings: dict[str, Encoding], llvm: Disassembler
) -> list[LearnedForm]:
    """Frees the fixed fields that LLVM also reads as 0, as older compilers wrote v_cmpx's destination."""
    trials = [
        (index, fixed, (opcode.word & ~fixed.mask).to_bytes(64, "little")[: opcode.reading.size])
        for index, (form, opcode) in enumerate(zip(forms, opcodes, strict=True))
        for fixed in encodings[form.encoding].fields.values()
        if fixed.of(form.fixed_value) and not fixed.mask & ~form.fixed_mask
    ]
    loose = list(forms)
    for index, fixed, _ in compress(trials, llvm.tolerates([code for _, _, code in trials])):
        loose[index] = replace(loose[index], fixed_mask=loose[index].fixed_mask & ~fixed.mask)
    return loose


class _SyntaxFinder:
    """Most opcodes share a syntax with an earlier one, so those are tried before a search."""

    def __init__(self, names: Names, probers: dict[str, Prober], learned: Learned) -> None:
        self._names, self._probers, self._learned = names, probers, learned
        self._known: dict[tuple[str, str], list[tuple[Encoding, str]]] = {}
        self._noisy: set[tuple[str, str]] = set()

    def form(self, opcode: Opcode, siblings: list[Encoding]) -> LearnedForm:
        others = [
            field
            for other in siblings[1:]
            for field in self._probers[other.name].free_fields()
            if field.name not in siblings[0].fields
        ]
        reading = opcode.reading
        samples = Samples(self._probers[opcode.encoding], opcode.word, reading, others)
        constant = samples.constant_bits()
        encoding, specs = self._syntax(siblings, samples)
        context = Context(encoding, self._names)
        samples.prober = self._probers[encoding.name]
        specs = with_source_types(context, specs, samples)
        for codec in make_syntax(context, specs):
            constant &= ~codec.check.field.mask if codec.check else -1
        names = reading.mnemonic, reading.suffix, encoding.name
        return LearnedForm(
            *names, opcode.number, specs, constant, opcode.word & constant, opcode.needs_true16
        )

    def _syntax(self, siblings: list[Encoding], samples: Samples) -> tuple[Encoding, str]:
        key = (siblings[0].name, samples.reading.body)
        known = self._known.setdefault(key, [])
        found = self._first_fit(known, samples, 1)
        if not found and key not in self._noisy and "dmask" not in siblings[0].fields:
            found = self._first_fit(self._searches(siblings, samples, 0), samples, 1)
        if not found:
            self._noisy.add(key)
            samples.prober = self._probers[siblings[0].name]  # A search leaves it at the last sibling.
            samples.keep_what_assembles()
            if len(samples.bodies) < _FEWEST_SAMPLES:
                self._learned.misses.append(
                    f"{samples.reading.mnemonic} ({key[0]}): only {len(samples.bodies)} samples"
                )
            found = self._first_fit(known, samples, _NEARLY_ALL) or self._best_effort(siblings, samples)
        if found not in known:
            known.insert(0, found)
        return found

    def _searches(
        self, siblings: list[Encoding], samples: Samples, tolerance: float
    ) -> Iterator[tuple[Encoding, str]]:
        for encoding in reversed(siblings) if "mfma" in samples.reading.mnemonic else siblings:
            samples.prober = self._probers[encoding.name]
            yield (
                encoding,
                synthesise(Context(encoding, self._names), samples, self._learned.tables, tolerance),
            )

    def _share(self, option: tuple[Encoding, str], samples: Samples) -> float:
        return explained(Context(option[0], self._names), option[1], samples) / len(samples.bodies)

    def _first_fit(
        self, options: Iterable[tuple[Encoding, str]], samples: Samples, share: float
    ) -> tuple[Encoding, str] | None:
        return next((option for option in options if self._share(option, samples) >= share), None)

    def _best_effort(self, siblings: list[Encoding], samples: Samples) -> tuple[Encoding, str]:
        attempts = []
        for tolerance in (0, 0.15):
            for option in self._searches(siblings, samples, tolerance):
                if self._share(option, samples) >= _NEARLY_ALL:
                    return option
                attempts.append(option)
        best = max(attempts, key=lambda option: self._share(option, samples))
        codecs = make_syntax(Context(best[0], self._names), best[1])
        word, body = next(
            (word, body) for word, body in samples.bodies.items() if render(codecs, word) != body
        )
        self._learned.misses.append(
            f"{samples.reading.mnemonic} ({best[0].name}): {self._share(best, samples):.0%} of the samples. "
            f"LLVM:{body} | ours:{render(codecs, word)}"
        )
        return best


def _scalar_names(
    llvm: dict[int, Disassembler], encodings: dict[str, Encoding], opcodes: list[Opcode]
) -> dict[int, str]:
    name, base = next((own.encoding, own.word) for own in opcodes if own.reading.mnemonic == "v_mov_b32")
    prober = Prober(llvm, encodings[name])
    readings = {code: prober.read(base & ~0xFF | code) for code in range(255)}
    texts = {
        code: reading.body.split(", ")[1]
        for code, reading in readings.items()
        if reading and reading.size == 4
    }
    return {code: text for code, text in texts.items() if text in SPECIAL_REGISTERS}
