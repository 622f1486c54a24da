"""Compares the timeline's issue intervals with the instruction traces in tinygrad's extra/sqtt/examples.

python -m tools.benchmarks.timeline_traces CHECKOUT_OF_TINYGRAD
"""

import importlib
import pickle
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

import isalab
from isalab.analysis.schedule import LOAD, LoneWave
from isalab.analysis.steps import pipeline_of, step_of
from isalab.analysis.timeline import taken
from isalab.frames import Row
from tools.commands import parser_for


class _Record:
    """Stands in for every class of a pickle, so that loading one runs none of its code."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __call__(self, *_: object) -> "_Record":
        return _Record()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type(name, (_Record,), {})


def intervals(path: Path) -> Iterator[Row]:
    """For each traced wave, the cycles from each instruction to the next: measured, and predicted."""
    map_instructions = importlib.import_module("tinygrad.renderer.amd.sqtt").map_insts
    decode = importlib.import_module("tinygrad.viz.serve").amd_decode
    target = path.parent.name
    with path.open("rb") as file:
        events: list[Any] = _Unpickler(file).load()
    libraries = {event.tag: event.lib for event in events if type(event).__name__ == "ProfileProgramEvent"}
    for event in events:
        if type(event).__name__ != "ProfileSQTTEvent" or not event.itrace or event.kern not in libraries:
            continue
        code = decode(libraries[event.kern], target)
        waves: dict[int, list[tuple[int, int]]] = {}
        for packet, found in map_instructions(event.blob, libraries[event.kern], target):
            if found:
                waves.setdefault(found.wave, []).append((packet._time, found.pc))
        for trace in waves.values():
            trace = trace[:-1]  # The last is the wave's end, and no issue.
            instructions = [isalab.instruction(code[pc].to_bytes(), target) for _, pc in trace]
            steps = [step for instruction in instructions if (step := step_of(instruction))]
            for place, ((_, pc), (_, following)) in enumerate(pairwise(trace)):
                if instructions[place].displacement is not None and not 0 < following - pc <= 12:
                    steps[place] = taken(steps[place], pipeline_of(target))
            wave = LoneWave(pipeline_of(target))
            wave.run(steps)
            for place in range(1, len(trace)):
                issue, cause = wave.issues[place], wave.issues[place].cause
                yield {
                    "target": target,
                    "example": path.stem.split("_")[1],
                    "waves": len(waves),
                    "measured": trace[place][0] - trace[place - 1][0],
                    "predicted": issue.start - wave.issues[place - 1].start,
                    "waits_for": instructions[cause].group if issue.reason == LOAD else None,
                }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout
    sys.path.insert(0, str(checkout))
    paths = sorted((checkout / "extra/sqtt/examples").glob("*/*.pkl"))
    frame = pd.DataFrame(row for path in paths for row in intervals(path))
    print(
        "No instruction is decoded for:", sorted({path.parent.name for path in paths} - set(frame["target"]))
    )
    error = (frame["measured"] - frame["predicted"]).abs()
    frame = frame.assign(exact=error == 0, within_2=error <= 2)
    figures = {"intervals": ("exact", "size"), "exact": ("exact", "mean"), "within_2": ("within_2", "mean")}
    figures |= {name: (name, "sum") for name in ("measured", "predicted")}
    is_memory = frame["waits_for"].isin(["VMEM", "SMEM"])
    others = frame[~is_memory]
    for keys in (["target", "example", "waves"], ["target"]):
        print(others.groupby(keys).agg(**figures).round(2).to_string())
    print("Waits for memory, as medians:")
    print(frame[is_memory].groupby(["target", "waits_for"])[["measured", "predicted"]].median())


if __name__ == "__main__":
    main()
