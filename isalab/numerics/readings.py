"""What the same bits mean elsewhere."""

from collections.abc import Iterable
from dataclasses import dataclass

from isalab.catalog.lookup import TargetLike, find_target
from isalab.numerics.base import NumberFormat
from isalab.numerics.lookup import FP8_FORMATS, all_formats


@dataclass(frozen=True)
class Reading:
    target: str
    format: NumberFormat | None  # None where the target has no 8-bit floats.


def target_readings(found: NumberFormat, targets: Iterable[TargetLike]) -> list[Reading]:
    """How each target reads an 8-bit float. Other formats are the same everywhere, and have no readings."""
    resolved = [find_target(target) for target in targets]
    return [
        Reading(target.name, all_formats().get(flavours.get(target.architecture.fp8, "")))
        for flavours in FP8_FORMATS.values()
        if found.name in flavours.values()
        for target in resolved
    ]


def same_width(found: NumberFormat) -> list[NumberFormat]:
    return [other for other in all_formats().values() if other.bits == found.bits]
