"""How many waves of a kernel fit on a SIMD, what limits that, and what to free for more."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.throughput.capacities import Capacity, find_capacity
from isalab.throughput.residency import (
    Usage,
    binding_limit,
    resident_waves,
    wave_limits,
    waves_per_simd,
    workgroup_limits,
    workgroup_waves,
)
from isalab.throughput.sizes import flag, whole_number
from isalab.words import counted

# An argument of `occupancy`, and its name in a sentence.
RESOURCES = {"vgprs": "VGPRs", "agprs": "AGPRs", "sgprs": "SGPRs", "lds_bytes": "bytes of LDS"}
LIMITS = {
    "waves": "the wave slots",
    "vgprs": "vector registers",
    "agprs": "accumulation registers",
    "sgprs": "scalar registers",
    "lds": "LDS",
    "workgroups": "the workgroup size",
    "barriers": "barriers",
}
_CUDA_RESOURCES = RESOURCES | {"vgprs": "registers", "lds_bytes": "bytes of shared memory"}
_CUDA_LIMITS = LIMITS | {
    "waves": "the warp slots",
    "vgprs": "registers",
    "lds": "shared memory",
    "workgroups": "the block size",
}


@dataclass(frozen=True)
class Occupancy:
    """On AMD, `waves_per_simd` is the figure that LLVM prints. The `resident_` ones can launch."""

    target: str
    wave: int
    waves_per_simd: int
    max_waves_per_simd: int
    limit: str
    limits: dict[str, int] = field(hash=False)  # The waves that each resource alone allows.
    resident_workgroups: int
    resident_waves_per_simd: float
    resident_waves: int
    unit: str  # What holds the resident workgroups: a CU, a WGP or an SM.
    fraction: float  # Of the wave slots, those that resident waves fill.
    _capacity: Capacity
    _usage: Usage

    @property
    def to_free(self) -> dict[str, int]:
        """How much of each argument to free for more resident waves. All of it is needed."""
        return self._gaps(self._next)

    @property
    def next_waves_per_simd(self) -> int | None:
        """The waves per SIMD once `to_free` is freed."""
        return waves_per_simd(self._capacity, self._next) if self._next else None

    @property
    def limit_text(self) -> str:
        """`limit` in the vendor's words."""
        return (_CUDA_LIMITS if self._capacity.is_nvidia else LIMITS)[self.limit]

    @property
    def advice(self) -> str | None:
        """`to_free` as a sentence, after any smaller step that makes one more workgroup resident."""
        nearest = _next_step(self._capacity, self._usage, self.resident_waves)
        steps = [self._step_text(step) for step in dict.fromkeys((nearest, self._next)) if step]
        return f"Free {', or '.join(steps)}." if steps else None

    def __repr__(self) -> str:
        capacity = self._capacity
        if capacity.is_nvidia:
            blocks = counted(self.resident_workgroups, "block")
            warps = f"{self.resident_waves} of {capacity.max_waves * capacity.simds} warps per SM"
            text = f"{self.target}: {warps} ({self.fraction:.0%}) in {blocks}"
        else:
            waves = f"{self.waves_per_simd} of {self.max_waves_per_simd} waves per SIMD"
            text = f"{self.target}, wave{self.wave}: {waves}"
        text += f", limited by {self.limit_text}."
        if not self.resident_workgroups:
            group = "block" if capacity.is_nvidia else "workgroup"
            text += f" The registers of one {group} do not fit, so it cannot launch."
        elif self.resident_waves_per_simd != self.waves_per_simd and not capacity.is_nvidia:
            text += (
                f" Whole workgroups and allocation blocks leave {self.resident_waves_per_simd:g} resident."
            )
        return f"{text} {self.advice or ''}".strip()

    @cached_property
    def _next(self) -> Usage | None:
        return _next_step(self._capacity, self._usage, self.waves_per_simd * self._capacity.simds)

    def _gaps(self, step: Usage | None) -> dict[str, int]:
        now, then = vars(self._usage), vars(step or self._usage)
        return {name: now[name] - then[name] for name in RESOURCES if now[name] != then[name]}

    def _step_text(self, step: Usage) -> str:
        capacity = self._capacity
        nouns = _CUDA_RESOURCES if capacity.is_nvidia else RESOURCES
        amounts = " and ".join(_counted(gap, nouns[name]) for name, gap in self._gaps(step).items())
        resident, waves = resident_waves(capacity, step), waves_per_simd(capacity, step)
        if capacity.is_nvidia:
            return f"{amounts} for {resident} warps"
        is_as_printed = resident == waves * capacity.simds and waves > self.waves_per_simd
        return f"{amounts} for {resident / capacity.simds:g} {'' if is_as_printed else 'resident '}waves"


