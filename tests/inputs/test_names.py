"""Every name that a public function takes, in any letter case and with stray spaces."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest

import isalab
from isalab import plots, views
from tools import sample_inputs as samples

MFMA = "v_mfma_f32_16x16x16_f16"
# `n` respells a name.
CALLS = [
    lambda n: isalab.accumulation_error(n("MI300X"), n("fp8"), [[0.1]], [[0.3]], accumulator=n("fp32")),
    lambda n: isalab.assemble(n("s_endpgm"), n("MI300X")),
    lambda n: isalab.instruction(n("s_endpgm"), n("gfx942")).text,
    lambda n: isalab.read_kernels("s_endpgm\n", target=n("gfx942")),
    lambda n: isalab.describe(n("v_add_f32"), n("gfx942")).summary,
    lambda n: isalab.diff_kernels("s_endpgm\n", "s_nop 0\ns_endpgm\n", target=n("gfx942")),
    lambda n: isalab.lane_map("v_mov_b32 v0, v1 row_shr:1", n("gfx942")),
    lambda n: isalab.lint("s_endpgm\n", n("gfx942")),
    lambda n: isalab.run("s_endpgm\n", target=n("gfx942")).findings,
    lambda n: isalab.step_through("v_mov_b32 v1, 7", n("gfx942")),
    lambda n: isalab.wave(n("gfx1100")).v.shape,
    lambda n: isalab.audit(n("gfx1100"), rocm=n("rocm-6.3")),
    lambda n: isalab.bank_conflicts(n("ds_read_b32"), n("gfx942"), range(0, 512, 8)).frame,
    lambda n: isalab.cache_policies(17, n("store")),
    lambda n: isalab.cache_policy(17, n("gfx942"), n("store")),
    lambda n: isalab.calibrate_gemm(
        n("MI300X"),
        pd.DataFrame({n("m"): [512], "n": 512, "k": 512, n("time_us"): 9, "gpu": n("MI300X")}),
        n("bf16"),
    ),
    lambda n: isalab.capabilities(n("ROCm 6.3")),
    lambda n: isalab.check_port(isalab.example_kernel(), n("gfx950")),
    lambda n: isalab.compare(n("MI300X"), n("RDNA4")),
    lambda n: isalab.crosswalk(n(MFMA), n("gfx942")),
    lambda n: isalab.crosswalk(n("MFMA_F32_16x16x4_F32")),
    lambda n: isalab.custom_device(n("MI300X"), peak_tflops={n("bf16"): 900}, **{n("compute_units"): 9}),
    lambda n: isalab.decode(n("0x0a00cdd302091a0c"), n("gfx942:xnack-"), order=n("bytes")),
    lambda n: isalab.encode(n("v_add_f32_e64"), n("gfx942"), **{n("vdst"): n("v1"), n("src0"): n("vcc_lo")}),
    lambda n: isalab.encodings(n("CDNA3")),
    lambda n: isalab.enum(n("SchedGroupMask")).read(n("valu|salu")),
    lambda n: isalab.estimate_gemm([n("H100 SXM"), n("MI300X")], 512, 512, 512, n("bf16")),
    lambda n: isalab.estimate_gemm("MI300X", 512, 512, 512, "fp16", instruction=n(MFMA), tile=n("64x64")),
    lambda n: isalab.fields(n("D3CD000A 0C1A0902"), n("gfx942"), order=n("dwords")),
    lambda n: isalab.gemm_constants(n("MI300X")),
    lambda n: isalab.gemm_timings(pd.DataFrame({"m": [1], "n": 1, "k": 1, "us": 1, "dtype": n("bf16")})),
    lambda n: isalab.inner_product([1, 2], [3, 4], [n("gfx942")], n("fp16"), instruction=n(MFMA)),
    lambda n: isalab.instruction_mix(isalab.example_kernel(), n("mnemonic")),
    lambda n: isalab.instruction_names(n("ds_read_b32")),
    lambda n: isalab.instructions(n("gfx942")),
    lambda n: isalab.intrinsics(n("sm_89")),
    lambda n: isalab.layout(n(MFMA), n("gfx942"), n("A"), order=n("hardware")),
    lambda n: isalab.lds_layouts(n(MFMA), n("gfx942"), n("A"), 16, 16),
    lambda n: isalab.matmul([1, 2], [3, 4], n("B200"), n("nvfp4"), accumulator=n("fp32")).item(),
    lambda n: isalab.matrix_instructions(n("gfx1201")),
    lambda n: isalab.mma(n(MFMA), n("gfx942"), order=n("hardware")).layout(n("B")),
    lambda n: isalab.number_format(n("bf8"), n("gfx942")).encode(n("nan")),
    lambda n: isalab.number_format(n("f8E4M3FN")).encode(0.3, rounding=n("toward_zero")),
    lambda n: isalab.occupancy(n("gfx1100"), 128),
    lambda n: isalab.occupancies(n("gfx1100"), 128),
    lambda n: isalab.occupancy_steps([n("gfx942"), n("RDNA3")], n("lds_bytes")),
    lambda n: isalab.operands(n("gfx942")),
    lambda n: isalab.peak(n("AMD Instinct MI300X"), n("torch.bfloat16"), accumulator=n("fp32")),
    lambda n: isalab.peaks([n("MI300X")], [n("fp8")], by=n("instruction")),
    lambda n: isalab.model_gemms(
        {"model_type": n("gpt2"), "n_embd": 8, "n_head": 2, "n_layer": 1, "vocab_size": 9}, 1
    ),
    lambda n: isalab.profile_kernel(isalab.example_kernel(), n("gemm_fp8"), n("gfx942")),
    lambda n: isalab.profile_kernel("generic.s", target=n("gfx11-generic")),
    lambda n: isalab.quantize_mx(np.arange(32.0), n("fp4"), scale=n("e8m0")).frame,
    lambda n: isalab.quantize_mx([4.5], n("nvfp4"), rule=n("rceil"), rounding=n("stochastic"), seed=0).frame,
    lambda n: isalab.rank_gemm(n("MI300X"), 512, 512, 512, n("fp16"), instruction=n(MFMA)),
    lambda n: isalab.read_capabilities("AsmCaps.py", n("v6.3")),
    lambda n: isalab.read_isa("isa.zip", n("gfx1201")).name,
    lambda n: isalab.read_isa("isa.zip", n("Isa/a.xml")).name,
    lambda n: isalab.search(isalab.formats(), n("PK2 f16")),
    lambda n: isalab.search_instructions(n("ds_read b64"), [n("gfx942")]),
    lambda n: isalab.side_by_side([n("MI300X"), n("gfx950")]),
    lambda n: isalab.translate_cache_policy(2, n("gfx942"), n("gfx1201"), n("store")),
    lambda n: isalab.translate_wait(n("s_waitcnt vmcnt(3)"), n("gfx942"), n("gfx1201")),
    lambda n: isalab.unpack_register(n("0x3c00"), n("FMT_NUM_PK2_F16"), n("gfx942")),
    lambda n: isalab.valid_targets("0a00cdd302091a0c", order=n("bytes")),
    lambda n: plots.peaks(isalab.peaks("MI210"), measure=n("ops_per_clock")).axes[0].get_ylabel(),
    lambda n: plots.generations(isalab.peaks(dtype="fp8"), measure=n("tflops")).axes[0].get_ylabel(),
    lambda n: views.ArithmeticExplorer([n("MI300X")], n("fp16"), accumulator=n("fp32")),
    lambda n: views.CatalogBrowser(n("intrinsics"), kind=n("native"), target=n("gfx942")),
    lambda n: views.Comparer([n("MI300X"), n("gfx950")], section=n("hazards"), operand=n("A")),
    lambda n: views.EncodingInspector(target=n("gfx942"), other=n("gfx90a"), order=n("dwords")),
    lambda n: views.EnumInspector(n("SchedGroupMask"), n("valu")),
    lambda n: views.GemmExplorer([n("MI300X")], dtype=n("fp16"), along=n("k")),
    lambda n: views.InstructionBrowser(n("ds_read"), [n("gfx942")]),
    lambda n: views.KernelViewer(kernel=n("gemm_fp8"), to=n("gfx950"), rows=n("matrix")),
    lambda n: views.LayoutExplorer(n(MFMA), n("gfx942"), n("A"), order=n("hardware")),
    lambda n: views.NumberExplorer(n("e5m2"), targets=[n("gfx942")], rounding=n("toward_zero")),
    lambda n: views.OccupancyExplorer([n("gfx942")], resource=n("lds_bytes")),
    lambda n: views.ThroughputExplorer([n("MI300X")], [n("bf16")], measure=n("tflops"), by=n("dtype")),
]


def shown(result):
    if isinstance(result, views.base.View):
        assert result.error is None
        result = result.frame
    return result.to_csv() if isinstance(result, pd.DataFrame) else repr(result)


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__code__.co_names[1])
@pytest.mark.slow
def test_a_name_in_any_letter_case_and_with_stray_spaces(call, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("AsmCaps.py", samples.capabilities(1))
    write("isa.zip", samples.zipped({"Isa/a.xml": samples.isa_xml(1)}))
    write("generic.s", samples.HAND_WRITTEN.replace(b"gfx1100", b"gfx11-generic"))
    expected = shown(call(str))
    assert shown(call(lambda name: f" {name.upper()}\t")) == expected
    assert shown(call(lambda name: f"\u00a0{name.lower()} \r\n")) == expected


def test_every_function_that_takes_a_name_is_tried():
    takes_name = re.compile(
        "target|device|dtype|mnemonic|instruction|architecture|format|rocm|^(name|to|by)$"
    )
    functions = (name for name in isalab.__all__ if inspect.isfunction(getattr(isalab, name)))
    needed = {
        name
        for name in functions
        if any(map(takes_name.search, inspect.signature(getattr(isalab, name)).parameters))
    }
    assert needed <= {call.__code__.co_names[1] for call in CALLS}
