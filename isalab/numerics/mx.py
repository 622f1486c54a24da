"""Block quantisation: narrow elements that share a scale, as in OCP's MX formats."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isalab.catalog.bits import as_integer
from isalab.errors import IsalabError, choice
from isalab.markup import page
from isalab.numerics.arrays import Array, as_floats
from isalab.numerics.base import ROUNDINGS, NumberFormat
from isalab.numerics.floats import FloatFormat
from isalab.numerics.lookup import FP8_FORMATS, number_format
from isalab.numerics.scale_rules import block_scale_bits, chosen_rule, scale_format_of

OUTCOMES = ("exact", "rounded", "flushed to zero", "clipped")


@dataclass(frozen=True, repr=False, eq=False)
class Quantized:
    """An array after block quantisation. The arrays have its shape; the scales have one entry for a block."""

    element: NumberFormat
    scale: NumberFormat
    block: int
    original: Array
    values: Array  # What the hardware would compute with.
    element_bits: Array
    scale_bits: Array
    scales: Array
    clipped: Array
    axis: int
    tensor_scale: float  # It multiplies every block's scale.
    rule: str

    @property
    def error(self) -> Array:
        return np.asarray(self.values - self.original)

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each element, in C order."""
        columns = {"original": self.original, "value": self.values, "error": self.error}
        outcome = pd.Categorical.from_codes(self._outcomes().ravel(), pd.Index(OUTCOMES))
        return pd.DataFrame({name: cells.ravel() for name, cells in columns.items()} | {"outcome": outcome})

    @property
    def summary(self) -> "pd.Series[float]":
        """The error in figures. `exact`, `flushed_to_zero` and `clipped` are shares of the elements."""
        noise, signal = _rms(self.error), _rms(self.original)
        shares = np.bincount(self._outcomes().ravel(), minlength=len(OUTCOMES)) / self.values.size
        figures = {
            "bits_per_element": self.element.bits + self.scale.bits * self.scales.size / self.values.size,
            "max_error": np.abs(self.error).max(),
            "rms_error": noise,
            "snr_db": 20 * math.log10(signal / noise) if noise else math.inf,
            "exact": shares[0],
            "flushed_to_zero": shares[2],
            "clipped": shares[3],
        }
        return pd.Series(figures, name=self.element.name, dtype=float)

    def _outcomes(self) -> Array:
        """Positions in `OUTCOMES`."""
        return np.select([self.values == self.original, self.clipped, self.values == 0], [0, 3, 2], 1)

    def _report(self) -> tuple[str, dict[str, str]]:
        figures = self.summary
        title = (
            f"{self.values.size:,} values as {self.element.title}, {self.block} to an {self.scale.name} scale"
        )
        return title, {
            "Scale rule": self.rule,
            **({"Tensor scale": f"{self.tensor_scale:.6g}"} if self.tensor_scale != 1 else {}),
            "Bits per element": f"{figures['bits_per_element']:.3g}",
            "Signal to noise": f"{figures['snr_db']:.1f} dB",
            "RMS error": f"{figures['rms_error']:.3g}",
            "Largest error": f"{figures['max_error']:.3g}",
            "Exact": f"{figures['exact']:.1%}",
            "Flushed to zero": f"{figures['flushed_to_zero']:.1%}",
            "Clipped": f"{figures['clipped']:.1%}",
        }

    def __repr__(self) -> str:
        title, lines = self._report()
        return "\n".join([title, *(f"  {heading}: {text}" for heading, text in lines.items())])

    def _repr_html_(self) -> str:
        title, lines = self._report()
        return page("facts", title=title, facts=lines)


