"""Measured GEMM times, and calibration from the user's own."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.catalog.lookup import devices_named
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError, IsalabWarning
from isalab.frames import build_frame, frame_rows
from isalab.sources.paths import PathLike
from isalab.throughput.gemm.devices import FILE_VERSION, GemmDevice, gemm_device, input_dtype
from isalab.throughput.gemm.fits import shared_fit
from isalab.throughput.gemm.fitting import own_fit
from isalab.throughput.gemm.setups import find_setup
from isalab.throughput.gemm.solver import Sample
from isalab.throughput.gemm.timing_files import TIMING_COLUMNS, read_timings
from isalab.throughput.sizes import flags
from isalab.words import counted

# Clocks run somewhat above their rating. Much more than the peak is a wrong unit, type or device.
_MOST_OVER_PEAK = 1.5
_POOR_SPREAD = 2
_GPU_COLUMNS = ["device", "target", "compute_units"]
_MOST_KINDS = 8


def gemm_timings(
    source: PathLike | pd.DataFrame | None = None,
    *,
    decimal: str | None = None,
    columns: Mapping[str, str | None] | None = None,
) -> pd.DataFrame:
    """The published GEMM timings behind the model, or your own as isalab reads them.

    A failed run is left out with a warning. Any other bad cell is an error that names its line.

    Args:
        source: A DataFrame, or the path of a CSV file, a printed table or a log of `hipblaslt-bench`. It
            needs `m`, `n`, `k`, and a time with its unit or TFLOPS. The default is the published timings.
        decimal: `"."` or `","`, for a file whose numbers leave the decimal mark open.
        columns: Maps what a column holds to its heading, as in `{"time_ms": "took"}`. Map it to `None` to
            ignore a column.

    Returns:
        A row per timing, with `device`, `dtype`, the sizes, `time_us`, `tflops` and `source`. For your own,
        `attrs` has the `"columns"` that were read, the `"other_columns"` and the `"skipped"` rows.

    Example:
        >>> import pandas as pd
        >>> mine = pd.DataFrame({"M": [4096], "N": 4096, "K": 4096, "took": 0.25})
        >>> isalab.gemm_timings(mine, columns={"time_ms": "took"})[["m", "time_us", "tflops"]].round()
              m  time_us  tflops
        0  4096    250.0   550.0
    """
    return _with_rates(_bundled_timings() if source is None else read_timings(source, decimal, columns))


def calibrate_gemm(
    device: str | GemmDevice,
    timings: PathLike | pd.DataFrame,
    dtype: object = None,
    block_scaled: bool = False,
    *,
    decimal: str | None = None,
    columns: Mapping[str, str | None] | None = None,
) -> GemmDevice:
    """Fits the GEMM model of a device to your own timings.

    Only the rows of this device count, and a warning says which others were left out. A type counts as
    calibrated from ten different shapes on.

    Args:
        device: A name such as `"MI300X"`, or a `custom_device`.
        timings: A DataFrame or a path, as in `gemm_timings`.
        dtype: The type of the rows that state none. If all rows state one, it picks that type's rows.
        block_scaled: Whether the inputs had block scales, for the rows that do not say.
        decimal, columns: As in `gemm_timings`.

    Returns:
        A device to pass to `estimate_gemm` in place of a name. `.save(path)` keeps it.

    Example:
        >>> import pandas as pd
        >>> timings = pd.DataFrame({"m": [16, 512, 4096], "n": 8192, "k": 8192, "time_us": [50, 160, 1000]})
        >>> mine = isalab.calibrate_gemm("MI300X", timings, "bf16")
        >>> isalab.estimate_gemm(mine, 4096, 8192, 8192, "bf16").time_us.round(-2).item()
        1000.0
    """
    if flags("block_scaled", block_scaled).ndim:
        raise IsalabError("block_scaled must be True or False. For a mixture, add a block_scaled column.")
    found = replace(gemm_device(device), version=FILE_VERSION)
    table = read_timings(timings, decimal, columns)
    headings = ", ".join(heading.strip().lower() for heading in table.attrs["columns"].values())
    table.attrs = {}  # pandas would copy them at every step.
    frame = _of_type(_rows_of(found, table), dtype).fillna({"block_scaled": bool(block_scaled)})
    reading = f"took {len(frame):,} of {counted(len(table), 'row')}, and the columns {headings}"
    if len(frame) < len(table):
        others = _tally(table.drop(frame.index), [*_GPU_COLUMNS, "dtype"])
        warnings.warn(f"{found.name}: {reading}. Left out: {others}.", IsalabWarning, stacklevel=2)
    fits = {(fit.dtype, fit.block_scaled): fit for fit in found.fits}
    for (name, scaled), rows in frame.groupby(["dtype", "block_scaled"]):
        setup = find_setup(found, name, bool(scaled))
        _require_possible(_with_rates(rows), setup.machine.peak_tflops)
        key = (setup.dtype, setup.block_scaled)
        start = shared_fit(found.base, found.figures, *key).constants
        fits[key] = fit = own_fit((found.name, *key), Sample.of(setup.machine, setup.plans(), rows), start)
        if fit.spread > _POOR_SPREAD:
            cause = f"the model explains these timings only within a factor of {fit.spread:g}"
            warnings.warn(f"{fit.label}: {cause}. Are units or harnesses mixed?", IsalabWarning, stacklevel=2)
    return replace(found, fits=tuple(fits.values()), reading=reading)


def _with_rates(timings: pd.DataFrame) -> pd.DataFrame:
    operations = 2 * timings[["m", "n", "k", "batch"]].astype("Float64").prod(axis=1)
    return timings.assign(tflops=operations / timings["time_us"] / 1e6)


def could_be_of(device: GemmDevice, timings: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each row's name, target and number of units, where it gives them, are this device's."""
    names = list(timings["device"].dropna().unique())
    own = [name for name in names if name.casefold() == device.name.casefold()]
    own = own or [name for name in names if device.like in [it.name for it in devices_named(name)]]
    # One name that the catalog lacks is taken to be the device's own.
    if len(names) == 1 and not devices_named(names[0]):
        own = names
    units = device.figure("compute_units") // (device.figure("dies") or 1)
    target = all_targets()[device.base.target] if device.base else None
    allowed = {
        "device": own,
        "target": [target.name] if target else timings["target"].unique(),
        # HIP counts a Radeon's WGPs.
        "compute_units": [units, units // 2]
        if target and target.architecture.name.startswith("RDNA")
        else [units],
    }
    checks = (timings[name].isna() | timings[name].isin(values) for name, values in allowed.items())
    return pd.concat(checks, axis=1).all(axis=1)


def _rows_of(device: GemmDevice, timings: pd.DataFrame) -> pd.DataFrame:
    rows = timings[could_be_of(device, timings)]
    if rows.empty or rows["target"].nunique() > 1:
        verdict = f"none is of {device.name}" if rows.empty else f"any could be {device.name}'s"
        raise IsalabError(
            f"The timings are of {_tally(timings, _GPU_COLUMNS)}, and {verdict}. Describe the GPU with "
            "custom_device(), or ignore a column, as in columns={'compute_units': None}."
        )
    return rows


def _of_type(timings: pd.DataFrame, dtype: object) -> pd.DataFrame:
    is_untyped = timings["dtype"].isna()
    if dtype is None:
        if is_untyped.any():
            place = timings.loc[is_untyped, "source"].iloc[0]
            raise IsalabError(f"{place}: no type is given. Add a dtype column, or pass dtype=.")
        return timings
    name = input_dtype(dtype)
    if is_untyped.any():
        return timings.fillna({"dtype": name})
    if name not in set(timings["dtype"]):
        raise IsalabError(f"The timings are of {_tally(timings, ['dtype'])}, and none is of {name}.")
    return timings[timings["dtype"] == name]


def _tally(timings: pd.DataFrame, columns: list[str]) -> str:
    """As in "gfx942 with 80 units fp8 (4 rows), MI355X int8 (1 row)"."""
    kinds = Counter(
        " ".join(
            f"with {value} units" if name == "compute_units" else value
            for name, value in row.items()
            if value
        )
        for row in frame_rows(timings[columns])
    )
    return ", ".join(
        f"{kind} ({counted(count, 'row')})" for kind, count in kinds.most_common(_MOST_KINDS)
    ) + ", …" * (len(kinds) > _MOST_KINDS)


def _require_possible(timings: pd.DataFrame, peak_tflops: float) -> None:
    fastest = timings.iloc[int(np.argmax(timings["tflops"].to_numpy(dtype=float)))]
    if fastest["tflops"] > _MOST_OVER_PEAK * peak_tflops:
        raise IsalabError(
            f"{fastest['source']}: this is {fastest['tflops']:,.0f} TFLOPS, "
            f"but the peak is {peak_tflops:,.0f}. "
            "Check the unit of time and the type, and that the timer waits for the GPU."
        )


@cache
def _bundled_timings() -> pd.DataFrame:
    origins = {row.pop("origin"): row for row in load_rows("gemm_origins")}
    rows = (row | origins[row["origin"]] for row in load_rows("gemm_timings", TIMING_COLUMNS))
    return build_frame(rows, TIMING_COLUMNS | {"library": "string", "note": "string"})
