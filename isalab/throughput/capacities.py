"""The registers, LDS and wave slots of each AMD target."""

from dataclasses import dataclass
from functools import cache

from isalab.catalog.bundled import load_rows
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target
from isalab.errors import IsalabError


@dataclass(frozen=True)
class Capacity:
    """What the SIMDs that share one LDS can hold: a CU, or on RDNA and gfx1250 a WGP."""

    target: str
    wave: int
    simds: int
    max_waves: int
    vgpr_file: int
    vgpr_granule: int
    agpr_file: str  # none, separate or shared
    sgpr_file: int | None  # None where every wave has SGPRs of its own.
    lds_pool_bytes: int
    lds_granule_bytes: int
    barriers: int
    max_vgprs: int
    max_agprs: int
    max_sgprs: int
    max_lds_bytes: int
    max_workgroup_size: int

    @property
    def simd_register_bytes(self) -> int:
        """Of VGPRs and AGPRs together."""
        return self.wave * self.vgpr_file * 4 * (2 if self.agpr_file == "separate" else 1)


@cache
def capacities() -> dict[tuple[str, int], Capacity]:
    numbers = dict.fromkeys(Capacity.__annotations__.keys() - {"target", "agpr_file"}, "Int64")
    rows = load_rows("occupancy", numbers)
    found = (Capacity(**{name: row[name] for name in Capacity.__annotations__}) for row in rows)
    return {(capacity.target, capacity.wave): capacity for capacity in found}


def default_capacity(target: Target) -> Capacity | None:
    """For the target's default wave size, where it is known."""
    return capacities().get((target.name, target.wave_size()))


def find_capacity(name: TargetLike, wave: int | None) -> Capacity:
    target = find_target(name)
    if not default_capacity(target):
        known = ", ".join(dict.fromkeys(name for name, _ in capacities()))
        raise IsalabError(f"The occupancy limits of {target.name} are not known. Known: {known}.")
    return capacities()[target.name, target.wave_size(wave)]