def quantize_mx(
    array: object,
    element: object = "fp4",
    *,
    block: int = 32,
    axis: int = -1,
    scale: object = "e8m0",
    clip: bool = True,
    rule: str | None = None,
    tensor_scale: float | None = None,
    rounding: str = "nearest_even",
    seed: int | np.random.Generator | None = None,
) -> Quantized:
    """Quantises an array in blocks that share a scale, as the MX formats and NVFP4 do.

    A checkpoint and its kernel must pick their scales by the same `rule`.

    Args:
        array: The values. NaN or infinity is an error.
        element: A signed format of at most 8 bits, such as `"mxfp4"`, `"e3m2"` or `"int8"`. `"fp8"` and
            `"bf8"` are OCP's here. `"nvfp4"` always has blocks of 16 and an `e4m3` scale.
        block: How many elements share a scale. The last block may be short.
        axis: The axis along which the blocks run.
        scale: The format of the scales: `"e8m0"`, `"e5m3"` or `"e4m3"`.
        clip: `False` picks scales that never clip. It selects the rule `"rceil"`.
        rule: How a block's largest magnitude gives its scale: `"floor"`, `"even"`, `"ceil"`, `"rceil"` or
            `"nearest"`. The default is OCP's `"floor"` for `e8m0`, and `"nearest"` for the other scales.
        tensor_scale: One FP32 scale for the whole array. The default is 1. For NVFP4 it is fitted to the
            largest magnitude.
        rounding: How the elements round: `"nearest_even"`, `"toward_zero"`, `"up"`, `"down"` or
            `"stochastic"`.
        seed: A seed or a numpy Generator, for stochastic rounding.

    Returns:
        An object that shows as a report. It has the arrays `.values`, `.error`, `.element_bits`, `.scales`
        and `.scale_bits`. `.frame` has a row per element, and `.summary` has the errors in figures.

    Example:
        >>> quantized = isalab.quantize_mx([28, 3.2, 0.5, -8], "mxfp4")
        >>> quantized.values.tolist(), quantized.scales.tolist()
        ([24.0, 4.0, 0.0, -8.0], [4.0])
        >>> quantized.frame.outcome.tolist()
        ['clipped', 'rounded', 'flushed to zero', 'exact']
    """
    is_nvfp4 = block_family(element) == "nv"
    element_format = element_format_of(element)
    scale_format, block, axis = scale_format_of(scale), as_integer(block), as_integer(axis)
    if is_nvfp4:
        if block not in (16, 32) or scale_format.name == "e5m3":
            raise IsalabError("NVFP4 has 16 elements to an e4m3 scale. For other blocks, ask for 'fp4'.")
        scale_format, block = scale_format_of("e4m3fn"), 16
    original = _checked(as_floats(array), block, axis)
    # An integer element is a fixed-point number below 2.
    unit = 1.0 if isinstance(element_format, FloatFormat) else 2.0 ** (2 - element_format.bits)
    length = original.shape[axis]
    largest = np.maximum.reduceat(np.abs(original), np.arange(0, length, block), axis)
    if tensor_scale is None:
        fitted = largest.max() / (element_format.max * scale_format.max)
        tensor_scale = max(fitted, 2.0**-126) if is_nvfp4 and fitted else 1
    tensor_scale = _in_fp32(tensor_scale)
    rule = chosen_rule(rule, clip, scale_format)
    scale_bits = block_scale_bits(largest / tensor_scale, element_format, unit, scale_format, rule)
    scales = scale_format.decode(scale_bits)
    steps = np.take(scales, np.arange(length) // block, axis) * (unit * tensor_scale)
    scaled = original / steps
    element_bits = _element_bits(scaled, element_format, rounding, seed)
    values = element_format.decode(element_bits) * steps
    clipped = (scaled > element_format.max) | (scaled < element_format.min)
    arrays = (original, values, element_bits, scale_bits, scales, clipped)
    return Quantized(element_format, scale_format, block, *arrays, axis % original.ndim, tensor_scale, rule)


def block_family(name: object) -> str | None:
    """The prefix of a block format's name: "mx" of mxfp8, or "nv" of nvfp4."""
    found = re.match(r"mx|nv(?=[-_ ]?fp4$)", name.strip().lower()) if isinstance(name, str) else None
    return found[0] if found else None


def _in_fp32(tensor_scale: object) -> float:
    rounded = number_format("fp32").round(tensor_scale)
    if isinstance(tensor_scale, bool) or np.ndim(rounded) or not 0 < rounded < math.inf:
        raise IsalabError(f"A tensor scale is one positive number that FP32 holds, not {tensor_scale!r}.")
    return float(rounded)


def _element_bits(
    scaled: Array, element: NumberFormat, rounding: str, seed: int | np.random.Generator | None
) -> Array:
    if choice("rounding", rounding, [*ROUNDINGS, "stochastic"]) != "stochastic":
        return np.asarray(element.encode(scaled, rounding=rounding, saturate=True))
    try:
        draws = np.random.default_rng(seed).random(scaled.shape)
    except (TypeError, ValueError):
        raise IsalabError(f"A seed is a whole number from 0 up or a numpy Generator, not {seed!r}.") from None
    low, high = (element.round(scaled, rounding=way, saturate=True) for way in ("down", "up"))
    return np.asarray(element.encode(np.where(draws * (high - low) < scaled - low, high, low)))


def element_format_of(name: object) -> NumberFormat:
    if isinstance(name, str):
        name = re.sub(r"^(?:mx|nv(?=.?fp4$))[-_ ]?", "", name.strip().lower())
        name = FP8_FORMATS[name]["OCP"] if name in FP8_FORMATS else name
    found = number_format(name)
    if found.bits > 8 or not found.signed:
        raise IsalabError(f"An MX element is signed and has at most 8 bits, unlike {found.name}.")
    return found


def _checked(original: Array, block: int, axis: int) -> Array:
    if not original.ndim or not original.size:
        raise IsalabError("Expected an array with at least one value.")
    if not -original.ndim <= axis < original.ndim:
        raise IsalabError(f"An array of shape {original.shape} has no axis {axis}.")
    if block < 1:
        raise IsalabError(f"A block has at least one element, not {block}.")
    if len(bad := np.argwhere(~np.isfinite(original))):
        raise IsalabError(
            f"The array has NaN or infinity, first at {bad[0].tolist()} and {len(bad):,} in all. "
            "A block with one has no scale."
        )
    return original


def _rms(values: Array) -> float:
    largest = float(np.abs(values).max())  # Dividing by it keeps the squares in range.
    return largest and largest * math.sqrt(np.mean((values / largest) ** 2))
