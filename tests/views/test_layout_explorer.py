import random

import pandas as pd
import pytest

import isalab
from isalab.views import LayoutExplorer

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")


def static(view):
    return view._repr_mimebundle_()["text/html"]


def assert_reproducible(view):
    assert view.error is None
    pd.testing.assert_frame_equal(eval(view.code, {"isalab": isalab}), view.frame)


def test_traits_change_the_frame_and_the_static_form():
    view = LayoutExplorer("mfma_f32_16x16x128_f8f6f4", "MI355X", "a", a_type="fp4")
    assert view.code == "isalab.layout('v_mfma_f32_16x16x128_f8f6f4', 'gfx950', 'A', cbsz=4)"
    assert "<svg" in static(view)
    view.modifiers, view.order = {}, "iree"
    assert_reproducible(view)
    assert "K permuted" in static(view)
    view.versus = "gfx1250"
    assert "v_wmma_f32_16x16x128_f8f6f4" in static(view)
    assert any(text.get_text().endswith("wave64, order=iree") for text in view.figure().texts)
    assert "Sources disagree" in static(LayoutExplorer("v_swmmac_i32_16x16x128_iu8", "gfx1250", "K"))


@pytest.mark.parametrize(
    "arguments",
    [
        {"instruction": "<b>x</b>"},
        {"target": "gfx9"},
        {"target": "gfx1030"},
        {"operand": "K"},
        {"versus": "gfx1030"},
        {"versus": "gfx9"},
        {"cbsz": 1},
        {"wave": 32},
    ],
)
def test_an_error_shows_inline_and_the_controls_lead_out_of_it(arguments):
    view = LayoutExplorer(**arguments)
    assert view.error
    assert view.frame.empty
    assert 'role="alert"' in static(view)
    assert "<b>x" not in static(view)
    view._controls["target"].value = "gfx950"
    assert_reproducible(view)


def test_only_an_unfinished_pair_of_scale_formats_is_an_error():
    view, chance = LayoutExplorer(), random.Random(0)
    for _ in range(150):
        name, control = chance.choice([pair for pair in view._controls.items() if len(pair[1].options) > 1])
        option = chance.choice(control.options)
        control.value = option[0] if name in ("operand", "wave", "order") else option[1]
        if not (view.error and {"scale_neg", "scale_neg_hi"} & set(view.modifiers)):
            assert_reproducible(view)
    view = LayoutExplorer("v_wmma_scale_f32_32x16x128_f4", "gfx1250", "SA")
    view._controls["scale_neg"].value = 2
    assert "must pick the same" in view.error
    view._controls["scale_neg_hi"].value = 2
    assert_reproducible(view)


def test_another_target_keeps_the_instruction_or_takes_the_nearest():
    view = LayoutExplorer("v_mfma_f32_16x16x1_4b_f32", "gfx942", "A", cbsz=2, abid=3)
    view._controls["target"].value = "gfx90a"
    assert view.code == "isalab.layout('v_mfma_f32_16x16x1f32', 'gfx90a', 'A', cbsz=2, abid=3)"
    view._controls["cbsz"].value = 1
    assert view.modifiers == {"cbsz": 1}
    view._controls["target"].value = "gfx1250"
    assert view.code == "isalab.layout('v_wmma_f32_16x16x4_f32', 'gfx1250', 'A')"
