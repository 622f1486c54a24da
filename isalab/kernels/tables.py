"""The user's own kernels as tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError, choice
from isalab.folders import DATA
from isalab.frames import Row, build_frame
from isalab.kernels.code import UNKNOWN, groups_of, mnemonic_counts
from isalab.kernels.folders import Item, each_file
from isalab.kernels.loading import Source, ambiguous, chosen, is_text, load, program_of, target_name
from isalab.kernels.program import Program
from isalab.kernels.resources import resources_of
from isalab.kernels.targets import base_target
from isalab.machine_code.effects import effects_of
from isalab.sources.paths import PathLike

_COLUMNS = {
    "name": "string",
    "target": "string",
    **dict.fromkeys(("vgprs", "agprs", "sgprs", "lds_bytes", "scratch_bytes", "waves_per_simd"), "Int64"),
    "limit": "string",
    "instructions": "Int64",
    **dict.fromkeys(("wave", "workgroup_size", "arch_vgprs", "vgpr_spills", "sgpr_spills"), "Int64"),
    **dict.fromkeys(("target_id", "base_target", "note", "file"), "string"),
    "code": "object",
    "program": "object",
}


def read_kernels(
    path: PathLike,
    *,
    target: TargetLike | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """A row per kernel, with its registers, LDS and occupancy.

    The resources are those of the file's metadata, so `vgprs` includes the AGPRs from gfx90a on.

    Args:
        path: A code object, an offload bundle, a HIP binary, an assembly file or a folder of these.
            A string with a line break in it is assembly text.
        target: The target of assembly that names none.
        executor: A `concurrent.futures` executor that reads a folder's files. By default a large
            folder uses several processes.
        progress: Whether a slow folder shows a progress bar.

    Returns:
        The columns `name`, `target`, `vgprs`, `agprs`, `sgprs`, `lds_bytes`, `scratch_bytes`,
        `waves_per_simd`, its `limit`, and more. `code` is bytes, or text for assembly. `lint`, `run` and
        `profile_kernel` take a row. A folder's bad files give one warning, and `.attrs["errors"]` lists them.

    Example:
        >>> isalab.read_kernels(isalab.example_kernel())[["name", "target", "vgprs", "waves_per_simd"]]
               name  target  vgprs  waves_per_simd
        0  gemm_fp8  gfx942     48               8
    """
    rows, errors = each_source(partial(kernel_rows, target=target_name(target)), path, executor, progress)
    frame = build_frame(rows, _COLUMNS)
    frame.attrs["errors"] = errors
    return frame


def instruction_mix(
    path: PathLike,
    by: str = "group",
    *,
    target: TargetLike | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """How many instructions of each group or mnemonic each kernel has.

    It keeps no code, so it suits a folder of thousands of kernels.

    Args:
        path: A file, a folder or assembly text, as for `read_kernels`.
        by: `"group"` or `"mnemonic"`.
        target: The target of assembly that names none.
        executor, progress: For a folder, as in `read_kernels`.

    Returns:
        A row per kernel: `name`, `target`, `file`, and then a column of counts for each group or
        mnemonic, the most frequent first.

    Example:
        >>> isalab.instruction_mix(isalab.example_kernel())[["name", "MATRIX", "VALU", "LDS"]]
               name  MATRIX  VALU  LDS
        0  gemm_fp8       8   107    7
    """
    by = choice("way to count", by, ("group", "mnemonic"))
    rows, errors = each_source(partial(_mix_rows, target=target_name(target)), path, executor, progress)
    tallies = [_tally(row["counts"] or {}, row["base"], by) for row in rows]
    totals: Counter[str] = Counter()
    for tally in tallies:
        totals.update(tally)
    counts = pd.DataFrame(tallies, columns=[name for name, _ in totals.most_common()], dtype=float)
    counts = counts.fillna(0).astype("Int64")
    counts.loc[[row["counts"] is None for row in rows]] = pd.NA
    frame = pd.concat(
        [build_frame(rows, dict.fromkeys(("name", "target", "file"), "string")), counts], axis=1
    )
    frame.attrs["errors"] = errors
    return frame


def kernels_of(source: Source, target: TargetLike | None = None, progress: bool = False) -> pd.DataFrame:
    """As `read_kernels`, and for its own rows too."""
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series | Mapping):
        program_of(source)  # Refuses a part of a row.
        return build_frame([dict(source)], _COLUMNS)
    if isinstance(source, Program):
        raise IsalabError("Give a path, assembly text or a row of read_kernels.")
    return read_kernels(source, target=target, progress=progress)


def matching(kernels: pd.DataFrame, name: str | None, target: TargetLike | None = None) -> pd.DataFrame:
    """The kernels of that name, or else those whose name has it in it."""
    targets = list(zip(kernels["target"], kernels["target_id"].fillna(""), strict=True))
    return kernels.iloc[chosen(kernels["name"].tolist(), targets, name, target)]


def only_kernel(source: Source, name: str | None, target: TargetLike | None) -> "pd.Series[Any]":
    if isinstance(source, pd.Series):
        return source
    found = matching(kernels_of(source, target), name, target)
    if len(found) != 1:
        targets = found["target_id"].fillna(found["target"])
        raise ambiguous(source, list(zip(found["name"], targets, strict=True)))
    return found.iloc[0]


def example_kernel() -> Path:
    """The path of a small FP8 GEMM for gfx942, as assembly. Its HIP source lies beside it.

    Example:
        >>> isalab.example_kernel().name
        'gemm_fp8.s'
    """
    return DATA / "examples" / "gemm_fp8.s"


def each_source(
    job: Callable[[Path | str], list[Item]], source: PathLike, executor: Executor | None, progress: bool
) -> tuple[list[Item], dict[str, str]]:
    """As `each_file`, and for assembly text too."""
    return (job(str(source)), {}) if is_text(source) else each_file(job, source, executor, progress)


def _mix_rows(source: Path | str, target: str | None) -> list[Row]:
    return [
        {
            "name": program.name,
            "target": processor,
            "file": program.file,
            "base": program.target,
            "counts": mnemonic_counts(program),
        }
        for program, processor, *_ in load(source, target)
    ]


def _tally(counts: dict[str | None, int], base: str | None, by: str) -> Counter[str]:
    groups = groups_of(base) if by == "group" else None
    tally: Counter[str] = Counter()
    for mnemonic, count in counts.items():
        tally[(mnemonic if groups is None else groups.get(mnemonic or "")) or UNKNOWN] += count
    return tally


def kernel_rows(source: Path | str, target: str | None) -> list[Row]:
    rows = []
    for kernel in load(source, target):
        program, (resources, notes) = kernel.program, resources_of(kernel)
        counts, written = mnemonic_counts(program), program.written
        if counts is None:
            notes.append(f"{kernel.processor} has no instruction tables.")
        else:
            notes += _code_notes(program, counts, resources["lds_bytes"] == 0)
        rows.append(
            resources
            | {"name": program.name, "target": kernel.processor, "target_id": program.target_id}
            | {"base_target": base_target(kernel.processor), "file": program.file}
            | {"instructions": written and len(written.lines) if counts is None else sum(counts.values())}
            | {
                "note": " ".join(notes) or None,
                "code": written.text if written else program.code,
                "program": program,
            }
        )
    return rows


def _code_notes(program: Program, counts: dict[str | None, int], has_no_lds: bool) -> Iterator[str]:
    problems = program.written.problems if program.written else {}
    if problems:
        index, first = next(iter(program.problems.items()), (0, next(iter(problems.values()))))
        yield f"Lines that do not assemble: {len(problems):,}."
        yield f"The first is line {program.lines[index]}: {first.message}."
    if (undecoded := counts.get(None, 0) - len(problems)) > 0:
        yield f"{undecoded:,} words do not decode, and each counts as an instruction."
    if any(effects_of("SOP", name).flow == "call" for name in counts if name and name.startswith("s_")):
        yield "It calls functions, whose instructions are not included."
    if has_no_lds and any(
        effects_of("DS", name).access in ("load", "store")
        for name in counts
        if name and name.startswith("ds_")
    ):
        yield "It uses LDS and states none, so it gets that at launch: its occupancy may be lower."
