"""The model that the GEMM explorer shows: an example, or the user's config.json."""

import json
from typing import Any

import numpy as np

from isalab.errors import IsalabError, choice
from isalab.sources.text import parsed_json
from isalab.throughput.gemm.model_configs import example_models, read_config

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
