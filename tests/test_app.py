"""`isalab app`, from the command to the page."""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

import isalab
from isalab import cli
from isalab.views.workbench.tabs import TABS
from tools.lab_driver import open_app

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def app(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "voila.py").write_text("c.Voila.token = ''; open('ran', 'w')")
    (folder / "my kernel.s").write_text(isalab.example_kernel().read_text().replace("gemm_fp8", "mine"))
    with open_app(chromium, folder, "mi300x") as opened:
        expect(opened.page.get_by_label("Look up")).to_be_visible(timeout=90_000)
        yield opened
        assert opened.outside_requests == []
        assert not (folder / "ran").exists()


def test_it_is_on_loopback_and_needs_its_token(app):
    address = urlsplit(app.server["url"])
    assert address.hostname == "localhost"
    assert len(app.server["token"]) >= 32
    for path in ("/", "/?token=wrong"):
        connection = HTTPConnection(address.netloc)
        connection.request("GET", path)
        response = connection.getresponse()
        assert (response.status, response.headers["Location"][:6]) == (302, "/login")
        connection.close()


def test_every_tab_draws_its_view(app):
    for name, tab in TABS.items():
        app.page.get_by_role("tab", name=name).click()
        line = 'summary:text("In Python")' if tab.view.__name__ == "Playground" else ".python"
        expect(app.view(tab.view.__name__).locator(line)).to_be_visible()
        expect(app.page.locator(f"{line}:visible")).to_have_count(1)
        expect(app.page.get_by_role("alert")).to_have_count(0)


def test_every_tab_fits_a_phone_with_labels_that_can_be_read(app):
    measure = """view => [
        document.querySelector("#rendered_cells").scrollWidth,
        Math.min(99, ...[...view.querySelectorAll("svg text")].filter((text) => text.getBoundingClientRect().width)
            .map((text) => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b))),
    ]"""  # noqa: E501
    app.page.set_viewport_size({"width": 390, "height": 800})
    found = {}
    for name, tab in TABS.items():
        app.page.get_by_role("tab", name=name).click()
        expect(app.view(tab.view.__name__)).to_be_visible()
        found[name] = app.view(tab.view.__name__).evaluate(measure)
    app.page.set_viewport_size({"width": 1280, "height": 900})
    assert {name: sizes for name, sizes in found.items() if sizes[0] > 390 or sizes[1] < 8} == {}


def test_search_target_and_tabs_by_keyboard(app):
    page = app.page
    page.get_by_label("Look up").fill("0x7e e4m3")
    page.keyboard.press("Enter")
    expect(app.view("NumberExplorer").get_by_role("textbox", name="Value")).to_have_value("224")
    page.get_by_label("Target", exact=True).first.select_option(label="RX 9070 XT (gfx1201)")
    page.get_by_role("tab", name="Playground").press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Layouts")
    expect(app.view("LayoutExplorer")).to_contain_text("D of v_wmma_f32_16x16x16_f16 on gfx1201")


def test_a_path_counts_from_where_the_command_ran(app):
    app.page.get_by_role("tab", name="Kernels").click()
    app.page.get_by_label("Path").fill("my kernel.s")
    app.page.keyboard.press("Enter")
    expect(app.view("KernelViewer").locator("h3")).to_contain_text("mine")


def look_up(page, text):
    page.get_by_label("Look up").fill(text)
    page.keyboard.press("Enter")


def test_back_and_forward_stay_in_the_app(app):
    page, number = app.page, app.view("EnumInspector").get_by_label("Number")
    look_up(page, "aux=17 gfx942")
    expect(number).to_have_value("17")
    page.get_by_role("button", name="Bit 1: nt").click()
    expect(page).to_have_url(re.compile("view.value=19"))
    page.get_by_role("tab", name="Start").click()
    expect(page).to_have_url(re.compile("tab=Start"))
    for move, value in ((page.go_back, "19"), (page.go_back, "17"), (page.go_forward, "19")):
        move()
        expect(number).to_be_visible()
        expect(number).to_have_value(value)


def test_a_copied_link_has_no_token_and_opens_in_a_new_page(app):
    page = app.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    look_up(page, "640x512x8192 fp8")
    expect(page).to_have_url(re.compile("view.m=640"))
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert "token" not in link and app.server["token"] not in link
    other = page.context.new_page()
    other.goto(link)
    expect(other.get_by_text("In Python")).to_have_text(
        app.view("GemmExplorer").locator(".python").inner_text()
    )
    other.close(run_before_unload=True)


def test_the_theme_follows_the_system_until_it_is_set(app):
    page, view = app.page, app.view("Workbench")
    page.emulate_media(color_scheme="dark")
    expect(view).to_have_css("background-color", "rgb(17, 17, 17)")
    page.get_by_label("Theme").select_option("light")
    expect(view).to_have_css("background-color", "rgb(255, 255, 255)")


def test_ten_reloads_keep_the_state_and_leave_one_kernel(app):
    look_up(app.page, "SchedGroupMask 0x108")
    expect(app.page).to_have_url(re.compile("view.value=264"))
    for _ in range(10):
        app.page.reload()
        expect(app.view("EnumInspector").get_by_label("Number")).to_have_value("264", timeout=90_000)
    children = psutil.Process(app.process.pid).children()
    assert sum("ipykernel_launcher" in child.cmdline() for child in children) == 1


def test_long_work_shows_a_sign(app, tmp_path):
    lines = "".join(f"v_mov_b32 v40, {number}\n" for number in range(15_000))  # Equal lines cost nothing.
    long = tmp_path / "long.s"
    long.write_text(isalab.example_kernel().read_text().replace("\ngemm_fp8:", f"\ngemm_fp8:\n{lines}"))
    app.page.get_by_role("tab", name="Kernels").click()
    app.page.get_by_label("Path").fill(str(long))
    app.page.keyboard.press("Enter")
    app.page.wait_for_function("busy.textContent.startsWith('Working')")
    expect(app.page.locator("#busy")).to_be_empty(timeout=90_000)
    expect(app.view("KernelViewer")).to_contain_text("15,164 instructions")
    assert app.errors == []


def test_a_stopped_server_is_announced(app):
    """It comes last, since the others need the server."""
    app.process.terminate()
    expect(app.page.locator("#lost")).to_contain_text("The server does not answer")
    expect(app.view("Workbench")).to_have_attribute("inert", "")


def test_what_is_wrong_is_said_in_one_line(capsys, monkeypatch):
    assert cli.main(["app", "gfx9000"]) == 1
    monkeypatch.setattr("isalab.cli.app.find_spec", lambda name: None)
    assert cli.main(["app"]) == 1
    with pytest.raises(SystemExit, match="2"):
        cli.main(["app", "--port=70000"])
    assert re.fullmatch(r".*Unknown target.*\n.*pip install.*\n.*is no port.*\n", capsys.readouterr().err)
