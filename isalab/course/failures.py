"""Says what went wrong when a student's assembly ran: in which lane, and on which line."""

from itertools import groupby

import numpy as np

from isalab.course.exercise import Marks, Wrong
from isalab.course.trials import LANES, Attempt, Step
from isalab.numerics.arrays import Array

_MOST_NAMED = 4
_WRITES_SHOWN = 3


def excerpt(text: str, *lines: int) -> str:
    """These lines and their neighbours, with numbers. Text that Python has built is in no cell to look at."""
    rows = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    marked = [at for at, (number, _) in enumerate(rows) if number in lines]
    near = (
        f"{'→' if number in lines else ' '}{number:3}  {line[:100]}"
        if any(abs(at - own) <= 1 for own in marked)
        else "   …"
        for at, (number, line) in enumerate(rows)
    )
    return "\n".join(line for line, _ in groupby(near)).removeprefix("   …\n").removesuffix("\n   …")


def listed(chosen: Array, noun: str = "lane") -> str:
    """The places of a mask, as in "lane 3" and "lanes 0 to 15 and 32"."""
    found = np.flatnonzero(chosen)
    if len(found) in (0, LANES):
        return f"{'every' if len(found) else 'no'} {noun}"
    runs = np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)
    parts = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if run[2:].size else map(str, run))]
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED:] = ["others"]
    return f"{noun}{'s' * (len(found) > 1)} " + " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def tally(times: Array, noun: str = "lane") -> str:
    """How often each term is in a sum, as in "lanes 1 to 3 once; lane 0 twice"."""
    words = {1: "once", 2: "twice"}
    counts = sorted(set(times.tolist()) - {0})
    parts = [f"{listed(times == count, noun)} {words.get(count, f'({count} times)')}" for count in counts]
    return "; ".join(parts[:_MOST_NAMED] + ["and more"] * (len(parts) > _MOST_NAMED)) or f"no {noun}"


def lane_marks(is_right: Array, meaning: str = "✓ right, ✗ wrong") -> Marks:
    return Marks(f"Lanes, 16 to a row: {meaning}", is_right.reshape(-1, 16).tolist())


def require_an_end(attempt: Attempt) -> None:
    text, wave = attempt.text, attempt.wave
    if attempt.fault:
        advice = "Check where the offset starts, how far it moves in a trip, and how many trips there are."
        cause = _noise(attempt) or advice * ("outside every" in attempt.fault)
        raise Wrong(attempt.fault, cause, listing=excerpt(text, wave.line or 0))
    if not wave.has_ended:
        branches = [step for step in attempt.steps if (step.instruction.displacement or 0) < 0]
        last = (branches or attempt.steps)[-1]
        raise Wrong(
            f"It had not ended after {len(attempt.steps):,} instructions, so it was stopped.",
            f"The branch on line {last.line} keeps going back, with {listed(last.active)} active. "
            "What is meant to end the loop, and does that ever happen?" * bool(branches),
            _noise(attempt) or _still_going(attempt),
            listing=excerpt(text, last.line),
        )
    if findings := wave.findings.query("severity != 'advice'").to_dict("records"):
        line, message = findings[0]["line"], attempt.reworded(findings[0]["message"])
        raise Wrong(f"Line {line}: {message}", _noise(attempt), listing=excerpt(text, line))


def require_the_result(attempt: Attempt) -> None:
    trial, found = attempt.trial, attempt.found
    is_by_lane = trial.result.startswith("v")

    def matches(result: Array) -> Array:
        return np.equal(
            found, np.where(trial.active, result, attempt.start) if is_by_lane else result.ravel()
        )

    is_right = matches(trial.right)
    if is_right.all():
        return
    first = int(np.flatnonzero(~is_right)[0])
    describe = _in_a_lane if is_by_lane else _in_memory if attempt.is_stored else _in_a_scalar
    facts, steps = describe(attempt, is_right, first)
    slip = next((words for words, result in trial.slips.items() if matches(result).all()), "")
    cause = _woken(attempt) or _noise(attempt) or slip or _wrong_kind(attempt)
    if not cause and trial.explain and (steps or attempt.is_stored):
        cause = trial.explain(attempt, first)
    raise Wrong(
        facts,
        cause,
        listing=excerpt(attempt.text, *(step.line for step in steps)) if steps else "",
        picture=lane_marks(is_right) if is_by_lane else None,
    )


