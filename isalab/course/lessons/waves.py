"""Lesson 8: waves, EXEC and divergence."""

from dataclasses import replace

import numpy as np

from isalab.course.assembly import mark_assembly
from isalab.course.exercise import Wrong, exercise
from isalab.course.failures import listed, tally
from isalab.course.trials import LANE, LANES, Attempt, Trial
from isalab.numerics.arrays import Array

_ROW = 16
_MOST_FOR_A_TOTAL = 30


def _numbers(seed: int, most: int = 100) -> Array:
    return np.random.default_rng(seed).integers(1, most, LANES, np.int32)


def _nested(trial: Trial) -> Trial:
    """The same inside another `if`, which has switched some lanes off."""
    return replace(trial, active=LANE % 8 < 6)


@exercise(
    "8.1",
    hints=(
        "Two instructions will do: one multiplies by 4, and one adds.",
        "Shifting left by 2 multiplies by 4. In `v_lshlrev_b32`, the count comes before the value.",
    ),
    solution='''
        address = """
            v_lshlrev_b32 v2, 2, v1
            v_add_u32 v2, s0, v2
        """
    ''',
    moral="Two instructions computed 64 addresses. The base is the same for all, so it takes one scalar "
    "register and not 64 lanes of a vector register.",
)
def compute_an_address(answer: object) -> str:
    def trial(seed: int, base: int) -> Trial:
        index = _numbers(seed, 20)
        slips = {
            "That is 2 shifted left by `v1`. In `v_lshlrev_b32`, the count comes first.": base + (2 << index),
            "That is 16 times the index. A shift by n multiplies by 2 to the power of n.": base + 16 * index,
            "The base is multiplied too. Multiply first, and then add.": 4 * (base + index),
            "The base in `s0` is missing.": 4 * index,
            "That counts elements. An address counts bytes, and an element has 4.": base + index,
            "That uses the lane's number, `v0`. The index is in `v1`.": base + 4 * LANE,
        }
        return Trial({"v1": index, "s0": base}, "v2", base + 4 * index, slips)

    return mark_assembly(answer, [trial(0, 1000), trial(1, 52), trial(2, 70_000)]).doubt


@exercise(
    "8.2",
    hints=(
        "Follow the four steps of the example: compare, narrow EXEC, do the work, and restore EXEC.",
        "Compare the lane's number `v0` with `s0`. Save EXEC in a pair that is free, such as `s[2:3]`.",
    ),
    solution='''
        guarded = """
            v_cmp_lt_u32 vcc, v0, s0
            s_and_saveexec_b64 s[2:3], vcc
            v_add_u32 v1, v1, v1
            s_mov_b64 exec, s[2:3]
        """
    ''',
    moral="This is what `if (i < n)` compiles to. An array seldom ends where a wave ends, so nearly every "
    "kernel has one.",
)
def guard_the_end(answer: object) -> str:
    def trial(seed: int, count: int) -> Trial:
        x = _numbers(seed)
        doubled = {
            "Every lane doubled. A compare only writes VCC: EXEC has to be narrowed with it.": LANE >= 0,
            "One lane too many took part. Lanes count from 0, so lane `s0` is past the end.": count >= LANE,
            "The condition is the wrong way round. `v_cmp_lt` tests first < second.": count < LANE,
            "The lanes past the end did the work. The mask has to be 1 where there is data.": count <= LANE,
            "That compares the value in `v1`. The lane's number is in `v0`.": x < count,
        }
        slips = {words: np.where(lanes, 2 * x, x) for words, lanes in doubled.items()}
        return Trial({"v1": x, "s0": count}, "v1", np.where(count > LANE, 2 * x, x), slips)

    trials = [trial(0, 40), trial(1, 5), trial(2, 0), trial(3, LANES), _nested(trial(4, 50))]
    return mark_assembly(answer, trials).doubt


