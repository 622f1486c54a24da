"""The GEMM explorer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
import traitlets

from isalab.catalog.devices import devices_of
from isalab.catalog.dtypes import INPUT_DTYPES
from isalab.catalog.lookup import one_or_many
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError, choice
from isalab.plots.geometry.gemm import sweep, sweep_sizes
from isalab.sources.paths import PathLike
from isalab.throughput.gemm.calibration import could_be_of, gemm_timings
from isalab.throughput.gemm.devices import GemmDevice, gemm_device, input_dtype
from isalab.throughput.gemm.estimates import estimate_gemm
from isalab.throughput.gemm.model_configs import example_models
from isalab.throughput.gemm.setups import find_setup
from isalab.throughput.gemm.transformer import model_gemms
from isalab.throughput.sizes import whole_number
from isalab.views.base import Shown, View
from isalab.views.controls import Chips, Picker, reveal
from isalab.views.fields import number_field
from isalab.views.gemm_bodies import gemm_body, model_body
from isalab.views.gemm_models import OWN_MODEL, chosen_config, sizes_text, token_counts
from isalab.views.python_line import Code, call
from isalab.views.spelling import (
    Name,
    OptionalName,
    canonical,
    device_name,
)
from isalab.views.upload import Upload

_SIZES = {"m": "M", "n": "N", "k": "K", "batch": "Batch"}
_TILES = {None: "best", "64x64": "64×64", "128x128": "128×128", "256x256": "256×256"}
_MOST_DEVICES = 5


class GemmExplorer(View):
    """Estimates one GEMM, or those of a whole model, on several devices, and shows where the time goes.

    `.frame` is that of `isalab.estimate_gemm`. With a model, it is that of `isalab.model_gemms`.

    Args:
        devices: One to five devices, as names or results of `isalab.custom_device`.
        m, n, k, batch: The sizes.
        dtype: The type of A and B.
        block_scaled: Whether A and B have block scales.
        tile: A workgroup's tile, such as `"128x128"`. The default is the fastest.
        along: The size that the sweep varies: `"m"`, `"n"` or `"k"`.
        log: Gives the sweep a logarithmic axis.
        timings: A file or a frame of measurements, to draw in place of the bundled ones.
        model: An example model, such as `"DeepSeek-V3"`, to show in place of one GEMM.
        config: Your own model: the path of its config.json, or a dict.
        config_text: The text of a config.json. It applies when `model` is `"your config.json"`.
        tokens: The tokens in one pass through the model.
        tensor_parallel: The number of GPUs that share the model.

    Example:
        >>> view = isalab.views.GemmExplorer(["MI300X", "MI355X"], 16, 8192, 8192, "bf16")
        >>> view.frame["bound"].tolist()
        ['memory', 'memory']
    """

    devices = traitlets.Any().tag(state=True)
    m = traitlets.Any().tag(state=True)
    n = traitlets.Any().tag(state=True)
    k = traitlets.Any().tag(state=True)
    dtype = Name(input_dtype)
    batch = traitlets.Any().tag(state=True)
    block_scaled = traitlets.Any().tag(state=True)
    tile = traitlets.Any().tag(state=True)
    along = traitlets.Any().tag(state=True)
    log = traitlets.Bool().tag(state=True)
    model = OptionalName(lambda name: choice("model", name, (*example_models(), OWN_MODEL)))
    config_text = traitlets.Unicode().tag(state=True)
    tokens = traitlets.Any().tag(state=True)
    tensor_parallel = traitlets.Any().tag(state=True)

    def __init__(
        self,
        devices: Iterable[str | GemmDevice] | GemmDevice = ("MI355X", "H100 SXM"),
        m: int = 2304,
        n: int = 8192,
        k: int = 8192,
        dtype: object = "bf16",
        batch: int = 1,
        block_scaled: bool = False,
        *,
        tile: str | Iterable[int] | None = None,
        along: str = "m",
        log: bool = False,
        timings: PathLike | pd.DataFrame | None = None,
        model: str | None = None,
        config: PathLike | Mapping[str, Any] | None = None,
        config_text: str = "",
        tokens: int = 256,
        tensor_parallel: int = 1,
    ) -> None:
        if config is not None:
            model, config_text = OWN_MODEL, sizes_text(config)
        self._own_devices: dict[str, GemmDevice] = {}
        self._timings_source = timings
        choices = {"dtype": dtype, "block_scaled": block_scaled, "tile": tile, "along": along, "log": log}
        choices |= {
            "model": model,
            "config_text": config_text,
            "tokens": tokens,
            "tensor_parallel": tensor_parallel,
        }
        super().__init__(m=m, n=n, k=k, batch=batch, **choices)
        self.devices = devices
        groups = {"Your own": list(self._own_devices)} | {
            f"{found.vendor} {found.name}": [known.name for known in devices_of(*found.targets)]
            for found in architectures()
        }
        presets = {"Instinct generations": ["MI100", "MI210", "MI300X", "MI355X"]}
        models = {None: "one GEMM"} | {name: name for name in (*example_models(), OWN_MODEL)}
        text = ipywidgets.Textarea(
            description="Config",
            placeholder="Paste a config.json",
            continuous_update=False,
            rows=3,
            layout={"width": "48em", "max_width": "100%"},
        )
        self._own_model = [self._linked("config_text", text), Upload(self._take_config, self._fail)]
        self._whole = _fields(self, {"tokens": "Tokens", "tensor_parallel": "GPUs (tensor parallel)"})
        self._single = [
            _fields(self, _SIZES),
            self._linked("tile", Chips("Tile", _TILES)),
            self._linked("along", Chips("Sweep", {name: _SIZES[name] for name in "mnk"})),
            self._linked("log", Chips("Axis", {False: "linear", True: "log"})),
        ]
        self._start(
            [self._linked("devices", Picker("Devices", groups, presets)), self._single[0], self._whole],
            [self._linked("model", Chips("Work", models)), *self._own_model],
            [
                self._linked("dtype", Chips("Type", {name: name for name in INPUT_DTYPES})),
                self._linked("block_scaled", Chips("Block scales", {False: "no", True: "yes"})),
            ],
            self._single[1:],
        )

    def _take_config(self, path: PathLike) -> None:
        try:
            self._update(model=OWN_MODEL, config_text=sizes_text(path))
        except IsalabError as error:
            self._fail(error)

    @traitlets.validate("devices")
    def _spell_devices(self, proposal: Any) -> list[str]:
        """The trait holds names, which the browser can show. The user's own devices are kept by name."""
        names: list[str] = []
        given = one_or_many(proposal.value)
        for device in given:
            if isinstance(device, GemmDevice):
                name = device.name
                while name in names or name in given:
                    name += "*"
                self._own_devices[name] = replace(device, name=name)
            else:
                name = device if str(device) in self._own_devices else canonical(device, device_name)
            names.append(name)
        return list(dict.fromkeys(names))

    def _show(self) -> Shown:
        reveal(self.model is None, *self._single)
        reveal(self.model is not None, self._whole)
        reveal(self.model == OWN_MODEL, *self._own_model)
        if not 1 <= len(self.devices) <= _MOST_DEVICES:
            raise IsalabError(f"Pick one to {_MOST_DEVICES} devices.")
        return self._show_gemm() if self.model is None else self._show_model()

    def _show_model(self) -> Shown:
        config = chosen_config(self.model, self.config_text)
        tokens, gpus = whole_number("Tokens", self.tokens), whole_number("GPUs", self.tensor_parallel)
        devices, refusals = self._able_devices(None)
        types = {"dtype": self.dtype, "block_scaled": self.block_scaled or None}
        curve = model_gemms(
            config,
            token_counts(tokens),
            gpus,
            device=devices,
            dtype=self.dtype,
            block_scaled=self.block_scaled,
        )
        frame = curve[curve["tokens"] == tokens].reset_index(drop=True)
        line = call("model_gemms", config, tokens, gpus, device=list(map(_as_argument, devices)), **types)
        return Shown(frame, line, model_body(frame, curve, devices, gpus, refusals))

    def _show_gemm(self) -> Shown:
        sizes = {name: whole_number(name, getattr(self, name)) for name in _SIZES}
        along = choice("size", self.along, _SIZES)
        devices, refusals = self._able_devices(self.tile)
        # One call for the sweep, which holds the shape itself.
        swept: dict[str, Any] = sizes | {along: sweep_sizes(sizes[along], self.log)}
        column: Any = np.array(devices, dtype=object)[:, None]
        curve = estimate_gemm(
            column, **swept, dtype=self.dtype, block_scaled=self.block_scaled, tile=self.tile
        )
        frame = curve[curve[along] == sizes[along]].reset_index(drop=True)
        along_chart = sweep(curve, self._measured(devices, sizes, along), self.log, sizes[along])
        options = {
            "batch": None if sizes["batch"] == 1 else sizes["batch"],
            "block_scaled": self.block_scaled or None,
        }
        names = list(map(_as_argument, devices))
        line = call(
            "estimate_gemm", names, *(sizes[name] for name in "mnk"), self.dtype, **options, tile=self.tile
        )
        return Shown(frame, line, gemm_body(frame, along_chart, refusals))

    @cached_property
    def _timings(self) -> pd.DataFrame:
        """Read when first drawn, so that a bad file's error shows inline."""
        timings = gemm_timings(self._timings_source)
        timings.attrs = {}  # pandas would copy them at every step.
        return timings

    def _measured(self, devices: list[GemmDevice], sizes: dict[str, int], along: str) -> pd.DataFrame:
        """The timings on the sweep, each under the name of every device that it could be of."""
        held = {name: size for name, size in sizes.items() if name != along}
        timings = self._timings
        timings = timings[np.logical_and.reduce([timings[name].to_numpy(int) == held[name] for name in held])]
        if timings.empty:
            return timings
        return pd.concat(timings[could_be_of(it, timings)].assign(device=it.name) for it in devices)

    def _able_devices(self, tile: object) -> tuple[list[GemmDevice], list[str]]:
        """Those that have the type and can hold the tile, and why the others are left out."""
        able, refusals = [], []
        for name in self.devices:
            device = self._own_devices.get(name) or gemm_device(name)
            try:
                find_setup(device, self.dtype, bool(self.block_scaled)).plans(tile=tile)
                able.append(device)
            except IsalabError as error:
                refusals.append(str(error))
        if not able:
            raise IsalabError(" ".join(dict.fromkeys(refusals)))
        return able, refusals


def _fields(view: View, labels: Mapping[str, str]) -> ipywidgets.Box:
    fields = [number_field(view, name, label) for name, label in labels.items()]
    return ipywidgets.Box(fields).add_class("isalab-controls")


def _as_argument(device: GemmDevice) -> object:
    """What gives the device in the Python line."""
    if device.fits or device.inherited_fits:
        return Code(call("load_device", f"{device.name.rstrip('*')}.json"))
    if device == GemmDevice(device.name, device.name):
        return device.name
    peaks = device.peak_tflops or None
    return Code(call("custom_device", device.like, device.name, **device.figures, peak_tflops=peaks))
