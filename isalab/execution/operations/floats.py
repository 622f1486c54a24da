"""Floating-point operations. A result may be wider than its type: it is rounded when it is stored."""

from collections.abc import Callable
from functools import cache
from operator import add, mul, sub

import numpy as np

from isalab.execution.operations import float_math as fp
from isalab.execution.operations.bit_math import pair
from isalab.execution.operations.float_math import double, exponent, fma, narrow_fma, sticky_sum
from isalab.execution.operations.integers import BINARY, TERNARY, UNARY
from isalab.execution.operations.table import define
from isalab.numerics.arrays import Array

Function = Callable[..., Array]
_ALL = "{f16,f32,f64}"
_min, _max = fp.number_extreme(takes_larger=False), fp.number_extreme(takes_larger=True)
_minimum, _maximum = fp.nan_extreme(takes_larger=False), fp.nan_extreme(takes_larger=True)


def _unfused(a: Array, b: Array, c: Array) -> Array:
    return np.asarray(fp.flushed(a * b) + c)


def _zero_wins(a: Array, b: Array) -> Array:
    """DirectX 9's product: zero times anything, even NaN, is zero."""
    return np.where((a == 0) | (b == 0), 0, a * b)


def _unfused_zero_wins(a: Array, b: Array, c: Array) -> Array:
    return np.asarray(fp.flushed(_zero_wins(a, b)) + c)


def _fma_zero_wins(a: Array, b: Array, c: Array) -> Array:
    return np.where((a == 0) | (b == 0), c, narrow_fma(a, b, c))


def _lighting_product(a: Array, b: Array, c: Array) -> Array:
    lowest = np.finfo(np.float32).min
    return np.where((b > lowest) & (c > 0), _zero_wins(a, b), lowest)


def _ldexp(x: Array, power: Array) -> Array:
    return np.asarray(np.ldexp(double(x), np.clip(power, -4000, 4000).astype(np.int32)))


def _fraction(x: Array) -> Array:
    return np.asarray(np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0))))


def _chained(first: Function, second: Function) -> Function:
    return lambda a, b, c, ieee: second(first(a, b, ieee), c, ieee)


def _median(a: Array, b: Array, c: Array, ieee: bool) -> Array:
    largest = _max(_max(a, b), c)
    cases = [np.isnan(a) | np.isnan(b) | np.isnan(c), largest == a, largest == b]
    return np.select(cases, [_min(_min(a, b, ieee), c, ieee), _max(b, c), _max(a, c)], _max(a, b))


def _sine(turns: Array) -> Array:
    near = double(turns) - np.rint(turns)
    folded = np.where(abs(near) > 0.25, np.copysign(0.5, near) - near, near)
    return np.where(turns == 0, turns, np.sin(2 * np.pi * folded))


def _cosine(turns: Array) -> Array:
    return np.asarray(np.sin(2 * np.pi * (0.25 - abs(double(turns) - np.rint(turns)))))


def _is_in_class(x: Array, classes: Array) -> Array:
    size = np.select([x == 0, abs(x) < np.finfo(x.dtype).tiny, np.isfinite(x)], [0, 1, 2], 3)
    index = np.where(np.isnan(x), 1 - fp.is_signalling(x), np.where(np.signbit(x), 5 - size, 6 + size))
    return np.asarray(classes >> index & 1 != 0)


def _cube(on_x: Function, on_y: Function, on_z: Function) -> Function:
    """A cube map's quantity, by the axis on which the direction is longest."""

    def choose(x: Array, y: Array, z: Array) -> Array:
        cases = [(abs(z) >= abs(x)) & (abs(z) >= abs(y)), abs(y) >= abs(x)]
        return np.select(cases, [on_z(x, y, z), on_y(x, y, z)], on_x(x, y, z))

    return choose


def _dot(a: Array, b: Array, c: Array) -> Array:
    return np.asarray((double(a) * b).sum(axis=0) + c)


