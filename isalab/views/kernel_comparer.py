"""The view of two builds."""

import ipywidgets
import traitlets

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError, choice
from isalab.markup import render
from isalab.sources.paths import PathLike
from isalab.views.base import Shown, View
from isalab.views.controls import Chips
from isalab.views.fields import offer, offer_targets, path_box, typed_path
from isalab.views.kernel_builds import OpenBuilds
from isalab.views.spelling import (
    OptionalName,
    target_name,
)
from isalab.views.upload import Upload

_SIDES = ("old", "new")
_MEASURES = {"changed": "those that changed", "all": "all"}


class KernelComparer(View):
    """Compares two builds: what changed in each kernel, and the hot loops side by side.

    `.frame` has one kernel's rows of `isalab.diff_kernels`.

    Args:
        old, new: A file, a folder or a Triton cache for each build. The default is a pair of examples.
        pair: The kernel to show, by the frame's `pair` column. By default it is the one with the most
            measures that got worse.
        measures: `"changed"` or `"all"`.
        target: The target of assembly that names none, or the one to choose of several.

    Example:
        >>> cycles = isalab.views.KernelComparer().frame.set_index("measure").loc["cycles"]
        >>> bool(cycles["new"] < cycles["old"])
        True
    """

    old = traitlets.Unicode().tag(state=True, file=True)
    new = traitlets.Unicode().tag(state=True, file=True)
    target = OptionalName(target_name)
    pair = traitlets.Any().tag(state=True)
    measures = traitlets.Any().tag(state=True)

    def __init__(
        self,
        old: PathLike | None = None,
        new: PathLike | None = None,
        *,
        pair: int | None = None,
        measures: str = "changed",
        target: TargetLike | None = None,
    ) -> None:
        super().__init__(old=str(old or ""), new=str(new or ""), target=target, pair=pair, measures=measures)
        self._builds: OpenBuilds | None = None
        self._boxes = {
            side: path_box(side.title(), "a file, a folder or a Triton cache (empty: the example)")
            for side in _SIDES
        }
        self._menu = ipywidgets.Dropdown(description="Kernel", layout={"width": "480px"})
        self._on_input(self._menu, lambda number: self._update(pair=number))
        self._targets = ipywidgets.Dropdown(description="Their target", layout={"width": "240px"})
        self._on_input(self._targets, lambda name: self._update(target=name or None, pair=None))
        reload = ipywidgets.Button(description="Read again", layout={"width": "auto"})
        reload.on_click(lambda _: self._open())
        chips = self._linked("measures", Chips("Measures", _MEASURES))
        old_row, new_row = map(self._file_row, _SIDES)
        self._start([*old_row, self._targets], [*new_row, reload], [self._menu, chips])

    def _file_row(self, side: str) -> list[ipywidgets.Widget]:
        self._on_input(self._boxes[side], lambda text: self._open(**{side: typed_path(text)}))
        return [self._boxes[side], Upload(lambda file: self._open(**{side: str(file)}), self._fail)]

    def _open(self, **paths: str) -> None:
        self._builds = None
        self._update(pair=None, **paths)

    def _show(self) -> Shown:
        for side, box in self._boxes.items():
            box.value = getattr(self, side)
        offer_targets(self._targets, "as the files say", self.target)
        if not self._builds or self._builds.source != (self.old, self.new, self.target):
            self._builds = None
            offer(self._menu, [], None)
            if bool(self.old) != bool(self.new):
                raise IsalabError(f"Now give the {'new' if self.old else 'old'} build.")
            self._builds = OpenBuilds(self.old, self.new, self.target)
        builds, kernels = self._builds, self._builds.kernels
        offer(self._menu, builds.labels, number := builds.labels[0][1] if self.pair is None else self.pair)
        if type(number) is not int or number not in kernels.index:
            raise IsalabError(f"There is no kernel {number!r}: the last is {len(kernels) - 1}.")
        is_all = choice("choice of measures", self.measures, _MEASURES) == "all"
        query = f"pair == {number}" if is_all else f"pair == {number} and changed"
        frame = builds.frame.query(query).sort_values("worse", ascending=False, kind="stable")
        code = f"{builds.code}.query({query!r}).sort_values('worse', ascending=False, kind='stable')"
        values = {"kernels": kernels, "own": kernels.loc[number], "errors": builds.errors}
        body = render("kernel_comparer", frame=frame, hot_loops=builds.hot_loops(number), **values)
        return Shown(frame, code, body)
