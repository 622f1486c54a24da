"""The three calls that a student makes."""

from functools import cache

from isalab.course.exercise import Exercise, Unanswered, Wrong
from isalab.course.feedback import Feedback
from isalab.course.lessons import LESSONS
from isalab.errors import IsalabError, unknown_name


def check(name: str, answer: object) -> Feedback:
    """Marks the answer to an exercise of the course.

    A wrong answer, a function that raises and assembly that never ends all give feedback, not an error.
    Assembly runs on the CPU for gfx942, on several inputs, and has to pass `lint`.

    Args:
        name: The exercise's number, such as `"2.1"`.
        answer: What the exercise asks for: a value, a function, or assembly as text.

    Returns:
        Feedback, which names the likely mistake. It is true only for a right answer.

    Example:
        >>> isalab.course.check("2.1", 10)
        ✗ Exercise 2.1: not yet
        That is what the byte means with a bias of 8. OCP's bias is another.
        >>> bool(isalab.course.check("4.1", "NT sc1"))
        True
    """
    found = find_exercise(name)
    try:
        if answer is ... or answer is None:
            raise Unanswered
        remark = found.mark(answer)
    except Unanswered as advice:
        return Feedback(found.name, "unanswered", (f'{advice} For help, run `course.hint("{found.name}")`.',))
    except Wrong as wrong:
        return Feedback(found.name, "wrong", wrong.args, _listing=wrong.listing, _picture=wrong.picture)
    except IsalabError as error:  # The library could not make sense of the answer, and says why.
        return Feedback(found.name, "wrong", (str(error),))
    return Feedback(found.name, "right", (remark, found.moral) if remark else (found.moral,))


def hint(name: str) -> Feedback:
    """Gives a nudge for an exercise, with the method folded away under it.

    Args:
        name: The exercise's number, such as `"2.1"`.

    Returns:
        Feedback to show in a notebook, or to print.

    Example:
        >>> isalab.course.hint("7.2")
        Hint for exercise 7.2
        By what factor does one byte's value change? How many bytes meet in one product?
        More help: ...
    """
    found = find_exercise(name)
    return Feedback(found.name, "hint", found.hints[:1], _folded=found.hints[1])


def solution(name: str) -> Feedback:
    """Gives code that solves an exercise, and says what to learn from it.

    The code runs in the exercise's own lesson, whose variables it may use.

    Args:
        name: The exercise's number, such as `"2.1"`.

    Returns:
        Feedback to show in a notebook, or to print.

    Example:
        >>> isalab.course.solution("7.4")
        Solution of exercise 7.4
        wait = "s_wait_dscnt 3"
        A translator that sees one instruction has to wait for everything. ...
    """
    found = find_exercise(name)
    return Feedback(found.name, "solution", (found.moral,), _listing=found.solution)


def find_exercise(name: object) -> Exercise:
    typed = str(name).lower().replace("exercise", "").strip()
    if typed not in exercises():
        raise unknown_name("exercise", name, exercises())
    return exercises()[typed]


@cache
def exercises() -> dict[str, Exercise]:
    members = (member for lesson in LESSONS for member in vars(lesson).values())
    return {member.name: member for member in members if isinstance(member, Exercise)}
