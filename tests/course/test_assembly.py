"""Lessons 8 to 11 and the marker for assembly, on answers that were written from the lessons' text."""

import math
import re

import lxml.html
import nbformat
import numpy as np
import pytest

import isalab
from isalab import course
from isalab.course.failures import excerpt, listed
from isalab.course.marking import exercises
from isalab.folders import NOTEBOOKS


def lesson_variables(notebook, word):
    """What the lesson's first cell with this word defines."""
    cells = nbformat.read(NOTEBOOKS / notebook, 4).cells
    source = next(cell.source for cell in cells if cell.cell_type == "code" and word in cell.source)
    space = {}
    exec(source.partition("\ntile = ")[0].partition("\ncourse.check")[0], space)
    return space


def lines(text):
    """Instructions that are parted by `|`, to keep the tables short."""
    return text.replace("|", "\n")


def edit(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


GUARD = (
    "v_cmp_gt_u32 vcc, s0, v0|s_and_saveexec_b64 s[4:5], vcc|v_lshlrev_b32 v1, 1, v1|s_mov_b64 exec, s[4:5]"
)
IF_ODD = "v_and_b32 v2, 1, v1|v_cmp_ne_u32 vcc, 0, v2|s_and_saveexec_b64 s[2:3], vcc"
UP, DOWN = "v_mul_u32_u24 v1, 3, v1|v_add_u32 v1, 1, v1", "v_lshrrev_b32 v1, 1, v1"
ELSE, END = "s_andn2_b64 exec, s[2:3], vcc", "s_mov_b64 exec, s[2:3]"
COLLATZ = f"{IF_ODD}|{UP}|{ELSE}|{DOWN}|{END}"
TEST, TRIP = "v_cmp_le_u32 vcc, s0, v1|s_and_b64 exec, exec, vcc", "v_sub_u32 v1, v1, s0|v_add_u32 v2, 1, v2"
START = "v_mov_b32 v2, 0|s_mov_b64 s[2:3], exec|again:"
DIVIDE = f"{START}|{TEST}|s_cbranch_execz done|{TRIP}|s_branch again|done:|{END}"


def additions(*patterns):
    return "|".join(f"s_nop 1|v_add_u32 v1, v1, v1 {pattern}" for pattern in patterns)


ROWS = additions("row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8")
TOTAL = f"{ROWS}|{additions('row_bcast:15', 'row_bcast:31')}|s_nop 0|v_readlane_b32 s0, v1, 63"


def by_readlanes(lanes):
    return "s_nop 0|s_mov_b32 s0, 0|" + "|".join(
        f"v_readlane_b32 s1, v1, {n}|s_add_u32 s0, s0, s1" for n in lanes
    )


REVERSE = (
    "v_lshlrev_b32 v2, 2, v0|ds_write_b32 v2, v1|v_sub_u32 v3, 63, v0|v_lshlrev_b32 v3, 2, v3|"
    "ds_read_b32 v1, v3|s_waitcnt lgkmcnt(0)"
)
FILL = lesson_variables("9_lds.ipynb", "fill = ")["fill"]
DRAIN = (
    "v_lshlrev_b32 v1, 2, v0|s_mov_b32 s4, 0|v_mul_u32_u24 v5, 256, v0|column:|v_lshl_add_u32 v3, s4, 2, v5|"
    "ds_read_b32 v2, v3|s_waitcnt lgkmcnt(0)|global_store_dword v1, v2, s[2:3]|v_add_u32 v1, 256, v1|"
    "s_add_u32 s4, s4, 1|s_cmp_lt_u32 s4, 64|s_cbranch_scc1 column"
)
SCATTERED = edit(
    FILL,
    "ds_write_b32 v3, v2",
    "v_lshlrev_b32 v3, 8, v0|v_lshl_add_u32 v3, s4, 2, v3|global_store_dword v3, v2, s[2:3]",
)


def padded(write, read):
    return edit(FILL, "s4, 256", f"s4, {write}") + edit(DRAIN, "v5, 256", f"v5, {read}")


def swizzled(mask=63, is_read_too=True):
    write = f"s_and_b32 s6, s4, {mask}|v_xor_b32 v6, s6, v0|v_lshl_add_u32 v3, v6"
    read = f"v_and_b32 v6, {mask}, v0|v_xor_b32 v6, s4, v6|v_lshl_add_u32 v3, v6"
    drain = edit(DRAIN, "v_lshl_add_u32 v3, s4", read) if is_read_too else DRAIN
    return edit(FILL, "v_lshl_add_u32 v3, v0", write) + drain


BROKEN = lesson_variables("10_waits.ipynb", "repaired = ")["repaired"]
PARTS = lesson_variables("10_waits.ipynb", "def load(")
load, multiply, repeat = PARTS["load"], PARTS["multiply"], PARTS["repeat"]


def repaired(loads=0, nop="s_nop 14"):
    return edit(BROKEN, "vmcnt(1)", f"vmcnt({loads})", "scc1 next", f"scc1 next|{nop}")


def kernel(before, trip, steps):
    return f"{PARTS['start']}{before}next:\n{trip}{repeat(steps)}{PARTS['finish']}"


def wait(count):
    return f"s_waitcnt vmcnt({count})\n"


def rolling(buffers, count, steps=None, is_primed=True):
    trip = "".join(wait(count) + multiply(first) + load(first) for first in buffers)
    return kernel("".join(map(load, buffers)) * is_primed, trip, steps or len(buffers))


def unrolled(buffers):
    waits = (wait(2 * (len(buffers) - 1 - at)) + multiply(first) for at, first in enumerate(buffers))
    return kernel("", "".join(map(load, buffers)) + "".join(waits), len(buffers))


def added(*steps):
    return "|".join(f"v_add_f32 v{d}, v{a}, v{b}" for d, a, b in steps)


def cut(values, bits=14, drop=np.trunc, largest=lambda values: abs(values).max()):
    unit = 2.0 ** (math.frexp(largest(np.asarray(values)))[1] - bits)
    return drop(values / unit) * unit


def pieces(a, b, size=128, device="H100 SXM"):
    return [isalab.matmul(a[:, k : k + size], b[k : k + size], device, "fp8") for k in range(0, len(b), size)]


def chained(a, b):
    d = 0
    for k in range(0, len(b), 128):
        d = isalab.matmul(a[:, k : k + 128], b[k : k + 128], "H100 SXM", "fp8", c=d)
    return d


def bound(a, b):
    return a.shape[1] / 2**23 * (np.abs(a) @ np.abs(b))


# None is the course's own solution, which test_lessons.py runs.
RIGHT = {
    "8.1": ["v_mul_u32_u24 v3, 4, v1|v_add_u32 v2, v3, s0|s_endpgm", ["v_lshl_add_u32 v2, v1, 2, s0 ; one"]],
    "8.2": [
        GUARD,
        "\tv_cmp_lt_u32 vcc, v0, s0\r\n\tv_add_u32 v2, v1, v1\r\n\tv_cndmask_b32 v1, v1, v2, vcc\r\n",
    ],
    "8.3": [COLLATZ],
    "8.4": [DIVIDE],
    "8.5": [additions("row_shr:8", "row_shr:4", "row_shr:2", "row_shr:1")],
    "8.6": [TOTAL, f"{ROWS}|{by_readlanes((15, 31, 47, 63))}"],
    "9.1": [REVERSE],
    "9.2": [FILL + DRAIN],
    "9.3": [lambda stride: math.gcd(stride, 32)],
    "9.4": [padded(260, 260)],
    "9.5": [swizzled(31)],
    "10.1": [7, "s_nop 7", " S_NOP 0x7"],
    "10.2": [repaired(), repaired(nop="s_nop 7|s_nop 6")],
    "10.3": [3],
    "10.4": [kernel(load(8), load(16) + wait(2) + multiply(8) + load(8) + wait(2) + multiply(16), 2)],
    "10.5": [rolling((8, 16, 24, 32), 6)],
    "11.1": [added((1, 2, 1), (3, 4, 3), (1, 3, 1), (6, 5, 1))],
    "11.2": [1024.375, "1024,375"],
    "11.3": [lambda terms: cut(cut(terms).sum())],
    "11.4": [lambda a, b: sum(pieces(a, b)), lambda a, b: np.sum(pieces(a, b), axis=0, dtype=float)],
    "11.5": [lambda d, a, b: bool((np.abs(d - a @ b) <= bound(a, b)).all())],
}

# Each usual mistake, and words of the feedback that is particular to it.
WRONG = {
    "8.1": [
        ("v_lshlrev_b32 v2, v1, 2|v_add_u32 v2, s0, v2", "count comes first"),
        ("v_lshlrev_b32 v2, 4, v1|v_add_u32 v2, s0, v2", "16 times"),
        ("v_add_u32 v2, s0, v1|v_mul_u32_u24 v2, 4, v2", "base is multiplied"),
        ("v_mul_u32_u24 v2, 4, v1", "`s0` is missing"),
        ("v_add_u32 v2, s0, v1", "counts elements"),
        ("v_mul_u32_u24 v2, 4, v0|v_add_u32 v2, s0, v2", "lane's number"),
        ("v_mul_u32_u24 v1, 4, v1|v_add_u32 v1, s0, v1", "No line wrote `v2`"),
        ("v_mul_u32_u24 v1, 4, v1|v_add_u32 v2, s0, v2", "Line 2 reads `v2`, which nothing has set"),
        ("v_mul_u32_u24 v2, 4, v1|v_add_u32 v2, 1000, v2", "`s0` = 52"),
        ("v_mul_u32 v2, 4, v1", "gfx942 has no v_mul_u32"),
        ("v_mul_f32 v2, 4, v1|v_add_u32 v2, s0, v2", "These are whole numbers"),
        ("v2 = s0 + 4 * v1", "no `=`"),
        ("v_mul_u32_u24 v2, 4, v1  # times four", "starts with `;`"),
        ("v_add_u32 v2, s0", "takes 3 operands"),
        ("; later", "no instruction"),
    ],
    "8.2": [
        ("v_cmp_lt_u32 vcc, v0, s0|v_add_u32 v1, v1, v1", "only writes VCC"),
        (edit(GUARD, "gt", "ge"), "One lane too many"),
        (edit(GUARD, "gt", "lt"), "wrong way round"),
        (edit(GUARD, "s0, v0", "s0, v1"), "compares the value"),
        (edit(GUARD, "|s_mov_b64 exec, s[4:5]", ""), "left without lanes 40 to 63"),
        (edit(GUARD, "exec, s[4:5]", "exec, -1"), "Line 4 switches on lanes 6, 7, 14, 15 and others"),
        (edit(GUARD, "s0, v0", "40, v0"), "lane 5, which starts with"),
        (edit(GUARD, "s[4:5]", "s[1:2]"), "does not assemble"),
        (edit(GUARD, "v_cmp_gt_u32 vcc, s0, v0|", ""), "reads `vcc`, which nothing has set"),
    ],
    "8.3": [
        (edit(COLLATZ, "_ne_", "_eq_"), "sides are swapped"),
        (f"{IF_ODD}|{UP}|{END}|{DOWN}", "odd lanes took both"),
        (f"{edit(IF_ODD, '_ne_', '_eq_')}|{DOWN}|{END}|{UP}", "The even lanes took both"),
        (f"{IF_ODD}|{UP}|{END}|{edit(IF_ODD, '_ne_', '_eq_')}|{DOWN}|{END}", "before `v1` changed"),
        (f"{edit(IF_ODD, '_ne_', '_eq_')}|{DOWN}|{END}|{IF_ODD}|{UP}|{END}", "halves are odd"),
        (edit(COLLATZ, ELSE, "s_andn2_b64 exec, exec, s[2:3]"), "Only the odd lanes"),
        (edit(COLLATZ, ELSE, "s_not_b64 exec, exec"), "have to stay off"),
        (edit(COLLATZ, "|v_add_u32 v1, 1, v1", ""), "lack the + 1"),
        (edit(COLLATZ, DOWN, "v_lshrrev_b32 v1, v1, 1"), "count comes first"),
        (
            f"v_and_b32 v2, 1, v1|v_cmp_ne_u32 vcc, 0, v2|s_cbranch_vccz even|{UP}|s_endpgm|even:|{DOWN}",
            "EXEC never",
        ),
    ],
    "8.4": [
        (edit(DIVIDE, "v_mov_b32 v2, 0|", ""), "reads `v2`, which nothing has set"),
        (edit(DIVIDE, "_le_", "_lt_"), "exact multiples"),
        (edit(DIVIDE, "|s_branch again", ""), "branch back"),
        (
            edit(DIVIDE, "again:", "again:|v_add_u32 v2, 1, v2", "s0|v_add_u32 v2, 1, v2", "s0"),
            "one too many",
        ),
        (edit(DIVIDE, "|s_cbranch_execz done", ""), "keeps going back, with no lane active"),
        (edit(DIVIDE, "v_sub_u32 v1, v1, s0|", ""), "had not ended after 2,000 instructions"),
        (f"{START}|{TRIP}|{TEST}|s_cbranch_execnz again|{END}", "and now has `v1` = 42949"),
        (
            edit(DIVIDE, "s_mov_b64 s[2:3], exec|again:", "again:|s_mov_b64 s[2:3], exec"),
            "EXEC is not as it was",
        ),
        (edit(DIVIDE, "done:", "done"), "does not assemble"),
    ],
    "8.5": [
        (
            additions("row_shr:1", "row_shr:2", "row_shr:4"),
            "That sum has lanes 1 to 8 once. It needs lanes 0 to 8",
        ),
        (additions("row_shr:1", "row_shr:2", "row_shr:3", "row_shr:4"), "lane 0 twice"),
        (additions(*["row_shr:1"] * 4), "lane 0 (4 times)"),
        (edit(ROWS, "shr", "shl"), "other way"),
        (edit(ROWS, "s_nop 1|", ""), "needs 2 wait states in between and has 0"),
        (edit(ROWS, "s_nop 1", "s_nop 0"), "needs 2 wait states in between and has 1"),
        (f"{ROWS}|{additions('row_shr:16')}", "row_shr takes 1 to 15"),
        ("v_mov_b32 v2, v1 row_shr:1|v_add_u32 v1, v1, v2", "no sum of the lanes"),
    ],
    "8.6": [
        (
            f"{ROWS}|s_nop 0|v_readlane_b32 s0, v1, 63",
            "That sum has lanes 48 to 63 once. It needs every lane",
        ),
        (edit(TOTAL, "v1, 63", "v1, 0"), "has lane 0 once"),
        (edit(TOTAL, "row_bcast:31", "row_bcast:15"), "lanes 32 to 47 twice"),
        (edit(TOTAL, "s_nop 0|", ""), "needs 1 wait state"),
        (edit(TOTAL, "|v_readlane_b32 s0, v1, 63", ""), "No line wrote `s0`"),
        (by_readlanes(range(64)), "takes 130 instructions"),
    ],
    "9.1": [
        (edit(REVERSE, "v1, v3", "v1, v2"), "its own value"),
        (edit(REVERSE, "63, v0", "64, v0"), "lane 0 reads address 256, which nothing has written"),
        (edit(REVERSE, "|v_lshlrev_b32 v3, 2, v3", ""), "multiple of 4"),
        (edit(REVERSE, "v2, v1", "v1, v2"), "On line 2"),
        (edit(REVERSE, "63, v0", "v0, 63"), "beyond"),
        (edit(REVERSE, "v_sub_u32 v3, 63", "v_xor_b32 v3, 31"), "That value is from lane 31"),
        (edit(REVERSE, "|s_waitcnt lgkmcnt(0)", ""), "still be under way"),
        (edit(REVERSE, "lgkmcnt", "vmcnt"), "still be under way"),
    ],
    "9.2": [
        (FILL + edit(DRAIN, "v5, 256", "v5, 4", "s4, 2, v5", "s4, 8, v5"), "That is a copy"),
        (FILL + edit(DRAIN, "v_lshlrev_b32 v1, 2, v0|", ""), "The nearest is the one in `s[2:3]`"),
        (FILL + edit(DRAIN, "s_mov_b32 s4, 0|", ""), "lane 63 reads address 16,384"),
        (FILL + edit(DRAIN, "v_add_u32 v1, 256, v1|", ""), "Lane 0 stored"),
        (FILL + edit(DRAIN, "s4, 64", "s4, 63"), "output[63][0], which no lane stored"),
        (FILL + edit(DRAIN, "s[2:3]", "s[0:1]"), "stores need `s[2:3]`"),
        (FILL + edit(DRAIN, "s_waitcnt lgkmcnt(0)|", ""), "may still be loading"),
        (FILL + edit(DRAIN, "column", "next_row"), "does not assemble"),
        (FILL + edit(DRAIN, "v1, v2, s", "v2, v1, s"), "offset comes first"),
        (SCATTERED, "scattered over memory"),
    ],
    "9.3": [
        (lambda stride: 2 * math.gcd(stride, 32), "two halves"),
        (lambda stride: math.gcd(stride, 32) - 1, "no conflict is 1"),
        (lambda stride: len({lane * stride % 32 for lane in range(32)}), "banks in use"),
        (lambda stride: math.gcd(4 * stride, 32), "counts words"),
        (lambda stride: min(stride, 32), "banks 0, 3, 6"),
    ],
    "9.4": [
        (padded(256, 256), "32-way conflict: lanes 0 to 31 want different words of bank 0"),
        (padded(264, 264), "2-way conflict: lanes 0 and 16"),
        (padded(257, 257), "multiple of 4"),
        (padded(65, 65), "multiple of 4"),
        (padded(252, 252), "lane 63 has already used"),
        (padded(260, 256), "nothing has written"),
        (padded(268, 268), "17,140 bytes of LDS"),
        (edit(padded(260, 260), "v1, 256", "v1, 260"), "outside"),
    ],
    "9.5": [
        (swizzled(is_read_too=False), "same formula"),
        (swizzled(7), "4-way conflict"),
        (padded(260, 260), "16,384 are allowed"),
        (edit(swizzled(), "v_xor_b32", "v_or_b32"), "has already used"),
    ],
    "10.1": [
        (8, "one too many"),
        (10, "count too"),
        (11, "there already"),
        (3, "32 cycles"),
        (6, "one too few"),
    ],
    "10.2": [
        (repaired(loads=1), "may still be loading"),
        (repaired(nop=""), "needs 18 wait states in between and has 3"),
        (repaired(nop="s_nop 13"), "has 17"),
        (repaired(nop="s_nop 15"), "longer than it must"),
        (repaired(nop="s_nop 17"), "wait states"),
        (repaired(nop="s_waitcnt vmcnt(0)"), "needs 18"),
        (edit(repaired(), "v1, 1024", "v1, 0"), "step 0 (3 times)"),
    ],
    "10.3": [(2, "round up"), (8, "Fewer are enough"), (724 / 256, "whole number")],
    "10.4": [
        (unrolled((8, 16)), "a step takes 494 cycles"),
        (unrolled((8, 16, 24, 32)), "Keep to the two buffers"),
        (rolling((8, 16), 0), "more loads than it needs"),
        (rolling((8, 16), 4), "may still be loading"),
        (rolling((8, 16), 2, is_primed=False), "reads `v12`, which nothing has set"),
        (rolling((8, 16), 2, steps=1), "how many trips"),
        (kernel(load(8), load(8) + wait(0) + multiply(8), 1), "steps 1 to 12"),
        (rolling((8, 12), 2), "same step"),
        (rolling((9, 17), 2), "does not assemble"),
        ("{start}|{load(8)}", "needs an `f`"),
    ],
    "10.5": [
        (rolling((8, 16), 2), "a step takes 358 cycles"),
        (rolling((8, 16, 24), 2), "more loads than it needs"),
        (rolling((8, 16, 24), 4, steps=2), "steps 0 to 17"),
        (rolling((8, 16, 24, 32, 40), 8), "steps 0 to 14"),
        (unrolled(range(8, 104, 8)), "a step takes 296 cycles"),
    ],
    "11.1": [
        (added((6, 1, 2), (6, 6, 3), (6, 6, 4), (6, 6, 5)), "left to right"),
        (added((6, 5, 1), (6, 6, 2), (6, 6, 3), (6, 6, 4)), "starts from C"),
        (added((6, 1, 2), (7, 3, 4), (7, 7, 5), (6, 6, 7)), "too early"),
        (added((6, 1, 2), (7, 3, 4), (6, 6, 7)), "C is missing"),
        (added((6, 1, 3), (7, 2, 4), (6, 6, 7), (6, 6, 5)), "order is not"),
        (edit(added((6, 1, 2), (7, 3, 4), (6, 6, 7), (6, 6, 5)), "f32", "u32"), "Floats need"),
    ],
    "11.2": [
        (1024.765625, "exact sum"),
        (1024.75, "cuts the sum"),
        (1024.625, "15 bits"),
        (1024.875, "to the nearest"),
        (1024.25, "13 bits"),
        (1024, "Not all"),
    ],
    "11.3": [
        (lambda terms: terms.sum(), "terms are not cut"),
        (lambda terms: cut(terms.sum()), "terms are not cut"),
        (lambda terms: cut(terms).sum(), "the sum is not"),
        (lambda terms: cut(cut(terms, 15).sum(), 15), "15 bits"),
        (lambda terms: cut(cut(terms, drop=np.floor).sum()), "toward zero"),
        (lambda terms: cut(cut(terms, drop=np.round).sum()), "nearest"),
        (lambda terms: cut(cut(terms, largest=np.max).sum()), "negative term"),
    ],
    "11.4": [
        (chained, "never left the unit"),
        (lambda a, b: a @ b, "exact product"),
        (lambda a, b: sum(pieces(a, b, device="MI300X")), "on H100"),
        (lambda a, b: pieces(a, b)[-1], "Only the last"),
        (lambda a, b: pieces(a, b)[0], "Only the first"),
        (lambda a, b: sum(pieces(a, b)[:-1]), "last piece is missing"),
        (lambda a, b: sum(pieces(a, b, 64)), "64 long"),
        (pieces, "3 × 5 array"),
    ],
    "11.5": [
        (lambda d, a, b: np.array_equal(d, a @ b), "allow for rounding"),
        (lambda d, a, b: True, "accepts a product that lacks its last term"),
        (lambda d, a, b: np.allclose(d, a @ b, atol=1e-3), "size of the terms"),
        (lambda d, a, b: abs(d - a @ b) <= bound(a, b), "one True or False"),
        (lambda d, a, b: np.all(d - a @ b <= bound(a, b)), "too small"),
        (lambda d, a, b: not np.any(abs(d - a @ b) > bound(a, b)), "NaN"),
        (lambda d, a, b: np.all(abs(d - a @ b) <= len(b) * 2**-23 * abs(a @ b)), "cancel"),
        (lambda d, a, b: np.all(abs(d - a @ b) <= bound(a, b) / len(b)), "refuses"),
        (lambda d, a, b: np.all(abs(d - a @ b) <= bound(a, b) * 2**10), "too large"),
    ],
}

SLOW = {"8.4", "9.2", "9.4", "9.5", "10.4", "10.5"}
each_exercise = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW))
        for name in exercises()
        if float(name) > 8
    ],
)


