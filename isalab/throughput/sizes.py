"""Checks the numbers that users pass in."""

from collections.abc import Mapping
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
import numpy.typing as npt

from isalab.errors import IsalabError

Floats = npt.NDArray[np.float64]

# BLAS interfaces take 32-bit sizes. The model counts in floats, so no product of sizes overflows.
LARGEST_SIZE = 2**31 - 1


def whole_number(name: str, value: Any, least: int = 1) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not is_whole or value < least:
        raise IsalabError(f"{name} must be a whole number of at least {least}, not {_shown(value)}.")
    if value > LARGEST_SIZE:
        raise IsalabError(f"{name} is too large: the limit is {LARGEST_SIZE:,}.")
    return int(value)


def positive_number(name: str, value: Any) -> float:
    # The bounds keep every quotient in the model finite.
    is_number = isinstance(value, Integral) or (isinstance(value, Real) and isfinite(value))
    if isinstance(value, bool) or not is_number or value <= 0:
        raise IsalabError(f"{name} must be a number above 0, not {_shown(value)}.")
    if not 1e-15 <= value <= 1e15:
        raise IsalabError(f"{name} is out of range: it must lie between 1e-15 and 1e15.")
    return float(value)


def whole_numbers(name: str, values: object) -> Floats:
    """One size or an array of them, as floats."""
    # As objects, a True among numbers stays a bool, and a huge integer stays exact.
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.dtype == object and set(map(type, array.flat)) == {int}:
        array = np.asarray(array.tolist())
    suspects = array
    if array.dtype.kind in "iuf":
        array = array.astype(np.float64)
        suspects = suspects[~((array >= 1) & (array <= LARGEST_SIZE) & (array == np.floor(array)))]
    for value in suspects.flat:
        whole_number(name, value)
    return array.astype(np.float64)


def flag(name: str, value: object) -> bool:
    """Text is refused, since "false" would count as true."""
    if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
        raise IsalabError(f"{name} must be True or False, not {_shown(value)}.")
    return bool(value)


def flags(name: str, values: object) -> npt.NDArray[np.bool_]:
    """One truth value or an array of them."""
    array = np.asarray(values, dtype=object)
    for value in array.flat:
        flag(name, value)
    return array.astype(bool)


def broadcast(arrays: Mapping[str, npt.NDArray[Any]]) -> dict[str, npt.NDArray[Any]]:
    try:
        wide = np.broadcast_arrays(*arrays.values())
    except ValueError:
        lengths = (f"{name} has {'×'.join(map(str, a.shape))}" for name, a in arrays.items() if a.size != 1)
        raise IsalabError(f"The arguments differ in length: {', '.join(lengths)}.") from None
    return {name: array.ravel() for name, array in zip(arrays, wide, strict=True)}


def _shown(value: object) -> str:
    return repr(value.item() if isinstance(value, np.generic) else value)
