"""Whether a kernel's registers and LDS fit another target, and at what occupancy."""

from isalab.catalog.targets import Target
from isalab.errors import IsalabError
from isalab.frames import Row
from isalab.throughput.capacities import capacities
from isalab.throughput.occupancy import LIMITS, Occupancy, occupancy


def fit_on(kernel: Row, to: Target, wave: int) -> tuple[Occupancy | None, list[Row]]:
    """The occupancy with the same registers and LDS, and a finding if they do not fit or cost waves."""
    if kernel["vgprs"] is None or (to.name, wave) not in capacities():
        return None, []
    try:
        fit = _occupancy(kernel, to, wave)
    except IsalabError as error:
        return None, [{"finding": "does not fit", "advice": str(error)}]
    before = kernel["waves_per_simd"]
    if before is None or fit.waves_per_simd >= before or fit.limit in ("waves", "workgroups"):
        return fit, []
    advice = f"From {before} to {fit.waves_per_simd} waves per SIMD, limited by {LIMITS[fit.limit]}."
    return fit, [{"finding": "occupancy", "advice": f"{advice} {fit.advice or ''}".strip()}]


def _occupancy(kernel: Row, target: Target, wave: int) -> Occupancy:
    capacity = capacities()[target.name, wave]
    vgprs, agprs = kernel.get("arch_vgprs") or kernel["vgprs"], kernel.get("agprs") or 0
    if capacity.agpr_file == "none":
        vgprs, agprs = vgprs + agprs, 0
    elif vgprs > capacity.max_vgprs and vgprs + agprs <= capacity.max_vgprs + capacity.max_agprs:
        vgprs, agprs = capacity.max_vgprs, vgprs + agprs - capacity.max_vgprs
    sgprs = min(kernel.get("sgprs") or 0, capacity.max_sgprs)
    size = kernel.get("workgroup_size") or 256
    return occupancy(target.name, vgprs, agprs, kernel["lds_bytes"] or 0, size, wave, sgprs=sgprs)
