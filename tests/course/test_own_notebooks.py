"""Handouts from a teacher's own copies."""

import base64
import copy
import json
from pathlib import Path

import lxml.html
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from isalab import IsalabError, IsalabWarning, course
from isalab.course import handouts
from isalab.folders import NOTEBOOKS

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.fixture
def runs(monkeypatch):
    notebooks = []
    monkeypatch.setattr(handouts, "run_notebook", notebooks.append)
    return notebooks


@pytest.fixture
def export(tmp_path, runs):
    def export_pages(**options):
        index = course.export_handouts(tmp_path / "out", notebooks=tmp_path / "mine", **options)
        return {path.stem: lxml.html.fromstring(path.read_bytes()) for path in index.parent.iterdir()}

    return export_pages


def text_of(*cells):
    return nbformat.writes(new_notebook(cells=list(cells)))


def test_a_lesson_with_other_prose_is_run(write, export, runs):
    lesson = (NOTEBOOKS / "2_number_formats.ipynb").read_text(encoding="utf-8")
    write("mine/week 2.ipynb", lesson.replace("How a float works", "Gleitkommazahlen, ganz kürz"))
    page = export(solutions=True)["week 2"]
    assert len(runs) == 1
    assert "Gleitkommazahlen, ganz kürz" in page.text_content()
    assert len(page.find_class("solution")) == 5
    assert page.xpath("//a/@href") == ["index.html"]  # The next lesson is not there to link to.


def test_the_tour_of_an_earlier_release_is_still_run(write, export, runs):
    sources = json.loads(Path(__file__).with_name("first_tour.json").read_text(encoding="utf-8"))
    write("mine/tour.ipynb", text_of(*map(new_code_cell, sources)))
    assert "tour" in export()
    assert [[cell.source for cell in notebook.cells] for notebook in runs] == [sources]


def test_own_code_is_not_run_and_keeps_its_saved_outputs(write, export, runs):
    outputs = [
        new_output("stream", text="<b>printed</b>"),
        new_output("error", ename="E", evalue="", traceback=["\x1b[31mKeyError\x1b[0m: <i>"]),
        new_output("display_data", {"image/svg+xml": "<svg xmlns='http://www.w3.org/2000/svg'/>"}),
        new_output("display_data", {"text/markdown": "*stressed*"}),
    ]
    write("mine/extra.ipynb", text_of(new_code_cell("print('<b>')", outputs=outputs)))
    page = export()["extra"]
    assert runs == []
    assert page.xpath("//pre/text()")[-2:] == ["<b>printed</b>", "KeyError: <i>"]
    assert page.xpath("//b | //i") == []
    assert page.xpath("//img/@src")[0].startswith("data:image/svg+xml;base64,")
    assert page.xpath("//em/text()") == ["stressed"]


def test_own_code_without_outputs_is_refused(write, export):
    write("mine/extra.ipynb", text_of(new_code_cell("1 + 1")))
    with pytest.raises(IsalabError, match=r"extra\.ipynb has code of your own and no outputs"):
        export()


def test_a_notebook_that_was_run_in_part_is_refused(write, export):
    write("mine/extra.ipynb", text_of(ran("import isalab"), new_code_cell("isalab.devices()")))
    with pytest.raises(IsalabError, match=r"no outputs for 1 cell, from `isalab\.devices\(\)` on"):
        export()


def ran(source, *shown, **metadata):
    outputs = [new_output("stream", text=str(each)) for each in shown]
    return new_code_cell(source, execution_count=1, outputs=outputs, metadata=metadata)


def test_a_solved_lesson_is_blank_again_and_is_run_afresh(write, export, runs):
    lesson = nbformat.read(NOTEBOOKS / "2_number_formats.ipynb", 4)
    blank = [cell.source for cell in lesson.cells]
    for cell in lesson.cells:
        if "course.check" in cell.source:
            cell.update(ran(cell.source.replace("...", "'SECRET'"), course.check("2.1", 20)))
    write("mine/two.ipynb", nbformat.writes(lesson))
    assert "SECRET" not in export()["two"].text_content()
    assert [cell.source for cell in runs[0].cells] == blank


