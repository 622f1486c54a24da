"""What changes from one target to another without an error."""

import re
from collections.abc import Iterator
from functools import lru_cache

from isalab.catalog.targets import Target, target_rows
from isalab.execution.banks.access import bank_count
from isalab.frames import Row
from isalab.machine_code.counters import PACKED, Counter
from isalab.machine_code.waits import counters, in_words
from isalab.matrix.comparison import layout_differences
from isalab.matrix.configuration import Configuration
from isalab.matrix.instructions import MatrixInstruction
from isalab.matrix.operations import find_operation
from isalab.numerics.lookup import number_format
from isalab.porting.arithmetic_changes import arithmetic_changes
from isalab.porting.cache_changes import cache_changes
from isalab.porting.hazard_reach import CHECKS
from isalab.porting.matrix_changes import line_up
from isalab.porting.names import phantoms, vocabulary
from isalab.porting.subjects import Subject
from isalab.porting.wait_translation import heirs_of
from isalab.throughput.capacities import default_capacity
from isalab.throughput.peaks import fastest, type_label
from isalab.words import plain

COLUMNS = dict.fromkeys(("hazard", "risk", "subject", "before", "after", "advice"), "string") | {
    "mnemonics": "object"
}
WRONG, INEXACT, UNFIT, SLOW = "wrong results", "other rounding", "may not fit", "speed"
FP8, LAYOUT, RATE = "FP8 flavour", "matrix layout", "matrix rate"
FP8_OPERAND = re.compile(r"_(fp8|bf8)(_|$)|f8f6f4")


@lru_cache(maxsize=32)
def hazards(a: Subject, b: Subject) -> list[Row]:
    """Wrong results come first, and among them what spoils every result."""
    rows = [*_wave_size(a, b)]
    if a.is_catalogued and b.is_catalogued:
        rows = [*_fp8(a, b), *rows, *_cache_bits(a.target, b.target), *_wait_counters(a, b)]
        rows += [*_phantoms(a, b), *_layouts(a, b), *_capacity(a.target, b.target), *_rates(a, b)]
        rows += [_row("matrix arithmetic", INEXACT, *each) for each in arithmetic_changes(a.target, b.target)]
    risks, checks = (WRONG, INEXACT, UNFIT, SLOW), list(CHECKS)
    return sorted(rows, key=lambda row: (risks.index(row["risk"]), checks.index(row["hazard"])))


def _row(*cells: object, mnemonics: tuple[str, ...] = ()) -> Row:
    return dict(zip(COLUMNS, (*cells, mnemonics), strict=True))


def _fp8(a: Subject, b: Subject) -> Iterator[Row]:
    flavours = [side.target.architecture.fp8 for side in (a, b)]
    if "none" in flavours or flavours[0] == flavours[1]:
        return
    kept: list[str] = []
    if a.has_tables and b.has_tables:
        kept = [name for name in vocabulary(a).mnemonics if FP8_OPERAND.search(name)]
        kept = sorted(set(filter(vocabulary(b).own_name, kept)) - phantoms(b))
    old, new = (float(number_format("fp8", side.target.name).decode(0x7E)) for side in (a, b))
    advice = (
        f"The bytes stay and their meaning changes: 0x7e as E4M3 was {old:g} and is {new:g}. "
        "Convert stored FP8 data, or its scales, and check the limits that you clamp to."
    )
    yield _row(FP8, WRONG, "FP8 and BF8 operands", *flavours, advice, mnemonics=tuple(kept))


def _wave_size(a: Subject, b: Subject) -> Iterator[Row]:
    old, new = (side.target.architecture.wave_sizes for side in (a, b))
    if old[0] != new[0] or not set(old) <= set(new):
        advice = "Lane masks, ballots, shuffles and reductions change their width."
        if old[0] == new[0]:
            advice = f"Code built for wave{old[1]} has to change its lane masks, shuffles and reductions."
        elif old[0] in new:
            advice += f" To keep them, build for wave{old[0]}."
        yield _row("wave size", WRONG, "lanes in a wave", *map(_sizes, (old, new)), advice)


def _sizes(sizes: tuple[int, ...]) -> str:
    return f"{sizes[0]} (or {sizes[1]})" if sizes[1:] else str(sizes[0])


def _cache_bits(a: Target, b: Target) -> Iterator[Row]:
    for is_wrong, *cells in cache_changes(a, b):
        yield _row("cache policy", WRONG if is_wrong else SLOW, *cells)


def _wait_counters(a: Subject, b: Subject) -> Iterator[Row]:
    if not (counters(a.target) and counters(b.target)):
        return
    for old in counters(a.target).values():
        heirs = heirs_of(old, b.target)
        if not heirs:
            continue  # What it counted is gone too, and that is an error.
        if len(heirs) > 1:
            parts = "; ".join(f"{heir.name} counts {in_words(heir.counts)}" for heir in heirs)
            advice = f"The counter is split: {parts}. Wait for each that matters, and recount all but 0."
        elif heirs[0].bits != old.bits and heirs[0].instruction == old.instruction:
            advice = f"The packing changes, so a number given to {old.instruction} waits for something else."
        elif heirs[0].most < old.most:
            advice = f"It can wait for at most {heirs[0].most - 1}."
        else:
            continue
        after = ", ".join(map(_counter, heirs))
        yield _row(
            "wait counters", WRONG, old.name, _counter(old), after, advice, mnemonics=(old.instruction,)
        )
    packs = [any(own.instruction == PACKED for own in counters(side.target).values()) for side in (a, b)]
    if packs == [True, False] and b.has_tables and vocabulary(b).assembles(PACKED):
        advice = "It still assembles, but ignores its operand. Use the split counters: see translate_wait."
        cells = (PACKED, "waits for its counts", "waits until the wave is idle", advice)
        yield _row("wait counters", SLOW, *cells, mnemonics=(PACKED,))


