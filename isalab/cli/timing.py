"""`isalab why` and `isalab diff`."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator

import pandas as pd

import isalab
from isalab.cli.output import Answer, as_file, one_line, render
from isalab.errors import choice

_STALLS_SHOWN = 5


def why_options(parser: ArgumentParser) -> None:
    _choosing(parser)
    parser.add_argument("--loop", type=int, help="default: the one with the most work")
    parser.add_argument("--device", help="default: the target's fastest")
    parser.add_argument("--waves", type=float, help="on a SIMD; default: the kernel's occupancy")
    parser.add_argument("--memory-latency", type=int, metavar="CYCLES", help="default: 500")
    parser.add_argument(
        "--trips", type=_trips, action="append", metavar="LOOP=COUNT", help="of an inner loop"
    )
    parser.add_argument("--timeline", action="store_true", help="also list every instruction of the trip")


def diff_options(parser: ArgumentParser) -> None:
    _choosing(parser)
    parser.add_argument(
        "--only", type=lambda text: text.split(","), metavar="MEASURE,...", help="such as vgpr_spills,cycles"
    )
    parser.add_argument("--loops", action="store_true", help="also show the hot loops side by side")
    parser.add_argument(
        "--check", action="store_true", help="exit with 3 if a measure is worse or a file is bad"
    )


def why(options: Namespace) -> Answer:
    """why a kernel's hot loop takes its time"""
    assumed = {name: getattr(options, name) for name in ("loop", "device", "waves", "memory_latency")}
    trips = dict(options.trips or ())
    with as_file(options.path) as path:
        profile = isalab.profile_kernel(path, options.name, options.target, trips=trips, **assumed)
    where = "no loop" if profile.loop is None else f"loop {profile.loop}"
    where += f" (it has {len(profile.loops)})" * (len(profile.loops) > 1)
    heading = [
        f"{profile.kernel['name']} on {profile.kernel['target']}, {where}",
        profile.summary,
        *profile.details,
    ]
    parts = ["\n".join(map(one_line, heading))]
    if len(stalls := profile.stalls.head(_STALLS_SHOWN)):
        shares = stalls["share"].map("{:.0%}".format).str.rjust(4)
        parts.append(_table(stalls.assign(share=shares), "share cycles waits_for at detail"))
    if options.timeline and len(profile.timeline):
        place = "offset" if profile.timeline["line"].isna().all() else "line"
        parts.append(_table(profile.timeline.fillna({"cause": ""}), f"{place} start stall text cause"))
    return Answer(profile.timeline, report="\n\n".join([*parts, "\n".join(profile.assumptions)]).strip())


def diff(options: Namespace) -> Answer:
    """what changed between two builds of the same kernels"""
    frame = isalab.diff_kernels(
        options.old, options.new, options.target, name=options.name, progress=sys.stderr.isatty()
    )
    if options.only:
        wanted = [choice("measure", name, frame["measure"].unique()) for name in options.only]
        frame = frame[frame["measure"].isin(wanted)]
    compared, worse = frame[frame["measure"] != "present"], frame[frame["worse"].fillna(False)]
    changed = frame[frame["changed"]].sort_values(["pair", "worse"], ascending=[True, False], kind="stable")
    parts = list(_changes(changed))
    if options.loops:
        parts += _loops(options, set(changed["pair"]))
    matched, lone = set(compared["pair"]), frame.query("measure == 'present' and old != new")
    counts = len(matched), len(matched & set(changed["pair"])), worse["pair"].nunique()
    total = "Kernels: {} compared, {} changed, {} worse.".format(*counts)
    if len(lone):
        total += f" In only one build: {len(lone)}."
    if unread := len(compared[(compared["measure"] == "errors") & compared["worse"].isna()]):
        total += f" {unread} could not be checked."
    parts.append(total)
    fails = options.check and (len(worse) or frame.attrs["errors"])
    return Answer(frame, report="\n\n".join(parts), status=3 if fails else 0)


def _changes(changed: pd.DataFrame) -> Iterator[str]:
    for _, rows in changed.groupby("pair"):
        figures = {
            side: rows[side].map(lambda value: "-" if pd.isna(value) else f"{value:,.1f}".removesuffix(".0"))
            for side in ("old", "new")
        }
        notes = rows["worse"].map({True: "WORSE "}).fillna("") + rows["note"].fillna("")
        shown = rows.assign(
            note=notes, **{side: cells.str.rjust(max(map(len, cells))) for side, cells in figures.items()}
        )
        yield (
            one_line(f"{rows['kernel'].iloc[0]} on {rows['target'].iloc[0]}")
            + "\n"
            + _table(shown, "measure old new note")
        )


def _loops(options: Namespace, numbers: set[int]) -> Iterator[str]:
    from isalab.analysis.diff import Builds

    builds = Builds(options.old, options.new, options.target, options.name)
    for number in sorted(numbers):
        if (loops := builds.hot_loops(number)) is not None and len(loops):
            texts = {side: loops[f"{side}_text"].fillna("").str.slice(0, 58) for side in ("old", "new")}
            yield _table(loops.assign(**texts), "old_start old change new_start new")


def _choosing(parser: ArgumentParser) -> None:
    parser.add_argument("--name", help="a kernel's name, or a part of it")
    parser.add_argument("--target", help="for text that names none, or one of a file's several")


def _trips(text: str) -> tuple[int, int]:
    number, _, count = text.partition("=")
    if not (number.strip().isdecimal() and count.strip().isdecimal()):
        raise ArgumentTypeError(f"write a loop and its count as in 1=8, not {text!r}")
    return int(number), int(count)


def _table(frame: pd.DataFrame, columns: str) -> str:
    return render(Answer(frame, columns), "table")
