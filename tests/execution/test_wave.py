"""Single instructions and snippets. Expected values are worked out from the manuals' rules or by numpy."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.execution.operations.float_math import fma
from tools.emulation.operands import random_floats

ONE, TWO, NAN, INF = 0x3F80_0000, 0x4000_0000, 0x7FC0_0000, 0x7F80_0000
OLD = 0xAAAA_BBBB


@pytest.mark.parametrize(
    ("target", "text", "sources", "result"),
    [
        ("gfx942", "v_add_u32_e64 v0, v1, v2 clamp", (0xFFFF_FFF0, 32), 0xFFFF_FFFF),
        ("gfx942", "v_sub_i32 v0, v1, v2 clamp", (0x8000_0000, 1), 0x8000_0000),
        ("gfx942", "v_pk_add_i16 v0, v1, v2 clamp", (0x7FFF_8000, 0x0001_FFFF), 0x7FFF_8000),
        ("gfx942", "v_mul_hi_i32_i24 v0, v1, v2", (0x0180_0000, 0x007F_FFFF), 0xFFFF_C000),
        ("gfx942", "v_perm_b32 v0, v1, v2, v3", (0x8765_4321, 0x00AA_BBCC, 0x0B0C_0401), 0xFF00_21BB),
        ("gfx950", "v_bitop3_b32 v0, v1, v2, v3 bitop3:0xca", (0xFF00, 0x1234, 0x5678), 0x1278),
        ("gfx1010", "v_mac_legacy_f32 v0, v1, v2", (0, INF), OLD),
        ("gfx1010", "v_mac_legacy_f32 v0, v1, v2", (TWO, OLD), 0xAB80_0CCC),  # 3 × 0xAABBBB is 0x2003331.
        # Halves: gfx9 clears the other half unless the instruction has op_sel, and gfx10 on keeps it.
        ("gfx942", "v_add_f16 v0, v1, v2", (0x3C00, 0x3C00), 0x4000),
        ("gfx942", "v_ashrrev_i16 v0, v1, v2", (4, 0x8000), 0xF800),
        ("gfx942", "v_mad_u16 v0, v1, v2, v3 op_sel:[1,0,0,1]", (0x3_0000, 5, 1), 0x0010_BBBB),
        ("gfx1030", "v_add_f16 v0, v1, v2", (0x3C00, 0x3C00), 0xAAAA_4000),
        ("gfx1100", "v_add_f16 v0.h, v1.h, v2.l", (0x3C00_0000, 0x4000), 0x4200_BBBB),
        (
            "gfx942",
            "v_pk_add_f16 v0, v1, 1.0 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]",
            (0x4000_4400,),
            0x4200_4200,
        ),
        (
            "gfx942",
            "v_fma_mix_f32 v0, v1, 2.0, -v2 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
            (0x3E00_0000, ONE),
            TWO,
        ),
        ("gfx942", "v_fma_mixhi_f16 v0, v1, 2.0, 0 op_sel_hi:[0,1,0]", (ONE,), 0x4000_BBBB),
        ("gfx942", "v_dot2c_f32_f16 v3, 1.0, v1\nv_mov_b32 v0, v3", (0x3C00_3C00,), TWO),
        ("gfx1100", "v_dot4_i32_iu8 v0, v1, v2, 1 neg_lo:[1,0,0]", (0x02FF, 0x03FF), 2**32 - 248),
        (
            "gfx942",
            "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1",
            (0x1234,),
            0xAA12_BBBB,
        ),
        (
            "gfx942",
            "v_mov_b32_sdwa v0, sext(v1) dst_sel:WORD_0 dst_unused:UNUSED_SEXT src0_sel:BYTE_0",
            (0x80,),
            0xFFFF_FF80,
        ),
        ("gfx942", "v_cndmask_b32_e64 v0, -|v1|, v2, s[0:1]", (NAN + 1, 0), 0xFFC0_0001),
        ("gfx942", "v_mul_f32_e64 v0, v1, v2 clamp", (INF, 0), 0),
        ("gfx942", "v_max_f32 v0, v1, v2", (INF + 1, ONE), NAN + 1),
        ("gfx1201", "v_max_num_f32 v0, v1, v2", (INF + 1, ONE), ONE),
        ("gfx1201", "v_maximum_f32 v0, v1, v2", (ONE, NAN), NAN),
        ("gfx942", "v_min_f32 v0, v1, v2", (0, 0x8000_0000), 0x8000_0000),
        ("gfx942", "v_fract_f32 v0, v1", (0x8000_0001,), ONE - 1),
        ("gfx942", "v_cvt_i32_f32 v0, v1", (INF,), 0x7FFF_FFFF),
        ("gfx942", "v_cvt_u32_f32 v0, v1", (NAN,), 0),
        ("gfx942", "v_cvt_pkrtz_f16_f32 v0, v1, v2", (TWO - 1, INF - 1), 0x7BFF_3FFF),
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]", (ONE, 0x4400_0000), 0x8040_BBBB),
        ("gfx950", "v_cvt_pk_fp8_f32 v0, v1, v2", (ONE, 0x4400_0000), 0xAAAA_7F38),
        ("gfx942", "v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_1", (0x4000,), ONE),
        ("gfx1201", "v_cvt_f32_fp8_e64 v0, v1 byte_sel:1", (0x3800,), ONE),
        ("gfx1201", "v_cvt_sr_fp8_f32 v0, v1, v2 byte_sel:2", (ONE + 0x8_0000, 0x8000_0000), 0xAA39_BBBB),
        (
            "gfx950",
            "v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, 2.0 op_sel:[0,0,1,0]",
            (TWO, 0xC400_0000),
            0xAAAA_F2BB,
        ),
        ("gfx950", "v_cvt_scalef32_pk_bf16_fp4 v0, v1, 4.0 op_sel:[1,0,0]", (0x1200,), 0x4000_4080),
        # MODE: denormals, rounding, and overflow of fp16.
        ("gfx1100", "v_add_f32 v0, v1, v2", (1, 1), 2),
        ("gfx1100", "s_denorm_mode 12\nv_add_f32 v0, v1, v2", (1, 0x80_0000), 0x80_0000),
        ("gfx1100", "s_denorm_mode 13\nv_mul_f32 v0, 0.5, v1", (0x8080_0000,), 0x8000_0000),
        ("gfx1100", "s_round_mode 1\nv_add_f32 v0, v1, v2", (ONE, 1), ONE + 1),
        ("gfx1100", "s_round_mode 3\nv_fma_f32 v0, v1, v1, -v2", (ONE, 1), ONE - 1),
        ("gfx1100", "s_round_mode 1\nv_ldexp_f32 v0, v1, -2", (1,), 1),
        (
            "gfx942",
            "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\nv_mul_f16 v0, v1, v1",
            (0x7000,),
            0x7BFF,
        ),
        ("gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0\nv_add_f32_e64 v0, v1, v1 div:2", (ONE,), ONE),
        ("gfx1201", "v_add_f32_e64 v0, v1, 0 mul:2", (ONE,), TWO),
        ("gfx942", "s_setvskip 4, 2\nv_mov_b32 v1, 0\ns_setvskip 4, 1\nv_mov_b32 v0, v1", (7,), 7),
        # Both halves of a dual instruction read the old values.
        ("gfx1100", "v_dual_mov_b32 v1, v2 :: v_dual_add_nc_u32 v0, v1, v3", (1, 20, 300), 301),
        ("gfx1100", "s_mov_b32 m0, 2\nv_movrels_b32 v0, v1", (1, 2, 3), 3),
        (
            "gfx942",
            "s_set_gpr_idx_on 2, gpr_idx(SRC0)\nv_readlane_b32 s0, v1, 0\nv_mov_b32 v0, s0",
            (1, 2, 3),
            3,
        ),
    ],
)
def test_an_instruction_gives_what_the_manual_says(target, text, sources, result):
    wave = isalab.wave(target)
    wave.v[: 1 + len(sources)] = np.array([OLD, *sources])[:, None]
    assert hex(wave.execute(text).v[0, 5]) == hex(result)


def test_an_omod_that_the_mode_switches_off_is_reported():
    wave = isalab.wave("gfx942")
    with pytest.warns(IsalabWarning, match="ignores"):
        wave.execute("v_add_f32_e64 v0, 1.0, 0 mul:2")
    assert wave.v[0, 0] == ONE


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_a_fused_multiply_add_rounds_once(bits):
    rng = np.random.default_rng(bits)
    a, b, c = (np.nan_to_num(random_floats(rng, 600, bits), posinf=1, neginf=-1) for _ in range(3))
    with np.errstate(all="ignore"):
        c[::2] = np.nan_to_num(-a * b, posinf=1, neginf=-1)[::2]
        found = fma(a, b, c).astype(a.dtype)
        finite = np.isfinite(np.nextafter(abs(found), np.inf))
        beside = [np.nextafter(found, a.dtype.type(end)) for end in (-np.inf, np.inf)]
    for x, y, z, result, below, above in zip(
        *(each[finite].tolist() for each in (a, b, c, found, *beside)), strict=True
    ):
        exact = Fraction(x) * Fraction(y) + Fraction(z)
        assert Fraction(below) + Fraction(result) <= 2 * exact <= Fraction(above) + Fraction(result)


def test_the_pieces_of_two_over_pi_add_up():
    wave = isalab.wave("gfx942").execute(
        "\n".join(f"v_trig_preop_f64 v[{2 * n}:{2 * n + 1}], 1.0, {n}" for n in (0, 1))
    )
    high, low = wave.v[:4, 0].copy().view(np.float64)
    assert high + low == 2 / np.pi and 0 < low < 2**-53


def test_six_bit_values_are_packed_without_gaps():
    wave, values = isalab.wave("gfx950"), np.arange(32, dtype=np.uint8).view(ml_dtypes.float6_e2m3fn)
    wave.v[:16] = (2 * values.astype(np.float16)).view(np.uint32)[:, None]
    wave.execute(
        "v_cvt_scalef32_pk32_fp6_f16 v[16:21], v[0:15], 2.0\n"
        "v_cvt_scalef32_pk32_f32_fp6 v[32:63], v[16:21], 1.0"
    )
    assert int.from_bytes(wave.v[16:22, 0].tobytes(), "little") == sum(n << 6 * n for n in range(32))
    assert wave.v[32:64, 0].view(np.float32).tolist() == values.astype(np.float32).tolist()


def test_only_active_lanes_write_and_carry():
    wave = isalab.wave("gfx942")
    wave.v[0], wave.exec, wave.vcc = 0xFFFF_FFFF, 0b0110, 0b1001
    wave.execute("v_add_co_u32 v1, vcc, 2, v0")
    assert (wave.v[1, :4].tolist(), wave.vcc) == ([0, 1, 1, 0], 0b0110)


@pytest.mark.parametrize(
    ("target", "size", "vcc"), [("gfx942", 64, 7), ("gfx1100", 32, 0), ("gfx1100", 64, 0)]
)
def test_cmpx_narrows_exec(target, size, vcc):
    wave = isalab.wave(target, size)
    wave.v[0] = range(size)
    wave.execute(f"v_cmpx_gt_u32 {'vcc, ' * bool(vcc)}3, v0")
    assert (wave.exec, wave.vcc) == (7, vcc)


@pytest.mark.parametrize(
    ("target", "size", "mnemonic", "operands"),
    [
        ("gfx90a", 64, "v_mfma_f64_16x16x4f64", "v[0:7], v[16:17], v[32:33], 1.0"),
        ("gfx942", 64, "v_mfma_i32_16x16x32_i8", "v[0:3], v[16:17], v[32:33], 1"),
        ("gfx1100", 64, "v_wmma_f16_16x16x16_f16", "v[0:3], v[16:23], v[32:39], 1.0"),
        ("gfx1201", 32, "v_wmma_f32_16x16x16_fp8_bf8", "v[0:7], v[16:17], v[32:33], 1.0"),
    ],
)
def test_a_matrix_instruction_multiplies(target, size, mnemonic, operands):
    wave, mma, k = (
        isalab.wave(target, size),
        isalab.mma(mnemonic, target, size),
        int(mnemonic.split("x")[2][:2].strip("f")),
    )
    a, b = np.random.default_rng(0).integers(0, 4, (2, 16, k))
    for first, registers in ((16, mma.pack("A", a)), (32, mma.pack("B", b.T))):
        wave.v[first : first + registers.shape[1]] = registers.T
    assert np.array_equal(mma.unpack("D", wave.execute(f"{mnemonic} {operands}").v[:8].T), a @ b.T + 1)


LOOP = """s_mov_b32 s0, 3
again:
  v_add_u32 v0, s0, v0
  s_sub_u32 s0, s0, 1
  s_cmp_lg_u32 s0, 0
  s_cbranch_scc1 again
