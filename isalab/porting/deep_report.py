"""Sums up the hazards, instructions and encodings of a comparison."""

from collections import Counter
from collections.abc import Iterable

from isalab.frames import Row
from isalab.porting.hazard_reach import CHECKS, unchecked
from isalab.porting.hazards import INEXACT, SLOW, UNFIT, WRONG, hazards
from isalab.porting.instruction_changes import instruction_changes
from isalab.porting.matrix_changes import CHANGES
from isalab.porting.subjects import Subject

MOST_ROWS = 150
_RISKS = {
    WRONG: "Wrong results without an error",
    INEXACT: "Other rounding",
    UNFIT: "May not fit",
    SLOW: "Changes in speed",
}


def missing_tables(a: Subject, b: Subject) -> str | None:
    names = " and ".join(dict.fromkeys(side.name for side in (a, b) if not side.has_tables))
    return f"There are no instruction tables for {names}, so those changes are unknown." if names else None


def hazard_headlines(a: Subject, b: Subject) -> list[str]:
    """A line for each risk, the worst first."""
    kinds: dict[str, dict[str, None]] = {}
    for row in hazards(a, b):
        kinds.setdefault(row["risk"], {})[row["hazard"]] = None
    lines = [f"{_RISKS[risk]}: {', '.join(names)}." for risk, names in kinds.items()]
    if skipped := len(unchecked(a, b)):
        lines.append(f"Only {len(CHECKS) - skipped} of the {len(CHECKS)} checks for hazards could run.")
    return lines


def instruction_headline(a: Subject, b: Subject) -> str:
    return (
        missing_tables(a, b)
        or f"All instructions: {tally(instruction_changes(a, b).values()) or 'the same'}."
    )


def tally(rows: Iterable[Row]) -> str:
    counts = Counter(row["change"] for row in rows)
    return ", ".join(f"{counts[change]:,} {change}" for change in CHANGES if counts[change])
