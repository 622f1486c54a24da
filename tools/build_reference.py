"""Writes docs/reference.md from the docstrings: `python -m tools.build_reference`.

The page is plain Markdown, so that it reads on GitHub as it does on the site.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import isalab

PAGE = Path(__file__).resolve().parent.parent / "docs/reference.md"
_INTRODUCTION = """<!-- Generated from the docstrings by `python -m tools.build_reference`. -->

# Reference

Every public name. In a notebook, `isalab.run?` shows the same text. The examples follow `import isalab` and
`import numpy as np`. [Conventions](conventions.md) says how to spell a target, a device and a type."""
_CHAPTER_OF_PACKAGE = {
    "catalog": "Targets, devices and enums",
    "sources": "Your own tables",
    "numerics": "Number formats",
    "machine_code": "Machine code",
    "matrix": "Matrix instructions",
    "throughput": "Throughput",
    "kernels": "Kernels",
    "execution": "Running code",
    "analysis": "Checking and timing",
    "porting": "Comparing and porting",
    "plots": "Plots",
    "views": "Views",
    "course": "Course",
    "errors": "Errors",
}


@dataclass(frozen=True)
class Entry:
    name: str
    subject: Any

    @property
    def chapter(self) -> str:
        return _CHAPTER_OF_PACKAGE[self.subject.__module__.split(".")[1]]

    @property
    def sections(self) -> dict[str, str]:
        """The docstring's `Args`, `Returns` and `Example`, and what comes before them under ""."""
        head, *rest = re.split(r"^(Args|Returns|Example):\n", inspect.getdoc(self.subject) or "", flags=re.M)
        return {"": head.strip()} | {
            title: textwrap.dedent(text).strip() for title, text in zip(rest[::2], rest[1::2], strict=True)
        }

    @property
    def arguments(self) -> dict[tuple[str, ...], str]:
        items = re.findall(r"^(\S.*?): (.*(?:\n .*)*)", self.sections.get("Args", ""), re.M)
        return {tuple(names.split(", ")): " ".join(text.split()) for names, text in items}

    @property
    def signature(self) -> inspect.Signature | None:
        if inspect.isclass(self.subject) and issubclass(self.subject, Exception):
            return None
        function = self.subject.__init__ if inspect.isclass(self.subject) else self.subject
        parameters = inspect.signature(function).parameters.values()
        return inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"])


def public_entries() -> list[Entry]:
    modules = {"": isalab, "plots.": isalab.plots, "views.": isalab.views, "course.": isalab.course}
    return [
        Entry(prefix + name, getattr(module, name))
        for prefix, module in modules.items()
        for name in sorted(module.__all__)
    ]


def method_entries() -> list[Entry]:
    """The methods that have an example, of the objects that the public functions return."""
    found: dict[Any, Entry] = {}
    for entry in public_entries():
        returned = inspect.get_annotations(entry.subject).get("return")
        if isinstance(returned, str):
            returned = entry.subject.__globals__.get(returned)
        if inspect.isclass(returned) and returned.__module__.startswith("isalab."):
            for name, method in inspect.getmembers(returned, inspect.isfunction):
                if not name.startswith("_") and ">>>" in (inspect.getdoc(method) or ""):
                    found.setdefault(method, Entry(f"{entry.name}(...).{name}", method))
    return list(found.values())


def _link(heading: str) -> str:
    anchor = re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
    return f"[{heading}](#{anchor})"


def _paragraphs(entry: Entry, methods: list[Entry], level: int = 3) -> Iterator[str]:
    sections = entry.sections
    yield f"{'#' * level} `{entry.name}`"
    if entry.signature is not None:
        yield "`" + f"{entry.name}{entry.signature}".replace("'", '"') + "`"
    yield sections[""]
    if entry.arguments:
        yield "\n".join(f"- `{'`, `'.join(names)}`: {text}" for names, text in entry.arguments.items())
    if "Returns" in sections:
        yield f"**Returns:** {sections['Returns']}"
    if "Example" in sections:
        yield f"```pycon\n{sections['Example']}\n```"
    for method in methods:
        if method.name.startswith(f"{entry.name}(...)."):
            yield from _paragraphs(method, [], level + 1)


def page() -> str:
    entries, methods = public_entries(), method_entries()
    chapters = {title: [e for e in entries if e.chapter == title] for title in _CHAPTER_OF_PACKAGE.values()}
    contents = [
        f"| {_link(title)} | {', '.join(_link(f'`{entry.name}`') for entry in members)} |"
        for title, members in chapters.items()
    ]
    parts = [_INTRODUCTION, "\n".join(["| Subject | Names |", "|---|---|", *contents])]
    for title, members in chapters.items():
        parts += [f"## {title}", *(text for entry in members for text in _paragraphs(entry, methods))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
