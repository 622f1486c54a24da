"""The comparer's menus of targets and of ROCm versions."""

from typing import Any

from isalab.catalog.capabilities import rocm_steps
from isalab.catalog.devices import devices_of
from isalab.catalog.targets import architectures
from isalab.sources.tensile_capabilities import RocmLike
from isalab.views.controls import Picker


def target_picker() -> Picker:
    groups = {
        f"{found.vendor} {found.name}": [
            *sorted(found.targets),
            *(device.name for device in devices_of(*found.targets)),
        ]
        for found in architectures()
    }
    presets = {
        "CDNA generations": [found.targets[0] for found in architectures() if found.name.startswith("CDNA")],
        "RDNA generations": [found.targets[0] for found in architectures() if found.name.startswith("RDNA")],
        "NVIDIA targets": [
            name for found in architectures() if found.vendor == "NVIDIA" for name in found.targets
        ],
        "All AMD targets": [
            name for found in architectures() if found.vendor == "AMD" for name in sorted(found.targets)
        ],
    }
    return Picker("Compare", groups, presets)


def rocm_options(chosen: RocmLike) -> dict[Any, str]:
    """One choice for each stretch of versions over which Tensile's table stays the same."""
    options: dict[Any, str] = {}
    for step in rocm_steps():
        major, minor = map(int, step.split("."))
        before = f"{major}.{minor - 1}" if minor else f"{major - 1}.9"
        options[before] = f"before {step}"
    options[None] = f"{rocm_steps()[-1]} and later"
    return options if chosen in options else options | {chosen: str(chosen)}