define(f"{{v,s}}_add_{_ALL}", BINARY, add, unrounded=sticky_sum)
define("{v,s}_sub_{f16,f32}", BINARY, sub, unrounded=lambda a, b: sticky_sum(a, -b))
define("v_subrev_{f16,f32}", BINARY, lambda a, b: b - a, unrounded=lambda a, b: sticky_sum(b, -a))
define(f"{{v,s}}_mul_{_ALL}", BINARY, mul, unrounded=mul)
define(f"v_fma_{_ALL} v_fma_legacy_f16 {{v,s}}_fma{{ak,mk}}_{{f16,f32}}", TERNARY, fma, unrounded=narrow_fma)
define(f"{{v,s}}_fmac_{_ALL}", "T <- T T *T", fma, unrounded=narrow_fma)
define("v_mad{,ak,mk}_{f16,f32} v_mad_legacy_f16", TERNARY, _unfused, denormals="flush")
define("v_mac_{f16,f32}", "T <- T T *T", _unfused, denormals="flush")
define("v_mul_{legacy,dx9_zero}_f32", BINARY, _zero_wins, unrounded=_zero_wins)
define("v_fma_{legacy,dx9_zero}_f32", TERNARY, _fma_zero_wins, unrounded=_fma_zero_wins)
define("v_fmac_{legacy,dx9_zero}_f32", "T <- T T *T", _fma_zero_wins, unrounded=_fma_zero_wins)
define("v_mad_legacy_f32", TERNARY, _unfused_zero_wins, denormals="flush")
define("v_mac_legacy_f32", "T <- T T *T", _unfused_zero_wins, denormals="flush")
define("v_mullit_f32", TERNARY, _lighting_product)
define("v_fma_mix_f32 v_fma_mix{lo,hi}_f16", "T <- mix mix mix", narrow_fma, unrounded=narrow_fma)

define("v_ldexp_f16", "T <- T i16", _ldexp, unrounded=_ldexp)
define("v_ldexp_{f32,f64}", "T <- T i32", _ldexp, unrounded=_ldexp)
define(f"v_frexp_mant_{_ALL}", UNARY, lambda x: np.frexp(x)[0])
define("v_frexp_exp_{i16_f16,i32_f32,i32_f64}", "D <- T", lambda x: np.frexp(x)[1] * np.isfinite(x))
define(f"v_fract_{_ALL}", UNARY, _fraction)
for _name, _round in {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "rndne": np.rint}.items():
    define(f"{{v,s}}_{_name}_{_ALL}", UNARY, _round)

for _low, _high, _small, _large, _kind in (
    ("min", "max", _min, _max, "{,num_}"),
    ("minimum", "maximum", _minimum, _maximum, ""),
):
    for _name, _other, _first, _second in ((_low, _high, _small, _large), (_high, _low, _large, _small)):
        define(f"{{v,s}}_{_name}_{_kind}{_ALL}", BINARY + " ieee", _first)
        define(f"v_{_name}3_{_kind}{{f16,f32}}", TERNARY + " ieee", _chained(_first, _first))
        define(f"v_{_name}{_other}_{_kind}{{f16,f32}}", TERNARY + " ieee", _chained(_first, _second))
define("v_med3_{,num_}{f16,f32}", TERNARY + " ieee", _median)

_TRANSCENDENTALS: dict[str, Function] = {
    "rcp{,_iflag}": lambda x: 1 / double(x),
    "rsq": lambda x: 1 / np.sqrt(double(x)),
    "sqrt": lambda x: np.sqrt(double(x)),
    "exp{,_legacy}": lambda x: np.exp2(double(x)),
    "log{,_legacy}": lambda x: np.log2(double(x)),
}
for _name, _function in _TRANSCENDENTALS.items():
    define(f"v_{{,s_}}{_name}_{{f16,f64}}", UNARY, _function, is_approximate=True)
    define(f"v_{{,s_}}{_name}_f32", UNARY, _function, is_approximate=True, denormals="flush")
define("v_sin_{f16,f32}", UNARY, _sine, is_approximate=True)
define("v_cos_{f16,f32}", UNARY, _cosine, is_approximate=True)

_FACES = [lambda x, y, z: 0.0 + (x < 0), lambda x, y, z: 2.0 + (y < 0), lambda x, y, z: 4.0 + (z < 0)]
_ACROSS = [lambda x, y, z: np.where(x < 0, z, -z), lambda x, y, z: x, lambda x, y, z: np.where(z < 0, -x, x)]
_DOWN = [lambda x, y, z: -y, lambda x, y, z: np.where(y < 0, -z, z), lambda x, y, z: -y]
define("v_cubeid_f32", TERNARY, _cube(*_FACES))
define("v_cubesc_f32", TERNARY, _cube(*_ACROSS))
define("v_cubetc_f32", TERNARY, _cube(*_DOWN))
define("v_cubema_f32", TERNARY, _cube(lambda x, y, z: 2 * x, lambda x, y, z: 2 * y, lambda x, y, z: 2 * z))

# The manuals do not say how a dot product rounds between its terms.
define("v_dot2_{f32_f16,f32_bf16,f16_f16,bf16_bf16}", "D <- 2xT 2xT D", _dot, is_approximate=True)
define("v_dot2{c,acc}_f32_{f16,bf16}", "D <- 2xT 2xT *D", _dot, is_approximate=True)
define("v_dot4_f32_{fp8,bf8}_{fp8,bf8}", "f32 <- 4xD 4xT f32", _dot, is_approximate=True)
define("v_pack_b32_f16", "2xT <- T T", pair)

