"""Two builds that a view has open, with what has been worked out about their kernels."""

import warnings
from functools import lru_cache

from markupsafe import Markup

from isalab.analysis.diff import Builds, side_by_side
from isalab.errors import IsalabWarning
from isalab.frames import frame_rows
from isalab.kernels.tables import example_kernel
from isalab.markup import render
from isalab.views.listings import coloured
from isalab.views.python_line import Code, call
from isalab.views.svg_charts import timeline_picture

_EXAMPLES = ("gemm_fp8.s", "gemm_fp8_prefetch.s")


class OpenBuilds:
    """With empty paths it opens the examples. `kernels` has a row for each pair, the worst first."""

    def __init__(self, old: str, new: str, target: str | None) -> None:
        self.source = old, new, target
        sides = list(zip((old, new), _EXAMPLES, strict=True))
        with warnings.catch_warnings(action="ignore", category=IsalabWarning):  # Shown inline.
            before, after = (path or example_kernel().with_name(example) for path, example in sides)
            self._builds = Builds(before, after, target)
            self.frame = self._builds.frame()
        self.errors = list(self._builds.errors.values())
        sources = (path or Code(f"isalab.example_kernel().with_name({name!r})") for path, name in sides)
        self.code = call("diff_kernels", *sources, target=target)
        totals = {"kernel": "first", "target": "first", "worse": "sum", "changed": "sum"}
        kernels = self.frame.groupby("pair").agg(totals)
        self.kernels = kernels.sort_values(["worse", "changed"], ascending=False, kind="stable")
        self.labels = []
        for row in frame_rows(self.kernels.reset_index()):
            verdict = "worse" if row["worse"] else "changed" if row["changed"] else "same"
            self.labels.append((f"{verdict} · {row['target']} · {row['kernel'][:100]}", row["pair"]))
        self.hot_loops = lru_cache(maxsize=4)(self._hot_loops)

    def _hot_loops(self, number: int) -> Markup:
        profiles = self._builds.profiles(number)
        if not profiles or (loops := side_by_side(*profiles)).empty:
            return Markup()
        longest = max(profile.timeline.attrs.get("cycles", 0) for profile in profiles)
        places = {
            (side, text): (profile.program, row)
            for side, profile in zip(("old", "new"), profiles, strict=True)
            for text, row in zip(profile.timeline["text"], profile.timeline["row"].tolist(), strict=True)
        }
        return render(
            "hot_loops",
            profiles=profiles,
            drawings=[timeline_picture(profile.timeline, longest) for profile in profiles],
            loops=loops,
            code=lambda side, text: coloured(*places[side, text]),
        )
