"""The kernel viewer."""

import ipywidgets
import pandas as pd
import traitlets
from markupsafe import Markup

from isalab.analysis.findings import Finding
from isalab.analysis.profile import KernelProfile
from isalab.catalog.devices import devices_of
from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError, choice
from isalab.frames import frame_rows
from isalab.kernels.tables import matching
from isalab.machine_code.bundled import isa_targets
from isalab.markup import block, macros, render
from isalab.sources.paths import PathLike
from isalab.throughput.occupancy import LIMITS
from isalab.views.base import Shown, State, View
from isalab.views.controls import Chips, reveal
from isalab.views.fields import number_field, offer, offer_targets, path_box, typed_path
from isalab.views.kernel_files import KernelFile
from isalab.views.listings import coloured
from isalab.views.spelling import (
    OptionalName,
    target_name,
)
from isalab.views.svg_charts import timeline_picture
from isalab.views.upload import Upload

_PAGE_ROWS = 400
_MOST_LOOPS = 100
# A label, and the query that picks those rows of the listing.
_ROWS = {
    "all": ("All", None),
    "loops": ("In loops", "loop.notna()"),
    "timeline": ("In the timeline", "start.notna()"),
    "matrix": ("Matrix", "group == 'MATRIX'"),
    "findings": ("With findings", "mnemonic in {mnemonics} or index in {rows}"),
}
# What belongs to one kernel, and goes back to these when another is opened.
_FRESH: State = {"page": 1, "loop": None, "device": None, "waves": None}
_RESET_BY = {"target": _FRESH | {"kernel": 0}, "kernel": _FRESH, "loop": {"page": 1}, "to": {"page": 1}}


