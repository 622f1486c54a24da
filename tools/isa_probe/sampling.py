"""Finds valid instructions of an opcode to learn from."""

import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from isalab.machine_code.bitfields import WAVE64, Encoding, Field, union
from isalab.machine_code.codecs.constants import LITERAL64_CODE, LITERAL_CODE
from isalab.machine_code.codecs.operands import FIRST_VGPR
from tools.isa_probe.llvm import Disassembler

SOURCE = re.compile(r"(scale_)?s?src[xy]?\d")
REGISTER = re.compile(r"(scale_)?(v|s)?(src|dst|data|addr|offset|base|rsrc|samp)[xy]?\d*")
_HEAD = re.compile(r"(\w+?)((?:_e32|_e64)?(?:_dpp|_sdwa)? *?)(?= \S|$)")
_SECOND = re.compile(r" :: (\w+)")
_LITERAL = 0x1234_5678_7654_3210
_EXEC = 126
_ABSENT = (127, 125, 124)
# Values that some opcodes insist on.
_SEEDS = {
    r"(scale_)?src[xy]?\d": (0, 256),
    r"saddr|vaddr[234]": (0, *_ABSENT),
    r"ssrc0": (0, 128),
    r"soffset": (0, 124),
    r"dmask": (1, 15, 3),
    r"dpp_ctrl": (0, 0x150),
    r"op_sel_hi": (0, 3),
    r"gds|lds|glc|sc0|th|unrm|r128|op_sel_hi2|imm": (0, 1),
    r"dst_sel": (0, 6),
    r"abid": (1, 0),
}
# LLVM aborts on the values past these.
_LARGEST = {"dst_sel": 6, "src0_sel": 6, "src1_sel": 6, "dst_unused": 2}
_MUTATIONS = 60
# In a few opcodes, LLVM's disassembler reads these controls as inline constants, and so prints other lanes.
MISREAD_DPP = range(128, 249)


@dataclass(frozen=True)
class Reading:
    size: int
    mnemonic: str  # A dual instruction's is `first::second`.
    suffix: str
    body: str  # What follows the mnemonic, without a second one.


class Prober:
    """Asks LLVM about instructions of one encoding."""

    def __init__(self, disassemblers: dict[int, Disassembler], encoding: Encoding) -> None:
        self.encoding = encoding
        self.disassemblers = disassemblers
        self._default = next(iter(disassemblers.values()))
        self._limits = [
            (field, _LARGEST[name]) for name, field in encoding.fields.items() if name in _LARGEST
        ]
        self._operands = [
            field for name, field in encoding.fields.items() if REGISTER.fullmatch(name) and field.bits > 7
        ]
        self._has_matrix = encoding.name == "VOP3P" or "PX2" in encoding.name
        self._identity = encoding.identity[1] | _LITERAL << 8 * encoding.size
        for field in encoding.fields.values():
            self._identity = field.put(self._identity, field.values[0]) if field.values else self._identity
        if 32 not in disassemblers:
            self._identity |= WAVE64.mask

    def read(self, word: int) -> Reading | None:
        mask, value = self.encoding.identity
        if word & mask != value or any(field.of(word) > largest for field, largest in self._limits):
            return None
        return self.read_any(word)

    def read_any(self, word: int) -> Reading | None:
        """Also takes another encoding, such as the shorter one that the assembler picks for the same text."""
        llvm = self.disassemblers.get(64 if word & WAVE64.mask else 32, self._default)
        # LLVM crashes on a literal in an operand that takes none, and on odd operands of F8F6F4.
        has_literal = any(field.of(word) in (LITERAL_CODE, LITERAL64_CODE) for field in self._operands)
        found = llvm.read_guarded(word) if has_literal or self._has_matrix else llvm.read(word)
        if not found or not (head := _HEAD.match(found[1])):
            return None
        mnemonic, body = head[1], found[1][head.end() :].split(";")[0].rstrip()
        if second := _SECOND.search(body):
            mnemonic, body = f"{mnemonic}::{second[1]}", body.replace(second[0], " ::")
        return Reading(found[0], mnemonic, head[2], body)

    def first_instruction(self, opcode: int, seeds: list[int]) -> tuple[int, Reading] | None:
        start = self._identity | self.encoding.opcode_bits(opcode)
        marker = re.search("DPP8|DPP16|SDWA", self.encoding.name)
        evidence = {"DPP8": "dpp8:", "DPP16": "row_mask:", "SDWA": ""}[marker[0]] if marker else ""
        for seed in seeds:
            reading = self.read(start | seed)
            if reading and reading.size >= self.encoding.size and evidence in reading.body:
                return start | seed, reading
        return None

    def free_fields(self) -> list[Field]:
        taken = self.encoding.opcode_fields
        return [
            field for field in self.encoding.fields.values() if len(field.values) != 1 and field not in taken
        ]

    def seeds(self) -> list[int]:
        choices = [
            [value << field.offset for value in values if value < 1 << field.bits]
            for field in self.free_fields()
            for pattern, values in _SEEDS.items()
            if re.fullmatch(pattern, field.name) and not field.values
        ]
        seeds = sorted(map(sum, itertools.product(*choices)), key=int.bit_count)
        if re.fullmatch(r"VOP3(_DPP\d+)?", self.encoding.name):  # From gfx10 on, v_cmpx must write EXEC.
            seeds += [self.encoding.fields["vdst"].put(seed, _EXEC) for seed in seeds]
        return seeds


