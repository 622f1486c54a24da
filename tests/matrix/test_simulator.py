import numpy as np
import pytest

import isalab
from isalab import IsalabError
from isalab.matrix.simulator import run, run_waves

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")


def matrices(mma, seed=0):
    """Small integers, and powers of two for the scales. Every sum is exact, even in bf16."""
    random, blocks = np.random.default_rng(seed), [mma.card.blocks] * (mma.card.blocks > 1)
    found = {}
    for name, about in mma.operands.drop(["D", "K"], errors="ignore").iterrows():
        values = (
            [0.5, 1, 2, 4] if name[0] == "S" else [0, 1, 2] if about.type[0] == "u" else [-2, -1, 0, 1, 2]
        )
        found[name] = random.choice(values, (*blocks, about.rows, about.cols))
    if mma.card["sparse"]:
        kept = random.permuted(np.resize([0, 0, 1, 1], (found["A"].size // 4, 4)), axis=1)
        found["A"] *= kept.reshape(found["A"].shape)
    return found


def simulate(mma, given, packer=None):
    registers = {name: (packer or mma).pack(name, matrix) for name, matrix in given.items()}
    index = (packer or mma).pack("K", given["A"]) if mma.card["sparse"] else None
    scales = {"scale_a": registers.get("SA"), "scale_b": registers.get("SB")}
    return mma.unpack("D", mma.run(registers["A"], registers["B"], registers.get("C"), index=index, **scales))


def product(given):
    a, b = given["A"], given["B"]
    if "SA" in given:
        size = a.shape[1] // given["SA"].shape[1]
        a, b = a * given["SA"].repeat(size, axis=1), b * given["SB"].repeat(size, axis=0)
    return a @ b + given["C"]


def test_every_instruction_equals_the_product(every_mma):
    for seed, mma in enumerate(every_mma):
        given = matrices(mma, seed)
        np.testing.assert_array_equal(simulate(mma, given), product(given), repr(mma))


@pytest.mark.parametrize(
    ("name", "target", "settings"),
    [
        ("v_wmma_i32_16x16x32_iu4", "gfx1201", {"neg": 3}),
        ("v_swmmac_i32_16x16x128_iu8", "gfx1250", {"a_type": "int8", "order": "rocjitsu"}),
        ("WMMAR3_I32_16x16x16_I8", "gfx1100", {}),
        ("v_wmma_bf16_16x16x16_bf16", "gfx1100", {"opsel": 4, "wave": 64}),
        ("v_wmma_f32_16x16x16_f16", "gfx1201", {"order": "iree"}),
        ("v_swmmac_f32_16x16x32_f16", "gfx1201", {"opsel": 3, "wave": 64}),
        ("v_smfmac_f32_32x32x16_f16", "gfx942", {"abid": 3}),
        ("v_mfma_scale_f32_32x32x64_f8f6f4", "gfx950", {"cbsz": 1, "blgp": 3, "opsel": 1, "opsel_hi": 3}),
        (
            "v_wmma_scale16_f32_32x16x128_f4",
            "gfx1250",
            {"scale_neg": 1, "scale_neg_hi": 1, "scale_opsel_hi": 1},
        ),
        (
            "v_wmma_scale_f32_16x16x128_f8f6f4",
            "gfx1250",
            {"b_type": "fp4", "scale_neg_hi": 2, "scale_opsel": 1},
        ),
    ],
)
def test_modifiers_that_only_move_or_select_keep_the_product(name, target, settings):
    mma = isalab.mma(name, target, **settings)
    given = matrices(mma)
    np.testing.assert_array_equal(simulate(mma, given), product(given))


def test_many_waves_at_once_equal_each_alone(every_mma):
    for mma in every_mma[::3]:
        waves = []
        for seed in range(2):
            given = matrices(mma, seed)
            given |= {"K": given["A"]} if mma.card["sparse"] else {}
            waves.append({name: mma.pack(name, matrix) for name, matrix in given.items()})
        stacked = {name: np.stack([wave[name] for wave in waves]) for name in waves[0]}
        alone = [run(mma._configuration, dict.fromkeys(("K", "SA", "SB")) | wave) for wave in waves]
        np.testing.assert_array_equal(run_waves(mma._configuration, stacked), alone, repr(mma))


def test_a_broadcast_and_a_lane_pattern_pick_other_blocks():
    plain = isalab.mma("v_mfma_f32_16x16x4_4b_f16", "gfx942")
    given = matrices(plain)
    modified = isalab.mma("v_mfma_f32_16x16x4_4b_f16", "gfx942", cbsz=1, abid=1, blgp=3)
    expected = given["A"][[1, 1, 3, 3]] @ given["B"][[1, 2, 3, 0]] + given["C"]
    np.testing.assert_array_equal(simulate(modified, given, packer=plain), expected)
    with pytest.raises(IsalabError, match="elements of A that differ share lane"):
        modified.pack("A", given["A"])


def test_unpublished_arithmetic_warns_unless_every_sum_is_exact(recwarn):
    mma = isalab.mma("v_mfma_f32_16x16x16_f16", "gfx950")
    given = matrices(mma)
    simulate(mma, given)
    assert not recwarn
    with pytest.warns(isalab.IsalabWarning, match="How gfx950 adds in v_mfma_f32_16x16x16_f16 is not pub"):
        simulate(mma, given | {"A": given["A"] / 10})


def test_negation():
    half = isalab.mma("v_wmma_f32_16x16x16_f16", "gfx1201", neg=0b101, neg_hi=0b100)
    given = matrices(half)
    a, b, c = given.values()
    np.testing.assert_array_equal(simulate(half, given), a * np.resize([-1, 1], 16) @ b - abs(c))
    double = isalab.mma("v_mfma_f64_16x16x4_f64", "gfx942", blgp=0b101)
    given = matrices(double)
    np.testing.assert_array_equal(simulate(double, given), -product(given))


def test_registers_hold_the_targets_own_bits():
    a = np.zeros((16, 32))
    a[1, 9] = 224
    for target, byte in {"gfx942": 0x7E, "gfx950": 0x76}.items():
        registers = isalab.mma("v_mfma_f32_16x16x32_fp8_fp8", target).pack("A", a)
        assert (registers.dtype, registers.shape, registers.sum()) == (np.uint32, (64, 2), byte << 8)
        assert registers[17, 0] == byte << 8
    a = np.zeros((32, 64))
    a[0, 5] = -7.5  # All six bits, across two registers.
    fp6 = isalab.mma("v_mfma_f32_32x32x64_f8f6f4", "gfx950", a_type="fp6").pack("A", a)
    assert fp6[0].tolist() == [0b11 << 30, 0b1111, 0, 0, 0, 0]
    double = isalab.mma("v_mfma_f64_4x4x4_4b_f64", "gfx942").pack("A", np.full((4, 4, 4), 1 + 2**-52))
    assert double[0].tolist() == [1, 0x3FF00000]


def test_a_sparse_matrix_is_its_kept_values_and_their_indices():
    mma = isalab.mma("v_smfmac_i32_16x16x64_i8", "gfx942")
    a = np.tile([0, 5, 0, 6, 0, 0, 7, 0, 0, 0, 0, 0, 1, 2, 0, 0], (16, 4))
    values, index = mma.pack("A", a), mma.pack("K", a)
    assert values[0].tolist() == [0x07000605, 0x02010000]
    assert index[0].tolist() == [0b0100_0100_1000_1101]
    np.testing.assert_array_equal(mma.unpack("A", values, index), a)
    assert mma.unpack("A", values).shape == (16, 32)
    wrong = mma.check("A", values[:, ::-1], a).iloc[0]
    assert wrong[["row", "col", "expected", "found"]].tolist() == [0, 1, 5, 0]


def test_special_values():
    sparse = isalab.mma("v_smfmac_f32_16x16x32_f16", "gfx942")
    b = np.ones((32, 16))
    b[3] = np.inf  # No index picks this row.
    assert set(simulate(sparse, {"A": np.tile([1, 1, 0, 0], (16, 8)), "B": b}).flat) == {16}
    whole = isalab.mma("v_mfma_i32_16x16x32_i8", "gfx942")
    given = {"A": np.ones((16, 32)), "B": np.ones((32, 16)), "C": np.full((16, 16), 2**31 - 1)}
    assert set(simulate(whole, given).flat) == {-(2**31) + 31}
    xf32 = isalab.mma("v_mfma_f32_16x16x8_xf32", "gfx942")
    almost_one = np.full((64, 2), np.float32(1 + 2**-11)).view(np.uint32)
    assert set(xf32.unpack("D", xf32.run(almost_one, almost_one)).flat) == {8}


def right(matrix, lane):
    return matrix[lane % 16, 4 * (lane // 16) :][:4]


def strided(matrix, lane):
    return matrix[lane % 16, lane // 16 :: 4]


def test_a_users_loader_runs_and_its_mistakes_are_named():
    mma = isalab.mma("v_mfma_f32_16x16x16_f16", "gfx942")
    a = np.arange(256).reshape(16, 16)
    good, bad = (mma.from_lanes("A", [load(a, lane) for lane in range(64)]) for load in (right, strided))
    np.testing.assert_array_equal(good, mma.pack("A", a))
    assert mma.check("A", good, a).empty
    assert mma.trace("A", right).empty
    traced, checked = mma.trace("A", strided), mma.check("A", bad, a)
    assert len(traced) == 192
    assert (traced.found_col == traced.col % 4 * 4 + traced.col // 4).all()
    assert traced.equals(checked.drop(columns=["expected", "found"]))
    assert mma.check("A", bad, a % 2).found_col.isna().all()
    assert mma.trace("A", lambda matrix, lane: [0] * 4).found_row.isna().all()


def test_trace_knows_blocks_copies_and_sparsity():
    blocked = isalab.mma("v_mfma_f32_16x16x1_4b_f32", "gfx942", cbsz=2, abid=1)
    assert blocked.trace("A", lambda matrix, lane: matrix[lane // 16, lane % 16]).empty
    rdna3 = isalab.mma("v_wmma_f32_16x16x16_f16", "gfx1100")
    assert set(rdna3.trace("A", lambda matrix, lane: matrix[min(lane, 15)]).lane) == set(range(16, 31))
    assert isalab.mma("v_smfmac_f32_16x16x32_f16", "gfx942").trace("A", right).empty


def test_bad_input_is_refused():
    dense, sparse = (
        isalab.mma(name, "gfx1201") for name in ("v_wmma_i32_16x16x16_iu8", "v_swmmac_f32_16x16x32_f16")
    )
    rdna3, fp4 = (
        isalab.mma("v_wmma_i32_16x16x16_iu4", "gfx1100"),
        isalab.mma("v_wmma_scale_f32_32x16x128_f4", "gfx1250"),
    )
    two, zeros = np.zeros((32, 2), np.uint32), lambda count: np.zeros((32, count), np.uint32)
    for ask, message in [
        (lambda: dense.pack("A", np.ones((16, 8))), r"A has the shape \(16, 16\), not \(16, 8\)"),
        (lambda: dense.pack("A", -np.ones((16, 16))), "cannot hold -1.*a_type='int8'"),
        (lambda: dense.pack("A", "matrix"), "Expected a number"),
        (lambda: fp4.pack("B", np.full((128, 16), 7)), "from -6 to 6, so it cannot hold 7"),
        (lambda: fp4.pack("SB", np.zeros((4, 16))), "cannot hold 0"),
        (lambda: dense.run(np.ones((16, 16)), two), "32-bit patterns, not float64"),
        (lambda: dense.run(two.T, two), "A takes 32 lanes by 2 registers"),
        (lambda: dense.run(two, np.full((32, 2), 2**32)), "a register"),
        (lambda: dense.run(two, two, index=two), "takes no `index`"),
        (lambda: fp4.run(zeros(16), zeros(8)), "needs `scale_a`"),
        (lambda: dense.from_lanes("A", np.ones((32, 7))), "32 lanes of 8 values"),
        (lambda: dense.trace("A", two), "takes a function"),
        (lambda: dense.trace("A", lambda matrix, lane: matrix[0, :lane]), "as many values"),
        (lambda: sparse.pack("A", np.ones((16, 32))), "not 2:4 sparse: row 0.*columns 0 to 3"),
        (lambda: sparse.run(zeros(4), zeros(8), index=zeros(1)), "are 0 and 0. The first of a pair"),
        (lambda: rdna3.run(np.eye(32, 2, dtype=int), two), r"copies of A\[0\]\[0\] differ: lane 0.*lane 16"),
    ]:
        with pytest.raises(IsalabError, match=message):
            ask()
