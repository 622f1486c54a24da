"""The constants of one device and type, with the timings behind them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import numpy.typing as npt

from isalab.catalog.bundled import load_rows
from isalab.catalog.devices import Device, all_devices
from isalab.catalog.dtypes import type_bits
from isalab.catalog.targets import all_targets
from isalab.frames import Row
from isalab.throughput.gemm.model import Constants, Shapes
from isalab.throughput.gemm.sharing import bundled_effects, constants_of, effect_weights, type_kinds
from isalab.throughput.sizes import Floats

FIT_COLUMNS = {
    "device": "string",
    "dtype": "string",
    "block_scaled": "boolean",
    "timings": "Int64",
    "shapes": "Int64",
    **dict.fromkeys((*Constants._fields, "overhead_us", "spread"), "Float64"),
    **{f"{end}_{size}": "Int64" for size in Shapes._fields for end in ("min", "max")},
}
# A fit needs as many different shapes as the model has constants.
ENOUGH_SHAPES = 10
# A size further than this factor from all measured ones is an extrapolation.
_REACH = 2

Extent = tuple[tuple[int, int], ...]  # The least and the greatest m, n, k and batch that were measured.


@dataclass(frozen=True)
class Fit:
    device: str  # Or the architecture, for constants that no timing of this device and type has touched.
    dtype: str
    block_scaled: bool
    timings: int
    shapes: int | None  # How many of them differ. A version 1 file does not say.
    constants: Constants
    overhead_us: float  # What the user's benchmark adds to each time.
    spread: float  # Nine measurements in ten lie within this factor of the estimate.
    extent: Extent

    @classmethod
    def from_row(cls, row: Row) -> "Fit":
        constants = Constants(*(row[name] for name in Constants._fields if name in row))
        subject = (row["device"], row["dtype"], row["block_scaled"], row["timings"], row.get("shapes"))
        return cls(*subject, constants, row.get("overhead_us", 0), row["spread"], extent_of([row]))

    def row(self) -> Row:
        head = (self.device, self.dtype, self.block_scaled, self.timings, self.shapes)
        ends = (size for pair in self.extent for size in pair)
        return dict(
            zip(FIT_COLUMNS, (*head, *self.constants, self.overhead_us, self.spread, *ends), strict=True)
        )

    @property
    def label(self) -> str:
        return f"{self.device} {self.type_label}"

    @property
    def type_label(self) -> str:
        return f"{self.dtype} block-scaled" if self.block_scaled else self.dtype

    @property
    def has_enough_timings(self) -> bool:
        return self.shapes is None or self.shapes >= ENOUGH_SHAPES

    def covers(self, shapes: Shapes) -> npt.NDArray[np.bool_]:
        within = [
            (sizes * _REACH >= least) & (sizes <= greatest * _REACH)
            for sizes, (least, greatest) in zip(shapes, self.extent, strict=True)
        ]
        return np.asarray(np.logical_and.reduce(within))

    def spreads(self, shapes: Shapes, is_calibrated: bool, pooled: Mapping[str, float]) -> Floats:
        """The factor of each shape's range. Constants of another device or type add an independent error."""
        own = np.where(self.covers(shapes), self.spread, max(self.spread, pooled["extrapolated"]))
        return own if is_calibrated else np.exp(np.hypot(np.log(own), np.log(pooled["borrowed"])))


def extent_of(rows: list[Row]) -> Extent:
    return tuple(
        (min(row[f"min_{size}"] for row in rows), max(row[f"max_{size}"] for row in rows))
        for size in Shapes._fields
    )


@cache
def pooled_spreads() -> dict[str, float]:
    """The spread over all devices, for estimates that are "measured", "extrapolated" or "borrowed"."""
    return {row["case"]: row["spread"] for row in load_rows("gemm_spreads", {"spread": "Float64"})}


@cache
def coverage() -> dict[tuple[str, str, bool], Row]:
    """For each measured device, type and scaling: how many timings it has, their sizes and their spread."""
    rows = load_rows("gemm_coverage", FIT_COLUMNS)
    return {(row["device"], row["dtype"], row["block_scaled"]): row for row in rows}


def shared_fit(base: Device | None, figures: Mapping[str, float], dtype: str, block_scaled: bool) -> Fit:
    """The constants that the published timings give a device of the catalog, with other `figures`."""
    constants = constants_of(effect_weights(base, figures, dtype, block_scaled), bundled_effects())
    if base and base.unit == "WGP":
        # Its forerunners' rates are for one CU, and a WGP has two.
        rates = ("load_bytes_per_clock", "store_bytes_per_clock")
        constants = constants._replace(**{name: 2 * getattr(constants, name) for name in rates})
    own = coverage().get((base.name, dtype, block_scaled)) if base else None
    if own and own["shapes"] >= ENOUGH_SHAPES:
        return Fit.from_row(own | constants._asdict())
    name = _architecture(base) if base else "any GPU"
    timings, shapes = (own["timings"], own["shapes"]) if own else (0, 0)
    spread, extent = pooled_spreads()["measured"], _relatives_extent(base, dtype, block_scaled)
    return Fit(
        own["device"] if own else name, dtype, block_scaled, timings, shapes, constants, 0, spread, extent
    )


def type_distance(fit: Fit, dtype: str, block_scaled: bool) -> float:
    measured, wanted = type_bits(fit.dtype), type_bits(dtype)
    width = abs(float(np.log2(measured / wanted)))
    # Scales cost the measured fp8 kernels much of their rate, and the fp4 ones little.
    scaling = 1.5 if max(measured, wanted) >= 8 else 0.25
    return 2 * width + 0.25 * (fit.dtype != dtype) + scaling * (fit.block_scaled != block_scaled)


def _architecture(device: Device) -> str:
    return all_targets()[device.target].architecture.name


@cache
def _relatives_extent(base: Device | None, dtype: str, block_scaled: bool) -> Extent:
    """The sizes measured on this architecture and kind of type, else on the architecture, else anywhere."""
    rows = list(coverage().values())
    kin = [row for row in rows if base and _architecture(all_devices()[row["device"]]) == _architecture(base)]
    kind = type_kinds(base, dtype, block_scaled)[0]
    alike = [row for row in kin if type_kinds(base, row["dtype"], row["block_scaled"])[0] == kind]
    return extent_of(alike or kin or rows)
