"""Reads what `GemmDevice.save` wrote."""

from typing import Any

from isalab.catalog.lookup import find_device
from isalab.errors import IsalabError
from isalab.sources.paths import PathLike
from isalab.sources.text import open_source, parsed_json
from isalab.throughput.gemm import devices
from isalab.throughput.gemm.devices import FILE_FORMAT, FILE_VERSION, GemmDevice
from isalab.throughput.gemm.fits import Fit
from isalab.throughput.gemm.solver import SHARES
from isalab.throughput.sizes import positive_number, whole_number


def load_device(path: PathLike) -> GemmDevice:
    """Reads a device that was written with `.save(path)`, with its calibration.

    A file of version 1 keeps the constants and estimates of release 0.1.0.

    Args:
        path: The JSON file.

    Returns:
        The device, as `custom_device` or `calibrate_gemm` gave it.

    Example:
        >>> isalab.custom_device("MI300X", memory_bandwidth_gbs=8000).save("mine.json")
        >>> isalab.load_device("mine.json")
        <device MI300X*: like MI300X, memory_bandwidth_gbs=8000>
    """
    source = open_source(path)
    content = parsed_json(source.text, source.path)
    if not isinstance(content, dict) or content.pop("format", None) != FILE_FORMAT:
        raise source.error("not a device that isalab saved.")
    if type(version := content.get("version")) is not int or not 1 <= version <= FILE_VERSION:
        raise source.error(
            f"its version is {version!r}, and this isalab reads versions up to {FILE_VERSION}."
        )
    try:
        return _device(content)
    except IsalabError as error:
        raise source.error(str(error)) from None


def _device(content: dict[str, Any]) -> GemmDevice:
    _require_keys("The device", content, dict.fromkeys(devices.SAVED))
    for key, kind in {"figures": dict, "fits": list, "inherited_fits": list}.items():
        if not isinstance(content[key], kind):
            raise IsalabError(f"{key} must be {'a list' if kind is list else 'an object'}.")
    device = GemmDevice(
        name=devices.checked_name(content["name"]),
        like=None if content["like"] is None else find_device(content["like"]).name,
        figures=devices.checked_figures(content["figures"]),
        peak_tflops=devices.checked_peaks(content["peak_tflops"]),
        fits=tuple(_fit(row, content["version"]) for row in content["fits"]),
        inherited_fits=tuple(_fit(row, content["version"]) for row in content["inherited_fits"]),
        version=content["version"],
    )
    if device.like is None:
        devices.require_essentials(device.figures, has_rates=bool(device.peak_tflops))
    return device


def _fit(row: Any, version: int) -> Fit:
    columns = devices.saved_columns(version)
    _require_keys("A fit", row, columns)
    checks = {"Int64": whole_number, "Float64": positive_number}
    numbers = {
        name: checks[kind](name, row[name])
        for name, kind in columns.items()
        if kind in checks and (name, row[name]) not in (("overhead_us", 0), ("shapes", None))
    }
    if beyond := [name for name in SHARES if numbers.get(name, 1) > 1]:
        raise IsalabError(f"{beyond[0]} must be at most 1.")
    if numbers["spread"] < 1:
        raise IsalabError("spread must be at least 1.")
    if not isinstance(row["block_scaled"], bool):
        raise IsalabError("block_scaled must be true or false.")
    names = {"device": devices.checked_name(row["device"]), "dtype": devices.input_dtype(row["dtype"])}
    return Fit.from_row(row | numbers | names)


def _require_keys(what: str, content: object, keys: dict[str, Any]) -> None:
    found = content if isinstance(content, dict) else {}
    if missing := [key for key in keys if key not in found]:
        raise IsalabError(f"{what} lacks {', '.join(missing)}.")
    if extra := [key for key in found if key not in keys]:
        raise IsalabError(f"{what} has the unknown key {extra[0]!r}.")