def check(name, answer):
    return course.check(name, lines(answer) if isinstance(answer, str) else answer)


@each_exercise
def test_other_right_answers_pass(name):
    assert [feedback for answer in RIGHT[name] if not (feedback := check(name, answer))] == []


@each_exercise
def test_each_usual_mistake_gets_its_own_words(name):
    for answer, words in WRONG[name]:
        feedback = repr(check(name, answer))
        assert "not yet" in feedback
        assert words in feedback


def test_a_failure_names_a_lane_and_draws_them_all():
    feedback = check("8.2", edit(GUARD, "gt", "ge"))
    told = r"63 of 64 .* lane 40, which starts with `v1` = (\d+), `s0` = 40, and should end with \1\."
    told += r" Its `v1` became (\d+) on line 3"
    start, end = map(int, re.search(told, repr(feedback)).groups())
    assert end == 2 * start
    (marks,) = lxml.html.fromstring(feedback._repr_html_()[0]).find_class("marks")
    assert marks.text_content() == "✓" * 40 + "✗" + "✓" * 23


def test_a_warning_of_the_lint_is_passed_on_with_a_right_answer():
    feedback = check("8.2", RIGHT["8.2"][1].replace("v_add_u32 v2, v1, v1", "v_lshlrev_b32 v2, 1, v1"))
    assert feedback
    assert "doubt about line 3" in repr(feedback)
    assert "doubt" not in repr(check("8.2", GUARD))


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("8.1", "\n  ...\n"),
        ("8.2", f"{GUARD}|... ; to do"),
        ("10.2", f"; My copy{BROKEN.replace('    ', ' ')}"),
    ],
)
def test_an_untouched_exercise_waits(name, answer):
    assert "is waiting for you" in repr(check(name, answer))


