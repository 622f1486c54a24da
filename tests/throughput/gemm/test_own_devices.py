import json

import numpy as np
import pandas as pd
import pytest

import isalab
from isalab import IsalabError, IsalabWarning, calibrate_gemm, custom_device, estimate_gemm, load_device

FIGURES = {"compute_units": 64, "boost_clock_mhz": 2000, "memory_bandwidth_gbs": 1000}


@pytest.fixture(scope="module")
def timings():
    """An H200's, as a user would have them."""
    return isalab.gemm_timings().query("device == 'H200' and dtype == 'bf16'")[["m", "n", "k", "time_us"]]


@pytest.fixture(scope="module")
def mine(timings):
    figures = {"compute_units": 132, "boost_clock_mhz": 1980, "memory_bandwidth_gbs": 4800}
    device = custom_device(name="Mine", peak_tflops={"bf16": 989, "fp16": 989}, **figures)
    return calibrate_gemm(device, timings.iloc[::2], "bf16")


def test_twice_the_bandwidth_helps_the_memory_bound_shape():
    wider = custom_device("MI300X", memory_bandwidth_gbs=2 * 5300)
    before, after = (estimate_gemm(device, [1, 8192], 16384, 16384, "int8") for device in ("MI300X", wider))
    assert np.allclose(after.memory_us, before.memory_us / 2)
    skinny, square = before.time_us / after.time_us
    assert skinny > 1.4 > 1.1 > square > 1
    assert (wider.name, after.calibrated.any()) == ("MI300X*", False)
    assert isalab.devices().memory_bandwidth_gbs["MI300X"] == 5300


def test_a_copy_without_a_change_stays_calibrated():
    same = custom_device("mi300x", memory_bandwidth_gbs=5300)
    pd.testing.assert_frame_equal(*(estimate_gemm(device, 64, 64, 64, "int8") for device in (same, "MI300X")))


def test_peaks_follow_units_and_clock():
    def peak(device):
        return estimate_gemm(device, 1, 1, 1, "bf16").peak_tflops[0]

    assert peak(custom_device("gfx950", **FIGURES)) == pytest.approx(4096 * 64 * 2000 / 1e6)
    assert peak(custom_device("gfx1102", **FIGURES)) == pytest.approx(1024 * 32 * 2000 / 1e6)
    assert peak(custom_device("H200", compute_units=66)) == pytest.approx(isalab.peak("H200", "bf16") / 2)
    assert (
        peak(custom_device(custom_device(peak_tflops={"bf16": 100}, **FIGURES), boost_clock_mhz=3000)) == 150
    )


@pytest.mark.parametrize(
    ("like", "figures", "message"),
    [
        ("MI300X", {"bandwidth": 1}, "Close matches: memory_bandwidth_gbs"),
        ("MI300X", {"memory_bandwidth_gbs": 0}, "above 0"),
        ("MI300X", {"boost_clock_mhz": 1e300}, "out of range"),
        ("MI300X", {"compute_units": 1.5}, "whole number"),
        ("MI300X", {"peak_tflops": 100}, "must map types"),
        ("MI300X", {"name": " "}, "must be some text"),
        ("gfx942", {"compute_units": 8}, "needs boost_clock_mhz, memory_bandwidth_gbs"),
        ("H100", {"l2_mb": 8}, "such as 'H100 SXM'"),
        (None, FIGURES, "needs peak_tflops"),
        ("gfx803", FIGURES, "No rates are known"),
    ],
)
def test_a_bad_device(like, figures, message):
    with pytest.raises(IsalabError, match=message):
        custom_device(like, **figures)


def test_calibration_predicts_shapes_that_it_did_not_see(mine, timings):
    unseen = timings.iloc[1::2]
    frame = estimate_gemm(mine, unseen.m, unseen.n, unseen.k, "bf16")
    measured = unseen.time_us.to_numpy(float)
    assert frame.calibrated.all()
    assert np.median(abs(frame.time_us / measured - 1)) < 0.1
    assert ((frame.low_us <= measured) & (measured <= frame.high_us)).mean() > 0.8


def test_calibration_keeps_a_benchmarks_overhead_apart_and_ignores_an_outlier():
    m, n, k = 2 ** np.random.default_rng(0).integers(4, 14, (3, 60))
    made = estimate_gemm("MI355X", m, n, k, "bf16")[["m", "n", "k", "dtype", "time_us", "launch_us"]]
    made["time_us"] += 20
    made.loc[0, "time_us"] *= 50
    device = calibrate_gemm("MI355X", made)
    found = isalab.gemm_constants(device).set_index("dtype").loc["bf16"]
    assert [found.timings, found.launch_us, found.overhead_us] == pytest.approx(
        [60, made.launch_us[0], 20], rel=0.03
    )
    tiny = estimate_gemm(device, 1, 1, 1, "bf16").iloc[0]
    assert (tiny.bound, tiny.time_us) == ("overhead", pytest.approx(tiny.launch_us + 20, abs=1))


