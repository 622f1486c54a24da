"""Multiplies stacks of matrices on a unit, in tiles that fit the processor's cache."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import cast

import numpy as np

from isalab.numerics.adding.adders import Unit
from isalab.numerics.adding.factors import Factors, as_factors
from isalab.numerics.adding.steps import Steps
from isalab.numerics.arrays import Array, unsigned_type
from isalab.numerics.base import NumberFormat
from isalab.numerics.floats import FloatFormat

_TILE = 8192  # Elements of D.
_QUIET_SECONDS = 2
_QUICK_STEPS = 4096


def multiply(
    unit: Unit,
    a: Array,
    b: Array,
    c: Array | None = None,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
    *,
    promote_every: int | None = None,
    progress: bool = False,
    steps: Steps | None = None,
) -> Array:
    """D = A B + C in the numpy type of D, by as many instructions as K needs.

    The operands are values that their formats hold: A is (..., m, K), B is (..., K, n), and the scales have
    K / `unit.scale_block` in place of K. With `promote_every`, each run of that many products starts from
    zero, and is then added to C in FP32.
    """
    c = np.zeros(()) if c is None else c
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2], c.shape[:-2])
    shape = (*stack, a.shape[-2], b.shape[-1])
    with np.errstate(all="ignore"):
        d = np.array(np.broadcast_to(c, shape), np.float64).reshape(math.prod(stack), *shape[-2:])
        if d.size and a.shape[-1]:
            left, right = _factors(unit, a, unit.a, scale_a, -1), _factors(unit, b, unit.b, scale_b, -2)
            if unit.adder.method not in ("exact", "whole") and left.is_moderate and right.is_moderate:
                left, right = (
                    Factors(each.values.astype(np.float32), each.exponents) for each in (left, right)
                )
            of_a, of_b = _positions(a.shape[:-2], stack), _positions(b.shape[:-2], stack)
            tiles = list(_tiles(d.shape))
            # numpy is fast along a long last axis, so the longest goes there.
            order = np.argsort(d[tiles[0]].shape, kind="stable")
            with _progress(len(tiles) * len(left.values), progress) as advance:
                for matrices, rows, columns in tiles:
                    tile = d[matrices, rows, columns].transpose(order)
                    parts = (
                        _part(left, of_a[matrices], (rows, None), order),
                        _part(right, of_b[matrices], (None, columns), order),
                    )
                    tile[...] = _along_k(steps or Steps(unit), *parts, tile.copy(), promote_every, advance)
        return _typed(unit, d.reshape(shape), is_promoted=bool(promote_every))


def _factors(unit: Unit, values: Array, found: NumberFormat, scales: Array | None, k_axis: int) -> Factors:
    """As (K, matrix, row or column), with K padded to whole instructions."""
    length = values.shape[k_axis]

    def arranged(array: Array) -> Array:
        array = np.moveaxis(np.broadcast_to(array, values.shape), k_axis, 0)
        padded = np.zeros((length + -length % unit.k, *array.shape[1:]))
        padded[:length] = array
        return padded.reshape(len(padded), -1, padded.shape[-1])

    if scales is not None:
        scales = arranged(scales.take(np.arange(length) // cast(int, unit.scale_block), k_axis))
    flat = arranged(values)
    if unit.adder.method == "pairwise":
        flat[np.abs(flat) < cast(FloatFormat, found).smallest_normal] = 0
    return as_factors(flat, found, scales, unit)


def _positions(own: tuple[int, ...], stack: tuple[int, ...]) -> Array:
    """Which of an operand's matrices each matrix of the whole stack takes."""
    return np.broadcast_to(np.arange(math.prod(own)).reshape(own), stack).ravel()


def _tiles(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    columns = min(shape[2], _TILE)
    rows = min(shape[1], _TILE // columns)
    sizes = (_TILE // (rows * columns), rows, columns)
    starts = (range(0, length, size) for length, size in zip(shape, sizes, strict=True))
    for corner in product(*starts):
        yield tuple(slice(start, start + size) for start, size in zip(corner, sizes, strict=True))


@contextmanager
def _progress(total: int, is_wanted: bool) -> Iterator[Callable[[int], object]]:
    """Yields a function that advances the bar. `total` counts steps along K, over all the tiles."""
    if not is_wanted or total < _QUICK_STEPS:
        yield lambda _: None
        return
    from tqdm.auto import tqdm

    shape = "Multiplying: {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(total=total, bar_format=shape, delay=_QUIET_SECONDS, leave=False) as bar:
        yield bar.update


def _part(whole: Factors, matrices: Array, index: tuple[slice | None, ...], order: Array) -> Factors:
    def taken(array: Array) -> Array:
        part = array[:, :, *index]
        part = part[:, matrices[0], None] if (matrices == matrices[0]).all() else part[:, matrices]
        part = part.transpose(0, *order + 1)
        return part if len(matrices) == 1 and order[-1] == 2 else np.ascontiguousarray(part)

    return Factors(taken(whole.values), taken(whole.exponents))


def _along_k(
    steps: Steps,
    a: Factors,
    b: Factors,
    c: Array,
    promote_every: int | None,
    advance: Callable[[int], object],
) -> Array:
    length, k = len(a.values), steps.unit.k
    for first in range(0, length, promote_every or length):
        total = np.zeros_like(c) if promote_every else c
        for start in range(first, min(first + (promote_every or length), length), k):
            total = steps.instruction(a[start : start + k], b[start : start + k], total)
            advance(k)
        c = c.astype(np.float32) + total.astype(np.float32) if promote_every else total
        c = c.astype(np.float64, copy=False)
    return c


def _typed(unit: Unit, values: Array, is_promoted: bool) -> Array:
    if not isinstance(unit.d, FloatFormat):
        return values.astype(np.int32)
    d = values.astype(np.float32 if is_promoted else unit.d.dtype)
    is_nan = np.isnan(values)
    if unit.target.architecture.vendor == "NVIDIA" and unit.d.bits < 64:
        d.view(unsigned_type(8 * d.itemsize))[is_nan] = (1 << 8 * d.itemsize - 1) - 1
    else:
        d[is_nan] = np.nan
    return d
