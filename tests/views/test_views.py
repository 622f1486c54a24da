from itertools import pairwise

import lxml.html
import pandas as pd
import pytest

import isalab
from isalab.views import CatalogBrowser, Comparer, EnumInspector, ThroughputExplorer
from tools.screenshots import PICTURES


def static(view):
    return view._repr_mimebundle_()["text/html"]


def assert_reproducible(view):
    assert view.error is None
    assert len(view.frame)
    pd.testing.assert_frame_equal(eval(view.code, {"isalab": isalab}), view.frame)


@pytest.mark.parametrize("name", isalab.views.__all__)
def test_a_view_opens_on_an_example_with_a_static_form(name):
    view = getattr(isalab.views, name)()
    assert_reproducible(view)
    assert 'class="isalab' in static(view)


@pytest.mark.parametrize(
    ("view", "changes"),
    [
        (Comparer, {"targets": ["rdna2", (11, 0, 0), "sm_89"], "rocm": "6.3", "differences_only": False}),
        (EnumInspector, {"value": "nt", "access": "store", "enum": "MFMAPermB"}),
        (ThroughputExplorer, {"devices": "rtx4090", "dtypes": ["f16"], "sparse": None, "by": "instruction"}),
        (CatalogBrowser, {"target": "MI300X", "kind": "native", "search": "f16", "table": "formats"}),
    ],
)
def test_each_trait_changes_the_frame_and_the_code_follows(view, changes):
    shown = view()
    for name, value in changes.items():
        before = shown.code
        setattr(shown, name, value)
        assert shown.code != before
        assert_reproducible(shown)


@pytest.mark.parametrize(
    "table", ["operand_types", "matrix_instructions", "enums", "capability_notes", "targets", "devices"]
)
def test_the_browser_shows_each_table(table):
    assert_reproducible(CatalogBrowser(table))
    assert CatalogBrowser(table, "no such thing").frame.empty


@pytest.mark.parametrize("name", isalab.enums()["enum"].unique())
def test_the_inspector_opens_each_enum(name):
    assert_reproducible(EnumInspector(name))


@pytest.mark.parametrize(
    ("view", "trait", "bad", "good"),
    [
        (Comparer, "targets", ["<b>gfx9000"], ["CDNA1", "CDNA2"]),
        (EnumInspector, "value", "<b>", "sc0"),
        (EnumInspector, "enum", "<b>", "SchedGroupMask"),
        (ThroughputExplorer, "devices", ["<b>"], ["B200"]),
        (CatalogBrowser, "table", "<b>", "formats"),
    ],
)
def test_an_error_shows_inline_as_text_and_the_view_recovers(view, trait, bad, good):
    shown = view(**{trait: bad})
    assert "Unknown" in shown.error
    assert shown.frame.empty
    assert "&lt;b&gt;" in static(shown)
    assert "<b>" not in static(shown)
    setattr(shown, trait, good)
    assert_reproducible(shown)


def test_the_inspector_reads_a_users_file_and_keeps_its_text_as_text(write):
    path = write(
        "a.td",
        'def E : I32BitEnum<"E", "<img src=x>", [I32BitEnumCaseBit<"a", 40, "<i>">]> { let bitwidth = 64; }',
    )
    view = EnumInspector(value=2**40, source=path)
    assert_reproducible(view)
    assert "<i>" not in static(view)
    assert "<img" not in static(view)
    assert "No such file" in EnumInspector(source=path.with_name("gone.td")).error


def test_the_explorer_says_what_is_missing_and_draws_its_figure():
    view = ThroughputExplorer(["MI100", "B200"], ["fp4"])
    assert "No known matrix rate for this choice: MI100" in static(view)
    assert "implies about 1260 MHz" in static(ThroughputExplorer("MI308X"))
    assert len(view.figure().axes[0].patches) == 1


def test_bars_fields_and_lines_carry_their_sizes_and_strokes():
    assert 'style="width: 100.0%; background-color: #' in static(ThroughputExplorer())
    assert 'style="grid-column: span 9; background: #' in static(isalab.views.EncodingInspector())
    assert 'style="stroke-dasharray: ' in static(isalab.views.OccupancyExplorer())


def test_a_static_table_reads_as_the_live_one():
    assert "<td>0x1010</td>" in static(CatalogBrowser())


def test_crowded_tick_labels_are_thinned():
    page = static(isalab.views.GemmExplorer(["MI355X"]))
    roofline = lxml.html.fromstring(page).xpath("//figure")[0]
    labels = [(float(each.get("x")), each.text) for each in roofline.xpath(".//text[@y='244.0']")]
    assert len(labels) > 2
    assert all(b - a > 3.5 * len(left + right) for (a, left), (b, right) in pairwise(labels))


def test_another_enum_keeps_the_number_and_says_if_it_lacks_it():
    view = EnumInspector("Gfx12CachePolicy", 36)
    view._chooser.value = "Gfx942CachePolicy"
    assert view._number.value == "36" and "0x24 is no Gfx942CachePolicy" in view.error


def test_a_heading_sorts_and_the_page_size_stays():
    view = CatalogBrowser("devices", page_size=25)
    for is_rising in (True, False):
        view._grid.value = "memory_gb"
        sizes = list(view.frame["memory_gb"].dropna())
        assert sizes == sorted(sizes, reverse=not is_rising)
        assert_reproducible(view)
    view.table, view.page = "formats", 2
    assert static(view).count("<tr>") == 1 + 25
    assert view.frame.index[25] in static(view) and f">{view.frame.index[24]}<" not in static(view)


def test_one_command_takes_every_picture_of_the_manual(root):
    assert sorted(path.stem for path in (root / "docs/images").iterdir()) == sorted(PICTURES)
