"""Saves a comparison or a port check as one HTML page, or as Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from isalab.errors import IsalabError
from isalab.frames import Row, build_frame, frame_rows
from isalab.markup import render
from isalab.porting import deep_report, report
from isalab.porting.compare import Comparison
from isalab.sources.paths import PathLike, as_path, write_text
from isalab.words import plain

_FINDING_COLUMNS = ["finding", "mnemonic", "count", "advice"]
# An underscore inside a word is no emphasis, and escaping it would make mnemonics unreadable.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|#~$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def export(result: Comparison | pd.DataFrame, path: PathLike) -> Path:
    """Saves a comparison or a port check as one HTML page that needs no other file, or as Markdown.

    Args:
        result: What `compare` or `check_port` gave.
        path: A file whose name ends in `.html` or `.md`.

    Returns:
        The path.

    Example:
        >>> path = isalab.export(isalab.compare("gfx1200", "gfx1201"), "port.md")
        >>> path.read_text(encoding="utf-8").splitlines()[0]
        '# gfx1200 (RDNA4) → gfx1201 (RDNA4)'
    """
    location = as_path(path)
    if not isinstance(result, Comparison):
        if not isinstance(result, pd.DataFrame) or "kernels" not in result.attrs:
            raise IsalabError(
                f"export takes what compare or check_port gives, not this {type(result).__name__}."
            )
        if missing := [
            name for name in ("kernel", "file", "target", *_FINDING_COLUMNS) if name not in result
        ]:
            raise IsalabError(f"These findings lack the columns {', '.join(missing)}.")
    renderers = {".html": as_html, ".htm": as_html, ".md": as_markdown}
    if location.suffix.lower() not in renderers:
        raise IsalabError(f"{location}: the name must end in .html or .md.")
    return write_text(location, renderers[location.suffix.lower()](result))


def as_html(result: Comparison | pd.DataFrame) -> str:
    if isinstance(result, Comparison):
        title, body = report.title(result._columns), result._html(None)
    else:
        title, body = _check_title(result), findings_html(result)
    return f"{render('export', title=title, body=body)}\n"


def as_markdown(result: Comparison | pd.DataFrame) -> str:
    blocks = _comparison_blocks(result) if isinstance(result, Comparison) else _check_blocks(result)
    return "\n\n".join(blocks) + "\n"


def findings_html(findings: pd.DataFrame) -> Markup:
    return render(
        "port_check",
        title=_check_title(findings),
        summary=_check_summary(findings),
        errors=findings.attrs["errors"].values(),
        kernels=[(each["kernel"], _about(each), _verdict(each), rows) for each, rows in _by_kernel(findings)],
    )


def _check_title(findings: pd.DataFrame) -> str:
    return f"Port check for {findings.attrs['to']}"


def _check_summary(findings: pd.DataFrame) -> str:
    kernels = findings.attrs["kernels"]
    clean = sum(not summary["findings"] for summary in kernels)
    counts = f"Findings: {len(findings):,}. Kernels with none: {clean:,} of {len(kernels):,}."
    return f"{counts} {findings.attrs.get('reach', '')}".strip()


def _by_kernel(findings: pd.DataFrame) -> Iterator[tuple[Row, list[Row]]]:
    def key(row: Row) -> tuple[str, ...]:
        return row["file"], row["kernel"], row["target"]

    rows: dict[tuple[str, ...], list[Row]] = {}
    for row in frame_rows(findings):
        rows.setdefault(key(row), []).append(row)
    for summary in {key(summary): summary for summary in findings.attrs["kernels"]}.values():
        yield summary, rows.get(key(summary), [])


def _verdict(summary: Row) -> str:
    return "Its findings were filtered out." if summary["findings"] else "No findings."


def _about(summary: Row) -> str:
    waves = f"Waves per SIMD: {plain(summary['waves_before'])} → {plain(summary['waves_per_simd'])}."
    return f"{Path(summary['file'] or '').name}, {summary['target']} → {summary['to']}. {waves}"


def _check_blocks(findings: pd.DataFrame) -> Iterator[str]:
    yield f"# {_check_title(findings)}"
    yield _check_summary(findings)
    yield from map(_escaped, findings.attrs["errors"].values())
    for summary, rows in _by_kernel(findings):
        yield f"## {_escaped(summary['kernel'])}"
        yield f"File: {_escaped(_about(summary))}"
        frame = build_frame(rows, dict.fromkeys(_FINDING_COLUMNS, "object"))
        yield _markdown_table(frame) if rows else _verdict(summary)


def _comparison_blocks(comparison: Comparison) -> Iterator[str]:
    yield f"# {_escaped(report.title(comparison._columns))}"
    yield "\n".join(f"- {_escaped(line)}" for line in comparison._headlines())
    has_clocks = all(side.device for side in comparison._sides)
    grids = {
        "Overview": comparison.properties,
        "Tensile's capabilities": comparison.capabilities,
        "Matrix operations per clock and unit": comparison.rates,
        "Matrix peak (TFLOPS or TOPS)": comparison.peaks if has_clocks else pd.DataFrame(),
    }
    yield "## Hazards"
    yield _markdown_table(hazards) if len(hazards := comparison.hazards) else "No hazards found."
    yield _escaped(hazards.attrs["reach"])
    frames = {
        **{heading: grid.map(plain).reset_index() for heading, grid in grids.items()},
        "Disputed values of Tensile's": pd.DataFrame(report.disputes(comparison._columns).values()),
        "Matrix instructions": comparison.matrix,
    }
    if not deep_report.missing_tables(*comparison._sides):
        frames |= {"All instructions": comparison.instructions, "Encodings": comparison.encodings}
    for heading, frame in frames.items():
        if len(frame):
            yield f"## {heading}"
            yield _markdown_table(frame)


def _markdown_table(frame: pd.DataFrame) -> str:
    header = [_escaped(name) for name in frame.columns]
    rows = (
        ["" if cell is None else _escaped(plain(cell)) for cell in row.values()] for row in frame_rows(frame)
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def _escaped(text: str) -> str:
    """On one line, with nothing left that Markdown would read as markup."""
    entities = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", entities)
