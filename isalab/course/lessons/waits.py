"""Lesson 10: waits, wait states and prefetching."""

import re
from itertools import count

import numpy as np

import isalab
from isalab.course.answers import expect_number, integer, single
from isalab.course.assembly import mark_assembly
from isalab.course.exercise import Wrong, exercise
from isalab.course.failures import excerpt, tally
from isalab.course.trials import LANES, TARGET, Attempt, Trial
from isalab.numerics.arrays import Array

_MFMA = "v_mfma_f32_32x32x2_f32"
_MFMAS_IN_A_STEP, _SPARE_STEPS = 4, 12
_STEP_COUNTS = (12, 24)  # A trip may do 1, 2, 3, 4, 6 or 12 steps.
_BEYOND_TWO_BUFFERS = {*(f"v{n}" for n in range(24, 256)), *(f"a{n}" for n in range(16, 256))}

_LOOP = """
    v_lshlrev_b32 v1, 4, v0
    v_lshlrev_b32 v2, 6, v0
next:
    global_load_dwordx4 v[8:11], v1, s[0:1]
    global_load_dwordx4 v[12:15], v1, s[2:3]
    v_add_u32 v1, 1024, v1
    s_waitcnt vmcnt({loads})
    v_mfma_f32_32x32x2_f32 a[0:15], v8, v12, a[0:15]
    v_mfma_f32_32x32x2_f32 a[0:15], v9, v13, a[0:15]
    v_mfma_f32_32x32x2_f32 a[0:15], v10, v14, a[0:15]
    v_mfma_f32_32x32x2_f32 a[0:15], v11, v15, a[0:15]
    s_sub_u32 s6, s6, 1
    s_cmp_gt_i32 s6, 0
    s_cbranch_scc1 next{nop}
    global_store_dwordx4 v2, a[0:3], s[4:5]
    global_store_dwordx4 v2, a[4:7], s[4:5] offset:16
    global_store_dwordx4 v2, a[8:11], s[4:5] offset:32
    global_store_dwordx4 v2, a[12:15], s[4:5] offset:48
"""
_BROKEN = _LOOP.format(loads=1, nop="")
_REPAIRED = _LOOP.format(loads=0, nop="\n    s_nop 14  ; With the three scalar instructions, that makes 18.")


def _trial(steps: int) -> Trial:
    """The sums are of small whole numbers, so they are exact in any order."""
    mfma, random = isalab.mma(_MFMA, TARGET), np.random.default_rng(steps)
    a, b = random.integers(-4, 5, (2, steps + _SPARE_STEPS, LANES, _MFMAS_IN_A_STEP)).astype(np.float32)
    c = random.integers(-99, 100, (LANES, 16)).astype(np.float32)
    in_a, in_b, in_d = (mfma.layout(name).sort_values(["lane", "register"]) for name in "ABD")
    left, right = np.zeros((2, len(a), 32, 2, _MFMAS_IN_A_STEP), np.float32)
    left[:, in_a["row"], in_a["col"]], right[:, in_b["col"], in_b["row"]] = a, b
    products = np.einsum("sikr,sjkr->sij", left, right)[:, in_d["row"], in_d["col"]]

    def explain(attempt: Attempt, index: int) -> str:
        return _steps_counted(attempt.found - c.ravel(), products, steps)

    given = {"s[0:1]": a, "s[2:3]": b, "s[4:5]": np.full_like(c, np.nan), "s6": steps}
    given |= {f"a{register}": c[:, register] for register in range(16)}
    right = c + products[:steps].sum(axis=0).reshape(c.shape)
    return Trial(given, "s[4:5]", right, explain=explain, most_steps=40 * steps)


def _steps_counted(added: Array, products: Array, steps: int) -> str:
    """Solves for how often each step's product is in the result."""
    if not np.isfinite(added).all():
        return "All 16 registers of D have to be stored, after the loop."
    times = np.linalg.lstsq(products.T.astype(float), added, rcond=None)[0].round()
    if not np.array_equal(times @ products, added):
        return "It is no sum of whole steps. Does each MFMA take its A and its B from the same step?"
    return (
        f"With `s6` = {steps}, the result needs steps 0 to {steps - 1}, once each. "
        f"Yours has {tally(times.astype(int), 'step')}. Multiply each buffer once between two loads of it, "
        "and lower `s6` by the steps of a trip."
    )


def _mark_speed(answer: object, most_cycles: int, has_two_buffers: bool = False) -> str:
    short, long = mark_assembly(answer, map(_trial, _STEP_COUNTS), refused=("error", "warning")).attempts
    for step in long.steps if has_two_buffers else ():
        if further := sorted(step.instruction.writes & _BEYOND_TWO_BUFFERS):
            raise Wrong(
                f"The result is right, but line {step.line} uses `{further[0]}`. Keep to the two buffers.",
                listing=excerpt(long.text, step.line),
            )
    profile = isalab.profile_kernel(long.text, target=TARGET, waves=1)
    # The longer run's further trips tell how many steps a trip does, however the loop is written.
    lines = profile.timeline["line"].tolist()
    before, after = (sum(step.line in lines[:1] for step in attempt.steps) for attempt in (short, long))
    if profile.loop is None or before >= after:
        raise Wrong(
            "The result is right, but the timeline finds no loop that does the steps. Keep to one loop."
        )
    trips = (after - before) / lines.count(lines[0])  # A macro puts several instructions on one line.
    cycles = float(profile.loops["cycles"][profile.loop]) * trips / (_STEP_COUNTS[1] - _STEP_COUNTS[0])
    if cycles <= most_cycles:
        return f"A step takes {cycles:.0f} cycles."
    line = lines[int(profile.timeline["stall"].argmax())]
    advice = "Start each load as soon as its buffer is free, and put more work between it and its wait."
    if slow := isalab.lint(long.text, TARGET, progress=False).query("rule == 'long wait'")["line"].tolist():
        line, advice = slow[0], f"Line {slow[0]} waits for more loads than it needs. How many are younger?"
    raise Wrong(
        f"It is right and safe, but a step takes {cycles:.0f} cycles, and the goal is {most_cycles}.",
        profile.summary,
        advice,
        listing=excerpt(long.text, line),
    )


