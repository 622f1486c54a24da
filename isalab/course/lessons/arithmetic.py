"""Lesson 11: why two GPUs disagree on one matrix product."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

import isalab
from isalab.course.answers import expect_number, number
from isalab.course.assembly import mark_assembly
from isalab.course.exercise import Wrong, exercise
from isalab.course.functions import call, call_text, read_result
from isalab.course.trials import LANES, Attempt, Trial
from isalab.numerics.arrays import Array

_H100 = "H100 SXM"
_KEPT_BITS = 14


def _draw(seed: int, shape: tuple[int, ...], dtype: str, low: float | None = None) -> Array:
    """Normal draws, or uniform ones from `low` to 1, that the type holds exactly."""
    random = np.random.default_rng(seed)
    values = random.normal(size=shape) if low is None else random.uniform(low, 1, shape)
    return np.asarray(isalab.number_format(dtype).round(values), np.float64)


@exercise(
    "11.1",
    hints=(
        "The brackets give the order, and each `+` is one `v_add_f32`. Keep the two pairs in two registers.",
        "Add `v1` and `v2`. Add `v3` and `v4`. Add those two sums, and only then add C.",
    ),
    solution='''
        in_pairs = """
            v_add_f32 v6, v1, v2
            v_add_f32 v7, v3, v4
            v_add_f32 v6, v6, v7
            v_add_f32 v6, v6, v5
        """
    ''',
    moral="Four ordinary additions give the bits of MI210's matrix unit, but only in this order. Any other "
    "order is as good a sum, and differs in some lanes.",
)
def add_in_pairs(answer: object) -> str:
    def trial(seed: int) -> Trial:
        signs = np.random.default_rng(seed).choice([-1, 1], (LANES, 4))
        a, b = signs * _draw(seed, (LANES, 4), "fp16", 0.01), _draw(seed + 10, (LANES, 4), "fp16", 0.01)
        c = _draw(seed + 20, (LANES,), "fp32").astype(np.float32)
        right = isalab.matmul(a[:, None], b[..., None], "MI210", "fp16", c=c[:, None, None]).ravel()
        p = (a * b).astype(np.float32).T
        slips = {
            "That adds from left to right. The last two products form a pair of their own.": sum(p) + c,
            "That starts from C. This unit adds C last.": reduce(np.add, p, c),
            "C joins too early. Add the two pairs to each other first.": p[0] + p[1] + (p[2] + p[3] + c),
            "C joins the first pair. Add the two pairs to each other first.": p[0] + p[1] + c + (p[2] + p[3]),
            "C is missing.": p[0] + p[1] + (p[2] + p[3]),
        }

        def explain(attempt: Attempt, lane: int) -> str:
            is_close = np.allclose(attempt.found, right, atol=1e-5)
            return "Only the last bits differ, so the terms are right and their order is not." * is_close

        return Trial({"v1": p[0], "v2": p[1], "v3": p[2], "v4": p[3], "v5": c}, "v6", right, slips, explain)

    return mark_assembly(answer, map(trial, range(3))).doubt


def _hopper(terms: Array | tuple[float, ...]) -> float:
    """Each term is an E4M3 number times a power of two, so that its exponent is the product's."""
    mantissas, exponents = np.frexp(terms)
    half = exponents // 2
    return float(isalab.matmul(np.ldexp(mantissas, half), np.ldexp(1.0, exponents - half), _H100, "fp8"))


@exercise(
    "11.2",
    hints=(
        "The largest term's leading bit is worth 1024. If that is the first, what is the 14th worth?",
        "Cut each term down to a multiple of that bit, toward zero. Then add.",
    ),
    solution="by_hand = 1024 + 0.375 + 0 + 0 + 0  # The 14th bit is worth 1024 / 2**13 = 0.125.",
    moral="Together, the three smallest terms are worth over twice the last bit, and yet each vanishes. "
    "The unit cuts before it adds.",
)
def cut_by_hand(answer: object) -> None:
    terms = (1024, 0.4375, 0.109375, 0.109375, 0.109375)
    slips = {
        "That is the exact sum, which MI300X returns. H100 cuts each term first.": sum(terms),
        "That cuts the sum. The unit cuts each term, before it adds.": sum(terms) // 0.125 * 0.125,
        "That rounds each term to the nearest. The unit just drops the bits.": 1024.875,
        "That keeps 15 bits. The leading bit is one of the 14.": 1024.625,
        "That keeps only 13 bits.": 1024.25,
        "Not all the small terms vanish. One is larger than the last kept bit.": 1024,
    }
    expect_number(number(answer), _hopper(terms), slips)


