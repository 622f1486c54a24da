import pytest
from playwright.sync_api import expect

import isalab
from isalab.views import EncodingInspector, InstructionBrowser
from tools.lab_driver import open_lab


def static(view):
    return view._repr_mimebundle_()["text/html"]


def test_the_inspector_shows_one_of_several_instructions_on_two_targets():
    view = EncodingInspector("BF810000 BF8CC07F", "gfx942", "gfx1030", offset=4)
    assert view.code == "isalab.fields('BF8CC07F', 'gfx942')"
    assert "gfx1030: SOPP" in static(view)
    assert "s_endpgm" not in static(view)


def test_invalid_bytes_keep_their_bits_and_bad_text_stays_text():
    assert 'data-bit="31"' in static(EncodingInspector("FFFFFFFF"))
    assert "<b>" not in static(EncodingInspector("<b>"))
    assert "not hex" in EncodingInspector("<b>").error


def test_the_browser_reports_a_target_without_tables():
    assert "only capabilities" in InstructionBrowser(targets=["gfx900"]).error


def test_the_figure_has_every_bit():
    (ax,) = isalab.plots.bit_fields(isalab.fields("D3CD000A 0C1A0902", "gfx942")).axes
    digits = "".join(text.get_text() for text in ax.texts if text.get_fontsize() == 13)
    assert digits == f"{0xD3CD000A:032b}{0x0C1A0902:032b}"
    assert "v_mfma_f32_16x16x16_f16" in ax.get_title("left")


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    expect.set_options(timeout=30_000)
    with open_lab(chromium, tmp_path_factory.mktemp("lab"), "machine_code.ipynb") as opened:
        assert opened.run_all()
        yield opened
        assert opened.errors + opened.outside_requests == []


def test_inspector_in_jupyterlab(lab):
    view = lab.view("EncodingInspector")
    view.locator('[data-bit="59"]').click()
    expect(view.locator(".result")).to_contain_text("v[10:13], v[2:3], v[4:5]")
    expect(view.get_by_label("Hex")).to_have_value("D3CD000A 041A0902")
    lab.page.keyboard.press("ArrowLeft")
    lab.page.keyboard.press("Space")
    expect(view.locator(".result")).to_contain_text("v[2:3], a[4:5]")
    view.get_by_label("Or pick").fill("s_endpgm")
    view.get_by_label("Or pick").press("Enter")
    expect(view.get_by_label("Hex")).to_have_value("BF810000")
    view.get_by_label("Beside").select_option(label="gfx1100")
    expect(view.locator(".result").last).to_contain_text("s_setkill")


def test_browser_in_jupyterlab(lab):
    view = lab.view("InstructionBrowser")
    view.get_by_label("Search").fill("xf32 32x32")
    expect(view.locator("tbody tr")).to_have_text(["v_mfma_f32_32x32x4_xf32MATRIX–VOP3P_MFMA 63––––"])
