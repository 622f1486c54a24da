"""The tour's story holds: each cell prints what the text around it says."""

import re

import nbformat
import pytest

from isalab.folders import NOTEBOOKS


@pytest.fixture
def printed_by_tour(capsys):
    def run(edit=str):
        cells = nbformat.read(NOTEBOOKS / "tour.ipynb", 4).cells
        code = [cell.source for cell in cells if cell.cell_type == "code" and ".views." not in cell.source]
        exec(edit("\n".join(code)), {})
        return [line for line in capsys.readouterr().out.splitlines() if line]

    return run


def test_the_kernel_is_right_then_faster_then_broken_by_the_port_and_mended(printed_by_tour):
    lines = printed_by_tour()
    kernel, numpy = (
        [list(map(int, line.split("[")[1].strip("]").split())) for line in lines if line.startswith(name)]
        for name in ("kernel:", "numpy:")
    )
    assert kernel == [numpy[0], numpy[0], [4 * value for value in numpy[0]], numpy[0]]
    story = [line for line in lines if not line.startswith(("kernel:", "numpy:"))]
    assert re.fullmatch(r"FP8 flavour: .* wait states: .* Insert s_nop 0 before it.", " ".join(story[6:-2]))
    assert story[:6] + story[-2:] == [
        "All 256 elements agree.",
        "No findings.",
        "93% of the trip waits for the load on line 15.",
        "All 256 elements agree.",
        "A step took 536 cycles, and now takes 280.",
        "They differ!",
        "All 256 elements agree.",
        "No findings.",
    ]


def test_without_its_nop_the_kernel_still_runs_and_the_lint_objects(printed_by_tour):
    lines = printed_by_tour(lambda code: code.replace("\ns_nop 0", "\n"))
    assert lines[2] == "All 256 elements agree."
    assert "It needs 7 wait states in between and has 6." in lines[3]
