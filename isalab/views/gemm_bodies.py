"""What the GEMM explorer draws, for one GEMM and for a whole model."""

import pandas as pd
from markupsafe import Markup

from isalab.catalog.dtypes import type_bits
from isalab.frames import Row, frame_rows
from isalab.markup import render
from isalab.plots.geometry.charts import Chart, short_number
from isalab.plots.geometry.gemm import PHASES, roofline, time_spans, token_charts
from isalab.throughput.gemm.devices import GemmDevice
from isalab.throughput.gemm.model import Terms
from isalab.throughput.gemm.transformer import LEFT_OUT
from isalab.views.svg_charts import charts


def gemm_body(frame: pd.DataFrame, sweep: Chart, refusals: list[str]) -> Markup:
    rows = frame_rows(frame)
    lanes = zip(*map(time_spans, rows), strict=True)
    return render(
        "gemm_explorer",
        rows=rows,
        refusals=refusals,
        charts=charts((roofline(frame), 350), (sweep, 560)),
        lanes=[spans for spans in lanes if any(span.length for span in spans)],
        phases=PHASES,
        number=short_number,
        bound=_bound,
    )


def _bound(row: Row) -> str:
    largest = max((*Terms._fields, "overhead"), key=lambda term: row[f"{term}_us"])
    return " ≈ ".join(dict.fromkeys((row["bound"], largest)))


def model_body(
    frame: pd.DataFrame, curve: pd.DataFrame, devices: list[GemmDevice], gpus: int, refusals: list[str]
) -> Markup:
    rows = frame_rows(frame)
    columns = [[row for row in rows if row["device"] == device.name] for device in devices]
    totals = [_total(*pair) for pair in zip(devices, columns, strict=True)]
    return render(
        "gemm_model",
        totals=sorted(totals, key=lambda total: total["time_us"]),
        devices=totals,
        gemms=list(zip(*columns, strict=True)),
        gpus=gpus,
        left_out=LEFT_OUT,
        refusals=refusals,
        charts=charts(*((chart, 455) for chart in token_charts(curve, rows[0]["tokens"]))),
        number=short_number,
    )


def _total(device: GemmDevice, rows: list[Row]) -> Row:
    times = {name: sum(row[name] * row["count"] for row in rows) for name in ("time_us", "low_us", "high_us")}
    weights_gb = sum(row["weights"] for row in rows) * type_bits(rows[0]["dtype"]) / 8 / 2**30
    dies, memory_gb = device.figure("dies") or 1, device.figure("memory_gb")
    return (
        rows[0]
        | times
        | {
            "weights_gb": weights_gb,
            "memory_gb": memory_gb and memory_gb / dies,
            "dies": dies,
            "extrapolated": any(row["extrapolated"] for row in rows),
        }
    )
