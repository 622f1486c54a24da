"""Where the sources disagree: both values, and a verdict."""

import re
from collections.abc import Iterator
from functools import cache

import pandas as pd

from isalab.analysis.wait_rules import disagreements
from isalab.catalog.bundled import load_rows
from isalab.catalog.capabilities import capability_rows, notes
from isalab.catalog.devices import all_devices
from isalab.catalog.dtypes import type_bits
from isalab.catalog.intrinsics import intrinsic_rows
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import all_targets, architectures
from isalab.frames import Row, build_frame, frame_rows
from isalab.machine_code.waits import counters
from isalab.matrix.crosswalk import crosswalk
from isalab.matrix.iree import instruction_under, ptx_mnemonic
from isalab.porting.names import phantoms, vocabulary
from isalab.porting.subjects import Subject
from isalab.sources.tensile_capabilities import RocmLike
from isalab.throughput.peaks import peaks, published_figures, type_label

_COLUMNS = ("topic", "subject", "target", "source", "says", "other_source", "other_says", "verdict")
# These probes test a modifier, an operand, a spelling or a whole family, and not one instruction.
_NOT_ONE_INSTRUCTION = re.compile(
    r"HasDirectToLds|HasExplicit|Has\w+Modifier|HasMFMA_(constSrc|vgpr)|HasWMMA"
)
_COUNTED = {"MaxLgkmcnt": "lds", "MaxVmcnt": "load"}
_PEAK_TOLERANCE = 0.01


def audit(target: TargetLike | None = None, *, rocm: RocmLike = None) -> pd.DataFrame:
    """Where isalab's sources disagree: what each says, and a verdict.

    Args:
        target: Keeps only the rows of this target or device.
        rocm: The version of Tensile's table, such as `"6.3"`. The default is the newest.

    Returns:
        A row per `target` and disagreement: `topic`, `subject`, `source`, `says`, `other_source`,
        `other_says` and `verdict`.

    Example:
        >>> disputes = isalab.audit("gfx1030").set_index("subject")
        >>> disputes.loc["Width of lgkmcnt", ["says", "other_says"]].tolist()
        ['4 bits', '6 bits']
    """
    wanted = None if target is None else find_target(target).name
    rows = [row for name, cells in capability_rows(rocm).items() for row in capability_disputes(name, cells)]
    rows = sorted(rows, key=lambda row: row["subject"]) + _other_disputes()
    return build_frame(
        (row for row in rows if wanted in (None, row["target"])), dict.fromkeys(_COLUMNS, "string")
    )


def capability_disputes(target: str, cells: Row) -> Iterator[Row]:
    """Tensile's cells for a target, against the wait counters and the instruction tables."""
    if not cells:
        return
    subject = Subject(all_targets()[target])
    for name, kind in _COUNTED.items():
        counter = next(own for own in counters(subject.target).values() if kind in own.counts)
        if cells[name] != counter.most:
            verdict = f"{counter.name} goes to {counter.most}. {notes()[name]['caveat']}"
            yield _row("capability", name, target, "Tensile", cells[name], "LLVM 22", counter.most, verdict)
    for name, mnemonics in _probed().items() if subject.has_tables else ():
        words = vocabulary(subject)
        found = next(filter(None, map(words.own_name, mnemonics)), None)
        if cells[name] != bool(found):
            verdict = f"The target has {found}." if found else f"The target has no {mnemonics[0]}."
            verdict += f" {notes()[name]['caveat'] or ''}".rstrip()
            yield _row("capability", name, target, "Tensile", cells[name], "LLVM 22", bool(found), verdict)


def _row(*cells: object) -> Row:
    return dict(zip(_COLUMNS, map(str, cells), strict=True))


@cache
def _probed() -> dict[str, list[str]]:
    """The instructions that a capability is about: the one it is named for, and those that it tries."""
    found = {}
    for name, note in notes().items():
        tried = re.findall(r"(?:^|\| )((?:[vs]|buffer)_\w+)", note["probe"] or "")
        if tried and name not in _COUNTED and not _NOT_ONE_INSTRUCTION.match(name):
            found[name] = [name] if name.startswith("v_") and name not in tried else tried
    return found


@cache
def _other_disputes() -> list[Row]:
    recorded = [
        row | {"target": target}
        for row in load_rows("disputes", {"targets": "object"})
        for target in row["targets"]
    ]
    return [
        *_iree_numbering(),
        *_iree_dates(),
        *_toolchains(),
        *_phantoms(),
        *_peaks(),
        *disagreements(),
        *recorded,
    ]


