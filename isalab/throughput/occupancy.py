"""How many waves of a kernel fit on a SIMD, what limits that, and what to free for more."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import pandas as pd

from isalab.catalog.lookup import TargetLike, one_or_many
from isalab.errors import IsalabError, choice
from isalab.frames import Row, build_frame
from isalab.throughput.capacities import Capacity, find_capacity
from isalab.throughput.sizes import whole_number

# An argument of `occupancy`, and its name in a sentence.
RESOURCES = {"vgprs": "VGPRs", "agprs": "AGPRs", "sgprs": "SGPRs", "lds_bytes": "bytes of LDS"}
LIMITS = {
    "waves": "the wave slots",
    "vgprs": "vector registers",
    "agprs": "accumulation registers",
    "sgprs": "scalar registers",
    "lds": "LDS",
    "workgroups": "the workgroup size",
}
_STEP_COLUMNS = {
    "target": "string",
    "wave": "Int64",
    "resource": "string",
    "first": "Int64",
    "last": "Int64",
    "waves_per_simd": "Int64",
    "limit": "string",
}
# In a shared file, the AGPRs start at a multiple of four.
_AGPR_ALIGNMENT = 4


@dataclass(frozen=True)
class Usage:
    vgprs: int
    agprs: int
    sgprs: int
    lds_bytes: int
    workgroup_size: int


@dataclass(frozen=True)
class Occupancy:
    """`waves_per_simd` is the figure that LLVM prints. `resident_waves_per_simd` is what can launch."""

    target: str
    wave: int
    waves_per_simd: int
    max_waves_per_simd: int
    limit: str
    limits: dict[str, int] = field(hash=False)  # The waves that each resource alone allows.
    next_waves_per_simd: int | None
    to_free: dict[str, int] = field(hash=False)  # By argument; all of it is needed for the next step.
    resident_workgroups: int
    resident_waves_per_simd: float

    @property
    def advice(self) -> str | None:
        """`to_free` as a sentence."""
        amounts = " and ".join(f"{amount:,} {RESOURCES[name]}" for name, amount in self.to_free.items())
        return f"Free {amounts} for {self.next_waves_per_simd} waves." if amounts else None

    def __repr__(self) -> str:
        waves = f"{self.waves_per_simd} of {self.max_waves_per_simd} waves per SIMD"
        text = f"{self.target}, wave{self.wave}: {waves}, limited by {LIMITS[self.limit]}."
        if self.advice:
            text += f" {self.advice}"
        if not self.resident_workgroups:
            text += " The registers of one workgroup do not fit, so it cannot launch."
        elif self.resident_waves_per_simd != self.waves_per_simd:
            text += f" Whole workgroups and LDS blocks leave {self.resident_waves_per_simd:g} on average."
        return text


def occupancy(
    target: TargetLike,
    vgprs: int,
    agprs: int = 0,
    lds_bytes: int = 0,
    workgroup_size: int = 256,
    wave: int | None = None,
    *,
    sgprs: int = 0,
) -> Occupancy:
    """Waves per SIMD on an AMD target, the resource that limits them, and what to free for the next step.

    `vgprs` leaves out the AGPRs. `sgprs` is the total, with VCC and the like. `lds_bytes` is per workgroup.
    `workgroup_size` counts lanes, and `wave` defaults to the target's. The result has `.waves_per_simd`,
    `.limit` and `.advice`.
    """
    capacity = find_capacity(target, wave)
    usage = _checked(capacity, Usage(vgprs, agprs, sgprs, lds_bytes, workgroup_size))
    limits = _limits(capacity, usage)
    waves = min(limits.values())
    freed = _next_step(capacity, usage, waves)
    workgroups = _resident_workgroups(capacity, usage, limits)
    return Occupancy(
        target=capacity.target,
        wave=capacity.wave,
        waves_per_simd=waves,
        max_waves_per_simd=capacity.max_waves,
        limit=min(limits, key=limits.__getitem__),
        limits=limits,
        next_waves_per_simd=None if freed == usage else _waves(capacity, freed),
        to_free={name: gap for name in RESOURCES if (gap := getattr(usage, name) - getattr(freed, name))},
        resident_workgroups=workgroups,
        resident_waves_per_simd=workgroups * _ceil(usage.workgroup_size, capacity.wave) / capacity.simds,
    )


def occupancy_steps(
    targets: TargetLike | Iterable[TargetLike],
    resource: str = "vgprs",
    *,
    vgprs: int = 0,
    agprs: int = 0,
    lds_bytes: int = 0,
    workgroup_size: int = 256,
    wave: int | None = None,
    sgprs: int = 0,
) -> pd.DataFrame:
    """The staircase over one resource, the others held: a row per step, from `first` to `last`.

    `resource` is "vgprs", "agprs", "sgprs" or "lds_bytes". The other arguments are as in `occupancy`, for one
    target or several. `plots.occupancy` draws the result.
    """
    resource = choice("resource", resource, RESOURCES)
    held = replace(Usage(vgprs, agprs, sgprs, lds_bytes, workgroup_size), **{resource: 0})
    capacities = dict.fromkeys(find_capacity(name, wave) for name in one_or_many(targets))
    rows = (row for found in capacities for row in _steps(found, _checked(found, held), resource))
    return build_frame(rows, _STEP_COLUMNS)


def _checked(capacity: Capacity, usage: Usage) -> Usage:
    amounts = {}
    for name, value in vars(usage).items():
        amounts[name] = whole_number(name, value, least=int(name == "workgroup_size"))
        most = getattr(capacity, f"max_{name}")
        if amounts[name] > most:
            cause = f"allows at most {most:,}" if most else "has none"
            if name == "vgprs" and capacity.agpr_file == "shared":
                cause += ". If this is the total, as in .vgpr_count, pass its AGPRs as agprs"
            raise IsalabError(f"{name} is {amounts[name]:,}, but {capacity.target} {cause}.")
    return Usage(**amounts)


def _ceil(amount: int, step: int) -> int:
    return -(-amount // step)


def _limits(capacity: Capacity, usage: Usage) -> dict[str, int]:
    """Of equal limits, the first is the one to report."""

    def by_registers(count: int) -> int:
        return capacity.vgpr_file // (_ceil(max(count, 1), capacity.vgpr_granule) * capacity.vgpr_granule)

    def by_workgroups(count: int) -> int:
        return _ceil(count * _ceil(usage.workgroup_size, capacity.wave), capacity.simds)

    vgprs = usage.vgprs
    if capacity.agpr_file == "shared" and usage.agprs:
        vgprs = _ceil(vgprs, _AGPR_ALIGNMENT) * _AGPR_ALIGNMENT + usage.agprs
    limits = {
        "waves": capacity.max_waves,
        "workgroups": by_workgroups(_workgroup_slots(capacity, usage)),
        "vgprs": by_registers(vgprs),
    }
    if capacity.agpr_file == "separate":
        limits["agprs"] = by_registers(usage.agprs)
    if capacity.sgpr_file:
        limits["sgprs"] = capacity.sgpr_file // max(usage.sgprs, 1)
    limits["lds"] = by_workgroups(capacity.lds_pool_bytes // max(usage.lds_bytes, 1))
    return {name: min(waves, capacity.max_waves) for name, waves in limits.items()}


def _waves(capacity: Capacity, usage: Usage) -> int:
    return min(_limits(capacity, usage).values())


def _workgroup_slots(capacity: Capacity, usage: Usage) -> int:
    waves = _ceil(usage.workgroup_size, capacity.wave)
    slots = capacity.max_waves * capacity.simds // waves
    # A workgroup of one wave needs no barrier.
    return slots if waves == 1 else min(slots, capacity.barriers)


def _resident_workgroups(capacity: Capacity, usage: Usage, limits: dict[str, int]) -> int:
    per_simd = min(waves for name, waves in limits.items() if name.endswith("gprs"))
    lds_blocks = _ceil(usage.lds_bytes, capacity.lds_granule_bytes)
    return min(
        _workgroup_slots(capacity, usage),
        per_simd * capacity.simds // _ceil(usage.workgroup_size, capacity.wave),
        capacity.lds_pool_bytes // max(lds_blocks * capacity.lds_granule_bytes, 1),
    )


def _most_with(capacity: Capacity, usage: Usage, resource: str, waves: int, up_to: int) -> int:
    """The largest amount of a resource that still gives `waves`, or -1."""

    def is_too_much(amount: int) -> bool:
        return _waves(capacity, replace(usage, **{resource: amount})) < waves

    return bisect_left(range(up_to + 1), True, key=is_too_much) - 1


def _next_step(capacity: Capacity, usage: Usage, waves: int) -> Usage:
    """The usage nearest to this one that gives more waves, or itself if only the workgroup size can."""
    kept = replace(usage, vgprs=0, agprs=0, sgprs=0, lds_bytes=0)
    if _waves(capacity, kept) == waves:
        return usage
    # In a shared file, the kind of register that is put back last gives way: the more numerous one.
    for name in sorted(RESOURCES, key=vars(usage).__getitem__):
        kept = replace(kept, **{name: _most_with(capacity, kept, name, waves + 1, getattr(usage, name))})
    return kept


def _steps(capacity: Capacity, usage: Usage, resource: str) -> Iterator[Row]:
    first, most = 0, getattr(capacity, f"max_{resource}")
    while first <= most:
        limits = _limits(capacity, replace(usage, **{resource: first}))
        limit = min(limits, key=limits.__getitem__)
        last = _most_with(capacity, usage, resource, limits[limit], most)
        values = (capacity.target, capacity.wave, resource, first, last, limits[limit], limit)
        yield dict(zip(_STEP_COLUMNS, values, strict=True))
        first = last + 1
