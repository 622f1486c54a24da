"""Renders the hazards, instructions and encodings of a comparison."""

from collections import Counter
from collections.abc import Callable, Iterable

from isalab.frames import Row
from isalab.markup import Html, aside, code, join, table, tag
from isalab.porting.encoding_changes import encoding_changes
from isalab.porting.hazards import SLOW, hazards
from isalab.porting.instruction_changes import instruction_changes
from isalab.porting.report import MARKS, section
from isalab.porting.subjects import Subject

MOST_ROWS = 150
Label = Callable[[str], Html]  # A view makes names into buttons.


def missing_tables(a: Subject, b: Subject) -> str | None:
    names = " and ".join(dict.fromkeys(side.name for side in (a, b) if not side.has_tables))
    return f"There are no instruction tables for {names}, so those changes are unknown." if names else None


def headlines(a: Subject, b: Subject) -> list[str]:
    kinds = dict.fromkeys(row["hazard"] for row in hazards(a, b))
    lines = [f"Changes without an error: {', '.join(kinds)}."] if kinds else []
    if not missing_tables(a, b):
        lines.append(f"All instructions: {tally(instruction_changes(a, b).values()) or 'the same'}.")
    return lines


def tally(rows: Iterable[Row]) -> str:
    counts = Counter(row["change"] for row in rows)
    return ", ".join(f"{counts[change]:,} {change}" for change in MARKS if counts[change])


def prose(*content: object) -> Html:
    return tag("div", *content, css="prose")


def badge(change: str, count: int | None = None) -> Html:
    return tag(
        "span", f"{MARKS[change]} {'' if count is None else f'{count:,} '}{change}", css=f"badge {change}"
    )


def hazard_section(rows: list[Row]) -> Html:
    return section("Hazards", hazard_table(rows), hint="what changes without an error")


def hazard_table(rows: list[Row], label: Label = code) -> Html:
    cells = [
        [
            join(tag("b", row["hazard"], css="" if row["risk"] == SLOW else "warning"), aside(row["risk"])),
            label(row["subject"]) if row["subject"] in row["mnemonics"] else row["subject"],
            prose(row["before"], Html("<br>"), "→ ", tag("b", row["after"])),
            prose(row["advice"], _affected(row, label)),
        ]
        for row in rows
    ]
    header = ["Hazard", "What", "Change", "Advice"]
    return table(header, cells, css="whole") if rows else tag("p", "None is known.", css="quiet")


def _affected(row: Row, label: Label) -> Html:
    names = row["mnemonics"]
    if len(names) < 2:
        return join(" ", label(names[0])) if names and names[0] != row["subject"] else Html()
    listed = (join(label(name), " ") for name in names)
    return tag("details", tag("summary", f"{len(names)} instructions"), *listed)


def instruction_table(rows: list[Row], label: Label = code) -> Html:
    cells = [
        [
            label(row["mnemonic"]),
            badge(row["change"]),
            join("nearest: " * (row["change"] == "removed"), code(row["counterpart"]))
            if row["counterpart"]
            else "",
            prose(
                " ".join(filter(None, (row["operands"] and f"{row['operands']}.", _remark(row)))),
                aside(row["encoding"]),
            ),
        ]
        for row in rows
    ]
    return table(["Mnemonic", "Change", "Counterpart", "Detail"], cells)


def _remark(row: Row) -> str | None:
    if row["change"] == "renamed" and not row["assembles"]:
        return "The old name does not assemble."
    note: str | None = row["note"]
    return note


def encoding_table(rows: list[Row], label: Label = code) -> Html:
    cells = [
        [
            label(row["encoding"]),
            code(row["field"]) if row["field"] else tag("span", "whole encoding", css="quiet"),
            join(badge(row["change"]), join(" ", code(row["counterpart"])) if row["counterpart"] else ""),
            row["detail"] or "",
        ]
        for row in rows
    ]
    return table(["Encoding", "Field", "Change", "Detail"], cells)


def table_sections(a: Subject, b: Subject, most_rows: int | None) -> Html:
    if remark := missing_tables(a, b):
        return tag("p", remark, css="quiet")
    instructions = list(instruction_changes(a, b).values())
    return join(
        section("All instructions", _folded(instructions, instruction_table, most_rows)),
        section("Encodings", _folded(encoding_changes(a.isa, b.isa), encoding_table, most_rows)),
    )


def _folded(rows: list[Row], render: Callable[[list[Row]], Html], most_rows: int | None) -> Html:
    groups = []
    for change in MARKS:
        if own := [row for row in rows if row["change"] == change]:
            shown = own[:most_rows]
            rest = aside(f"The frame has {len(own) - len(shown):,} more." * (len(shown) < len(own)))
            summary = tag("summary", badge(change, len(own)))
            groups.append(tag("details", summary, render(shown), rest, open="" if len(own) <= 8 else None))
    return join(*groups) if groups else tag("p", "No differences.", css="quiet")
