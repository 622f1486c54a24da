"""A kernel's instruction mix and loops, and why its hot loop takes its time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from isalab.analysis.assumptions import Assumptions, assumptions_for, chosen_device, loop_number
from isalab.analysis.explanation import caveats, sentences, stall_frame, unit_frame
from isalab.analysis.loop_counts import BYTES, loop_counts
from isalab.analysis.steps import step_of
from isalab.analysis.timeline import COLUMNS, Timing, UnknownCost
from isalab.catalog.lookup import TargetLike
from isalab.frames import Row, build_frame
from isalab.kernels.code import UNKNOWN
from isalab.kernels.loading import Source, program_of
from isalab.kernels.loops import Loop, find_loops
from isalab.kernels.program import Program
from isalab.kernels.tables import only_kernel
from isalab.markup import page
from isalab.throughput.occupancy import LIMITS

_LOOP_COLUMNS = {
    **dict.fromkeys(("loop", "parent", "depth", "first", "last", "instructions", "branches"), "Int64"),
    **dict.fromkeys(("matrix_instructions", "matrix_cycles", "other_slots", "valu_slots", *BYTES), "Int64"),
    **dict.fromkeys(("ops_per_byte", "static_ceiling", "static_ceiling_one_wave", "cycles"), "Float64"),
    "bound": "string",
    **dict.fromkeys(("simd_cycles", "least_cycles", "tflops", "most_tflops"), "Float64"),
    "operations": "Int64",
}
_MIX_COLUMNS = {"group": "string", "count": "Int64", "share": "Float64", "in_loops": "Int64"}


@dataclass(frozen=True, eq=False, repr=False)
class KernelProfile:
    kernel: "pd.Series[Any]"  # Its row of `read_kernels`.
    mix: pd.DataFrame
    loops: pd.DataFrame
    listing: pd.DataFrame
    program: Program
    loop: int | None  # The one that the rest is about.
    timeline: pd.DataFrame
    stalls: pd.DataFrame
    units: pd.DataFrame
    summary: str
    details: list[str]
    assumptions: list[str]
    device: str | None

    def __repr__(self) -> str:
        title = f"{self.kernel['name']!r} on {self.kernel['target']}"
        shown = self.loops[["first", "last", "matrix_cycles", "cycles", "bound", "static_ceiling"]]
        tables = [self.mix.round(2).to_string(), shown.to_string() if len(shown) else "No loops."]
        tables += ["Static ceiling: the best use of the matrix unit, from counts alone."] * bool(len(shown))
        return "\n".join([title, self.summary, *self.details, *tables, *self.assumptions])

    def _repr_html_(self) -> str:
        return page("kernel_profile", profile=self, limits=LIMITS)


def profile_kernel(
    kernel: Source,
    name: str | None = None,
    target: TargetLike | None = None,
    *,
    loop: int | None = None,
    device: TargetLike | None = None,
    waves: float | None = None,
    memory_latency: int | None = None,
    trips: Mapping[int, int] | None = None,
    conflicts: object = None,
) -> KernelProfile:
    """Estimates the time of a kernel's loops, and says what the hot loop waits for. Nothing is run.

    Args:
        kernel: A file, a row of `read_kernels`, or assembly text with a line break in it.
        name: A kernel's name, or a part of it, where there are several.
        target: The target of text that names none. It also chooses among kernels.
        loop: The row of `.loops` to draw the timeline of. The default has the most matrix work.
        device: The device for the TFLOPS. The default is the target's fastest.
        waves: The waves on a SIMD. The default is the kernel's occupancy.
        memory_latency: In cycles. The default is 500.
        trips: How often each inner loop runs, as in `{1: 8}`. An outer loop's time needs that.
        conflicts: The LDS bank conflicts: the result of `run`, the ways of every LDS access, or a dict
            of ways by row of `.listing`.

    Returns:
        A profile. `.summary` and `.details` explain it in sentences, and `.assumptions` says what they
        rest on. Its frames are `.loops` (with `cycles` and `bound`), `.timeline` (a row per instruction,
        with its `start`, `stall` and `cause`), `.stalls`, `.units`, `.mix` and `.listing`.

    Example:
        >>> profile = isalab.profile_kernel(isalab.example_kernel(), waves=1)
        >>> profile.summary
        '63% of the trip waits for the load on line 57.'
        >>> profile.loops[["matrix_cycles", "cycles", "bound"]]
              matrix_cycles  cycles    bound
        loop
        0               128   780.0  latency
    """
    row = only_kernel(kernel, name, target)
    program = program_of(row)
    loops = find_loops(program)  # It refuses a target without instruction tables.
    if waves is None:
        waves = 1 if pd.isna(row.get("waves_per_simd")) else row["waves_per_simd"] or 1
    on = chosen_device(program.target, device, target)
    assumed = assumptions_for(program, len(loops), on, waves, memory_latency, trips, conflicts)
    innermost = {index: number for number, each in enumerate(loops) for index in each.rows}
    parents = {each.parent for each in loops}
    timings = {number: _timing(program, loops, number, assumed) for number in range(len(loops))}
    loop_rows: list[Row] = []
    for number, each in enumerate(loops):
        own = [program.instructions[index] for index in each.rows if innermost[index] == number]
        place = {
            "loop": number,
            "parent": each.parent,
            "depth": each.depth,
            "first": each.rows[0],
            "last": each.rows[-1],
        }
        figures = found.figures() if isinstance(found := timings[number], Timing) else {}
        loop_rows.append(place | loop_counts(own, number not in parents) | figures)
    chosen = _hottest(loop_rows, assumed) if loop is None else loop_number(loop, len(loops))
    found = _timing(program, loops, None, assumed) if chosen is None else timings[chosen]
    timing = found if isinstance(found, Timing) else None
    summary, *details = sentences(timing) if timing else [str(found)]
    timeline = timing.frame() if timing else build_frame((), COLUMNS)
    listing = program.listing()
    listing["loop"] = pd.Series(innermost, dtype="Int64")
    by_row = timeline.groupby("row")
    listing["start"], listing["stall"] = by_row["start"].first(), by_row["stall"].sum()
    groups = listing["group"].fillna(UNKNOWN).tolist()
    in_loops = Counter(groups[index] for index in innermost)
    mix = (
        {"group": group, "count": count, "share": count / len(groups), "in_loops": in_loops[group]}
        for group, count in Counter(groups).most_common()
    )
    return KernelProfile(
        row,
        build_frame(mix, _MIX_COLUMNS, "group"),
        build_frame(loop_rows, _LOOP_COLUMNS, "loop"),
        listing,
        program,
        chosen,
        timeline,
        stall_frame(timing),
        unit_frame(timing),
        summary,
        details,
        caveats(timing) if timing else [],
        on.name if on else None,
    )


def _timing(
    program: Program, loops: Sequence[Loop], number: int | None, assumed: Assumptions
) -> Timing | str:
    """Or why there is none."""
    if not program.instructions:
        return "The kernel has no instructions."
    title = "The code" if number is None else f"Loop {number}"
    for inner in _inner_loops(loops, number):
        # A loop without multiply-adds, such as one that makes a value uniform, is taken to run once.
        steps = (step_of(each) for row in loops[inner].rows if (each := program.instructions[row]))
        if inner not in assumed.trips and any(step and step.operations for step in steps):
            return f"{title} has no timeline until the trips of its inner loop {inner} are given."
    try:
        return Timing(program, loops, number, assumed)
    except UnknownCost as unknown:
        return f"{title} has no timeline: the time of {unknown} is unknown."


def _inner_loops(loops: Sequence[Loop], number: int | None) -> Iterator[int]:
    """They follow their outer loop in the list."""
    if number is not None:
        yield from takewhile(
            lambda inner: loops[inner].depth > loops[number].depth, range(number + 1, len(loops))
        )


def _hottest(loops: list[Row], assumed: Assumptions) -> int | None:
    """The one with the most matrix work, or else with the most multiply-adds."""
    parents = {row["parent"] for row in loops}

    def heat(row: Row) -> tuple[int, ...]:
        is_waiting = "cycles" not in row and row["loop"] in parents
        if assumed.trips and "cycles" in row:
            return 2, row["operations"], row["instructions"]
        return not is_waiting, row["matrix_instructions"], row.get("operations", 0), row["instructions"]

    return max(loops, key=heat)["loop"] if loops else None
