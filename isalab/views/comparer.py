"""The architecture comparer."""

from collections.abc import Iterable
from typing import Any

import ipywidgets
import traitlets

from isalab.catalog.capabilities import rocm_steps
from isalab.catalog.devices import all_devices
from isalab.catalog.lookup import TargetLike, canonical_name
from isalab.catalog.targets import architectures
from isalab.porting.compare import side_by_side
from isalab.sources.tensile_capabilities import RocmLike
from isalab.views.base import Shown, View, call, canonical_list
from isalab.views.controls import Chips, Picker


class Comparer(View):
    """Targets and devices side by side. `frame` is the capability grid, and `tables` has the rest."""

    targets = traitlets.Any().tag(state=True)
    differences_only = traitlets.Bool().tag(state=True)
    rocm = traitlets.Any().tag(state=True)

    def __init__(
        self,
        targets: Iterable[TargetLike] = ("MI300X", "MI355X"),
        *,
        differences_only: bool = True,
        rocm: RocmLike = None,
    ) -> None:
        super().__init__(targets=targets, differences_only=differences_only, rocm=rocm)
        switch = ipywidgets.Checkbox(description="Differences only", indent=False, layout={"width": "auto"})
        self._start(
            [self._linked("targets", _picker())],
            [
                self._linked("differences_only", switch),
                self._linked("rocm", Chips("ROCm", _rocm_options(rocm))),
            ],
        )

    @traitlets.validate("targets")
    def _spell_targets(self, proposal: Any) -> list[str]:
        return canonical_list(proposal.value, canonical_name)

    def _show(self) -> Shown:
        self.tables = side_by_side(self.targets, rocm=self.rocm, differences_only=self.differences_only)
        line = call(
            "side_by_side", self.targets, rocm=self.rocm, differences_only=self.differences_only or None
        )
        return Shown(self.tables.capabilities, f"{line}.capabilities", self.tables._html())


def _picker() -> Picker:
    groups = {
        f"{found.vendor} {found.name}": [
            *sorted(found.targets),
            *(device.name for device in all_devices().values() if device.target in found.targets),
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


def _rocm_options(chosen: RocmLike) -> dict[Any, str]:
    """One choice for each stretch of versions over which Tensile's table stays the same."""
    options: dict[Any, str] = {}
    for step in rocm_steps():
        major, minor = map(int, step.split("."))
        before = f"{major}.{minor - 1}" if minor else f"{major - 1}.9"
        options[before] = f"before {step}"
    options[None] = f"{rocm_steps()[-1]} and later"
    return options if chosen in options else options | {chosen: str(chosen)}