class KernelViewer(View):
    """Shows one kernel: why its loop is slow, its faults, what breaks in a port, and its listing.

    `.frame` is the listing. `.profile` is the result of `isalab.profile_kernel`, and `.findings` is that of
    `isalab.check_port`.

    Args:
        path: A code object, a library, an assembly file or a folder. The default is an example.
        kernel: A row number of `isalab.read_kernels`, or a kernel's name or a part of it.
        to: The target of the port check. With None there is no check.
        rows: The rows of the listing: `"all"`, `"loops"`, `"timeline"`, `"matrix"` or `"findings"`.
        page: The page of a long listing, from 1.
        loop, device, waves, memory_latency: What the timeline assumes, as for `isalab.profile_kernel`.
        whole_file: Checks the port of every kernel, even in a large file.
        target: The target of assembly that names none.

    Example:
        >>> view = isalab.views.KernelViewer(isalab.example_kernel(), to="MI355X", rows="matrix")
        >>> view.frame["mnemonic"].iloc[0], view.findings["finding"].iloc[0]
        ('v_mfma_f32_16x16x32_fp8_fp8', 'FP8 flavour')
    """

    path = traitlets.Unicode().tag(state=True, file=True)
    target = OptionalName(target_name)
    kernel = traitlets.Any().tag(state=True)
    to = OptionalName(target_name)
    rows = traitlets.Any().tag(state=True)
    page = traitlets.Any().tag(state=True)
    loop = traitlets.Any().tag(state=True)
    device = traitlets.Any().tag(state=True)
    waves = traitlets.Any().tag(state=True)
    memory_latency = traitlets.Any().tag(state=True)
    whole_file = traitlets.Any().tag(state=True)

    def __init__(
        self,
        path: PathLike | None = None,
        kernel: int | str = 0,
        to: TargetLike | None = "gfx950",
        rows: str = "loops",
        page: int = 1,
        *,
        loop: int | None = None,
        device: str | None = None,
        waves: int | None = None,
        memory_latency: int = 500,
        whole_file: bool = False,
        target: TargetLike | None = None,
    ) -> None:
        assumed = {"loop": loop, "device": device, "waves": waves, "memory_latency": memory_latency}
        chosen = {"kernel": kernel, "to": to, "rows": rows, "page": page, "whole_file": whole_file}
        super().__init__(path="" if path is None else str(path), target=target, **chosen, **assumed)
        self.profile: KernelProfile | None = None
        self.findings: pd.DataFrame | None = None
        self._file: KernelFile | None = None
        self._parts = [ipywidgets.HTML(), ipywidgets.HTML()]
        self._whole = Markup()
        self._box = path_box("Path", "a code object, library, .s file or folder (empty: the example)")
        widths = {
            "target": 270,
            "kernel": 480,
            "to": 190,
            "loop": 210,
            "device": 260,
            "waves": 280,
            "page": 190,
        }
        labels = {
            "target": "Target, if it names none",
            "to": "Port to",
            "page": "Rows",
            "waves": "Waves per SIMD",
        }
        self._menus = {
            name: ipywidgets.Dropdown(
                description=labels.get(name, name.title()), layout={"width": f"{width}px"}
            )
            for name, width in widths.items()
        }
        for name, menu in self._menus.items():
            self._on_input(menu, lambda value, name=name: self._choose(name, value))  # type: ignore[misc]
        reload = ipywidgets.Button(description="Read again", layout={"width": "auto"})
        reload.on_click(lambda _: self._open(self.path, kernel=self.kernel))
        self._on_input(self._box, lambda text: self._open(typed_path(text)))
        self._chips = Chips("Listing", {name: label for name, (label, _) in _ROWS.items()})
        self._on_input(self._chips, lambda name: self._update(rows=name, page=1))
        self._scope = self._linked(
            "whole_file", Chips("Check the port of", {False: "this kernel", True: "every kernel"})
        )
        self._timing = [self._menus[name] for name in ("loop", "device", "waves")]
        self._timing.append(number_field(self, "memory_latency", "Memory latency", 5))
        self._start(
            [
                self._box,
                Upload(lambda file: self._open(str(file)), self._fail),
                self._menus["target"],
                reload,
            ],
            [self._menus["kernel"], self._menus["to"], self._scope],
            self._timing,
            [self._chips, self._menus["page"]],
        )
        # Each row of controls stands above the part that it changes.
        styles, file, kernel_row, timing, listing, *rest = self.children
        self.children = [styles, file, kernel_row, self._parts[0], timing, self._parts[1], listing, *rest]

    def _choose(self, name: str, value: object) -> None:
        self._update(**_RESET_BY.get(name, {}) | {name: None if value == "" else value})

    def _open(self, path: str, kernel: int | str = 0) -> None:
        self._file = None
        self._update(path=path, kernel=kernel, **_FRESH)

    def _show(self) -> Shown:
        self._box.value, self._chips.value = self.path, self.rows
        offer_targets(self._menus["target"], "none", self.target)
        offer_targets(self._menus["to"], "no port check", self.to)
        reveal(False, self._scope, self._chips, self._menus["page"], *self._timing)
        if not self._file or self._file.source != (self.path, self.target):
            self._file = None
            offer(self._menus["kernel"], [], None)
            self._file = KernelFile(self.path, self.target)
        file = self._file
        offer(self._menus["kernel"], file.labels, None if isinstance(self.kernel, str) else self.kernel)
        number = self._number(file.kernels)
        offer(self._menus["kernel"], file.labels, number)
        row, source = file.kernels.iloc[number], f"{file.code}.iloc[{number}]"
        has_others = bool(self.to) and len(file.kernels) > 1
        reveal(has_others and not file.is_quick(), self._scope)
        self.findings = file.port(number, self.to) if self.to else None
        others = file.file_port(self.to) if has_others and (self.whole_file or file.is_quick()) else None
        values: State = {
            "kernel": row,
            "findings": self.findings,
            "others": others,
            "count": len(file.kernels),
        }
        if row["base_target"] in isa_targets():
            assumed = self._assumed(file.profile(number))
            self.profile, lint = file.profile(number, **assumed), file.lint(number)
            keywords = "".join(f", {name}={value!r}" for name, value in assumed.items())
            profiled = f"isalab.profile_kernel({source}{keywords})"
            shown = self._listing(self.profile, [] if isinstance(lint, str) else lint, f"{profiled}.listing")
        else:
            self.profile, lint, profiled = None, [], ""
            shown = Shown(file.kernels.iloc[[number]], f"{file.code}.iloc[[{number}]]", Markup())
        values |= {"profile": self.profile, "lint": lint, "source": source, "profiled": profiled}
        errors = list(file.kernels.attrs["errors"].values())
        parts = [
            render("kernel_verdict", errors=errors, limits=LIMITS, **values),
            render("kernel_viewer", picture=timeline_picture, **values),
        ]
        for widget, part in zip(self._parts, parts, strict=True):
            widget.value = block(part)
        self._whole = (
            Markup().join(parts) + (macros("ui").heading("Listing") if self.profile else "") + shown.body
        )
        return shown

    def _number(self, kernels: pd.DataFrame) -> int:
        if isinstance(self.kernel, str):
            return int(matching(kernels, self.kernel).index[0])
        if self.kernel not in range(len(kernels)):
            raise IsalabError(f"There is no kernel {self.kernel!r}: the last is {len(kernels) - 1}.")
        return int(self.kernel)

    def _assumed(self, plain: KernelProfile) -> State:
        """Fills the controls of the timeline, and gives the arguments that differ from the defaults."""
        timed = plain.loops.dropna(subset="cycles").nlargest(_MOST_LOOPS, "cycles").sort_index().reset_index()
        loops = [
            (f"{row['loop']}: rows {row['first']}–{row['last']}", row["loop"]) for row in frame_rows(timed)
        ]
        devices = [(device.name, device.name) for device in devices_of(plain.program.target)]
        occupancy = plain.kernel["waves_per_simd"]
        options = {
            "loop": [("none" if plain.loop is None else f"the hottest ({plain.loop})", ""), *loops],
            "device": [(f"the fastest ({plain.device})" if plain.device else "none known", ""), *devices],
            "waves": [
                ("1" if pd.isna(occupancy) else f"as many as fit ({occupancy})", ""),
                *((str(n), n) for n in range(1, 17)),
            ],
        }
        for name, offered in options.items():
            offer(self._menus[name], offered, "" if getattr(self, name) is None else getattr(self, name))
        reveal(True, *self._timing)
        given = {name: getattr(self, name) for name in (*options, "memory_latency")}
        for name, value in given.items():
            if isinstance(value, list | dict):
                raise IsalabError(f"The {name.replace('_', ' ')} cannot be {value!r}.")
        return {
            name: value
            for name, value in given.items()
            if value is not None and (name, value) != ("memory_latency", 500)
        }

    def _listing(self, profile: KernelProfile, lint: list[Finding], source: str) -> Shown:
        listing = profile.listing
        flags = {} if self.findings is None else _flags(self.findings, listing)
        faults: dict[int, list[Finding]] = {}
        for finding in lint:
            faults.setdefault(finding.index, []).append(finding)
        reveal(True, self._chips)
        rows = choice("choice of rows", self.rows, _ROWS)
        if (query := _ROWS[rows][1]) and not (rows == "loops" and profile.loops.empty):
            grave = sorted({finding.index for finding in lint if finding.severity != "advice"})
            query = query.format(mnemonics=sorted(flags), rows=grave).removesuffix(" or index in []")
            listing, source = listing.query(query), f"{source}.query({query!r})"
        pages = [listing.index[start : start + _PAGE_ROWS] for start in range(0, len(listing), _PAGE_ROWS)]
        page = self.page if self.page in range(1, len(pages) + 1) else 1
        offer(self._menus["page"], [(f"{own[0]}–{own[-1]}", at) for at, own in enumerate(pages, 1)], page)
        reveal(len(pages) > 1, self._menus["page"])
        shown = listing.iloc[(int(page) - 1) * _PAGE_ROWS : int(page) * _PAGE_ROWS]
        return Shown(listing, source, macros("kernel_parts").listing(shown, profile, flags, faults, coloured))

    def _fail(self, error: IsalabError) -> None:
        self.profile = self.findings = None
        for widget in self._parts:
            widget.value = ""
        super()._fail(error)

    def _static_body(self) -> Markup:
        return self._shown.body if self.error else self._whole


def _flags(findings: pd.DataFrame, listing: pd.DataFrame) -> dict[str, str]:
    """A finding is about a mnemonic, and may hold for only some of its uses."""
    uses = listing["mnemonic"].value_counts().to_dict()
    kinds: dict[str, list[str]] = {}
    for row in frame_rows(findings.dropna(subset="mnemonic")):
        is_partial = row["count"] < uses.get(row["mnemonic"], 0)
        kinds.setdefault(row["mnemonic"], []).append(row["finding"] + " in some uses" * is_partial)
    return {mnemonic: ", ".join(found) for mnemonic, found in kinds.items()}
