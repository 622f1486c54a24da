"""Says in sentences why a loop takes its time."""

import pandas as pd

from isalab.analysis.schedule import BUSY_UNIT, FULL_COUNTER, RESULT
from isalab.analysis.steps import LDS, MATRIX, MEMORY, SCALAR, TRANSCENDENTAL, VECTOR
from isalab.analysis.timeline import ISSUE, LATENCY, NOPS, Timing
from isalab.frames import Row, build_frame
from isalab.words import counted

_NOTABLE = 0.15  # Of a trip. A smaller stall is left to the table.
_UNIT_NAMES = {
    MATRIX: "the matrix unit",
    VECTOR: "the vector unit",
    TRANSCENDENTAL: "the transcendental unit",
    SCALAR: "the scalar unit",
    LDS: "the LDS",
    MEMORY: "the path to memory",
}
_STALL_COLUMNS = {"share": "Float64", "cycles": "Float64", "row": "Int64"} | dict.fromkeys(
    ("at", "text", "waits_for", "detail", "source_line"), "string"
)


def stalls(timing: Timing) -> list[Row]:
    """A row per cause, the longest first. All nops are one cause, and so are the waits for one busy unit."""
    units = {row["row"]: row["unit"] for row in timing.rows}
    groups: dict[str, list[Row]] = {}
    for row in timing.rows:
        if row["stall"]:
            groups.setdefault(_waits_for(row, units), []).append(row)
    found = []
    for cause, rows in groups.items():
        worst, cycles = max(rows, key=lambda row: row["stall"]), sum(row["stall"] for row in rows)
        place = {"at": timing.place(worst["row"]), "detail": _detail(worst, len(rows))}
        found.append(worst | place | {"waits_for": cause, "cycles": cycles, "share": cycles / timing.cycles})
    return sorted(found, key=lambda row: -row["cycles"])


def stall_frame(timing: Timing | None) -> pd.DataFrame:
    return build_frame(stalls(timing) if timing else [], _STALL_COLUMNS)


def unit_frame(timing: Timing | None) -> pd.DataFrame:
    """A row per unit: its cycles for one trip, and how busy all waves keep it."""
    demands = timing.demands.items() if timing else ()
    rows = (
        {"unit": unit, "cycles": cycles, "busy": cycles / timing.simd_cycles}
        for unit, cycles in demands
        if timing
    )
    return build_frame(rows, {"unit": "string", "cycles": "Float64", "busy": "Float64"}, "unit")


def sentences(timing: Timing) -> list[str]:
    """The answer first, then the figures."""
    bound, assumed = timing.bound, timing.assumed
    whole = "the code" if timing.number is None else "the trip"
    waves = f"{assumed.waves:g} wave{'s' * (assumed.waves != 1)} on a SIMD"
    delays = [row for row in stalls(timing) if row["reason"] != BUSY_UNIT]
    waits = [row for row in delays if row["reason"] != NOPS]
    busiest = max(timing.demands, key=timing.demands.__getitem__)
    load = f"busy {timing.demands[busiest] / timing.simd_cycles:.0%} of the time"
    use = f"With {waves}, the busiest unit is {_UNIT_NAMES[busiest]}, which is {load}."
    uses = [use] if timing.demands[busiest] else []
    if bound == LATENCY and waits:
        said = [f"{waits[0]['share']:.0%} of {whole} waits for {waits[0]['waits_for']}."]
        if waits[0]["reason"] != RESULT:
            said.append(f"It was {_issued(waits[0])}, and the wave stops for it {waits[0]['at']}.")
        if (total := sum(row["share"] for row in waits)) > waits[0]["share"] + 0.05:
            said.append(f"All waits together take {total:.0%}.")
        said += uses
    elif bound == NOPS:
        share = sum(row["share"] for row in delays if row["reason"] == NOPS)
        said = [f"{share:.0%} of {whole} is spent in nops.", *uses]
    elif bound in (ISSUE, LATENCY):
        pace = f"at most one every {counted(timing.pipeline.slot, 'cycle')}".replace("1 cycle", "cycle")
        count = counted(sum(step.issue > 0 for step in timing.steps), "instruction")
        said = [f"Issue sets the pace: a wave takes its {count} in order, {pace}.", *uses]
    else:
        name = _UNIT_NAMES[bound]
        said = [f"{name[0].upper()}{name[1:]} sets the pace: with {waves}, it is {load}."]
        if waits and waits[0]["share"] >= _NOTABLE:
            said.append(
                f"Without other waves, {waits[0]['share']:.0%} of {whole} waits for {waits[0]['waits_for']}."
            )
    each = " a trip" * (timing.number is not None)
    said.append(f"A wave alone takes about {counted(round(timing.cycles), 'cycle')}{each}.")
    if assumed.device and (estimate := timing.tflops(timing.simd_cycles)) and timing.number is not None:
        most = timing.tflops(timing.least_cycles)
        said.append(
            f"On {assumed.device.name} the estimate is {_tflops(estimate)} TFLOPS, "
            f"and the bound is {_tflops(most or 0)}."
        )
    return said


def caveats(timing: Timing) -> list[str]:
    """What the figures rest on."""
    assumed = timing.assumed
    conflicts = "the bank conflicts that were given" if assumed.conflicts else "no bank conflicts"
    said = [
        f"Estimates assume a memory latency of {counted(assumed.memory_latency, 'cycle')}, {conflicts}, "
        "and no time at barriers. They leave out the bandwidth of L2 and memory.",
        "The bound counts only issue slots and unit rates, at the boost clock.",
    ]
    if skipped := timing.skipped:
        said.append(f"The trip takes the longest path, which leaves out {counted(skipped, 'instruction')}.")
    return said


def _tflops(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _waits_for(row: Row, units: dict[int, str]) -> str:
    if row["reason"] == BUSY_UNIT:
        return _UNIT_NAMES[units[row["cause_row"]]]
    return (
        "nops" if row["reason"] == NOPS else "the result of " * (row["reason"] == RESULT) + str(row["cause"])
    )


def _issued(row: Row) -> str:
    trips = {0: "", 1: " in the trip before"}.get(row["cause_trips"], f" {row['cause_trips']} trips before")
    return f"issued {counted(row['issued_before'], 'cycle')} earlier{',' * bool(trips)}{trips}"


def _detail(row: Row, count: int) -> str:
    if row["reason"] in (BUSY_UNIT, NOPS):
        return counted(count, "place")
    return _issued(row) + ("; the counter is full" if row["reason"] == FULL_COUNTER else "")
