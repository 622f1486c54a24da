"""One wave to play with."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from isalab.catalog.lookup import TargetLike, find_target
from isalab.errors import IsalabError
from isalab.execution.arguments import checked_array
from isalab.execution.code import Code, runnable_program
from isalab.execution.launch import SNIPPET_DESCRIPTOR, initial_mode
from isalab.execution.memory import Buffer, Memory, as_bytes
from isalab.execution.records import Records
from isalab.execution.results import findings_frame
from isalab.execution.running import checked_limit, most_lds_bytes, warn_of_findings
from isalab.execution.scheduler import TIME_LIMIT, Scheduler
from isalab.execution.state import FIRST_AGPR, ROWS, SGPRS, Cohort, Waves, generation
from isalab.execution.steps import runnable_target
from isalab.numerics.arrays import Array
from isalab.words import counted

_SCRATCH_BYTES = 1024


def wave(target: TargetLike, size: int | None = None) -> "Wave":
    """One wave to run assembly on, with every lane active and every register zero.

    Args:
        target: A target or a device, from gfx908 to gfx950 or from gfx1010 to gfx1201.
        size: 32 or 64 lanes, where the target has both.

    Returns:
        A wave. `.v[register, lane]`, `.a`, `.s` and `.lds` are arrays to read and change. `.exec`, `.vcc`,
        `.scc`, `.m0` and `.mode` are ints. `.execute` runs assembly. `.load`, `.step` and `.resume` go
        through it in steps, and `.line` says where the wave stands.

    Example:
        >>> w = isalab.wave("gfx942")
        >>> w.v[0] = range(64)
        >>> w.execute("v_add_u32 v1, 10, v0").v[1, :4]
        array([10, 11, 12, 13], dtype=uint32)
    """
    return Wave(target, size)


class _Special:
    """A special register as an int. A mask has a bit for each lane."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def _words(self, wave: "Wave") -> Array:
        count = wave.size // 32 if self._name in ("exec", "vcc") else 1
        return wave._waves.scalars[ROWS[self._name] :][:count, 0, 0]

    def __get__(self, wave: "Wave", owner: type) -> int:
        return self if wave is None else int.from_bytes(self._words(wave).tobytes(), "little")

    def __set__(self, wave: "Wave", value: int) -> None:
        words = self._words(wave)
        bits = 1 if self._name == "scc" else 32 * len(words)
        if not isinstance(value, Integral) or not -(1 << bits - 1) <= int(value) < 1 << bits:
            raise IsalabError(f"{self._name} takes a whole number of {counted(bits, 'bit')}, not {value!r}.")
        words[:] = [int(value) % (1 << bits) >> 32 * index & 0xFFFF_FFFF for index in range(len(words))]