"""


def test_a_snippet_steps_stops_at_breakpoints_and_is_copied():
    wave = isalab.wave("gfx942").load(LOOP)
    assert (wave.line, wave.step().line, wave.s[0]) == (1, 3, 3)
    before = wave.copy()
    assert [(int(wave.resume([4]).v[0, 0]), wave.line) for _ in range(4)] == [
        (3, 4),
        (5, 4),
        (6, 4),
        (6, None),
    ]
    assert wave.has_ended and (before.line, before.v[0, 0]) == (3, 0)
    assert before.resume().v[0, 0] == 6


def test_a_wave_reaches_only_its_buffers_and_an_error_changes_nothing():
    wave, data = isalab.wave("gfx1100"), np.zeros(32, np.uint32)
    wave.buffer(data, sgpr=2)
    wave.v[0] = 4 * np.arange(32)
    wave.execute("global_store_b32 v0, v0, s[2:3]")
    assert data.tolist() == list(range(0, 128, 4))
    with pytest.raises(IsalabError, match=r"line 3.*lane 31 reads.*buffer 0"):
        wave.execute(
            "v_mov_b32 v1, 1\nglobal_store_b32 v0, v1, s[2:3]\nglobal_load_b32 v1, v0, s[2:3] offset:4"
        )
    assert data[1] == 4 and not wave.v[1].any()


@pytest.mark.parametrize(
    ("text", "cell", "found"),
    [
        ("ds_add_rtn_u32 v2, v0, v1", 5 + 6, [5, 5, 6, 8]),
        ("ds_max_rtn_i32 v2, v0, v1", 5, [5, 5, 5, 5]),
        ("ds_inc_rtn_u32 v2, v0, v1", 3, [5, 0, 1, 2]),
        ("ds_wrxchg_rtn_b32 v2, v0, v1", 3, [5, 0, 1, 2]),
        ("v_add_u32 v3, 4, v1\nds_cmpst_rtn_b32 v2, v0, v3, v1", 1, [5, 5, 1, 1]),
        ("ds_append v2", 9, [5, 5, 5, 5]),
    ],
)
def test_lanes_take_turns_at_an_atomic(text, cell, found):
    wave = isalab.wave("gfx942")
    wave.v[1], wave.exec, wave.lds[0] = range(64), 0b1111, 5
    assert (wave.execute(text).v[2, :4].tolist(), wave.lds[0]) == (found, cell)


@pytest.mark.parametrize(
    ("target", "flags", "soffset", "result"),
    [
        ("gfx942", 0x2_0000, 0, [3, 4, 0, 0]),
        ("gfx942", 0x2_0000, 4, [4, 0, 0, 0]),
        ("gfx1030", 0x3100_4000, 4, [4, 0, 0, 0]),
    ],
)
def test_a_descriptor_checks_each_dword_of_a_load(target, flags, soffset, result):
    wave = isalab.wave(target)
    wave.buffer(np.arange(1, 9, dtype=np.uint32), sgpr=0)
    wave.s[2:4], wave.v[4:8] = (16, flags), 9
    wave.execute(f"buffer_load_dwordx4 v[4:7], off, s[0:3], {soffset} offset:8")
    assert wave.v[4:8, 0].tolist() == result


@pytest.mark.parametrize(
    ("target", "text", "message"),
    [
        (
            "gfx1100",
            "image_load v[0:3], v0, s[0:7] dmask:0xf dim:SQ_RSRC_IMG_1D",
            "does not model image_load",
        ),
        (
            "gfx1100",
            "image_atomic_or v0, v1, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D",
            "does not model image_atomic",
        ),
        ("gfx1030", "ds_add_u32 v0, v1 gds", "gds"),
        ("gfx942", "s_setpc_b64 s[0:1]", "no code"),
        ("gfx942", "s_nop 0\nv_fma_f32 v0, s1, s2, s3", "line 2.*constant bus"),
        ("gfx942", "s_branch nowhere", "line 1.*nowhere"),
        ("gfx942", "s_trap 2", "trapped"),
        ("gfx1250", "s_nop 0", "not for gfx1250"),
        ("sm_90", "s_nop 0", "not for sm_90"),
    ],
)
def test_what_cannot_run_is_an_error(target, text, message):
    with pytest.raises(IsalabError, match=message):
        isalab.wave(target).execute(text)
