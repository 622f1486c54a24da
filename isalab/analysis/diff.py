"""Compares two builds of the same kernels."""

from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache, partial
from itertools import zip_longest
from typing import Any

import pandas as pd

from isalab.analysis.lint import findings_of
from isalab.analysis.pairing import Pair, pair_kernels
from isalab.analysis.profile import KernelProfile, profile_kernel
from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame, frame_rows
from isalab.kernels.loading import Source
from isalab.kernels.tables import kernels_of, matching
from isalab.machine_code.bundled import isa_targets

_RESOURCES = (
    *("waves_per_simd", "vgprs", "agprs", "sgprs", "vgpr_spills", "sgpr_spills"),
    *("scratch_bytes", "lds_bytes", "instructions"),
)
_LOOP = (
    *("cycles", "simd_cycles", "tflops", "matrix_instructions", "matrix_cycles", "valu_slots"),
    *("bytes_loaded", "lds_bytes_loaded"),
)
# 1 where more is worse, and -1 where less is. The other measures only describe.
_DIRECTIONS = dict.fromkeys((*_RESOURCES[1:-1], "errors", "warnings", "cycles", "simd_cycles"), 1)
_DIRECTIONS |= {"waves_per_simd": -1, "tflops": -1}
_COLUMNS = {
    **dict.fromkeys(("kernel", "measure"), "string"),
    **dict.fromkeys(("old", "new"), "Float64"),
    **dict.fromkeys(("worse", "changed"), "boolean"),
    **dict.fromkeys(("note", "target"), "string"),
    "pair": "Int64",
    **dict.fromkeys(("old_file", "new_file"), "string"),
}
_LOOP_COLUMNS = {"change": "string"} | {
    f"{side}_{name}": dtype
    for side in ("old", "new")
    for name, dtype in (("start", "Float64"), ("stall", "Float64"), ("text", "string"))
}
_MOST_ALIGNED = 4000


