import numpy as np
import pandas as pd
import pytest

import isalab
from isalab import IsalabError, IsalabWarning

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")
SCALED = "v_wmma_scale_f32_16x16x128_f8f6f4"


def test_question_7_where_an_accumulator_element_is():
    for target, place in {"gfx1100": [1, 21], "gfx1201": [3, 5]}.items():
        found = isalab.mma("v_wmma_f32_16x16x16_f16", target, wave=32).locate("D", 3, 5)
        assert found[["register", "lane"]].to_numpy().tolist() == [place]


def test_question_9_an_instruction_of_another_target():
    with pytest.raises(
        IsalabError, match=r"exists on gfx1250\. The nearest on gfx1201 is v_wmma_f32_16x16x16_f16"
    ):
        isalab.mma("v_wmma_f32_16x16x32_f16", "gfx1201")


def test_question_16_the_card_of_a_scaled_mfma():
    name = "v_mfma_scale_f32_16x16x128_f8f6f4"
    mma = isalab.mma(name, "gfx950")
    assert mma.card.encoding_bytes == 16
    assert mma.card.valu_coexec_cycles is pd.NA
    assert mma.operands.registers.to_dict() == {"A": 8, "B": 8, "C": 4, "D": 4, "SA": 1, "SB": 1}
    assert "16 bytes" in repr(mma)
    assert "16 bytes" in mma._repr_html_()
    with pytest.raises(IsalabError, match=r"it exists on gfx950\."):
        isalab.mma(name, "gfx942")


@pytest.mark.parametrize(
    ("a", "b", "cycles", "registers"), [("fp8", "fp4", 32, [8, 4]), ("bf6", "fp4", 16, [6, 4])]
)
def test_f8f6f4_follows_its_types(a, b, cycles, registers):
    mma = isalab.mma("v_mfma_f32_16x16x128_f8f6f4", "MI355X", a_type=a, b_type=b)
    assert (mma.card.cycles, mma.operands.registers[["A", "B"]].tolist()) == (cycles, registers)
    assert mma.layout("B").attrs["modifiers"]["blgp"] == 4


@pytest.mark.parametrize(
    ("name", "target", "spelled"),
    [
        ("v_mfma_f32_16x16x4f32", "MI300X", "v_mfma_f32_16x16x4_f32"),
        (" MFMA_F32_16x16x16_BF16 ", "gfx90a", "v_mfma_f32_16x16x16bf16_1k"),
        ("v_mfma_i32_16x16x32i8", "gfx942", "v_mfma_i32_16x16x32_i8"),
        ("wmmar4_i32_16x16x16_i8", "RDNA4", "v_wmma_i32_16x16x16_iu8"),
        ("MFMA_SCALE_F32_32x32x64_B32", "gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4"),
        ("NV_MMA_SYNC_F32_16x8x16_BF16", "H100", "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"),
    ],
)
def test_any_spelling_finds_the_instruction(name, target, spelled):
    assert isalab.mma(name, target).card.instruction == spelled


def test_no_two_elements_overlap_and_each_layout_has_a_source(every_mma):
    for mma in every_mma:
        for operand, about in mma.operands.iterrows():
            frame = mma.layout(operand)
            sharing = 4 if mma.card["sparse"] and operand in ("A", "K") else 1
            slots = frame.lane * 4096 + (32 * frame.register + frame.bit_offset)
            assert set(np.unique(slots, return_counts=True)[1]) == {sharing}, mma
            assert len(frame) == mma.card.blocks * about.rows * about.cols * about.copies
            assert frame.lane.max() < mma.card.wave
            assert frame.attrs["checked_against"] == about.checked_against != ""


