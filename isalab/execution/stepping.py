"""A snippet after any number of steps, for going forwards and backwards through it."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from isalab.catalog.lookup import TargetLike, find_target
from isalab.errors import IsalabError, IsalabWarning, choice
from isalab.execution.showing import as_texts
from isalab.execution.steps import runnable_target
from isalab.execution.values import value_type
from isalab.execution.waves import Wave
from isalab.kernels.program import Program
from isalab.machine_code.instruction import Instruction
from isalab.numerics.arrays import Array
from isalab.throughput.sizes import whole_number

MOST_STEPS = 5000
BUFFER_WORDS = 1024
TYPES = ("auto", "hex", "u32", "i32", "f32", "2xf16", "2xbf16", "2xi16", "4xfp8", "4xu8")
_CHECKPOINT, _RECENT = 50, 4  # Steps between the copies that are kept, and how many others are.
_SHOWN_AS_WRITTEN = ("f32", "i32", "f16", "bf16", "i16")
_DATA = ("data", "data0", "vsrc", "vdata")


def step_through(
    text: str, target: TargetLike, steps: int | None = None, *, wave: int | None = None
) -> "Moment":
    r"""A snippet's registers after some steps, as the playground shows them.

    v0 starts as the lane's number. s[0:1] points to an input of the words 0 to 1023, and s[2:3] to an
    output of zeros.

    Args:
        text: Assembly.
        target: A target or a device.
        steps: How many instructions to run. The default runs to the end, or to 5,000 steps.
        wave: 32 or 64, where the target has both.

    Returns:
        An object with the `.wave`, the `.steps` taken, the next `.line`, and `.registers()`.
        `.stopped` has the error that ended it early, or None.

    Example:
        >>> moment = isalab.step_through("v_add_u32 v1, 10, v0\nv_mov_b32 v1, 0", "gfx942", steps=1)
        >>> moment.line, moment.wave.v[1, :3]
        (2, array([10, 11, 12], dtype=uint32))
    """
    if not isinstance(text, str):
        raise IsalabError(f"Expected assembly text, not {type(text).__name__}.")
    name = runnable_target(target)
    moment = replay(text, name, find_target(name).wave_size(wave)).at(steps)
    return replace(moment, wave=moment.wave.copy())  # The replay keeps its own.


@dataclass(frozen=True, eq=False)
class Moment:
    """`before` is the wave one step earlier, and `last` the instruction between them."""

    wave: Wave
    before: Wave
    steps: int
    last: Instruction | None
    types: dict[str, str]  # By register or memory: what was last written there.
    stopped: str | None = None

    @property
    def line(self) -> int | None:
        return self.wave.line

    @cached_property
    def program(self) -> Program:
        return self.wave._loaded().code.program

    @property
    def next(self) -> Instruction | None:
        scheduler = self.wave._loaded()
        return None if self.wave.has_ended else scheduler.code.instruction(int(scheduler.addresses[0]))

    def names(self, banks: str) -> list[str]:
        """The registers of these banks that the code names, that hold a pointer or that are not zero."""
        used = {name for each in set(self.program.instructions) if each for name in each.reads | each.writes}
        used |= {"s0", "s1", "s2", "s3"}
        found = []
        for bank in banks:
            rows = getattr(self.wave, bank)
            is_set = (rows != 0).reshape(len(rows), -1).any(axis=1).tolist() if len(rows) else []
            found += [f"{bank}{index}" for index, own in enumerate(is_set) if own or f"{bank}{index}" in used]
        return found

    def texts(self, name: str, words: Array, show: str) -> tuple[str, list[str]]:
        """The type that a register's or a memory's words are shown in, and their texts."""
        kind = self.types.get(name) if show == "auto" else show
        kind = kind or ("u32" if words.max(initial=0) < 1 << 24 else "hex")
        return kind, _texts(words.tobytes(), kind, self.wave.target)

    def registers(self, show: str = "auto") -> pd.DataFrame:
        """The vector registers that the code uses, as text.

        Args:
            show: The type to read them as: `"hex"`, `"u32"`, `"i32"`, `"f32"`, `"2xf16"`, `"2xbf16"`,
                `"2xi16"`, `"4xfp8"` or `"4xu8"`. `"auto"` takes the type that last wrote each one.

        Returns:
            A row per lane: whether it is `active`, and a column for each register.

        Example:
            >>> isalab.step_through("v_add_f32 v1, 0.5, 1.0", "gfx942").registers().head(2)
                  active v0   v1
            lane
            0       True  0  1.5
            1       True  1  1.5
        """
        show, lanes = choice("type", show, TYPES), range(self.wave.size)
        columns = {name: self.texts(name, words_of(self.wave, name), show)[1] for name in self.names("va")}
        frame = pd.DataFrame(columns, index=pd.Index(lanes, name="lane"), dtype="string")
        frame.insert(0, "active", [bool(self.wave.exec >> lane & 1) for lane in lanes])
        return frame

    def __repr__(self) -> str:
        return f"After {self.steps:,} steps. {self.stopped or ''}\n{self.wave!r}"


@lru_cache(maxsize=256)
def _texts(words: bytes, kind: str, target: str) -> list[str]:
    """Most registers are the same from one step to the next."""
    return as_texts(np.frombuffer(words, np.uint32)[None], value_type(kind.replace("hex", "b32"), target))


def words_of(wave: Wave, name: str) -> Array:
    """A register such as "v3", or "lds", "input" or "output"."""
    if name in ("input", "output"):
        return list(wave.buffers.values())[name == "output"]
    return wave.lds.view(np.uint32) if name == "lds" else np.atleast_1d(getattr(wave, name[0])[int(name[1:])])


class Replay:
    """Keeps a copy every few steps, so that any step is a short run away."""

    def __init__(self, text: str, target: str, size: int) -> None:
        wave = Wave(target, size)
        wave.v[0] = np.arange(size)
        wave.buffer(np.arange(BUFFER_WORDS, dtype=np.uint32), sgpr=0)
        wave.buffer(np.zeros(BUFFER_WORDS, np.uint32), sgpr=2)
        wave.load(text)
        self._kept = {0: Moment(wave, wave, 0, None, {f"s{index}": "hex" for index in range(4)})}
        self._end: Moment | None = None
        self._recent: dict[int, Moment] = {}
        self.program = self._kept[0].program

    def at(self, steps: int | None) -> Moment:
        wanted = MOST_STEPS if steps is None else min(whole_number("steps", steps, 0), MOST_STEPS)
        if self._end and self._end.steps <= wanted:
            return self._end
        return self._recent.get(wanted) or self._advanced(self._nearest(wanted), wanted, 0, ())

    def run(self, steps: int, breakpoints: Collection[int]) -> Moment:
        """From `steps` to the next of these lines, or to the end."""
        return self._advanced(self._nearest(steps), MOST_STEPS, steps, breakpoints)

    def _nearest(self, steps: int) -> Moment:
        known = self._kept | self._recent
        return known[max(count for count in known if count <= steps)]

    def _advanced(self, moment: Moment, wanted: int, after: int, breakpoints: Collection[int]) -> Moment:
        now = replace(moment, wave=moment.wave.copy(), types=dict(moment.types))
        wave, steps, last, stopped, types = now.wave, now.steps, now.last, None, now.types
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", IsalabWarning)  # They are among the wave's findings.
            while not wave.has_ended and steps < wanted and not (steps > after and wave.line in breakpoints):
                coming = now.next
                try:
                    wave.step()
                except IsalabError as error:
                    stopped = str(error)
                    break
                steps, last = steps + 1, coming
                types.update(_written_types(coming, types) if coming else ())
                if steps % _CHECKPOINT == 0 and steps not in self._kept:
                    self._kept[steps] = Moment(wave.copy(), wave, steps, last, dict(types))
            if steps == MOST_STEPS and not wave.has_ended:
                stopped = f"Stopped at the limit of {MOST_STEPS:,} steps. Is the loop endless?"
            found = Moment(wave, self._wave_at(max(steps - 1, 0)), steps, last, types, stopped)
        if stopped or wave.has_ended:
            self._end = found
        self._recent = dict([*self._recent.items()][1 - _RECENT :]) | {steps: found}
        return found

    def _wave_at(self, steps: int) -> Wave:
        start = self._nearest(steps)
        wave = start.wave.copy()
        for _ in range(steps - start.steps):
            wave.step()
        return wave


@lru_cache(maxsize=3)
def replay(text: str, target: str, size: int) -> Replay:
    return Replay(text, target, size)


def _written_types(instruction: Instruction, known: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Empty where the instruction does not say. A copy keeps its source's type."""
    is_copy = instruction.mnemonic.startswith(("v_mov_b32", "v_accvgpr", "v_cndmask", "v_read", "ds_bperm"))
    sources = [name for each in instruction.operands[1:] if each.is_read for name in each.names]
    copied = (
        next(filter(None, (known.get(name) for name in sources if name[0] in "va")), "") if is_copy else ""
    )
    if (memory := instruction.memory) and memory.space == "lds":
        copied = known.get("lds", "")
    for operand in instruction.operands:
        element = operand.type.lstrip("v0123456789")
        kind = "hex" if element.endswith("64") else element if element in _SHOWN_AS_WRITTEN else copied
        if operand.is_written:
            yield from (
                (
                    name,
                    f"2x{kind}" if element != operand.type and "16" in element and kind == element else kind,
                )
                for name in operand.names
            )
    if memory and memory.access != "load":
        data = (
            known.get(name) for each in instruction.operands if each.field in _DATA for name in each.names
        )
        yield "lds" if memory.space == "lds" else "output", next(filter(None, data), "")
