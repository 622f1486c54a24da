import pytest

import isalab

LOADS = "global_load_dword v0, v[8:9], off;global_load_dword v1, v[8:9], off"
NEW_LOADS = LOADS.replace("dword", "b32")
STORE = "global_store_dword v[8:9], v7, off"
USE = "v_mov_b32 v20, v0"
TO_LDS = "buffer_load_dword v9, s[0:3], 0 offen lds"


def lint(text, target="gfx942"):
    return isalab.lint(text.replace(";", "\n") + "\ns_endpgm\n", target)


def faults(text, target="gfx942"):
    frame = lint(text, target)
    return frame[frame.severity != "advice"]


@pytest.mark.parametrize(
    ("target", "before", "second", "severity", "fix"),
    [
        ("gfx942", LOADS, USE, "error", "s_waitcnt vmcnt(1)"),
        ("gfx942", LOADS, "v_mov_b32 v1, 0", "error", "s_waitcnt vmcnt(0)"),
        ("gfx942", f"{LOADS};{STORE};s_waitcnt vmcnt(3)", USE, "error", "s_waitcnt vmcnt(2)"),
        ("gfx1030", f"{LOADS};{STORE};s_waitcnt vmcnt(2)", USE, "error", "s_waitcnt vmcnt(1)"),
        ("gfx1201", NEW_LOADS, USE, "error", "s_wait_loadcnt 0x1"),
        ("gfx1201", NEW_LOADS, "global_load_b32 v0, v[8:9], off", "error", "s_wait_loadcnt 0x1"),
        ("gfx942", LOADS, "ds_read_b32 v0, v9", "error", "s_waitcnt vmcnt(1)"),
        (
            "gfx942",
            f"{LOADS};ds_read_b32 v2, v9",
            "v_add_f32 v3, v0, v2",
            "error",
            "s_waitcnt vmcnt(1) lgkmcnt(0)",
        ),
        (
            "gfx942",
            "s_load_dword s0, s[4:5], 0;s_load_dword s1, s[4:5], 4;s_waitcnt lgkmcnt(1)",
            "s_mov_b32 s2, s0",
            "error",
            "s_waitcnt lgkmcnt(0)",
        ),
        (
            "gfx942",
            "ds_read_b32 v0, v9;s_load_dword s1, s[4:5], 4;s_waitcnt lgkmcnt(1)",
            USE,
            "error",
            "s_waitcnt lgkmcnt(0)",
        ),
        ("gfx942", "flat_load_dword v0, v[8:9];s_waitcnt vmcnt(0)", USE, "error", "s_waitcnt lgkmcnt(0)"),
        (
            "gfx942",
            "flat_load_dword v0, v[8:9];flat_load_dword v1, v[8:9]",
            USE,
            "error",
            "s_waitcnt vmcnt(0) lgkmcnt(0)",
        ),
        ("gfx942", "ds_read_b32 v0, v9" + ";ds_write_b32 v9, v8" * 14, USE, "error", "s_waitcnt lgkmcnt(14)"),
        ("gfx1030", "exp mrt0 v0, v0, v0, v0", "v_mov_b32 v0, 0", "error", "s_waitcnt expcnt(0)"),
        ("gfx942", "ds_write_b32 v9, v8", "s_barrier", "warning", "s_waitcnt lgkmcnt(0)"),
        ("gfx1201", "ds_store_b32 v9, v8", "s_barrier_signal -1", "warning", "s_wait_dscnt 0x0"),
        ("gfx942", TO_LDS, "ds_read_b32 v0, v9", "warning", "s_waitcnt vmcnt(0)"),
        ("gfx942", TO_LDS, "s_barrier", "warning", "s_waitcnt vmcnt(0)"),
        (
            "gfx942",
            f"s_mov_b32 m0, 0;v_mov_b32 v8, 0;{TO_LDS};s_mov_b32 m0, 256;s_nop 0;{TO_LDS};s_waitcnt vmcnt(1)",
            "ds_read_b32 v0, v8 offset:256",
            "warning",
            "s_waitcnt vmcnt(0)",
        ),
    ],
)
def test_a_missing_wait_is_found_and_its_fix_mends_it(target, before, second, severity, fix):
    (row,) = faults(f"{before};{second}", target).itertuples()
    assert (row.severity, row.fix, row.edit, row.line) == (severity, fix, "insert", before.count(";") + 2)
    assert faults(f"{before};{fix};{second}", target).empty


