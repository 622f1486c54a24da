"""Exports the tour and the lessons as pages. Jupyter's libraries load only when that is asked for."""

import hashlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from isalab.errors import IsalabError, IsalabWarning
from isalab.folders import NOTEBOOKS
from isalab.sources.paths import PathLike, as_path
from isalab.sources.text import open_source
from isalab.words import counted

Notebook = Any  # nbformat's NotebookNode, whose attributes are untyped.

_SECONDS_PER_CELL = 300
# Teachers keep the copies that an earlier release gave them. When a bundled notebook's code changes, its old
# `_code_digest` goes here, so that those copies still count as isalab's own and are run.
_EARLIER_CODE = {"tour of 0.1.0": "e4d3a49e68fa5855ddfe817cbb1e0839a5c44bacb02e2189e2342c4850fd148d"}


def export_handouts(folder: PathLike, solutions: bool = False, notebooks: PathLike | None = None) -> Path:
    """Writes the tour and each lesson as an HTML page that prints well and needs no other file.

    It runs the bundled notebooks, which takes a minute or two. It never runs code of your own: a notebook
    whose code you changed keeps the outputs that you saved in it.

    Args:
        folder: Where the pages go. Those of an earlier export there are replaced or removed.
        solutions: Whether each exercise has its solution under it. If not, your own answers and their
            feedback are left out too.
        notebooks: A folder of your own notebooks, to export in place of the bundled ones.

    Returns:
        The path of `index.html`, which links to the pages.

    Example:
        >>> import nbformat, os
        >>> os.mkdir("mine")
        >>> title = nbformat.v4.new_markdown_cell("# Welcome")
        >>> nbformat.write(nbformat.v4.new_notebook(cells=[title]), "mine/0_welcome.ipynb")
        >>> index = isalab.course.export_handouts("handouts", notebooks="mine")
        >>> sorted(page.name for page in index.parent.iterdir())
        ['0_welcome.html', 'index.html']
    """
    from tqdm.auto import tqdm

    from isalab.course import pages

    destination, lessons = as_path(folder), read_notebooks(NOTEBOOKS).values()
    found = read_notebooks(NOTEBOOKS if notebooks is None else as_path(notebooks))
    if not solutions:
        found = {path: _for_the_class(path, notebook, lessons) for path, notebook in found.items()}
    bundled = {*map(_code_digest, lessons), *_EARLIER_CODE.values()}
    ours = [path for path, notebook in found.items() if _code_digest(notebook) in bundled]
    for path in found.keys() - ours:
        _require_outputs(path, found[path])
    try:
        destination.mkdir(parents=True, exist_ok=True)
        stale = _stale_pages(destination, {pages.INDEX, *map(pages.page_name, found)}, solutions)
        for path in tqdm(ours, desc="Running", unit="notebook", leave=False, disable=None):
            run_notebook(found[path])
        site = pages.site(found, solutions)
        for page in stale:
            page.unlink()
        for name, text in site.items():
            (destination / name).write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise IsalabError(f"{destination}: cannot write the handouts there: {error.strerror}.") from error
    return destination / pages.INDEX


def _for_the_class(path: Path, notebook: Notebook, lessons: Iterable[Notebook]) -> Notebook:
    from isalab.course.class_copy import KEEP_TAG, class_copy

    result, left_out = class_copy(notebook, lessons)
    if left_out:
        cells = f"{'cells' if left_out[1:] else 'cell'} {', '.join(map(str, left_out))}"
        advice = f"To keep a cell of your own code, give it the tag `{KEEP_TAG}`."
        warnings.warn(
            f"{path}: left out {cells}, which may hold an answer. {advice}", IsalabWarning, stacklevel=3
        )
    return result


def _require_outputs(path: Path, notebook: Notebook) -> None:
    from isalab.course.class_copy import is_answer_box

    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    unrun = [cell for cell in code if not (cell.outputs or cell.execution_count or is_answer_box(cell))]
    if unrun:
        first = unrun[0].source.strip().splitlines()[0][:60]
        raise IsalabError(
            f"{path} has code of your own and no outputs for {counted(len(unrun), 'cell')}, "
            f"from `{first}` on. isalab does not run your code: choose Run All Cells, save, and export again."
        )


def _stale_pages(folder: Path, names: set[str], solutions: bool) -> list[Path]:
    """The last export's pages that this one does not write. No file of the user's own is touched."""
    from isalab.course import pages

    heads = {}
    for page in folder.iterdir():
        if page.name in names or (page.suffix == ".html" and page.is_file()):
            with page.open("rb") as file:
                heads[page] = file.read(4096).decode(errors="replace")
    for page, head in heads.items():
        if page.name in names and pages.SIGNATURE not in head:
            raise IsalabError(f"{page} is not a handout, and would be replaced. Choose another folder.")
    earlier = pages.indexed_pages(folder / pages.INDEX)
    others = [page for page, head in heads.items() if page.name not in names and pages.SIGNATURE in head]
    for page in others:
        if not solutions and page.name not in earlier and f"{pages.KEY_EDITION}</title>" in heads[page]:
            raise IsalabError(f"{page} has solutions, and would lie among the class's pages. Move it away.")
    return [page for page in others if page.name in earlier]


def read_notebooks(folder: Path) -> Mapping[Path, Notebook]:
    """The tour, then the others by their numbers and names."""
    paths = [path for path in folder.glob("*.ipynb") if not path.name.startswith(".")]
    if not paths:
        raise IsalabError(f"{folder} is no folder with notebooks. `isalab notebooks DIR` makes one.")

    def order(path: Path) -> tuple[bool, float, str]:
        prefix = path.stem.partition("_")[0]
        return path.stem != "tour", float(prefix if prefix.isdecimal() else "inf"), path.name

    return {path: _read(path) for path in sorted(paths, key=order)}


def run_notebook(notebook: Notebook) -> None:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient

    # With no folders to search, the kernel is this Python, whatever else is installed as "python3".
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook, kernel, timeout=_SECONDS_PER_CELL, store_widget_state=False, coalesce_streams=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        if os.name == "posix":  # The kernel then opens no port, and so has no warning to print about it.
            kernel.transport, kernel.ip = "ipc", str(Path(scratch, "kernel"))
        client.execute(cwd=scratch, cleanup_kc=True)


def _read(path: Path) -> Notebook:
    import nbformat

    text = open_source(path).text
    try:
        notebook = nbformat.reads(text, as_version=4)
        nbformat.validate(notebook)
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise IsalabError(f"{path} is not a whole notebook: {str(error).splitlines()[0]}") from error
    return notebook


def _code_digest(notebook: Notebook) -> str:
    sources = [cell.source.strip() for cell in notebook.cells if cell.cell_type == "code"]
    return hashlib.sha256(json.dumps(list(filter(None, sources))).encode()).hexdigest()
