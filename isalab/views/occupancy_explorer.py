"""The occupancy explorer."""

from collections.abc import Iterable
from typing import Any

import traitlets

from isalab.catalog.lookup import TargetLike
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError, choice
from isalab.markup import render
from isalab.plots.geometry.charts import staircase
from isalab.throughput.capacities import capacities
from isalab.throughput.occupancy import RESOURCES, occupancy
from isalab.throughput.occupancy_tables import occupancies, occupancy_steps
from isalab.throughput.sizes import flag, whole_number
from isalab.views.base import Shown, View
from isalab.views.controls import Chips, Picker
from isalab.views.fields import number_field
from isalab.views.python_line import call
from isalab.views.spelling import (
    Names,
    target_name,
)
from isalab.views.svg_charts import charts

_FIELDS = {
    "vgprs": "VGPRs",
    "agprs": "AGPRs",
    "sgprs": "SGPRs",
    "lds_bytes": "LDS bytes",
    "workgroup_size": "Workgroup size",
    "barriers": "CUDA barriers",
}
_DEFAULTS = {"agprs": 0, "sgprs": 0, "lds_bytes": 0, "workgroup_size": 256, "barriers": 1, "cu_mode": False}


class OccupancyExplorer(View):
    """Shows how many waves of a kernel fit on several targets, and what to give up for one more.

    `.frame` is that of `isalab.occupancies`.

    Args:
        targets: Targets or devices.
        vgprs, agprs, sgprs: The registers that a wave uses.
        lds_bytes: The LDS that a workgroup uses.
        workgroup_size: The lanes of a workgroup.
        wave: The wave size, on targets that have two.
        resource: What the staircase is drawn against: `"vgprs"`, `"agprs"`, `"sgprs"` or `"lds_bytes"`.
        cu_mode: On RDNA, keeps each workgroup in one CU.
        barriers: On NVIDIA, the barriers that a block uses.

    Example:
        >>> isalab.views.OccupancyExplorer(["MI300X", "gfx1100"], vgprs=128).frame["waves_per_simd"].tolist()
        [4, 10]
    """

    targets = Names(target_name)
    resource = traitlets.Any().tag(state=True)
    vgprs = traitlets.Any().tag(state=True)
    agprs = traitlets.Any().tag(state=True)
    sgprs = traitlets.Any().tag(state=True)
    lds_bytes = traitlets.Any().tag(state=True)
    workgroup_size = traitlets.Any().tag(state=True)
    barriers = traitlets.Any().tag(state=True)
    wave = traitlets.Any().tag(state=True)
    cu_mode = traitlets.Any().tag(state=True)

    def __init__(
        self,
        targets: Iterable[TargetLike] = ("gfx908", "gfx942", "gfx1030", "gfx1100"),
        vgprs: int = 128,
        agprs: int = 0,
        lds_bytes: int = 0,
        workgroup_size: int = 256,
        wave: int | None = None,
        *,
        sgprs: int = 0,
        resource: str = "vgprs",
        cu_mode: bool = False,
        barriers: int = 1,
    ) -> None:
        usage = dict(zip(_FIELDS, (vgprs, agprs, sgprs, lds_bytes, workgroup_size, barriers), strict=True))
        super().__init__(targets=targets, resource=resource, wave=wave, cu_mode=cu_mode, **usage)
        known = dict.fromkeys(target for target, _ in capacities())
        groups = {found.name: [name for name in known if name in found.targets] for found in architectures()}
        self._start(
            [self._linked("targets", Picker("Targets", groups, {"All": list(known)}))],
            [
                number_field(self, name, label, 7 if name == "lds_bytes" else 4)
                for name, label in _FIELDS.items()
            ],
            [
                self._linked("resource", Chips("Stairs of", {name: _FIELDS[name] for name in RESOURCES})),
                self._linked("wave", Chips("Wave size", {None: "default", 32: "32", 64: "64"})),
                self._linked("cu_mode", Chips("RDNA mode", {False: "WGP", True: "CU"})),
            ],
        )

    def _show(self) -> Shown:
        resource = choice("resource", self.resource, RESOURCES)
        usage: dict[str, Any] = {
            name: whole_number(label, getattr(self, name), least=int(name == "workgroup_size"))
            for name, label in _FIELDS.items()
        } | {"wave": self.wave, "cu_mode": flag("CU mode", self.cu_mode)}
        results, refusals = {}, []
        for target in self.targets:
            try:
                results[target] = occupancy(target, **usage)
            except IsalabError as error:
                refusals.append(str(error))
        if not results:
            raise IsalabError(refusals[0] if refusals else "Pick at least one target.")
        marks = {found.target: (usage[resource], float(found.waves_per_simd)) for found in results.values()}
        stairs = staircase(occupancy_steps(list(results), resource, **usage), marks)
        drawings = {"wide": charts((stairs, 880), height=290), "narrow": charts((stairs, 350), height=260)}
        body = render("occupancy_explorer", results=results.values(), refusals=refusals, **drawings)
        given = {name: value for name, value in usage.items() if value != _DEFAULTS.get(name)}
        return Shown(occupancies(list(results), **usage), call("occupancies", list(results), **given), body)
