"""Drives each view in real JupyterLab. A broken widget raises nothing, so the page itself is checked."""

import re
import time

import nbformat
import pytest
from playwright.sync_api import expect

import isalab
from tools.lab_driver import open_lab
from tools.screenshots import GALLERY

expect.set_options(timeout=30_000)

MAGIC = "%%isa gfx942\nv_mov_b32 v1, 7\nv_add_u32 v2, v1, v0\ns_nop 0"


def cells(*texts):
    return re.compile(r"\s*".join(texts))


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with open_lab(chromium, folder) as opened:
        expect(opened.page.get_by_role("heading", name="A tour of isalab")).to_be_visible(timeout=90_000)
        opened.open_cells([*GALLERY.values(), MAGIC])
        assert opened.run_all()
        yield opened
        assert opened.errors == []
        assert opened.outside_requests == []
    assert "deprecated" not in (folder / "server.log").read_text()


def test_the_server_keeps_its_token_and_stays_on_loopback(lab):
    assert len(lab.server["token"]) >= 32
    assert lab.server["hostname"] in ("localhost", "127.0.0.1")


def test_comparer(lab):
    view = lab.view("Comparer")
    expect(view.get_by_role("row", name="FP8 flavour")).to_contain_text(cells("FNUZ", "OCP"))
    expect(view).not_to_contain_text("HasWMMA")
    view.get_by_role("combobox").select_option("RX 9070 XT")
    expect(view.get_by_role("row", name="HasWMMA")).to_contain_text(cells(*"––✓"))
    view.get_by_role("button", name="before 6.4").click()
    expect(view.get_by_role("row", name="VOP3v_dot4_i32_i8").first).to_contain_text(cells(*"✓✓–"))
    view.get_by_role("button", name="Remove MI300X").press("Enter")
    view.get_by_role("checkbox").uncheck()
    expect(view).to_contain_text("isalab.side_by_side(['MI355X', 'RX 9070 XT'], rocm='6.3')")


def test_enum_inspector(lab):
    view = lab.view("EnumInspector")
    view.get_by_role("button", name="Bit 1: nt").click()
    expect(view.get_by_label("Number")).to_have_value("19")
    expect(view.get_by_role("row", name="RDNA4")).to_contain_text("th:TH_LOAD_LU scope:SCOPE_DEV")
    view.get_by_label("Text").fill("volatile")
    view.get_by_label("Text").press("Enter")
    expect(view.get_by_role("button", name="Bit 31: volatile")).to_have_attribute("aria-pressed", "true")
    view.get_by_label("Enum").select_option(label="SchedGroupMask")
    expect(view.get_by_role("alert")).to_contain_text("0x80000000 is no SchedGroupMask")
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


def test_encoding_inspector(lab):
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


def test_instruction_browser(lab):
    view = lab.view("InstructionBrowser")
    view.get_by_label("Search").fill("xf32 32x32")
    expect(view.locator("tbody tr")).to_have_text(["v_mfma_f32_32x32x4_xf32MATRIX–VOP3P_MFMA 63––––"])


def test_number_explorer(lab):
    view = lab.view("NumberExplorer")
    expect(view.get_by_role("row", name="gfx942")).to_contain_text("224")
    view.get_by_role("button", name="Bit 7: sign").press("Space")
    expect(view.get_by_role("row", name="gfx950")).to_contain_text("-448")
    view.get_by_role("button", name="Next higher").click()
    expect(view.get_by_label("Pattern")).to_have_value("0xfd")
    value = view.get_by_role("textbox", name="Value")
    value.fill("500")
    value.press("Enter")
    expect(view).to_contain_text("500 becomes NaN")
    view.get_by_label("Saturate").check()
    expect(view.locator("svg .chosen").first).to_contain_text("448")
    view.get_by_label("Format").select_option(label="FP64")
    view.get_by_role("button", name="Bit 0: mantissa").click()
    expect(view.get_by_label("Pattern")).to_have_value("0x407f400000000001")
    value.fill("many")
    value.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("is no value")
    # A text that is no value leaves no bit set, so the press gives pattern 1. The field follows the bits.
    expect(view.locator(".bits [aria-pressed=true]")).to_have_count(0)
    view.get_by_role("button", name="Bit 0: mantissa").click()
    expect(view.get_by_role("alert")).to_have_count(0)
    expect(view.get_by_label("Pattern")).to_have_value("0x0000000000000001")
    expect(value).to_have_value("5e-324")
    view.get_by_label("Pattern").fill("0x407f400000000001")
    view.get_by_label("Pattern").press("Enter")
    expect(value).to_have_value("500.00000000000006")
    view.get_by_role("button", name="Bit 0: mantissa").click()
    expect(value).to_have_value("500")


