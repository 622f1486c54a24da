import json

import pytest

from isalab import IsalabError, estimate_gemm, model_gemms

LLAMA_8B = {
    "model_type": "llama",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "num_hidden_layers": 32,
    "vocab_size": 128256,
}
MIXTRAL = LLAMA_8B | {
    "model_type": "mixtral",
    "vocab_size": 32000,
    "num_local_experts": 8,
    "num_experts_per_tok": 2,
}
DEEPSEEK_V3 = {
    "model_type": "deepseek_v3",
    "hidden_size": 7168,
    "intermediate_size": 18432,
    "moe_intermediate_size": 2048,
    "num_attention_heads": 128,
    "num_hidden_layers": 61,
    "first_k_dense_replace": 3,
    "n_routed_experts": 256,
    "n_shared_experts": 1,
    "num_experts_per_tok": 8,
    "q_lora_rank": 1536,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
    "vocab_size": 129280,
}
GPT2 = {
    "model_type": "gpt2",
    "n_embd": 768,
    "n_head": 12,
    "n_layer": 12,
    "n_inner": None,
    "vocab_size": 50257,
}


def shapes(*arguments):
    return {row[0]: tuple(row[2:7]) for row in model_gemms(*arguments).to_numpy().tolist()}


@pytest.mark.parametrize(
    ("config", "others", "published"),
    [
        (LLAMA_8B, 128256 * 4096, 8.03e9),
        (MIXTRAL, 32000 * 4096, 46.7e9),
        (DEEPSEEK_V3, 129280 * 7168, 671e9),
        (GPT2, 1024 * 768, 124.4e6),
    ],
)
def test_the_weights_and_the_embeddings_add_up_to_the_published_size(config, others, published):
    gemms = model_gemms(config, 100_000)
    assert gemms.weights.sum() + others == pytest.approx(published, rel=0.002)


def test_a_dense_model_on_several_gpus():
    assert shapes(LLAMA_8B, 512, 4) == {
        "qkv_proj": (512, 1536, 4096, 1, 32),
        "o_proj": (512, 4096, 1024, 1, 32),
        "gate_up_proj": (512, 7168, 4096, 1, 32),
        "down_proj": (512, 4096, 3584, 1, 32),
        "lm_head": (512, 32064, 4096, 1, 1),
    }
    assert shapes(LLAMA_8B, 1, 16)["qkv_proj"][1] == (2 + 1 + 1) * 128


def test_hybrid_layers():
    mamba = {"mamba_num_heads": 8, "mamba_head_dim": 16, "n_groups": 2, "ssm_state_size": 4}
    found = shapes(LLAMA_8B | mamba | {"model_type": "nemotron_h", "hybrid_override_pattern": "M-M*-M"}, 1)
    assert found["in_proj"] == (1, 128 + 128 + 2 * 2 * 4 + 8, 4096, 1, 3)
    assert [found[name][-1] for name in ("qkv_proj", "up_proj")] == [1, 2]
    gemma = {"model_type": "gemma4_text", "head_dim": 64, "global_head_dim": 512, "attention_k_eq_v": True}
    gemma |= {
        "num_global_key_value_heads": 2,
        "layer_types": ["sliding_attention"] * 30 + ["full_attention"] * 2,
    }
    assert shapes(LLAMA_8B | gemma, 1)["global_qkv_proj"] == (1, 34 * 512, 4096, 1, 2)


def test_only_experts_with_a_token_run():
    experts = model_gemms(DEEPSEEK_V3, [1, 32, 8192], 8).query("name == 'experts_down_proj'")
    assert experts[["m", "batch", "k", "count"]].to_numpy().tolist() == [
        [1, 8, 256, 58],
        [2, 163, 256, 58],
        [256, 256, 256, 58],
    ]


def test_the_rows_are_ready_for_an_estimate():
    gemms = model_gemms(LLAMA_8B, 1)
    total = (
        estimate_gemm("H100 SXM", gemms.m, gemms.n, gemms.k, "bf16", gemms.batch).time_us * gemms["count"]
    ).sum()
    assert model_gemms("llama-3.1-8b", 1, device=["H200", "H100 SXM"]).total_us[5:].sum() == total
    reading_the_weights = 7.5e9 * 2 / 3.35e6
    assert 1 < total / reading_the_weights < 1.4


def test_every_form_of_a_config(write):
    path = write("config.json", "\ufeff" + json.dumps(LLAMA_8B, indent=2))
    forms = [
        path,
        str(path),
        path.parent,
        json.dumps(LLAMA_8B),
        {"model_type": "llava", "text_config": LLAMA_8B},
    ]
    assert all(model_gemms(form, 7).equals(model_gemms(LLAMA_8B, 7)) for form in forms)


@pytest.mark.parametrize(
    ("config", "tokens", "gpus", "message"),
    [
        (LLAMA_8B | {"model_type": "mamba"}, 1, 1, "Unknown model_type 'mamba'"),
        ({"hidden_size": 8}, 1, 1, "no model_type"),
        (LLAMA_8B | {"hidden_size": None}, 1, 1, "has no hidden_size"),
        (LLAMA_8B | {"intermediate_size": [1, 2]}, 1, 1, "intermediate_size must be a whole number"),
        (LLAMA_8B | {"model_type": "mixtral"}, 1, 1, "has no num_experts"),
        (MIXTRAL | {"num_experts_per_tok": 9}, 1, 1, "to 9 experts, and has only 8"),
        ('{"model_type": "llama",\n}', 1, 1, r"line \d: not valid JSON"),
        (LLAMA_8B, 0, 1, "tokens must be"),
        (LLAMA_8B, 1, 3, "3 GPUs cannot share the 32 attention heads"),
    ],
)
def test_bad_input(config, tokens, gpus, message):
    with pytest.raises(IsalabError, match=message):
        model_gemms(config, tokens, gpus)


def test_a_misspelt_example_gets_the_close_matches():
    with pytest.raises(IsalabError, match=r"Close matches: Llama-3\.1-8B.* No file has that name"):
        model_gemms("Llama-3-8B", 1)
