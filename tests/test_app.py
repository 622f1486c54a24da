"""`isalab app`, from the command to the page."""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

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
        assert opened.errors + opened.outside_requests == []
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
        expect(app.view(tab.view.__name__).get_by_text("In Python")).to_be_visible()
        expect(app.page.get_by_text("In Python").locator("visible=true")).to_have_count(1)
        expect(app.page.get_by_role("alert")).to_have_count(0)


def test_search_target_and_tabs_by_keyboard(app):
    page = app.page
    page.get_by_label("Look up").fill("0x7e e4m3")
    page.keyboard.press("Enter")
    expect(app.view("NumberExplorer").get_by_role("textbox", name="Value")).to_have_value("224")
    page.get_by_label("Target", exact=True).first.select_option(label="RX 9070 XT (gfx1201)")
    page.get_by_role("tab", name="Numbers").press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Layouts")
    expect(app.view("LayoutExplorer")).to_contain_text("D of v_wmma_f32_16x16x16_f16 on gfx1201")


def test_a_path_counts_from_where_the_command_ran(app):
    app.page.get_by_role("tab", name="Kernels").click()
    app.page.get_by_label("Path").fill("my kernel.s")
    app.page.keyboard.press("Enter")
    expect(app.view("KernelViewer").locator("h3")).to_contain_text("mine")


def test_what_is_wrong_is_said_in_one_line(capsys, monkeypatch):
    assert cli.main(["app", "gfx9000"]) == 1
    monkeypatch.setattr("isalab.cli.app.find_spec", lambda name: None)
    assert cli.main(["app"]) == 1
    with pytest.raises(SystemExit, match="2"):
        cli.main(["app", "--port=70000"])
    assert re.fullmatch(r".*Unknown target.*\n.*pip install.*\n.*is no port.*\n", capsys.readouterr().err)
