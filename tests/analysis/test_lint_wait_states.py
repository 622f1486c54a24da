"""Each figure here was read from a manual's table or from llc's output, and not from isalab's own table."""

import re

import pytest

import isalab
from isalab.analysis.traits import _PARTS
from isalab.catalog.bundled import load_rows
from isalab.catalog.targets import architectures
from isalab.machine_code.stored import isa_targets, mnemonics_of

F16 = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]"
F16_LONG = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]"
OLD_F16 = "v_mfma_f32_16x16x16f16 a[0:3], v[4:5], v[6:7], a[0:3]"
F64 = "v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], v[0:7]"
F8F6F4 = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], "
WMMA = "v_wmma_f32_16x16x16_f16 v[0:7], "
FLOAT_ATOMIC = "global_atomic_fmin v[0:1], v2, off"
USE = "v_add_f32 v20, v0, v0"


def faults(text, target):
    frame = isalab.lint(text.replace(";", "\n") + "\ns_endpgm\n", target)
    return frame[frame.severity != "advice"]


@pytest.mark.parametrize(
    ("target", "first", "second", "needed", "severity"),
    [
        ("gfx942", F16, USE, 7, "error"),
        ("gfx950", F16, USE, 8, "error"),
        ("gfx942", F16, "global_store_dword v[8:9], v3, off", 7, "error"),
        ("gfx942", F16, "v_mov_b32 v2, 0", 7, "error"),
        ("gfx942", F16, "ds_read_b32 v2, v9", 7, "warning"),
        ("gfx942", F16, "v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[6:7], 0", 7, "error"),
        ("gfx942", F16, "v_mfma_f32_16x16x16_f16 v[8:11], v[6:7], v[6:7], v[2:5]", 5, "error"),
        ("gfx942", F16_LONG, "v_accvgpr_read_b32 v0, a15", 11, "error"),
        (
            "gfx942",
            "v_mfma_f32_32x32x8_f16 v[0:15], v[40:41], v[42:43], v[16:31]",
            "v_mov_b32 v16, 0",
            7,
            "error",
        ),
        ("gfx942", "v_mfma_f32_16x16x4_f32 v[0:3], v4, v5, v[0:3]", USE, 10, "error"),
        ("gfx942", F64, USE, 11, "error"),
        ("gfx950", F64, USE, 19, "error"),
        ("gfx950", F8F6F4 + "v[4:11], v[12:19], v[0:3]", USE, 12, "error"),
        ("gfx950", F8F6F4 + "v[4:7], v[12:15], v[0:3] cbsz:4 blgp:4", USE, 8, "error"),
        ("gfx942", "v_mov_b32 v4, 0", F16, 2, "error"),
        ("gfx90a", OLD_F16, "v_accvgpr_read_b32 v0, a0", 11, "error"),
        ("gfx908", OLD_F16, "v_accvgpr_read_b32 v0, a0", 10, "error"),
        ("gfx908", "v_accvgpr_write_b32 a0, 0", OLD_F16, 1, "error"),
        ("gfx942", "v_exp_f32 v0, v1", USE, 1, "error"),
        ("gfx942", "v_dot4_i32_i8 v0, v1, v2, v0", USE, 3, "error"),
        ("gfx942", "v_readfirstlane_b32 s0, v1", "v_add_f32 v2, s0, v2", 2, "error"),
        ("gfx942", "v_cmp_eq_u32 vcc, v0, v1", "v_cndmask_b32 v2, v3, v4, vcc", 2, "warning"),
        ("gfx90a", "v_readfirstlane_b32 s0, v1", "global_load_dword v2, v3, s[0:1]", 5, "error"),
        ("gfx90a", "v_readfirstlane_b32 s0, v1", "v_readlane_b32 s1, v2, s0", 4, "error"),
        ("gfx90a", "v_cmp_eq_u32 vcc, v0, v1", "v_div_fmas_f32 v2, v3, v4, v5", 4, "error"),
        ("gfx90a", "v_mov_b32 v0, 0", "v_mov_b32_dpp v1, v0 row_shr:1", 2, "error"),
        ("gfx90a", "v_cmpx_eq_u32 vcc, v2, v3", "v_mov_b32_dpp v1, v0 row_shr:1", 5, "error"),
        ("gfx90a", "global_store_dwordx4 v[8:9], v[0:3], off", "v_mov_b32 v3, 0", 1, "error"),
        ("gfx942", "global_store_dwordx4 v[8:9], v[0:3], off", "v_mov_b32 v3, 0", 2, "error"),
        ("gfx942", "s_mov_b32 m0, 0", "buffer_load_dword v1, s[0:3], 0 offen lds", 1, "warning"),
        ("gfx942", "s_mov_b32 m0, 0", "global_load_lds_dword v[2:3], off", 1, "error"),
        ("gfx942", "s_setreg_b32 hwreg(1, 0, 4), s0", "s_getreg_b32 s1, hwreg(1)", 2, "error"),
        ("gfx942", "v_add_f16_sdwa v0, v1, v2 dst_sel:WORD_1", USE, 1, "error"),
        ("gfx950", "v_mov_b32 v0, 0", "v_permlane32_swap_b32 v0, v1", 2, "error"),
        ("gfx1030", FLOAT_ATOMIC, "s_denorm_mode 15", 3, "warning"),
    ],
)
def test_a_pair_needs_exactly_its_wait_states(target, first, second, needed, severity):
    def apart(states):
        return faults(first + ";s_mov_b32 s40, 0" * states + f";{second}", target)

    assert apart(needed).empty
    (row,) = apart(needed - 1).itertuples()
    assert (row.severity, row.needed, row.found, row.fix) == (severity, needed, needed - 1, "s_nop 0")
    assert (row.first_line, row.line) == (1, needed + 1)
    assert row.first.startswith(first.split()[0]) and row.second.startswith(second.split()[0])
    assert faults(f"{first};{apart(0).fix.iloc[0]};{second}", target).empty


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("gfx942", f"{F16};{F16}"),
        ("gfx942", "v_exp_f32 v0, v1;v_log_f32 v2, v0"),
        ("gfx90a", f"v_exp_f32 v0, v1;{USE}"),
        ("gfx942", "v_dot4_i32_i8 v0, v1, v2, v0;v_dot4_i32_i8 v0, v3, v4, v0"),
        ("gfx942", "global_store_dwordx2 v[8:9], v[0:1], off;v_mov_b32 v1, 0"),
        ("gfx942", "buffer_store_dwordx4 v[0:3], v8, s[0:3], s4 offen;v_mov_b32 v1, 0"),
        ("gfx942", "s_setreg_b32 hwreg(1, 0, 4), s0;s_getreg_b32 s1, hwreg(4)"),
        ("gfx1030", "v_readfirstlane_b32 s0, v1;global_load_dword v2, v3, s[0:1]"),
        ("gfx1030", f"{FLOAT_ATOMIC};v_nop;s_denorm_mode 15"),
        ("gfx1030", f"{FLOAT_ATOMIC};s_waitcnt_vscnt null, 0;s_denorm_mode 15"),
        ("gfx1030", "global_atomic_add v[0:1], v2, off;s_denorm_mode 15"),
        ("gfx1151", f"v_exp_f32 v0, v1;{USE}"),
        ("gfx1100", f"v_exp_f32 v0, v1;v_exp_f32 v2, v1;v_exp_f32 v3, v1;{USE}"),
        ("gfx1100", f"v_exp_f32 v0, v1;ds_store_b32 v4, v5;{USE}"),
        ("gfx1201", "s_mov_b32 s0, 1;v_mov_b32 v0, s0"),
    ],
)
def test_what_needs_no_wait_state(target, text):
    assert faults(text, target).empty


