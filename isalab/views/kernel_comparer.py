"""The view of two builds."""

import warnings

import ipywidgets
import pandas as pd
import traitlets

from isalab.analysis.diff import Builds, side_by_side
from isalab.errors import IsalabError, IsalabWarning
from isalab.kernels.tables import example_kernel
from isalab.markup import render
from isalab.sources.paths import PathLike
from isalab.views.base import Shown, View
from isalab.views.controls import Chips
from isalab.views.fields import offer
from isalab.views.kernel_files import drawing, path_box, typed_path
from isalab.views.upload import Upload

_EXAMPLES = {"old": "gemm_fp8.s", "new": "gemm_fp8_prefetch.s"}


class KernelComparer(View):
    """Compares two builds: what changed in each kernel, and the hot loops side by side.

    `.frame` has one kernel's rows of `isalab.diff_kernels`.

    Args:
        old, new: A file, a folder or a Triton cache for each build. The default is a pair of examples.
        pair: The kernel to show, by the frame's `pair` column. By default it is the one with the most
            measures that got worse.
        measures: `"changed"` or `"all"`.

    Example:
        >>> cycles = isalab.views.KernelComparer().frame.set_index("measure").loc["cycles"]
        >>> bool(cycles["new"] < cycles["old"])
        True
    """

    old = traitlets.Unicode().tag(state=True, file=True)
    new = traitlets.Unicode().tag(state=True, file=True)
    pair = traitlets.Any().tag(state=True)
    measures = traitlets.Any().tag(state=True)

    def __init__(
        self,
        old: PathLike | None = None,
        new: PathLike | None = None,
        *,
        pair: int | None = None,
        measures: str = "changed",
    ) -> None:
        super().__init__(old=str(old or ""), new=str(new or ""), pair=pair, measures=measures)
        self._read: tuple[tuple[str, str], Builds, pd.DataFrame] | None = None
        self._boxes = {
            side: path_box(side.title(), "a file, a folder or a Triton cache (empty: the example)")
            for side in _EXAMPLES
        }
        self._menu = ipywidgets.Dropdown(description="Kernel", layout={"width": "480px"})
        self._on_input(self._menu, lambda number: self._update(pair=number))
        reload = ipywidgets.Button(description="Read again", layout={"width": "auto"})
        reload.on_click(lambda _: self._open())
        chips = self._linked("measures", Chips("Measures", {"changed": "those that changed", "all": "all"}))
        self._start(*map(self._file_row, _EXAMPLES), [self._menu, chips, reload])

    def _file_row(self, side: str) -> list[ipywidgets.Widget]:
        self._on_input(self._boxes[side], lambda text: self._open(**{side: typed_path(text)}))
        return [self._boxes[side], Upload(lambda file: self._open(**{side: str(file)}), self._fail)]

    def _open(self, **paths: str) -> None:
        self._read = None
        self._update(pair=None, **paths)

    def _show(self) -> Shown:
        paths = {side: getattr(self, side) for side in _EXAMPLES}
        for side, path in paths.items():
            self._boxes[side].value = path
        if not self._read or self._read[0] != (self.old, self.new):
            self._read = None
            offer(self._menu, [], None)
            if bool(self.old) != bool(self.new):
                raise IsalabError(f"Now give the {'new' if self.old else 'old'} build.")
            with warnings.catch_warnings(action="ignore", category=IsalabWarning):  # Shown inline.
                old, new = (
                    path or example_kernel().with_name(_EXAMPLES[side]) for side, path in paths.items()
                )
                builds = Builds(old, new)
                self._read = (self.old, self.new), builds, builds.frame()
        _, builds, everything = self._read
        kernels = everything.groupby("pair").agg(
            {"kernel": "first", "target": "first", "worse": "sum", "changed": "sum"}
        )
        kernels = kernels.sort_values(["worse", "changed"], ascending=False, kind="stable")
        labels = [
            (
                f"{'worse' if row.worse else 'changed' if row.changed else 'same'} · "
                f"{row.target} · {str(row.kernel)[:100]}",
                int(number),
            )
            for number, row in zip(kernels.index, kernels.itertuples(), strict=True)
        ]
        offer(self._menu, labels, number := labels[0][1] if self.pair is None else self.pair)
        if type(number) is not int or number not in kernels.index:
            raise IsalabError(f"There is no kernel {number!r}: the last is {len(kernels) - 1}.")
        query = f"pair == {number}" + " and changed" * (self.measures != "all")
        frame = everything.query(query).sort_values("worse", ascending=False, kind="stable")
        sources = (
            repr(path) if path else f"isalab.example_kernel().with_name({_EXAMPLES[side]!r})"
            for side, path in paths.items()
        )
        code = f"isalab.diff_kernels({', '.join(sources)}).query({query!r})"
        code += ".sort_values('worse', ascending=False, kind='stable')"
        profiles = builds.profiles(number)
        loops = side_by_side(*profiles) if profiles else None
        values = {"kernels": kernels, "own": kernels.loc[number], "errors": list(builds.errors.values())}
        return Shown(
            frame,
            code,
            render("kernel_comparer", frame=frame, profiles=profiles, loops=loops, drawing=drawing, **values),
        )
