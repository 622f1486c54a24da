"""The table of wait states, and where its sources disagree."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from isalab.catalog.bundled import load_rows
from isalab.catalog.targets import all_targets
from isalab.frames import Row

_SOURCES = {"manual": "the ISA manual", "llvm": "LLVM 22", "production": "aiter's kernels"}
Figure = int | dict[int, int]  # One number, or one for each number of passes of the first instruction.


@dataclass(frozen=True, eq=False)
class Rule:
    """A row of data/written/wait_states.csv, which docs/extending.md explains."""

    name: str
    first: str
    first_registers: str
    second: str
    second_registers: str
    when: str | None
    clock: str
    figures: dict[str, Figure]
    source: str

    def needs(self, passes: int | None) -> "Needs":
        said = {
            source: figure if isinstance(figure, int) else figure.get(passes or 0, max(figure.values()))
            for source, figure in self.figures.items()
        }
        advised = said.pop("advised", 0)
        return Needs(self, min(said.values()), max(said.values()), max(advised, *said.values()), said)


@dataclass(frozen=True, eq=False)
class Needs:
    """A rule's figures for one first instruction."""

    rule: Rule
    agreed: int
    needed: int
    advised: int
    said: dict[str, int]

    def disagreement(self) -> str:
        return ", ".join(f"{_SOURCES[source]} {figure}" for source, figure in self.said.items())


@cache
def rules_of(architecture: str) -> tuple[Rule, ...]:
    return tuple(rule for architectures, rule in _rules() if architecture in architectures)


def disagreements() -> Iterator[Row]:
    """Rows for `audit`."""
    for architectures, rule in _rules():
        stated = {source: figure for source, figure in rule.figures.items() if source != "advised"}
        figures = [(_SOURCES[source].replace("the", "The"), _in_words(own)) for source, own in stated.items()]
        others = [pair for pair in figures if pair[1] != figures[0][1]]
        verdict = "lint warns where one source is satisfied and another is not."
        if "advised" in rule.figures:
            others, verdict = [("A later LLVM", _in_words(rule.figures["advised"]))], "lint gives advice."
        subject = f"{rule.first} ({rule.first_registers}), then {rule.second} ({rule.second_registers})"
        for target in all_targets().values():
            for other in others if target.architecture.name in architectures else ():
                yield {
                    "topic": "wait states",
                    "subject": f"{rule.name}: {subject}" + (f", {rule.when}" if rule.when else ""),
                    "target": target.name,
                    **dict(
                        zip(("source", "says", "other_source", "other_says"), figures[0] + other, strict=True)
                    ),
                    "verdict": verdict,
                }


def _in_words(figure: Figure) -> str:
    if isinstance(figure, int):
        return str(figure)
    return f"{', '.join(map(str, figure.values()))} after {', '.join(map(str, figure))} passes"


@cache
def _rules() -> list[tuple[tuple[str, ...], Rule]]:
    found = []
    for row in load_rows("wait_states", {"architectures": "object"}):
        cells = {source: row.pop(source) for source in (*_SOURCES, "advised")}
        figures = {source: _figure(cell) for source, cell in cells.items() if cell}
        found.append((row.pop("architectures"), Rule(name=row.pop("rule"), figures=figures, **row)))
    return found


def _figure(cell: str) -> Figure:
    if cell.isdigit():
        return int(cell)
    return {int(passes): int(count) for passes, count in (pair.split(":") for pair in cell.split())}
