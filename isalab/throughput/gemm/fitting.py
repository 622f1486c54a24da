"""Finds the constants that explain a set of timings."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from isalab.throughput.gemm.fits import Fit
from isalab.throughput.gemm.model import Constants, Plans, Shapes, best_plans, time_us
from isalab.throughput.gemm.setups import Setup
from isalab.throughput.sizes import Floats

SHARES = ("compute_efficiency", "memory_efficiency", "exposed_share")
COVERAGE = 0.9
FOLDS = 5
# How far each constant may stray from where it starts, as the deviation of its logarithm.
# This settles the constants that the timings say nothing about.
_LEEWAY = np.array(Constants(1.5, 0.7, 0.4, 0.7, 1.0, 1.0, 1.0, 1.0, 0.8))
_CEILING = np.array([0 if name in SHARES else np.inf for name in Constants._fields])
# An error beyond this counts linearly, so that one bad timing cannot pull the fit far.
_USUAL_ERROR = 0.07
_NUDGE = 1e-6
# The pooled spread weighs as much as this many of a device's own shapes.
_POOLED_WEIGHT = 10


@dataclass(frozen=True)
class Sample:
    """The timings of one device and type."""

    setup: Setup
    shapes: Shapes
    time_us: Floats

    @classmethod
    def of(cls, setup: Setup, timings: pd.DataFrame) -> "Sample":
        # Sorted, so that the order of a file's rows changes nothing.
        columns = [*Shapes._fields, "time_us"]
        *sizes, times = timings.sort_values(columns)[columns].to_numpy(dtype=np.float64).T
        return cls(setup, Shapes(*sizes), times)

    def at(self, rows: object) -> "Sample":
        return Sample(self.setup, self.shapes.at(rows), self.time_us[rows])  # type: ignore[call-overload]

    def errors(self, constants: Constants) -> Floats:
        """The logarithm of estimate ÷ measurement."""
        machine = self.setup.machine
        plans = best_plans(constants, machine, self.shapes, self.setup.plans())
        return np.log(time_us(constants, machine, self.shapes, plans) / self.time_us)


def fit_constants(sample: Sample, start: Constants) -> Constants:
    """Levenberg and Marquardt's method on the constants' logarithms, with a robust loss."""
    origin, plans = np.log(start), sample.setup.plans()

    def loss(point: Floats) -> tuple[float, Floats, Floats]:
        errors, slopes = _errors_and_slopes(sample, plans, point)
        misfit = 2 * np.hypot(1, errors / _USUAL_ERROR).sum()
        return float(misfit + (((point - origin) / _LEEWAY) ** 2).sum()), errors, slopes

    point, damping = origin, 1.0
    cost, errors, slopes = loss(point)
    for _ in range(80):
        weights = 1 / (np.hypot(1, errors / _USUAL_ERROR) * _USUAL_ERROR**2)
        gradient = slopes.T @ (weights * errors) + (point - origin) / _LEEWAY**2
        curvature = slopes.T @ (slopes * weights[:, None]) + np.diag(damping + _LEEWAY**-2)
        free = (point < _CEILING) | (gradient > 0)
        step = np.zeros_like(point)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        trial = np.minimum(point - step / max(1, np.abs(step).max()), _CEILING)
        trial_cost, *at_trial = loss(trial)
        if abs(cost - trial_cost) < 0.01:
            break
        if trial_cost < cost:
            point, cost, damping = trial, trial_cost, damping / 4
            errors, slopes = at_trial
        else:
            damping = damping * 5 + 1
    return Constants(*map(rounded, np.exp(point)))


def folds(*sizes: Floats) -> npt.NDArray[np.intp]:
    """A fold for each row. Rows with equal sizes share one, and the folds are equally full."""
    distinct, rows = np.unique(np.stack(sizes, axis=1), axis=0, return_inverse=True)
    # RandomState's stream is the same in every version of numpy.
    return np.asarray(np.random.RandomState(0).permutation(len(distinct))[rows.ravel()] % FOLDS)


def held_out_errors(sample: Sample, start: Constants) -> Floats:
    """The error of each timing under constants that were fitted without its shape."""
    fold_of, errors = folds(*sample.shapes), np.empty(len(sample.time_us))
    for fold in np.unique(fold_of):
        is_held = fold_of == fold
        errors[is_held] = sample.at(is_held).errors(fit_constants(sample.at(~is_held), start))
    return errors


def spread_of(errors: Floats) -> float:
    return rounded(np.exp(np.quantile(np.abs(errors), COVERAGE)))


def calibrated(sample: Sample, start: Constants, pooled_spread: float) -> Fit:
    count = len(np.unique(np.stack(sample.shapes, axis=1), axis=0))
    own_weight = count / (count + _POOLED_WEIGHT)
    spread = spread_of(held_out_errors(sample, start)) ** own_weight * pooled_spread ** (1 - own_weight)
    setup = sample.setup
    return Fit(
        device=setup.device.name,
        dtype=setup.dtype,
        block_scaled=setup.block_scaled,
        timings=len(sample.time_us),
        constants=fit_constants(sample, start),
        spread=rounded(spread),
        extent=tuple((int(sizes.min()), int(sizes.max())) for sizes in sample.shapes),
    )


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _errors_and_slopes(sample: Sample, plans: Plans, point: Floats) -> tuple[Floats, Floats]:
    """Each error, and how it moves with each constant. A small nudge leaves the best plan the best."""
    machine = sample.setup.machine
    best = best_plans(Constants(*np.exp(point)), machine, sample.shapes, plans)
    # A column for each nudged constant, and a last one with no nudge.
    nudged = np.exp(point[:, None] + _NUDGE * np.eye(len(point), len(point) + 1))
    column = (slice(None), None)
    times = np.log(time_us(Constants(*nudged), machine, sample.shapes.at(column), best.at(column)))
    return times[:, -1] - np.log(sample.time_us), (times[:, :-1] - times[:, -1:]) / _NUDGE
