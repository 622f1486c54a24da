import math
import subprocess
import sys
import warnings

import ml_dtypes
import numpy as np
import pytest

import isalab
from isalab import IsalabError, IsalabWarning, number_format


def test_question_6_the_same_byte_on_two_targets():
    for name in ("E4M3", "fp8"):
        assert number_format(name, "gfx942").decode(0x7E) == 224
        assert number_format(name, "gfx950").decode(0x7E) == 448


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("bf8", "MI300X", "e5m2fnuz"),
        (" BF8 ", "gfx1201", "e5m2"),
        ("e5m2", "gfx942", "e5m2fnuz"),
        ("e4m3", None, "e4m3fn"),
        ("E4M3 FNUZ", None, "e4m3fnuz"),
        ("fp8_e5m2_fnuz", None, "e5m2fnuz"),
        ("ocp_e4m3", None, "e4m3fn"),
        ("fp8", "H100", "e4m3fn"),
        ("torch.float8_e4m3fnuz", None, "e4m3fnuz"),
        (ml_dtypes.float6_e3m2fn, None, "e3m2"),
        (np.dtype("float32"), None, "fp32"),
        (np.uint8, None, "uint8"),
        ("xf32", None, "tf32"),
        ("fp6", None, "e2m3"),
        ("bf6", None, "e3m2"),
        ("fp4_e2m1", None, "e2m1"),
        ("FMT_NUM_I24", None, "int24"),
    ],
)
def test_spellings(name, target, expected):
    assert number_format(name, target).name == expected


def test_every_name_in_the_tables_is_a_format():
    table = isalab.number_formats()
    for name, row in table.iterrows():
        assert {number_format(each).name for each in (name, row["title"], row["mlir"])} == {name}
    columns = ["a_type", "b_type", "c_type", "d_type"]
    used = (
        isalab.matrix_instructions().melt("target", columns)[["target", "value"]].dropna().drop_duplicates()
    )
    assert "ui1" in set(used["value"])
    with warnings.catch_warnings(action="error"):
        for target, types in used.itertuples(index=False):
            assert [number_format(name, target).mlir for name in types.split("|")] == types.split("|")


def test_a_single_bit_and_a_sparse_index_are_formats():
    assert number_format("ui1").values()["value"].tolist() == [0, 1]
    assert isalab.unpack_register(0b11_10_01_00, "ui2")["value"].tolist()[:5] == [0, 1, 2, 3, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fp8"], "needs a target: it is FNUZ on gfx942; OCP on gfx950"),
        (["bf8", "gfx90a"], "gfx90a has no 8-bit floats"),
        (["fp16", "gfx9999"], "Unknown target"),
        (["float8_e4m3"], "E4M3 with infinities"),
        (["iu8"], "'int8' or 'uint8'"),
        (["e4m4fn"], "Close matches: e4m3fn"),
    ],
)
def test_a_name_that_settles_no_format(arguments, message):
    with pytest.raises(IsalabError, match=message):
        number_format(*arguments)


def test_the_other_flavour_on_a_target_warns():
    with pytest.warns(IsalabWarning, match="gfx942 reads these bytes as e4m3fnuz"):
        assert number_format("f8E4M3FN", "gfx942").max == 448


def test_scalars_give_python_numbers_and_arrays_keep_their_shape():
    fp16 = number_format("fp16")
    assert (type(fp16.decode("0x3c00")), type(fp16.encode(1))) == (float, int)
    transposed = np.arange(6).reshape(2, 3).T
    assert fp16.encode(transposed).dtype == np.uint16
    assert (fp16.round(transposed) == transposed).all()
    assert fp16.decode([]).shape == fp16.encode([]).shape == (0,)
    assert fp16.decode(np.array([0x3C00], ">u2")).tolist() == [1]
    assert fp16.decode(np.array([-0x4400], np.int16)).tolist() == [-1]
    assert number_format("e4m3fn").decode(b"\x38\x7e").tolist() == [1, 448]
    assert fp16.encode(np.array([1.5], ml_dtypes.bfloat16)).tolist() == [0x3E00]


