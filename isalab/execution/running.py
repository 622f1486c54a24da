"""Runs a kernel on the CPU."""

import math
import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from isalab.catalog.lookup import TargetLike
from isalab.catalog.targets import target_rows
from isalab.errors import IsalabError, IsalabWarning
from isalab.execution.arguments import Arguments
from isalab.execution.code import Code, runnable_program
from isalab.execution.launch import Launch, Triple
from isalab.execution.memory import Memory, as_bytes
from isalab.execution.races import RaceFinder
from isalab.execution.records import Records
from isalab.execution.results import Run
from isalab.execution.scheduler import TIME_LIMIT, Scheduler
from isalab.execution.state import Waves
from isalab.kernels.loading import Source
from isalab.kernels.program import Program

# A batch of workgroups runs together. It is large enough to hide Python's cost, and small enough for a cache.
_BATCH_LANES, _BATCH_LDS_BYTES, _BATCH_SCRATCH_BYTES = 1 << 14, 1 << 22, 1 << 27
_STACK_BYTES = 4096  # For a lane, where the compiler could not bound its stack.
_MOST_SCRATCH_BYTES = 1 << 18
_PROGRESS_DELAY = 2.0


def run(
    source: Source,
    *args: object,
    groups: int | tuple[int, ...] = 1,
    workgroup: int | tuple[int, ...] | None = None,
    name: str | None = None,
    target: TargetLike | None = None,
    lds_bytes: int = 0,
    scratch_bytes: int | None = None,
    time_limit: float | None = TIME_LIMIT,
    trace_wave: int = 0,
) -> Run:
    """Runs a kernel on the CPU. Its arrays are changed in place, and only if it finishes.

    Each instruction ends before the next starts, so a missing wait does no harm here: `lint` finds those.
    A snippet gets its arguments' address in s[0:1], its workgroup in s2 to s4, and its work-item in v0.

    Args:
        source: A file, a row of `read_kernels`, or assembly text with a line break in it.
        *args: The kernel's arguments. An array is a buffer, None is a null pointer, a numpy scalar goes
            by value, and a tuple is a struct. One dict in place of them all gives arguments by name or
            by byte offset, and the rest are zero.
        groups: The number of workgroups, in up to three dimensions.
        workgroup: The lanes of a workgroup, in up to three dimensions. The default is the size that the
            kernel requires, or else one wave.
        name: A kernel's name, or a part of it, where there are several.
        target: The target of text that names none. It also chooses among kernels.
        lds_bytes: The dynamic LDS.
        scratch_bytes: A lane's scratch memory, in place of what the kernel states.
        time_limit: The seconds for which it may loop while no wave ends. None is no limit.
        trace_wave: The number of the wave to trace.

    Returns:
        An object with three frames. `.instructions` has each one's count, active lanes and bank conflicts.
        `.findings` has LDS races and assumptions. `.trace` has a row per step of the traced wave.

    Example:
        >>> text = '''
        ...     s_load_dwordx2 s[4:5], s[0:1], 0
        ...     v_lshlrev_b32 v1, 2, v0
        ...     v_mul_u32_u24 v2, v0, v0
        ...     s_waitcnt lgkmcnt(0)
        ...     global_store_dword v1, v2, s[4:5]
        ... '''
        >>> squares = np.zeros(64, np.uint32)
        >>> isalab.run(text, squares, target="gfx942")
        snippet ran on gfx942: 1 wave, 5 instructions.
        >>> squares[:5]
        array([ 0,  1,  4,  9, 16], dtype=uint32)
    """
    program = runnable_program(source, target, name)
    launch = Launch(
        Code(program),
        Arguments(program, args),
        _triple("groups", groups),
        _workgroup(program, workgroup),
        _whole("lds_bytes", lds_bytes),
        _scratch(program, scratch_bytes),
    )
    if launch.lds_bytes > (most := most_lds_bytes(program.target)):
        raise IsalabError(
            f"{program.target} has {most:,} bytes of LDS for a workgroup, not {launch.lds_bytes:,}."
        )
    if not program.descriptor and not lds_bytes:  # Nothing says how much it needs.
        launch.dynamic_lds_bytes = most
    waves = math.prod(launch.groups) * launch.waves_per_group
    return _run_batches(launch, checked_limit(time_limit), _whole("trace_wave", trace_wave, waves - 1))


