"""Published GEMM timings, and the rates of the vector units for types that no matrix instruction takes."""

from math import log2
from pathlib import Path

from isalab.frames import Row
from tools.data_tables.csv_files import Tables, read_rows

_ORIGIN = ("library", "source", "note")
_SIZES = ("m", "n", "k", "batch")


def tables(inputs: Path) -> Tables:
    measured = read_rows(inputs / "hardware/measured_gemm.csv")
    origins = sorted({tuple(row[name] for name in _ORIGIN) for row in measured})
    timings = [
        {"device": row["device"], "dtype": row["dtype"], "block_scaled": row["block_scaled"] == "True"}
        | {name: int(row[name]) for name in _SIZES}
        | {"time_us": float(row["time_us"]), "origin": origins.index(tuple(row[name] for name in _ORIGIN))}
        for row in measured
    ]
    devices = {row["device"]: row for row in read_rows(inputs / "hardware/devices.csv")}
    return {
        "gemm_timings": sorted(timings, key=lambda row: tuple(row.values())),
        "gemm_origins": [
            {"origin": number, **dict(zip(_ORIGIN, origin, strict=True))}
            for number, origin in enumerate(origins)
        ],
        "vector_rates": [
            _vector_rate(row, devices[row["device"]])
            for row in read_rows(inputs / "hardware/published_peaks.csv")
            if row["engine"] == "vector"
        ],
    }


def _vector_rate(peak: Row, device: Row) -> Row:
    """Published peaks are rounded, and B200's is doubtful, so the rate is the nearest power of two."""
    rate = float(peak["tflops"]) * 1e6 / (int(device["compute_units"]) * int(device["boost_clock_mhz"]))
    return {
        "device": peak["device"],
        "dtype": peak["dtype"],
        "ops_per_clock": 2 ** round(log2(rate)),
        "published_tflops": peak["tflops"],
        "source": peak["source"],
    }