@pytest.mark.parametrize(
    ("target", "before", "second", "fix"),
    [
        ("gfx1100", WMMA + "v[8:15], v[16:23], v[0:7];s_nop 7", WMMA + "v[0:7], v[16:23], v[24:31]", "v_nop"),
        ("gfx1100", "v_exp_f32 v0, v1" + ";v_nop" * 5, USE, "s_waitcnt_depctr 0xfff"),
        ("gfx1100", "v_cmpx_eq_u32 v0, v1", "v_permlane16_b32 v2, v3, s0, s1", "v_nop"),
        ("gfx1201", "v_mov_b32 v0, s1;s_mov_b32 s0, 0x42", "s_mov_b32 s2, s0", "s_wait_alu 0xfffe"),
        ("gfx1201", "v_mov_b32 v0, s1;v_readfirstlane_b32 s0, v1", "v_mov_b32 v0, s0", "s_wait_alu 0xf1ff"),
        (
            "gfx1250",
            "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[24:31], v[0:7];v_nop;v_nop;v_nop",
            USE,
            "v_nop",
        ),
    ],
)
def test_rdna_needs_a_vector_instruction_or_a_dependency_wait(target, before, second, fix):
    assert faults(f"{before};{second}", target).fix.tolist() == [fix]
    assert faults(f"{before};{fix};{second}", target).empty