def assert_formula_holds(mma, operand, invertible=True):
    frame = mma.layout(operand)
    row, col = {"A": "ik", "K": "ik", "B": "kj"}.get(operand[-1], "ij")
    element = {"b": frame.block.to_numpy(), row: frame.row.to_numpy(), col: frame.col.to_numpy()}
    place = {name: frame[name].to_numpy() for name in ("lane", "register", "bit_offset")}
    forward, back = mma.formula(operand).split("\n\n")
    names = element | {"copy": place["lane"] // 16}
    exec(forward, names)
    assert all((names[name] == place[name]).all() for name in place), forward
    if invertible:
        names = {"b": 0} | place
        exec(back, names)
        if "next 3" in back:
            element["k"] = element["k"] // 4 * 4
        assert all((names[name] == element[name]).all() for name in element), back


def test_every_formula_runs_as_python_in_both_directions(every_mma):
    for mma in every_mma:
        for operand in mma.operands.index:
            assert_formula_holds(mma, operand)


def test_a_formula_follows_the_modifiers():
    for blgp in range(8):
        blocked = isalab.mma("v_mfma_f32_4x4x1_16b_f32", "gfx942", cbsz=2, abid=3, blgp=blgp)
        assert_formula_holds(blocked, "A", invertible=False)
        assert_formula_holds(blocked, "B", invertible=False)
    assert_formula_holds(isalab.mma("v_wmma_f16_16x16x16_f16", "gfx1100", 64, opsel=4), "D")
    assert_formula_holds(isalab.mma("v_swmmac_f16_16x16x32_f16", "gfx1201", 64, opsel=3), "K")


def test_a_place_gives_its_elements():
    mma = isalab.mma("v_mfma_f32_16x16x16_f16", "gfx942")
    assert mma.elements("A", lane=17, register=1)[["row", "col"]].to_numpy().tolist() == [[1, 6], [1, 7]]
    assert mma.elements("D", register=2).row.unique().tolist() == [2, 6, 10, 14]
    assert isalab.mma("v_mfma_f64_16x16x4_f64", "gfx942").elements("D", 0, 3).row.tolist() == [4]
    assert isalab.mma("v_wmma_i32_16x16x16_iu4", "gfx1201", 64).elements("A", lane=40).empty


def test_the_inputs_of_an_element_follow_the_modifiers():
    inputs = isalab.mma("v_mfma_f32_32x32x1_2b_f32", "gfx942", cbsz=1, abid=1, blgp=2).inputs(4, 7, block=0)
    assert inputs[["operand", "row", "col", "lane"]].to_numpy().tolist() == [
        ["A", 4, 0, 36],
        ["B", 0, 7, 39],
        ["C", 4, 7, 39],
    ]
    scaled = isalab.mma(SCALED, "gfx1250").inputs(1, 2)
    assert scaled.operand.value_counts().to_dict() == {"A": 128, "B": 128, "SA": 4, "SB": 4, "C": 1}


def test_negation_is_a_sign_column():
    half = isalab.mma("v_wmma_f32_16x16x16_f16", "gfx1100", neg=0b101, neg_hi=0b110)
    assert half.layout("A").groupby("bit_offset")["sign"].agg(set).to_dict() == {0: {-1}, 16: {1}}
    assert half.layout("B").groupby("bit_offset")["sign"].agg(set).to_dict() == {0: {1}, 16: {-1}}
    assert half.layout("C")[["sign", "absolute"]].drop_duplicates().to_numpy().tolist() == [[-1, True]]
    double = isalab.mma("v_mfma_f64_16x16x4_f64", "gfx942", blgp=6)
    assert [set(double.layout(name)["sign"]) for name in "ABCD"] == [{1}, {-1}, {-1}, {1}]
    assert set(isalab.layout("v_wmma_i32_16x16x16_iu8", "gfx1201", "A", neg=3)["sign"]) == {1}
    sparse = ("v_swmmac_f32_16x16x32_f16", "gfx1201", "A")
    assert isalab.layout(*sparse, neg=1)["sign"].isna().all()
    assert set(isalab.layout(*sparse, neg=1, neg_hi=1)["sign"]) == {-1}


def test_a_frame_is_safe_to_modify():
    frame = isalab.layout("v_mfma_f32_4x4x1f32", "gfx908", "A")
    frame.loc[:, ["lane", "sign"]] = -7
    assert isalab.layout("v_mfma_f32_4x4x1f32", "gfx908", "A")[["lane", "sign"]].min().tolist() == [0, 1]


def test_a_permutation_of_k_counts_only_if_every_operand_shares_it():
    def against_iree(name, target, **types):
        return isalab.mma(name, target, **types).compare(isalab.mma(name, target, order="iree", **types))

    rdna4 = against_iree("v_wmma_f32_16x16x16_f16", "gfx1201")
    assert rdna4.k_permutation["A"] == (0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15)
    scaled = "v_mfma_scale_f32_16x16x128_f8f6f4", "gfx950"
    assert against_iree(*scaled).verdict["A"] == "different"  # The scales stay behind.
    assert set(against_iree(*scaled, a_type="fp4", b_type="fp4").verdict) == {"identical"}
    port = isalab.mma("v_wmma_i32_16x16x16_iu8", "gfx1100").compare(
        isalab.mma("v_wmma_i32_16x16x16_iu8", "gfx1201")
    )
    assert port.detail[["A", "D"]].tolist() == ["copies 2 → 1, registers 4 → 2", "224 of 256 elements move"]


@pytest.mark.parametrize(
    ("name", "target"), [("v_swmmac_i32_16x16x128_iu8", "gfx1250"), ("v_smfmac_f32_16x16x64_f16", "gfx950")]
)
def test_a_disputed_layout_warns(name, target):
    with pytest.warns(IsalabWarning, match="Sources disagree"):
        isalab.layout(name, target, "K")


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (("v_mfma_f32_16x16x16_f16", "gfx942", "A"), {"cbsz": 1}, "has no CBSZ modifier"),
        (("v_mfma_f32_16x16x16_f16", "gfx942", "B"), {"blgp": 1}, "has no BLGP modifier"),
        (("v_mfma_f64_16x16x4f64", "gfx90a", "B"), {"blgp": 1}, "has no BLGP modifier"),
        (("v_mfma_f32_16x16x16_f16", "gfx942", "A"), {"neg": 1}, "has no NEG modifier"),
        (("v_wmma_f32_16x16x16_f16", "gfx1100", "D"), {"opsel": 4}, "has no OPSEL modifier"),
        (("v_smfmac_i32_16x16x128_i8", "gfx950", "K"), {"abid": 1}, "has no ABID modifier"),
        (
            ("v_wmma_scale_f32_32x16x128_f4", "gfx1250", "SA"),
            {"scale_opsel": 1},
            "has no SCALE_OPSEL modifier",
        ),
        (("v_wmma_f16_16x16x16_f16", "gfx1100", "D"), {"opsel": 1}, r"OPSEL=1 is not valid.*Valid: 0, 4\."),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "A"), {"abid": 1}, "ABID=1 is not valid.*with CBSZ=0"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "A"), {"cbsz": 10**9}, r"Valid: 0, 1\."),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "A"), {"cbsz": "1"}, "CBSZ is a whole number"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "A"), {"cbzs": 1}, "Close matches: cbsz"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "K"), {}, "is not sparse"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "scale_a"), {}, "has no scale SA"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "E"), {}, "Unknown operand"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "A"), {"wave": 32}, "waves of 64 lanes, not 32"),
        (("v_mfma_f32_32x32x1_2b_f32", "gfx942", "A"), {"a_type": "fp16"}, "is f32, not f16"),
        (("v_mfma_f32_32x32x9_f16", "gfx942", "A"), {}, "Close matches: v_mfma_f32_32x32x8_f16"),
        (("v_smfmac_f32_16x16x32_f16", "gfx942", "A"), {"order": "iree"}, "IREE has no intrinsic"),
        (("v_wmma_f32_16x16x16_f16", "gfx1201", "A"), {"order": "iree", "wave": 64}, "IREE has no intrinsic"),
        ((SCALED, "gfx1250", "A"), {"a_type": "fp4", "opsel": 2}, "OPSEL=2 contradicts"),
        (("MFMA_F32_16x16x128_F8E4M3FN", "gfx950", "A"), {"cbsz": 4}, "CBSZ=4 contradicts"),
        (("MFMA_F32_16x16x128_F8E4M3FN", "gfx950", "A"), {"a_type": "fp4"}, "contradicts"),
        ((SCALED, "gfx1250", "SA"), {"scale_neg": 1}, "An E5M3 scale needs fp4"),
        ((SCALED, "gfx1250", "SA"), {"opsel": 4, "opsel_hi": 4, "scale_neg": 2}, "must pick the same"),
        (("WMMAR4_F32_16x16x16_F16", "gfx1100", "A"), {}, "exists on gfx1200 and gfx1201. The nearest"),
        (("NV_MMA_SYNC_F32_16x8x16_F16", "sm_75", "A"), {}, "exists on sm_80"),
        (("NV_MMA_SYNC_F32_16x8x32_F8E5M2", "sm_80", "A"), {}, "exists on sm_89"),
        (("wmma.mma.sync.aligned.m16n16k16", "sm_80", "A"), {}, "opaque"),
        (("v_wmma_f32_16x16x16_f16", "gfx1030", "A"), {}, "gfx1030 has no MFMA or WMMA"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, settings, message):
    with pytest.raises(IsalabError, match=message):
        isalab.layout(*arguments, **settings)


def test_an_index_out_of_range_is_refused():
    mma = isalab.mma("v_mfma_f32_32x32x8_f16", "gfx942")
    for ask, message in [
        (lambda: mma.locate("A", 0, 8), "col of A is a whole number from 0 to 7"),
        (lambda: mma.inputs(0, 0, block=1), "block of D"),
        (lambda: mma.elements("A", lane=-1), "lane is a whole number from 0 to 63"),
        (lambda: mma.elements("A", register=2), "register of A is a whole number from 0 to 1"),
    ]:
        with pytest.raises(IsalabError, match=message):
            ask()
