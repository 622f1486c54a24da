"""Where a matrix unit loses bits: in one inner product, and as K grows."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import pandas as pd

from isalab.catalog.dtypes import type_text
from isalab.catalog.lookup import TargetLike, canonical_name, one_or_many
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame
from isalab.matrix.inputs import checked_promotion, operand, stored_values
from isalab.matrix.units import find_unit, type_pair
from isalab.numerics.adding.adders import Unit
from isalab.numerics.adding.tiles import multiply
from isalab.numerics.adding.trace import Trace, nearest, trace
from isalab.numerics.arrays import Array, as_floats
from isalab.numerics.floats import FloatFormat
from isalab.numerics.mx import block_family

_TERM_COLUMNS = {"target": "string", "group": "Int64", "term": "string"}
_TERM_COLUMNS |= dict.fromkeys(("exact", "kept", "lost"), "float64") | {"last_bit": "Int64"}
_ERROR_COLUMNS = dict.fromkeys(("target", "dtype", "accumulator", "instruction"), "string")
_ERROR_COLUMNS |= {"promote_every": "Int64", "k": "Int64", "error": "float64", "bias": "float64"}
_ERROR_COLUMNS |= {"assumed": "boolean"}
_SHORTEST_K, _LONGEST_K, _SIDE = 32, 16384, 16


def inner_product(
    a: object,
    b: object,
    targets: TargetLike | Iterable[TargetLike],
    dtype: object,
    *,
    c: float = 0,
    accumulator: object = "fp32",
    instruction: str | None = None,
) -> pd.DataFrame:
    """The steps by which a matrix unit adds up a · b + c, and the bits that each step loses.

    Args:
        a, b: Two lists of numbers, of equal length.
        targets: One target or device, or several.
        dtype: The type of the inputs, as in `matmul`. It must be a float.
        c: Where the sum starts.
        accumulator, instruction: As in `matmul`.

    Returns:
        A row per target and step. A step turns `exact` into `kept`, a multiple of 2^`last_bit`, and so loses
        `lost`. The last row of each `group` is its rounded sum, which is the next group's C. A target's last
        `kept` is its result.

    Example:
        >>> isalab.inner_product([256, 0.25], [256, 0.25], "H100 SXM", "fp8")[["term", "kept", "lost"]]
                term     kept    lost
        0          C      0.0  0.0000
        1  a[0]·b[0]  65536.0  0.0000
        2  a[1]·b[1]      0.0  0.0625
        3        sum  65536.0  0.0000
    """
    traces = {}
    for name, unit in _units(targets, dtype, accumulator, instruction).items():
        unit.warn_if_assumed(stacklevel=3)
        traces[name] = traced(unit, a, b, c, dtype)
    return terms_frame(traces)


def traced(unit: Unit, a: object, b: object, c: object, dtype: object) -> Trace:
    left, right, addend = as_floats(a), as_floats(b), stored_values("C", c, unit.c)
    if left.ndim != 1 or left.shape != right.shape or not left.size or addend.ndim:
        raise IsalabError(
            "An inner product takes two rows of equal length and one C, "
            f"not the shapes {left.shape}, {right.shape} and {addend.shape}."
        )
    (left, scale_a), (right, scale_b) = _elements(unit, left, right, dtype)
    return trace(unit, left, right, float(addend), scale_a, scale_b)


def terms_frame(traces: dict[str, Trace]) -> pd.DataFrame:
    rows = (
        {"target": name, "group": term.group, "term": term.name, "last_bit": term.last_bit}
        | {column: nearest(getattr(term, column)) for column in ("exact", "kept", "lost")}
        for name, found in traces.items()
        for term in found.terms
    )
    return build_frame(rows, _TERM_COLUMNS)


def accumulation_error(
    targets: TargetLike | Iterable[TargetLike],
    dtype: object,
    a: object = None,
    b: object = None,
    *,
    promote_every: int | Iterable[int] | None = 128,
    accumulator: object = "fp32",
) -> pd.DataFrame:
    """How the error of `matmul` grows with K.

    It measures only the adding: the exact results are those of the rounded inputs.
    `plots.accumulation_error` draws the frame.

    Args:
        targets: One target or device, or several.
        dtype: The type of the inputs, as in `matmul`. It must be a float.
        a, b: Your own matrices. The default is normal draws, with K up to 16,384.
        promote_every: Adds rows in which the sum moves to FP32 after this many products. It may be a list,
            or `None` for no such rows.
        accumulator: As in `matmul`.

    Returns:
        A row per `target`, `promote_every` and `k`, which doubles from 32. `error` is the RMS error over the
        RMS result, and `bias` is the mean error on that scale. `assumed` marks unpublished arithmetic.

    Example:
        >>> errors = isalab.accumulation_error("H100 SXM", "fp8")
        >>> errors.query("k == 16384")[["promote_every", "error"]].round(4)
            promote_every   error
        9            <NA>  0.0029
        19            128  0.0001
    """
    if (a is None) != (b is None):
        raise IsalabError("Give both a and b, or neither.")
    left, right = sample(_LONGEST_K) if a is None else (as_floats(a), as_floats(b))
    if left.ndim != 2 or right.ndim != 2 or left.shape[1] != len(right) or not left.size * right.size:
        raise IsalabError(f"A and B are matrices that share K, unlike {left.shape} and {right.shape}.")
    depths = [1 << power for power in range(_SHORTEST_K.bit_length() - 1, (len(right) - 1).bit_length())]
    periods = list(promote_every) if isinstance(promote_every, Iterable) else [promote_every]
    names = dict.fromkeys(type_text(each).strip().lower() for each in type_pair(dtype))
    rows: list[Row] = []
    for name, unit in _units(targets, dtype, accumulator, None).items():
        if unit.d.bits > 32:
            raise IsalabError("The exact results are worked out in FP64, which cannot judge an FP64 sum.")
        unit.warn_if_assumed(stacklevel=3)
        about = {"target": name, "instruction": unit.instruction, "assumed": unit.adder.is_assumed}
        about |= {"dtype": " × ".join(names), "accumulator": unit.d.name}
        for every in dict.fromkeys([None, *(checked_promotion(each, unit) for each in periods)]):
            for k in [*depths, len(right)]:
                _, error, bias = measured(unit, left[:, :k], right[:k], dtype, every)
                rows.append(about | {"promote_every": every, "k": k, "error": error, "bias": bias})
    return build_frame(rows, _ERROR_COLUMNS)


def sample(k: int, side: int = _SIDE) -> tuple[Array, Array]:
    """Normal draws. The legacy generator's stream is the same in every release of numpy."""
    draws = np.random.RandomState(0).normal(size=(k, 2, side))
    return draws[:, 0].T, draws[:, 1]