@exercise(
    "8.3",
    hints=(
        "`v_and_b32 v2, 1, v1` leaves 1 in the odd lanes and 0 in the even ones. Compare that, once.",
        "After the first side, `s_andn2_b64 exec, s[2:3], exec` leaves the lanes that have not had their "
        "turn, if `s[2:3]` is the saved EXEC.",
    ),
    solution='''
        collatz = """
            v_and_b32 v2, 1, v1
            v_cmp_eq_u32 vcc, 0, v2
            s_and_saveexec_b64 s[2:3], vcc  ; if even
            v_lshrrev_b32 v1, 1, v1
            s_andn2_b64 exec, s[2:3], exec  ; else
            v_mul_u32_u24 v1, 3, v1
            v_add_u32 v1, 1, v1
            s_mov_b64 exec, s[2:3]
        """
    ''',
    moral="Each lane took one side, and the wave paid for both. That is the cost of divergence.",
)
def take_both_sides(answer: object) -> str:
    def trial(seed: int) -> Trial:
        x = _numbers(seed)
        is_odd, up, down = x % 2 == 1, 3 * x + 1, x // 2
        mask = "The second side needs a mask of its own, from a test that was made before `v1` changed."
        slips = {
            "The two sides are swapped. The lowest bit is 1 in an odd number.": np.where(is_odd, down, up),
            "Only the even lanes changed. Is any lane active during your other side?": np.where(
                is_odd, x, down
            ),
            "Only the odd lanes changed. Is any lane active during your other side?": np.where(is_odd, up, x),
            f"Some even lanes took both sides, since their halves are odd. {mask}": np.where(
                is_odd, up, np.where(down % 2, 3 * down + 1, down)
            ),
            f"The odd lanes took both sides. {mask}": np.where(is_odd, up, x) // 2,
            f"The even lanes took both sides. {mask}": 3 * np.where(is_odd, x, down) + 1,
            "The odd lanes lack the + 1.": np.where(is_odd, up - 1, down),
            "That is 1 shifted right by `v1`. In `v_lshrrev_b32`, the count comes first.": np.where(
                is_odd, up, 1 >> x % 32
            ),
        }
        return Trial({"v1": x}, "v1", np.where(is_odd, up, down), slips, _branched_as_one)

    return mark_assembly(answer, [trial(0), trial(1), _nested(trial(2))]).doubt


def _branched_as_one(attempt: Attempt, lane: int) -> str:
    has_branched = any(step.instruction.flow != "next" for step in attempt.steps[:-1])
    if not has_branched or any((step.active != attempt.trial.active).any() for step in attempt.steps):
        return ""
    return "EXEC never changes. A branch moves the whole wave, so only a mask can treat lanes differently."


@exercise(
    "8.4",
    hints=(
        "Start from the example's loop. A lane stays in it while `v1` is at least `s0`. `v2` starts at 0.",
        "Test at the top: compare, AND the result into EXEC, and leave if no lane is active. Then subtract, "
        "count, and branch back. Restore EXEC after the loop.",
    ),
    solution='''
        divide = """
            v_mov_b32 v2, 0
            s_mov_b64 s[2:3], exec
        again:
            v_cmp_ge_u32 vcc, v1, s0
            s_and_b64 exec, exec, vcc
            s_cbranch_execz done
            v_sub_u32 v1, v1, s0
            v_add_u32 v2, 1, v2
            s_branch again
        done:
            s_mov_b64 exec, s[2:3]
        """
    ''',
    moral="The wave goes round as often as its largest quotient. One lane with a long way to go keeps the "
    "other 63 waiting.",
)
def loop_until_all_are_done(answer: object) -> str:
    def trial(x: Array, divisor: int) -> Trial:
        right = x // divisor
        slips = {
            "The exact multiples are one short. Go on while `v1` is greater or equal.": (x - 1) // divisor,
            "Every lane counts one too many. Count after the test has switched lanes off.": right + 1,
            "Every lane has the largest count. A lane that is done has to leave EXEC.": 0 * x + right.max(),
            "No lane counted more than once. Is there a branch back, and is it taken?": right.clip(max=1),
            "A lane that should make no trip made one. Test before the first subtraction.": right.clip(min=1),
        }
        return Trial({"v1": x, "s0": divisor}, "v2", right, slips, _branched_as_one)

    # At first every lane makes a trip, so a test at the bottom of the loop does not yet wrap around.
    trials = [trial(_numbers(0, 60) + 7, 7), trial(_numbers(1), 10), trial(_numbers(2, 9), 9)]
    return mark_assembly(answer, [*trials, _nested(trial(_numbers(3), 6))]).doubt


