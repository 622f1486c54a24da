"""Runs a student's assembly on one input, and keeps what each step did."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import isalab
from isalab.errors import IsalabError, IsalabWarning
from isalab.numerics.arrays import Array

if TYPE_CHECKING:  # The first lessons need no emulator, and do not load it.
    from isalab.execution.waves import Wave
    from isalab.machine_code.instruction import Instruction

TARGET, LANES = "gfx942", 64
LANE = np.arange(LANES)
_FLAGS = ("vcc_lo", "vcc_hi", "scc")


@dataclass(frozen=True)
class Trial:
    """One input, and what has to come of it.

    A place is a register such as "v1" or "s0", or a pair such as "s[0:1]" that points to an array.
    `v0` is the lane's number. All that is not `given` starts as noise, as on a GPU.
    """

    given: Mapping[str, Any]
    result: str
    right: Array
    slips: Mapping[str, Array] = field(default_factory=dict)  # A usual mistake's words, and its result.
    explain: Callable[["Attempt", int], str] | None = None  # For any other mistake, at the first wrong index.
    active: Array = field(default_factory=lambda: np.ones(LANES, bool))
    most_steps: int = 2000


class Step(NamedTuple):
    instruction: "Instruction"
    line: int
    active: Array  # Before it ran.
    addresses: Array | None  # By lane, for the LDS and for global memory.
    result: Array | None  # After it ran, if it wrote the trial's register.


class Attempt:
    """A run to the end, or to the fault or the limit that stopped it."""

    def __init__(self, text: str, trial: Trial) -> None:
        self.text, self.trial, self.wave = text, trial, _noisy_wave()
        self.steps: list[Step] = []
        self.fault = ""
        self._pointers: dict[str, int] = {}
        for place, value in {"v0": LANE, **trial.given}.items():
            self._set(place, np.array(value))
        self.wave.exec = sum(1 << int(lane) for lane in LANE[trial.active])
        self.start, self._old_lds = self.found, self.wave.lds.copy()
        self.wave.load(text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", IsalabWarning)  # They are among the wave's findings.
            try:
                while not self.wave.has_ended and len(self.steps) < trial.most_steps:
                    self._step()
            except IsalabError as error:
                self.fault = self.reworded(str(error))

    @property
    def found(self) -> Array:
        """What the trial's result holds now, flat and in the type of the right one."""
        place = self.trial.result
        words = self.wave.buffers[self._pointers[place]] if self.is_stored else self._register(place)
        return words.ravel().view(self.trial.right.dtype).copy()

    @property
    def is_stored(self) -> bool:
        return self.trial.result in self._pointers

    @property
    def active(self) -> Array:
        return np.unpackbits(np.array([self.wave.exec], "<u8").view(np.uint8), bitorder="little").view(bool)

    @property
    def lds_bytes(self) -> int:
        """Up to the last word that changed."""
        changed = np.flatnonzero(self.wave.lds.view(np.uint32) != self._old_lds.view(np.uint32))
        return 4 * (int(changed.max(initial=-1)) + 1)

    def inputs(self, lane: int, now: bool = False) -> str:
        """A lane's given registers, as they started or as they are now."""
        given = {name: value for name, value in self.trial.given.items() if name not in self._pointers}
        values = {name: self._register(name) if now else value for name, value in given.items()}
        return ", ".join(f"`{name}` = {np.broadcast_to(own, LANES)[lane]!s}" for name, own in values.items())

    def reworded(self, message: str) -> str:
        """One of the emulator's, for a student who knows of one wave, and of arrays by their registers."""
        for number, place in enumerate(self._pointers):
            message = message.replace(f"is buffer {number},", f"is the one in `{place}`,")
        return re.sub(r"In workgroup 0, (wave 0, )?lane", "Lane", message)

    def accesses(self, space: str, *kinds: str) -> list[Step]:
        """The steps that load from or store to "lds" or "global"."""
        memories = ((step, step.instruction.memory) for step in self.steps)
        return [step for step, own in memories if own and own.space == space and own.access in kinds]

    def last_store(self, index: int) -> tuple[Step, int] | None:
        """The step and the lane that last stored this word of the result."""
        address = self._pointers[self.trial.result] + 4 * index
        for step in reversed(self.accesses("global", "store")):
            width = 4 * len(step.instruction.operands[1].names)
            if step.addresses is not None:
                hit = step.active & (step.addresses <= address) & (address < step.addresses + width)
                if hit.any():
                    return step, int(LANE[hit][-1])
        return None

    def first_unset(self) -> tuple[Step, str] | None:
        """The first step that reads a register which still holds noise, and that register."""
        known = {"v0", "exec_lo", "exec_hi", *self.trial.given}
        known |= {f"s{number}" for place in self._pointers for number in re.findall(r"\d+", place)}
        for step in self.steps:
            own = step.instruction
            # A DPP instruction reads its destination only to keep it in some lanes.
            kept = own.writes - {name for each in own.operands[1:] for name in each.names}
            unset = own.reads - known - (kept if "row_mask" in own.modifiers else set())
            if noisy := sorted(name for name in unset if name in _FLAGS or re.fullmatch(r"[vas]\d+", name)):
                return step, noisy[0].removesuffix("_hi").removesuffix("_lo")
            known |= own.writes
        return None

    def _set(self, place: str, value: Array) -> None:
        if place.startswith("s["):
            self._pointers[place] = self.wave.buffer(value, sgpr=int(place[2:].partition(":")[0]))
        else:
            self._register(place)[:] = value.view(np.uint32) if value.dtype == np.float32 else value

    def _register(self, name: str) -> Array:
        """Its words in the wave: one for each lane, or one in all."""
        bank: Array = getattr(self.wave, name[0])
        return bank[int(name[1:]) :][:1].reshape(-1)

    def _step(self) -> None:
        scheduler = self.wave._loaded()
        coming = scheduler.code.instruction(int(scheduler.addresses[0]))
        if coming:  # It is noted first, so that a step that faults is there too.
            self.steps.append(Step(coming, self.wave.line or 0, self.active, self._addresses(coming), None))
        self.wave.step()
        if coming and self.trial.result in coming.writes:
            self.steps[-1] = self.steps[-1]._replace(result=self.found)

    def _addresses(self, instruction: "Instruction") -> Array | None:
        if not instruction.memory or not instruction.operand("addr"):
            return None
        addresses = np.full(LANES, instruction.modifiers.get("offset", 0), np.int64)
        for operand in filter(None, map(instruction.operand, ("addr", "saddr"))):
            for word, name in enumerate(name for name in operand.names if name[1:].isdecimal()):
                addresses += self._register(name).astype(np.int64) << 32 * word
        return addresses


def _noisy_wave() -> "Wave":
    wave, random = isalab.wave(TARGET), np.random.default_rng(0)
    for words in (wave.v, wave.a, wave.s, wave.lds.view(np.uint32)):
        words[:] = random.integers(1 << 28, 1 << 30, words.shape, np.uint32)
    wave.vcc = int(random.integers(1 << 63))
    return wave
