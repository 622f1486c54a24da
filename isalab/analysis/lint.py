"""Checks kernels for missing waits, missing wait states and illegal instructions."""

import os
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import pandas as pd

from isalab.analysis.advice import Advisor
from isalab.analysis.alu_waits import missing_alu_waits
from isalab.analysis.findings import SEVERITIES, Finding
from isalab.analysis.legality import beyond_allocation, illegal, unchecked
from isalab.analysis.memory_waits import MemoryWaits
from isalab.analysis.replays import replay_findings
from isalab.analysis.subject import Subject
from isalab.analysis.wait_rules import rules_of
from isalab.analysis.wait_states import missing_wait_states
from isalab.catalog.lookup import TargetLike
from isalab.collector import collector_paused
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame
from isalab.kernels.folders import each_file
from isalab.kernels.loading import Source, is_text, load, programs, target_name
from isalab.kernels.program import Program

_COLUMNS = {
    "file": "string",
    "kernel": "string",
    "target": "string",
    "line": "Int64",
    "offset": "Int64",
    "severity": "string",
    "rule": "string",
    "message": "string",
    "first": "string",
    "first_line": "Int64",
    "first_offset": "Int64",
    "second": "string",
    "needed": "Int64",
    "found": "Int64",
    "fix": "string",
    "edit": "string",
    "source": "string",
}


def lint(
    source: Source,
    target: TargetLike | None = None,
    *,
    name: str | None = None,
    wave: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    r"""Finds missing waits, missing wait states, illegal instructions and needless delays.

    Args:
        source: A file, a folder, a row of `read_kernels`, or assembly text with a line break in it.
        target: The target of text that names none. It also keeps only that target's kernels.
        name: A kernel's name, or a part of it.
        wave: 32 or 64, for text that states no wave size.
        executor, progress: For a folder, as in `read_kernels`.

    Returns:
        A row per finding. `severity` is `"error"`, `"warning"` (the sources disagree, or it depends on
        run-time values) or `"advice"`. `rule` and `message` say what is wrong between the instructions
        `first` and `second`. `line` and `offset` are those of `second`, and `edit` says what to do there
        with `fix`. `.attrs["kernels"]` lists what was checked, and `.attrs["errors"]` the unreadable files.

    Example:
        >>> text = "global_load_dword v0, v[2:3], off\nv_mov_b32 v1, v0\n"
        >>> isalab.lint(text, "gfx942")[["line", "severity", "rule", "edit", "fix"]]
           line severity          rule    edit                 fix
        0     2    error  pending load  insert  s_waitcnt vmcnt(0)
    """
    if not is_text(source) and isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir():
        job = partial(_of_file, target=target_name(target), name=name, wave=wave)
        results, errors = each_file(job, source, executor, progress)
        results = [result for result in results if result[0]]
        if not results:
            raise IsalabError(f"{source}: no kernel of this folder has that target and name.")
    else:
        with collector_paused():
            results = [(own.name, finding_rows(own)) for own in programs(source, target, name, wave)]
        errors = {}
    frame = build_frame((row for _, rows in results for row in rows), _COLUMNS)
    frame.attrs.update(kernels=[kernel for kernel, _ in results], errors=errors)
    return frame


@collector_paused()
def _of_file(
    path: Path, target: str | None, name: str | None, wave: int | None
) -> list[tuple[str, list[Row]]]:
    """A kernel that is not asked for has no name here."""
    found = []
    for program, processor, *_ in load(path, target, wave):
        is_wanted = (
            target in (None, processor, program.target, program.target_id) and (name or "") in program.name
        )
        found.append((program.name, finding_rows(program)) if is_wanted else ("", []))
    return found


def findings_of(program: Program, advice: bool = True) -> list[Finding]:
    """In the order of the code, and the gravest first for one instruction."""
    subject = Subject(program)
    waits = MemoryWaits(subject)
    missing = waits.findings()
    found = [*unchecked(subject), *illegal(subject), *beyond_allocation(subject), *missing]
    found += [*missing_wait_states(subject), *missing_alu_waits(subject), *replay_findings(subject)]
    if advice and rules_of(subject.architecture):
        advisor = Advisor(subject)
        found += advisor.long_nops()
        if not any(finding.rule.startswith("pending") for finding in missing):
            found += advisor.long_waits(waits)
    found = [finding for finding in found if advice or finding.severity != "advice"]
    return sorted(found, key=lambda finding: (finding.index, SEVERITIES.index(finding.severity)))


def finding_rows(program: Program) -> list[Row]:
    def cells(index: int | None, text: str, line: str, offset: str) -> Row:
        if index is None:
            return {}
        return {text: program.text_of(index), line: program.lines[index], offset: program.offsets[index]}

    return [
        {"file": program.file, "kernel": program.name, "target": program.target, **vars(finding)}
        | cells(finding.cause, "first", "first_line", "first_offset")
        | cells(finding.index, "second", "line", "offset")
        for finding in findings_of(program)
    ]
