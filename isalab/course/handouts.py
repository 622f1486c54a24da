"""Exports the tour and the lessons as pages. Jupyter's libraries load only when that is asked for."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from isalab.errors import IsalabError
from isalab.folders import NOTEBOOKS
from isalab.sources.paths import PathLike, as_path
from isalab.sources.text import open_source

Notebook = Any  # nbformat's NotebookNode, whose attributes are untyped.

_SECONDS_PER_CELL = 300


def export_handouts(folder: PathLike, solutions: bool = False, notebooks: PathLike | None = None) -> Path:
    """Writes a page for each notebook, and returns the path of their index. No page needs another file.

    `notebooks` is a folder of your own copies. One whose code you changed is not run: its page has the
    outputs that you saved in it.
    """
    from tqdm.auto import tqdm

    from isalab.course import pages

    destination = as_path(folder)
    found = read_notebooks(NOTEBOOKS if notebooks is None else as_path(notebooks))
    bundled = [_code(notebook) for notebook in read_notebooks(NOTEBOOKS).values()]
    ours = [path for path, notebook in found.items() if _code(notebook) in bundled]
    for path, notebook in found.items():
        if path not in ours and _code(notebook) and not _was_run(notebook):
            raise IsalabError(
                f"{path} has code of your own and no outputs. isalab does not run your code: "
                "choose Run All Cells, save, and export again."
            )
    try:
        destination.mkdir(parents=True, exist_ok=True)
        for name in (pages.INDEX, *map(pages.page_name, found)):
            page = destination / name
            if page.exists() and pages.SIGNATURE.encode() not in page.read_bytes():
                raise IsalabError(f"{page} is not a handout, and would be replaced. Choose another folder.")
        for path in tqdm(ours, desc="Running", unit="notebook", leave=False, disable=None):
            run_notebook(found[path])
        for name, text in pages.site(found, solutions).items():
            (destination / name).write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise IsalabError(f"{destination}: cannot write the handouts there: {error.strerror}.") from error
    return destination / pages.INDEX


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


def _code(notebook: Notebook) -> list[str]:
    return [
        cell.source.strip() for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()
    ]


def _was_run(notebook: Notebook) -> bool:
    return any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
