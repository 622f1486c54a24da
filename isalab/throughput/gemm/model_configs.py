"""Reads the sizes of a transformer from its Hugging Face `config.json`."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from isalab.catalog.bundled import load_rows
from isalab.errors import IsalabError, unknown_name
from isalab.sources.paths import PathLike, as_path
from isalab.sources.text import open_source, parsed_json
from isalab.throughput.sizes import whole_number

# Other names of a setting, which count where it is absent.
_SYNONYMS = {
    "hidden_size": ("n_embd", "n_embed"),
    "num_hidden_layers": ("n_layer",),
    "num_attention_heads": ("n_head",),
    "intermediate_size": ("n_inner",),
    "num_experts": ("n_routed_experts", "num_local_experts"),
    "num_experts_per_tok": ("top_k_experts",),
    "shared_expert_intermediate_size": ("moe_shared_expert_intermediate_size",),
    "moe_intermediate_size": ("intermediate_size",),
    "intermediate_size_mlp": ("intermediate_size", "n_inner"),
    "decoder_sparse_step": ("interleave_moe_layer_step",),
}
_MOST_LAYERS = 10_000
# Where a layer is one block: its letter in a pattern, and its names in a list.
_BLOCKS = {
    "attention": ("*", "attention", "full_attention"),
    "mamba": ("M", "mamba", "linear_attention"),
    "mlp": ("-", "mlp"),
    "experts": ("E", "moe"),
}
_NOT_MODELLED = ("hidden_size_per_layer_input", "num_kv_shared_layers")


@dataclass(frozen=True)
class ModelConfig:
    settings: Mapping[str, Any]
    traits: tuple[str, ...]  # What the family's code does, and its settings do not say.
    needs: tuple[str, ...] = ()  # Settings that the config must state: the usual default is wrong here.

    def size(self, name: str, default: int | None = None, least: int = 1) -> int:
        for key in (name, *_SYNONYMS.get(name, ())):
            if self.settings.get(key) is not None:
                return whole_number(key, self.settings[key], least)
        if default is None:
            raise IsalabError(f"The config has no {name}.")
        return default

    def optional(self, name: str) -> int:
        return self.size(name, 0, least=0)

    @property
    def layers(self) -> int:
        if (count := self.size("num_hidden_layers")) > _MOST_LAYERS:
            raise IsalabError(f"The config has {count:,} layers, and the limit is {_MOST_LAYERS:,}.")
        return count

    def blocks(self) -> Counter[str]:
        """How many layers have each kind of block."""
        if "one_block_a_layer" in self.traits:
            return self._single_blocks()
        kinds = (self._listed("layer_types") or [])[: self.layers]
        interval = self.optional("full_attention_interval")
        linear = (
            kinds.count("linear_attention")
            if kinds or not interval
            else self.layers - self.layers // interval
        )
        wide = kinds.count("full_attention") if self.optional("global_head_dim") else 0
        routed = self._expert_layers()
        return Counter(
            attention=self.layers - linear - wide,
            global_attention=wide,
            linear_attention=linear,
            mlp=self.layers - routed * ("experts_beside_mlp" not in self.traits),
            experts=routed,
        )

    def _single_blocks(self) -> Counter[str]:
        listed = self._listed("layers_block_type") or list(
            str(self.settings.get("hybrid_override_pattern") or "")
        )
        found = Counter({kind: sum(map(listed.count, names)) for kind, names in _BLOCKS.items()})
        if not listed or found.total() < len(listed):
            raise IsalabError("The config needs a hybrid_override_pattern of the letters M, E, * and -.")
        return found

    @property
    def indexer_layers(self) -> int:
        kinds = self._listed("indexer_types") or []
        return self.layers - kinds[: self.layers].count("shared") if "indexer" in self.traits else 0

    def _expert_layers(self) -> int:
        if not self.optional("num_experts"):
            return 0
        if (kinds := self._listed("mlp_layer_types")) is not None:
            return kinds[: self.layers].count("sparse")
        if (listed := self._listed("moe_layers")) is not None:
            return sum(layer in listed for layer in range(self.layers))
        dense = self._listed("mlp_only_layers") or []
        step, frequency = self.size("decoder_sparse_step", 1), self.size("moe_layer_freq", 1)
        layers = range(self.optional("first_k_dense_replace"), self.layers)
        return sum(it not in dense and (it + 1) % step == it % frequency == 0 for it in layers)

    def _listed(self, name: str) -> list[Any] | None:
        value = self.settings.get(name)
        if not isinstance(value, list | tuple | None):
            raise IsalabError(f"{name} must be a list, not {value!r}.")
        return None if value is None else list(value)


def read_config(config: Any) -> ModelConfig:
    """From a path, JSON text, a dict, a config object of transformers or the name of an example."""
    examples = {name.casefold(): settings for name, settings in example_models().items()}
    if isinstance(config, str) and config.strip().casefold() in examples:
        config = examples[config.strip().casefold()]
    elif hasattr(config, "to_dict"):
        config = config.to_dict()
    elif isinstance(config, str) and config.lstrip("\ufeff \t\r\n").startswith("{"):
        config = parsed_json(config.lstrip("\ufeff"), "The config")
    elif not isinstance(config, Mapping):
        config = _from_file(config)
    if isinstance(config, Mapping) and isinstance(config.get("text_config"), Mapping):
        config = config["text_config"]
    if not isinstance(config, Mapping) or not isinstance(family := config.get("model_type"), str):
        raise IsalabError("The config has no model_type. A model's config.json has one, such as 'llama'.")
    if (family := family.strip().lower()) not in model_families():
        hint = "If its layers are those of a known type, give that as its model_type."
        raise IsalabError(f"{unknown_name('model_type', family, model_families())} {hint}")
    known = model_families()[family]
    for name in known.needs:
        if not config.keys() & {name, *(_SYNONYMS[name] if name == "num_experts" else ())}:
            raise IsalabError(f"The config has no {name}.")
    model = ModelConfig({**known.settings, **config}, known.traits)
    if used := [name for name in _NOT_MODELLED if model.optional(name)]:
        raise IsalabError(f"The config sets {used[0]}, and such layers are not modelled.")
    return model


@cache
def model_families() -> dict[str, ModelConfig]:
    families: dict[str, ModelConfig] = {}
    for row in load_rows(
        "model_families", dict.fromkeys(("model_types", "traits", "defaults", "needs"), "object")
    ):
        family = ModelConfig(_settings(row["defaults"]), row["traits"] or (), row["needs"] or ())
        families |= dict.fromkeys(row["model_types"], family)
    return families


@cache
def example_models() -> dict[str, dict[str, Any]]:
    rows = load_rows("example_models", {"settings": "object"})
    return {row["model"]: {"model_type": row["model_type"]} | _settings(row["settings"]) for row in rows}


def _settings(pairs: tuple[str, ...] | None) -> dict[str, int]:
    return {key: int(value) for key, value in (pair.split("=") for pair in pairs or ())}


def _from_file(path: PathLike) -> Any:
    location = as_path(path)
    if isinstance(path, str) and re.fullmatch(r"(?!.*\.json)[\w.-]+", path) and not os.path.lexists(path):
        raise IsalabError(f"{unknown_name('example', path, example_models())} No file has that name either.")
    source = open_source(location / "config.json" if location.is_dir() else location)
    return parsed_json(source.text, source.path)