def measured(unit: Unit, a: Array, b: Array, dtype: object, every: int | None) -> tuple[Array, float, float]:
    """The product, its error and its bias."""
    (a, scale_a), (b, scale_b) = _elements(unit, a, b, dtype)
    d = multiply(unit, a, b, None, scale_a, scale_b, promote_every=every, progress=True)
    if scale_a is not None and scale_b is not None:
        blocks = np.arange(len(b)) // cast(int, unit.scale_block)
        a, b = a * scale_a[:, blocks], b * scale_b[blocks]
    with np.errstate(all="ignore"):
        exact = a @ b
        errors = (d - exact) / np.sqrt(np.mean(exact**2))
        return d, float(np.sqrt(np.mean(errors**2))), float(errors.mean())


def _elements(unit: Unit, a: Array, b: Array, dtype: object) -> list[tuple[Array, Array | None]]:
    """With their block scales. NVFP4's tensor scale is left out, since the unit never sees it."""
    family = block_family(type_pair(dtype)[0]) and "mx"
    return [operand(name, each, None, unit, family)[:2] for name, each in (("A", a), ("B", b))]


def _units(targets: object, dtype: object, accumulator: object, instruction: str | None) -> dict[str, Unit]:
    units = {
        canonical_name(each): float_unit(each, dtype, accumulator, instruction)
        for each in one_or_many(targets)
    }
    if not units:
        raise IsalabError("Pick at least one target.")
    return units


def float_unit(
    target: TargetLike, dtype: object, accumulator: object, instruction: str | None = None
) -> Unit:
    unit = find_unit(target, dtype, accumulator, instruction)
    if not isinstance(unit.d, FloatFormat):
        raise IsalabError(f"Sums of {unit.a.name} are exact, so there is no rounding to show.")
    return unit