@pytest.mark.parametrize(
    "answer",
    [
        ".long 0xffffffff",
        ".byte 1",
        "s_branch 100",
        "s_setpc_b64 s[8:9]",
        "s_trap 2",
        "s_barrier",
        "s_endpgm",
        "\0",
        "é",
    ],
)
@pytest.mark.parametrize("name", ["8.6", "9.1", "10.2"])
def test_odd_code_gives_feedback(name, answer):
    assert "not yet" in repr(check(name, answer))


@pytest.mark.slow
def test_the_cycles_of_a_step_do_not_depend_on_how_the_loop_is_spelt():
    trip = "".join(wait(2) + multiply(first) + load(first) for first in (8, 16))
    in_a_macro = f".macro trip\n{trip}.endm\n" + kernel(load(8) + load(16), "trip\n", 2)
    assert "A step takes 358 cycles" in repr(check("10.4", in_a_macro))
    skipped = "s_cmp_eq_u32 0, 0\ns_cbranch_scc1 over\n" + "v_mov_b32 v3, 0\n" * 100 + "over:\n"
    assert "the goal is 400" in repr(check("10.4", kernel("", load(8) + skipped + wait(0) + multiply(8), 1)))


def test_a_students_assembly_stays_text():
    page = lxml.html.fromstring(check("8.1", "v_mov_b32 v2, 0 ; <img src=x>")._repr_html_()[0])
    assert "<img src=x>" in page.find(".//pre").text_content()
    assert page.xpath("//img") == []


