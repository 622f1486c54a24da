"""The three calls that a student makes."""

from functools import cache

from isalab.course.exercise import Exercise, Unanswered, Wrong
from isalab.course.feedback import Feedback
from isalab.course.lessons import LESSONS
from isalab.errors import IsalabError, unknown_name


def check(name: str, answer: object) -> Feedback:
    """Marks an answer. The result shows as feedback, and is true if the answer is right."""
    found = find_exercise(name)
    try:
        if answer is ... or answer is None:
            raise Unanswered
        found.mark(answer)
    except Unanswered:
        advice = "Put your answer in place of `...`, and run the cell again. "
        return Feedback(found.name, "unanswered", (f'{advice}For help, run `course.hint("{found.name}")`.',))
    except Wrong as wrong:
        return Feedback(found.name, "wrong", wrong.args, _picture=wrong.picture)
    except IsalabError as error:  # The library could not make sense of the answer, and says why.
        return Feedback(found.name, "wrong", (str(error),))
    return Feedback(found.name, "right", (found.moral,))


def hint(name: str) -> Feedback:
    """A nudge, with the method folded away under it."""
    found = find_exercise(name)
    return Feedback(found.name, "hint", found.hints[:1], _folded=found.hints[1])


def solution(name: str) -> Feedback:
    """Code that solves the exercise, and what to learn from it."""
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
