"""The registers, LDS and wave slots of each AMD target."""

from dataclasses import dataclass
from functools import cache

from isalab.catalog.bundled import load_rows
from isalab.catalog.lookup import TargetLike, find_target
from isalab.errors import IsalabError
from isalab.throughput.sizes import whole_number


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


@cache
def capacities() -> dict[tuple[str, int], Capacity]:
    numbers = dict.fromkeys(Capacity.__annotations__.keys() - {"target", "agpr_file"}, "Int64")
    rows = load_rows("occupancy", numbers)
    found = (Capacity(**{name: row[name] for name in Capacity.__annotations__}) for row in rows)
    return {(capacity.target, capacity.wave): capacity for capacity in found}


def find_capacity(name: TargetLike, wave: int | None) -> Capacity:
    target = find_target(name)
    sizes = target.architecture.wave_sizes
    if (target.name, sizes[0]) not in capacities():
        known = ", ".join(dict.fromkeys(name for name, _ in capacities()))
        raise IsalabError(f"The occupancy limits of {target.name} are not known. Known: {known}.")
    lanes = sizes[0] if wave is None else whole_number("wave", wave)
    if lanes not in sizes:
        raise IsalabError(f"{target.name} has waves of {' or '.join(map(str, sizes))} lanes, not {wave!r}.")
    return capacities()[target.name, lanes]