def test_lanes_and_lines_in_words():
    lanes = np.arange(64)
    assert listed((lanes < 16) | (lanes == 32)) == "lanes 0 to 15 and 32"
    assert [listed(own) for own in (lanes < 0, lanes == 3, lanes < 64)] == ["no lane", "lane 3", "every lane"]
    assert excerpt(lines("a|b||c|d|e|f|g|h"), 2, 8) == lines(
        "   1  a|→  2  b|   4  c|   …|   7  f|→  8  g|   9  h"
    )


def test_the_table_of_wait_states_in_lesson_10_is_the_lints():
    text = "".join(cell.source for cell in nbformat.read(NOTEBOOKS / "10_waits.ipynb", 4).cells)
    table = isalab.matrix_instructions("gfx942").query("not sparse")
    for dtype, row in (("fp16", "reads its result"), ("fp32", "from an fp32 MFMA")):
        needed = dict.fromkeys((8, 16, 32, 64), "none")
        for cycles, name in table[table.dtype == dtype].groupby("cycles").instruction.first().items():
            a, b, _, d = isalab.mma(name, "gfx942").operands.registers.loc[list("ABCD")]
            code = f"{name} v[0:{d - 1}], v[40:{39 + a}], v[42:{41 + b}], 0\nv_mov_b32 v50, v0\n"
            needed[cycles] = str(isalab.lint(code, "gfx942").needed[0])
        assert f"{row} | {' | '.join(needed.values())} |" in text
