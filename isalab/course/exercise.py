"""What an exercise is. In its texts, `backticks` mark code."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from inspect import cleandoc
from typing import Any, NamedTuple

Marker = Callable[[Any], str | None]


class Marks(NamedTuple):
    """A grid with a mark on each element or lane. It shows the pattern of a mistake."""

    caption: str
    is_right: list[list[bool]]


class Wrong(Exception):
    """Says what is wrong with an answer, and not what the answer is."""

    def __init__(self, *sentences: str, listing: str = "", picture: Marks | None = None) -> None:
        super().__init__(*filter(None, sentences))
        self.listing, self.picture = listing, picture


class Unanswered(Exception):
    """The answer is still as the lesson gave it."""

    def __init__(self, advice: str = "Put your answer in place of `...`, and run the cell again.") -> None:
        super().__init__(advice)


@dataclass(frozen=True)
class Exercise:
    name: str
    hints: tuple[str, str]  # A nudge, and then the method.
    solution: str  # Code for the lesson's kernel. Its last statement defines the answer.
    moral: str
    mark: Marker  # It raises unless the answer is right, and may then return a remark on it.

    @property
    def answer_name(self) -> str:
        last = ast.parse(self.solution).body[-1]
        return last.name if isinstance(last, ast.FunctionDef) else ast.unparse(last).partition(" =")[0]


def exercise(name: str, hints: tuple[str, str], solution: str, moral: str) -> Callable[[Marker], Exercise]:
    return lambda mark: Exercise(name, hints, cleandoc(solution), moral, mark)
