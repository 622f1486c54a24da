import struct

import ml_dtypes
import numpy as np
import pytest

import isalab
from isalab import IsalabError, IsalabWarning, unpack_register

NUMPY_TYPES = {
    "F16": np.float16,
    "F32": np.float32,
    "F64": np.float64,
    "BF16": ml_dtypes.bfloat16,
    "FP8": ml_dtypes.float8_e4m3fnuz,
    "BF8": ml_dtypes.float8_e5m2fnuz,
    "FP6": ml_dtypes.float6_e2m3fn,
    "BF6": ml_dtypes.float6_e3m2fn,
    "FP4": ml_dtypes.float4_e2m1fn,
    "I4": ml_dtypes.int4,
    "IU4": ml_dtypes.int4,
    "U4": ml_dtypes.uint4,
    "IU8": np.int8,
    **{
        f"{family}{bits}": f"{kind}{bits // 8}"
        for family, kind in ("Ii", "Uu", "Bu")
        for bits in (8, 16, 32, 64)
    },
}
FORMATS = isalab.formats()


@pytest.mark.parametrize("name", FORMATS.query("kind == 'packed'").index)
def test_every_packed_format_against_numpy(name):
    row = FORMATS.loc[name]
    memory = np.random.default_rng(1).bytes(row["bits"] // 8)
    bits = np.unpackbits(np.frombuffer(memory, np.uint8), bitorder="little").reshape(row["count"], -1)
    with np.errstate(invalid="ignore"):
        expected = np.packbits(bits, 1, bitorder="little").view(NUMPY_TYPES[row["element"]]).astype(float)
    signed = row["element"].startswith("IU") or None
    for given in (memory, int.from_bytes(memory, "little")):
        frame = unpack_register(given, name, "gfx942", signed=signed)
        np.testing.assert_array_equal(frame["value"].astype(float), expected.ravel())


def test_every_scalar_format_is_read_whole():
    for name, bits in FORMATS.query("kind == 'scalar'")["bits"].items():
        frame = unpack_register(2**bits - 1, name, "gfx950", signed=False if "IU" in name else None)
        assert frame["bits"].sum() == bits


@pytest.mark.parametrize(
    "given",
    [
        [0x40003C00, 0xC400C200],
        np.array([0x40003C00, 0xC400C200], np.uint32).view(np.int32),
        0xC400C20040003C00,
        "0xC400C200_40003C00",
        "40003C00 C400C200\r\n",
        "{0x40003c00, 0xc400c200}",
        struct.pack("<4e", 1, 2, -3, -4),
    ],
)
@pytest.mark.parametrize("name", ["FMT_NUM_PK4_F16", "pk4_f16", "fp16", np.float16])
def test_registers_as_people_have_them(given, name):
    frame = unpack_register(given, name)
    assert frame["value"].tolist() == [1, 2, -3, -4]
    assert list(zip(frame["register"], frame["bit_offset"], strict=True)) == [
        (0, 0),
        (0, 16),
        (1, 0),
        (1, 16),
    ]


def test_a_six_bit_element_straddles_two_registers():
    frame = unpack_register([0xC0000000, 0x7, 0, 0, 0, 0], "PK32_FP6")
    assert frame.loc[5, ["register", "bit_offset", "value"]].tolist() == [0, 30, 7.5]
    assert frame["value"].sum() == 7.5


def test_bits_beyond_a_narrow_format_warn():
    with pytest.warns(IsalabWarning, match="bits 16-17"):
        assert unpack_register(0x37E38, "PK2_FP8", "gfx950")["value"].tolist() == [1, 448]


@pytest.mark.parametrize(
    ("given", "name", "message"),
    [
        (0, "PK4_FP8", "needs a target"),
        (0, "PK4_IU8", "signed=True or signed=False"),
        (0, "PK3_F16", "Close matches: FMT_NUM_PK32_F16"),
        (0, "FMT_BUF", "Unknown numeric format"),
        ([1], "PK4_F16", "takes 64 bits, in 2 of a lane's registers, and the input has 32"),
        ([1, 2], "PK2_F16", "the input has 64"),
        ("", "fp16", "the input has 0"),
        (2**32, "PK2_F16", "does not fit"),
        ("126", "PK2_F16", "Write hex"),
        (1.5, "PK2_F16", "whole number"),
        (np.zeros((2, 2), int), "PK2_F16", "one lane's"),
        (np.zeros(4, np.uint8), "fp16", "tobytes"),
    ],
)
def test_bad_input(given, name, message):
    with pytest.raises(IsalabError, match=message):
        unpack_register(given, name)


def test_a_sign_that_the_format_contradicts_gives_a_warning():
    assert unpack_register(0xFF, "int8", signed=True)["value"][0] == -1
    with pytest.warns(IsalabWarning, match="int8 is signed, so signed=False is ignored"):
        assert unpack_register(0xFF, "int8", signed=False)["value"][0] == -1