@pytest.mark.parametrize(
    ("name", "method", "argument", "message"),
    [
        ("e2m1", "decode", 16, "0x10 does not fit in the 4 bits"),
        ("e4m3", "decode", np.array([1, 256]), "0x100 does not fit"),
        ("e4m3", "decode", 1.5, "whole number"),
        ("e4m3", "decode", "7g", "whole number"),
        ("fp16", "decode", b"ab", "One byte is too few"),
        ("e2m1", "encode", math.nan, "has no NaN"),
        ("int8", "encode", [1, math.inf], "no NaN or infinity"),
        ("fp16", "encode", "abc", "Expected a number"),
        ("fp16", "encode", None, "Expected a number"),
        ("fp16", "encode", 1j, "Expected a number"),
        ("fp16", "encode", [[1], [1, 2]], "Expected a number"),
        ("fp32", "values", None, "too many to list"),
    ],
)
def test_bad_input(name, method, argument, message):
    with pytest.raises(IsalabError, match=message):
        getattr(number_format(name), method)(argument)


def test_tf32_drops_the_low_bits_of_its_register():
    assert number_format("tf32").decode(0x3F801FFF) == 1
    assert number_format("tf32").encode(1 + 2**-10) == 0x3F802000


def test_scales_have_no_negative_values_and_e8m0_no_zero():
    assert number_format("e8m0").encode([-1, 0, 1e-60, 1]).tolist() == [255, 255, 0, 127]
    assert number_format("e8m0").encode([-1, 0], saturate=True).tolist() == [0, 0]
    assert number_format("e5m3").encode([-1, -0.0, 114688]).tolist() == [255, 0, 254]


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8, np.int16, np.uint16])
def test_every_pattern_of_the_narrow_integers(dtype):
    ours = number_format(dtype)
    patterns = np.arange(2**ours.bits).astype(f"u{np.dtype(dtype).itemsize}")
    values = patterns.view(dtype).astype(int)
    assert (ours.decode(patterns) == values).all() and (ours.encode(values) == patterns).all()
    assert (ours.min, ours.max) == (values.min(), values.max())


def test_integers_round_wrap_and_saturate_exactly():
    int8 = number_format("int8")
    assert int8.round([2.5, 3.5, -2.5, 200]).tolist() == [2, 4, -2, -56]
    assert int8.round([200, -math.inf, 2.9], saturate=True, rounding="down").tolist() == [127, -128, 2]
    assert number_format("int24").decode(0x800000) == -(2**23)
    assert number_format("int64").round([2**63 - 1, -1]).tolist() == [2**63 - 1, -1]
    assert number_format("uint64").round([2**64 + 5, -1], saturate=True).tolist() == [2**64 - 1, 0]


@pytest.mark.parametrize("name", isalab.number_formats().query("bits <= 8").index)
def test_neighbours_are_the_values_in_order(name):
    found = number_format(name)
    around = found.neighbours(1, 300)
    assert around["value"].tolist() == sorted(set(found.values()["value"].dropna()))
    assert around.loc[1, "steps"] == 0 and (around["steps"].diff().dropna() == 1).all()


def test_neighbours_of_wide_and_special_patterns():
    fp64 = number_format("fp64")
    expected = [math.nextafter(-0.1, -1), -0.1, math.nextafter(-0.1, 0)]
    assert fp64.neighbours(fp64.encode(-0.1), 1)["value"].tolist() == expected
    assert number_format("fp16").neighbours(0x8000, 1).index.tolist() == [0x8001, 0x8000, 1]
    assert number_format("e4m3fnuz").neighbours(0x80)["kind"].tolist() == ["NaN"]


@pytest.mark.parametrize(
    ("name", "bits", "text"),
    [
        ("e4m3fnuz", 0x7E, "(1 + 6/8) × 2^(15 - 8) = 224"),
        ("e2m1", 0b1001, "-(0 + 1/2) × 2^(1 - 1) = -0.5"),
        ("e8m0", 130, "2^(130 - 127) = 8"),
        ("e5m2", 0xFC, "-inf"),
        ("int4", 0xF, "15 - 2^4 = -1"),
    ],
)
def test_explain(name, bits, text):
    assert number_format(name).explain(bits) == text


def test_a_format_shows_its_facts():
    assert "NaN: 0x80\n" in repr(number_format("e5m2fnuz"))
    assert "Infinity: 0x7c, 0xfc\n" in repr(number_format("e5m2"))
    assert "saturates" in number_format("fp4")._repr_html_()


def test_decoding_a_narrow_format_spares_the_slow_import():
    script = "import isalab, sys; print(isalab.number_format('e4m3fn').max, 'ml_dtypes' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "448.0 False\n"


def test_the_table_prints_its_smallest_limits():
    text = isalab.number_formats().loc[["fp64", "fp32"]].to_string()
    assert "4.940656e-324" in text and "1.175494e-38" in text and len(text) < 1500


def test_a_negative_pattern_prints_as_its_twos_complement():
    assert number_format("fp16").hex(-1) == "0xffff"
