"""The rules of occupancy: what the hardware can hold, and what LLVM says that it can."""

from dataclasses import dataclass

from isalab.throughput.capacities import Capacity

# In a shared file, the AGPRs start at a multiple of four.
_AGPR_ALIGNMENT = 4
# CUDA launches a block only if it fits four schedulers, also on sm_60, which has two.
_CUDA_SCHEDULERS = 4


@dataclass(frozen=True)
class Usage:
    vgprs: int
    agprs: int
    sgprs: int
    lds_bytes: int
    workgroup_size: int
    barriers: int = 1


def workgroup_waves(capacity: Capacity, usage: Usage) -> int:
    return _ceil(usage.workgroup_size, capacity.wave)


def workgroup_limits(capacity: Capacity, usage: Usage) -> dict[str, int]:
    """The whole workgroups that each resource alone lets the hardware hold."""
    waves, slots = workgroup_waves(capacity, usage), _workgroup_slots(capacity, usage)
    per_simd = _vector_limits(capacity, usage)
    if capacity.sgpr_file:
        allocated = _round_up(max(usage.sgprs, 1), capacity.sgpr_granule) + capacity.trap_sgprs
        per_simd["sgprs"] = capacity.sgpr_file // allocated
    limits = {"workgroups": slots} | {name: most * capacity.simds // waves for name, most in per_simd.items()}
    if capacity.is_nvidia:
        quarter = capacity.vgpr_file * capacity.simds // _CUDA_SCHEDULERS
        if _ceil(waves, _CUDA_SCHEDULERS) * _round_up(usage.vgprs, capacity.vgpr_granule) > quarter:
            limits["vgprs"] = 0
        if capacity.barriers:
            limits["barriers"] = capacity.barriers // max(usage.barriers, 1)
    lds_bytes = _round_up(usage.lds_bytes + capacity.lds_reserved_bytes, capacity.lds_granule_bytes)
    return limits | {"lds": capacity.lds_pool_bytes // max(lds_bytes, 1)}


def resident_waves(capacity: Capacity, usage: Usage) -> int:
    """On all the SIMDs of the unit together."""
    return min(workgroup_limits(capacity, usage).values()) * workgroup_waves(capacity, usage)


def wave_limits(capacity: Capacity, usage: Usage) -> dict[str, int]:
    """The waves on the fullest SIMD that each resource alone allows. For AMD, as LLVM counts them."""

    def spread(workgroups: int) -> int:
        return _ceil(workgroups * workgroup_waves(capacity, usage), capacity.simds)

    if capacity.is_nvidia:
        limits = {name: spread(count) for name, count in workgroup_limits(capacity, usage).items()}
    else:
        limits = {"workgroups": spread(_workgroup_slots(capacity, usage))} | _vector_limits(capacity, usage)
        if capacity.sgpr_file:
            limits["sgprs"] = capacity.sgpr_file // max(usage.sgprs, 1)
        limits["lds"] = spread(capacity.lds_pool_bytes // max(usage.lds_bytes, 1))
    most = capacity.max_waves
    return {"waves": most} | {name: min(waves, most) for name, waves in limits.items()}


def waves_per_simd(capacity: Capacity, usage: Usage) -> int:
    return min(wave_limits(capacity, usage).values())


def binding_limit(capacity: Capacity, usage: Usage) -> str:
    """The name of the tightest limit. Of equal ones, it is the first."""
    is_full = resident_waves(capacity, usage) == capacity.max_waves * capacity.simds
    limits = (workgroup_limits if capacity.is_nvidia and not is_full else wave_limits)(capacity, usage)
    return min(limits, key=limits.__getitem__)


def _vector_limits(capacity: Capacity, usage: Usage) -> dict[str, int]:
    counts = {"vgprs": usage.vgprs}
    if capacity.agpr_file == "separate":
        counts["agprs"] = usage.agprs
    elif usage.agprs:
        counts["vgprs"] = _round_up(usage.vgprs, _AGPR_ALIGNMENT) + usage.agprs
    return {
        name: capacity.vgpr_file // _round_up(max(count, 1), capacity.vgpr_granule)
        for name, count in counts.items()
    }


def _workgroup_slots(capacity: Capacity, usage: Usage) -> int:
    waves = workgroup_waves(capacity, usage)
    slots = capacity.max_waves * capacity.simds // waves
    # On AMD, a workgroup takes a barrier unless it is one wave.
    cap = capacity.max_workgroups or (capacity.barriers if waves > 1 else None)
    return min(slots, cap or slots)


def _ceil(amount: int, step: int) -> int:
    return -(-amount // step)


def _round_up(amount: int, step: int) -> int:
    return _ceil(amount, step) * step