TASK = new_markdown_cell("### Exercise 2.1: decode a byte")
TEXT = new_markdown_cell("## More")
CHECK = ran('course.check("2.1", mine)', course.check("2.1", 20))
HIDING_PLACES = {
    "a cell before the check": [TASK, ran("isalab.SECRET"), CHECK],
    "a cell after the check": [TASK, CHECK, ran("1 + 1", "SECRET")],
    "no check": [TASK, ran("value = 'SECRET'")],
    "a helper far above": [ran("def f(): return 'SECRET'"), ran("mine = f()"), TASK, CHECK],
    "a use far below": [TASK, ran("mine = 20"), CHECK, TEXT, ran("%time print(mine)", "SECRET")],
    "a solution": [TASK, CHECK, TEXT, ran("course.solution(name)  # SECRET")],
    "feedback under another name": [TASK, CHECK, TEXT, ran("SECRET()", course.solution("2.4"))],
    "text": [TASK, new_markdown_cell("**Answer:** SECRET"), CHECK],
    "a tag": [TASK, CHECK, TEXT, ran("SECRET", tags=["solution"])],
    "an exercise of one's own": [new_markdown_cell("## Exercise: add"), ran("x = 'SECRET'", "SECRET")],
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_the_class_gets_no_answer_and_no_feedback(write, export, place):
    demos = [TEXT, ran("def demo(mine): pass", "shown"), TASK, ran("y = 1", "tagged", tags=["handout"])]
    cells = [copy.deepcopy(cell) | {"id": str(at)} for at, cell in enumerate(HIDING_PLACES[place] + demos)]
    write("mine/own.ipynb", text_of(*map(nbformat.from_dict, cells)))
    with pytest.warns(IsalabWarning, match=r"own\.ipynb: left out cells? \d"):
        page = export()["own"]
    text = page.find(".//main").text_content()
    assert "SECRET" not in text and "✓" not in text and "Solution of" not in text
    assert "shown" in text and "tagged" in text
    (box,) = page.find_class("answer")
    assert box.text_content().startswith(("value = ...", "# Your answer"))
    assert "SECRET" in export(solutions=True)["own"].text_content()


def test_an_export_removes_the_pages_of_the_one_before(write, export, tmp_path):
    old = write("mine/old one.ipynb", text_of(new_markdown_cell("# Old")))
    export(solutions=True)
    key = (tmp_path / "out/old one.html").read_bytes()
    old.rename(old.with_name("new.ipynb"))
    write("out/notes.html", "<p>My notes</p>")
    assert set(export()) == {"index", "new", "notes"}
    write("out/my key.html", key)
    with pytest.raises(IsalabError, match=r"my key\.html has solutions"):
        export()


def test_pictures_are_embedded_and_links_lead_to_pages(write, export):
    write("mine/logo.png", base64.b64decode(PIXEL))
    source = "# A < B\n![](logo.png) ![](attachment:a.png) [on](./10_last%20one.ipynb#End) [web](https://example.org/a.ipynb)"
    cell = new_markdown_cell(source, attachments={"a.png": {"image/png": PIXEL}})
    write("mine/9_first.ipynb", "\ufeff" + text_of(cell).replace("\n", "\r\n"))
    write("mine/10_last one.ipynb", text_of(new_markdown_cell("# End")))
    write("mine/index.ipynb", text_of())
    site = export()
    assert [source[:14] for source in site["9_first"].xpath("//img/@src")] == ["data:image/png"] * 2
    assert site["9_first"].xpath("//p/a/@href") == ["10_last%20one.html#End", "https://example.org/a.ipynb"]
    assert site["index"].xpath("//a/text()") == ["A < B", "End", "index"]
    assert site["9_first"].xpath("//meta[@http-equiv]/@content")[0].startswith("default-src 'none'")


def test_only_handouts_are_replaced(write, export):
    write("mine/notes.ipynb", text_of(new_markdown_cell("# Old")))
    export()
    write("mine/notes.ipynb", text_of(new_markdown_cell("# New")))
    assert export()["notes"].xpath("//h1/text()") == ["New"]
    home = write("out/index.html", "My home page")
    with pytest.raises(IsalabError, match=r"index\.html is not a handout"):
        export()
    assert home.read_text() == "My home page"


@pytest.mark.parametrize(
    "content",
    [
        "",
        text_of(new_markdown_cell("# Cut"))[:60],
        "[]",
        "{}",
        '{"nbformat": 4, "cells": 3}',
        "<!DOCTYPE html>",
    ],
    ids=lambda content: content[:20],  # A notebook has random ids in it, and the test names must not.
)
def test_a_bad_notebook_is_named_and_nothing_is_written(write, export, tmp_path, content):
    write("mine/good.ipynb", text_of())
    write("mine/bad.ipynb", content)
    with pytest.raises(IsalabError, match=r"bad\.ipynb"):
        export()
    assert not (tmp_path / "out").exists()


def test_bad_folders(write, export):
    with pytest.raises(IsalabError, match="no folder with notebooks"):
        export()
    write("mine/good.ipynb", text_of())
    write("out", "a file")
    with pytest.raises(IsalabError, match="cannot write the handouts"):
        export()
