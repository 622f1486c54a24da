"""Peak matrix throughput: an instruction's rate × units × clock."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.catalog.devices import Device, all_devices
from isalab.catalog.dtypes import DTYPES, find_dtype
from isalab.catalog.lookup import find_device, one_or_many
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError, IsalabWarning, choice
from isalab.frames import Row, build_frame
from isalab.matrix.instructions import MatrixInstruction, instructions_on
from isalab.throughput.sizes import flag

_COLUMNS = {
    "device": "string",
    "target": "string",
    "dtype": "string",
    "accumulator": "string",
    "sparse": "boolean",
    "tflops": "Float64",
    "published_tflops": "Float64",
    "deviation": "Float64",
    "instruction": "string",
    "ops_per_clock": "Int64",
    "units": "Int64",
    "unit": "string",
    "clock_mhz": "Int64",
    "tflops_per_watt": "Float64",
    "formula": "string",
    "default_accumulator": "boolean",
    "provenance": "string",
    "basis": "string",
    "published_source": "string",
    "note": "string",
}
# What GEMM libraries accumulate in unless told otherwise. None is a rate whose source does not say.
_USUAL_ACCUMULATORS = ("fp64", "fp32", "int32", None)
_CUS_PER_WGP = 2
_PUBLISHED_WITHIN = 0.015


def peak(device: str, dtype: object, sparse: bool = False, accumulator: object = None) -> float:
    """A device's peak matrix throughput for one type.

    It is the fastest instruction's rate × units × clock. If the vendor publishes a figure that differs by
    more than 1.5%, a warning gives it.

    Args:
        device: A name such as `"MI300X"`, or as the driver prints it.
        dtype: The type of the inputs. A type that the device lacks is an error.
        sparse: Asks for the 2:4 sparse rate.
        accumulator: The type of the sum. The default is fp32, or fp64 or int32 for such inputs.

    Returns:
        TFLOPS, or TOPS for integers, as a float.

    Example:
        >>> round(isalab.peak("MI300X", "bf16"), 1)
        1307.4
    """
    found = find_device(device)
    element, sparse = find_dtype(dtype), flag("sparse", sparse or False)
    flavour = all_targets()[found.target].architecture.fp8
    rows = [row for row in _best_rows(found.name) if (row["dtype"], row["sparse"]) == (element.dtype, sparse)]
    if not rows:
        raise _lacking(found, element.dtype, sparse)
    if element.fp8_flavour not in (None, flavour):
        raise IsalabError(
            f"{found.name}'s FP8 is {flavour}, not {element.fp8_flavour}. Ask for 'fp8' to get its rate."
        )
    wanted = None if accumulator is None else find_dtype(accumulator).dtype
    for row in rows:
        if row["accumulator"] == wanted if wanted else row["default_accumulator"]:
            if row["instruction"] is None:
                warnings.warn(f"{found.name}: {row['note']}", IsalabWarning, stacklevel=2)
            elif abs(row.get("deviation") or 0) > _PUBLISHED_WITHIN:
                figures = f"the published peak is {row['published_tflops']:g}, and {row['formula']}"
                warnings.warn(f"{found.name}: {figures}. {row['note']}", IsalabWarning, stacklevel=2)
            return float(row["tflops"])
    known = ", ".join(row["accumulator"] or "one whose source names no accumulator" for row in rows)
    raise IsalabError(
        f"{found.name} has no known {element.dtype} rate that accumulates in {wanted}. Known: {known}."
    )


def peaks(
    device: str | Iterable[str] | None = None,
    dtype: object = None,
    *,
    sparse: bool | None = None,
    by: str = "dtype",
) -> pd.DataFrame:
    """Peak matrix throughputs with their factors, beside the published figures.

    Args:
        device: One name or several. The default is all devices.
        dtype: One input type or several. The default is all types.
        sparse: `True` keeps only sparse rates, and `False` only dense ones.
        by: `"dtype"` lists the fastest instruction for each type and accumulator. `"instruction"` lists
            every instruction.

    Returns:
        A row per peak. `tflops` is `ops_per_clock` × `units` × `clock_mhz`, and `formula` spells that out.
        `published_tflops` is the vendor's figure, with its `deviation` and a `note` on the cause.

    Example:
        >>> fp8 = isalab.peaks(["MI300X", "H100 SXM"], "fp8", sparse=False)
        >>> fp8[["device", "accumulator", "tflops", "published_tflops"]].round(1)
             device accumulator  tflops  published_tflops
        0    MI300X        fp32  2614.9            2614.9
        1  H100 SXM        fp32  1978.9            1979.0
    """
    rows_of = _best_rows if choice("grouping", by, ("dtype", "instruction")) == "dtype" else _instruction_rows
    names = (
        list(all_devices()) if device is None else [find_device(name).name for name in one_or_many(device)]
    )
    dtypes = DTYPES if dtype is None else [find_dtype(name).dtype for name in one_or_many(dtype)]
    sparse = None if sparse is None else flag("sparse", sparse)
    rows = (row for name in dict.fromkeys(names) for row in rows_of(name))
    return build_frame(
        (row for row in rows if row["dtype"] in dtypes and sparse in (None, row["sparse"])), _COLUMNS
    )


def fastest(instructions: Iterable[MatrixInstruction]) -> list[MatrixInstruction]:
    """For each type, accumulator and sparsity, the fastest instruction; of equals, the plainest."""
    best: dict[tuple[str, str | None, bool], MatrixInstruction] = {}
    for row in sorted(instructions, key=lambda row: (-row.ops_per_clock, *oddities(row))):
        best.setdefault((row.dtype, row.accumulator, row.sparse), row)
    return sorted(best.values(), key=type_order)


def oddities(row: MatrixInstruction) -> tuple[object, ...]:
    """A sort key that puts the plainest instruction first."""
    special = (bool(row.note), bool(row.scale_block), bool(row.condition), "bf8" in row.instruction)
    return *special, row.blocks, row.c_type != row.d_type, row.m


def type_order(row: MatrixInstruction) -> tuple[int, bool, str, bool]:
    return DTYPES.index(row.dtype), not has_usual_accumulator(row), row.accumulator or "", row.sparse


def type_label(dtype: str, sparse: bool) -> str:
    return f"{dtype} sparse" if sparse else dtype


def has_usual_accumulator(row: MatrixInstruction) -> bool:
    return row.accumulator in _USUAL_ACCUMULATORS


def peak_row(device: Device, instruction: MatrixInstruction) -> Row:
    halved = (device.unit, instruction.unit) == ("CU", "WGP")
    units = device.compute_units // _CUS_PER_WGP if halved else device.compute_units
    clock = (instruction.uses_tensor_clock and device.tensor_clock_mhz) or device.boost_clock_mhz
    tflops = instruction.ops_per_clock * units * clock / 1e6
    unit = instruction.unit
    result = f"{tflops:.1f} {'TOPS' if instruction.dtype.startswith('int') else 'TFLOPS'}"
    rate = f"{instruction.ops_per_clock} ops per {unit} and clock"
    formula = f"{rate} × {units} {unit}s × {clock / 1000:g} GHz = {result}"
    return vars(instruction) | {
        "device": device.name,
        "tflops": tflops,
        "units": units,
        "clock_mhz": clock,
        "tflops_per_watt": tflops / device.tdp_w if device.tdp_w else None,
        "formula": formula,
        "default_accumulator": has_usual_accumulator(instruction),
        "provenance": device.provenance,
    }


def _instructions(name: str) -> list[MatrixInstruction]:
    device = all_devices()[name]
    return instructions_on(all_targets()[device.target], device)


@cache
def _instruction_rows(name: str) -> list[Row]:
    ordered = sorted(_instructions(name), key=lambda row: (*type_order(row), -row.ops_per_clock))
    return [peak_row(all_devices()[name], row) | {"instruction": row.label} for row in ordered]


@cache
def _best_rows(name: str) -> list[Row]:
    best = fastest(_instructions(name))
    # A vendor can publish a sparse peak for a type that no sparse instruction takes.
    sparse_types = {row.dtype for row in best if row.sparse}
    on_paper = [
        replace(row, sparse=True, ops_per_clock=2 * row.ops_per_clock, basis="twice the dense rate")
        for row in best
        if row.dtype not in sparse_types and _published(name, row.dtype, True, row.accumulator)
    ]
    rows = []
    for instruction in sorted(best + on_paper, key=type_order):
        row = peak_row(all_devices()[name], instruction)
        if figure := _published(name, instruction.dtype, instruction.sparse, instruction.accumulator):
            row["published_tflops"], row["published_source"] = figure["tflops"], figure["source"]
            row["deviation"] = figure["tflops"] / row["tflops"] - 1
            row["note"] = " ".join(filter(None, (figure["note"], row["note"]))) or None
        if instruction in on_paper:
            row["instruction"] = None
        rows.append(row)
    return rows


def _published(device: str, dtype: str, sparse: bool, accumulator: str | None) -> Row | None:
    """A figure that names no accumulator stands for the usual one."""
    figures = published_figures()
    unnamed = figures.get((device, dtype, sparse, None)) if accumulator in _USUAL_ACCUMULATORS else None
    return figures.get((device, dtype, sparse, accumulator), unnamed)


@cache
def published_figures(engine: str = "matrix") -> dict[tuple[str, str, bool, str | None], Row]:
    rows = load_rows("published_peaks", {"sparse": "boolean", "tflops": "Float64"})
    return {
        (row["device"], row["dtype"], row["sparse"], row["accumulator"]): row
        for row in rows
        if row["engine"] == engine
    }


def _lacking(device: Device, dtype: str, sparse: bool) -> IsalabError:
    rows = _best_rows(device.name)
    if not rows:
        has_none = all_targets()[device.target].architecture.matrix_engine == "none"
        return IsalabError(
            f"{device.name} has no {'matrix instructions' if has_none else 'known matrix rate'}."
        )
    density = "sparse" if sparse else "dense"
    # AMD's tables list every instruction; NVIDIA's list only the rates that a source gave.
    what = (
        f"known {density} {dtype} matrix rate"
        if device.product_line
        else f"{density} {dtype} matrix instruction"
    )
    others = ", ".join(dict.fromkeys(row["dtype"] for row in rows if row["sparse"] == sparse)) or "none"
    figure = _published(device.name, dtype, sparse, None)
    note = f" {figure['note']}" if figure and figure["note"] else ""
    return IsalabError(f"{device.name} has no {what}. Its {density} types: {others}.{note}")
