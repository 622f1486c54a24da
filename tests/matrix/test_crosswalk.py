import math
import re

import pandas as pd
import pytest

import isalab
from isalab import IsalabError, crosswalk

EVERYTHING = crosswalk()


def test_question_14_an_iree_intrinsic_on_each_generation():
    assert crosswalk("MFMA_F32_16x16x4_F32").set_index("target")["instruction"].to_dict() == {
        "gfx908": "v_mfma_f32_16x16x4f32",
        "gfx90a": "v_mfma_f32_16x16x4f32",
        "gfx942": "v_mfma_f32_16x16x4_f32",
        "gfx950": "v_mfma_f32_16x16x4_f32",
    }


@pytest.mark.parametrize(
    "name",
    [
        "v_mfma_f32_16x16x16f16",
        " V_MFMA_F32_16X16X16_F16\n",
        "mfma_f32_16x16x16_f16",
        "\tv_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]",
        "#iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>",
        "MMAIntrinsic::MFMA_F32_16x16x16_F16",
        "%d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a,",
        "int_amdgcn_mfma_f32_16x16x16f16",
        "acc = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, acc, 0, 0, 0);",
        "%0 = rocdl.mfma.f32.16x16x16f16 %a, %b",
        "ROCDL::mfma_f32_16x16x16f16",
    ],
)
def test_a_name_as_people_paste_it(name):
    names = ["instruction", "iree_intrinsic", "llvm_intrinsic", "clang_builtin", "rocdl_op"]
    assert crosswalk(name, "MI300X")[names].values.tolist() == [
        [
            "v_mfma_f32_16x16x16_f16",
            "MFMA_F32_16x16x16_F16",
            "llvm.amdgcn.mfma.f32.16x16x16f16",
            "__builtin_amdgcn_mfma_f32_16x16x16f16",
            "rocdl.mfma.f32.16x16x16f16",
        ]
    ]


@pytest.mark.slow
@pytest.mark.parametrize("column", ["instruction", "llvm_declaration", "clang_builtin", "rocdl_op"])
def test_every_name_leads_back_to_its_rows(column):
    for name, count in EVERYTHING[column].value_counts().iloc[:: 2 if column == "instruction" else 1].items():
        assert (crosswalk(name)[column] == name).sum() == count


def test_every_iree_intrinsic_has_one_instruction_on_each_of_its_targets():
    uncompilable = []
    for name, intrinsic in isalab.intrinsics().iterrows():
        rows = crosswalk(name)
        named = rows[rows["iree_virtual" if intrinsic["kind"] == "virtual" else "iree_intrinsic"] == name]
        assert (named.groupby("target")["instruction"].nunique() == 1).all()
        uncompilable += [(name[:11], target) for target in set(intrinsic["targets"]) - set(named["target"])]
    assert set(uncompilable) == {("NV_MMA_SYNC", "sm_70"), ("NV_MMA_SYNC", "sm_75")}


@pytest.mark.parametrize("wave", [32, 64])
def test_every_amd_instruction_has_vectors_as_wide_as_its_registers(wave):
    def registers(vector):
        count, element = re.fullmatch(r"<?(?:(\d+) x )?(\w+)>?", vector).groups()
        bits = {"half": 16, "bfloat": 16, "float": 32, "double": 64}.get(element) or int(element[1:])
        return math.ceil(int(count or 1) * bits / 32)

    instructions = isalab.matrix_instructions(wave=wave).dropna(subset="cycles")
    joined = instructions.merge(EVERYTHING, "left", ["target", "wave", "instruction", "dtype"])
    for operand in "abcd":
        known = joined.dropna(subset=f"regs_{operand}")
        assert known[f"{operand}_vector"].map(registers).tolist() == known[f"regs_{operand}"].tolist()
    assert (joined["index_vector"].notna() == joined["sparse"]).all()
    assert (joined["scale_vector"].notna() == joined["scale_block"].notna()).all()


