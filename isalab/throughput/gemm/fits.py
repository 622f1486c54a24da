"""Calibrated constants, and which of them a device and type uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import numpy.typing as npt

from isalab.catalog.bundled import load_rows
from isalab.catalog.devices import Device, all_devices
from isalab.catalog.dtypes import type_bits
from isalab.catalog.targets import all_targets, architectures
from isalab.frames import Row
from isalab.throughput.gemm.model import Constants, Shapes
from isalab.throughput.sizes import Floats

FIT_COLUMNS = {
    "device": "string",
    "dtype": "string",
    "block_scaled": "boolean",
    "timings": "Int64",
    **dict.fromkeys(Constants._fields, "Float64"),
    "spread": "Float64",
    **{f"{end}_{size}": "Int64" for size in Shapes._fields for end in ("min", "max")},
}
# A size further than this factor from all measured ones is an extrapolation.
_REACH = 2


@dataclass(frozen=True)
class Fit:
    device: str
    dtype: str
    block_scaled: bool
    timings: int
    constants: Constants
    spread: float  # Nine measurements in ten lie within this factor of the estimate.
    extent: tuple[tuple[int, int], ...]  # The least and the greatest m, n, k and batch that were measured.

    @classmethod
    def from_row(cls, row: Row) -> "Fit":
        constants = Constants(*(row[name] for name in Constants._fields))
        extent = tuple((row[f"min_{size}"], row[f"max_{size}"]) for size in Shapes._fields)
        subject = (row["device"], row["dtype"], row["block_scaled"])
        return cls(*subject, row["timings"], constants, row["spread"], extent)

    def row(self) -> Row:
        head = (self.device, self.dtype, self.block_scaled, self.timings)
        ends = (size for pair in self.extent for size in pair)
        return dict(zip(FIT_COLUMNS, (*head, *self.constants, self.spread, *ends), strict=True))

    @property
    def label(self) -> str:
        return f"{self.device} {self.dtype}{' block-scaled' * self.block_scaled}"

    def covers(self, shapes: Shapes) -> npt.NDArray[np.bool_]:
        within = [
            (sizes * _REACH >= least) & (sizes <= greatest * _REACH)
            for sizes, (least, greatest) in zip(shapes, self.extent, strict=True)
        ]
        return np.asarray(np.logical_and.reduce(within))

    def spreads(self, shapes: Shapes, is_calibrated: bool) -> Floats:
        """The factor of each shape's range. Borrowing adds its error to the lender's, as independent."""
        pooled = pooled_spreads()
        own = np.where(self.covers(shapes), self.spread, max(self.spread, pooled["extrapolated"]))
        return own if is_calibrated else np.exp(np.hypot(np.log(own), np.log(pooled["borrowed"])))


@cache
def bundled_fits() -> tuple[Fit, ...]:
    return tuple(map(Fit.from_row, load_rows("gemm_constants", FIT_COLUMNS)))


@cache
def pooled_spreads() -> dict[str, float]:
    """The spread over all devices, for estimates that are "measured", "extrapolated" or "borrowed"."""
    return {row["case"]: row["spread"] for row in load_rows("gemm_spreads", {"spread": "Float64"})}


def type_distance(fit: Fit, dtype: str, block_scaled: bool) -> float:
    measured, wanted = type_bits(fit.dtype), type_bits(dtype)
    width = abs(float(np.log2(measured / wanted)))
    # Scales cost the measured fp8 kernels much of their rate, and the fp4 ones little.
    scaling = 1.5 if max(measured, wanted) >= 8 else 0.25
    return 2 * width + 0.25 * (fit.dtype != dtype) + scaling * (fit.block_scaled != block_scaled)


def nearest(fits: Iterable[Fit], device: Device | None, dtype: str, block_scaled: bool) -> Fit:
    """The fit of the closest device and type; of equals, the one that explains its timings best.

    Without a device to compare with, it is the one with the most timings.
    """

    def distance(fit: Fit) -> tuple[float, float]:
        apart = type_distance(fit, dtype, block_scaled)
        if device is None:
            return apart, -fit.timings
        return apart + _device_distance(device, all_devices()[fit.device]), fit.spread

    return min(fits, key=distance)


def _device_distance(one: Device, other: Device) -> float:
    first, second = (all_targets()[device.target].architecture for device in (one, other))
    if first.vendor != second.vendor:
        return 12
    generations = abs(architectures().index(first) - architectures().index(second))
    # Gaming cards have a low matrix peak for their power, and so come closer to it.
    is_gaming = [device.name.startswith("RTX") for device in (one, other)]
    other_market = is_gaming[0] != is_gaming[1] or first.wave_sizes != second.wave_sizes
    return 0.5 * (one != other) + 1.5 * min(generations, 1) + 0.5 * generations + 4 * other_market