def _iree_numbering() -> Iterator[Row]:
    for row in intrinsic_rows():
        claimed = re.match(r"(\d+)-bit", row["value_type"] or "")
        if claimed and int(claimed[1]) != (bits := type_bits(row["a_type"])):
            says = f"{row['value']:#x}: {row['value_type']}"
            verdict = f"The inputs have {bits} bits. The value breaks IREE's numbering: read no type from it."
            for target in row["targets"]:
                cells = ("IREE's numbering", says, "IREE's types", row["a_type"], verdict)
                yield _row("intrinsic", row["name"], target, *cells)


def _iree_dates() -> Iterator[Row]:
    """MFMAs only: IREE gives each generation of WMMA intrinsics of its own, because their layouts differ."""
    line = [found for found in architectures() if found.matrix_engine == "MFMA"]
    names = [found.name for found in line]
    for row in intrinsic_rows():
        if row["kind"] != "native" or row["value_architecture"] not in names:
            continue
        for older in line[: names.index(row["value_architecture"])]:
            target = all_targets()[older.targets[0]]
            if found := instruction_under(row, target):
                offer = "offers" if target.name in row["targets"] else "does not offer"
                verdict = f"{older.name} already has {found.instruction}. IREE {offer} it on {target.name}."
                says = f"{row['value']:#x}: {row['value_architecture']}"
                cells = ("IREE's numbering", says, found.source, older.name, verdict)
                yield _row("intrinsic", row["name"], target.name, *cells)
                break


def _toolchains() -> Iterator[Row]:
    rows = frame_rows(crosswalk())
    compiled = {(row["instruction"], row["target"]) for row in rows}
    for row in intrinsic_rows():
        for target in row["targets"] if row["value_vendor"] == "NVIDIA" else ():
            if (ptx_mnemonic(row), target) not in compiled:
                cells = ("IREE", "offered", "llc 22", "cannot select it", "Do not pick it for this target.")
                yield _row("intrinsic", row["name"], target, *cells)
    for row in rows:
        if bits := re.search(r"has (\d+) bits of index", row["note"] or ""):
            verdict = "The builtin leaves the second register of the index undefined."
            cells = ("clang 22", "a 32-bit index", "The instruction's shape", f"{bits[1]} bits", verdict)
            yield _row("builtin", row["clang_builtin"], row["target"], *cells)


def _phantoms() -> Iterator[Row]:
    verdict = "Do not use it: the assembler gives no error, and nothing says that the hardware runs it."
    for target in all_targets().values():
        for name in sorted(phantoms(Subject(target))):
            cells = (
                "LLVM 22",
                "assembles it",
                f"{target.architecture.name} ISA manual",
                "no such instruction",
            )
            yield _row("instruction", name, target.name, *cells, verdict)


def _peaks() -> Iterator[Row]:
    computed = frame_rows(peaks())
    for row in computed:
        if row["instruction"] is None:
            yield _unbacked(row, row["published_tflops"])
        elif abs(row["deviation"] or 0) > _PEAK_TOLERANCE:
            cause = row["note"] or f"It implies {row['clock_mhz'] * (1 + row['deviation']):.0f} MHz."
            verdict = f"{row['deviation']:+.1%}. {cause} isalab gives the computed peak."
            cells = (f"{row['published_tflops']:g}", "rate × units × clock", f"{row['tflops']:.1f}", verdict)
            yield _row("peak", _peak_name(row), row["target"], "The published peak", *cells)
    known = {(row["device"], row["dtype"]) for row in computed}
    for row in published_figures().values():
        # For NVIDIA a missing rate is unknown, not absent.
        if (row["device"], row["dtype"]) not in known and not all_devices()[row["device"]].product_line:
            yield _unbacked(row, row["tflops"])


def _unbacked(row: Row, tflops: float) -> Row:
    cells = ("The published peak", f"{tflops:g}", "The matrix instructions", "no such instruction")
    verdict = row["note"] or "No instruction reaches it."
    return _row("peak", _peak_name(row), all_devices()[row["device"]].target, *cells, verdict)


def _peak_name(row: Row) -> str:
    return f"{row['device']} {type_label(row['dtype'], row['sparse'])}"
