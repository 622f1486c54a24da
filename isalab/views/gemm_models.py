"""The GEMM explorer's comparison of devices on a whole model."""

import json
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from isalab.catalog.dtypes import type_bits
from isalab.errors import IsalabError, choice
from isalab.frames import Row, frame_rows
from isalab.markup import render
from isalab.plots.geometry.charts import number_text
from isalab.plots.geometry.gemm import token_charts
from isalab.sources.text import parsed_json
from isalab.throughput.gemm.devices import GemmDevice
from isalab.throughput.gemm.model_configs import example_models, read_config
from isalab.throughput.gemm.transformer import LEFT_OUT
from isalab.views.svg_charts import charts

OWN_MODEL = "your config.json"
_MOST_TOKENS = 2**14


def sizes_text(config: Any) -> str:
    """A config as JSON, without the nested parts, which hold no size and would only lengthen a link."""
    settings = read_config(config).settings
    return json.dumps(
        {key: value for key, value in settings.items() if not isinstance(value, dict)}, default=str
    )


def chosen_config(model: str, text: str) -> Any:
    """Pasted text is parsed here, so that it is never taken for a path."""
    if choice("model", model, (*example_models(), OWN_MODEL)) != OWN_MODEL:
        return model
    if not text.strip():
        raise IsalabError("Paste a model's config.json, or upload it.")
    if not isinstance(config := parsed_json(text.lstrip("\ufeff"), "The config"), dict):
        raise IsalabError("A config.json starts with {.")
    return json.loads(sizes_text(config))


def token_counts(tokens: int) -> list[int]:
    powers = 2 ** np.arange(int(np.log2(max(tokens, _MOST_TOKENS))) + 1)
    return sorted({*powers.tolist(), tokens})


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
        number=number_text,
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
