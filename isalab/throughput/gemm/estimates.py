"""Estimates of GEMM time, and the ranking of instructions and tiles."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from isalab.errors import IsalabError
from isalab.throughput.gemm import model
from isalab.throughput.gemm.devices import GemmDevice, gemm_device
from isalab.throughput.gemm.model import Plans, Shapes, Terms
from isalab.throughput.gemm.setups import Setup, find_setup
from isalab.throughput.sizes import Floats, broadcast, flags, whole_numbers

ESTIMATE_COLUMNS = {
    **dict.fromkeys(("device", "dtype"), "string"),
    **dict.fromkeys(Shapes._fields, "int64"),
    "block_scaled": "bool",
    **dict.fromkeys(("time_us", "low_us", "high_us", "tflops"), "float64"),
    "bound": "string",
    **dict.fromkeys(("calibrated", "extrapolated"), "bool"),
    **dict.fromkeys(("constants", "instruction"), "string"),
    **dict.fromkeys(("tile_m", "tile_n", "tile_k", "split_k", "workgroups", "rounds"), "int64"),
    "padding": "float64",
    **{f"{term}_us": "float64" for term in (*Terms._fields, "stall", "overhead", "roofline")},
    **dict.fromkeys(("cache_bytes", "memory_bytes", "intensity", "peak_tflops", "bandwidth_gbs"), "float64"),
    "fits_memory": "boolean",
    "dies": "int64",
}
_NULLABLE = ("string", "boolean")
# Byte offsets are 64-bit.
_MOST_BYTES = 2.0**63
# The fit cannot tell terms apart that are this close, so the roofline's two limits win a near tie.
_NEAR_TIE = 1.2

Columns = dict[str, Any]


def estimate_gemm(
    device: str | GemmDevice | Iterable[str | GemmDevice],
    m: npt.ArrayLike,
    n: npt.ArrayLike,
    k: npt.ArrayLike,
    dtype: object,
    batch: npt.ArrayLike = 1,
    block_scaled: bool | Iterable[bool] = False,
    *,
    instruction: str | None = None,
    tile: str | Iterable[int] | None = None,
    split_k: int | None = None,
) -> pd.DataFrame:
    """Estimates the time that a tuned library takes for (M × K) · (K × N).

    The arguments from `device` to `block_scaled` may be lists or arrays, and broadcast as in numpy.

    Args:
        device: A name such as `"MI300X"`, or a result of `custom_device` or `calibrate_gemm`.
        m, n, k: The sizes.
        dtype: The type of the inputs.
        batch: How many such products run in one launch.
        block_scaled: Whether the inputs have block scales. It is for types of at most 8 bits.
        instruction: Fixes the matrix instruction. By default the model picks it, as it does the next two.
        tile: Fixes a workgroup's tile, as `(m, n)` or `(m, n, k)`.
        split_k: Fixes the number of parts into which K is split.

    Returns:
        A row per shape, with `time_us`, `tflops`, the plan and every term of the model. About nine
        measurements in ten lie between `low_us` and `high_us`. `bound` names the largest term.
        `calibrated` says whether this device and type were measured, and `extrapolated` whether the shape is
        far from those measured.

    Example:
        >>> shapes = isalab.estimate_gemm("MI355X", [16, 4096], 8192, 8192, "bf16")
        >>> shapes[["m", "time_us", "low_us", "high_us", "bound"]].round()
              m  time_us  low_us  high_us    bound
        0    16     29.0    21.0     40.0   memory
        1  4096    391.0   286.0    536.0  compute
    """
    shapes, groups = _grouped(device, Shapes(m, n, k, batch), dtype, block_scaled)  # type: ignore[arg-type]
    kinds = dict.fromkeys(_NULLABLE, object)
    columns = {
        name: np.empty(len(shapes.m), dtype=kinds.get(kind, kind)) for name, kind in ESTIMATE_COLUMNS.items()
    }
    for setup, rows in groups:
        own, constants = shapes.at(rows), setup.device.fit_for(setup.dtype, setup.block_scaled)[0].constants
        plans = model.best_plans(constants, setup.machine, own, setup.plans(instruction, tile, split_k))
        for name, values in _describe(setup, own, plans).items():
            columns[name][rows] = values
    return _frame(columns)


def rank_gemm(
    device: str | GemmDevice,
    m: int,
    n: int,
    k: int,
    dtype: object,
    batch: int = 1,
    block_scaled: bool = False,
    *,
    instruction: str | None = None,
    tile: str | Iterable[int] | None = None,
    split_k: int | None = None,
) -> pd.DataFrame:
    """Every instruction and tile for one GEMM, from the fastest estimate to the slowest.

    Only the best time has been checked against measurements. The order has not.

    Args:
        device, m, n, k, dtype, batch, block_scaled: As in `estimate_gemm`, with one value each.
        instruction, tile, split_k: Keeps only the plans with these.

    Returns:
        A row per instruction and tile, each with its best split of K. It has the columns of `estimate_gemm`
        and `slowdown`, which is the time over that of the first row.

    Example:
        >>> plans = isalab.rank_gemm("MI300X", 4096, 4096, 4096, "fp16")
        >>> plans[["instruction", "tile_m", "tile_n", "split_k"]].head(1)
                       instruction  tile_m  tile_n  split_k
        0  v_mfma_f32_16x16x16_f16     256     256        1
    """
    shapes, groups = _grouped(device, Shapes(m, n, k, batch), dtype, block_scaled)  # type: ignore[arg-type]
    if len(shapes.m) != 1:
        raise IsalabError(f"rank_gemm takes one device, type and shape, not {len(shapes.m)}.")
    setup = groups[0][0]
    plans = setup.plans(instruction, tile, split_k, every=True)
    columns = _describe(setup, shapes.at(np.zeros(len(plans.tile_m), dtype=int)), plans)
    frame = _frame({name: np.broadcast_to(values, plans.tile_m.shape) for name, values in columns.items()})
    frame = frame.sort_values("time_us", kind="stable")
    frame = frame.drop_duplicates(["instruction", "tile_m", "tile_n"], ignore_index=True)
    return frame.assign(slowdown=frame["time_us"] / frame["time_us"].min())


def _frame(columns: Columns) -> pd.DataFrame:
    """From arrays, since making a Series of each column takes longer than the model does."""
    arrays = {
        name: pd.array(columns[name], dtype=kind)
        if kind in _NULLABLE
        else np.array(columns[name], dtype=kind)
        for name, kind in ESTIMATE_COLUMNS.items()
    }
    return pd.DataFrame(arrays, copy=False)


def _coded(values: object) -> tuple[list[Any], npt.NDArray[np.intp]]:
    """The distinct values, and the number of each value among them."""
    array = np.asarray(values, dtype=object)
    # Objects count by identity: a numpy type equals its name, and bad input need not be hashable.
    keys = [value if isinstance(value, str) else id(value) for value in array.flat]
    distinct = dict(zip(keys, array.flat, strict=True))
    numbers = {key: number for number, key in enumerate(distinct)}
    codes = np.array([numbers[key] for key in keys], dtype=np.intp).reshape(array.shape)
    return list(distinct.values()), codes


def _grouped(
    device: object, sizes: Shapes, dtype: object, block_scaled: object
) -> tuple[Shapes, list[tuple[Setup, npt.NDArray[np.intp]]]]:
    """The broadcast shapes, and the rows of each device, type and scaling."""
    devices, device_codes = _coded(device)
    dtypes, dtype_codes = _coded(dtype)
    arrays = broadcast(
        {"device": device_codes}
        | {name: whole_numbers(name, values) for name, values in sizes._asdict().items()}
        | {"dtype": dtype_codes, "block_scaled": flags("block_scaled", block_scaled)}
    )
    keys = (arrays["device"] * len(dtypes) + arrays["dtype"]) * 2 + arrays["block_scaled"]
    groups = []
    for key in np.unique(keys):
        rows = np.flatnonzero(keys == key)
        found, name, scaled = (arrays[column][rows[0]] for column in ("device", "dtype", "block_scaled"))
        groups.append((find_setup(gemm_device(devices[found]), dtypes[name], bool(scaled)), rows))
    return Shapes(*(arrays[name] for name in Shapes._fields)), groups


def _bound(parts: Terms, overhead_us: float) -> Any:
    weighed = parts._replace(compute=parts.compute * _NEAR_TIE, memory=parts.memory * _NEAR_TIE)
    names = np.array([*Terms._fields, "overhead"], dtype=object)
    return names.take(np.argmax(np.broadcast_arrays(*weighed, overhead_us), axis=0))


def _least_us(setup: Setup, at_peak: Floats, footprint: Floats) -> Floats:
    """No kernel beats the peak, or reads faster than the memory what the cache cannot hold."""
    machine = setup.machine
    if setup.device.version == 1 or machine.cache_mb is None:
        return at_peak
    return np.maximum(at_peak, (footprint - machine.cache_mb * 2**20) / (machine.bandwidth_gbs * 1e3))


def _describe(setup: Setup, shapes: Shapes, plans: Plans) -> Columns:
    machine = setup.machine
    fit, is_calibrated = setup.device.fit_for(setup.dtype, setup.block_scaled)
    footprint = model.footprint(machine, shapes)
    workgroups, rounds, steps = model.work(machine, shapes, plans)
    if (too_large := np.maximum(footprint, workgroups) >= _MOST_BYTES).any():
        sizes = " × ".join(f"{size:,.0f}" for size in shapes.at(too_large.argmax()))
        raise IsalabError(f"m × n × k × batch = {sizes} is too large: its size in bytes overflows 64 bits.")
    parts = model.terms(fit.constants, machine, shapes, plans)
    time = model.time_us(fit.constants, machine, shapes, plans) + fit.overhead_us
    at_peak = shapes.operations / (machine.peak_tflops * 1e6)
    spread = fit.spreads(shapes, is_calibrated, setup.device.pooled_spreads)
    depth = workgroups * steps * plans.tile_k
    return {
        "device": setup.device.name,
        "dtype": setup.dtype,
        **shapes._asdict(),
        "block_scaled": setup.block_scaled,
        "time_us": time,
        "low_us": np.maximum(time / spread, _least_us(setup, at_peak, footprint)),
        "high_us": time * spread,
        "tflops": shapes.operations / time / 1e6,
        "bound": _bound(parts, fit.overhead_us),
        "calibrated": is_calibrated,
        "extrapolated": ~fit.covers(shapes),
        "constants": fit.label,
        "instruction": np.array([engine.name for engine in setup.engines], dtype=object)[
            plans.engine.astype(int)
        ],
        **{name: getattr(plans, name) for name in ("tile_m", "tile_n", "tile_k", "split_k")},
        "workgroups": workgroups,
        "rounds": rounds,
        "padding": 1 - shapes.operations / (2 * plans.tile_m * plans.tile_n * depth),
        **{f"{term}_us": values for term, values in parts._asdict().items()},
        "stall_us": model.exposed(fit.constants, parts)[1],
        "overhead_us": fit.overhead_us,
        "roofline_us": np.maximum(at_peak, footprint / (machine.bandwidth_gbs * 1e3)),
        "cache_bytes": (plans.tile_m + plans.tile_n) * depth * machine.input_bytes,
        "memory_bytes": model.memory_bytes(fit.constants, machine, shapes),
        "intensity": shapes.operations / footprint,
        "peak_tflops": machine.peak_tflops,
        "bandwidth_gbs": machine.bandwidth_gbs,
        "fits_memory": footprint <= setup.memory_bytes if setup.memory_bytes else None,
        "dies": setup.device.figure("dies") or 1,
    }
