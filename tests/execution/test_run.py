"""Launches: arguments, faults, limits, and what a run reports."""

import warnings

import numpy as np
import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.execution import scheduler
from isalab.execution.steps import is_modelled
from tools.emulation.c_kernels import TARGETS, Suite
from tools.emulation.coverage import compute_mnemonics

ADD = """.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
add:
  s_load_dwordx4 s[4:7], s[0:1], 0
  s_load_dword s8, s[0:1], 16
  v_lshl_add_u32 v0, s2, 6, v0
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  global_load_dword v1, v0, s[6:7]
  s_waitcnt vmcnt(0)
  v_add_u32 v1, s8, v1
  global_store_dword v0, v1, s[4:5]
  s_endpgm
.rodata
.amdhsa_kernel add
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 9
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: add, .symbol: add.kd, .kernarg_segment_size: 20, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 9, .vgpr_count: 4,
     .max_flat_workgroup_size: 64, .args: [
       {.name: out, .offset: 0, .size: 8, .value_kind: global_buffer},
       {.name: x, .offset: 8, .size: 8, .value_kind: global_buffer},
       {.name: step, .offset: 16, .size: 4, .value_kind: by_value}]}
.end_amdgpu_metadata
"""
STEP = np.int32(5)


def numbers(count):
    return np.arange(count, dtype=np.int32)


def test_a_kernel_changes_its_arrays_over_several_batches():
    out, x = np.zeros((2, 64 * 300), np.int32)
    x[:] = range(len(x))
    result = isalab.run(ADD, out, x, STEP, groups=300, trace_wave=299)
    assert np.array_equal(out, x + 5)
    rows = result.instructions.set_index("line")
    assert rows["count"].tolist() == [300] * 10 and rows.cache_lines[8] == 2 and rows.active_lanes[8] == 64
    assert result.trace.line.tolist() == list(range(3, 13)) and result.findings.empty


def test_arrays_that_share_memory_still_do():
    x = numbers(128)
    isalab.run(ADD, x[64:], x, STEP)
    assert np.array_equal(x[64:], x[:64] + 5)
    isalab.run(ADD, {"out": x, "x": x, 16: np.int32(-1)})
    assert x[0] == -1


def test_a_stray_access_names_the_instruction_the_lane_and_the_buffer():
    out = np.zeros(100, np.int32)
    pattern = r"line 11, `global_store_dword .*workgroup 1, wave 0, lane 36 writes.*\(out\), of 400 bytes"
    with pytest.raises(IsalabError, match=pattern):
        isalab.run(ADD, out, numbers(128), STEP, groups=2)
    assert not out.any()


def test_an_interrupt_leaves_the_arrays_unchanged(monkeypatch):
    def interrupt_the_second_batch(self, *arguments):
        if self.waves.records.first_group:
            raise KeyboardInterrupt
        run(self, *arguments)

    run, out = scheduler.Scheduler.run, np.zeros(64 * 300, np.int32)
    monkeypatch.setattr(scheduler.Scheduler, "run", interrupt_the_second_batch)
    with pytest.raises(KeyboardInterrupt):
        isalab.run(ADD, out, out, STEP, groups=300)
    assert not out.any()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((numbers(64),), {}, r"takes 3 arguments, not 1: out \(an array\)"),
        ((numbers(64), numbers(64), 5), {}, r"np\.int32"),
        ((numbers(64), numbers(64), np.int64(5)), {}, "has 4 bytes"),
        ((numbers(64), numbers(64), numbers(1)), {}, "not an array"),
        ((numbers(64), [1, 2], STEP), {}, "is a pointer"),
        ((numbers(128)[::2], numbers(64), STEP), {}, "contiguous"),
        ((np.frombuffer(bytes(256), np.int32), numbers(64), STEP), {}, "read-only"),
        ((numbers(64), None, STEP), {}, "at 0x0, outside every buffer"),
        (({"steps": STEP},), {}, "Close matches: step"),
        ((numbers(64), numbers(64), STEP), {"workgroup": 128}, "at most 64"),
        ((numbers(64), numbers(64), STEP), {"groups": 0}, "groups is"),
        ((numbers(64), numbers(64), STEP), {"lds_bytes": 1 << 17}, "65,536 bytes of LDS"),
    ],
)
def test_wrong_arguments_are_refused(arguments, options, message):
    with pytest.raises(IsalabError, match=message):
        isalab.run(ADD, *arguments, **options)


