"""Every bit pattern, and every tie between two values, against an implementation that shares no code."""

from dataclasses import replace

import gfloat
import numpy as np
import pytest
from gfloat import Domain, FormatInfo, RoundMode
from gfloat import formats as known

import isalab


def described(name, bits, precision, bias, *, signed=True, domain=Domain.Finite, nans=0):
    """Formats that gfloat does not ship, from the parameters in AMD's manuals."""
    return FormatInfo(
        name,
        k=bits,
        precision=precision,
        bias=bias,
        is_signed=signed,
        domain=domain,
        has_nz=signed and nans > 0,
        num_high_nans=nans,
        has_subnormals=True,
        is_twos_complement=False,
    )


ORACLES = {
    "e2m1": known.format_info_ocp_e2m1,
    "e2m3": known.format_info_ocp_e2m3,
    "e3m2": known.format_info_ocp_e3m2,
    "e4m3fn": known.format_info_ocp_e4m3,
    "e5m2": known.format_info_ocp_e5m2,
    "e4m3fnuz": described("e4m3fnuz", 8, 4, 8),
    "e5m2fnuz": described("e5m2fnuz", 8, 3, 16),
    "e8m0": known.format_info_ocp_e8m0,
    "e5m3": described("e5m3", 8, 4, 15, signed=False, nans=1),
    "fp16": known.format_info_binary16,
    "bf16": known.format_info_bfloat16,
    "tf32": described("tf32", 19, 11, 127, domain=Domain.Extended, nans=2**10 - 1),
}
MODES = {
    "nearest_even": RoundMode.TiesToEven,
    "toward_zero": RoundMode.TowardZero,
    "up": RoundMode.TowardPositive,
    "down": RoundMode.TowardNegative,
}


def assert_identical(ours, theirs):
    np.testing.assert_array_equal(ours, theirs)
    numbers = ~np.isnan(theirs)
    np.testing.assert_array_equal(np.signbit(ours)[numbers], np.signbit(theirs)[numbers])


def all_values(name):
    return gfloat.decode_ndarray(ORACLES[name], np.arange(2 ** ORACLES[name].k))


def probes(name):
    """Each value, each tie and its two sides, and what lies beyond the range."""
    values = all_values(name)
    finite = np.unique(values[np.isfinite(values)])
    beyond = 2 * finite[-1] - finite[-2]
    grid = np.concatenate([[-beyond] * ORACLES[name].is_signed, finite, [beyond]])
    ties = (grid[1:] + grid[:-1]) / 2
    far = [1e300, np.inf, -1e300, -np.inf, -0.0] if ORACLES[name].is_signed else [1e300, np.inf]
    return np.concatenate([grid, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), far])


def test_the_sweep_leaves_out_only_fp32_and_fp64():
    floats = isalab.number_formats().dropna(subset="bias")
    assert set(floats.index) - set(ORACLES) == {"fp32", "fp64"}


@pytest.mark.parametrize("name", ORACLES)
def test_every_pattern_decodes_and_encodes_back(name):
    ours, values = isalab.number_format(name), all_values(name)
    patterns = np.arange(len(values)) << ours.ignored_bits
    assert_identical(ours.decode(patterns), values)
    numbers = ~np.isnan(values)
    np.testing.assert_array_equal(ours.encode(values[numbers]), patterns[numbers])


@pytest.mark.parametrize("name", ORACLES)
def test_limits_fields_and_special_values(name):
    ours, theirs = isalab.number_format(name), ORACLES[name]
    assert (ours.max, ours.min, ours.eps, ours.bias) == (theirs.max, theirs.min, theirs.eps, theirs.bias)
    assert (ours.exponent_bits, ours.mantissa_bits) == (theirs.expBits, theirs.tSignificandBits)
    assert ours.smallest_normal == theirs.smallest_normal
    assert (ours.smallest_subnormal or ours.smallest_normal) == theirs.smallest
    assert (ours.has_nan, ours.has_infinity) == (theirs.num_nans > 0, theirs.num_infs > 0)
    assert (ours.has_zero, ours.has_negative_zero) == (theirs.has_zero, theirs.has_nz)


@pytest.mark.parametrize("name", [name for name, oracle in ORACLES.items() if oracle.k <= 8])
def test_the_table_of_values(name):
    table = isalab.number_format(name).values()
    decoded = [gfloat.decode_float(ORACLES[name], pattern) for pattern in table.index.tolist()]
    assert len(table) == 2 ** ORACLES[name].k
    assert table["exponent"].tolist() == [each.exp for each in decoded]
    kinds = table["kind"].str.upper().replace("INFINITY", "INFINITE")
    assert kinds.tolist() == [each.fclass.name for each in decoded]


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("rounding", MODES)
@pytest.mark.parametrize("name", ORACLES)
def test_rounding_and_overflow(name, rounding, saturate):
    ours, values, mode = isalab.number_format(name), probes(name), MODES[rounding]
    if name == "tf32":
        values = np.concatenate([values[::37], values[-5:]])
    if (name, rounding) == ("e8m0", "nearest_even"):
        mode = RoundMode.TiesToAway  # As ml_dtypes; gfloat would pick the even exponent.
    with np.errstate(all="ignore"):
        theirs = gfloat.round_ndarray(ORACLES[name], values, mode, saturate or not ours.has_nan)
    assert_identical(ours.round(values, rounding=rounding, saturate=saturate), theirs)


@pytest.mark.parametrize("name", [name for name in ORACLES if name != "tf32"])
def test_the_default_is_a_cast_by_ml_dtypes(name):
    ours = isalab.number_format(name)
    if not ours.signed and isalab.number_format("e5m3").dtype is None:
        pytest.skip("older releases of ml_dtypes lack E5M3, and round E8M0 differently")
    with np.errstate(over="ignore", invalid="ignore"):
        values = probes(name).astype(np.float32)
        values = values[np.abs(values) >= np.finfo(np.float32).smallest_normal]
        assert_identical(ours.round(values), values.astype(ours.dtype).astype(float))


def test_e5m3_is_the_same_with_an_ml_dtypes_that_lacks_it():
    ours = isalab.number_format("e5m3")
    without = replace(ours, numpy="missing")
    assert_identical(without.decode(np.arange(256)), all_values("e5m3"))
    values = [*probes("e5m3"), -1, -0.0, np.nan]
    np.testing.assert_array_equal(without.encode(values), ours.encode(values))


@pytest.mark.parametrize(
    ("name", "oracle"), [("fp32", known.format_info_binary32), ("fp64", known.format_info_binary64)]
)
def test_a_sample_of_the_wide_formats(name, oracle):
    ours = isalab.number_format(name)
    patterns = np.random.default_rng(4).integers(2**ours.bits, size=2000, dtype=np.uint64)
    values = np.array([gfloat.decode_float(oracle, pattern).fval for pattern in patterns.tolist()])
    assert_identical(ours.decode(patterns), values)
    assert (ours.encode(values) == patterns)[~np.isnan(values)].all()


@pytest.mark.parametrize("oracle", known.all_block_formats, ids=lambda oracle: oracle.name)
def test_mx_blocks(oracle):
    rng = np.random.default_rng(6)
    blocks = rng.normal(size=(40, 32)) * np.exp2(rng.integers(-140, 120, size=(40, 1)))
    blocks[0] = 0
    expected = [gfloat.quantize_block(oracle, block, gfloat.compute_scale_amax) for block in blocks]
    np.testing.assert_array_equal(isalab.quantize_mx(blocks, oracle.name).values, expected)