class Samples:
    """Valid instructions of one opcode, with LLVM's text for each."""

    def __init__(self, prober: Prober, base: int, reading: Reading, others: list[Field]) -> None:
        self.prober, self.base, self.reading = prober, base, reading
        self.bodies = {base: reading.body}
        encoding = prober.encoding
        self._free = (1 << 8 * encoding.size) - 1 & ~encoding.opcode_mask
        for field in encoding.fields.values():
            self._free &= ~field.mask if field.values else -1
        self._others = others
        self._collect(frozen=0)

    def keep_what_assembles(self) -> None:
        """Drops the samples that LLVM prints oddly because no assembler would have written them."""
        if not self._faithful([self.base]):
            kept = self._faithful(list(self.bodies))
            if not kept:
                return
            self.base = min(kept, key=lambda word: (word ^ self.base).bit_count())
            self._collect(frozen=0)
        fields = self.prober.encoding.fields
        signs = union(fields[name] for name in ("op_sel", "neg", "abs", "clamp") if name in fields)
        bits = {bit for bit in self._free_bits() if bit & signs and self.base ^ bit in self.bodies}
        # A bit that picks a half may show only on a VGPR.
        sources = [field for name, field in fields.items() if SOURCE.fullmatch(name) and field.bits == 9]
        for base in (self.base, *(field.put(self.base, FIRST_VGPR) for field in sources)):
            if bits and self._add(base):
                flips = self._faithful([base ^ bit for bit in sorted(bits) if self._add(base ^ bit)])
                bits -= {word ^ base for word in flips if self.bodies[word] != self.bodies[base]}
        if frozen := sum(bits):
            self._collect(frozen)
        self.bodies = {word: self.bodies[word] for word in self._faithful(list(self.bodies))}
        if control := fields.get("dpp_ctrl"):
            self.bodies = {w: body for w, body in self.bodies.items() if control.of(w) not in MISREAD_DPP}

    def _faithful(self, words: list[int]) -> list[int]:
        """Those whose text assembles to an instruction with that same text."""
        first, _, second = self.reading.mnemonic.partition("::")
        kept = []
        for wave, llvm in self.prober.disassemblers.items():
            wave_bit = WAVE64.mask if wave == 64 else 0
            if group := [word for word in words if word & WAVE64.mask == wave_bit]:
                lines = [
                    first + self.reading.suffix + self.bodies[word].replace("::", f":: {second}")
                    for word in group
                ]
                for word, result in zip(group, llvm.assemble(lines), strict=True):
                    again = result and self.prober.read_any(int.from_bytes(result[1], "little") | wave_bit)
                    if again and again.body == self.bodies[word]:
                        kept.append(word)
        return kept

    def _collect(self, frozen: int) -> None:
        """Every single flipped bit, and a random walk through the valid instructions."""
        self.bodies = {self.base: self.bodies[self.base]}
        is_image = "dmask" in self.prober.encoding.fields
        waves = [WAVE64] if len(self.prober.disassemblers) > 1 and not is_image else []
        assigned = union([*self.prober.encoding.fields.values(), WAVE64])
        for bit in [*self._free_bits(), *(wave.mask for wave in waves)]:
            if bit & assigned:
                self._add(self.base ^ bit & ~frozen)
        fields = [*self.prober.free_fields(), *self._others, *waves]
        for field in fields:
            for value in range(1 << field.bits) if field.bits <= 4 else ():
                self._add(field.put(self.base, value) & ~frozen | self.base & frozen)
        stuck = self.constant_bits() | frozen
        generator = random.Random(0)
        word = self.base
        is_memory = any(name in self.prober.encoding.fields for name in ("soffset", "saddr", "dmask"))
        for step in range(_MUTATIONS * (4 if is_memory else 2 if len(fields) > 8 else 1)):
            mutated = word
            for field in generator.sample(fields, generator.randint(min(1, len(fields)), len(fields))):
                mutated = field.put(mutated, _value(field, generator))
            # Now and then, try the bits that no single flip could change.
            kept = stuck if step % 5 else frozen
            mutated = mutated & ~kept | self.base & kept
            word = mutated if self._add(mutated) else word

    def body(self, word: int, literal_size: int = 0) -> str | None:
        """LLVM's text for `word`, if that is still this instruction."""
        found, own = self.prober.read(word), self.reading
        if found and (found.mnemonic, found.suffix) == (own.mnemonic, own.suffix):
            return (
                found.body if found.size == max(own.size, self.prober.encoding.size + literal_size) else None
            )
        return None

    def constant_bits(self) -> int:
        """The bits that no valid sample changes."""
        constant = self._free
        for word in self.bodies:
            constant &= ~(word ^ self.base)
        unassigned = (
            bit for bit in self._free_bits() if not bit & union(self.prober.encoding.fields.values())
        )
        constant -= sum(bit for bit in unassigned if self.body(self.base ^ bit) is not None)
        return constant

    def _free_bits(self) -> Iterator[int]:
        return (1 << position for position in range(self._free.bit_length()) if self._free >> position & 1)

    def _add(self, word: int) -> bool:
        if (body := self.body(word)) is not None:
            self.bodies[word] = body
        return body is not None


def _value(field: Field, generator: random.Random) -> int:
    """Sources avoid floats and literals, which are told apart later."""
    if field.values:
        return generator.choice(field.values)
    if field.bits > 1 and generator.random() < 0.15:
        return 0
    if field.name == "dmask" and generator.random() < 0.6:  # All that atomics and gathers take.
        return generator.choice((1, 1, 3, 15))
    if field.name in ("saddr", "soffset", "vaddr2", "vaddr3") and generator.random() < 0.5:
        return generator.choice(_ABSENT)
    if SOURCE.fullmatch(field.name):
        vector = 256 + 2 * generator.randrange(112) if field.bits > 8 else 106
        return generator.choice((vector, vector, 4 * generator.randrange(24), generator.randrange(128, 209)))
    if REGISTER.fullmatch(field.name) and field.bits in (7, 8, 9):
        return 2 * generator.randrange(48 if field.bits != 8 else 104)
    return generator.getrandbits(field.bits)
