from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure

import isalab
from isalab import IsalabError, plots
from isalab.views import NumberExplorer


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("e5m2", 2),
        ("e5m2", 0x7C),
        ("e2m1", 3),
        ("e8m0", 3),
        ("fp16", 0x8400),
        ("tf32", 1),
        ("fp64", 2**63 + 5),
    ],
)
def test_no_two_labels_of_the_number_line_touch(name, bits):
    figure = NumberExplorer(name, bits).figure()
    figure.draw_without_rendering()
    boxes = {text: text.get_window_extent() for text in figure.axes[0].texts}
    assert [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])] == []


def test_points_on_the_number_line_are_spaced_as_their_values():
    ax = Figure().add_subplot()
    assert plots.number_line(isalab.number_format("fp4").neighbours(5, 2), ax) is ax.figure
    gaps = np.diff([line.get_xdata()[0] for line in ax.lines if line.get_marker() == "o"])
    assert (gaps / gaps[0]).tolist() == pytest.approx([1, 2, 2, 4])  # 1.5, 2, 3, 4, 6


def test_number_ranges_span_each_float():
    ax = plots.number_ranges(isalab.number_formats().loc[["e4m3fn", "int8"]]).axes[0]
    spans = [edge for bar in ax.patches for edge in (bar.get_x(), bar.get_x() + bar.get_width())]
    assert np.exp2(spans).tolist() == pytest.approx([2**-9, 2**-6, 2**-6, 448])


def test_quantization_samples_a_large_array_and_keeps_its_worst_error():
    result = isalab.quantize_mx(np.random.default_rng(3).normal(size=50_000), clip=False)
    points = np.concatenate(
        [dots.get_offsets() for dots in plots.quantization(result.frame).axes[0].collections]
    )
    assert len(points) < 10_000
    assert np.abs(points[:, 1]).max() == result.summary["max_error"]


@pytest.mark.parametrize("plot", [plots.number_line, plots.number_ranges, plots.quantization])
def test_another_frame_is_refused(plot):
    with pytest.raises(IsalabError, match="Expected a frame from"):
        plot(isalab.targets())