def _counter(counter: Counter) -> str:
    if counter.instruction != PACKED:
        return counter.instruction
    spans = " and ".join(f"{part.offset + part.bits - 1}:{part.offset}" for part in counter.bits.parts)
    return f"{counter.name} in bits {spans}"


def _phantoms(a: Subject, b: Subject) -> Iterator[Row]:
    if names := sorted(phantoms(b) & {row.instruction for row in a.instructions()}):
        advice = f"LLVM 22 assembles them for {b.target.name}, but its manual lacks them. Use its shapes."
        cells = ("matrix instructions", "in the hardware", "only in the assembler", advice)
        yield _row("missing instruction", WRONG, *cells, mnemonics=tuple(names))


def _shared(a: Subject, b: Subject) -> list[tuple[MatrixInstruction, MatrixInstruction]]:
    return [(old, new) for old, new in line_up([a, b]) if old and new and old.cycles]


def _layouts(a: Subject, b: Subject) -> Iterator[Row]:
    for old, new in _shared(a, b) if a.target.architecture != b.target.architecture else ():
        first, second = (
            Configuration(find_operation(row.instruction, row.target), "hardware", {}) for row in (old, new)
        )
        rows = layout_differences(first, second).items()
        if details := "; ".join(f"{operand}: {row['detail']}" for operand, row in rows if "detail" in row):
            advice = f"Elements sit in other lanes and registers. {details}."
            cells = (old.instruction, _registers(old), _registers(new), advice)
            yield _row(LAYOUT, WRONG, *cells, mnemonics=(old.instruction,))


def _registers(row: MatrixInstruction) -> str:
    return f"A {row.regs_a}, B {row.regs_b}, D {row.regs_d} registers"


def _capacity(a: Target, b: Target) -> Iterator[Row]:
    limits = [dict(target_rows()[side.name]) for side in (a, b)]
    for side, own in zip((a, b), limits, strict=True):
        if found := default_capacity(side):
            own["file_kib"] = found.simd_register_bytes // 1024
            own["agpr_file"] = found.agpr_file
    for hazard, key, subject in (
        ("LDS", "max_lds_bytes", "bytes of LDS for a workgroup"),
        ("register file", "file_kib", "KiB of vector registers in a SIMD"),
        ("register file", "max_vgprs", "VGPRs for a wave"),
        ("register file", "max_agprs", "AGPRs for a wave"),
    ):
        old, new = (own.get(key) for own in limits)
        if old is not None and new is not None and old != new:
            is_less = new < old
            advice = "A tile that filled it spills, loses waves or fails to launch."
            if not is_less:
                advice = "Tiles tuned for the old size leave it unused, and occupancy shifts."
            yield _row(hazard, UNFIT if is_less else SLOW, subject, plain(old), plain(new), advice)
    if [own.get("agpr_file") for own in limits] == ["separate", "shared"]:
        advice = "VGPRs and AGPRs now add up in one file, which sets the occupancy."
        yield _row("register file", SLOW, "AGPR file", "separate", "shared", advice)
    banks = bank_count(a), bank_count(b)
    if None not in banks and banks[0] != banks[1]:
        advice = "A padding or swizzle that had no conflicts may now have some. lds_layouts ranks them again."
        yield _row("LDS", SLOW, "LDS banks", *map(plain, banks), advice)


def _rates(a: Subject, b: Subject) -> Iterator[Row]:
    """Instructions that take more cycles, or that reached their type's peak and now do not."""
    peaks = [{_kind(row): row for row in fastest(side.instructions())} for side in (a, b)]
    groups: dict[tuple[str, ...], list[str]] = {}
    for old, new in _shared(a, b):
        best = peaks[1][_kind(new)]
        shares = (
            old.ops_per_clock / peaks[0][_kind(old)].ops_per_clock,
            new.ops_per_clock / best.ops_per_clock,
        )
        label = type_label(old.dtype, old.sparse)
        if shares[1] < shares[0]:
            cells = (
                label,
                *map(_share, shares),
                f"Only shapes such as {best.instruction} reach the new peak.",
            )
        elif new.ops_per_clock < old.ops_per_clock:
            rates = (f"{row.ops_per_clock} ops per {row.unit} and clock" for row in (old, new))
            cells = (label, *rates, "The same instructions take more cycles.")
        else:
            continue
        groups.setdefault(cells, []).append(old.instruction)
    for key, names in groups.items():
        yield _row(RATE, SLOW, *key, mnemonics=tuple(names))


def _kind(row: MatrixInstruction) -> tuple[object, ...]:
    return row.dtype, row.accumulator, row.sparse


def _share(fraction: float) -> str:
    return {1: "the peak", 0.5: "half the peak", 0.25: "a quarter of the peak"}.get(
        fraction, f"{100 * fraction:.3g}% of the peak"
    )
