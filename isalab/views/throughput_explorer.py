"""The throughput explorer."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import traitlets

import isalab
from isalab.catalog.devices import all_devices, devices_of
from isalab.catalog.dtypes import INPUT_DTYPES, find_dtype
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError, choice
from isalab.frames import Row
from isalab.markup import render
from isalab.plots.geometry.bars import MEASURES, arrange
from isalab.throughput.peaks import peaks
from isalab.views.base import Shown, View
from isalab.views.controls import Chips, Picker
from isalab.views.python_line import call
from isalab.views.spelling import (
    Names,
    device_name,
)
from isalab.words import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 600
_ALL = "all"


class ThroughputExplorer(View):
    """Draws peak matrix throughput as bars. Each bar opens to show its instruction and its sources.

    `.frame` is that of `isalab.peaks`, and `.figure()` gives the bars as a matplotlib figure.

    Args:
        devices: The devices to compare.
        dtypes: The input types. The default is all.
        sparse: False for dense rates, True for sparse ones, or None for both.
        measure: `"tflops"`, `"ops_per_clock"` or `"tflops_per_watt"`.
        by: `"dtype"` for each type's fastest instruction, or `"instruction"` for all.

    Example:
        >>> isalab.views.ThroughputExplorer(["MI300X", "MI355X"], ["bf16"]).frame["tflops"].round().tolist()
        [1307.0, 2517.0]
    """

    devices = Names(device_name)
    dtypes = Names(lambda name: find_dtype(name).dtype)
    sparse = traitlets.Bool(allow_none=True).tag(state=True)
    measure = traitlets.Any().tag(state=True)
    by = traitlets.Any().tag(state=True)

    def __init__(
        self,
        devices: Iterable[str] = ("MI300X", "MI355X"),
        dtypes: Iterable[object] = INPUT_DTYPES,
        *,
        sparse: bool | None = False,
        measure: str = "tflops",
        by: str = "dtype",
    ) -> None:
        super().__init__(devices=devices, dtypes=dtypes, sparse=sparse, measure=measure, by=by)
        measures = {"tflops": "TFLOPS", "ops_per_clock": "per clock", "tflops_per_watt": "per watt"}
        self._types = Chips("Types", {name: name for name in (_ALL, *INPUT_DTYPES)}, multiple=True)
        self._on_input(self._types, self._take_types)
        self._start(
            [self._linked("devices", _picker())],
            [self._types],
            [
                self._linked("sparse", Chips("Matrix A", {False: "dense", True: "sparse", None: "both"})),
                self._linked("measure", Chips("Measure", measures)),
                self._linked("by", Chips("Show", {"dtype": "fastest", "instruction": "each instruction"})),
            ],
        )

    def figure(self, ax: "Axes | None" = None) -> "Figure":
        """What the view shows, as a matplotlib figure. `ax` is the axes to draw on."""
        figure: Figure = isalab.plots.peaks(self.frame, ax, measure=self.measure)
        return figure

    def _take_types(self, pressed: list[str]) -> None:
        """From all types, one press shows one type. Releasing the last shows all again."""
        types = [name for name in pressed if name != _ALL]
        wants_all = not types or (_ALL in pressed and set(self.dtypes) != set(INPUT_DTYPES))
        self._update(dtypes=INPUT_DTYPES if wants_all else types)

    def _show(self) -> Shown:
        dtypes = None if set(self.dtypes) == set(INPUT_DTYPES) else self.dtypes
        self._types.value = [_ALL] if dtypes is None else dtypes
        if not self.devices or not self.dtypes:
            raise IsalabError("Pick at least one device and one type.")
        frame = peaks(self.devices, dtypes, sparse=self.sparse, by=self.by)
        line = call(
            "peaks",
            self.devices,
            dtype=dtypes,
            sparse=self.sparse,
            by=None if self.by == "dtype" else self.by,
        )
        bars = arrange(frame.head(_MOST_BARS), self.measure)
        remarks = []
        if len(frame) > _MOST_BARS:
            remarks.append(f"The first {_MOST_BARS} of {len(frame)} bars. Pick fewer devices or types.")
        if idle := [name for name in self.devices if name not in set(frame["device"])]:
            remarks.append(f"No known matrix rate for this choice: {', '.join(idle)}.")
        if hearsay := [name for name in bars.colours if all_devices()[name].provenance != "vendor"]:
            remarks.append(f"Second-hand figures: {', '.join(hearsay)}.")
        body = render(
            "throughput_explorer",
            bars=bars,
            longest=max((bar.value or 0 for group in bars.groups.values() for bar in group), default=0) or 1,
            by_instruction=self.by.strip().lower() == "instruction",
            working=partial(_working, choice("measure", self.measure, MEASURES)),
            remarks=remarks,
        )
        return Shown(frame, line, body)


def _picker() -> Picker:
    with_matrix = [found for found in architectures() if found.matrix_engine != "none"]
    groups = {
        f"{found.vendor} {found.name}": [device.name for device in devices_of(*found.targets)]
        for found in with_matrix
    }
    families = {"Instinct": "AMD CDNA", "Radeon": "AMD RDNA", "NVIDIA": "NVIDIA"}
    presets = {
        f"All {family}": [
            name for heading, names in groups.items() if heading.startswith(prefix) for name in names
        ]
        for family, prefix in families.items()
    }
    return Picker("Devices", groups, presets)


def _working(measure: str, row: Row) -> str:
    factors = f"{row['ops_per_clock']} × {row['units']} {row['unit']}s × {row['clock_mhz'] / 1000:g} GHz"
    watts = all_devices()[row["device"]].tdp_w
    working = {
        "tflops": factors,
        "ops_per_clock": f"per {row['unit']}",
        "tflops_per_watt": f"{plain(row['tflops'])} ÷ {watts} W" if watts else "rated power unknown",
    }[measure]
    differs = abs(row["deviation"] or 0) > 0.01
    if differs and measure == "tflops":
        working += f"; published {plain(row['published_tflops'])}"
    return working