def _what_was_added(attempt: Attempt, index: int) -> str:
    """Finds how often each lane's value is in a sum, from runs in which one lane has a 1."""

    def result(values: Array) -> int:
        return int(Attempt(attempt.text, replace(attempt.trial, given={"v1": values})).found[index])

    if len(attempt.steps) > 2 * _MOST_FOR_A_TOTAL:
        return ""
    times = np.array([result(ones) for ones in np.eye(LANES, dtype=np.int32)])
    if times @ attempt.trial.given["v1"] != attempt.found[index] or not times.any():
        return "That is no sum of the lanes' values. A lane that sits out a DPP instruction keeps old data."
    due = (index >= LANE) & (index // _ROW == LANE // _ROW) if attempt.trial.result == "v1" else LANE >= 0
    return f"That sum has {tally(times)}. It needs {listed(due)} once."


@exercise(
    "8.5",
    hints=(
        "After `row_shr:1`, a lane holds the sum of two. How far back is the nearest lane with two others?",
        "Double the distance each time, until a lane holds 16 values. Put `s_nop 1` between the additions.",
    ),
    solution='''
        running_sums = """
            v_add_u32 v1, v1, v1 row_shr:1
            s_nop 1
            v_add_u32 v1, v1, v1 row_shr:2
            s_nop 1
            v_add_u32 v1, v1, v1 row_shr:4
            s_nop 1
            v_add_u32 v1, v1, v1 row_shr:8
        """
    ''',
    moral="Each step doubles what a lane knows, so 16 lanes take 4 steps and not 15. The last lane of each "
    "row now has that row's total.",
)
def sum_along_rows(answer: object) -> str:
    def trial(seed: int) -> Trial:
        x = _numbers(seed)
        rows = x.reshape(-1, _ROW)
        backwards = rows[:, ::-1].cumsum(axis=1)[:, ::-1].ravel()
        slips = {"The sums run the other way. With `row_shr`, a lane reads from a lower lane.": backwards}
        return Trial({"v1": x}, "v1", rows.cumsum(axis=1, dtype=np.int32).ravel(), slips, _what_was_added)

    return mark_assembly(answer, map(trial, range(3))).doubt


@exercise(
    "8.6",
    hints=(
        "Start with your running sums. Then lanes 15, 31, 47 and 63 hold the four parts of the total.",
        "Add with `row_bcast:15`, and then with `row_bcast:31`. Follow lane 63 through both, and read it "
        "with `v_readlane_b32`. That needs one wait state after the last addition.",
    ),
    solution='''
        total = """
            v_add_u32 v1, v1, v1 row_shr:1
            s_nop 1
            v_add_u32 v1, v1, v1 row_shr:2
            s_nop 1
            v_add_u32 v1, v1, v1 row_shr:4
            s_nop 1
            v_add_u32 v1, v1, v1 row_shr:8
            s_nop 1
            v_add_u32 v1, v1, v1 row_bcast:15  ; Lane 31 has rows 0 and 1, and lane 63 has rows 2 and 3.
            s_nop 1
            v_add_u32 v1, v1, v1 row_bcast:31
            s_nop 0
            v_readlane_b32 s0, v1, 63
        """
    ''',
    moral="Six additions sum 64 values, and touch no memory. With a maximum in place of the addition, the "
    "same code finds the largest value.",
)
def sum_the_wave(answer: object) -> str:
    def trial(seed: int) -> Trial:
        x = _numbers(seed)
        return Trial({"v1": x}, "s0", x.sum(dtype=np.int32, keepdims=True), explain=_what_was_added)

    passed = mark_assembly(answer, map(trial, range(3)))
    if (count := len(passed.attempts[0].steps)) > _MOST_FOR_A_TOTAL:
        raise Wrong(
            f"The total is right, but it takes {count} instructions, and {_MOST_FOR_A_TOTAL} are allowed. "
            "Let all lanes add at once, so that each step doubles what a lane holds."
        )
    return passed.doubt
