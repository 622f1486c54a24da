"""Questions that GPU programmers ask in public, answered with the calls of docs/questions.md."""

import pandas as pd
import pytest

import isalab

# Each is a call of that page's, perhaps with other arguments, and what its answer must say.
QUESTIONS = [
    ('cache_policy(17, "gfx942")', ["sc0 sc1"]),
    ('cache_policy(17, "gfx1201")', ["TH_LOAD_NT", "SCOPE_DEV"]),
    ('cache_policy(17, "gfx1100")', ["Assembly glc Meaning", "Bit 4 (scc) is dropped"]),
    ('translate_cache_policy(2, "gfx942", "gfx1201")', ["gfx942 nt", "aux=2 means CU scope, high-temporal"]),
    ('translate_cache_policy(2, "gfx1100", "gfx1201")', ["gfx1100 slc", "high-temporal"]),
    ('enum("SchedGroupMask").format(~0x2)', ["bits 12-31", "cannot be negated"]),
    ('peaks("MI300X", "bf16", sparse=False).formula.item()', ["2048", "304 CUs", "2.1 GHz = 1307.4"]),
    ('peaks("MI999", "bf16")', ["Unknown device"]),
    ("targets().fp8", ["gfx942 FNUZ", "gfx950 OCP", "gfx1201 OCP"]),
    ('number_format("e4m3", "gfx942").decode(0x7E)', ["224"]),
    ('number_format("e4m3", "gfx950").decode(0x7E)', ["448"]),
    ('mma("v_wmma_f32_16x16x16_f16", "gfx1100").locate("D", 3, 5)', ["lane register", "3 5 21 1 0"]),
    ('mma("v_wmma_f32_16x16x16_f16", "gfx1201").locate("D", 3, 5)', ["lane register", "3 5 5 3 0"]),
    (
        'mma("v_wmma_i32_16x16x16_iu8", "gfx1100").compare(mma("v_wmma_i32_16x16x16_iu8", "gfx1201"))',
        ["A different copies 2 → 1, registers 4 → 2", "D different 224 of 256 elements move"],
    ),
    (
        'mma("v_wmma_f32_16x16x32_f16", "gfx1201")',
        ["exists on gfx1250", "nearest on gfx1201 is v_wmma_f32_16x16x16_f16"],
    ),
    (
        'compare("gfx942", "gfx950")',
        ["16x16x8_xf32 removed", "32x32x4_xf32 removed", "the same bytes mean other numbers"],
    ),
    ('decode("D3CD000A 0C1A0902", "gfx942")', ["v_mfma_f32_16x16x16_f16 v[10:13], a[2:3], v[4:5], v[6:9]"]),
    ('decode(encode("s_waitcnt", "gfx942", simm16=0xC07F), "gfx942")', ["s_waitcnt lgkmcnt(0)"]),
    ('decode(encode("s_waitcnt", "gfx1100", simm16=0xC07F), "gfx1100")', ["s_waitcnt vmcnt(48) lgkmcnt(7)"]),
    (
        'search(audit(), "gfx1100 Tensile")',
        ["MaxLgkmcnt gfx1100 Tensile 15 LLVM 22 63", "has v_fmac_f16.", "has v_pk_fmac_f16."],
    ),
    (
        'crosswalk("MFMA_F32_16x16x4_F32")',
        ["gfx90a 64 v_mfma_f32_16x16x4f32", "gfx942 64 v_mfma_f32_16x16x4_f32"],
    ),
    ('occupancy("gfx1100", vgprs=128)', ["wave32: 10 of 16 waves per SIMD, limited by vector registers"]),
    (
        'mma("v_mfma_scale_f32_16x16x128_f8f6f4", "gfx950")',
        ["16 bytes", "A: 16×128 f8E4M3FN in 8 registers", "D: 16×16 f32 in 4 registers", "SA:", "SB:"],
    ),
    ('mma("v_mfma_scale_f32_16x16x128_f8f6f4", "gfx942")', ["it exists on gfx950. "]),
]


def evaluate(call):
    return eval(call, {name: getattr(isalab, name) for name in isalab.__all__})


@pytest.mark.parametrize(("call", "expected"), QUESTIONS, ids=[call for call, _ in QUESTIONS])
def test_the_answer(call, expected):
    try:
        answer = evaluate(call)
    except isalab.IsalabError as error:
        answer = error
    text = answer.to_string() if isinstance(answer, pd.DataFrame | pd.Series) else str(answer)
    assert [part for part in expected if part not in " ".join(text.split())] == []
