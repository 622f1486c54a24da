"""A device as the GEMM model sees it: one of the catalog's, a changed one, or the user's own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import pandas as pd

from isalab.catalog.devices import Device, all_devices, devices_of
from isalab.catalog.dtypes import INPUT_DTYPES, find_dtype
from isalab.catalog.lookup import device_or_none, find_device, find_target
from isalab.errors import IsalabError, choice
from isalab.frames import build_frame
from isalab.sources.paths import PathLike, write_text
from isalab.throughput.gemm import version1
from isalab.throughput.gemm.fits import FIT_COLUMNS, Fit, coverage, pooled_spreads, shared_fit, type_distance
from isalab.throughput.sizes import positive_number, whole_number
from isalab.words import counted

FILE_FORMAT, FILE_VERSION = "isalab device", 2
SAVED = ("version", "name", "like", "figures", "peak_tflops", "fits", "inherited_fits")
_ESSENTIAL = ("compute_units", "boost_clock_mhz", "memory_bandwidth_gbs")
_FIGURES = (*_ESSENTIAL, "memory_gb", "l2_mb", "llc_mb", "tdp_w")


@dataclass(frozen=True)
class GemmDevice:
    """Pass it to `estimate_gemm`, `rank_gemm` or `calibrate_gemm` in place of a name."""

    name: str
    like: str | None  # The catalog's device that gives the instructions and the other figures.
    figures: dict[str, float] = field(default_factory=dict, hash=False)
    peak_tflops: dict[str, float] = field(default_factory=dict, hash=False)
    fits: tuple[Fit, ...] = ()  # From the user's timings of this very device.
    inherited_fits: tuple[Fit, ...] = ()  # From the user's timings, before the device was changed.
    version: int = FILE_VERSION  # One that was saved in version 1 keeps the constants of that time.
    reading: str = field(default="", compare=False)  # What the last calibration took. It is not saved.

    @property
    def base(self) -> Device | None:
        if not self.like:
            return None
        return version1.base_device(self.like) if self.version == 1 else all_devices()[self.like]

    @property
    def pooled_spreads(self) -> Mapping[str, float]:
        return version1.SPREADS if self.version == 1 else pooled_spreads()

    def figure(self, name: str) -> Any:
        """One of the device's figures: yours if you gave it, or else the catalog's. `None` is unknown.

        Args:
            name: A column of `devices()`, such as `"compute_units"`.

        Example:
            >>> isalab.custom_device("MI300X", boost_clock_mhz=1700).figure("compute_units")
            304
        """
        return self.figures.get(name, getattr(self.base, name, None))

    def fit_for(self, dtype: object, block_scaled: bool) -> tuple[Fit, bool]:
        """The constants that the model uses for a type.

        Args:
            dtype: The type of the inputs.
            block_scaled: Whether the inputs have block scales.

        Returns:
            The fit, with its `.constants` and `.label`, and whether enough timings of this very device and
            type stand behind it.

        Example:
            >>> fit, is_calibrated = isalab.custom_device("MI355X").fit_for("bf16", False)
            >>> fit.label, is_calibrated
            ('MI355X bf16', True)
        """
        dtype = input_dtype(dtype)
        if self.version == 1:
            bundled = version1.nearest_fit(self.base, dtype, block_scaled)
        else:
            bundled = shared_fit(self.base, self.figures, dtype, block_scaled)
        is_stock = self._is_measured_by(bundled)
        # A fit, whether it is of this device, and a penalty that favours the user's own timings.
        choices = [
            *((fit, True, 0) for fit in self.fits),
            *((fit, False, 0) for fit in self.inherited_fits),
            (bundled, is_stock, int(not (is_stock and bundled.has_enough_timings))),
        ]
        fit, is_same, _ = min(choices, key=lambda it: type_distance(it[0], dtype, block_scaled) + it[2])
        is_of_type = (fit.dtype, fit.block_scaled) == (dtype, block_scaled)
        return fit, is_same and is_of_type and fit.has_enough_timings

    def _is_measured_by(self, bundled: Fit) -> bool:
        """Published timings are of the catalog's device, so any change makes them another's."""
        return bundled.device == self.like and not (self.figures or self.peak_tflops)

    def save(self, path: PathLike) -> None:
        """Writes the device and its calibration as JSON, for `load_device`.

        Args:
            path: The file to write. An existing one is replaced.

        Example:
            >>> isalab.custom_device("MI300X", "Underclocked", boost_clock_mhz=1700).save("mine.json")
            >>> isalab.load_device("mine.json").name
            'Underclocked'
        """
        columns = saved_columns(self.version)
        fits = {
            key: [{name: fit.row()[name] for name in columns} for fit in getattr(self, key)]
            for key in ("fits", "inherited_fits")
        }
        content = {"format": FILE_FORMAT} | {key: getattr(self, key) for key in SAVED} | fits
        write_text(path, json.dumps(content, indent=2) + "\n")

    def __repr__(self) -> str:
        facts = [f"like {self.like}"] if self.like not in (None, self.name) else []
        facts += [f"{name}={value:g}" for name, value in self.figures.items()]
        facts += [f"{dtype} peak {value:g} TFLOPS" for dtype, value in self.peak_tflops.items()]
        for fit in self.fits:
            remark = "" if fit.has_enough_timings else " (too few shapes to count as calibrated)"
            facts += [f"{counted(fit.timings, 'timing')} of {fit.type_label}{remark}"]
        summary = "; ".join(filter(None, (", ".join(facts) or "as in the catalog", self.reading)))
        return f"<device {self.name}: {summary}>"


def saved_columns(version: int) -> dict[str, str]:
    """Those of a fit, in a file of that version."""
    missing = version1.MISSING_COLUMNS if version == 1 else ()
    return {name: kind for name, kind in FIT_COLUMNS.items() if name not in missing}


def gemm_device(device: Any) -> GemmDevice:
    if isinstance(device, GemmDevice):
        return device
    name = find_device(device).name
    return GemmDevice(name, name)


def custom_device(
    like: str | GemmDevice | None = None,
    name: str | None = None,
    *,
    peak_tflops: Mapping[Any, float] | None = None,
    **figures: float,
) -> GemmDevice:
    """A changed or a new device, for the GEMM model.

    Args:
        like: A device to copy and change. Its peaks then follow the units and the clock. Or a target, for a
            new device with that target's instructions. Or nothing, for a wholly new device.
        name: Its name in results. The default is that of `like` with a star, or `"custom"` for a new device.
        peak_tflops: Dense peaks by type, as in `{"bf16": 500}`. A wholly new device needs them.
        **figures: Any of `compute_units`, `boost_clock_mhz`, `memory_bandwidth_gbs`, `memory_gb`, `l2_mb`,
            `llc_mb` and `tdp_w`. A new device needs the first three. Without `tdp_w`, the power follows the
            units and the clock.

    Returns:
        A device to pass to `estimate_gemm`, `rank_gemm`, `model_gemms` or `calibrate_gemm` in place of a
        name. `.save(path)` keeps it.

    Example:
        >>> wider = isalab.custom_device("MI300X", memory_bandwidth_gbs=10600)
        >>> isalab.estimate_gemm(["MI300X", wider], 1, 16384, 16384, "int8")[["device", "time_us"]].round()
            device  time_us
        0   MI300X     84.0
        1  MI300X*     56.0
    """
    given, peaks = checked_figures(figures), checked_peaks({} if peak_tflops is None else peak_tflops)
    if isinstance(like, GemmDevice) or (like is not None and device_or_none(like)):
        parent = gemm_device(like)
        changed = {key: value for key, value in given.items() if value != parent.figure(key)}
        # Once given, the power no longer follows the units and the clock.
        given = {key: value for key, value in given.items() if key in changed or (changed and key == "tdp_w")}
    else:
        parent = GemmDevice("custom", None if like is None else _first_device(like))
        require_essentials(given, has_rates=bool(peaks or like), relative=parent.like or "MI300X")
    is_changed = bool(given or peaks)
    marked = parent.name.removesuffix("*") + "*" * (is_changed and parent.name != "custom")
    return replace(
        parent,
        name=checked_name((marked if is_changed else parent.name) if name is None else name),
        figures=parent.figures | given,
        peak_tflops=_scaled_peaks(parent, given) | peaks,
        reading="" if is_changed else parent.reading,
        fits=() if is_changed else parent.fits,
        inherited_fits=(parent.fits if is_changed else ()) + parent.inherited_fits,
    )


def gemm_constants(device: str | GemmDevice | None = None) -> pd.DataFrame:
    """The constants of the GEMM model, for each measured device and type.

    The constants trade off against each other, so none is a measurement of the hardware.

    Args:
        device: A name or a calibrated device. The default is all measured devices.

    Returns:
        A row per device, type and scaling, with the constants and the range of the measured sizes. `timings`
        and `shapes` count the measurements, and `calibrated` says whether they are enough. Nine in ten lie
        within the factor `spread` of their estimates.

    Example:
        >>> isalab.gemm_constants("MI355X")[["dtype", "block_scaled", "timings", "calibrated"]]
          dtype  block_scaled  timings  calibrated
        0  bf16         False      421        True
        1   fp8         False       31        True
        2   fp8          True      242        True
        3   fp4          True      223        True
    """
    rows = []
    for each in dict.fromkeys(name for name, _, _ in coverage()) if device is None else [device]:
        found = gemm_device(each)
        for key in product(INPUT_DTYPES, (False, True)):
            fit, is_calibrated = found.fit_for(*key)
            is_own = fit in found.fits or found._is_measured_by(fit)
            if is_own and fit not in found.inherited_fits and (fit.dtype, fit.block_scaled) == key:
                rows.append(fit.row() | {"calibrated": is_calibrated})
    return build_frame(rows, FIT_COLUMNS | {"calibrated": "boolean"})


def input_dtype(name: object) -> str:
    return choice("input type", find_dtype(name).dtype, INPUT_DTYPES)


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise IsalabError(f"A device's name must be some text, not {name!r}.")
    return name.strip()


def checked_figures(figures: Mapping[str, Any]) -> dict[str, float]:
    named = {choice("figure", key, _FIGURES): value for key, value in figures.items()}
    return {
        key: (whole_number if key == "compute_units" else positive_number)(key, value)
        for key, value in named.items()
    }


def checked_peaks(peaks: object) -> dict[str, float]:
    if not isinstance(peaks, Mapping):
        raise IsalabError(f"peak_tflops must map types to TFLOPS, as in {{'bf16': 500}}, not {peaks!r}.")
    return {input_dtype(key): positive_number(f"The {key} peak", value) for key, value in peaks.items()}


def require_essentials(figures: Mapping[str, float], has_rates: bool, relative: str = "MI300X") -> None:
    if missing := [key for key in _ESSENTIAL if key not in figures] + ["peak_tflops"] * (not has_rates):
        raise IsalabError(
            f"A new device needs {', '.join(missing)}. Or start from a device, such as {relative!r}."
        )


def _first_device(target: str) -> str:
    found = find_target(target)
    relatives = devices_of(*found.architecture.targets)
    if not relatives:
        raise IsalabError(f"No rates are known for {found.name}. Leave it out, and give peak_tflops.")
    return min(relatives, key=lambda device: device.target != found.name).name


def _scaled_peaks(parent: GemmDevice, given: Mapping[str, float]) -> dict[str, float]:
    """Peaks that the user stated earlier follow a change of units or clock, as the catalog's do."""
    peaks = parent.peak_tflops
    for key in given.keys() & {"compute_units", "boost_clock_mhz"}:
        peaks = {dtype: value * given[key] / parent.figure(key) for dtype, value in peaks.items()}
    return peaks
