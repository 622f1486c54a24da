"""Marks assembly. It has to assemble, end, give the right result on each input, and pass the lint."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import isalab
from isalab.course.answers import shown
from isalab.course.exercise import Unanswered, Wrong
from isalab.course.failures import excerpt, require_an_end, require_the_result, require_the_same_exec
from isalab.course.trials import TARGET, Attempt, Trial
from isalab.errors import IsalabError

_PYTHON_HABITS = {
    r"#": "In assembly, a comment starts with `;`.",
    r"\{.*\}": "For Python to fill in `{…}`, the text needs an `f` before its opening quotes.",
    r"=": "A line is a mnemonic and then its operands, with the destination first. It has no `=`.",
}


class Passed(NamedTuple):
    attempts: list[Attempt]
    doubt: str  # A warning of the lint, or nothing.


def mark_assembly(
    answer: object, trials: Iterable[Trial], refused: tuple[str, ...] = ("error",), unedited: str = ""
) -> Passed:
    """Explains the first trial that fails, so list the simple ones first.

    `refused` has the severities of the lint that fail. `unedited` is code that the lesson gives to repair.
    """
    text = _text(answer)
    code = _assembled(text)
    if not code:
        raise Wrong("There is no instruction in that text.", _python_habit(text))
    if unedited and code == _assembled(unedited):
        raise Unanswered("The code is still as it was given. Edit it, and run the cell again.")
    attempts = []
    for trial in trials:
        attempts.append(Attempt(text, trial))
        require_an_end(attempts[-1])
        require_the_result(attempts[-1])
        require_the_same_exec(attempts[-1])
    return Passed(attempts, _lint(text, refused))


def _text(answer: object) -> str:
    """It ends with a line break, by which the library tells assembly from a path."""
    if isinstance(answer, list | tuple) and all(isinstance(line, str) for line in answer):
        answer = "\n".join(answer)
    if not isinstance(answer, str):
        raise Wrong(f"Assembly is wanted here, as text between triple quotes, and not {shown(answer)}.")
    if any(line.partition(";")[0].strip() == "..." for line in answer.split("\n")):
        raise Unanswered("Put your lines in place of `...`, and run the cell again.")
    return answer + "\n"


def _assembled(text: str) -> bytes:
    try:
        return isalab.assemble(text, TARGET)
    except IsalabError as error:
        reason, _, spot = str(error).partition("\n")
        without_rule = re.sub(r" \[[a-z ]+\]$", "", reason)
        raise Wrong(
            f"It does not assemble: {without_rule}.",
            _python_habit(spot.partition("\n")[0]),
            listing=spot.partition("\nThe line is legal on")[0],
        ) from None


def _python_habit(text: str) -> str:
    code = re.sub(";.*", "", text)
    return next((words for pattern, words in _PYTHON_HABITS.items() if re.search(pattern, code)), "")


def _lint(text: str, refused: tuple[str, ...]) -> str:
    findings = isalab.lint(text, TARGET, progress=False).to_dict("records")
    if failures := [finding for finding in findings if finding["severity"] in refused]:
        finding = min(failures, key=lambda own: own["severity"] == "advice")
        raise Wrong(
            "That is safe, but it waits longer than it must."
            if finding["severity"] == "advice"
            else "The emulator gets the right result, but only because it finishes each instruction before "
            "it starts the next. A GPU does not.",
            f"Line {finding['line']}: {finding['message']}",
            "`s_nop N` gives N + 1 wait states, for N up to 15, and any other instruction gives one."
            * ("wait state" in finding["message"]),
            listing=excerpt(text, finding["line"], finding["first_line"] or 0),
        )
    doubts = (finding for finding in findings if finding["severity"] == "warning")
    return next((f"The lint has a doubt about line {own['line']}: {own['message']}" for own in doubts), "")
