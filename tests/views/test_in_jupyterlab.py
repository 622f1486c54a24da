"""Runs the tour in real JupyterLab. A broken widget raises nothing, so the page itself is checked."""

import pytest
from playwright.sync_api import expect

from tools.lab_driver import open_lab

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    with open_lab(chromium, tmp_path_factory.mktemp("lab")) as opened:
        assert opened.run_all()
        yield opened
        assert opened.errors == []
        assert opened.outside_requests == []


def test_the_server_keeps_its_token_and_stays_on_loopback(lab):
    assert len(lab.server["token"]) >= 32
    assert lab.server["hostname"] in ("localhost", "127.0.0.1")
    expect(lab.page.locator(".jp-RenderedImage img").first).to_be_attached()


def test_comparer(lab):
    view = lab.view("Comparer")
    expect(view.get_by_role("row", name="FP8 flavour")).to_contain_text("FNUZOCP")
    expect(view).not_to_contain_text("HasWMMA")
    view.get_by_role("combobox").select_option("RX 9070 XT")
    expect(view.get_by_role("row", name="HasWMMA")).to_contain_text("––✓")
    view.get_by_role("button", name="before 6.4").click()
    expect(view.get_by_role("row", name="VOP3v_dot4_i32_i8").first).to_contain_text("✓✓–")
    view.get_by_role("button", name="Remove MI300X").press("Enter")
    view.get_by_role("checkbox").uncheck()
    expect(view).to_contain_text("isalab.side_by_side(['MI355X', 'RX 9070 XT'], rocm='6.3').capabilities")


def test_enum_inspector(lab):
    view = lab.view("EnumInspector")
    view.get_by_role("button", name="Bit 1: nt").click()
    expect(view.get_by_label("Number")).to_have_value("19")
    expect(view.get_by_role("row", name="RDNA4")).to_contain_text("th:TH_LOAD_LU scope:SCOPE_DEV")
    view.get_by_label("Text").fill("volatile")
    view.get_by_label("Text").press("Enter")
    expect(view.get_by_role("button", name="Bit 31: volatile")).to_have_attribute("aria-pressed", "true")
    view.get_by_label("Enum").select_option(label="SchedGroupMask")
    expect(view).to_contain_text("0x0 = none")
    view.get_by_label("Number").fill("~0x2")
    view.get_by_label("Number").press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("it sets bits 12-31")


def test_throughput_explorer(lab):
    view = lab.view("ThroughputExplorer")
    bf16 = view.locator(".group", has=lab.page.get_by_text("bf16", exact=True))
    expect(bf16.locator(".value")).to_have_text(["1,307", "2,517"])
    bf16.locator("summary").first.click()
    expect(bf16.get_by_text("2048 ops per CU and clock × 304 CUs × 2.1 GHz = 1307.4 TFLOPS")).to_be_visible()
    view.get_by_role("button", name="per watt").click()
    expect(bf16.locator(".value")).to_have_text(["1.74", "1.8"])


def test_catalog_browser(lab):
    view = lab.view("CatalogBrowser")
    expect(view.locator("tbody")).to_contain_text("MFMA_F32_16x16x4_F32")
    view.get_by_role("button", name="formats").click()
    view.get_by_label("Search").fill("pk32 bf6")
    expect(view).to_contain_text("1 of 132 rows")
    expect(view.locator("tbody tr")).to_have_count(1)
    expect(view.locator("tbody")).to_contain_text("FMT_NUM_PK32_BF6")
