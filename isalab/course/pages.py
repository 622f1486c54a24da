"""Turns notebooks into HTML. nbconvert's own templates are not used, since they load scripts from CDNs."""

import base64
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import lxml.html
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from isalab.course.exercise import Exercise
from isalab.course.feedback import prose
from isalab.course.marking import exercises
from isalab.errors import IsalabError
from isalab.markup import Html, join, stylesheet, tag

INDEX = "index.html"
SIGNATURE = '<meta name="generator" content="isalab handouts">'

_COURSE = "GPU instruction sets with isalab"
# Whatever a teacher's notebook holds, the browser runs no script and fetches nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_CHECK = re.compile(r"""\bcheck\(\s*["']?(\d+\.\d+)""")
_VIEW = "application/vnd.jupyter.widget-view+json"


def page_name(path: Path) -> str:
    return f"{path.stem}{'_notebook' * (path.stem.lower() == 'index')}.html"


def exercises_in(cell: Any) -> list[Exercise]:
    names = _CHECK.findall(cell.source) if cell.cell_type == "code" else []
    return [exercises()[name] for name in dict.fromkeys(names) if name in exercises()]


def site(notebooks: Mapping[Path, Any], solutions: bool) -> dict[str, str]:
    """Each file's name and text."""
    links = {path.name: quote(page_name(path)) for path in notebooks}
    edition = " (with solutions)" * solutions
    files, entries = {}, []
    for path, notebook in notebooks.items():
        body = join(*_cells(notebook, path, links, solutions), _hints(notebook))
        parsed = lxml.html.fragment_fromstring(body, create_parent=True)
        title = parsed.xpath("string(.//h1)") or path.stem
        question = parsed.xpath("string((.//h1)[1]/following-sibling::*[1][self::blockquote or self::p])")
        entries.append(tag("li", tag("a", title, href=links[path.name]), tag("p", question)))
        home = tag("nav", tag("a", _COURSE, href=INDEX), edition)
        files[page_name(path)] = _document(f"{title}{edition}", home, body)
    about = (
        "These pages are static copies of Jupyter notebooks. To use the views and have your answers marked, "
        "install isalab and run `isalab lab`. You need no GPU."
    )
    contents = tag("h1", _COURSE, edition), tag("p", prose(about)), tag("ul", *entries, css="contents")
    return files | {INDEX: _document(_COURSE + edition, *contents)}


def _document(title: str, *body: Html) -> str:
    head = tag(
        "head",
        Html(f'<meta charset="utf-8">{SIGNATURE}'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        stylesheet(),
        stylesheet("handout"),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', tag('main', *body)), lang='en')}\n"


def _cells(notebook: Any, path: Path, links: Mapping[str, str], solutions: bool) -> Iterator[Html]:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield _markdown(cell.source, path, links, cell.get("attachments"))
        elif cell.cell_type == "code" and cell.source.strip():
            found = exercises_in(cell)
            yield tag("div", _python(cell.source), css="answer" if found else "input")
            yield from (_output(output, path, links) for output in cell.outputs)
            for exercise in found if solutions else ():
                heading, moral = tag("h4", f"Solution {exercise.name}"), tag("p", prose(exercise.moral))
                yield tag("aside", heading, _python(exercise.solution), moral, css="solution")


def _hints(notebook: Any) -> Html:
    """They come last, so that a reader has to turn to them."""
    found = [exercise for cell in notebook.cells for exercise in exercises_in(cell)]
    hints = (tag("p", tag("b", each.name), " ", prose(" ".join(each.hints))) for each in found)
    return tag("section", tag("h2", "Hints"), *hints, css="hints") if found else Html()


def _python(source: str) -> Html:
    return Html(IPythonRenderer().block_code(source, "python"))


def _markdown(source: str, path: Path, links: Mapping[str, str], attachments: Any = None) -> Html:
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
    return Html(lxml.html.tostring(root, encoding="unicode"))


def _output(output: Any, path: Path, links: Mapping[str, str]) -> Html:
    data, metadata = output.get("data", {}), output.get("metadata", {})
    if "text/html" in data:
        if metadata.get("text/html", {}).get("isalab_feedback") == "unanswered":
            return Html()
        markup = Html(data["text/html"].replace(stylesheet(), ""))
        note = tag("p", "In the notebook, this view is live.", css="note") if _VIEW in data else ""
        return tag("div", markup, note, css="output view" if _VIEW in data else "output")
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if kind in data:
            encoded = base64.b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind].strip()
            width = metadata.get(kind, {}).get("width")
            image = tag(
                "img", src=f"data:{kind};base64,{encoded}", width=width, alt="The figure of this cell"
            )
            return tag("div", Html(image.removesuffix("</img>")), css="output")
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], path, links)
    text = output.get("text") or "\n".join(output.get("traceback", ())) or data.get("text/plain", "")
    return tag("div", tag("pre", strip_ansi(text)), css="output")
