"""Loops whose times can be worked out by hand. On CDNA a slot is 4 cycles, and a taken branch 8."""

import numpy as np
import pandas as pd
import pytest

import isalab
from isalab import IsalabError, profile_kernel
from isalab.catalog.targets import architectures
from isalab.cli import main
from isalab.machine_code.bundled import isa_targets

LOAD = "global_load_dwordx4 v[{0}:{1}], v[2:3], off\n"
FIRST, SECOND = LOAD.format(8, 11), LOAD.format(12, 15)
MFMA = "v_mfma_f32_32x32x8_f16 a[0:15], v[8:9], v[10:11], a[0:15]\n"  # 32 cycles


def looped(body, target="gfx942", **assumed):
    return profile_kernel(f"top:\n{body}s_cbranch_scc0 top\n", target=target, **{"waves": 1} | assumed)


def figures(profile):
    return tuple(profile.loops.loc[profile.loop, ["cycles", "bound"]])


def test_a_tuned_a_naive_and_a_padded_gemm_differ():
    tuned = looped(f"s_waitcnt vmcnt(0)\n{FIRST}{MFMA * 32}")
    naive = looped(f"{FIRST}s_waitcnt vmcnt(0)\n{MFMA * 8}")
    padded = looped(f"{MFMA}s_nop 15\n" * 8)
    assert figures(tuned) == (32 * 32, "matrix")
    # The load's 1,024 bytes take 8 cycles, and then come its latency, the wait, and 7 MFMAs before the last.
    assert figures(naive) == (8 + 500 + 4 + 7 * 32 + 4 + 8, "latency")
    assert figures(padded) == (8 * (4 + 64) + 8, "nops")
    assert {float(each.loops["static_ceiling"][0]) for each in (tuned, naive, padded)} == {1}
    assert naive.summary == "67% of the trip waits for the load on line 2."
    assert padded.summary == "93% of the trip is spent in nops."
    assert tuned.loops["most_tflops"][0] == pytest.approx(isalab.peak("MI300X", "fp16"), rel=1e-3)


def test_a_wait_blocks_on_the_load_that_its_count_leaves():
    profile = looped(f"{FIRST}{SECOND}s_waitcnt vmcnt(1)\ns_waitcnt vmcnt(0)\n", memory_latency=100)
    waits = profile.timeline.iloc[2:4]
    assert waits[["cause_row", "issued_before", "stall"]].to_numpy().tolist() == [[0, 8, 100], [1, 108, 4]]


def test_a_prefetch_is_blamed_across_trips():
    once = looped(f"s_waitcnt vmcnt(0)\n{FIRST}{MFMA * 2}").timeline.iloc[0]
    twice = looped(f"s_waitcnt vmcnt(1)\n{FIRST}{MFMA * 2}")
    assert (once["cause"], once["cause_trips"]) == ("the load on line 3", 1)
    assert (figures(twice)[0], twice.timeline["cause_trips"][0]) == ((4 + 8 + 500) / 2, 2)


def test_loads_that_nothing_waits_for_fill_the_counter():
    profile = looped(FIRST, memory_latency=63 * 100 - 8)
    assert figures(profile) == (100, "latency") and "counter is full" in profile.stalls["detail"][0]


@pytest.mark.parametrize(
    ("body", "bound", "simd_cycles"),
    [
        (f"{FIRST}s_waitcnt vmcnt(0)\n{MFMA * 8}", "matrix", 256),
        (MFMA + "v_add_f32 v0, v1, v1\n" * 20, "vector", 84),
        (MFMA + "ds_read_b128 v[4:7], v0\n" * 4, "LDS", 4 * 4 * 8),
        (MFMA + FIRST * 4, "memory issue", 4 * 4 * 8),
    ],
)
def test_more_waves_fill_the_busiest_unit(body, bound, simd_cycles):
    loop = looped(body, waves=8).loops.iloc[0]
    assert (loop["bound"], loop["simd_cycles"], loop["least_cycles"]) == (bound, simd_cycles, simd_cycles)


def test_bank_conflicts_lengthen_the_lds():
    body = "ds_read_b128 v[4:7], v0\nds_read_b64 v[8:9], v0\n"
    cycles = [looped(body, conflicts=ways).units["cycles"]["LDS"] for ways in (None, 2, {0: 4})]
    assert cycles == [4 * (8 + 4), 4 * (16 + 8), 4 * (32 + 4)]


