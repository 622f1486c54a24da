import random
import re

import lxml.html
import pandas as pd
import pytest

import isalab
from isalab.views import Workbench
from isalab.views.base import View
from isalab.views.workbench.tabs import TABS

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")


def static(view):
    return view._repr_mimebundle_()["text/html"]


def test_every_view_has_a_tab_that_is_built_when_first_opened():
    assert {tab.view.__name__ for tab in TABS.values()} == set(isalab.views.__all__) - {"Workbench"}
    bench = Workbench(tab=" gemm")
    first = bench.view
    assert [type(view).__name__ for view in bench._stack.children] == ["GemmExplorer"]
    bench.tab = "Enums"
    assert [view.layout.display for view in bench._stack.children] == ["none", None]
    bench.tab = "GEMM"
    assert bench.view is first


@pytest.mark.parametrize(
    "tab", [pytest.param(tab, marks=[pytest.mark.slow] * (tab in ("GEMM", "Kernels"))) for tab in TABS]
)
def test_a_tab_follows_the_target_to_every_architecture_or_says_why_not(tab):
    bench = Workbench(tab=tab)
    targets = isalab.targets().reset_index().groupby("architecture")["target"].first()
    first_settings = bench.view._settings()
    for target in [*targets, "MI50", "RX 9070 XT", "H200"]:
        bench.target = target
        assert (target, bench.error, bench.view.error) == (target, None, None)
        if tab == "Builds":  # Its files have their own targets.
            assert (bench.view._settings(), bench._body.value.count("notice")) == (first_settings, 0)
        elif "shows its own choice" not in bench._body.value:
            assert TABS[tab].subject(target) in repr(getattr(bench.view, TABS[tab].trait or "enum"))
    pd.testing.assert_frame_equal(eval(bench.code, {"isalab": isalab}), bench.frame)


def test_the_first_page_offers_every_tab_under_what_a_user_wants_to_do():
    bench = Workbench(tab="Start")
    sections = lxml.html.fromstring(bench._first_page.html).findall(".//section")
    offered = {part.findtext("h4"): part.xpath("button/@data-name") for part in sections}
    assert list(offered) == ["Choose hardware", "Look things up", "Work on a kernel"]
    assert [name for names in offered.values() for name in names] == list(TABS)
    bench._first_page.value = "Banks"
    assert isinstance(bench.view, isalab.views.BankExplorer)


def test_a_tab_that_cannot_show_the_target_says_so():
    bench = Workbench("H100 SXM", "Decode")
    assert "NVIDIA does not publish its machine code. This tab shows its own choice." in static(bench)
    bench.target = "RX 9070 XT"
    assert bench.view.target == "gfx1201"
    assert bench.view.frame.attrs["text"].startswith("v_wmma_f32_16x16x16_f16")


def test_what_the_user_set_outlives_a_change_of_target():
    bench = Workbench("MI300X", "GEMM")
    bench.view.devices, bench.view.m = ["B200", "MI300X"], 64
    bench.tab = "Decode"
    bench.view.machine_code = "BF8CC07F"
    bench.tab = "Layouts"
    bench.view.instruction = "v_mfma_f32_16x16x4_f32"
    bench.target = "MI210"
    assert bench.view.instruction == "v_mfma_f32_16x16x4f32"
    bench.tab = "Decode"
    assert bench.code == "isalab.fields('BF8CC07F', 'gfx90a')"
    bench.tab = "GEMM"
    assert (bench.view.devices, bench.view.m) == (["B200", "MI210"], 64)


@pytest.mark.parametrize("tab", ["Decode", "Layouts"])
def test_a_target_picked_inside_a_tab_is_shared(tab):
    bench = Workbench(tab=tab)
    menu = bench.view._target if tab == "Decode" else bench.view._controls["target"]
    menu.value = "gfx1100"
    assert (bench.target, bench.view.error) == ("gfx1100", None)
    bench.tab = "Occupancy"
    assert "gfx1100" in bench.view.targets


