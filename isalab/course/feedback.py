"""What the student sees: a verdict, a hint or a solution, as HTML and as plain text."""

import re
from dataclasses import dataclass
from typing import Any

from isalab.markup import Html, code, join, page, stylesheet, tag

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
    _picture: Html | None = None

    def __bool__(self) -> bool:
        return self._kind == "right"

    def __repr__(self) -> str:
        folded = self._folded and f"More help: {self._folded}"
        return "\n".join(filter(None, (self._heading(), self._listing, *self._paragraphs, folded)))

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        text = tag(
            "div",
            tag("p", tag("b", self._heading())),
            tag("pre", self._listing) if self._listing else "",
            *(tag("p", prose(paragraph)) for paragraph in self._paragraphs),
            tag("details", tag("summary", "More help"), prose(self._folded)) if self._folded else "",
        )
        box = tag("div", text, self._picture or "", css=f"feedback is-{self._kind}", role="status")
        return page(stylesheet("feedback"), box), {"isalab_feedback": self._kind}

    def _heading(self) -> str:
        return _HEADINGS[self._kind].format(self._exercise)


def prose(text: str) -> Html:
    parts = re.split(r"`([^`]+)`", text)
    return join(*(code(part) if index % 2 else part for index, part in enumerate(parts)))
