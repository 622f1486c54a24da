"""Prints the GEMM model's errors on shapes and devices that its fits have not seen, as Markdown.

python -m tools.validate_gemm
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from isalab.throughput.gemm.fits import Fit, pooled_spreads
from isalab.throughput.gemm.fitting import FOLDS, Sample, calibrated, folds
from isalab.throughput.gemm.model import footprint
from isalab.throughput.sizes import Floats
from tools.calibrate_gemm import PLENTY, START, fit_all, relative, samples, without_device


def scored(sample: Sample, fit: Fit, is_calibrated: bool) -> pd.DataFrame:
    """Each timing's relative error, and whether it lies in the range that `estimate_gemm` would state."""
    errors = sample.errors(fit.constants)
    is_possible = sample.time_us >= _at_peak(sample)
    in_range = (np.abs(errors) <= np.log(fit.spreads(sample.shapes, is_calibrated))) & is_possible
    return pd.DataFrame(
        {"device": sample.setup.device.name, "error": np.abs(np.expm1(errors)), "in_range": in_range}
    )


def cross_validated(all_samples: list[Sample], by: Sequence[str]) -> pd.DataFrame:
    """Sizes that agree in `by` are held out together, on every device at once."""
    sizes = [np.concatenate([getattr(sample.shapes, name) for sample in all_samples]) for name in by]
    ends = np.cumsum([len(sample.time_us) for sample in all_samples])
    folded = list(zip(all_samples, np.split(folds(*sizes), ends[:-1]), strict=True))
    spreads, scores = pooled_spreads(), []
    for fold in range(FOLDS):
        anchors = {
            id(sample): calibrated(sample.at(fold_of != fold), START, spreads["measured"])
            for sample, fold_of in folded
            if len(fold_of) >= PLENTY
        }
        for sample, fold_of in folded:
            seen, held = sample.at(fold_of != fold), sample.at(fold_of == fold)
            lender = relative(anchors.values(), sample)
            if not len(seen.time_us):
                scores.append(scored(held, lender, is_calibrated=False))
            elif len(held.time_us):
                fit = anchors.get(id(sample)) or calibrated(seen, lender.constants, spreads["measured"])
                scores.append(scored(held, fit, is_calibrated=True))
    return pd.concat(scores)


def devices_left_out(all_samples: list[Sample]) -> pd.DataFrame:
    fits = fit_all(all_samples, pooled_spreads()["measured"])
    return pd.concat(
        scored(sample, without_device(all_samples, fits, sample), is_calibrated=False)
        for sample in all_samples
    )


def roofline(all_samples: list[Sample]) -> pd.DataFrame:
    errors = []
    for sample in all_samples:
        machine = sample.setup.machine
        time = np.maximum(_at_peak(sample), footprint(machine, sample.shapes) / (machine.bandwidth_gbs * 1e3))
        errors.append(np.abs(time / sample.time_us - 1))
    return pd.DataFrame({"error": np.concatenate(errors)})


def _at_peak(sample: Sample) -> Floats:
    return sample.shapes.operations / (sample.setup.machine.peak_tflops * 1e6)


def _figures(scores: pd.DataFrame) -> list[str]:
    in_range = f"{scores['in_range'].mean():.0%}" if "in_range" in scores else "–"
    return [f"{scores['error'].median():.1%}", f"{scores['error'].quantile(0.9):.1%}", in_range]


def _markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def main() -> None:
    all_samples = samples()
    by_shape, by_device = cross_validated(all_samples, "mnk"), devices_left_out(all_samples)
    tests = {
        "Shapes held out": by_shape,
        "Whole (N, K) families held out": cross_validated(all_samples, "nk"),
        "Whole device held out": by_device,
        "Plain roofline, for comparison": roofline(all_samples),
    }
    header = ["Median error", "90th percentile", "In range"]
    print(
        _markdown(["Test", *header], ([name, *_figures(scores)] for name, scores in tests.items())),
        end="\n\n",
    )
    rows = (
        [device, len(scores), *_figures(scores), *_figures(by_device[by_device["device"] == device])]
        for device, scores in by_shape.groupby("device")
    )
    halves = (
        name for held in ("Shapes", "Device") for name in (f"{held} held out: median", "90th", "In range")
    )
    print(_markdown(["Device", "Timings", *halves], rows))


if __name__ == "__main__":
    main()
