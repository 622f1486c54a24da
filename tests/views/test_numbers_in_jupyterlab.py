from playwright.sync_api import expect

from tools.lab_driver import open_lab

expect.set_options(timeout=30_000)


def test_number_explorer(chromium, tmp_path):
    with open_lab(chromium, tmp_path, "numbers.ipynb") as lab:
        assert lab.run_all()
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
        expect(view.locator("svg .chosen")).to_contain_text("448")
        view.get_by_label("Format").select_option(label="FP64")
        view.get_by_role("button", name="Bit 0: mantissa").click()
        expect(view.get_by_label("Pattern")).to_have_value("0x407f400000000001")
        value.fill("many")
        value.press("Enter")
        expect(view.get_by_role("alert")).to_contain_text("is no value")
        view.get_by_role("button", name="Bit 0: mantissa").click()
        expect(value).to_have_value("500")
        assert lab.errors == [] and lab.outside_requests == []