def _cut(terms: Array, bits: int = _KEPT_BITS, rounding: np.ufunc = np.trunc) -> Array:
    last_bit = 2.0 ** (np.floor(np.log2(np.abs(terms).max() or 1)) - bits + 1)
    return np.asarray(rounding(terms / last_bit) * last_bit)


def _slip_in_cutting(inputs: list[Array], results: list[float]) -> str:
    """The mistake that gives all the results. One in the terms may be in the sum too, or not."""
    cuts: dict[str, Callable[[Array], Array]] = {
        "The terms are cut, but the sum is not. It may have grown a 15th bit.": _cut,
        "The terms are not cut. Each loses its low bits before it is added.": np.asarray,
        "That keeps 15 bits. The leading bit is one of the 14.": partial(_cut, bits=15),
        "That keeps only 13 bits.": partial(_cut, bits=13),
        "That rounds to the nearest. The unit drops the bits.": partial(_cut, rounding=np.rint),
        "`//` and `floor` go down. The unit cuts toward zero.": partial(_cut, rounding=np.floor),
    }
    for words, cut in cuts.items():
        for cut_sum in (cut, _cut, np.asarray):
            if [cut_sum(cut(terms).sum()) for terms in inputs] == results:
                return words
    return ""


@exercise(
    "11.3",
    hints=(
        "Write a helper that cuts numbers to the 14 places of the largest. You need it twice.",
        "The leading bit's exponent is `np.floor(np.log2(largest))`, and the last bit is 13 lower. "
        "Divide by that bit's value, apply `np.trunc`, and multiply again.",
    ),
    solution="""
        def cut(values):
            last_bit = 2.0 ** (np.floor(np.log2(np.abs(values).max())) - 13)
            return np.trunc(values / last_bit) * last_bit


        def hopper_sum(terms):
            return cut(cut(terms).sum())
    """,
    moral="The unit is not noisy: a few lines predict its every bit. The order of the terms within a group "
    "makes no difference here, which it did in exercise 11.1.",
)
def model_the_unit(function: object) -> None:
    random = np.random.default_rng(0)
    drawn = random.integers(8, 16, (20, 32)) * random.choice([-1, 1], (20, 32))
    cases = [
        (1024, 0.4375, 0.21875, 0.09375, 0.09375),
        (1024, -0.4375, -0.09375, 8),
        (1792, 1536, 0.125),
        (-1024, 0.4375, 0.09375, 2),
        *np.ldexp(drawn, random.integers(-9, 7, drawn.shape)),
    ]
    inputs = [np.array(case, float) for case in cases]
    results = [read_result(function, (terms,), number) for terms in inputs]
    for terms, result in zip(inputs, results, strict=True):
        if result != (right := _hopper(terms)):
            by_sign = "Here the largest magnitude is that of a negative term." * bool(
                terms.max() < -terms.min()
            )
            raise Wrong(
                f"{call_text(function, (terms,))} gives {result:.10g}, and H100 gives {right:.10g}.",
                _slip_in_cutting(inputs, results) or by_sign,
            )


@exercise(
    "11.4",
    hints=(
        "Slice 128 columns of `a` and the same 128 rows of `b`. Multiply each such pair on its own.",
        "Leave `c` out, so that the unit starts from zero each time. Add the pieces with numpy's `+`.",
    ),
    solution="""
        def promoted(a, b):
            total = np.float32(0)
            for k in range(0, len(b), 128):
                total = total + isalab.matmul(a[:, k : k + 128], b[k : k + 128], "H100 SXM", "fp8")
            return total
    """,
    moral="The unit now only ever sees a short sum, whose last bit is small. The price is a second set of "
    "accumulators, and one vector addition for every 128 products.",
)
def promote(function: object) -> None:
    for seed, k in enumerate((512, 128, 1152)):
        a, b = _draw(seed, (3, k), "e4m3fn", 0), _draw(seed + 10, (k, 5), "e4m3fn", 0)
        found = call(function, a, b)
        if not isinstance(found, np.ndarray) or found.shape != (3, 5) or found.dtype.kind != "f":
            raise Wrong(f"For a 3 × {k} and a {k} × 5 matrix, return a 3 × 5 array.")
        product = partial(isalab.matmul, target=_H100, dtype="fp8")
        if np.array_equal(found, right := product(a, b, promote_every=128)):
            continue
        slips = {
            "The sum never left the unit. Passing it as `c` puts it back in: add it outside.": product(a, b),
            "That is the exact product. Multiply the pieces on H100, in fp8.": a @ b,
            "Only the last piece is in it. Add the pieces up.": product(a[:, -128:], b[-128:]),
            "Only the first piece is in it. Is `return` inside the loop?": product(a[:, :128], b[:128]),
            "The last piece is missing.": product(a[:, :-128], b[:-128], promote_every=128) if k > 128 else 0,
        }
        slips |= {
            f"Your pieces are {size} long.": product(a, b, promote_every=size) for size in (32, 64, 256)
        }
        raise Wrong(
            f"With K = {k}, {np.sum(found != right)} of {right.size} elements are wrong.",
            next((words for words, slip in slips.items() if np.allclose(found, slip, 1e-6, 0)), ""),
        )


