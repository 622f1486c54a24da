"""The GEMMs of a transformer's forward pass."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from isalab.catalog.lookup import one_or_many
from isalab.errors import IsalabError
from isalab.frames import Row
from isalab.sources.paths import PathLike
from isalab.throughput.gemm.devices import GemmDevice
from isalab.throughput.gemm.estimates import estimate_gemm
from isalab.throughput.gemm.model_configs import ModelConfig, read_config
from isalab.throughput.gemm.model_weights import Shard, Weight
from isalab.throughput.sizes import flag, whole_number, whole_numbers

LEFT_OUT = "Attention itself, communication between GPUs, norms and activations are left out."
_COLUMNS = {"name": "string"} | dict.fromkeys(("tokens", "m", "n", "k", "batch", "count", "weights"), "int64")
_ESTIMATED = ["time_us", "low_us", "high_us", "tflops", "bound", "calibrated", "extrapolated"]


def model_gemms(
    config: PathLike | Mapping[str, Any],
    tokens: npt.ArrayLike,
    tensor_parallel: int = 1,
    *,
    device: str | GemmDevice | Iterable[str | GemmDevice] | None = None,
    dtype: object = "bf16",
    block_scaled: bool = False,
) -> pd.DataFrame:
    """The GEMMs that one GPU runs in a forward pass of a transformer.

    Attention itself, communication between GPUs, norms and activations are left out. Experts are one GEMM
    with a `batch`, and tokens are routed to them at random.

    Args:
        config: A Hugging Face `config.json`: its path, its folder, its text or a dict. Or one of the examples
            `"Llama-3.1-8B"`, `"Llama-3.1-70B"`, `"Qwen3-30B-A3B"`, `"gpt-oss-120b"` and `"DeepSeek-V3"`.
        tokens: The number of tokens in the pass, or several such numbers.
        tensor_parallel: How many GPUs share the heads, the MLPs and the vocabulary.
        device: One device or several, to estimate each GEMM on.
        dtype: The input type of every GEMM, for those estimates.
        block_scaled: Whether those inputs have block scales.

    Returns:
        A row per GEMM, with its `name`, `m`, `n`, `k` and `batch`. `count` is how often it runs. With
        `device`, a row also has its estimate, and `total_us` is that time × `count`.

    Example:
        >>> isalab.model_gemms("Llama-3.1-8B", tokens=512)[["name", "m", "n", "k", "count"]]
                   name    m       n      k  count
        0      qkv_proj  512    6144   4096     32
        1        o_proj  512    4096   4096     32
        2  gate_up_proj  512   28672   4096     32
        3     down_proj  512    4096  14336     32
        4       lm_head  512  128256   4096      1
    """
    model = read_config(config)
    weights = [
        it for it in Shard(model, whole_number("tensor_parallel", tensor_parallel)).weights() if it.layers
    ]
    rows = [_row(model, it, int(count)) for count in whole_numbers("tokens", tokens).flat for it in weights]
    frame = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    if device is not None:
        frame = _estimated(frame, one_or_many(device), dtype, flag("block_scaled", block_scaled))
    frame.attrs["left_out"] = LEFT_OUT
    return frame


def _estimated(gemms: pd.DataFrame, devices: list[Any], dtype: object, block_scaled: bool) -> pd.DataFrame:
    column: Any = np.array(devices, dtype=object)[:, None]
    times = estimate_gemm(column, gemms["m"], gemms["n"], gemms["k"], dtype, gemms["batch"], block_scaled)
    repeated = gemms.iloc[np.tile(gemms.index, len(devices))].reset_index(drop=True)
    frame = pd.concat([times[["device", "dtype"]], repeated, times[_ESTIMATED]], axis=1)
    return frame.assign(total_us=frame["time_us"] * frame["count"])


def _row(model: ModelConfig, weight: Weight, tokens: int) -> Row:
    m, batch, experts = tokens, 1, 1
    if weight.is_routed:
        experts, chosen = model.size("num_experts"), model.size("num_experts_per_tok")
        if chosen > experts:
            raise IsalabError(f"The config sends a token to {chosen} experts, and has only {experts}.")
        # The expected number of experts that get a token at all. Only their weights are read.
        batch = round(experts * (1 - (1 - chosen / experts) ** tokens))
        m = ceil(tokens * chosen / batch)
    n, k = (whole_number(f"A side of {weight.name}", side) for side in (weight.n, weight.k))
    if (weights := n * k * experts * weight.layers) >= 2**63:
        raise IsalabError(f"{weight.name} has too many weights to count in 64 bits.")
    return dict(zip(_COLUMNS, (weight.name, tokens, m, n, k, batch, weight.layers, weights), strict=True))