def _run_batches(launch: Launch, time_limit: float | None, trace_wave: int) -> Run:
    code, per_group, total = launch.code, launch.waves_per_group, math.prod(launch.groups)
    lanes = code.program.wave
    fitting = (
        _BATCH_LANES // (lanes * per_group),
        _BATCH_LDS_BYTES // max(launch.lds_bytes, 1),
        _BATCH_SCRATCH_BYTES // max(launch.scratch_bytes * lanes * per_group, 1),
    )
    batch = max(min(total, *fitting), 1)
    memory = Memory(batch * per_group, lanes, per_group, launch.lds_bytes, launch.scratch_bytes)
    buffers, records = launch.fill(memory), Records()
    trace: list[tuple[int, int, int]] = []
    with tqdm(total=total * per_group, unit="wave", delay=_PROGRESS_DELAY, leave=False, miniters=0) as bar:
        for first in range(0, total, batch):
            waves = Waves(min(batch, total - first) * per_group, lanes, per_group, memory, records)
            launch.set_up(waves, first)
            memory.clear_private()
            records.first_group = first
            records.races = RaceFinder(memory.lds_span.stop) if per_group > 1 and launch.lds_bytes else None
            scheduler = Scheduler(code, waves, launch.start)
            if 0 <= trace_wave - first * per_group < waves.count:
                scheduler.traced, scheduler.trace = trace_wave - first * per_group, trace

            def show(scheduler: Scheduler = scheduler, done: int = first * per_group) -> None:
                bar.set_postfix_str(f"step {scheduler.waves.clock:,}", refresh=False)
                bar.update(done + int(scheduler.has_ended.sum()) - bar.n)

            scheduler.run(time_limit, show)
    records.races = None
    warn_of_findings(code, records)  # It raises where warnings are errors, so it goes first.
    for buffer, (_, _, array) in zip(buffers, launch.arguments.arrays, strict=True):
        if buffer.is_writable:
            as_bytes(array)[:] = memory.contents(buffer)
    return Run(code, records, trace, total * per_group)


def warn_of_findings(code: Code, records: Records) -> None:
    if grave := [each for each in records.findings.values() if each.severity != "advice"]:
        more = f" `.findings` has {len(grave) - 1} more." if len(grave) > 1 else ""
        warnings.warn(
            f"At {code.place(grave[0].address)}: {grave[0].message}{more}", IsalabWarning, stacklevel=4
        )


def most_lds_bytes(target: str) -> int:
    return int(target_rows()[target]["max_lds_bytes"])


def checked_limit(limit: object) -> float | None:
    if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
        raise IsalabError(f"time_limit is a number of seconds above 0, or None, not {limit!r}.")
    return None if limit is None else float(limit)


def _whole(what: str, value: object, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) <= most:
        span = "from 0 up" if most == math.inf else f"from 0 to {most:,}"
        raise IsalabError(f"{what} is a whole number {span}, not {value!r}.")
    return int(value)


def _triple(what: str, given: Any) -> Triple:
    sizes = list(given) if isinstance(given, tuple | list | np.ndarray) else [given]
    if not 1 <= len(sizes) <= 3 or not all(
        isinstance(size, Integral) and 0 < int(size) < 2**32 for size in sizes
    ):
        raise IsalabError(f"{what} is a whole number from 1 up, or up to three of them, not {given!r}.")
    x, y, z = (*map(int, sizes), 1, 1)[:3]
    return x, y, z


def _workgroup(program: Program, given: object) -> Triple:
    metadata = program.metadata
    required = metadata.get(".reqd_workgroup_size")
    sizes = _triple("workgroup", (required or program.wave) if given is None else given)
    if required and sizes != tuple(required):
        raise IsalabError(f"{program.name} requires workgroup={tuple(required)}, not {given!r}.")
    largest = target_rows()[program.target]["max_workgroup_size"]
    most = metadata.get(".max_flat_workgroup_size") or largest
    if given is None and not required:
        barriers = (own for own in program.instructions if own and own.mnemonic.startswith("s_barrier"))
        if program.wave < most < largest and any(barriers):
            warnings.warn(
                f"{program.name} has a barrier and is built for up to {most} lanes, but runs as one wave. "
                f"Pass its real size, such as workgroup={most}.",
                IsalabWarning,
                stacklevel=3,
            )
        return min(program.wave, most), 1, 1
    if math.prod(sizes) > most:
        raise IsalabError(
            f"{program.name} allows workgroups of at most {most} lanes, not {math.prod(sizes)}."
        )
    return sizes


def _scratch(program: Program, given: object) -> int:
    if given is not None:
        return _whole("scratch_bytes", given, _MOST_SCRATCH_BYTES)
    is_unbounded = not program.descriptor or program.descriptor.get("uses_dynamic_stack")
    return int(program.descriptor.get("private_segment_fixed_size", 0) + _STACK_BYTES * bool(is_unbounded))