def test_a_run_supplies_its_conflicts():
    a, b, d = np.zeros((64, 64), np.uint8), np.zeros((64, 64), np.uint8), np.zeros((64, 64), np.float32)
    scalars = np.uint32(64), np.uint32(64), np.float32(1)
    run = isalab.run(isalab.example_kernel(), a, b, d, *scalars, workgroup=64)
    # Rows of 64 bytes give each of the five reads a 2-way conflict.
    cycles = profile_kernel(isalab.example_kernel(), conflicts=run).units["cycles"]["LDS"]
    assert cycles == 4 * (2 * 8 + 5 * 8 * 2) == 4 * run.instructions["bank_cycles"].sum()


def test_rdna_waits_for_results():
    # tinygrad's traces show 5 cycles between dependent additions, and 1 between independent ones.
    text = (
        "v_add_f32 v0, v0, v1\ns_delay_alu instid0(VALU_DEP_1)\nv_add_f32 v0, v0, v2\nv_add_f32 v3, v1, v2\n"
    )
    timeline = profile_kernel(text, target="gfx1100").timeline
    assert timeline["start"].tolist() == [0, 1, 5, 6] and timeline["cause_row"][2] == 0
    dual = looped("v_dual_fmac_f32 v0, v4, v9 :: v_dual_fmac_f32 v1, v5, v10\n" * 8, "gfx1100", waves=16)
    assert dual.loops["most_tflops"][0] == pytest.approx(
        61.4, abs=0.05
    )  # As AMD publishes for the RX 7900 XTX.


def test_the_estimate_takes_the_long_path_and_the_bound_the_short():
    profile = looped(f"{MFMA}s_cbranch_execz over\n" + "v_add_f32 v0, v1, v1\n" * 20 + "over:\n", waves=8)
    assert tuple(profile.loops.loc[0, ["simd_cycles", "least_cycles"]]) == (84, 32)


def test_an_outer_loop_needs_the_trips_of_its_inner_one():
    body = f"inner:\n{MFMA}s_cbranch_scc1 inner\n".replace("inner:", "s_nop 0\ninner:")
    assert looped(body).loop == 1 and looped(body).loops["cycles"].isna().tolist() == [True, False]
    assert "until the trips of its inner loop 1" in looped(body, loop=0).summary
    assert figures(looped(body, trips={1: 10})) == (320, "matrix")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (".long 0xffffffff\n", "undecodable word on line 3"),
        ("s_swappc_b64 s[30:31], s[4:5]\n", "s_swappc_b64"),
    ],
)
def test_what_has_no_known_time_gives_no_timeline(body, cause):
    profile = looped(MFMA + body)
    assert profile.timeline.empty and profile.loops["cycles"][0] is pd.NA and cause in profile.summary


@pytest.mark.parametrize(
    ("assumed", "message"),
    [
        ({"device": "MI355X"}, "is a gfx950"),
        ({"waves": 0}, "waves on a SIMD"),
        ({"memory_latency": -1}, "memory latency"),
        ({"loop": 1}, "only loop is 0"),
        ({"trips": 8}, "maps the number"),
        ({"conflicts": {0: 2}}, "no LDS instruction"),
    ],
)
def test_bad_assumptions_are_named(assumed, message):
    with pytest.raises(IsalabError, match=message):
        looped(MFMA, **assumed)


def test_the_plot_has_a_lane_for_each_unit_and_names_the_cause():
    ax = isalab.plots.timeline(profile_kernel(isalab.example_kernel()).timeline).axes[0]
    assert {"wave", "matrix", "LDS", "memory issue"} <= {label.get_text() for label in ax.get_yticklabels()}
    assert "cycles for the load on line" in ax.texts[0].get_text()


def test_the_command(capsys):
    assert (
        main(["why", str(isalab.example_kernel()), "--waves", "1", "--memory-latency", "800", "--timeline"])
        == 0
    )
    text = capsys.readouterr().out
    assert (
        "of the trip waits for the load on line" in text and "800 cycles" in text and "ds_read_b128" in text
    )


@pytest.mark.slow
def test_every_decodable_target_has_timings():
    for target in {each.targets[0] for each in architectures()} & set(isa_targets()):
        body = "v_rcp_f32 v0, v1\ns_mov_b32 s0, 0\nds_read_b32 v2, v3\nglobal_load_dword v4, v[6:7], off\n"
        units = set(looped(body, target).timeline["unit"].dropna())
        assert units - {"vector", "transcendental"} == {"scalar", "LDS", "memory issue"}, target
    assert profile_kernel("s_delay_alu 0\n", target="gfx1100").details[-1].endswith("about 1 cycle.")
