import isalab
from isalab.views import EncodingInspector, InstructionBrowser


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
    assert "only capabilities" in InstructionBrowser(targets=["gfx803"]).error


def test_the_figure_has_every_bit():
    (ax,) = isalab.plots.bit_fields(isalab.fields("D3CD000A 0C1A0902", "gfx942")).axes
    digits = "".join(text.get_text() for text in ax.texts if text.get_fontsize() == 13)
    assert digits == f"{0xD3CD000A:032b}{0x0C1A0902:032b}"
    assert "v_mfma_f32_16x16x16_f16" in ax.get_title("left")


def test_the_browser_marks_what_only_llvm_has_and_names_an_alias_once():
    page = static(InstructionBrowser("v_wmma_f32_16x16x16_f16", ["gfx1201", "gfx1250"]))
    assert "<td>VOP3P 64</td><td>VOP3P 64 †</td>" in page
    assert static(InstructionBrowser("ds_read_b64")).count("→ ds_load_b64<") == 1


def test_text_fields_and_bits_are_views_of_one_instruction():
    view = EncodingInspector()
    view._text.value = "v_add_f32 v1, s2, v3"
    assert view._hex.value == "02020602"
    view._bits.entry = ["vsrc1", "v9", 1]
    view._bits.entry = ["vdst", "0x10", 2]
    view._bits.flip = [0, 1]
    assert view._text.value == "v_add_f32_e32 v16, s3, v9"
    view._bits.entry = ["src0", "1.5", 3]
    assert view._hex.value == "022012FF 3FC00000"


def test_a_picked_instruction_stays_itself_on_another_target():
    view = EncodingInspector()
    view._mnemonic.value = "v_add_f32"
    view.target = "gfx1100"
    assert view.frame.attrs["text"].startswith("v_add_f32")


def test_what_is_wrong_is_named():
    assert "v[4:7]" in static(EncodingInspector("ds_read_b128 v[5:8], v1"))
    assert "Illegal: v[5:8] must start at an even" in static(EncodingInspector("D9FE0000 05000001"))
    page = static(EncodingInspector("D1010000 10020501"[:8] + " 80020501"))
    assert "cannot have neg=4" in page and "src1" in page
    assert "the first 500" in static(EncodingInspector("BF800000 " * 600))