def test_an_endless_loop_stops_at_the_limit():
    with pytest.raises(IsalabError, match=r"limit: a loop has run for 0\.05 s.*s_branch"):
        isalab.run("again:\ns_branch again\n", target="gfx942", groups=4, time_limit=0.05)


EXCHANGE = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 0x100, v1\n{}\n"


@pytest.mark.parametrize(
    "text",
    [
        "ds_write_b32 v1, v0\nds_read_b32 v3, v2",
        "ds_read_b32 v3, v2\nds_write_b32 v1, v0",
        "ds_write_b32 v3, v0",
        "ds_add_u32 v3, v0\nds_read_b32 v3, v3",
        "ds_write_b8 v1, v0 offset:3\nds_read_b32 v3, v2",
        "ds_read_b32 v4, v3\nv_cmpx_eq_u32 vcc, 127, v0\nds_write_b32 v3, v0",
    ],
)
def test_a_race_between_waves_is_found(text):
    with pytest.warns(IsalabWarning, match="no barrier"):
        findings = isalab.run(EXCHANGE.format(text), target="gfx942", workgroup=128, groups=2).findings
    assert findings[["rule", "line", "other_line"]].values.tolist() == [["LDS race", 3 + text.count("\n"), 3]]


@pytest.mark.parametrize(
    "text",
    [
        "ds_write_b32 v1, v0\ns_barrier\nds_read_b32 v3, v2",
        "ds_write_b32 v1, v0\nv_xor_b32 v2, 4, v1\nds_read_b32 v3, v2",
        "ds_add_u32 v3, v0\nds_max_u32 v3, v0",
        "v_mov_b32 v4, 7\nds_write_b32 v3, v4",
        "ds_write_b8 v1, v0\nds_write_b8 v2, v0 offset:1",
    ],
)
def test_sharing_without_a_race_is_not_reported(text):
    assert isalab.run(EXCHANGE.format(text), target="gfx942", workgroup=128, groups=2).findings.empty


def test_bank_conflicts_and_the_end_of_lds_are_reported():
    with pytest.warns(IsalabWarning, match="LDS address 256"):
        result = isalab.run("v_lshlrev_b32 v1, 3, v0\nds_read_b32 v2, v1\n", target="gfx942", lds_bytes=256)
    assert (
        result.instructions.bank_ways[1]
        == isalab.bank_conflicts("ds_read_b32", "gfx942", range(0, 512, 8)).ways
        == 2
    )
    assert "2-way" in repr(result)


@pytest.mark.parametrize("target", TARGETS)
def test_nine_in_ten_compute_mnemonics_are_modelled(target):
    assert np.mean([is_modelled(mnemonic) for mnemonic in compute_mnemonics(target)]) >= 0.9


@pytest.fixture(scope="module")
def suite(llvm_tool, tmp_path_factory):
    llvm_tool("clang")
    return Suite(tmp_path_factory.mktemp("kernels"), random_count=2)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_c_kernels_give_the_results_of_the_host(suite, target):
    """Each target takes a share of the kernels. `tools.emulation.c_kernels` runs them all."""
    share = TARGETS.index(target)
    assert list(suite.failures(target, "-O3", suite.names[share % 4 :: 4])) == []
    assert list(suite.failures(target, "-O0", suite.names[share::21])) == []


@pytest.mark.slow
@pytest.mark.parametrize("form", ["-S", "-c", "row"])
def test_calls_and_tables_work_without_a_linker(suite, form):
    names = ["calls", "constant_tables", "function_pointers"]
    assert list(suite.failures("gfx942", "-O3", names, form)) == []


def test_one_wave_by_default_warns_where_the_kernel_expects_more():
    a, d = np.zeros((64, 64), np.uint8), np.zeros((64, 64), np.float32)
    arguments = isalab.example_kernel(), a, a, d, np.uint32(64), np.uint32(64), np.float32(1)
    with pytest.warns(IsalabWarning, match="runs as one wave.*workgroup=256") as told:
        assert isalab.run(*arguments).waves == 1
    assert told[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert isalab.run(*arguments, workgroup=64).waves == 1
