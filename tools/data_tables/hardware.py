"""Devices, target limits, NVIDIA's rates and published peaks."""

import re
from pathlib import Path

from isalab.catalog.bundled import load_rows
from isalab.catalog.dtypes import DTYPES
from isalab.catalog.targets import all_targets
from isalab.frames import Row
from tools.data_tables.csv_files import Tables, read_rows, sentence
from tools.data_tables.iree import target_facts

_DEVICE_FIGURES = (
    "boost_clock_mhz",
    "tensor_clock_mhz",
    "memory_gb",
    "memory_bandwidth_gbs",
    "l2_mb",
    "llc_mb",
    "lds_kb_per_cu",
    "tdp_w",
)
_LIMITS = {
    "max_waves_per_simd": "max_waves_per_simd",
    "max_vgprs": "max_vgprs_per_wave",
    "max_agprs": "max_agprs_per_wave",
    "max_sgprs": "max_sgprs_per_wave",
    "max_lds_bytes": "lds_bytes_per_workgroup",
}
# Why a published figure is not rate × units × clock, by a pattern for "device type density".
_CAUSES = {
    r"MI2\w+ int4 dense": "AMD lists int4 at the int8 rate, but CDNA2 has no int4 MFMA.",
    r"MI3\w+ tf32 sparse": "AMD publishes twice the dense TF32 rate, but no sparse instruction takes xf32.",
    r"H100 PCIe .*": "The published figure implies about 1620 MHz, not the boost clock.",
    r"B200 .*": "The published figure implies about 1856 MHz, not the boost clock.",
    r"L40S (fp|bf)16 dense": "The published figure is less than half of the published sparse one.",
}


def tables(inputs: Path) -> Tables:
    devices = read_rows(inputs / "hardware/devices.csv")
    rates = read_rows(inputs / "hardware/nvidia_rates.csv")
    published = [
        row for row in read_rows(inputs / "hardware/published_peaks.csv") if row["engine"] == "matrix"
    ]
    lines = {row["device"]: _product_line(row, rates) for row in devices}
    sparse_types = {(lines[row["device"]], row["dtype"]) for row in published if row["sparse"] == "true"}
    derived = {row["device"]: _device(row, lines[row["device"]]) for row in devices}
    return {
        # Devices that were added to data/ directly are kept.
        "devices": [
            *derived.values(),
            *(row for row in load_rows("devices") if row["device"] not in derived),
        ],
        "target_limits": _target_limits(inputs, devices),
        "tensor_rates": _tensor_rates(rates, sparse_types),
        "published_peaks": sorted(
            map(_published_peak, published),
            key=lambda row: (list(derived).index(row["device"]), DTYPES.index(row["dtype"]), row["sparse"]),
        ),
    }


def _product_line(device: Row, rates: list[Row]) -> str | None:
    lines = {row["architecture"] for row in rates if row["target"] == device["target"]}
    matching = [line for line in lines if ("GeForce" in line) == device["device"].startswith("RTX")]
    return str(min(matching)) if matching else None


def _device(row: Row, product_line: str | None) -> Row:
    is_instinct = row["device"].startswith("MI")
    return {
        "device": row["device"],
        "target": row["target"],
        "compute_units": row["compute_units"],
        "unit": "SM" if row["vendor"] == "NVIDIA" else "WGP" if row["target"] == "gfx1250" else "CU",
        "dies": 2 if "2 GCDs" in row["note"] else 1,
        **{name: row[name] for name in _DEVICE_FIGURES},
        "product_line": product_line,
        "provenance": "vendor" if is_instinct else "second-hand",
        "source": row["source"],
        "note": row["note"],
    }


def _target_limits(inputs: Path, devices: list[Row]) -> list[Row]:
    occupancy = {row["target"]: row for row in read_rows(inputs / "hardware/occupancy.csv")}
    iree = target_facts(inputs)
    for device in devices:
        # IREE gives sm_86 the shared memory of sm_80, which is more than its SMs have.
        facts, per_unit = iree.get(device["target"]), device["lds_kb_per_cu"]
        if facts and per_unit and int(facts["max_lds_bytes"] or 0) > 1024 * int(per_unit):
            facts["max_lds_bytes"] = None
    rows = []
    for target in all_targets():
        limits = (
            {name: occupancy[target][column] for name, column in _LIMITS.items()}
            if target in occupancy
            else {}
        )
        sources = [occupancy[target]["source"]] if limits else []
        sources += ["iree-org/iree: target description"] if target in iree else []
        if sources:
            row = (
                {"target": target}
                | dict.fromkeys(_LIMITS)
                | dict.fromkeys(iree["gfx942"])
                | iree.get(target, {})
            )
            rows.append(row | limits | {"source": " | ".join(sources)})
    return rows


def _tensor_rates(rates: list[Row], sparse_types: set[tuple[str | None, str]]) -> list[Row]:
    rows = []
    for row in rates:
        if not row["dense_fma_per_clk_per_sm"]:
            continue
        line, dtype = row["architecture"], row["dtype"]
        sparse_basis = None
        if (line, dtype) in sparse_types:
            sparse_basis = "twice the dense rate, as published"
        elif dtype != "fp64" and any(line == published for published, _ in sparse_types):
            sparse_basis = "twice the dense rate, as published for the line's other types"
        rows.append(
            {
                "target": row["target"],
                "product_line": line,
                "dtype": dtype,
                "accumulator": row["accumulator"],
                "ops_per_clock": 2 * int(row["dense_fma_per_clk_per_sm"]),
                "uses_tensor_clock": dtype != "fp64",
                "basis": "rate derived from a published peak"
                if "derived" in row["basis"]
                else "rate as stated",
                "sparse_basis": sparse_basis,
                "source": row["source"],
                "note": _rate_note(row, rates),
            }
        )
    return sorted(
        rows, key=lambda row: (int(row["target"][3:]), row["product_line"], DTYPES.index(row["dtype"]))
    )


def _rate_note(row: Row, rates: list[Row]) -> str:
    # The input repeats some notes on types that they are not about.
    stray = (row["note"].startswith("fp4") and row["dtype"] != "fp4") or (
        "accumulator" in row["note"] and row["accumulator"]
    )
    notes = [] if stray else [sentence(row["note"]).replace("Fp4", "The fp4")]
    if family := row["instruction_family"]:
        notes.append(f"Needs {family}.")
        covering = ("all", "16-bit") if row["dtype"].endswith("16") else ("all",)
        notes += [
            f"mma.sync reaches about {float(share['share_of_peak']):.0%} ({share['basis']}, second-hand)."
            for share in rates
            if share["architecture"] == row["architecture"] and share["dtype"] in covering
        ]
    return " ".join(filter(None, notes))


def _published_peak(row: Row) -> Row:
    subject = f"{row['device']} {row['dtype']} {'sparse' if row['sparse'] == 'true' else 'dense'}"
    cause = next((text for pattern, text in _CAUSES.items() if re.fullmatch(pattern, subject)), None)
    return {
        **{name: row[name] for name in ("device", "dtype", "accumulator", "sparse", "tflops")},
        "source": row["source"] + (f" ({row['note']})" if row["note"] else ""),
        "note": cause,
    }
