import random

import pytest

import isalab
from isalab import IsalabError
from isalab.machine_code.search import generations


def meanings(llvm, target, line):
    printed = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", "-show-encoding", text=line)
    assert printed.stderr == ""
    return isalab.fields(printed.stdout, target).set_index("field")["meaning"]


@pytest.mark.parametrize("target", generations())
def test_fields_cover_every_bit_and_encode_undoes_them(target):
    code = random.Random(target).randbytes(200_000)
    rows = isalab.decode(code, target, text=False).dropna().groupby("encoding").head(6)
    assert rows["encoding"].nunique() > 15
    for row in rows.itertuples():
        original = code[row.offset : row.offset + row.size]
        frame = isalab.fields(original, target)
        assert frame["bit_offset"].tolist() == [0, *frame["bits"].cumsum()][:-1]
        assert frame["bits"].sum() == 8 * row.size
        assert frame[["meaning", "description"]].notna().all(axis=None), frame
        values = dict(zip(frame["field"], frame["value"], strict=True))
        if problem := isalab.instruction(original, target).problem:
            with pytest.raises(isalab.IsalabError, match=rf"is illegal on {target}: .* \[{problem.rule}\]"):
                isalab.encode(row.mnemonic, target, **values)
        else:
            assert isalab.encode(row.mnemonic, target, **values) == original


def test_question_12_one_wait_count_on_two_targets():
    def read(target):
        return isalab.fields(isalab.encode("s_waitcnt", target, simm16=0xC07F), target)["meaning"][0]

    assert read("gfx942").startswith("lgkmcnt(0), with vmcnt at its maximum")
    assert read("gfx1100") == "vmcnt(48) lgkmcnt(7), with expcnt at its maximum of 7"


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        (
            "gfx942",
            "v_fma_f32 v1, -s2, 0.5, v3",
            {"src0": "-s2: 1 SGPR", "src1": "0.5: inline constant", "neg": "s2 becomes -s2"},
        ),
        (
            "gfx942",
            "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] blgp:3",
            {"blgp": "rotate_16_right", "vdst": "4 AGPRs"},
        ),
        (
            "gfx942",
            "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], v[0:1] neg:[1,0,1]",
            {"blgp": "neg_a|neg_c"},
        ),
        (
            "gfx950",
            "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:9], v[12:15], 0 cbsz:3 blgp:4",
            {"cbsz": "A: fp6_e3m2", "blgp": "B: fp4_e2m1"},
        ),
        (
            "gfx1250",
            "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:31], v[0:7], v40, v41 "
            "matrix_a_fmt:MATRIX_FMT_BF8 "
            "matrix_b_fmt:MATRIX_FMT_FP4 matrix_b_scale:MATRIX_SCALE_ROW1 "
            "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3 neg_hi:[0,0,1]",
            {
                "op_sel": "A: fp8_e5m2",
                "op_sel_hi2": "B: fp4_e2m1",
                "scale_op_sel_hi": "B: row1",
                "scale_neg_hi": "B: e4m3",
                "neg_hi": "C: abs",
            },
        ),
        (
            "gfx942",
            "buffer_load_dword v0, off, s[0:3], 0 sc0 sc1",
            {"sc0": "sc0|sc1 (Gfx942CachePolicy): System scope"},
        ),
        (
            "gfx1201",
            "global_store_b32 v[0:1], v2, off th:TH_STORE_NT scope:SCOPE_DEV",
            {"scope": "nt|scope_dev"},
        ),
        ("gfx1201", "s_wait_loadcnt_dscnt 0x302", {"simm16": "loadcnt: 3; dscnt: 2"}),
        ("gfx1100", "s_cbranch_scc0 -3", {"simm16": "-12 bytes"}),
        (
            "gfx1100",
            "v_add_f16 v1.h, 0x1234, v2.l",
            {"vdst": "high half", "src0": "the literal that follows", "literal": "0x1234"},
        ),
    ],
)
def test_meanings_of_what_llvm_assembled(llvm, target, line, expected):
    found = meanings(llvm, target, line)
    assert {name: found[name] for name, part in expected.items() if part not in found[name]} == {}


@pytest.mark.parametrize(
    ("mnemonic", "values", "text"),
    [
        ("V_ADD_F32", {"VDST": 1, "src0": "s2", "vsrc1": "v3"}, "v_add_f32_e32 v1, s2, v3"),
        ("v_add_f32", {"src1": "0.5", "clamp": True}, "v_add_f32_e64 v0, s0, 0.5 clamp"),
        ("v_add_f32_e64", {}, "v_add_f32_e64 v0, s0, s0"),
        ("v_add_f32", {"encoding": "vop3"}, "v_add_f32_e64 v0, s0, s0"),
        ("s_mov_b32", {"ssrc0": 255, "literal": -100}, "s_mov_b32 s0, 0xffffff9c"),
        ("ds_read_b64", {"vdst": "v[2:3]"}, "ds_load_b64 v[2:3], v0"),
    ],
)
def test_encode(mnemonic, values, text):
    assert isalab.decode(isalab.encode(mnemonic, "gfx1100", **values), "gfx1100")["text"].item() == text


@pytest.mark.parametrize(
    ("mnemonic", "values", "message"),
    [
        ("v_add_f32", {"vdst": 256}, "vdst=256 does not fit in its 8 bits"),
        ("v_add_f32", {"vdst": -1}, "does not fit"),
        ("s_movk_i32", {"simm16": -40000}, "does not fit"),
        ("v_add_f32", {"vdst": 1.5}, "whole number"),
        ("v_add_f32", {"vdst": "s1"}, "no value of vdst"),
        ("v_add_f32", {"op": 9}, "op must be 1"),
        ("v_add_f32", {"vdest": 1}, "Close matches: vdst"),
        ("v_add_f32", {"src0": 210}, "does not take src0=210"),
        ("v_add_f32", {"literal": 7}, "reads the literal"),
        ("v_ad_f32", {}, "v_add_f32"),
    ],
)
def test_encode_refuses(mnemonic, values, message):
    with pytest.raises(IsalabError, match=message):
        isalab.encode(mnemonic, "gfx942", **values)


@pytest.mark.parametrize(
    ("code", "message"), [("D3CD000A", "cut short"), ("", "cut short"), ("FFFFFFFF", "no valid gfx942")]
)
def test_fields_refuses(code, message):
    with pytest.raises(IsalabError, match=message):
        isalab.fields(code, "gfx942")


@pytest.mark.parametrize(
    ("mnemonic", "target"), [("cluster_load_b32", "gfx1250"), ("image_sample", "gfx1201")]
)
def test_every_kind_of_load_shows_its_cache_policy(mnemonic, target):
    meanings = isalab.fields(isalab.encode(mnemonic, target, th=1), target)["meaning"]
    assert meanings.str.contains(isalab.cache_policy(1, target).meaning, regex=False).sum() == 1
