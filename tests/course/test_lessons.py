"""The notebooks and their handouts. Each notebook runs once, so these tests share a file and a process."""

import ast
import copy
import re

import lxml.html
import nbformat
import pytest

from isalab import course
from isalab.course import handouts, pages
from isalab.course.class_copy import class_copy, exercises_in
from isalab.course.marking import exercises
from isalab.folders import NOTEBOOKS

COMMITTED = handouts.read_notebooks(NOTEBOOKS)
TOUR = NOTEBOOKS / "tour.ipynb"
LESSONS = [path for path in COMMITTED if path.name[0].isdigit()]
VIEW = "application/vnd.jupyter.widget-view+json"

each_notebook = pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.stem)
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Exports the handouts. While a lesson runs, each exercise is followed by a cell that solves it."""
    run, notebooks, marked = handouts.run_notebook, [], {}

    def run_with_solutions(notebook):
        cells, solving = [], {}
        for cell in notebook.cells:
            cells.append(cell)
            for each in exercises_in(cell):
                source = f"{each.solution}\ncourse.check({each.name!r}, {each.answer_name})"
                solving[each.name] = nbformat.v4.new_code_cell(source)
                cells.append(solving[each.name])
        longer = copy.copy(notebook)
        longer["cells"] = cells
        run(longer)
        marked.update({name: cell.outputs[-1].data["text/plain"] for name, cell in solving.items()})
        notebooks.append(notebook)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(handouts, "run_notebook", run_with_solutions)
        index = course.export_handouts(tmp_path_factory.mktemp("course") / "my handouts")
    return index.parent, dict(zip(COMMITTED, notebooks, strict=True)), marked


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_tour_comes_first_and_links_to_eleven_lessons():
    assert next(iter(COMMITTED)) == TOUR
    assert [int(path.name.partition("_")[0]) for path in LESSONS] == list(range(1, 12))
    assert all(f"({path.name})" in TOUR.read_text(encoding="utf-8") for path in LESSONS)


@each_notebook
def test_a_notebook_is_committed_clean(path):
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(COMMITTED[path]))


@each_notebook
def test_a_notebook_runs_with_no_error_in_a_view_and_no_warning(exported, path):
    outputs = [output for cell in code_cells(exported[1][path]) for output in cell.outputs]
    views = [output.data["text/html"] for output in outputs if "isalab_view" in output.get("metadata", {})]
    assert views
    assert all('role="alert"' not in view for view in views)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


@each_lesson
def test_a_lesson_has_its_own_exercises_in_order_and_leads_on(path):
    cells = COMMITTED[path].cells
    own = [name for name in exercises() if name.partition(".")[0] == path.name.partition("_")[0]]
    text = "\n".join(cell.source for cell in cells)
    assert 4 <= len(own) <= 6
    assert re.findall(r'course\.check\("(.*?)"', text) == own
    assert re.findall(r"### Exercise (\S+):", text) == own
    assert f"({[*LESSONS, TOUR][LESSONS.index(path) + 1].name})" in cells[-1].source


@each_lesson
def test_only_an_exercise_uses_what_an_exercise_defines(path):
    """So the lesson runs alike with and without answers, and one run can test both."""
    defined = set()
    for cell in code_cells(COMMITTED[path]):
        used = {node.id for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Name)}
        for each in exercises_in(cell):
            assert each.answer_name in used
            for node in ast.parse(each.solution).body:
                bound = [
                    name.id
                    for name in ast.walk(node)
                    if isinstance(getattr(name, "ctx", 0), ast.Store) and isinstance(name, ast.Name)
                ]
                defined |= {node.name} if isinstance(node, ast.FunctionDef) else set(bound)
        assert exercises_in(cell) or not used & defined


@each_notebook
def test_the_class_copy_of_a_solved_lesson_is_the_lesson(path):
    solved = copy.deepcopy(COMMITTED[path])
    solved.cells = []
    for cell in COMMITTED[path].cells:
        solved.cells += [nbformat.v4.new_code_cell(each.solution) for each in exercises_in(cell)] + [cell]
    blank = class_copy(solved, COMMITTED.values()).notebook
    assert [cell.source for cell in blank.cells] == [cell.source for cell in COMMITTED[path].cells]


@each_lesson
def test_an_untouched_exercise_waits_and_its_solution_passes(exported, path):
    _, notebooks, marked = exported
    for cell in notebooks[path].cells:
        for each in exercises_in(cell):
            assert cell.outputs[0].data["text/plain"].startswith(f"○ Exercise {each.name} is waiting")
            assert marked[each.name].startswith(f"✓ Exercise {each.name}: right")


def test_the_tour_shows_its_findings(exported):
    page = (exported[0] / "tour.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("2614.9 TFLOPS", "All 256 elements agree.", "From FNUZ to OCP"))


@each_notebook
def test_a_handout_has_its_figures_and_views_and_needs_nothing_else(exported, path):
    folder, notebooks, _ = exported
    page = lxml.html.fromstring((folder / f"{path.stem}.html").read_bytes())
    bundles = [output.get("data", {}) for cell in code_cells(notebooks[path]) for output in cell.outputs]
    assert len(page.xpath("//img")) == sum("image/png" in bundle for bundle in bundles)
    assert len(page.find_class("view")) == sum(VIEW in bundle for bundle in bundles)
    assert page.xpath("//script") == []
    assert all(
        link.startswith(("data:", "#")) or (folder / link).is_file() for _, _, link, _ in page.iterlinks()
    )
    assert page.find_class("solution") == page.find_class("feedback") == []
    assert f'href="{path.stem}.html"' in (folder / "index.html").read_text(encoding="utf-8")


def test_what_an_exercise_looks_up_is_on_the_paper(exported):
    def tables(name):
        page = lxml.html.fromstring((exported[0] / f"{name}.html").read_bytes())
        return [table.xpath(".//td/text()") for table in page.xpath("//table[caption]")]

    cells = tables("1_generations")[0]
    targets = dict(zip(cells[::2], cells[1::2], strict=True))
    assert course.check("1.1", targets["RX 7800 XT"])
    assert course.check("1.2", [name for name in targets if targets[name] == targets["MI300X"]])
    units, mhz, simds, cycles = (float(cell.replace(",", "")) for cell in tables("6_throughput")[0][1:])
    assert course.check("6.1", 2 * 32 * 32 * 8 / cycles * simds * units * mhz / 1e6)


def test_the_edition_with_solutions_has_them_all(exported):
    site = pages.site(exported[1], solutions=True)
    boxes = [box for text in site.values() for box in lxml.html.fromstring(text).find_class("solution")]
    assert [box.find(".//pre").text_content().strip() for box in boxes] == [
        each.solution for each in exercises().values()
    ]
    assert all("(with solutions)</title>" in text for text in site.values())


def test_in_a_browser_the_pages_fetch_nothing_and_fit_on_paper(exported, chromium):
    from playwright.sync_api import sync_playwright

    folder, requests, errors = exported[0], [], []
    overflowing = """[...document.querySelectorAll('.output, .output .scroll')]
        .filter(box => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1)
        .map(box => box.innerText.slice(0, 60))"""
    smallest_code = """Math.min(...[...document.querySelectorAll('main pre')]
        .filter(code => code.checkVisibility())
        .map(code => parseFloat(getComputedStyle(code).fontSize) * code.currentCSSZoom * 0.75))"""
    loose = """[...document.querySelectorAll('main > .answer, .output, .data, .text h3 ~ *')]
        .filter(part => getComputedStyle(part).breakBefore != 'avoid').length"""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 688, "height": 1000})  # A4, less the margins.
        page.emulate_media(media="print")
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        for path in [TOUR, *LESSONS]:
            page.goto((folder / f"{path.stem}.html").as_uri())
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate(overflowing) == []
            assert page.evaluate(smallest_code) >= 8  # In points.
            assert page.evaluate(loose) == 0
        browser.close()
    assert len(requests) == 1 + len(LESSONS)
    assert errors == []
