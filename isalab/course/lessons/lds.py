"""Lesson 9: the LDS and its banks."""

from functools import cache

import numpy as np

import isalab
from isalab.course.assembly import Passed, mark_assembly
from isalab.course.exercise import Wrong, exercise
from isalab.course.failures import excerpt, listed
from isalab.course.functions import expect_results
from isalab.course.lds_use import bank_cycles, misplaced, require_no_conflict, require_the_lds
from isalab.course.trials import LANE, LANES, TARGET, Attempt, Trial

_ROW_BYTES = 4 * LANES
_TILE_BYTES = LANES * _ROW_BYTES
_MOST_ROWS = 4  # What one instruction covers, if each lane moves four words.

# The solutions differ only in how they find an element's address, v3.
_FILL = """
    v_lshlrev_b32 v1, 2, v0
    s_mov_b32 s4, 0
next_row:                              ; s4 is the row, and v0 the column.
    global_load_dword v2, v1, s[0:1]
    {}
    s_waitcnt vmcnt(0)
    ds_write_b32 v3, v2
    v_add_u32 v1, 256, v1
    s_add_u32 s4, s4, 1
    s_cmp_lt_u32 s4, 64
    s_cbranch_scc1 next_row"""
_DRAIN = """
    v_lshlrev_b32 v1, 2, v0
    s_mov_b32 s4, 0
next_column:                           ; v0 is the row, and s4 the column.
    {}
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    global_store_dword v1, v2, s[2:3]
    v_add_u32 v1, 256, v1
    s_add_u32 s4, s4, 1
    s_cmp_lt_u32 s4, 64
    s_cbranch_scc1 next_column"""


def _loop(template: str, row: str, column: str, stride: int, is_swizzled: bool = False) -> str:
    lines = [f"v_xor_b32 v4, {column}, {row}"] * is_swizzled
    lines += [f"s_mul_i32 s5, {row}, {stride}" if row == "s4" else f"v_mul_u32_u24 v3, {stride}, {row}"]
    lines += [f"v_lshl_add_u32 v3, {'v4' if is_swizzled else column}, 2, {'s5' if row == 's4' else 'v3'}"]
    return template.format("\n    ".join(lines))


def _both_loops(name: str, stride: int, is_swizzled: bool = False) -> str:
    fill, drain = (
        _loop(_FILL, "s4", "v0", stride, is_swizzled),
        _loop(_DRAIN, "v0", "s4", stride, is_swizzled),
    )
    return f'{name} = """{fill}\n{drain}\n"""'


@exercise(
    "9.1",
    hints=(
        "Each lane writes its value to a word of its own. Then it reads the word of lane 63 - `v0`.",
        "An address counts bytes, so it is 4 times the lane's number. Wait with `s_waitcnt lgkmcnt(0)` "
        "after the read.",
    ),
    solution='''
        reverse = """
            v_lshlrev_b32 v2, 2, v0
            ds_write_b32 v2, v1
            v_sub_u32 v3, 252, v2  ; 4 * (63 - lane)
            ds_read_b32 v1, v3
            s_waitcnt lgkmcnt(0)
        """
    ''',
    moral="Each lane chooses its address, so the LDS can do any exchange. DPP has only fixed patterns.",
)
def reverse_the_lanes(answer: object) -> str:
    def explain(attempt: Attempt, lane: int) -> str:
        source = attempt.trial.given["v1"] == attempt.found[lane]
        return misplaced(attempt) or f"That value is from {listed(source)}."

    def trial(seed: int) -> Trial:
        x = np.random.default_rng(seed).permutation(900)[:LANES].astype(np.int32) + 100
        slips = {"Each lane has its own value. It has to read another address than it wrote.": x}
        return Trial({"v1": x}, "v1", x[::-1], slips, explain)

    passed = mark_assembly(answer, map(trial, range(3)))
    attempt = passed.attempts[0]
    require_the_lds(attempt)
    followed = isalab.lint(f"{attempt.text}v_mov_b32 v1, v1\n", TARGET, progress=False)
    if (followed["rule"] == "pending load").any():
        raise Wrong(
            "The emulator gets the right result, but on a GPU the read would still be under way at the end. "
            "Wait for it, so that the code after yours can use `v1`.",
            listing=excerpt(attempt.text, attempt.accesses("lds", "load")[-1].line),
        )
    return passed.doubt