class Wave:
    """`.v`, `.a`, `.s` and `.lds` are arrays to read and change. `.view(np.float32)` shows one as floats."""

    exec, vcc, scc, m0, mode = (_Special() for _ in range(5))

    def __init__(self, target: TargetLike, size: int | None = None) -> None:
        self.target, self.size = runnable_target(target), find_target(target).wave_size(size)
        memory = Memory(1, self.size, 1, most_lds_bytes(self.target), _SCRATCH_BYTES)
        memory.attach([("the code", np.frombuffer(b"", np.uint8))])
        self._waves = Waves(1, self.size, 1, memory, Records())
        self._arrays: list[tuple[Buffer, Array]] = []
        self._scheduler: Scheduler | None = None
        self.exec, self.mode = -1, initial_mode(SNIPPET_DESCRIPTOR, generation(self.target))

    @property
    def v(self) -> Array:
        """The VGPRs as uint32, by register and lane."""
        return self._waves.vectors[:FIRST_AGPR, 0]

    @property
    def a(self) -> Array:
        """The AGPRs, of which RDNA has none."""
        return self._waves.vectors[FIRST_AGPR:, 0][: FIRST_AGPR * (generation(self.target) == 9)]

    @property
    def s(self) -> Array:
        """The SGPRs as uint32."""
        return self._waves.scalars[:SGPRS, 0, 0]

    @property
    def lds(self) -> Array:
        """The bytes of LDS."""
        span = self._waves.memory.lds_span
        return self._waves.memory.bytes[span.start : span.stop]

    @property
    def findings(self) -> pd.DataFrame:
        """What the last code did that a user may not expect, in the columns of a run's findings."""
        return findings_frame(self._loaded().code, self._waves.records)

    @property
    def line(self) -> int | None:
        """The line of the loaded text that runs next, or None at its end."""
        scheduler = self._loaded()
        return None if self.has_ended else scheduler.code.line(int(scheduler.addresses[0]))

    @property
    def has_ended(self) -> bool:
        return bool(self._loaded().has_ended[0])

    def buffer(self, array: Array, sgpr: int | None = None) -> int:
        """Gives the wave's code an array as global memory. Stores change it in place.

        Args:
            array: A C-contiguous numpy array.
            sgpr: The first of two SGPRs to put its address in.

        Returns:
            Its address.

        Example:
            >>> w = isalab.wave("gfx942")
            >>> address = w.buffer(np.array([7, 8], np.uint32), sgpr=0)
            >>> int(w.execute("s_load_dword s2, s[0:1], 4").s[2])
            8
        """
        name = f"buffer {len(self._arrays)}"
        if sgpr is not None and sgpr not in range(SGPRS - 1):
            raise IsalabError(f"sgpr is the first of two SGPRs, from 0 to {SGPRS - 2}, not {sgpr!r}.")
        [buffer] = self._waves.memory.attach([(name, checked_array(array, "A buffer"))])
        self._arrays.append((buffer, array))
        if sgpr is not None:
            self.s[sgpr : sgpr + 2] = buffer.address & 0xFFFF_FFFF, buffer.address >> 32
        return buffer.address

    def execute(self, text: str, *, time_limit: float | None = TIME_LIMIT) -> "Wave":
        r"""Runs assembly to its end, and returns the wave. After an error the registers are as they were.

        Args:
            text: Lines of assembly. Labels, branches and macros work, and it needs no `s_endpgm`.
            time_limit: The seconds for which it may loop. None is no limit.

        Example:
            >>> w = isalab.wave("gfx942").execute("s_mov_b64 exec, 0b101\nv_mov_b32 v1, 7")
            >>> w.v[1, :4]
            array([7, 0, 7, 0], dtype=uint32)
        """
        return self._assembled(text).resume(time_limit=time_limit)

    def load(self, text: str) -> "Wave":
        r"""Assembles text for `step` and `resume`, and returns the wave before its first instruction.

        Args:
            text: Lines of assembly.

        Example:
            >>> isalab.wave("gfx942").load("s_mov_b32 s0, 1\ns_mov_b32 s1, 2").line
            1
        """
        code = self._assembled(text)._loaded().code
        # Tables and ml_dtypes are loaded now, so that every step is quick.
        import_module("ml_dtypes")
        for offset in code.program.offsets:
            with suppress(IsalabError):
                code.prepare(code.entry + offset)
        return self

    def _assembled(self, text: str) -> "Wave":
        if not isinstance(text, str):
            raise IsalabError(f"A wave runs assembly text, not {type(text).__name__}.")
        code = Code(runnable_program(text + "\n", self.target, wave=self.size))
        self._waves.records, self._scheduler = Records(), Scheduler(code, self._waves, code.entry)
        self._scheduler.has_ended[0] = code.entry == code.end
        return self

    def step(self) -> "Wave":
        r"""Runs the next instruction of the loaded text, if there is one, and returns the wave.

        Example:
            >>> w = isalab.wave("gfx942").load("s_mov_b32 s0, 1\ns_mov_b32 s1, 2").step()
            >>> w.line, w.s[:2]
            (2, array([1, 0], dtype=uint32))
        """
        if not self.has_ended:
            with self._running() as scheduler:
                scheduler.turn(1)
        return self

    def resume(self, breakpoints: Iterable[int] = (), *, time_limit: float | None = TIME_LIMIT) -> "Wave":
        r"""Runs the loaded text to its end or to a breakpoint, and returns the wave.

        Args:
            breakpoints: Line numbers. It runs at least one instruction, and stops before any of these.
            time_limit: The seconds for which it may loop. None is no limit.

        Example:
            >>> w = isalab.wave("gfx942").load("s_mov_b32 s0, 1\ns_mov_b32 s1, 2\ns_mov_b32 s2, 3")
            >>> w.resume([3]).s[:3]
            array([1, 2, 0], dtype=uint32)
        """
        code, lines = self._loaded().code, set(breakpoints)
        places = zip(code.program.offsets, code.program.lines, strict=True)
        stops = {code.entry + offset for offset, line in places if line in lines}
        with self._running() as scheduler:
            scheduler.run(checked_limit(time_limit), stops=stops)
        return self

    def copy(self) -> "Wave":
        """An independent wave in the same state. Its `.buffers` are copies of this one's arrays.

        Example:
            >>> w = isalab.wave("gfx942")
            >>> saved = w.copy()
            >>> w.execute("s_mov_b32 m0, 5").m0, saved.m0
            (5, 0)
        """
        shared = [self._scheduler.code] if self._scheduler else []
        return copy.deepcopy(self, {id(each): each for each in shared})

    @property
    def buffers(self) -> dict[int, Array]:
        """The arrays given to `buffer`, by address."""
        return {buffer.address: array for buffer, array in self._arrays}

    def cohort(self) -> Cohort:
        """For isalab's own use: the wave as an instruction sees it."""
        return Cohort(self._waves, np.zeros(1, np.int64), 0)

    def _loaded(self) -> Scheduler:
        return self._scheduler or self.load("")._loaded()

    @contextmanager
    def _running(self) -> Iterator[Scheduler]:
        waves, scheduler = self._waves, self._loaded()
        for buffer, array in self._arrays:
            waves.memory.contents(buffer)[:] = as_bytes(array)
        parts: list[Any] = [
            waves.vectors,
            waves.scalars,
            waves.memory.bytes,
            scheduler.addresses,
            scheduler.has_ended,
        ]
        saved, known = [part.copy() for part in parts], len(waves.records.findings)
        try:
            yield scheduler
            if len(waves.records.findings) > known:
                warn_of_findings(scheduler.code, waves.records)
        except BaseException:
            for part, before in zip(parts, saved, strict=True):
                part[:] = before
            raise
        for buffer, array in self._arrays:
            if buffer.is_writable:
                as_bytes(array)[:] = waves.memory.contents(buffer)

    def __repr__(self) -> str:
        lines = [
            f"A wave of {self.size} lanes on {self.target}",
            f"exec {self.exec:#x}  vcc {self.vcc:#x}  scc {self.scc}",
        ]
        lines += [f"s{index:<4}{self.s[index]:08x}" for index in np.flatnonzero(self.s)[:16]]
        for bank, registers in (("v", self.v), ("a", self.a)):
            for index in np.flatnonzero(registers.any(axis=1))[:16]:
                shown = " ".join(f"{word:08x}" for word in registers[index, :8])
                lines.append(f"{bank}{index:<4}{shown} .. {registers[index, -1]:08x}")
        return "\n".join(lines)
