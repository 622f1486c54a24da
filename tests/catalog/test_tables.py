import json
import re

import pandas as pd
import pytest

import isalab

SIZES = {
    "formats": 132,
    "operand_types": 47,
    "capabilities": 29,
    "capability_notes": 44,
    "intrinsics": 118,
}


@pytest.mark.parametrize("name", [*SIZES, "devices", "targets", "enums", "matrix_instructions", "peaks"])
def test_a_table_has_real_dtypes_and_is_safe_to_modify(name):
    frame = getattr(isalab, name)()
    assert type(frame) is pd.DataFrame
    assert frame.index.is_unique
    assert len(frame) == SIZES.get(name, len(frame))
    assert set(frame.columns[frame.dtypes == "object"]) <= {"targets", "wave_sizes"}
    original = frame.copy()
    frame.iloc[0] = frame.iloc[-1]
    pd.testing.assert_frame_equal(getattr(isalab, name)(), original)


def test_format_names_account_for_their_widths():
    formats = isalab.formats()
    assert formats[["kind", "description"]].notna().all(axis=None)
    typed = formats.dropna(subset="element")
    padded = typed.index[typed["count"] * typed["element_bits"] != typed["bits"]]
    assert list(padded) == ["FMT_WMMA_DC_BF16", "FMT_WMMA_DC_F16"]
    assert formats.loc["FMT_WMMA_AB_16X32_IU4", "element":"cols"].tolist() == ["IU4", 4, 16, "AB", 16, 32]


def test_intrinsics_agree_with_irees_bindings(shared):
    frame = isalab.intrinsics()
    assert frame["kind"].value_counts().to_dict() == {"native": 98, "virtual": 18, "scaled": 2}
    for line in (shared / "reference/iree_intrinsics.jsonl").read_text().splitlines():
        known = json.loads(line)
        expected = [known["kind"], known["value"], *known["mnk"], known["blocks"], *known["types"]]
        assert frame.loc[known["name"], "kind":"c_type"].tolist() == expected


def test_intrinsic_values_are_taken_apart_and_have_their_targets():
    frame = isalab.intrinsics()
    assert frame.loc["WMMAR4_I32_16x16x16_I8", "value_vendor":].tolist() == [
        "AMD",
        "RDNA4",
        "8-bit integer",
        0,
    ]
    assert frame.loc["MFMA_SCALE_F32_32x32x64_B32", "value_architecture"] == "CDNA4"
    assert frame.loc["MFMA_F32_16x16x8_BF16", "targets"] == ("gfx90a",)
    assert frame.loc["VDMFMA_F32_8x16x64x2_F16", "targets"] == ("gfx942", "gfx950")
    assert frame["targets"].map(len).all()
    assert len(isalab.intrinsics("RX 7900 XT")) == 5
    with pytest.raises(isalab.IsalabError, match="unknown"):
        isalab.intrinsics("sm_90")


def test_question_5_fp8_flavours():
    assert isalab.targets().loc[["gfx942", "gfx950", "gfx1201", "gfx90a"], "fp8"].tolist() == [
        "FNUZ",
        "OCP",
        "OCP",
        "none",
    ]


def test_a_limit_that_iree_overstates_is_nvidias_own():
    limits = isalab.targets()["max_lds_bytes"]
    assert limits[["gfx950", "sm_80", "sm_86"]].tolist() == [160 * 1024, 163 * 1024, 99 * 1024]


def test_the_recorded_probes_reproduce_tensiles_table(llvm):
    probes = isalab.capability_notes()["probe"].dropna().drop(["KernargPreloading", "MaxVmcnt"])
    lines = [(name, probe) for name, listed in probes.items() for probe in listed.split(" | ")]
    text = "\n".join(probe for _, probe in lines)
    differing = set()
    for target, row in isalab.capabilities().iterrows():
        passing = set()
        for wave in (32, 64):
            result = llvm(
                "llvm-mc", "-triple=amdgcn", f"-mcpu={target}", f"-mattr=+wavefrontsize{wave}", text=text
            )
            failed = {int(line) for line in re.findall(r"<stdin>:(\d+):\d+: error", result.stderr)}
            passing |= {name for number, (name, _) in enumerate(lines, 1) if number not in failed}
        differing |= {(target, name) for name in probes.index if row[name] != (name in passing)}
    assert differing == {("gfx1250", name) for name in ("v_mov_b64", "v_dot2_f32_f16", "VOP3v_dot4_i32_i8")}
    assert all(target in isalab.capability_notes().loc[name, "caveat"] for target, name in differing)


def test_search_needs_every_word():
    assert list(isalab.search(isalab.intrinsics(), "wmmar3 I8").index) == ["WMMAR3_I32_16x16x16_I8"]
    assert isalab.search(isalab.formats(), "(.*").empty


def test_search_sees_any_index_and_every_column():
    peaks = isalab.peaks(["MI300X", "H200"], sparse=False).set_index(["device", "dtype"])
    assert list(isalab.search(peaks, "mi300x bf16").index) == [("MI300X", "bf16")]
    assert list(isalab.search(isalab.capabilities().T, "HasWMMA").index) == ["HasWMMA"]
    twice = pd.DataFrame([["first", "second"], ["third", "fourth"]], columns=["name", "name"])
    assert list(isalab.search(twice, ["first", "second"]).index) == [0]
    assert isalab.search(twice, "1").empty
