"""Turns notebooks into HTML. nbconvert's own templates are not used, since they load scripts from CDNs."""

import base64
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import lxml.html
from markupsafe import Markup
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from isalab.course.class_copy import exercises_in, is_answer_box
from isalab.course.paper_data import NEEDS_PYTHON, PAPER_DATA
from isalab.errors import IsalabError
from isalab.markup import macros, stylesheet

INDEX = "index.html"
KEY_EDITION = " (with solutions)"
SIGNATURE = '<meta name="generator" content="isalab handouts">'

_UNSTYLED = re.compile(r'<img class="unstyled"[^>]*>')  # Only an untrusted notebook shows these.
_VIEW = "application/vnd.jupyter.widget-view+json"


def page_name(path: Path) -> str:
    return f"{path.stem}{'_notebook' * (path.stem.lower() == 'index')}.html"


def indexed_pages(index: Path) -> set[str]:
    """The names of the pages that an earlier export wrote."""
    links = lxml.html.fromstring(index.read_bytes()).findall(".//li/a[@href]") if index.exists() else []
    return {unquote(link.get("href", "")) for link in links}


def site(notebooks: Mapping[Path, Any], solutions: bool) -> dict[str, str]:
    """Each file's name and text."""
    links = {path.name: quote(page_name(path)) for path in notebooks}
    edition = KEY_EDITION * solutions
    files, entries = {}, []
    for path, notebook in notebooks.items():
        body = Markup().join(_cells(notebook, path, links, solutions))
        parsed = lxml.html.fragment_fromstring(body, create_parent=True)
        title = parsed.xpath("string(.//h1)") or path.stem
        question = parsed.xpath("string((.//h1)[1]/following-sibling::*[1][self::blockquote or self::p])")
        entries.append((title, links[path.name], question))
        found = [exercise for cell in notebook.cells for exercise in exercises_in(cell)]
        files[page_name(path)] = str(macros("handout").lesson(title, edition, INDEX, body, found))
    return files | {INDEX: str(macros("handout").index(entries, edition))}


def _cells(notebook: Any, path: Path, links: Mapping[str, str], solutions: bool) -> Iterator[Markup]:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield _markdown(cell.source, path, links, cell.get("attachments"))
        elif cell.cell_type == "code" and cell.source.strip():
            found = exercises_in(cell)
            for name in (exercise.name for exercise in found):
                if name in PAPER_DATA:
                    table = PAPER_DATA[name]()
                    yield macros("handout").data(list(table.columns), table.to_numpy(object).tolist())
                elif name in NEEDS_PYTHON:
                    yield macros("handout").needs_python()
            yield macros("handout").source(_python(cell.source), is_answer_box(cell), _room(cell))
            yield from (_output(output, path, links) for output in cell.outputs)
            for exercise in found if solutions else ():
                yield macros("handout").solution(exercise, _python(exercise.solution))


def _room(cell: Any) -> int:
    """The lines that paper leaves for an answer: a few more than the solution adds to the cell."""
    added = sum(each.solution.count("\n") for each in exercises_in(cell)) - int(cell.source.count("\n"))
    return min(max(added + 5, 3), 16)


def _python(source: str) -> Markup:
    return Markup(IPythonRenderer().block_code(source, "python"))


def _markdown(source: str, path: Path, links: Mapping[str, str], attachments: Any = None) -> Markup:
    renderer = IPythonRenderer(
        escape=False,
        embed_images=True,
        exclude_anchor_links=True,
        path=str(path.parent),
        attachments=attachments,
    )
    try:
        markup = MarkdownWithMath(renderer=renderer).render(source)
    except Exception as error:  # nbconvert has no error class of its own for a missing attachment.
        raise IsalabError(f"{path}: cannot render a text cell: {error}.") from error
    root = lxml.html.fragment_fromstring(markup, create_parent="section")
    root.set("class", "text")
    for link in root.findall(".//a[@href]"):
        address = urlsplit(link.get("href"))
        if not address.scheme and address.path.endswith(".ipynb"):
            if page := links.get(unquote(address.path).removeprefix("./")):
                link.set("href", address._replace(path=page).geturl())
            else:
                link.drop_tag()
    return Markup(lxml.html.tostring(root, encoding="unicode"))


def _output(output: Any, path: Path, links: Mapping[str, str]) -> Markup:
    data, metadata = output.get("data", {}), output.get("metadata", {})
    if "text/html" in data:
        if metadata.get("text/html", {}).get("isalab_feedback") == "unanswered":
            return Markup()
        markup = Markup(_UNSTYLED.sub("", data["text/html"].replace(stylesheet(), "")))
        return macros("handout").output(markup, is_view=_VIEW in data or "isalab_view" in metadata)
    if _VIEW in data and not data.get("text/plain"):  # A view's static copy is the next output.
        return Markup()
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if kind in data:
            encoded = base64.b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind].strip()
            width = metadata.get(kind, {}).get("width")
            return macros("handout").image(kind, encoded, width)
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], path, links)
    text = output.get("text") or "\n".join(output.get("traceback", ())) or data.get("text/plain", "")
    return macros("handout").text(strip_ansi(text))
