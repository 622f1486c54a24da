"""A view speaks to someone who sees no Python, counts in good English, and hides no grave row."""

import re

import lxml.html
import pytest

import isalab
from isalab import views

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")

PYTHON_ADVICE = r"\b(?:[Pp]ass|[Gg]ive|[Uu]se) \w+=|\b(?:lds_bytes|workgroup_size|cu_mode|memory_latency)\b"
BAD_PLURAL = (
    r"(?<![\d.,×])\b1 (?:bit|byte|cycle|digit|instruction|kernel|lane|loop|register|row|step|wave)s\b|\(s\)"
)


def page(view):
    return lxml.html.fromstring(view._repr_mimebundle_()["text/html"])


def words(view):
    root = page(view)
    for python in root.xpath("//style") + root.find_class("call"):
        python.drop_tree()
    for cell in root.iter("td", "th"):
        cell.tail = " | "
    return " ".join(root.text_content().split())


@pytest.mark.parametrize(
    ("view", "settings", "expected"),
    [
        (views.EncodingInspector, {"machine_code": "0a00cdd302091a0c"}, "Choose under “Digits are”"),
        (views.EncodingInspector, {"machine_code": "000081bf"}, "memory order. Choose under “Digits are”"),
        (views.OccupancyExplorer, {"lds_bytes": 10**7}, "10,000,000 bytes of LDS"),
        (views.OccupancyExplorer, {"lds_bytes": "x"}, "LDS bytes must be a whole number"),
        (views.OccupancyExplorer, {"workgroup_size": 0}, "Workgroup size must be"),
        (views.KernelViewer, {"memory_latency": "x"}, "memory latency"),
        (views.Workbench, {"search": "0a00cdd302091a0c"}, "Choose under “Digits are”"),
    ],
)
def test_an_error_names_controls_and_not_python(view, settings, expected):
    text = words(view(**settings))
    assert expected in text
    assert re.findall(PYTHON_ADVICE, text) == []


@pytest.mark.parametrize("view", [views.KernelViewer, views.KernelComparer])
def test_assembly_that_names_no_target_opens_once_one_is_chosen(view, write):
    path = write("bare.s", "v_mov_b32 v0, 1\n")
    shown = view(*[path] * (1 + (view is views.KernelComparer)))
    assert "give the target" in shown.error
    (shown._targets if view is views.KernelComparer else shown._menus["target"]).value = "gfx942"
    assert shown.error is None
    assert eval(shown.code, {"isalab": isalab}).equals(shown.frame)


@pytest.mark.parametrize(
    ("view", "settings", "expected"),
    [
        (views.CatalogBrowser, {"table": "formats", "search": "pk32 bf6"}, "1 of 132 rows"),
        (views.EncodingInspector, {"machine_code": "1"}, "1 digit,"),
        (views.EncodingInspector, {"machine_code": "00 00 80 bf 00", "offset": 4}, "1 of 4 bytes"),
        (views.InstructionBrowser, {"search": "xf32 32x32"}, "1 mnemonic,"),
        (views.LayoutExplorer, {"instruction": "mma.m16n8k16.s32.s8.s8.s32", "target": "sm_80"}, "1 cycle "),
        (views.OccupancyExplorer, {"targets": ["gfx942"], "lds_bytes": 65536}, "1 of 8"),
        (views.Playground, {"steps": 1}, "1 step done"),
        (views.KernelViewer, {"memory_latency": 1, "waves": 1}, "1 cycle,"),
        (
            views.Comparer,
            {"targets": ["gfx1100", "gfx1201"], "section": "instructions", "search": "iu4"},
            "2 → 1 register",
        ),
    ],
)
def test_one_of_a_thing_is_singular(view, settings, expected):
    text = words(view(**settings))
    assert re.findall(BAD_PLURAL, text) == []
    assert expected in text


def test_every_hazard_is_on_the_page_and_wrong_results_come_first():
    view = views.Comparer(["gfx942", "gfx1201"], section="hazards")
    (table,) = page(view).find_class("changes")[0].iter("table")
    risks = table.xpath("./tbody/tr/th/small/text()")
    assert "whole" in table.classes  # The browser test checks that such a table does not scroll.
    assert len(risks) == len(view.frame) > 10
    assert risks[0] == "wrong results" and risks == sorted(risks, key=lambda risk: risk == "speed")


def test_the_measures_of_two_builds_are_named_in_words():
    text = page(views.KernelComparer(measures="all")).find_class("findings")[0].xpath(".//tbody//th/text()")
    assert "VGPRs" in text and [name for name in text if "_" in name] == []
