"""What an instruction does."""

import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

import pandas as pd

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.execution.alu import meaning_of
from isalab.execution.describing.bit_maps import BitMap, bit_map
from isalab.execution.describing.examples import (
    Trial,
    Value,
    arithmetic_trial,
    lane_trial,
    matrix_trial,
    selector_lines,
)
from isalab.execution.describing.memory_examples import MemoryTrial
from isalab.execution.describing.samples import sample_instruction
from isalab.execution.lane_maps import lane_map
from isalab.execution.lanes import MOVERS
from isalab.execution.matrices import is_matrix
from isalab.execution.steps import is_modelled, runnable_target
from isalab.execution.transfers import is_transfer
from isalab.frames import build_frame
from isalab.machine_code.assembling import instruction as read_instruction
from isalab.machine_code.assembling import is_assembly
from isalab.machine_code.bundled import find_isa
from isalab.machine_code.instruction import Instruction
from isalab.markup import page
from isalab.summaries import meaning, modifiers

# Those that stand in for a missing target, and that run the example for a target that cannot.
_USUAL_TARGETS = ("gfx950", "gfx1201", "gfx942", "gfx1100", "gfx1030", "gfx90a", "gfx908", "gfx1010")
_OTHER_TARGETS = ("gfx1250", "gfx906", "gfx900")


def describe(instruction: str | bytes | Instruction, target: TargetLike | None = None) -> "Description":
    """What an instruction does, in words and in a computed example.

    In a notebook it also draws the lanes or bits that move. The words are model-written.

    Args:
        instruction: A mnemonic, a line of assembly, machine code, the result of `isalab.instruction`, or a
            modifier such as `"row_shr"`.
        target: A target or a device. The default is a recent target that has the instruction.

    Returns:
        An object with a `.summary`, an `.operation` in pseudocode, and the meanings of its `.modifiers`.
        `.example` has the operands before and after a run, and `.note` says how that was set up.
        `.lanes` is as `lane_map` gives it, or None.

    Example:
        >>> about = isalab.describe("v_lshl_or_b32", "gfx942")
        >>> about.summary
        'Shifts a value left and ORs another into it.'
        >>> about.operation
        'd = (a << b) | c'
    """
    if isinstance(instruction, Instruction):
        return Description(instruction)
    if not isinstance(instruction, str | bytes) or not instruction.strip():
        raise IsalabError("Give a mnemonic or a line of assembly, such as v_perm_b32.")
    errors = []
    for name in [target] if target is not None else (*_USUAL_TARGETS, *_OTHER_TARGETS):
        try:
            return _described(instruction, name)
        except IsalabError as error:
            errors.append(error)
    if target is not None and (others := _targets_with(instruction)):
        raise IsalabError(
            f"{find_isa(target).name} has no {str(instruction).strip()}. It is on {', '.join(others)}."
        )
    raise errors[0]


def _word(given: str | bytes) -> str | None:
    return given.strip().lower() if isinstance(given, str) and re.fullmatch(r"\s*\w+\s*", given) else None


def _described(given: str | bytes, target: TargetLike) -> "Description":
    isa, word = find_isa(target), _word(given)
    if word in modifiers():
        return Description(read_instruction(modifiers()[word].example, isa), modifier=word)
    if word and not re.fullmatch(r"(0x)?([0-9a-f]{8})+", word):
        found = sample_instruction(word, isa, max(isa.wave_sizes) if "lane64" in word else isa.wave_sizes[0])
        return Description(found, half=next((own for own in found.operations if own.mnemonic == word), None))
    try:
        return Description(read_instruction(given, isa))
    except IsalabError as error:
        if len(isa.wave_sizes) > 1 and is_assembly(given):  # Its masks may be those of a wave of 64.
            with suppress(IsalabError):
                return Description(read_instruction(given, isa, wave=64))
        raise error from None


def _targets_with(given: str | bytes) -> list[str]:
    found = []
    for name in (*_USUAL_TARGETS, *_OTHER_TARGETS) if (word := _word(given)) else ():
        with suppress(IsalabError):
            if word in modifiers() or word in find_isa(name).by_mnemonic:
                found.append(_described(given, name).target)
    return sorted(found, key=lambda name: (len(name), name))