@exercise(
    "10.1",
    hints=(
        "How many passes does this MFMA have? The table gives the wait states for that.",
        "Each instruction in between gives one wait state, and `s_nop N` gives N + 1.",
    ),
    solution="nop = 11 - 3 - 1  # 8 passes need 11. Three instructions give 3, and s_nop N gives N + 1.",
    moral="Useful instructions count as much as nops do. So a good schedule fills the gap with other work, "
    "and pays nothing for it.",
)
def count_wait_states(answer: object) -> None:
    code = "v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]\nv_mul_f32 v20, v0, v0\n"
    needed, between = int(isalab.lint(code, TARGET, progress=False)["needed"][0]), 3
    typed = single(answer)
    given = integer(re.sub(r"(?i)^\s*s_nop", "", typed) if isinstance(typed, str) else typed)
    slips = {
        "That is safe, but one too many: `s_nop N` gives N + 1 wait states.": needed - between,
        "That is safe, but the three instructions in between count too.": needed - 1,
        "That is all the wait states that are needed. Some are there already.": needed,
        "That is too few. This MFMA takes 32 cycles, and a pass is 4 cycles.": 7 - between - 1,
        "That is one too few. Count only the instructions between the two.": needed - between - 2,
    }
    expect_number(given, needed - between - 1, slips)


@exercise(
    "10.2",
    hints=(
        "One fault is in the loop, and one is after it. What does the first MFMA read, and the first store?",
        "The first MFMA needs both loads. The first store needs the wait states of a 16-pass fp32 MFMA, less "
        "those that the instructions in between give.",
    ),
    solution=f'repaired = """{_REPAIRED}"""',
    moral="Neither fault shows in the emulator, and on a GPU either may hide for as long as the timing is "
    "kind. A test cannot prove that the waits are right, so lint as well.",
)
def repair_the_loop(answer: object) -> None:
    mark_assembly(answer, map(_trial, (3, 1, 6)), refused=("error", "warning", "advice"), unedited=_BROKEN)


@exercise(
    "10.3",
    hints=(
        "A wave needs the unit for 256 cycles of each trip. How many such shares fill the trip?",
        "Divide the trip's cycles by 256, and round up. Or try other `waves=` in `profile_kernel`.",
    ),
    solution="waves = int(np.ceil(724 / 256))",
    moral="Other waves are the simplest cure for latency. But a kernel with large tiles has registers for "
    "only one or two waves, and then each has to hide its own latency.",
)
def count_waves(answer: object) -> None:
    given = integer(answer)
    bounds = (
        isalab.profile_kernel(_BROKEN, target=TARGET, waves=waves).loops["bound"][0] for waves in count(1)
    )
    right = next(waves for waves, bound in enumerate(bounds, 1) if bound != "latency")
    slips = {
        "The unit would still be idle at times. Count the first wave too, and round up.": right - 1,
        "That is how many fit. Fewer are enough.": 8,
    }
    expect_number(given, right, slips)


@exercise(
    "10.4",
    hints=(
        "Load both buffers before the loop. In the loop, load a buffer again right after you multiply it.",
        "A trip is: wait, multiply 8, load 8, wait, multiply 16, load 16. At each wait, the other buffer's "
        "two loads may stay under way.",
    ),
    solution='''
        prefetching = f"""
            {start}
            {load(8)}
            {load(16)}
        next:
            s_waitcnt vmcnt(2)
            {multiply(8)}
            {load(8)}
            s_waitcnt vmcnt(2)
            {multiply(16)}
            {load(16)}
            {repeat(2)}
            {finish}
        """
    ''',
    moral="These are the unrolled loop's instructions and registers, in another order. Some load is now "
    "always under way.",
)
def prefetch(answer: object) -> str:
    return _mark_speed(answer, most_cycles=400, has_two_buffers=True)


@exercise(
    "10.5",
    hints=(
        "While one buffer is being filled, the others have to keep the unit busy for 500 cycles.",
        "Take three buffers, at 8, 16 and 24. At each wait, the loads of the two others may stay under way.",
    ),
    solution="""
        buffers = (8, 16, 24)
        pipeline = start + "".join(load(first) for first in buffers) + "next:\\n"
        for first in buffers:
            pipeline += "s_waitcnt vmcnt(4)\\n" + multiply(first) + load(first)
        pipeline = pipeline + repeat(3) + finish
    """,
    moral="One wave now keeps the unit busy, and a fourth buffer would gain nothing. The work that is under "
    "way has to cover the latency, whether it comes from more waves or from more buffers.",
)
def fill_the_pipeline(answer: object) -> str:
    return _mark_speed(answer, most_cycles=280)
