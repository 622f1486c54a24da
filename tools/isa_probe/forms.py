"""Learns one instruction set: every opcode's mnemonic, syntax and fixed bits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from isalab.catalog.targets import all_targets
from isalab.machine_code.bitfields import Encoding, family_encodings
from isalab.machine_code.pieces import Context, Names
from isalab.machine_code.syntax import make_syntax, render
from tools.isa_probe.llvm import Disassembler
from tools.isa_probe.name_tables import Tables, register
from tools.isa_probe.sampling import Prober, Reading, Samples
from tools.isa_probe.synthesis import explained, synthesise, with_source_types

# LLVM misprints a few values, such as some DPP8 selectors from 128 to 248.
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
    fixed_value: int


@dataclass
class Learned:
    scalars: str = ""
    scalar_pairs: str = ""
    forms: dict[LearnedForm, str] = field(default_factory=dict)  # With the operands of an example.
    tables: Tables = field(default_factory=dict)
    misses: list[str] = field(default_factory=list)  # Forms whose syntax does not explain every sample.


Opcodes = list[tuple[str, int, int, Reading]]


def disassemblers(target: str) -> dict[int, Disassembler]:
    return {wave: Disassembler(target, wave) for wave in all_targets()[target].architecture.wave_sizes}


def find_opcodes(target: str, family: str) -> Opcodes:
    """(encoding, opcode, a valid instruction, its text) for all that LLVM decodes."""
    encodings = family_encodings(family)
    llvm = disassemblers(target)
    found = []
    for encoding in encodings.values():
        if _siblings(encoding, encodings)[0] is not encoding:
            continue
        prober = Prober(llvm, encoding)
        seeds = prober.seeds()
        mask, value = encoding.identity
        # SOP2's highest opcodes are SOPK's mark, and so on.
        narrower = [
            other.identity for other in encodings.values() if other.identity[0] & encoding.opcode_mask
        ]
        for opcode in range(1 << encoding.opcode_mask.bit_count()):
            start, known = value | encoding.opcode_bits(opcode), mask | encoding.opcode_mask
            if any(_claims(other, start, known, mask) for other in narrower):
                continue
            if first := prober.first_instruction(opcode, seeds):
                found.append((encoding.name, opcode, *first))
    return found


def _claims(identity: tuple[int, int], word: int, known: int, own_mask: int) -> bool:
    mask, value = identity
    return mask & ~known == 0 and word & mask == value and mask != own_mask and mask.bit_length() <= 32


def _siblings(encoding: Encoding, encodings: dict[str, Encoding]) -> list[Encoding]:
    """The encodings that only the opcode tells apart, such as VOP3 and VOP3SD."""
    return [
        other
        for other in encodings.values()
        if (other.identity, other.size) == (encoding.identity, encoding.size)
    ]


def learn(target: str, family: str, opcodes: Opcodes) -> Learned:
    encodings = family_encodings(family)
    llvm = disassemblers(target)
    learned = Learned()
    scalars, pairs = (_scalar_names(llvm, encodings, opcodes, name) for name in ("v_mov_b32", "s_mov_b64"))
    learned.scalars, learned.scalar_pairs = (
        register(learned.tables, "scalars", scalars),
        register(learned.tables, "scalar_pairs", pairs),
    )
    names = Names(scalars, pairs, learned.tables)
    probers = {name: Prober(llvm, encoding) for name, encoding in encodings.items()}
    finder = _SyntaxFinder(names, probers, learned)
    for name, opcode, base, reading in opcodes:
        siblings = _siblings(encodings[name], encodings)
        others = [
            field
            for other in siblings[1:]
            for field in probers[other.name].free_fields()
            if field.name not in siblings[0].fields
        ]
        samples = Samples(probers[name], base, reading, others)
        constant = samples.constant_bits()
        encoding, specs = finder.syntax(siblings, samples)
        context = Context(encoding, names)
        samples.prober = probers[encoding.name]
        specs = with_source_types(context, specs, samples)
        for piece in make_syntax(context, specs):
            constant &= ~piece.check.field.mask if piece.check else -1
        form = LearnedForm(
            reading.mnemonic, reading.suffix, encoding.name, opcode, specs, constant, base & constant
        )
        learned.forms[form] = reading.body
    return learned


class _SyntaxFinder:
    """Most opcodes share a syntax with an earlier one, so those are tried before a search."""

    def __init__(self, names: Names, probers: dict[str, Prober], learned: Learned) -> None:
        self._names, self._probers, self._learned = names, probers, learned
        self._known: dict[tuple[str, str], list[tuple[Encoding, str]]] = {}
        self._noisy: set[tuple[str, str]] = set()

    def syntax(self, siblings: list[Encoding], samples: Samples) -> tuple[Encoding, str]:
        key = (siblings[0].name, samples.reading.body)
        known = self._known.setdefault(key, [])
        found = self._first_fit(known, samples, 1)
        if not found and key not in self._noisy and "dmask" not in siblings[0].fields:
            found = self._first_fit(self._searches(siblings, samples, 0), samples, 1)
        if not found:
            self._noisy.add(key)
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
        pieces = make_syntax(Context(best[0], self._names), best[1])
        word, body = next(
            (word, body) for word, body in samples.bodies.items() if render(pieces, word) != body
        )
        self._learned.misses.append(
            f"{samples.reading.mnemonic} ({best[0].name}): {self._share(best, samples):.0%} of the samples. "
            f"LLVM:{body} | ours:{render(pieces, word)}"
        )
        return best


def _scalar_names(
    llvm: dict[int, Disassembler], encodings: dict[str, Encoding], opcodes: Opcodes, mnemonic: str
) -> dict[int, str]:
    name, base = next((name, word) for name, _, word, reading in opcodes if reading.mnemonic == mnemonic)
    prober = Prober(llvm, encodings[name])
    readings = {code: prober.read(base & ~0xFF | code) for code in range(255)}
    texts = {
        code: reading.body.split(", ")[1]
        for code, reading in readings.items()
        if reading and reading.size == 4
    }
    return {code: text for code, text in texts.items() if text[0].isalpha()}
