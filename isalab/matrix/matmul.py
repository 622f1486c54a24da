"""A whole matrix product, with the bits that a target returns."""

import numpy as np

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.matrix.inputs import broadcast, checked_promotion, operand, result_shape, stored_values, values_of
from isalab.matrix.units import SCALINGS, Scaling, find_unit, type_pair
from isalab.numerics.adding.exact import rounded_once
from isalab.numerics.adding.tiles import multiply
from isalab.numerics.arrays import Array
from isalab.numerics.lookup import float_format
from isalab.numerics.mx import Quantized, block_family


def matmul(
    a: object,
    b: object,
    target: TargetLike,
    dtype: object,
    *,
    c: object = None,
    accumulator: object = "fp32",
    instruction: str | None = None,
    scale_a: object = None,
    scale_b: object = None,
    promote_every: int | None = None,
    progress: bool = True,
) -> Array:
    """A B + C, with the very bits that a target's matrix unit returns.

    K is taken in order, and padded with zeros to whole instructions. Where a target's arithmetic is not
    published, a warning says what is assumed.

    Args:
        a, b: Matrices, stacks or vectors, as in `numpy.matmul`. They are rounded to `dtype`. Results of
            `quantize_mx` along K work too.
        target: A target or a device.
        dtype: The type of the inputs, or a pair such as `("e4m3", "e5m2")`. `"mxfp8"`, `"mxfp6"`, `"mxfp4"`
            and `"nvfp4"` quantise both along K.
        c: Where the sum starts. It broadcasts to the result.
        accumulator: `"fp32"`, `"fp16"` or `"bf16"`. FP64 inputs accumulate in FP64, and integers in int32.
        instruction: A dense matrix instruction, which also sets the accumulator. The default is the
            target's fastest.
        scale_a, scale_b: The values of your own block scales, with the shapes (M, K / block) and
            (K / block, N). `a` and `b` are then the elements.
        promote_every: Starts from zero after this many products, and adds each partial sum to C in FP32.
        progress: `False` hides the bar that a product of over two seconds shows.

    Returns:
        An array of the accumulator's type, or of float32 with `promote_every`.

    Example:
        >>> a = b = [256, 0.25]
        >>> [float(isalab.matmul(a, b, target, "fp8")) for target in ("sm_90", "sm_100")]
        [65536.0, 65536.0625]
    """
    scaling = _scaling_of(a, b)
    has_scales = scale_a is not None or scale_b is not None
    family = block_family(type_pair(dtype)[0])
    if has_scales and not (scaling or family or instruction):
        scaling = SCALINGS["mx"]
    unit = find_unit(target, dtype, accumulator, instruction, scaling)
    if has_scales and not unit.scale:
        raise IsalabError(f"{unit.instruction} takes no scales.")
    shape = result_shape(*(values_of(each).shape for each in (a, b)))
    # Operands that come with scales are elements already.
    family = None if has_scales else family
    left, left_scales, left_factor = operand("A", a, scale_a, unit, family)
    right, right_scales, right_factor = operand("B", b, scale_b, unit, family)
    every, factor = checked_promotion(promote_every, unit), left_factor * right_factor
    addend = None
    if c is not None:
        addend = broadcast("C", stored_values("C", c, float_format("fp32") if every else unit.c), shape)
        addend = addend.reshape(result_shape(left.shape, right.shape))
    unit.warn_if_assumed(stacklevel=3)
    start = addend if factor == 1 else None
    d = multiply(unit, left, right, start, left_scales, right_scales, promote_every=every, progress=progress)
    return (d if factor == 1 else _rescaled(d, factor, addend)).reshape(shape)


def _scaling_of(*operands: object) -> Scaling | None:
    found = {Scaling(each.block, each.scale.name) for each in operands if isinstance(each, Quantized)}
    if len(found) > 1:
        raise IsalabError("A and B must be quantised with the same block and the same type of scale.")
    return next(iter(found), None)


def _rescaled(d: Array, factor: float, c: Array | None) -> Array:
    """Tensor scales are not the matrix unit's: a kernel applies them at the end, with one FMA that adds C."""
    fp32, sums = float_format("fp32"), d.astype(np.float64)
    with np.errstate(all="ignore"):
        alpha = np.full((1, *sums.shape), fp32.round(factor))
        return rounded_once(alpha, sums[None], np.zeros_like(sums) if c is None else c, fp32).astype(d.dtype)
