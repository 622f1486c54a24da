"""Occupancy as frames: one kernel on several targets, and the staircase over one resource."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from isalab.catalog.lookup import TargetLike, one_or_many
from isalab.errors import choice
from isalab.frames import Row, build_frame
from isalab.throughput.capacities import Capacity, find_capacity
from isalab.throughput.occupancy import RESOURCES, checked_usage, most_that, occupancy
from isalab.throughput.residency import Usage, binding_limit, waves_per_simd
from isalab.throughput.sizes import flag

_COLUMNS = {
    "target": "string",
    "wave": "Int64",
    "waves_per_simd": "Int64",
    "max_waves_per_simd": "Int64",
    "limit": "string",
    "resident_waves_per_simd": "Float64",
    "resident_waves": "Int64",
    "fraction": "Float64",
    "resident_workgroups": "Int64",
    "unit": "string",
    "advice": "string",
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


def occupancies(
    targets: TargetLike | Iterable[TargetLike],
    vgprs: int,
    agprs: int = 0,
    lds_bytes: int = 0,
    workgroup_size: int = 256,
    wave: int | None = None,
    *,
    sgprs: int = 0,
    cu_mode: bool = False,
    barriers: int = 1,
) -> pd.DataFrame:
    """The occupancy of one kernel on several targets.

    Args:
        targets: One target or device, or several.
        vgprs, agprs, lds_bytes, workgroup_size, wave, sgprs, cu_mode, barriers: As in `occupancy`.

    Returns:
        A row per target. The columns are the attributes of `occupancy`'s result, such as `waves_per_simd`,
        `limit`, `fraction` and `advice`.

    Example:
        >>> isalab.occupancies(["MI300X", "gfx1201", "H100"], 96)[["target", "resident_waves", "fraction"]]
            target  resident_waves  fraction
        0   gfx942              20     0.625
        1  gfx1201              64       1.0
        2    sm_90              16      0.25
    """
    usage = (vgprs, agprs, lds_bytes, workgroup_size, wave)
    found = (
        occupancy(name, *usage, sgprs=sgprs, cu_mode=cu_mode, barriers=barriers)
        for name in one_or_many(targets)
    )
    return build_frame(({name: getattr(each, name) for name in _COLUMNS} for each in found), _COLUMNS)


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
    cu_mode: bool = False,
    barriers: int = 1,
) -> pd.DataFrame:
    """How occupancy falls, step by step, as a kernel uses more of one resource.

    `plots.occupancy` draws the frame.

    Args:
        targets: One target or device, or several.
        resource: The one that varies: `"vgprs"`, `"agprs"`, `"sgprs"` or `"lds_bytes"`.
        vgprs, agprs, lds_bytes, workgroup_size, wave, sgprs, cu_mode, barriers: What stays fixed, as in
            `occupancy`.

    Returns:
        A row per target and step. Any amount from `first` to `last` gives `waves_per_simd`.

    Example:
        >>> isalab.occupancy_steps("MI300X")[["first", "last", "waves_per_simd"]].tail(3)
           first  last  waves_per_simd
        4     97   128               4
        5    129   168               3
        6    169   256               2
    """
    resource = choice("resource", resource, RESOURCES)
    held = replace(Usage(vgprs, agprs, sgprs, lds_bytes, workgroup_size, barriers), **{resource: 0})
    cu_mode = flag("cu_mode", cu_mode)
    capacities = dict.fromkeys(find_capacity(name, wave, cu_mode) for name in one_or_many(targets))
    rows = (row for found in capacities for row in _steps(found, checked_usage(found, held), resource))
    return build_frame(rows, _STEP_COLUMNS)


def _steps(capacity: Capacity, usage: Usage, resource: str) -> Iterator[Row]:
    first, most = 0, getattr(capacity, f"max_{resource}")

    def keeps_the_waves(tried: Usage) -> bool:
        return waves_per_simd(capacity, tried) >= waves

    while first <= most:
        start = replace(usage, **{resource: first})
        waves = waves_per_simd(capacity, start)
        last = most_that(usage, resource, most, keeps_the_waves)
        values = (
            capacity.target,
            capacity.wave,
            resource,
            first,
            last,
            waves,
            binding_limit(capacity, start),
        )
        yield dict(zip(_STEP_COLUMNS, values, strict=True))
        first = last + 1
