"""Renders comparisons."""

from collections import Counter
from typing import Any

import pandas as pd

from isalab.catalog.capabilities import notes
from isalab.frames import Row
from isalab.markup import NO, UNKNOWN, Html, aside, cell, code, join, plain, table, tag
from isalab.matrix.lookup import target_list
from isalab.porting.audit import capability_disputes
from isalab.porting.columns import Columns, Grid
from isalab.porting.matrix_changes import Lineup, first, traits
from isalab.porting.subjects import UNCATALOGUED
from isalab.throughput.peaks import type_label

MARKS = {"removed": "–", "changed": "≠", "renamed": "→", "reencoded": "#", "added": "+"}
_LEGEND = "✓ yes   – no   ? unknown   † disputed"


def as_text(*frames: pd.DataFrame) -> str:
    return "\n\n".join(frame.map(plain).to_string() for frame in frames if len(frame))


def title(columns: Columns) -> str:
    return " → ".join(
        f"{subject.name} ({subject.target.name if subject.device else subject.target.architecture.name})"
        for subject in columns.subjects
    )


def headlines(columns: Columns, changes: list[Row]) -> list[str]:
    a, b = (subject.target.architecture for subject in columns.subjects)
    lines = []
    if a.fp8 != b.fp8 and {"none", UNCATALOGUED}.isdisjoint((a.fp8, b.fp8)):
        lines.append(f"FP8 changes from {a.fp8} to {b.fp8}: the same bytes mean other numbers.")
    if a.wave_sizes[0] != b.wave_sizes[0]:
        lines.append(f"The default wave changes from {a.wave_sizes[0]} to {b.wave_sizes[0]} lanes.")
    dense = {label: rates for label, rates in columns.rates.items() if "sparse" not in label}
    if lost := [label for label, (old, new) in dense.items() if old and new == 0]:
        lines.append(f"Matrix types lost: {', '.join(lost)}.")
    if gained := [label for label, (old, new) in dense.items() if new and old == 0]:
        lines.append(f"Matrix types gained: {', '.join(gained)}.")
    if a.vendor != b.vendor:
        lines.append("The vendors share no instructions, so compare the rates.")
    elif counts := Counter(row["change"] for row in changes):
        lines.append(
            f"Matrix instructions: {', '.join(f'{count} {change}' for change, count in counts.items())}."
        )
    elif all(subject.lists_every_instruction for subject in columns.subjects):
        lines.append("The matrix instructions are the same.")
    return lines


def comparison(columns: Columns, changes: list[Row]) -> Html:
    groups = []
    for change, mark in MARKS.items():
        rows = [
            [
                join(
                    code(row["instruction"]),
                    join(" → ", code(row["counterpart"])) if row["counterpart"] else "",
                ),
                row["dtype"],
                row["detail"] or "",
            ]
            for row in changes
            if row["change"] == change
        ]
        if rows:
            summary = tag("summary", tag("span", f"{mark} {len(rows)} {change}", css=f"badge {change}"))
            groups.append(tag("details", summary, table([], rows), open="" if len(rows) <= 8 else None))
    return join(
        _panels(columns),
        section("Matrix instructions", *groups) if groups else "",
    )


def side_by_side(columns: Columns) -> Html:
    return join(_panels(columns), _instructions(columns))


def _panels(columns: Columns) -> Html:
    left = tag("div", _properties(columns), _capabilities(columns))
    return tag("div", left, tag("div", _throughput(columns)), css="panels")


def section(heading: str, *content: object, hint: str = "") -> Html:
    return tag("section", tag("h4", heading, tag("span", hint, css="hint")), *content)


def _grid(columns: Columns, rows: list[list[Any]], empty: str, *extra: str) -> Html:
    header = ["", *(subject.name for subject in columns.subjects), *extra]
    return table(header, rows, css="grid") if rows else tag("p", empty, css="quiet")


def _properties(columns: Columns) -> Html:
    rows = [[label, *cells] for label, cells in columns.properties.items()]
    return section("Overview", _grid(columns, rows, "No known differences."))


def _throughput(columns: Columns) -> Html:
    has_clocks = all(subject.device for subject in columns.subjects)
    grid: Grid = columns.peaks if has_clocks else columns.rates
    units = [subject.target.architecture.matrix_unit for subject in columns.subjects]
    distinct = list(dict.fromkeys(filter(None, units)))
    # A ratio of rates per CU to rates per WGP or SM would mislead.
    with_ratio = len(units) == 2 and (has_clocks or len(distinct) == 1)
    rows = [[label, *(NO if value == 0 else value for value in cells)] for label, cells in grid.items()]
    if with_ratio:
        for row, (old, new) in zip(rows, grid.values(), strict=True):
            row.append(f"{new / old:.2f}×" if old and new else "")
    if not has_clocks and len(distinct) > 1:
        rows.insert(0, ["per", *(unit or NO for unit in units)])
    hint = (
        "TFLOPS or TOPS, from rate × units × clock"
        if has_clocks
        else f"operations per clock and {distinct[0] if len(distinct) == 1 else 'unit'}"
    )
    extra = ["ratio"] if with_ratio else []
    return section("Matrix peak", _grid(columns, rows, "No matrix instructions.", *extra), hint=hint)