def _mark_transpose(answer: object) -> Passed:
    def explain(attempt: Attempt, index: int) -> str:
        row, column = divmod(index, LANES)
        for found in np.argwhere(attempt.trial.given["s[0:1]"] == attempt.found[index]):
            return misplaced(attempt) or (
                f"That is input[{found[0]}][{found[1]}], in place of input[{column}][{row}]. "
                "Is an element's address the same formula of its row and column in both loops?"
            )
        if not attempt.last_store(index):
            return "The stores need `s[2:3]`, an offset that starts again and advances, and 64 trips."
        return misplaced(attempt) or "That value is not from the input. In a store, the offset comes first."

    def trial(seed: int) -> Trial:
        tile = np.random.default_rng(seed).permutation(LANES**2).astype(np.int32).reshape(LANES, LANES)
        slips = {
            "That is a copy. In the second loop, the lane picks the row and the counter the column.": tile
        }
        given = {"s[0:1]": tile, "s[2:3]": np.full_like(tile, -1)}
        return Trial(given, "s[2:3]", tile.T.copy(), slips, explain, most_steps=5000)

    passed = mark_assembly(answer, map(trial, range(2)))
    attempt = passed.attempts[0]
    for step in attempt.accesses("global", "load", "store"):
        if step.addresses is None or len(set(step.addresses[step.active] // _ROW_BYTES)) > _MOST_ROWS:
            raise Wrong(
                f"The result is right, but on line {step.line} the lanes are scattered over memory. Let each "
                "`global_` instruction move a row, and turn the tile in the LDS.",
                listing=excerpt(attempt.text, step.line),
            )
    require_the_lds(attempt)
    return passed


def _remark(passed: Passed) -> str:
    return f"Its LDS accesses take {bank_cycles(passed.attempts[0]):,} cycles. {passed.doubt}".strip()


@exercise(
    "9.2",
    hints=(
        "It is `fill` backwards: read the LDS, wait, and store. Use a new label, and reset `v1` and `s4`.",
        "In trip `s4`, lane `v0` reads the element of row `v0` and column `s4`, at 256 × row + 4 × column. "
        "It stores that at the offset that `fill` loaded from, but in `s[2:3]`.",
    ),
    solution=f'drain = """{_loop(_DRAIN, "v0", "s4", _ROW_BYTES)}\n"""\ntranspose = fill + drain',
    moral="Memory saw only whole rows. The turn happened in the LDS, between a write along a row and a read "
    "down a column.",
)
def transpose_a_tile(answer: object) -> str:
    return _remark(_mark_transpose(answer))


@cache
def _ways(stride: int) -> int:
    return isalab.bank_conflicts("ds_read_b32", TARGET, 4 * stride * LANE).ways


@exercise(
    "9.3",
    hints=(
        "Lane i is in bank `i * stride % 32`. Only the 32 lanes of one phase can conflict.",
        "List the banks of lanes 0 to 31, and count how often the most common one occurs.",
    ),
    solution="""
        def ways(stride):
            banks = [lane * stride % 32 for lane in range(32)]
            return max(banks.count(bank) for bank in banks)
    """,
    moral="That is the greatest common divisor of the stride and 32. So every odd stride is free of "
    "conflicts, and the powers of two that programmers like are the worst.",
)
def count_the_ways(function: object) -> None:
    def diagnose(result: float, stride: int) -> str:
        if result == 2 * _ways(stride):
            return "That is twice too many. The two halves of the wave are served apart, and never conflict."
        if result == _ways(stride) - 1:
            return "Count the passes, and not the extra ones: no conflict is 1."
        if result == 32 // _ways(stride):
            return "That is the number of banks in use. How many lanes share each of them?"
        if result == _ways(4 * stride):
            return "The stride counts words here, and so do the banks. There is no need to multiply by 4."
        banks = ", ".join(str(lane * stride % 32) for lane in range(12))
        return f"The first lanes are in the banks {banks}. When does a bank come round again?"

    strides = [2, 1, 4, 3, *range(5, 67), 96, 128]
    expect_results(function, {(stride,): _ways(stride) for stride in strides}, diagnose)


def _mark_layout(answer: object, most_bytes: int, advice: str) -> str:
    passed = _mark_transpose(answer)
    attempt = passed.attempts[0]
    require_no_conflict(attempt, advice)
    if attempt.lds_bytes > most_bytes:
        raise Wrong(
            f"It is right and free of conflicts, but it takes {attempt.lds_bytes:,} bytes of LDS, "
            f"and {most_bytes:,} are allowed."
        )
    return _remark(passed)


@exercise(
    "9.4",
    hints=(
        "Which is the smallest stride above 64 words for which your `ways` gives 1?",
        "Change the LDS's stride in both loops, and remember that it counts bytes. The rows in memory are "
        "still 256 bytes apart.",
    ),
    solution=_both_loops("padded", _ROW_BYTES + 4),
    moral="One unused word in each row moves the next row on by one bank. It takes no further instruction, "
    "but only three such tiles fit in the LDS, where four did before.",
)
def pad_the_rows(answer: object) -> str:
    advice = "The distance between two rows in the LDS, counted in words, must share no factor with 32."
    return _mark_layout(answer, _TILE_BYTES + 4 * LANES, advice)


@exercise(
    "9.5",
    hints=(
        "Keep the stride of 256 bytes. In both loops, use `column ^ row` in place of the column.",
        "`v_xor_b32 v4, s4, v0` serves in both loops, since XOR does not care which is which. Do it before "
        "you multiply by 4.",
    ),
    solution=_both_loops("swizzled", _ROW_BYTES, is_swizzled=True),
    moral="A swizzle pays with an instruction where padding pays with memory. Every row keeps its own "
    "256 bytes, in an order of its own.",
)
def swizzle_the_columns(answer: object) -> str:
    advice = (
        "The 32 rows of a phase need 32 different banks, so five bits of the row have to change the column."
    )
    return _mark_layout(answer, _TILE_BYTES, advice)