@pytest.mark.parametrize(
    "text",
    [
        f"{LOADS};{LOADS}",
        "s_load_dword s2, s[0:1], 0x8;s_load_dword s2, s[0:1], 0x8",
        f"{STORE};v_mov_b32 v7, 0",
        "ds_read_u16_d16 v0, v9;ds_read_u16_d16_hi v0, v9 offset:2",
        f"ds_read_b32 v0, v9;s_load_dword s1, s[4:5], 4;ds_read_b32 v1, v9;s_waitcnt lgkmcnt(1);{USE}",
        "ds_read_b32 v0, v9" + ";ds_write_b32 v9, v8" * 15 + f";{USE}",
        f"{TO_LDS};top:;{TO_LDS};s_waitcnt vmcnt(1);s_barrier;ds_read_b32 v0, v9;s_cbranch_scc1 top",
        f"{LOADS};s_branch out;{USE};out:",
    ],
)
def test_what_needs_no_more_waits(text):
    assert faults(text).empty


def test_a_wait_on_one_path_does_not_cover_the_other():
    (row,) = faults(f"{LOADS};s_cbranch_scc1 skip;s_waitcnt vmcnt(0);skip:;{USE}").itertuples()
    assert (row.first_line, row.line) == (1, 6)


def test_a_race_that_needs_two_branches_to_agree_is_a_warning():
    text = f"{LOADS};s_cbranch_scc1 one;s_waitcnt vmcnt(0);one:;s_cbranch_scc1 two;{USE};two:"
    assert faults(text).severity.tolist() == ["warning"]
    assert faults(text.replace("s_cbranch_scc1 two", "")).severity.tolist() == ["error"]


def test_a_load_that_a_branch_can_skip_does_not_count():
    first, second = LOADS.split(";")
    (row,) = faults(f"{first};s_cbranch_execz skip;{second};skip:;s_waitcnt vmcnt(1);{USE}").itertuples()
    assert (row.needed, row.found) == (0, 1)


def test_a_prefetch_is_followed_around_its_loop():
    loop = "top:;s_waitcnt vmcnt({});" + f"{USE};{LOADS};s_cbranch_scc1 top"
    assert faults(loop.format(1)).empty
    assert faults(loop.format(2))[["first_line", "line"]].values.tolist() == [[4, 3]]


def test_a_loop_that_never_waits_for_its_loads_to_lds():
    loop = f"{TO_LDS};s_waitcnt vmcnt(0);top:;ds_read_b32 v0, v9;{TO_LDS};s_cbranch_scc1 top"
    assert faults(loop).rule.tolist() == ["load to lds"]


def test_one_missing_wait_gives_one_finding():
    assert len(faults(f"{LOADS};v_mov_b32 v21, v1;{USE};v_mov_b32 v22, v1")) == 1


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f"{LOADS};s_waitcnt vmcnt(0);{USE}", [["replace", "s_waitcnt vmcnt(1)"]]),
        (f"{LOADS};s_waitcnt vmcnt(0) lgkmcnt(0);v_mov_b32 v2, v1", [["replace", "s_waitcnt vmcnt(0)"]]),
        (f"{LOADS};s_waitcnt vmcnt(0);{USE};v_mov_b32 v2, v1", []),
        (f"{LOADS};s_waitcnt vmcnt(0);s_waitcnt vmcnt(0);v_mov_b32 v2, v1", [["delete", ""]]),
        (f"{STORE};s_waitcnt vmcnt(0);s_barrier", []),
        (f"{LOADS};s_waitcnt vmcnt(0);buffer_inv sc1", []),
        (f"{LOADS};s_waitcnt vmcnt(0);v_exp_f32 v2, v1;s_waitcnt vmcnt(0);v_mov_b32 v3, v2", []),
        (f"v_exp_f32 v0, v1;s_nop 7;{USE}", [["replace", "s_nop 0"]]),
        (f"v_exp_f32 v0, v1;s_nop 0;s_nop 0;{USE}", [["delete", ""]]),
        (f"v_exp_f32 v0, v1;s_nop 0;{USE}", []),
        (
            f"v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0;s_nop 15;s_mov_b32 s0, 0;{USE}",
            [["replace", "s_nop 5"]],
        ),
    ],
)
def test_advice(text, advice):
    assert lint(text)[["edit", "fix"]].fillna("").values.tolist() == advice


@pytest.mark.parametrize(("between", "count"), [("s_nop 0", 0), ("ds_nop", 1)])
def test_ds_nop_counts_as_in_llc(between, count):
    found = isalab.lint(f"ds_read_b32 v0, v1\n{between}\nv_mov_b32 v5, v0\n", "gfx942")
    assert found.query("severity == 'error'")["fix"].tolist() == [f"s_waitcnt lgkmcnt({count})"]


def test_leaving_a_barrier_counts_in_kmcnt():
    assert isalab.instruction("s_barrier_leave", "gfx1250").memory.counters == ("kmcnt",)
