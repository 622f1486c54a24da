import numpy as np
import pytest

import isalab
from isalab.throughput.gemm.fits import coverage
from isalab.throughput.gemm.fitting import folds
from isalab.throughput.gemm.sharing import bundled_effects
from tools import calibrate_gemm, validate_gemm


@pytest.fixture(scope="module")
def series():
    return calibrate_gemm.all_series()


@pytest.mark.slow
def test_the_committed_effects_equal_a_new_calibration(series):
    """Within a tolerance, because the last bits of a logarithm differ between processors."""
    effects = calibrate_gemm.fit_effects(series)
    assert effects.keys() == bundled_effects().keys()
    for each in series:
        assert each.constants(effects) == pytest.approx(each.constants(bundled_effects()), rel=0.03)
    counts = isalab.gemm_timings().groupby(["device", "dtype", "block_scaled"]).size().to_dict()
    assert counts == {key: row["timings"] for key, row in coverage().items()}


def test_a_shape_is_in_one_fold_only():
    m, n = np.random.default_rng(0).integers(1, 6, (2, 200))
    fold_of = folds(m, n)
    assert len(set(zip(m, n, fold_of, strict=True))) == 25
    assert set(fold_of) == {0, 1, 2, 3, 4}


@pytest.mark.slow
def test_the_errors_on_held_out_shapes_meet_the_goal_and_are_those_of_the_manual(root, series):
    scores = validate_gemm.cross_validated(series, "mnk")
    figures = [scores.error.median(), scores.error.quantile(0.9), scores.in_range.mean()]
    assert len(scores) == len(isalab.gemm_timings())
    assert figures[0] < 0.07
    assert figures[1] < 0.22
    line = next(
        line
        for line in (root / "docs/accuracy.md").open(encoding="utf-8")
        if line.startswith("| Shapes held out")
    )
    stated = [float(cell.strip(" %")) / 100 for cell in line.split("|")[2:5]]
    assert figures == pytest.approx(stated, abs=0.006)


def test_the_public_function_reproduces_the_timings():
    rows = isalab.gemm_timings()
    frame = isalab.estimate_gemm(
        rows.device, rows.m, rows.n, rows.k, rows.dtype, block_scaled=rows.block_scaled
    )
    errors = abs(frame.time_us / rows.time_us - 1)
    assert frame.calibrated.mean() > 0.9
    assert errors.median() < 0.07
    assert errors.quantile(0.9) < 0.22