_TESTS: dict[tuple[str, str], Function] = {
    ("f", "{t,tru}"): lambda a, b: a < a,
    ("lt", "nlt"): np.less,
    ("eq", "neq"): np.equal,
    ("le", "nle"): np.less_equal,
    ("gt", "ngt"): np.greater,
    ("lg", "nlg"): lambda a, b: (a < b) | (a > b),
    ("ge", "nge"): np.greater_equal,
    ("u", "o"): lambda a, b: np.isnan(a) | np.isnan(b),
}
for (_name, _opposite), _test in _TESTS.items():
    for _unit, _result in (("v_cmp{,x}", "mask"), ("s_cmp", "scc")):
        define(f"{_unit}_{_name}_{_ALL}", f"{_result} <- T T", _test)
        define(f"{_unit}_{_opposite}_{_ALL}", f"{_result} <- T T", lambda a, b, test=_test: ~test(a, b))
define("v_cmp{,x}_class_{f32,f64}", "mask <- T u32", _is_in_class, denormals="keep")
define("v_cmp{,x}_class_f16", "mask <- T u16", _is_in_class, denormals="keep")


# Division is a sequence of these three. The manuals' pseudocode for it does not divide correctly, so the
# cases are those that AMD's rocjitsu found on gfx1100 and gfx1201.
def _division_constants(x: Array) -> tuple[int, int, int, int]:
    """The bias, the gap of exponents that needs scaling, the scale, and the bits of precision."""
    return (127, 96, 64, 24) if x.dtype == np.float32 else (1023, 768, 128, 53)


def _scale_for_division(x: Array, divisor: Array, dividend: Array) -> tuple[Array, Array]:
    bias, far, scale, precision = _division_constants(x)
    gap, is_divisor = exponent(dividend) - exponent(divisor), x == divisor
    is_huge = exponent(divisor) >= 2 * bias - 1
    cases = [gap >= far, exponent(divisor) == 0, is_huge & (gap <= -far), is_huge, gap <= -far]
    steps = [1 * is_divisor, 1, -1 * is_divisor, -1, 1 * ~is_divisor]
    step = np.select(cases, steps, 1 * (exponent(dividend) <= precision))
    return np.where((divisor == 0) | (dividend == 0), -np.nan, _ldexp(x, step * scale)), abs(gap) >= far


def _fma_and_unscale(a: Array, b: Array, c: Array, was_scaled: Array) -> Array:
    bias, _, scale, _ = _division_constants(a)
    return fma(a, b, c, np.where(exponent(c) > bias, scale, -scale) * was_scaled)


def _fix_quotient(quotient: Array, divisor: Array, dividend: Array) -> Array:
    info, plain = np.finfo(quotient.dtype), dividend / divisor
    is_special = ~np.isfinite(divisor) | ~np.isfinite(dividend) | (divisor == 0) | (dividend == 0)
    is_tiny = exponent(dividend) - exponent(divisor) < 1 - info.maxexp - info.nmant
    size = np.where(is_tiny & (info.bits > 16), 0, np.where(np.isnan(quotient), np.inf, quotient))
    return np.where(is_special, plain, np.copysign(size, plain))


@cache
def _two_over_pi() -> int:
    """2/π × 2**1200, by Machin's formula."""
    one = 1 << 1300

    def arctangent_of_inverse(n: int) -> int:
        return sum((-1) ** k * (one // ((2 * k + 1) * n ** (2 * k + 1))) for k in range(300))

    return (2 * one << 1200) // (16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239))


def _piece_of_two_over_pi(x: Array, segment: Array) -> Array:
    skipped = (segment & 31).astype(np.int32) * 53 + np.maximum(exponent(x) - 1077, 0)
    pieces = [(_two_over_pi() << skip + 53 >> 1200) % (1 << 53) for skip in skipped.ravel().tolist()]
    return _ldexp(np.reshape(pieces, skipped.shape), 128 * (exponent(x) >= 1968) - 53 - skipped)


define("v_div_scale_{f32,f64}", "T mask <- T T T", _scale_for_division)
define("v_div_fmas_{f32,f64}", TERNARY + " vcc", _fma_and_unscale, denormals="keep")
define(f"v_div_fixup_{_ALL} v_div_fixup_legacy_f16", TERNARY, _fix_quotient)
define("v_trig_preop_f64", "T <- T u32", _piece_of_two_over_pi)
