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


@pytest.mark.slow
def test_only_an_unfinished_pair_of_scale_formats_is_an_error():
    view, chance = LayoutExplorer(), random.Random(0)
    for _ in range(150):
        menus = [pair for pair in view._controls.items() if len(getattr(pair[1], "options", ())) > 1]
        name, control = chance.choice(menus)
        option = chance.choice(control.options)
        control.value = option[0] if name in ("operand", "wave", "order") else option[1]
        if not (
            view.error and ({"scale_neg", "scale_neg_hi"} & set(view.modifiers) or "No source" in view.error)
        ):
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


@pytest.mark.parametrize("wave", [32, 64])
def test_a_target_with_one_wave_size_leaves_none_behind(wave):
    view = LayoutExplorer("v_wmma_f32_16x16x16_f16", "gfx1100", wave=wave)
    view._controls["target"].value = "gfx942"
    view._controls["target"].value = "gfx1100"
    assert view.frame.attrs["wave"] == view._controls["wave"].value == 32


@pytest.mark.parametrize("text", ["A[3][5]", " a[3, 5] ", "A(3,5)", "A 3 5"])
def test_a_typed_element_picks_its_operand_and_is_pinned(text):
    view = LayoutExplorer()
    view._controls["element"].value = text
    assert (view.operand, view._pictures.pinned) == ("A", [0, 3, 5])
    assert "lane 35, register 0, from bit 16" in static(view)
    view._controls["operand"].value = "B"
    assert view.element == "B[3][5]"


def test_a_wrong_element_is_named_and_the_picture_stays():
    for text, message in {
        "A[3][9]": "from 0 to 7",
        "K[0][0]": "not sparse",
        "<b>": "Write an element",
    }.items():
        view = LayoutExplorer(element=text)
        assert message in static(view) and "<svg" in static(view) and view._pictures.pinned == []


def test_a_click_becomes_the_element():
    view = LayoutExplorer("v_mfma_f32_4x4x1_16b_f32")
    view._pictures.picked = [2, 1, 3]
    assert view.element == "D[1][3] of block 2"
    view._pictures.picked = []
    assert view.element == ""


def test_nvidias_names_are_chosen_in_parts():
    def choose(menu, label):
        view._controls[menu].label = label

    view = LayoutExplorer("v_mfma_f32_16x16x32_fp8_fp8")
    view._controls["target"].value = "sm_90"
    assert view.instruction == "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32"
    choose("family", "wgmma")
    choose("size", "72")
    choose("instruction", "m64nNk32.f32.e4m3.e4m3")
    choose("b_type", "e5m2")
    view._controls["swizzle"].value = 64
    assert view.instruction == "wgmma.mma_async.sync.aligned.m64n72k32.f32.e4m3.e5m2"
    view._controls["target"].value = "sm_100"
    assert view.instruction.startswith("tcgen05.mma.cta_group::1.kind::f8f6f4.m64n72k32.f32.e4m3")
    assert view.modifiers == {"swizzle": 64}
    assert_reproducible(view)
