"""Products: a target with a number of units, a clock and memory."""

from dataclasses import asdict, dataclass
from functools import cache

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.catalog.targets import all_targets
from isalab.frames import build_frame

_COLUMNS = {
    "device": "string",
    "vendor": "string",
    "target": "string",
    "architecture": "string",
    "compute_units": "Int64",
    "unit": "string",
    "dies": "Int64",
    "boost_clock_mhz": "Int64",
    "tensor_clock_mhz": "Int64",
    "memory_gb": "Int64",
    "memory_bandwidth_gbs": "Float64",
    "l2_mb": "Float64",
    "llc_mb": "Float64",
    "lds_kb_per_cu": "Int64",
    "tdp_w": "Int64",
    "product_line": "string",
    "provenance": "string",
    "source": "string",
    "note": "string",
}


@dataclass(frozen=True)
class Device:
    name: str
    target: str
    compute_units: int
    unit: str  # What `compute_units` counts: CU, WGP or SM.
    dies: int | None  # How many GPUs the board shows to software. A kernel runs on one of them.
    boost_clock_mhz: int
    tensor_clock_mhz: int | None
    memory_gb: int | None
    memory_bandwidth_gbs: float | None
    l2_mb: float | None
    llc_mb: float | None
    lds_kb_per_cu: int | None
    tdp_w: int | None
    product_line: str | None  # NVIDIA's rates differ between lines with one target.
    provenance: str
    source: str
    note: str | None


@cache
def all_devices() -> dict[str, Device]:
    devices = (Device(name=row.pop("device"), **row) for row in load_rows("devices", _COLUMNS))
    return {device.name: device for device in devices}


def devices_of(*targets: str) -> list[Device]:
    return [device for device in all_devices().values() if device.target in targets]


def devices() -> pd.DataFrame:
    """Every known device, with its figures and their sources.

    MI250 and MI250X are listed as whole boards, with two `dies`.

    Returns:
        A row per device, with its `target`, clocks, memory, caches and power. `unit` says whether
        `compute_units` counts CUs, WGPs or SMs. `provenance` is `vendor` or `second-hand`.

    Example:
        >>> isalab.devices().loc[["MI300X", "H100 SXM"], ["target", "compute_units", "unit", "memory_gb"]]
                  target  compute_units unit  memory_gb
        device
        MI300X    gfx942            304   CU        192
        H100 SXM   sm_90            132   SM         80
    """
    rows = []
    for device in all_devices().values():
        architecture = all_targets()[device.target].architecture
        rows.append(
            asdict(device)
            | {"device": device.name, "vendor": architecture.vendor, "architecture": architecture.name}
        )
    return build_frame(rows, _COLUMNS, index="device")