class Description:
    """`.summary` and `.operation` are model-written. `.example` and the pictures come from running it."""

    def __init__(
        self, instruction: Instruction, modifier: str | None = None, half: Instruction | None = None
    ) -> None:
        self.instruction, self.target = instruction, instruction.target
        parts = [half] if half else instruction.operations
        meanings = [found for part in parts if (found := meaning(part.mnemonic))]
        self.name = modifier or " :: ".join(part.mnemonic for part in parts)
        self.summary = (
            modifiers()[modifier].summary if modifier else " ".join(own.summary for own in meanings)
        )
        self.operation = " :: ".join(own.operation for own in meanings)
        self.modifiers = {
            name: modifiers()[name].summary
            for name in instruction.modifiers
            if name in modifiers() and name != modifier and _says_something(instruction, name)
        }

    @property
    def example(self) -> pd.DataFrame:
        """A row for each operand `before` and `after`, and a column for each lane shown. It may be empty."""
        values = self._outcome[0]
        lanes = max((len(value.values) for value in values), default=1)
        columns = [f"lane {lane}" for lane in range(lanes)] if lanes > 1 else ["value"]
        rows = [own._asdict() | dict(zip(columns, own.values, strict=False)) for own in values]
        return build_frame(rows, dict.fromkeys(("when", "name", "operand", "type", *columns), "string"))

    @property
    def note(self) -> str:
        """How the example was set up, or why there is none."""
        return self._outcome[1]

    @cached_property
    def lanes(self) -> pd.DataFrame | None:
        """As `lane_map` gives it, with the example's selectors. None if no value changes its lane."""
        with suppress(IsalabError):
            if run := self._runnable:
                setup = selector_lines(run) if run.mnemonic in MOVERS else ""
                found = lane_map(setup + run.text, run.target, wave=run.wave)
                return None if found.empty else found
        return None

    @cached_property
    def _bits(self) -> BitMap | None:
        return bit_map(self._runnable) if self._runnable and self._outcome[0] else None

    @cached_property
    def _runnable(self) -> Instruction | None:
        """The same line on a target whose code isalab runs."""
        with suppress(IsalabError):
            runnable_target(self.target)
            return self.instruction
        for target in ("gfx1201", "gfx950") if self.target == "gfx1250" else ("gfx908",):
            with suppress(IsalabError):
                return read_instruction(self.instruction.text, target, wave=self.instruction.wave)
        return None

    @cached_property
    def _outcome(self) -> tuple[list[Value], str]:
        name, run = self.instruction.mnemonic, self._runnable
        if not is_modelled(name):
            return [], "There is no example: isalab does not run this instruction."
        if not (build := _trial_for(name)):
            return [], ""
        if not run:
            return [], f"There is no example: isalab does not run code for {self.target}."
        try:
            trial = build(run)
            values, notes = trial.run(), [trial.note]
        except IsalabError as error:
            return [], f"There is no example. {error}"
        if (definition := meaning_of(name)) and definition.is_approximate:
            notes.append("The hardware's last bits may differ.")
        if run.target != self.target:
            notes.append(f"It was run as {run.target} does it, since isalab runs no code for {self.target}.")
        return values, " ".join(filter(None, notes))

    def _truth_table(self) -> list[int]:
        table = self.instruction.modifiers.get("bitop3", 0)
        is_table = self.instruction.mnemonic.startswith("v_bitop3") and isinstance(table, int)
        return [int(str(table)) >> row & 1 for row in range(8)] if is_table else []

    def parts(self) -> dict[str, object]:
        """For isalab's own use: what its template needs."""
        return {"about": self, "values": self._outcome[0], "bits": self._bits, "truths": self._truth_table()}

    def _repr_html_(self) -> str:
        return page("description", **self.parts())

    def __repr__(self) -> str:
        lines = [
            f"{self.name} on {self.target}",
            *textwrap.wrap(self.summary, 100),
            "",
            f"    {self.instruction}",
        ]
        lines += [f"    {self.operation}", *(f"{name}: {text}" for name, text in self.modifiers.items())]
        if not self.example.empty:
            lines += ["", self.example.fillna("").to_string(index=False)]
        lines += ["", *textwrap.wrap(self.note, 100)]
        if self.lanes is not None and self.lanes["lane"].is_unique and len(self.lanes) > 1:
            sources = ("-" if pd.isna(lane) else str(lane) for lane in self.lanes["source_lane"])
            lines += textwrap.wrap(f"Each lane's source: {' '.join(sources)}", 100)
        return "\n".join([*lines, "The summary and the operation are model-written."])


def _says_something(instruction: Instruction, modifier: str) -> bool:
    """Listings show DPP's masks even when they are full. Matrix instructions give some fields other uses."""
    if modifier in ("row_mask", "bank_mask"):
        return instruction.field(modifier) != 0xF
    if modifier in ("op_sel_hi", "neg_lo", "neg_hi"):
        return instruction.mnemonic.startswith("v_pk_")
    return not is_matrix(instruction.mnemonic) and not (
        modifier == "op_sel" and "lane" in instruction.mnemonic
    )


def _trial_for(mnemonic: str) -> Callable[[Instruction], Trial] | None:
    if mnemonic in MOVERS:
        return lane_trial
    if is_matrix(mnemonic):
        return matrix_trial
    if is_transfer(mnemonic):
        return None if mnemonic.startswith("scratch") else MemoryTrial
    return arithmetic_trial if meaning_of(mnemonic) else None