def test_calibrated_means_enough_different_shapes(timings):
    def is_calibrated(rows):
        return estimate_gemm(calibrate_gemm("H800", rows, "bf16"), 64, 64, 64, "bf16").calibrated[0]

    assert [is_calibrated(rows) for rows in (timings[:10], timings[:9], pd.concat([timings[:3]] * 9))] == [
        True,
        False,
        False,
    ]
    assert estimate_gemm("MI300X", 64, 64, 64, ["bf16", "int8"]).calibrated.tolist() == [False, True]


def test_a_version_1_device_estimates_as_it_did(root, tmp_path):
    saved = json.loads((root / "tests/released/device_0.1.0.json").read_text())
    for like, rows in pd.read_csv(root / "tests/released/estimates_0.1.0.csv").groupby("like"):
        stock = {
            "name": like,
            "like": like,
            "figures": {},
            "peak_tflops": {},
            "fits": [],
            "inherited_fits": [],
        }
        content, path = saved if like == saved["like"] else saved | stock, tmp_path / "device.json"
        path.write_text(json.dumps(content))
        load_device(path).save(path)
        assert json.loads(path.read_text()) == content
        frame = estimate_gemm(load_device(path), rows.m, 4096, 4096, rows["dtype"], 1, rows.block_scaled)
        for name in ("time_us", "high_us", "calibrated", "constants"):
            assert frame[name].tolist() == pytest.approx(rows[name].tolist(), abs=1e-3)


def test_other_types_and_changed_copies_borrow_the_users_constants(mine):
    frame = estimate_gemm([mine, custom_device(mine, l2_mb=8)], 64, 64, 64, ["fp16", "bf16"])
    assert (frame.constants.tolist(), frame.calibrated.any()) == (["Mine bf16"] * 2, False)


def test_only_the_devices_own_rows_count():
    table = isalab.gemm_timings().query("device in ['MI250', 'RTX 5090']")
    with pytest.warns(IsalabWarning, match="took 3 of 19 rows"):
        assert [fit.timings for fit in calibrate_gemm("MI250", table).fits] == [3]
    with pytest.raises(
        IsalabError, match=r"of RTX 5090 \(16 rows\), MI250 \(3 rows\), and none is of MI300X"
    ):
        calibrate_gemm("MI300X", table)


def test_timings_that_cannot_be_right(timings):
    with pytest.raises(IsalabError, match=r"Row \d+: this is .* but the peak is 989. Check the unit"):
        calibrate_gemm("H200", timings.assign(time_us=timings.time_us / 1000), "bf16")
    with pytest.raises(IsalabError, match="no type is given"):
        calibrate_gemm("H200", timings)
    with pytest.warns(IsalabWarning, match="only within a factor"):
        calibrate_gemm("H200", timings[:20].assign(time_us=timings.time_us[:20] * ([1, 1000] * 10)), "bf16")


def test_a_device_survives_saving(mine, tmp_path):
    for device in (
        mine,
        custom_device(mine, "Größer", compute_units=200),
        custom_device("gfx950", **FIGURES),
    ):
        device.save(tmp_path / "device.json")
        assert load_device(tmp_path / "device.json") == device
    with pytest.raises(IsalabError, match="cannot be written"):
        mine.save(tmp_path / "no folder/device.json")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content.update(version=3), "its version is 3"),
        (lambda content: content.pop("format"), "not a device"),
        (lambda content: content.update(figures={}), "needs compute_units"),
        (lambda content: content.update(fits=3), "must be a list"),
        (lambda content: content["fits"][0].pop("spread"), "A fit lacks spread"),
        (lambda content: content["fits"][0].update(compute_efficiency=2), "at most 1"),
        (lambda content: content["fits"][0].update(launch_us="3"), "launch_us must be a number"),
    ],
)
def test_a_spoilt_file(mine, tmp_path, spoil, message):
    path = tmp_path / "device.json"
    mine.save(path)
    content = json.loads(path.read_text())
    spoil(content)
    path.write_text(json.dumps(content))
    with pytest.raises(IsalabError, match=f"device.json: .*{message}"):
        load_device(path)


def test_a_fit_is_found_by_any_name_of_its_type():
    device = isalab.custom_device("MI355X")
    fit, is_calibrated = device.fit_for("torch.bfloat16", False)
    assert (fit.label, is_calibrated) == ("MI355X bf16", True)
