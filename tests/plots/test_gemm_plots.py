from io import BytesIO

import pandas as pd
import pytest
from matplotlib.figure import Figure

import isalab
from isalab import IsalabError, estimate_gemm, plots


def lines(figure):
    figure.savefig(BytesIO(), dpi=20)
    return [line.get_xydata().tolist() for line in figure.axes[0].lines]


def test_the_roofline_has_its_ridge_and_the_shape():
    frame = estimate_gemm(isalab.custom_device("MI300X", "$x^$"), 3072, 3072, 3072, "bf16")
    roof, marks = lines(plots.roofline(frame))
    assert roof[1] == pytest.approx([1307.4 / 5.3, 1307.4], rel=1e-4)
    assert marks == [[1024, frame.tflops[0]]]


def test_the_sweep_lays_the_matching_timings_over_the_curve():
    frame = estimate_gemm("A100 SXM", range(1, 2000, 9), 4096, 4096, "bf16")
    curve, measured = lines(plots.gemm_sweep(frame))
    matching = isalab.gemm_timings().query("device == 'A100 SXM' and n == 4096 and k == 4096 and m < 2000")
    assert curve == frame[["m", "tflops"]].to_numpy().tolist()
    assert measured == matching[["m", "tflops"]].to_numpy().tolist() != []
    own = pd.DataFrame({"m": [100, 200], "n": [4096, 8], "k": 4096, "tflops": 50})
    assert lines(plots.gemm_sweep(frame, timings=own))[1] == [[100, pytest.approx(50)]]


def test_the_breakdown_adds_up_to_the_time():
    frame = estimate_gemm("MI355X", 512, 4096, 4096, "bf16")
    ax = Figure().add_subplot()
    assert plots.gemm_breakdown(frame, ax) is ax.figure
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(frame.time_us[0])


def test_targets_with_equal_stairs_share_a_line():
    cdna, rdna = lines(plots.occupancy(isalab.occupancy_steps(["gfx90a", "gfx942", "gfx1100"])))
    assert cdna[:4] == [[0, 8], [64, 8], [64, 7], [72, 7]]
    assert [144, 10] in rdna


def test_generations_are_in_order():
    line = lines(plots.generations(isalab.peaks(["MI355X", "MI100", "MI300X"], "fp16")))[0]
    assert [round(y) for _, y in line] == [185, 1307, 2517]


@pytest.mark.parametrize("name", ["roofline", "gemm_sweep", "gemm_breakdown", "occupancy", "generations"])
def test_the_wrong_frame(name):
    with pytest.raises(IsalabError, match="Expected a frame from"):
        getattr(plots, name)(isalab.devices())


def test_a_sweep_has_one_varying_size():
    with pytest.raises(IsalabError, match="m and n vary"):
        plots.gemm_sweep(estimate_gemm("MI300X", [1, 2], [1, 2], 8, "bf16"))