class _Verdict(NamedTuple):
    is_right: bool
    operands: tuple[Array, Array, Array]  # D, A and B.
    what: str
    advice: str


def _verdicts() -> Iterator[_Verdict]:
    """Right results that a careless test refuses, and wrong ones that it accepts."""
    a, b = _draw(0, (8, 256), "fp16"), _draw(1, (256, 8), "fp16")
    on_h100 = partial(isalab.matmul, target=_H100, dtype="fp16")
    d = on_h100(a, b)
    strict = "It has to allow for rounding."
    yield _Verdict(True, (d, a, b), "H100's product of random matrices", strict)
    yield _Verdict(True, (isalab.matmul(a, b, "MI300X", "fp16"), a, b), "MI300X's product", strict)
    loose = "The allowance is too large."
    yield _Verdict(False, (on_h100(a[:, :-1], b[:-1]), a, b), "a product that lacks its last term", loose)
    for change, what in ((1, "too large"), (-1, "too small"), (np.nan, "NaN")):
        spoilt = d.copy()
        spoilt[3, 5] += change
        advice = "Every element's absolute error has to be within its allowance, which a NaN never is."
        yield _Verdict(False, (spoilt, a, b), f"a product in which one element is {what}", advice)
    yield _Verdict(
        False, (on_h100(a, b, accumulator="fp16").astype(np.float32), a, b), "a sum in fp16", loose
    )
    scaled = "The allowance has to follow the size of the terms."
    yield _Verdict(
        True, (on_h100(a * 1024, b * 1024), a * 1024, b * 1024), "a product of large numbers", scaled
    )
    small = _draw(2, (8, 256), "fp16", 0.5) / 8192
    yield _Verdict(False, (0 * d, small, small.T), "zeros in place of a product of small numbers", scaled)
    left, right = np.hstack([a, a]), np.vstack([b, -b])
    advice = "The error depends on the size of the terms, and not on the size of their sum."
    yield _Verdict(True, (on_h100(left, right), left, right), "a product whose terms cancel", advice)
    long = _draw(3, (2, 4096), "fp16", 0)
    advice = "The allowance has to grow with K."
    yield _Verdict(True, (on_h100(long, long.T), long, long.T), "a sum of 4,096 positive terms", advice)


@exercise(
    "11.5",
    hints=(
        "`a @ b` in float64 serves as the exact product. `abs(a) @ abs(b)` sums the terms' magnitudes.",
        "K is `len(b)`. Compare `abs(d - a @ b)` with the allowance, element by element, and use `np.all`.",
    ),
    solution="""
        def agrees(d, a, b):
            allowance = len(b) * 2.0**-23 * (abs(a) @ abs(b))
            return np.all(abs(d - a @ b) <= allowance)
    """,
    moral="The test passes both GPUs and still finds one missing term in 256. Its tolerance follows from the "
    "arithmetic, so nobody has to raise it until the test passes.",
)
def write_a_fair_test(function: object) -> None:
    for is_right, operands, what, advice in _verdicts():
        verdict = call(function, *operands)
        if not isinstance(verdict, bool | np.bool_):
            raise Wrong("Return one True or False for the whole matrix. `np.all` joins many into one.")
        if verdict != is_right:
            raise Wrong(f"Your test {'refuses' if is_right else 'accepts'} {what}.", advice)