def test_builtins_and_types_differ_by_target_and_wave():
    rows = crosswalk("__builtin_amdgcn_wmma_f32_16x16x16_f16_w32").set_index(["target", "wave"])
    columns = ["clang_builtin", "a_vector", "d_vector"]
    stem = "__builtin_amdgcn_wmma_f32_16x16x16_f16"
    assert rows.loc[("gfx1100", 64), columns].tolist() == [f"{stem}_w64", "<16 x half>", "<4 x float>"]
    assert rows.loc[("gfx1201", 32), columns].tolist() == [f"{stem}_w32_gfx12", "<8 x half>", "<8 x float>"]
    assert crosswalk("WMMAR4_F32_16x16x16_F16", "RDNA4", wave=64)["note"].tolist() == [
        "IREE uses waves of 32."
    ]


@pytest.mark.parametrize(
    ("name", "target", "expansion"),
    [
        ("VMFMA_F32_16x16x32_F16", "gfx90a", "2 × v_mfma_f32_16x16x16f16 along K"),
        ("VMFMA_F32_32x32x16_F16", "gfx950", "2 × v_mfma_f32_32x32x8_f16 along K"),
        ("VMFMA_F32_16x16x32_F8E4M3FNUZ", "gfx942", "1 × v_mfma_f32_16x16x32_fp8_fp8 with K reordered"),
        ("VDMFMA_I32_8x16x128x2_I8", "gfx942", "2 × v_smfmac_i32_16x16x64_i8 along K, with each dense row"),
        ("VDMFMA_F32_8x16x128x1_F8E5M2_F8E4M3FN", "gfx950", "1 × v_smfmac_f32_16x16x128_bf8_fp8 with each"),
    ],
)
def test_a_virtual_intrinsic_names_what_it_expands_to(name, target, expansion):
    assert crosswalk(name, target)["expansion"].item().startswith(f"{name} = {expansion}")


def test_what_a_tool_lacks_is_na_with_a_note():
    row = crosswalk("v_swmmac_f32_16x16x128_fp8_fp8").iloc[0]
    assert row["rocdl_op"] is pd.NA and "no ROCDL op" in row["note"] and "64 bits of index" in row["note"]
    row = crosswalk("llvm.nvvm.mma.m16n8k16.row.col.bf16", "H100").iloc[0]
    assert row["iree_intrinsic"] is pd.NA and "description of sm_90 is not bundled" in row["note"]


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        (
            "v_wmma_f32_16x16x32_f16",
            "gfx1201",
            "exists on gfx1250.*nearest on gfx1201 is v_wmma_f32_16x16x16_f16",
        ),
        ("rocdl.mfma.f32.16x16x8.xf32", "gfx950", "exists on gfx942.*is v_mfma_f32_16x16x4_f32"),
        ("MFMA_F32_16x16x32_F8E4M3FNUZ", "gfx950", r"on gfx942.*IREE's MFMA_F32_16x16x32_F8E4M3FN\)"),
        ("MFMA_F32_16x16x16_BF16", "gfx90a", "The instruction is there, as v_mfma_f32_16x16x16bf16_1k"),
        ("WMMAR3_F32_16x16x16_F16", "gfx1201", "IREE's WMMAR4_F32_16x16x16_F16"),
        ("NV_MMA_SYNC_F32_16x8x16_F16", "sm_75", "IREE lists it there, but LLVM 22 cannot compile it"),
        ("NV_MMA_SYNC_F32_16x8x16_F16", "gfx942", "nearest on gfx942 is v_mfma_f32_16x16x16_f16"),
        ("v_mfma_f32_16x16x32_bf8_bf8", "sm_89", "nearest on sm_89 is mma.sync.*e5m2"),
        ("v_mfma_f32_16x16x4f32", "gfx1030", "gfx1030 has no matrix instructions"),
        ("__builtin_amdgcn_mfma_f32_16x16x16_f16", None, "matches: __builtin_amdgcn_mfma_f32_16x16x16f16"),
        ("", None, "Unknown matrix instruction"),
    ],
)
def test_an_error_says_where_and_what_is_nearest(name, target, message):
    with pytest.raises(IsalabError, match=message):
        crosswalk(name, target)


def test_a_wave_size_that_does_not_exist():
    with pytest.raises(IsalabError, match="gfx942 has waves of 64 lanes, not 32"):
        crosswalk(target="gfx942", wave=32)
    with pytest.raises(IsalabError, match="has waves of 64 lanes"):
        crosswalk("MFMA_F32_16x16x4_F32", wave=32)
