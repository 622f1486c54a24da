"""What an instruction asks of the machine: issue slots, cycles of a unit, and the time to its result."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import ceil

from isalab.analysis.pending import Queue, queues_of
from isalab.catalog.bundled import load_rows
from isalab.catalog.targets import all_targets
from isalab.execution.banks.access import bank_access
from isalab.frames import Row
from isalab.kernels.costs import matrix_cost, nop_states, transfer
from isalab.machine_code.instruction import Instruction

MATRIX, VECTOR, TRANSCENDENTAL, SCALAR, LDS, MEMORY = UNITS = (
    *("matrix", "vector", "transcendental"),
    *("scalar", "LDS", "memory issue"),
)
# These take requests into a queue, so the wave moves on. Several SIMDs share each.
QUEUED_UNITS = (LDS, MEMORY)

_FREE = ("s_delay_alu", "s_wait_alu", "s_waitcnt_depctr", "s_set_vgpr_msb")
_MULTIPLY_ADD = re.compile(r"v_(?:dual_)?(?:(pk_)?(?:fma|mad|mac)(?:c|ak|mk|_mix\w*?)?_b?f\d+|dot(\d)\w+)")
# In a wave of 64, RDNA3 and RDNA4 run both halves of these at once.
_ONE_PASS = re.compile(
    r"v_((fma|add|sub|mul|min|max)(c|ak|mk|rev|_num|_mix\w*?)?_f(16|32)|(mov|cndmask)_b\d+|dot2\w+)"
)
_SLEEP_CYCLES = 64


@dataclass(frozen=True)
class Pipeline:
    """An architecture's row of figures, in cycles. `data/written/pipelines.csv` has their sources."""

    slot: int  # Between two instructions of a wave.
    sharing_simds: int  # Those that share one LDS and one path to memory.
    taken_branch: int
    lds_latency: int
    scalar_latency: int
    memory_latency: int
    memory_bytes: int | None = None  # In a cycle, through the first cache.
    vector_handoff: int = 0  # Until a unit of another kind can use a vector result.
    scalar_handoff: int = 0  # Until memory or a branch can use a scalar result.


@dataclass(frozen=True, slots=True)
class Step:
    unit: str | None
    issue: int  # Until the wave can issue again.
    hold: int = 0  # Of the unit.
    vector_hold: int = 0  # A matrix or transcendental instruction also blocks the vector unit for a while.
    latency: int = 0  # To the result, or for a queued unit from the end of its hold.
    idle: int = 0  # The part of `issue` that the instruction asks for, as `s_nop` does.
    operations: int = 0  # Two for each multiply-add.
    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    waits: tuple[tuple[str, int], ...] = ()
    queues: tuple[Queue, ...] = ()


@cache
def pipeline_of(target: str) -> Pipeline:
    return Pipeline(**{row["quantity"]: row["value"] for row in _rows("pipelines", target)})


@lru_cache(maxsize=1 << 16)
def step_of(instruction: Instruction) -> Step | None:
    """With the default memory latency and no bank conflict. None where the cost is unknown."""
    target, name, group = instruction.target, instruction.mnemonic, instruction.group
    pipeline = pipeline_of(target)
    slot = pipeline.slot
    passes = instruction.wave // all_targets()[target].architecture.wave_sizes[0]
    step = Step(None, slot, reads=instruction.reads, waits=tuple(instruction.waits.items()))
    if group == "MATRIX" and "_ld_scale" not in name:  # That one only hands scales to the next.
        if not (cost := matrix_cost(instruction)):
            return None
        return replace(
            step,
            unit=MATRIX,
            latency=cost.cycles,
            operations=cost.operations,
            writes=instruction.writes,
            hold=cost.cycles,
            vector_hold=max(cost.cycles - cost.free_cycles, slot),
        )
    if group in ("VALU", "SALU"):
        row = _timing(target, group, name)
        if group == "SALU" or (target.startswith(("gfx11", "gfx12")) and _ONE_PASS.fullmatch(name)):
            passes = 1
        return replace(
            step,
            unit=row["unit"],
            hold=row["cycles"] * passes,
            vector_hold=slot * passes * (row["unit"] == TRANSCENDENTAL),
            latency=row["latency"] + row["cycles"] * (passes - 1),
            operations=instruction.wave * sum(_operations(each.mnemonic) for each in instruction.operations),
            writes=instruction.writes,
        )
    step = replace(step, queues=queues_of(instruction))
    if group == "LDS":
        access = bank_access(name, target, instruction.wave) if name.startswith("ds_") else None
        hold = len(access.phases) * access.repeats if access else 1
        return replace(step, unit=LDS, hold=hold, latency=pipeline.lds_latency)
    if group == "VMEM":
        size = (transfer(name, group, instruction.wave) or ("", 0))[1]
        hold = ceil(size / pipeline.memory_bytes) if size and pipeline.memory_bytes else 1
        return replace(step, unit=MEMORY, hold=hold, latency=pipeline.memory_latency)
    if group == "SMEM":
        return replace(step, unit=SCALAR, hold=slot, latency=pipeline.scalar_latency)
    if name == "s_nop":
        idle = slot * nop_states(instruction)
        return replace(step, issue=idle, idle=idle)
    if name == "s_sleep":  # It wakes up to one period early.
        idle = _SLEEP_CYCLES * max(instruction.field("simm16") % 128 - 1, 0) + slot
        return replace(step, issue=idle, idle=idle)
    return replace(step, issue=0 if name in _FREE else slot)


@cache
def _operations(mnemonic: str) -> int:
    """For one lane."""
    found = _MULTIPLY_ADD.fullmatch(mnemonic)
    return 2 * (int(found[2] or 2 if found[1] or found[2] else 1)) if found else 0


@cache
def _timing(target: str, group: str, mnemonic: str) -> Row:
    rows = _rows("instruction_timings", target)
    return next(
        row for row in rows if row["group"] == group and re.fullmatch(row["mnemonics"] or ".*", mnemonic)
    )


@cache
def _rows(table: str, target: str) -> list[Row]:
    dtypes = {"architectures": "object"} | dict.fromkeys(("value", "cycles", "latency"), "Int64")
    name = all_targets()[target].architecture.name
    return [row for row in load_rows(table, dtypes) if name in row["architectures"]]