def require_the_same_exec(attempt: Attempt) -> None:
    before, after = attempt.trial.active, attempt.active
    if (before != after).any():
        raise Wrong(
            "The values are right, but EXEC is not as it was at the start.",
            _woken(attempt)
            or f"It is left without {listed(before & ~after)}. The code after yours would skip those lanes. "
            "Save EXEC once, before you change it, and put it back at the end.",
            picture=lane_marks(before == after, "✓ EXEC as before, ✗ changed"),
        )


def _in_a_lane(attempt: Attempt, is_right: Array, lane: int) -> tuple[str, list[Step]]:
    trial = attempt.trial
    due = f"should end with {trial.right[lane]!s}" if trial.active[lane] else "is off at the start"
    facts = (
        f"{is_right.sum()} of {LANES} lanes are right. "
        f"The first wrong one is lane {lane}, which starts with {attempt.inputs(lane)}, and {due}. "
    )
    writes = [(step, step.result[lane]) for step in attempt.steps if step.result is not None]
    if not writes:
        return f"{facts}No line wrote `{trial.result}`.", []
    # Of a line that wrote several times in a row, as in a loop, the last value is told.
    runs = groupby((each for each in writes if each[0].active[lane]), lambda each: each[0].line)
    if not (own := [list(run)[-1] for _, run in runs]):
        return f"{facts}It was off whenever a line wrote `{trial.result}`.", [writes[0][0]]
    story = ", then ".join(f"{value!s} on line {step.line}" for step, value in own[-_WRITES_SHOWN:])
    story = f"Its `{trial.result}` {'last ' * (len(own) > _WRITES_SHOWN)}became {story}."
    return facts + story, [step for step, _ in own[-_WRITES_SHOWN:]]


def _in_a_scalar(attempt: Attempt, *_: object) -> tuple[str, list[Step]]:
    name, writes = attempt.trial.result, [step for step in attempt.steps if step.result is not None]
    if not writes:
        return f"No line wrote `{name}`.", []
    return f"`{name}` ends as {attempt.found[0]}, and should be {attempt.trial.right.item()}.", writes[-1:]


def _in_memory(attempt: Attempt, is_right: Array, index: int) -> tuple[str, list[Step]]:
    right = attempt.trial.right
    place = "".join(f"[{each}]" for each in np.unravel_index(index, right.shape))
    facts = f"{is_right.sum():,} of {right.size:,} words are right. The first wrong one is output{place}"
    if not (stored := attempt.last_store(index)):
        return f"{facts}, which no lane stored.", []
    step, lane = stored
    story = f"Lane {lane} stored {attempt.found[index]!s} there, on line {step.line}."
    return f"{facts}, which should be {right.flat[index]!s}. {story}", [step]


def _still_going(attempt: Attempt) -> str:
    lane = int(attempt.active.argmax())
    was, now = attempt.inputs(lane), attempt.inputs(lane, now=True)
    if not attempt.active.any() or attempt.is_stored or was == now:
        return ""
    return f"Lane {lane} started with {was}, and now has {now}."


def _wrong_kind(attempt: Attempt) -> str:
    """Arithmetic on floats where the lanes hold whole numbers, or the other way round."""
    has_floats = attempt.trial.right.dtype.kind == "f"
    other, advice = ("u32", "Floats need `_f32`.") if has_floats else ("f32", "These are whole numbers.")
    for step in attempt.steps if not attempt.is_stored else ():
        if (name := step.instruction.mnemonic) in (f"v_add_{other}", f"v_sub_{other}", f"v_mul_{other}"):
            return f"On line {step.line}, `{name}` takes the bits as {other}. {advice}"
    return ""


def _woken(attempt: Attempt) -> str:
    masks = [*(step.active for step in attempt.steps[1:]), attempt.active]
    for step, mask in zip(attempt.steps, masks, strict=True):
        if (woken := mask & ~attempt.trial.active).any():
            return (
                f"Line {step.line} switches on {listed(woken)}. This test starts with some lanes off, as "
                "inside another `if`, and they have to stay off. Work from the EXEC that you saved."
            )
    return ""


def _noise(attempt: Attempt) -> str:
    if not (unset := attempt.first_unset()):
        return ""
    return (
        f"Line {unset[0].line} reads `{unset[1]}`, which nothing has set. "
        "Here, as on a GPU, a register starts with old data and not with zero."
    )
