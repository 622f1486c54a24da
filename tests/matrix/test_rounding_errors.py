import numpy as np
import pytest

import isalab
from isalab import IsalabError, accumulation_error, inner_product, matmul
from isalab.matrix.rounding_errors import traced
from isalab.matrix.units import find_unit
from isalab.views import ArithmeticExplorer
from isalab.views.arithmetic_explorer import EXAMPLES
from tools.arithmetic.cases import hard_tiles

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")


def page(view):
    return view._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    ("target", "dtype", "instruction"),
    [
        ("gfx908", "bf16", None),
        ("gfx90a", "bf16", None),
        ("gfx942", "fp16", None),
        ("gfx942", "e5m2fnuz", None),
        ("gfx942", "fp64", None),
        ("sm_70", "fp16", "mma.m8n8k4.row.col.f16.f16.f16.f16"),
        ("sm_90", "e4m3fn", None),
        ("sm_90", "e4m3fn", "mma.m16n8k32.f32.e4m3.e4m3.f32"),
        ("sm_100", "fp4", None),
    ],
)
def test_the_losses_of_the_steps_add_up_to_the_error(target, dtype, instruction):
    unit, finite = find_unit(target, dtype, instruction=instruction), 0
    for a, b, c in zip(*hard_tiles((dtype, dtype, unit.c.name), 16, (1, 1, 37)), strict=True):
        found = traced(unit, a[0], b[:, 0], c.item(), dtype)
        np.testing.assert_equal(
            found.result, matmul(a, b, target, dtype, c=c, instruction=instruction).item()
        )
        if np.isfinite(found.result):
            assert sum(term.lost for term in found.terms) == -found.error
            assert found.terms[-1].kept == found.result
            finite += 1
    assert finite > 5


def test_several_periods_of_promotion():
    frame = accumulation_error("sm_100", "nvfp4", np.ones((1, 64)), np.ones((64, 1)), promote_every=[64, 128])
    assert frame.query("k == 64").promote_every.fillna(0).tolist() == [0, 64, 128]


def test_the_steps_of_an_inner_product():
    steps = inner_product([16, 1.125], [16, 0.140625], ["MI300X", "sm_90"], "fp8").set_index(
        ["target", "term"]
    )
    assert steps.loc[("sm_90", "a[1]·b[1]"), ["exact", "kept", "lost", "last_bit"]].tolist() == [
        81 / 512,
        5 / 32,
        1 / 512,
        -5,
    ]
    assert steps.kept.xs("sum", level="term").to_dict() == {"MI300X": 256 + 81 / 512, "sm_90": 256 + 5 / 32}


@pytest.mark.slow
def test_promotion_stops_the_growth_of_hoppers_fp8_error():
    a, b = np.random.default_rng(0).random((2, 4, 3000))
    frame = accumulation_error("sm_90", "fp8", a, b.T)
    plain, promoted = (rows.set_index("k") for _, rows in frame.groupby(frame.promote_every.notna()))
    assert plain.index.tolist() == [32, 64, 128, 256, 512, 1024, 2048, 3000]
    assert plain.error[3000] > 10 * promoted.error[3000] and promoted.error[3000] < 2 * promoted.error[128]
    fp8 = isalab.number_format("e4m3fn")
    exact = fp8.round(a) @ fp8.round(b.T)
    assert plain.bias[3000] == pytest.approx(np.mean(matmul(a, b.T, "sm_90", "fp8") / exact - 1), rel=0.02)
    ax = isalab.plots.accumulation_error(frame).axes[0]
    assert [text.get_text() for text in ax.get_legend().texts] == ["sm_90", "sm_90, every 128"]
    assert ax.lines[0].get_ydata().tolist() == plain.error.tolist()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: inner_product([1, 2], [1], "sm_90", "fp8"), "equal length"),
        (lambda: inner_product([1], [1], "sm_90", "int8"), "no rounding to show"),
        (lambda: inner_product([1], [1], [], "fp8"), "at least one target"),
        (lambda: accumulation_error("sm_90", "fp64"), "cannot judge"),
        (lambda: accumulation_error("sm_90", "fp8", [1], [1]), "matrices that share K"),
        (
            lambda: isalab.plots.accumulation_error(accumulation_error("sm_90", "fp8", [[1]], [[1]])),
            "is exact",
        ),
    ],
)
def test_bad_input(ask, message):
    with pytest.raises(IsalabError, match=message):
        ask()


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_of_the_view_loses_bits_somewhere(name):
    view = ArithmeticExplorer(["gfx90a", "gfx942", "sm_90"])
    view._examples.value = name
    assert "return different results" in page(view) and view.frame.lost.any()
    assert eval(view.code).equals(view.frame)


def test_the_view_marks_the_bits_that_fall_off():
    view = ArithmeticExplorer("sm_90", a=np.array([16, 1.125]), b="array([16., 0.140625], dtype=float16)")
    assert '<span class="kept">101</span><span class="cut"></span><span class="lost">0001</span>' in page(
        view
    )


def test_the_view_marks_the_columns_that_it_leaves_out():
    assert "⋯" in page(ArithmeticExplorer("gfx908", "bf16", "1e30 1", "1 1"))
    assert "⋯" not in page(ArithmeticExplorer("gfx908", "bf16", "1e6 1", "1 1"))


def test_the_view_says_what_it_cannot_show():
    text = page(ArithmeticExplorer(["gfx950", "sm_80", "gfx942"], a="300 inf", b="1 1"))
    assert "not published" in text and "sm_80 has no" in text and "exceed e4m3fnuz" in text
    assert "They have 1 and 8" in ArithmeticExplorer(a="1").error
    assert "write 1.5, not 1,5" in ArithmeticExplorer(a="1,5 2", b="1,5 2").error
    assert "up to 128" in ArithmeticExplorer(a="1 " * 200).error


def test_one_matrix_without_the_other_is_refused():
    with pytest.raises(isalab.IsalabError, match="both a and b"):
        isalab.accumulation_error("H100 SXM", "fp8", a=np.ones((2, 64)))