def occupancy(
    target: TargetLike,
    vgprs: int,
    agprs: int = 0,
    lds_bytes: int = 0,
    workgroup_size: int = 256,
    wave: int | None = None,
    *,
    sgprs: int = 0,
    cu_mode: bool = False,
    barriers: int = 1,
) -> Occupancy:
    """How many waves of a kernel fit on a SIMD, what limits them, and what to free for more.

    More of a resource than the target allows is an error.

    Args:
        target: A target or a device, AMD's or NVIDIA's. LLVM's generic targets work too.
        vgprs: LLVM's `NumVgprs`, without the AGPRs. On NVIDIA, the registers of a thread.
        agprs: LLVM's `NumAgprs`.
        lds_bytes: The LDS of a workgroup. On NVIDIA, a block's static and dynamic shared memory.
        workgroup_size: The lanes of a workgroup, or the threads of a block.
        wave: 32 or 64. The default is the target's.
        sgprs: LLVM's `TotalNumSgprs`, with VCC and the like.
        cu_mode: `True` for an RDNA kernel that was built with `-mcumode`.
        barriers: The named barriers of a block, on NVIDIA.

    Returns:
        An object with `.waves_per_simd`, which on AMD is the figure that LLVM prints. `.limit` names the
        resource that sets it, and `.limits` has the waves that each resource alone allows.
        `.resident_workgroups`, `.resident_waves` and `.fraction` count what can really launch on a CU, WGP
        or SM. `.to_free` and `.advice` say how to reach the next step.

    Example:
        >>> isalab.occupancy("gfx1100", 128)
        gfx1100, wave32: 10 of 16 waves per SIMD, limited by vector registers. Free 8 VGPRs for 12 waves.
        >>> isalab.occupancy("H100", 128).resident_workgroups
        2
    """
    capacity = find_capacity(target, wave, flag("cu_mode", cu_mode))
    usage = checked_usage(capacity, Usage(vgprs, agprs, sgprs, lds_bytes, workgroup_size, barriers))
    limits = wave_limits(capacity, usage)
    workgroups = min(workgroup_limits(capacity, usage).values())
    resident = workgroups * workgroup_waves(capacity, usage)
    return Occupancy(
        target=capacity.target,
        wave=capacity.wave,
        waves_per_simd=min(limits.values()),
        max_waves_per_simd=capacity.max_waves,
        limit=binding_limit(capacity, usage),
        limits=limits,
        resident_workgroups=workgroups,
        resident_waves_per_simd=resident / capacity.simds,
        resident_waves=resident,
        unit=capacity.unit,
        fraction=resident / (capacity.max_waves * capacity.simds),
        _capacity=capacity,
        _usage=usage,
    )


def checked_usage(capacity: Capacity, usage: Usage) -> Usage:
    amounts = {}
    for name, value in vars(usage).items():
        amount = amounts[name] = whole_number(name, value, least=int(name == "workgroup_size"))
        most = getattr(capacity, f"max_{name}")
        if amount > most and (name != "barriers" or capacity.is_nvidia):
            nouns = (_CUDA_RESOURCES if capacity.is_nvidia else RESOURCES) | {
                "workgroup_size": "lanes in a workgroup",
                "barriers": "barriers",
            }
            cause = f"allows at most {most:,}" if most else "has none"
            if name == "vgprs" and capacity.agpr_file == "shared":
                cause += ". If this is the total, as in .vgpr_count, give its AGPRs separately"
            raise IsalabError(
                f"The kernel has {_counted(amount, nouns[name])}, but {capacity.target} {cause}."
            )
    return Usage(**amounts)


def _counted(amount: int, plural: str) -> str:
    noun, space, rest = plural.partition(" ")
    return counted(amount, noun.removesuffix("s")) + space + rest


def most_that(usage: Usage, resource: str, up_to: int, holds: Callable[[Usage], bool]) -> int:
    """The largest amount of a resource for which `holds`, or -1."""
    return bisect_left(range(up_to + 1), True, key=lambda n: not holds(replace(usage, **{resource: n}))) - 1


def _next_step(capacity: Capacity, usage: Usage, waves: int) -> Usage | None:
    """The usage nearest to this one with more than `waves` resident on the unit, if freeing can get there."""

    def gains(tried: Usage) -> bool:
        return resident_waves(capacity, tried) > waves

    kept = replace(usage, vgprs=0, agprs=0, sgprs=0, lds_bytes=0)
    if not gains(kept):
        return None
    # In a shared file, the kind of register that is put back last gives way: the more numerous one.
    for name in sorted(RESOURCES, key=vars(usage).__getitem__):
        kept = replace(kept, **{name: most_that(kept, name, getattr(usage, name), gains)})
    return kept