def diff_kernels(
    old: Source,
    new: Source,
    target: TargetLike | None = None,
    *,
    name: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    r"""Compares two builds of the same kernels, and marks what got worse.

    Kernels are matched by name. Two lone kernels are compared whatever their names.

    Args:
        old, new: Each a file, a folder such as a Triton cache, a row of `read_kernels` or assembly text.
        target: The target of text that names none. It also keeps only that target's kernels.
        name: A kernel's name, or a part of it.
        progress: Whether a long comparison shows a progress bar.

    Returns:
        A row per `kernel` and `measure`, with `old`, `new`, `changed`, `worse` and a `note`. The measures
        are the resources, the lint's errors and warnings, the hot loop's figures and the instruction mix.

    Example:
        >>> changes = isalab.diff_kernels("v_mov_b32 v1, 0\n", "v_mov_b32 v200, 0\n", "gfx942")
        >>> changes.query("worse")[["measure", "old", "new"]]
                  measure  old    new
        0  waves_per_simd  8.0    2.0
        1           vgprs  2.0  201.0
    """
    return Builds(old, new, target, name, progress).frame()


class Builds:
    def __init__(
        self,
        old: Source,
        new: Source,
        target: TargetLike | None = None,
        name: str | None = None,
        progress: bool = False,
    ) -> None:
        self._progress = progress
        # A view shows a pair's loops right after its measures.
        self._profile = lru_cache(maxsize=8)(self._new_profile)
        read = [kernels_of(source, target, progress) for source in (old, new)]
        self.errors = read[0].attrs.get("errors", {}) | read[1].attrs.get("errors", {})
        self.old, self.new = (matching(kernels, name, target) for kernels in read)
        self.pairs = pair_kernels(self.old, self.new)
        if all(None in (pair.old, pair.new) for pair in self.pairs):
            raise IsalabError(
                f"The builds have no kernel's name in common: the old has {self.old['name'].iloc[0][:60]!r} "
                f"and the new has {self.new['name'].iloc[0][:60]!r}. Give one kernel of each."
            )

    def kernels(self, pair: Pair) -> "list[pd.Series[Any] | None]":
        sides = ((self.old, pair.old), (self.new, pair.new))
        return [None if number is None else kernels.iloc[number] for kernels, number in sides]

    def frame(self) -> pd.DataFrame:
        from tqdm.auto import tqdm

        pairs = tqdm(
            self.pairs,
            unit="kernel",
            delay=2,
            leave=False,
            disable=not self._progress or len(self.pairs) < 20,
        )
        frame = build_frame(
            (row for number, pair in enumerate(pairs) for row in self._rows(number, pair)), _COLUMNS
        )
        frame.attrs["errors"] = self.errors
        return frame

    def profiles(self, number: int) -> list[KernelProfile] | None:
        """Of a pair, if both of its kernels are there and have instruction tables."""
        pair = self.pairs[number]
        kernels = [kernel for kernel in self.kernels(pair) if kernel is not None]
        if len(kernels) < 2 or any(kernel["base_target"] not in isa_targets() for kernel in kernels):
            return None
        return [self._profile(0, pair.old), self._profile(1, pair.new)]

    def hot_loops(self, number: int) -> pd.DataFrame | None:
        return side_by_side(*profiles) if (profiles := self.profiles(number)) else None

    def _new_profile(self, side: int, number: int) -> KernelProfile:
        return profile_kernel((self.old, self.new)[side].iloc[number])

    def _rows(self, number: int, pair: Pair) -> Iterator[Row]:
        old, new = self.kernels(pair)
        named = new if new is not None else old
        assert named is not None
        files = {f"{side}_file": row["file"] for side, row in (("old", old), ("new", new)) if row is not None}
        common = {"kernel": named["name"], "target": named["target"], "pair": number} | files
        if old is None or new is None or pair.note:
            there = {"old": int(old is not None), "new": int(new is not None)}
            yield common | there | {"measure": "present", "worse": False, "changed": True, "note": pair.note}
        if old is None or new is None:
            return
        before = _measures(old, partial(self._profile, 0, pair.old))
        is_same = old.drop("file").equals(new.drop("file"))
        after = before if is_same else _measures(new, partial(self._profile, 1, pair.new))
        for measure in dict.fromkeys((*_RESOURCES, "errors", "warnings", *_LOOP, *before, *after)):
            if measure not in ("operations", "bound", "device", "why_not"):
                yield common | _compared(measure, before, after)


def side_by_side(old: KernelProfile, new: KernelProfile) -> pd.DataFrame:
    """The two timelines, aligned by mnemonic. `change` is "-", "+", "~" for other operands, or empty."""
    sides = [frame_rows(profile.timeline) for profile in (old, new)]
    names = [profile.listing["mnemonic"][profile.timeline["row"]].tolist() for profile in (old, new)]
    # Past this length an exact alignment takes minutes, so frequent mnemonics anchor nothing.
    matcher = SequenceMatcher(None, names[0], names[1], autojunk=max(map(len, names)) > _MOST_ALIGNED)
    rows = []
    for kind, start, end, other_start, other_end in matcher.get_opcodes():
        left, right = sides[0][start:end], sides[1][other_start:other_end]
        pairs = (
            zip_longest(left, right) if kind == "equal" else [*zip_longest(left, ()), *zip_longest((), right)]
        )
        for first, second in pairs:
            row = {
                f"{side}_{name}": own[name]
                for side, own in (("old", first), ("new", second))
                for name in ("start", "stall", "text")
                if own
            }
            change = "-" if not second else "+" if not first else "~" * (first["text"] != second["text"])
            rows.append(row | {"change": change})
    return build_frame(rows, _LOOP_COLUMNS)


def _measures(kernel: "pd.Series[Any]", profiled: Callable[[], KernelProfile]) -> Row:
    found: Row = {name: None if pd.isna(kernel[name]) else kernel[name] for name in _RESOURCES}
    try:
        profile = profiled()
    except IsalabError as error:
        return found | {"why_not": str(error)}
    try:
        severities = Counter(finding.severity for finding in findings_of(profile.program, advice=False))
        found |= {"errors": severities["error"], "warnings": severities["warning"]}
    except IsalabError as error:
        found["why_not"] = str(error)
    if profile.loop is not None:
        loop = frame_rows(profile.loops)[profile.loop]
        found |= {name: loop[name] for name in (*_LOOP, "operations", "bound")} | {"device": profile.device}
    else:
        found.setdefault("why_not", "It has no loop." if profile.loops.empty else profile.summary)
    return found | {f"mix_{str(group).lower()}": count for group, count in profile.mix["count"].items()}


def _compared(measure: str, before: Row, after: Row) -> Row:
    is_mix = measure.startswith("mix_")
    old, new = (
        side.get(measure, 0 if is_mix and any(key.startswith("mix_") for key in side) else None)
        for side in (before, after)
    )
    row: Row = {"measure": measure, "old": old, "new": new}
    if old is None or new is None:
        note = None if measure in _RESOURCES else (before if old is None else after).get("why_not")
        return row | {"changed": old != new, "note": note}
    if measure == "tflops" and before["device"] != after["device"]:
        return row | {
            "worse": False,
            "changed": True,
            "note": f"On {before['device']}, then on {after['device']}.",
        }
    notes, scale = [], 1
    if measure in ("cycles", "simd_cycles"):
        if before["bound"] != after["bound"]:
            notes.append(f"The bound moves from {before['bound']} to {after['bound']}.")
        # An unrolled loop takes longer for a trip, and does more in it.
        if before["operations"] and after["operations"] and before["operations"] != after["operations"]:
            scale = after["operations"] / before["operations"]
            notes.append(f"A trip does {scale:.3g} times the work, and is judged by that.")
    growth = round(new / scale - old, 6) * _DIRECTIONS.get(measure, 0)
    return row | {"worse": bool(growth > 0), "changed": bool(old != new), "note": " ".join(notes) or None}