def test_gemm_and_occupancy_explorers(lab):
    def enter(view, label, text):
        view.get_by_role("textbox", name=label, exact=True).fill(text)
        lab.page.keyboard.press("Enter")

    gemm = lab.view("GemmExplorer")
    expect(gemm.locator("svg .measured").first).to_be_visible()
    enter(gemm, "M", "16")
    expect(gemm.locator(".summary tbody tr").first).to_contain_text("memory")
    gemm.get_by_role("button", name="K", exact=True).press("Enter")
    expect(gemm).to_contain_text("Along K, with M = 16, N = 8,192")
    enter(gemm, "N", "1.5")
    expect(gemm.get_by_role("alert")).to_contain_text("n must be a whole number")

    stairs = lab.view("OccupancyExplorer")
    expect(stairs.get_by_role("row", name="gfx1100")).to_contain_text("10 of 16")
    enter(stairs, "LDS bytes", "65,536")
    expect(stairs.get_by_role("row", name="gfx1100")).to_contain_text(cells("4 of 16", "LDS"))


def test_layout_explorer(lab):
    view, status = lab.view("LayoutExplorer"), lab.view("LayoutExplorer").get_by_role("status")
    tiles = view.locator(".main svg.registers rect")
    tiles.nth(3).hover(position={"x": 3, "y": 3}, force=True)
    expect(status).to_have_text("D[12][0]: lane 32, v4 on gfx942")
    expect(view.locator(".input figcaption")).to_have_text(
        ["Ain lanes 12, 44", "Bin lanes 0, 32", "Cin lane 32"]
    )
    expect(view.locator(".main svg.matrix .mark")).to_have_attribute("d", "M0 12h1v1h-1z")

    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        view.locator(".main svg.matrix").press(key)
    expect(status).to_contain_text("D[1][1]: lane 1, v1 on gfx942 (pinned)")
    view.get_by_role("combobox", name="Instruction").select_option("v_mfma_f32_16x16x4_4b_f16")
    view.get_by_role("combobox", name="BLGP").select_option(index=2)
    view.get_by_role("button", name="B", exact=True).click()
    expect(status).to_contain_text("B[1][1] of block 0: lane 33, v0[31:16]")

    view.get_by_role("textbox", name="Element").fill("A[3][2]")
    lab.page.keyboard.press("Enter")
    expect(status).to_contain_text("A[3][2] of block 0: lane 3, v1[15:0] on gfx942 (pinned)")
    view.locator(".main svg.matrix rect").nth(1).click(position={"x": 3, "y": 3}, force=True)
    expect(view.get_by_role("textbox", name="Element")).to_have_value("A[0][0] of block 1")
    lab.page.keyboard.press("ArrowDown")
    expect(status).to_contain_text("A[1][0] of block 1: lane 17")

    pair = lab.view("LayoutExplorer", 1)
    pair.locator("svg.matrix").nth(1).locator("rect").nth(1).hover(position={"x": 3, "y": 3}, force=True)
    expect(pair.get_by_role("status")).to_have_text(
        "A[0][4]: lanes 0, 16, v2[15:0] on gfx1100 · A[0][4]: lane 16, v0[15:0] on gfx1201"
    )


def test_comparer_sections(lab):
    view = lab.view("Comparer", 1)
    expect(view.locator("figure")).to_have_count(2)
    view.get_by_label("Search").fill("")
    expect(view).not_to_contain_text("The search for")
    shown, whole = view.locator(".changes .scroll").evaluate("box => [box.clientHeight, box.scrollHeight]")
    assert shown == whole > 440  # No hazard is below the fold of a scroll box, which is 440 px high.
    view.get_by_role("button", name="B", exact=True).click()
    expect(view.locator("figcaption").first).to_contain_text("B of v_wmma_i32_16x16x16_iu8")
    view.get_by_role("button", name="Instructions").click()
    view.get_by_label("Search").fill("s_barrier removed")
    expect(view).to_contain_text("'s_barrier removed'")
    name = view.get_by_role("button", name="s_barrier", exact=True)
    name.press("Enter")
    expect(view.locator(".drill-down")).to_contain_text("s_barrier_signal")
    expect(name).to_be_focused()
    view.get_by_role("button", name="Overview").click()
    expect(view.get_by_role("row", name="HasAtomicAdd").first).to_contain_text("†")


