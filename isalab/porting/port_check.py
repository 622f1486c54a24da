"""What breaks when the user's own kernels go to another target."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target, all_targets
from isalab.collector import collector_paused
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame, frame_rows
from isalab.kernels.loading import program_of, target_name
from isalab.kernels.program import Program
from isalab.kernels.tables import each_source, kernel_rows
from isalab.machine_code.bundled import find_isa, isa_targets
from isalab.machine_code.instruction import Instruction
from isalab.porting.hazards import FP8, LAYOUT
from isalab.porting.port_findings import (
    ILLEGAL,
    RENAMED,
    SLOWER,
    Finding,
    findings_of,
    misread_bits,
    with_legal_form,
)
from isalab.porting.port_fit import fit_on
from isalab.porting.port_lint import MISSING_WAIT, WAIT_STATES, lint_rows
from isalab.porting.subjects import Subject
from isalab.sources.paths import PathLike

# The worst first: what is silently wrong, what the assembler refuses, and what is merely slower.
FINDINGS = (
    FP8,
    LAYOUT,
    WAIT_STATES,
    MISSING_WAIT,
    "wave size",
    "wait count",
    "cache policy",
    "does not fit",
    "removed",
    "changed",
    "modifier",
    "alignment",
    ILLEGAL,
    "unchecked",
    RENAMED,
    "occupancy",
    SLOWER,
)
_COLUMNS = {
    "kernel": "string",
    "mnemonic": "string",
    "count": "Int64",
    "finding": "string",
    "advice": "string",
    "counterpart": "string",
    "target": "string",
    "to": "string",
    "waves_before": "Int64",
    "waves_per_simd": "Int64",
    "file": "string",
    "illegal": "boolean",
    "line": "Int64",
    "offset": "Int64",
}
REACH = (
    "Checked: whether each instruction assembles, FP8 flavours, matrix layouts, wave size, wait counts, "
    "wait states, cache policies, registers and LDS. Not checked: how results are rounded, the formats of "
    "buffer descriptors and hardware registers, the registers that a kernel starts with, and the functions "
    "that it calls."
)
_MOST_ADVICE = 3
_KERNEL_COLUMNS = ("name", "target", "base_target", "code", "wave", "vgprs", "lds_bytes", "waves_per_simd")


def check_port(
    path: "PathLike | pd.DataFrame | pd.Series[Any]",
    to: TargetLike,
    *,
    target: TargetLike | None = None,
    speed: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    r"""What breaks when kernels go to another target.

    Each instruction is assembled again for that target, and the code is checked against its wait states.

    Args:
        path: A file, a folder, assembly text, or rows of `read_kernels`.
        to: The new target or device.
        target: The old target, for assembly that names none.
        speed: Also reports the matrix instructions that fall behind the new peak.
        executor, progress: For a folder, as in `read_kernels`.

    Returns:
        A row per `kernel`, `mnemonic` and `finding`, the worst first, with a `count`, the first `line` and
        `advice`. `illegal` marks what the new assembler refuses. A kernel with no finding has no row.
        `.attrs["reach"]` says what was checked, and `.attrs["kernels"]` has each kernel's occupancy.

    Example:
        >>> found = isalab.check_port("ds_read_b64 v[1:2], v0\n", "gfx90a", target="gfx908")
        >>> found[["mnemonic", "finding", "illegal"]]
              mnemonic    finding  illegal
        0  ds_read_b64  alignment     True
    """
    to = find_target(to).name
    find_isa(to)  # Refuses a target without instruction tables.
    errors: dict[str, str] = {}
    if isinstance(path, pd.DataFrame | pd.Series):
        kernels = path.to_frame().T if isinstance(path, pd.Series) else path
        if missing := [name for name in _KERNEL_COLUMNS if name not in kernels]:
            raise IsalabError(f"Expected rows of read_kernels, but these lack {', '.join(missing)}.")
        checked = _check_all(frame_rows(kernels), to, speed)
    else:
        job = partial(_check_file, target=target_name(target), to=to, speed=speed)
        checked, errors = each_source(job, path, executor, progress)
    rows = (summary | {"illegal": False} | row for summary, own in checked for row in own)
    frame = build_frame(rows, _COLUMNS)
    summaries = Summaries(summary for summary, _ in checked)
    frame.attrs = {"to": to, "kernels": summaries, "errors": errors, "reach": REACH}
    return frame


class Summaries(tuple[Row, ...]):
    """pandas deep-copies `attrs` on every operation, which for thousands of kernels would dominate it."""

    __slots__ = ()

    def __deepcopy__(self, _: object) -> "Summaries":
        return self


def _check_file(source: Path | str, target: str | None, to: str, speed: bool) -> list[tuple[Row, list[Row]]]:
    return _check_all(kernel_rows(source, target), to, speed)


@collector_paused()
def _check_all(kernels: Iterable[Row], to: str, speed: bool) -> list[tuple[Row, list[Row]]]:
    blank = dict.fromkeys(_KERNEL_COLUMNS)
    return [_check(blank | kernel, Subject(all_targets()[to]), speed) for kernel in kernels]


def _check(kernel: Row, b: Subject, speed: bool) -> tuple[Row, list[Row]]:
    source = all_targets().get(kernel["base_target"])
    wave = _new_wave(kernel["wave"], source, b.target)
    rows: list[Row] = []
    if source and source.name in isa_targets():
        program, a = program_of(kernel), Subject(source)
        rows += [*_instruction_rows(program, a, b, wave), *lint_rows(program, a, b, wave)]
    else:
        advice = f"{kernel['target']} has no instruction tables, so only the resources were checked."
        rows.append({"finding": "unchecked", "advice": advice, "count": kernel.get("instructions")})
    if kernel["wave"] not in (None, wave):
        advice = f"From {kernel['wave']} to {wave} lanes: lane masks, shuffles and reductions change."
        if kernel["wave"] in b.target.architecture.wave_sizes:
            advice += f" To keep them, build for wave{kernel['wave']}."
        rows.append({"finding": "wave size", "advice": advice})
    fit, shortfall = fit_on(kernel, b.target, wave)
    rows = [row for row in rows + shortfall if speed or row["finding"] != SLOWER]
    rows.sort(
        key=lambda row: (FINDINGS.index(row["finding"]), not row.get("illegal"), -(row.get("count") or 0))
    )
    summary = {
        "kernel": kernel["name"],
        "file": kernel.get("file"),
        "target": kernel["target"],
        "to": b.name,
        "waves_before": kernel["waves_per_simd"],
        "waves_per_simd": fit and fit.waves_per_simd,
        "limit": fit and fit.limit,
        "findings": len(rows),
    }
    return summary, rows


def _instruction_rows(program: Program, a: Subject, b: Subject, wave: int) -> list[Row]:
    # Equal instructions of a program are one object, and hashing each use is slow.
    identities = list(map(id, program.instructions))
    uses, starts = Counter(identities), {key: index for index, key in reversed(list(enumerate(identities)))}
    firsts = {program.instructions[starts[key]]: starts[key] for key in uses}
    counts = Counter({own: uses[id(own)] for own in firsts})
    cases: dict[tuple[str, str, bool], dict[Instruction, Finding]] = {}
    for instruction in filter(None, counts):
        for mnemonic, finding in findings_of(instruction, a, b, wave):
            cases.setdefault((mnemonic, finding.kind, finding.is_illegal), {})[instruction] = finding
    raw = (program.index_at(offset) for offset in (program.written.raw if program.written else ()))
    for own in dict.fromkeys(program.instructions[index] for index in raw if index is not None):
        if own and (misread := misread_bits(own, b, wave)):
            cases.setdefault((own.mnemonic, misread.kind, False), {}).setdefault(own, misread)
    rows = []
    for (mnemonic, kind, is_illegal), found in cases.items():
        first = min(map(firsts.__getitem__, found))
        rows.append(
            {"mnemonic": mnemonic, "finding": kind, "count": sum(map(counts.__getitem__, found))}
            | {"advice": f"Illegal on {b.name}. " * is_illegal + _advice(found, counts, b, wave)}
            | {"counterpart": next(iter(found.values())).counterpart, "illegal": is_illegal}
            | {"line": program.lines[first], "offset": program.offsets[first]}
        )
    if counts[None]:
        index, problem = next(iter(program.problems.items()), (firsts[None], None))
        reason = f"{problem.text}: {problem.message}" if problem else "isalab does not know them"
        advice = f"These are no legal {a.name} instructions, so they were not checked ({reason})."
        place = {"line": program.lines[index], "offset": program.offsets[index]}
        rows.append({"finding": "unchecked", "count": counts[None], "advice": advice} | place)
    return _with_renames_folded(rows)


def _advice(
    found: Mapping[Instruction, Finding], counts: Counter[Instruction | None], b: Subject, wave: int
) -> str:
    """The most frequent cases, a line each."""
    totals: Counter[Finding] = Counter()
    for instruction, finding in found.items():
        totals[finding] += counts[instruction]
    examples = {finding: instruction for instruction, finding in found.items()}
    lines = [with_legal_form(own, examples[own], b, wave) for own, _ in totals.most_common(_MOST_ADVICE)]
    if len(totals) > len(lines):
        lines.append(f"Other such cases: {len(totals) - len(lines)}.")
    return "\n".join(lines)


def _with_renames_folded(rows: list[Row]) -> list[Row]:
    """Old names that still assemble do no harm, and would hide the findings that do."""
    harmless = [row for row in rows if row["finding"] == RENAMED and not row["illegal"]]
    if len(harmless) < 2:
        return rows
    listed = ", ".join(f"{row['mnemonic']} is {row['counterpart']}" for row in harmless)
    advice = f"These old names still assemble: {listed}."
    folded = {"finding": RENAMED, "count": sum(row["count"] for row in harmless), "advice": advice}
    return [*(row for row in rows if row not in harmless), folded]


def _new_wave(wave: int | None, source: Target | None, to: Target) -> int:
    """A kernel keeps a wave size that it chose. One that took the default gets the new default."""
    sizes = to.architecture.wave_sizes
    has_chosen = source and wave != source.architecture.wave_sizes[0]
    return wave if wave in sizes and has_chosen else sizes[0]