def test_the_shortest_path_counts():
    (row,) = faults(f"{F16};s_cbranch_scc1 skip;s_nop 7;skip:;{USE}", "gfx942").itertuples()
    assert (row.needed, row.found) == (7, 1)


def test_a_hazard_reaches_around_a_loop():
    (row,) = faults(f"top:;{USE};s_nop 1;{F16};s_cbranch_scc1 top", "gfx942").itertuples()
    assert (row.line, row.first_line, row.found, row.fix) == (2, 4, 1, "s_nop 5")


@pytest.mark.parametrize(
    "text",
    [
        F16 + ";v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]" * 2 + f";{USE}",
        f"{F16};v_pk_add_f32 v[8:9], v[8:9], v[8:9];{USE}",
        "v_readlane_b32 s0, v1, 0;s_and_b32 s0, s0, 15;v_mov_b32 v0, s0",
    ],
)
def test_what_production_kernels_rely_on_is_a_warning(text):
    (row,) = faults(text, "gfx942").itertuples()
    assert row.severity == "warning" and "aiter" in row.message


def test_one_gap_gives_one_finding():
    uses = ";".join(f"v_mov_b32 v{20 + number}, v{number}" for number in range(4))
    assert faults(f"{F16};{uses}", "gfx942").fix.tolist() == ["s_nop 6"]


def test_a_warning_says_what_each_source_says_and_the_audit_lists_it():
    (message,) = faults("v_cmp_eq_u32 vcc, v0, v1;v_cndmask_b32 v2, v3, v4, vcc", "gfx942").message
    assert "the ISA manual 0, LLVM 22 2" in message
    audit = isalab.audit("gfx942")
    assert audit[audit.subject.str.contains("carry")][["says", "other_says"]].values.tolist() == [["0", "2"]]


def test_every_word_of_the_table_means_something(root):
    """A misspelt term would match nothing, and its rule would be lost without a sign."""
    guide = (root / "docs/extending.md").read_text(encoding="utf-8")
    classes = set(re.findall(r"`(\w+)`", guide.partition("| Classes |")[2].partition("\n\n")[0]))
    conditions = set(
        re.findall(r"`(\w+)[ `]", guide.partition("| `when` | Holds if")[2].partition("\n\n")[0])
    )
    targets = {found.name: found.targets[0] for found in architectures()}
    for row in load_rows("wait_states"):
        sets = {isa_targets()[targets[name]]["set"] for name in row["architectures"].split()}
        mnemonics = "\n".join(name for each in sets for name in mnemonics_of(each))
        condition, *terms = (row["when"] or "same").split()
        terms = {term.removeprefix("!") for term in (*terms, *row["first"].split(), *row["second"].split())}
        idle = [term for term in terms - classes - {"or"} if not re.search(f"(?m)^(?:{term})$", mnemonics)]
        assert (idle, condition in conditions) == ([], True), row
        assert {row["first_registers"], row["second_registers"]} <= set(_PARTS), row