def test_kernel_viewer(lab, write):
    name = "<img src=x onerror=alert(1)>$a$"
    renamed = isalab.example_kernel().read_text().replace(".name:           gemm_fp8", f".name: '{name}'")
    # Larger than one message can be.
    large = write("mine.amdgcn", renamed + f"; {'x' * 2**20}\n" * 12)
    view = lab.view("KernelViewer")
    expect(view.get_by_role("row", name="FP8 flavour v_mfma_f32_16x16x32_fp8")).to_contain_text("FNUZ")
    view.get_by_role("button", name="Matrix").press("Space")
    expect(view.get_by_role("region", name="Listing").locator("> div:not(.head)")).to_have_count(8)
    view.get_by_label("Port to").select_option(label="gfx942")
    expect(view).to_contain_text("ports cleanly")
    view.get_by_label("Path").fill(str(write("cut.co", b"\x7fELF")))
    view.get_by_label("Path").press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("cut.co: cut short")
    with lab.page.expect_file_chooser() as chooser:
        view.get_by_role("button", name="Upload a file").press("Enter")
    chooser.value.set_files(large)
    expect(view.locator("h3")).to_contain_text(name)
    expect(view.locator("img")).to_have_count(0)


def test_a_cell_of_assembly_can_be_edited_and_stepped_through(lab):
    view = lab.view("Playground", 1)
    view.get_by_label("Breakpoint on line 3").click()
    view.get_by_role("button", name="Restart").click()
    view.get_by_role("button", name="Run").click()
    expect(view).to_contain_text("2 steps done. Line 3 is next.")
    view.get_by_label("Assembly").fill("s_nop 0\nv_add_f32 v5, s1, s2")
    expect(view.locator(".rows .error")).to_contain_text("only one SGPR")
    # The press comes before the editor's pause is over.
    view.get_by_label("Assembly").fill("v_mov_b32 v1, 42")
    view.get_by_role("button", name="Step").click()
    expect(view.locator("td.new")).to_have_text("42")
    view.get_by_label("Assembly").click()
    lab.page.keyboard.press("Control+Home")
    expect(view.locator(".about")).to_have_text("Copies a 32-bit value.")


def test_a_notebook_reads_as_it_was_left_after_a_restart_and_when_untrusted(lab):
    """It comes last, since it ends the kernel that the others use."""
    lab.close_all()
    saved = lab.open_cells(
        ["isalab.views.EnumInspector()", "isalab.views.OccupancyExplorer()", "'next'"], "a"
    )
    assert lab.run_all()
    bit, copy = lab.page.get_by_role("button", name="Bit 1: nt"), lab.page.locator(".isalab-copy").first
    bit.press("Enter")
    expect(copy).to_contain_text("0x13")
    expect(copy).to_be_hidden()
    # These keys are JupyterLab's, also while a bit has the focus.
    bit.press("Control+s")
    deadline = time.monotonic() + 60
    while "0x13" not in saved.read_text(encoding="utf-8"):
        assert time.monotonic() < deadline
        lab.page.wait_for_timeout(200)
    bit.press("Shift+Enter")
    expect(lab.view("EnumInspector").get_by_label("Number")).to_have_value("17")
    assert lab.errors == []

    handed_in = nbformat.read(saved, 4)
    handed_in.cells[0].source += "  # Nobody has signed this one."
    nbformat.write(handed_in, saved.with_name("handed in.ipynb"))
    lab.close_all()
    lab.load(saved.name)
    shown = lab.page.locator(".jp-NotebookPanel:visible")
    expect(shown.get_by_text("0x13")).to_be_visible(timeout=90_000)
    expect(shown.locator(".isalab-copy svg").first).to_be_visible()
    expect(shown.get_by_text("model not found").locator("visible=true")).to_have_count(0)
    lab.open("handed in.ipynb")
    shown = lab.page.locator(f"[id='{lab.page.evaluate('jupyterapp.shell.currentWidget.id')}']")
    expect(shown.get_by_text("0x13")).to_be_visible()
    expect(shown.locator(".isalab-copy svg")).to_have_count(0)
    picture = shown.locator("img[alt*=against]").first
    expect(picture).to_be_visible()
    assert picture.evaluate("image => image.naturalWidth") > 300
    lab.errors.clear()  # JupyterLab logs each widget that no kernel has.
