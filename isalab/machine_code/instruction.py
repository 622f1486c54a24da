"""One instruction, whether it came as text or as bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from isalab.catalog.targets import all_targets
from isalab.machine_code.assembler.advice import assembly_error
from isalab.machine_code.assembler.lines import line_assembler
from isalab.machine_code.assembler.matching import Mismatch
from isalab.machine_code.bitfields import WAVE64
from isalab.machine_code.classifier import MOST_DWORDS, NO_FORM
from isalab.machine_code.codecs.base import Refusal
from isalab.machine_code.codecs.constants import signed
from isalab.machine_code.codecs.control_words import DependencyCounters
from isalab.machine_code.codecs.modifiers import Pair
from isalab.machine_code.codecs.numbers import Branch
from isalab.machine_code.counters import spellings
from isalab.machine_code.editing import edited_text
from isalab.machine_code.effects import Memory, effects_of, memory_of
from isalab.machine_code.forms import Form
from isalab.machine_code.isa import Isa
from isalab.machine_code.operands import Operand, operands_of
from isalab.machine_code.scan import distinct, scan
from isalab.machine_code.stored import isa_targets
from isalab.machine_code.stored_descriptions import group_of
from isalab.machine_code.vgpr_msb import msb_shifts, msb_states

LONGEST = 4 * (MOST_DWORDS + 2)


@dataclass(frozen=True, eq=False)
class Instruction:
    """A form with its operands and modifiers. It knows what it reads and writes, and where control goes."""

    isa: Isa
    form: Form
    code: bytes
    wave: int
    vgpr_msbs: int = 0  # What gfx1250's s_set_vgpr_msb has set. It moves the registers, and not the text.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instruction) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self.code)

    def __repr__(self) -> str:
        return f"<{self.target}: {self.text}>"

    def __str__(self) -> str:
        return self.text

    @property
    def _identity(self) -> tuple[object, ...]:
        return self.code, self.target, self.wave, self.vgpr_msbs, self.form.codecs

    @property
    def target(self) -> str:
        return self.isa.target or self.isa.name

    @property
    def mnemonic(self) -> str:
        """Without a suffix such as `_e64`. A dual instruction gives its first."""
        return self.form.mnemonic

    @property
    def encoding(self) -> str:
        return self.form.encoding.name

    @property
    def size(self) -> int:
        return len(self.code)

    @cached_property
    def word(self) -> int:
        return WAVE64.put(int.from_bytes(self.code, "little"), self.wave == 64)

    @cached_property
    def text(self) -> str:
        return self.form.text(self.word)

    @cached_property
    def group(self) -> str | None:
        return group_of(self.mnemonic, self.encoding)

    def field(self, name: str, default: int = 0) -> int:
        """The bits of one of the fields that `encodings()` lists."""
        found = self.form.encoding.fields.get(name)
        return found.of(self.word) if found else default

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        if self.form.second:
            return tuple(operand for half in self.operations for operand in half.operands)
        shifts = msb_shifts(self.form, self.vgpr_msbs) if self.vgpr_msbs else {}
        return tuple(operands_of(isa_targets()[self.target]["set"], self.form, self.word, shifts))

    def operand(self, field: str) -> Operand | None:
        return next((operand for operand in self.operands if operand.field == field), None)

    @cached_property
    def modifiers(self) -> Mapping[str, object]:
        """Those that the text shows, by name: `{"offset": 16, "glc": 1, "op_sel": (0, 1)}`."""
        shown = ((codec, codec.text(self.word)) for codec in self.form.codecs if codec.keywords)
        return {text.partition(":")[0]: codec.value(self.word) for codec, text in shown if text}

    @cached_property
    def operations(self) -> tuple["Instruction", ...]:
        """The two halves of a dual instruction, or else itself."""
        return tuple(replace(self, form=half) for half in _halves(self.form)) if self.form.second else (self,)

    @cached_property
    def reads(self) -> frozenset[str]:
        """32-bit registers by name, with those that no operand shows. A partial write is also a read."""
        hidden = [*self.form.reads, *effects_of(self.encoding, self.mnemonic).reads.split()]
        if (memory := self.memory) and (
            memory.space == "gds" or (memory.to_lds and "th" not in self.form.encoding.fields)
        ):
            hidden.append("m0")
        return self._names(hidden, [operand for operand in self.operands if operand.is_read])

    @cached_property
    def writes(self) -> frozenset[str]:
        return self._names([*self.form.writes], [operand for operand in self.operands if operand.is_written])

    def _names(self, hidden: list[str], operands: list[Operand]) -> frozenset[str]:
        names = {name for operand in operands for name in operand.names}
        # A scalar operation on EXEC has its own width, whatever the wave's.
        is_wide = self.mnemonic.endswith("_b64") if "exec_b" in self.mnemonic else self.wave == 64
        for name in hidden:
            names.update((f"{name}_lo", f"{name}_hi")[: 1 + is_wide] if name in ("vcc", "exec") else (name,))
        return frozenset(names)

    @cached_property
    def flow(self) -> str:
        """One of next, jump, branch (which may also go on), call, indirect and end."""
        return effects_of(self.encoding, self.mnemonic).flow

    @cached_property
    def displacement(self) -> int | None:
        """Bytes from the next instruction to the target, where the instruction holds one."""
        is_relative = any(isinstance(codec, Branch) for codec in self.form.codecs)
        return 4 * signed(self.field("simm16"), 16) if is_relative else None

    @cached_property
    def memory(self) -> Memory | None:
        return memory_of(self.form, self.word, all_targets()[self.target].architecture.name)

    @cached_property
    def waits(self) -> Mapping[str, int]:
        """The most that each counter may hold for the wave to go on."""
        if not self.mnemonic.startswith("s_wait"):
            return {}
        if isinstance(codec := next(iter(self.form.codecs), None), DependencyCounters):
            return {name.removeprefix("depctr_"): limit for name, limit in codec.limits(self.word).items()}
        counters = spellings(all_targets()[self.target].architecture.name)
        if self.mnemonic == "s_wait_idle":
            return {counter.name: 0 for counter in counters}
        own = (counter for counter in counters if counter.instruction == self.mnemonic)
        return {
            counter.name: limit for counter in own if (limit := counter.bits.of(self.word)) < counter.most
        }

    @cached_property
    def problem(self) -> Refusal | None:
        """Why no assembler would write it, with the `rule` and a `message`. None if it is legal."""
        try:
            line_assembler(self.isa, self.word & WAVE64.mask).match(self.text)
        except Mismatch as mismatch:
            return mismatch.refusal
        return None

    def replace(self, **changes: object) -> "Instruction":
        """Gives the instruction with some parts changed, in the shortest encoding that takes them.

        Args:
            changes: An operand by its field, a modifier by its name, or `mnemonic`. `False` or `None` takes a
                modifier away.

        Example:
            >>> add = isalab.instruction("v_add_f32 v1, s2, v3", "gfx942")
            >>> add.replace(src0=4.0, clamp=True)
            <gfx942: v_add_f32_e64 v1, 4.0, v3 clamp>
        """
        lines = line_assembler(self.isa, self.word & WAVE64.mask)
        text = edited_text(self.form, self.word, changes)
        try:
            form, code, _ = lines.match(text)
        except Mismatch as mismatch:
            raise assembly_error(lines, text, mismatch) from None
        # As decoded, so that it equals the same instruction from any other source.
        read = from_bytes(code, self.isa, self.wave)
        return replace(self, form=read.form if read else form, code=code)


@cache
def _halves(form: Form) -> tuple[Form, Form]:
    split = next(index for index, codec in enumerate(form.codecs) if isinstance(codec, Pair))
    # A short dual instruction does not show the VCC that its v_dual_cndmask_b32 reads.
    first, second = (
        replace(
            form,
            mnemonic=mnemonic,
            second=None,
            codecs=codecs,
            reads=tuple(name for name in form.reads if name != "vcc" or "cndmask" in mnemonic),
            whole=form,
        )
        for mnemonic, codecs in (
            (form.mnemonic, form.codecs[:split]),
            (str(form.second), form.codecs[split + 1 :]),
        )
    )
    return first, second


@lru_cache(maxsize=4096)
def from_bytes(data: bytes, isa: Isa, wave: int) -> Instruction | None:
    """The one that `data` starts with."""
    found = scan(data[:LONGEST], isa)
    if not len(found.forms) or found.forms[0] == NO_FORM:
        return None
    return Instruction(isa, isa.forms[found.forms[0]], data[: 4 * int(found.sizes[0])], wave)


def decoded(data: bytes, isa: Isa, wave: int) -> tuple[list[int], list[Instruction | None]]:
    """The offsets and the instructions, with None for an invalid dword. Equal ones are one object."""
    found = scan(data, isa)
    states = msb_states(found, isa)
    examples, numbers = distinct(found, states)
    columns = (found.starts, found.sizes, found.forms, 0 * found.forms if states is None else states)
    made = [
        None
        if form == NO_FORM
        else Instruction(isa, isa.forms[form], data[4 * start : 4 * (start + size)], wave, state)
        for start, size, form, state in zip(*(column[examples].tolist() for column in columns), strict=True)
    ]
    return (4 * found.starts).tolist(), [made[number] for number in numbers.tolist()]