@pytest.mark.parametrize(
    ("text", "tab", "target", "shown"),
    [
        (" V_MFMA_F32_16x16x32_BF16 ", "Layouts", "MI355X", "'v_mfma_f32_16x16x32_bf16', 'gfx950'"),
        ("v_wmma_f32_16x16x32_f16", "Layouts", "gfx1250", "The target is now gfx1250."),
        (
            "v_wmma_f32_16x16x32_f16 gfx1201",
            "Layouts",
            "gfx1201",
            "nearest on gfx1201 is v_wmma_f32_16x16x16",
        ),
        ("MFMA_F32_16x16x4_F32 on CDNA2", "Layouts", "gfx90a", "'v_mfma_f32_16x16x4f32'"),
        ("__builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c)", "Layouts", "MI355X", "'v_mfma_f32_16x16x16_f16'"),
        ("s_endpgm", "Decode", "MI355X", "BF810000"),
        ("s_waitcnt 0xC07F gfx1100", "Decode", "gfx1100", "s_waitcnt vmcnt(48) lgkmcnt(7)"),
        ("v_add_f32 v0, v1, v2", "Decode", "MI355X", "02000501"),
        ("v_fma_f32 v0, s1, s2, s3", "Instructions", "MI355X", "constant bus"),
        ("s_barrier_signal", "Instructions", "MI355X", "s_barrier_signal_isfirst"),
        ("D3CD000A 0C1A0902", "Decode", "MI355X", "v[10:13], a[2:3], v[4:5], v[6:9]"),
        ("00 b2 00 bf gfx942", "Decode", "gfx942", "BF00B200"),
        ("0a00cdd302091a0c", "Decode", "MI355X", "could be bytes in memory order or dwords"),
        ("aux=17 gfx1201", "Enums", "gfx1201", "nt|scope_dev"),
        ("th:TH_STORE_NT scope:SCOPE_DEV", "Enums", "MI355X", "cache_policies(17, 'store')"),
        ("SC0 | SC1", "Enums", "MI355X", "cache_policies(17"),
        ("rocdl.sched_group_mask ~0x2", "Enums", "MI355X", "it sets bits 12-31"),
        ("0x7e as e4m3 on gfx942", "Numbers", "gfx942", "'e4m3fnuz').neighbours(0x7e"),
        ("fp8 gfx1100", "Numbers", "gfx1100", "'e4m3fn'"),
        ("MXFP4", "Numbers", "MI355X", "'e2m1'"),
        ("0.1", "Numbers", "MI355X", "'bf16').neighbours(0x3dcd"),
        ("fmt_num_pk2_f16", "Catalog", "MI355X", "FMT_NUM_PK2_F16"),
        ("HasMFMA_xf32", "Catalog", "MI355X", "capability_notes"),
        ("16x16x128", "Catalog", "MI355X", "v_mfma_f32_16x16x128_f8f6f4"),
        ("4096×512×8192 fp8", "GEMM", "MI355X", "4096, 512, 8192, 'fp8'"),
        ("AMD Radeon RX 7900 XTX", "Peaks", "RX 7900 XTX", "peaks(['RX 7900 XTX']"),
        ("bf16 MI300X", "Peaks", "MI300X", "1307.4 TFLOPS"),
        ("rdna4", "Compare", "gfx1201", "['gfx1100', 'gfx1201']"),
        ("MI300X vs H100 SXM", "Compare", "H100 SXM", "['MI300X', 'H100 SXM']"),
    ],
)
def test_a_search_goes_to_the_right_view(text, tab, target, shown):
    bench = Workbench(search=text)
    assert (bench.error, bench.tab, bench.target) == (None, tab, target)
    assert shown in bench.code + static(bench)


def test_the_other_readings_are_one_press_away():
    bench = Workbench(search="3F800000")
    assert [label for _, label in bench._readings.options] == ["As machine code", "As FP32"]
    bench._readings.value = 1
    assert bench.frame.query("steps == 0")["value"].item() == 1.0
    bench.tab = "Peaks"
    bench._readings.value = 1
    assert bench.tab == "Numbers"


def test_a_miss_keeps_the_tab_and_names_close_matches():
    bench = Workbench(tab="Peaks", search="mi300y<b>")
    assert "Close matches: MI300X" in bench.error
    assert "mi300y&lt;b&gt;" in static(bench)
    assert (bench.tab, bench.frame.empty, isinstance(bench.view, View)) == ("Peaks", True, True)
    bench.search = ""
    assert bench.error is None


@pytest.mark.parametrize(("trait", "good"), [("target", "gfx90a"), ("tab", "enums")])
def test_a_bad_argument_shows_inline(trait, good):
    bench = Workbench(**{trait: "nonsense"})
    assert f"Unknown {trait}" in bench.error
    setattr(bench, trait, good)
    assert len(bench.frame)


@pytest.mark.slow
def test_any_mix_of_words_gives_a_reading_or_a_message():
    text = """gfx942 H100 gfx803 vs aux aux= 17 0x7e ~2 -1 1e999 1/0 fp8 mx int4 0x0x0 8x8x8 | , mma v_nop
        v_mfma_f32_4x4x4f16 SchedGroupMask FFFFFFFF"""
    words = [*text.split(), "9" * 5000, "é", "NV_WMMA_F32_16x16x16_F16"]
    bench, chance = Workbench(), random.Random(7)
    for _ in range(50):
        bench.search = " ".join(chance.sample(words, chance.randint(1, 3)))
        for number in range(1, len(bench._routes)):
            bench._readings.value = number
        assert bench._routes or bench.error


@pytest.mark.slow
def test_the_manuals_searches_open_the_tabs_that_it_names(root):
    manual = (root / "docs/views.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| [^|]+ \| (`[^|]+`) \| (\w+)[^|]* \|$", manual, re.MULTILINE)
    assert len(rows) == 9
    bench = Workbench()
    for examples, tab in rows:
        for text in re.findall("`(.*?)`", examples):
            bench.search = text
            assert bench.tab in ([tab] if tab in TABS else ["Catalog", "Instructions"])
            assert len(bench.frame)