def disputes(columns: Columns) -> dict[tuple[str, str], Row]:
    """By capability and target."""
    return {
        (row["subject"], target): row
        for target in dict.fromkeys(subject.target.name for subject in columns.subjects)
        for row in capability_disputes(target, columns.tensile.get(target, {}))
    }


def _capabilities(columns: Columns) -> Html:
    heading = "Tensile's capabilities"
    uncovered = [subject.name for subject in columns.subjects if subject.target.name not in columns.tensile]
    remark = tag("p", f"Tensile does not cover {', '.join(uncovered)}.", css="quiet") if uncovered else ""
    if len(columns.subjects) - len(uncovered) < 1 + (columns.differences_only and bool(uncovered)):
        return section(heading, remark)
    disputed = disputes(columns)
    rows = []
    for name, cells in columns.capabilities.items():
        note = notes()[name]
        label = tag("span", code(name), title=note["probe"] and f"Probe: {note['probe']}")
        meaning = tag(
            "div", note["meaning"], aside(note["caveat"] and f"Caveat: {note['caveat']}"), css="prose"
        )
        marked = [
            _marked(value, disputed.get((name, subject.target.name)))
            for value, subject in zip(cells, columns.subjects, strict=True)
        ]
        rows.append([label, *marked, meaning])
    grid = _grid(columns, rows, "No differences.", "")
    return section(heading, grid, remark, _dispute_list(list(disputed.values())), hint=_LEGEND)


def _marked(value: object, dispute: Row | None) -> object:
    if not dispute:
        return value
    text = f"Disputed. {dispute['other_source']}: {dispute['other_says']}. {dispute['verdict']}"
    return join(cell(value), tag("sup", "†", css="warning", title=text))


def _dispute_list(disputed: list[Row]) -> Html:
    targets: dict[tuple[str, ...], list[str]] = {}
    for row in disputed:
        targets.setdefault((row["subject"], row["says"], row["other_says"], row["verdict"]), []).append(
            row["target"]
        )
    rows = [
        [
            code(name),
            tag("div", target_list(names), css="prose"),
            says,
            other,
            tag("div", verdict, css="prose"),
        ]
        for (name, says, other, verdict), names in targets.items()
    ]
    summary = tag("summary", f"† {len(disputed)} of Tensile's values for these targets are disputed")
    header = ["", "Targets", "Tensile", "LLVM and the manuals", "Verdict"]
    return tag("details", summary, table(header, rows)) if rows else Html()


def _instructions(columns: Columns) -> Html:
    if not any(subject.lists_every_instruction for subject in columns.subjects):
        return Html()
    absent = [NO if subject.lists_every_instruction else UNKNOWN for subject in columns.subjects]
    rows = [_instruction_row(lineup, absent) for lineup in columns.lineups]
    empty = "No differences." if columns.differences_only else "None."
    return section(
        "Matrix instructions",
        _grid(columns, rows, empty, "Type", "M×N×K", ""),
        hint=f"cycles on one SIMD; {len(rows)} rows",
    )


def _instruction_row(lineup: Lineup, absent: list[Html]) -> list[Any]:
    names = list(dict.fromkeys(row.label for row in lineup if row))
    label = join(code(names[0]), *(aside(f"also {n}") for n in names[1:]))
    versions = [traits(row) if row else None for row in lineup]
    known = [version for version in versions if version]
    varying = [
        name for name in known[0] if name != "cycles" and len({version[name] for version in known}) > 1
    ]
    cells: list[object] = []
    for row, version, blank in zip(lineup, versions, absent, strict=True):
        if row and version:
            cycles = f"{row.cycles}{'*' if row.note else ''}"
            cells.append(join(cycles, *(aside(f"{name}: {version[name]}") for name in varying)))
        else:
            cells.append(blank)
    row = first(lineup)
    shape = f"{row.m}×{row.n}×{row.k}" + (f", {row.blocks} blocks" if row.blocks != 1 else "")
    remarks = [f"If {row.condition}."] if row.condition else []
    remarks += dict.fromkeys(f"* {version.note}" for version in lineup if version and version.note)
    prose = tag("div", *map(aside, remarks), css="prose")
    return [label, *cells, type_label(row.dtype, row.sparse), shape, prose]
