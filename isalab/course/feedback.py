"""What the student sees: a verdict, a hint or a solution, as HTML and as plain text."""

from dataclasses import dataclass
from typing import Any

from isalab.course.exercise import Marks
from isalab.markup import page

# The sign and the words tell the kinds apart without colour.
_HEADINGS = {
    "right": "✓ Exercise {}: right",
    "wrong": "✗ Exercise {}: not yet",
    "unanswered": "○ Exercise {} is waiting for you",
    "hint": "Hint for exercise {}",
    "solution": "Solution of exercise {}",
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """It is true only for a right answer."""

    _exercise: str
    _kind: str
    _paragraphs: tuple[str, ...]
    _listing: str = ""
    _folded: str = ""
    _picture: Marks | None = None

    def __bool__(self) -> bool:
        return self._kind == "right"

    def __repr__(self) -> str:
        folded = self._folded and f"More help: {self._folded}"
        code, evidence = (self._listing, "") if self._kind == "solution" else ("", self._listing)
        return "\n".join(filter(None, (self._heading(), code, *self._paragraphs, evidence, folded)))

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        markup = page(
            "feedback",
            kind=self._kind,
            heading=self._heading(),
            listing=self._listing,
            paragraphs=self._paragraphs,
            folded=self._folded,
            picture=self._picture,
        )
        return markup, {"isalab_feedback": self._kind}

    def _heading(self) -> str:
        return _HEADINGS[self._kind].format(self._exercise)
