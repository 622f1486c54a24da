import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure

import isalab


def test_bars_are_the_peaks_and_pyplot_is_left_alone():
    frame = isalab.peaks(["MI300X", "MI355X"], ["bf16", "fp4"], sparse=False)
    figure = isalab.plots.peaks(frame)
    (ax,) = figure.axes
    assert sorted(bar.get_height() for bar in ax.patches if bar.get_height()) == sorted(frame["tflops"])
    assert "TFLOPS" in ax.get_ylabel()
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    assert plt.get_fignums() == []


def test_instructions_are_listed_on_the_given_axes():
    ax = Figure().add_subplot()
    frame = isalab.peaks("MI300X", "fp64", by="instruction")
    assert isalab.plots.peaks(frame, ax, measure="ops_per_clock") is ax.figure
    assert [label.get_text() for label in ax.get_yticklabels()] == list(frame["instruction"])
    assert ax.get_xlabel() == "Operations per clock and CU"


def test_the_capability_grid_marks_each_cell_with_a_sign():
    frame = isalab.capabilities().loc[["gfx942", "gfx950"], ["HasMFMA_xf32", "MaxVmcnt"]]
    figure = isalab.plots.capabilities(frame.rename(columns={"MaxVmcnt": "$\\odd$"}))
    assert [text.get_text() for text in figure.axes[0].texts] == ["✓", "–", "63", "63"]
    assert figure._repr_png_()


@pytest.mark.parametrize("frame", [isalab.devices(), isalab.peaks("MI50"), None])
def test_the_wrong_frame_is_refused(frame):
    with pytest.raises(isalab.IsalabError):
        isalab.plots.peaks(frame)
