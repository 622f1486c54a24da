"""Times number formats beside gfloat and a bare ml_dtypes cast.

python -m tools.benchmarks.number_formats
"""

import statistics
import timeit
from collections.abc import Callable

import gfloat
import ml_dtypes
import numpy as np
from gfloat.formats import format_info_mxfp4_e2m1, format_info_ocp_e4m3

import isalab

SIZE = 2**20


def milliseconds(action: Callable[[], object], rounds: int = 5) -> float:
    return statistics.median(timeit.repeat(action, number=1, repeat=rounds)) * 1000


def main() -> None:
    values = np.random.default_rng(0).normal(size=SIZE)
    ours, theirs = isalab.number_format("e4m3fn"), format_info_ocp_e4m3
    patterns, blocks = ours.encode(values), values[: 2**15].reshape(-1, 32)
    cases: dict[str, Callable[[], object]] = {
        "decode 2^20, isalab": lambda: ours.decode(patterns),
        "decode 2^20, gfloat": lambda: gfloat.decode_ndarray(theirs, patterns.astype(np.int64)),
        "decode 2^20, bare cast": lambda: patterns.view(ml_dtypes.float8_e4m3fn).astype(float),
        "encode 2^20, isalab": lambda: ours.encode(values),
        "encode 2^20, gfloat": lambda: gfloat.encode_ndarray(theirs, gfloat.round_ndarray(theirs, values)),
        "encode 2^20, bare cast": lambda: values.astype(ml_dtypes.float8_e4m3fn),
        "MXFP4 of 2^15, isalab": lambda: isalab.quantize_mx(blocks),
        "MXFP4 of 2^15, gfloat": lambda: [
            gfloat.quantize_block(format_info_mxfp4_e2m1, block, gfloat.compute_scale_amax)
            for block in blocks
        ],
    }
    for label, action in cases.items():
        print(f"{label:30} median {milliseconds(action):7.1f} ms")


if __name__ == "__main__":
    main()
