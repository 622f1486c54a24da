import ast
import doctest
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import isalab
from isalab.folders import NOTEBOOKS

LAYERS = [
    "sources",
    "catalog",
    "numerics",
    "machine_code",
    "matrix",
    "throughput",
    "porting",
    "plots",
    "views",
    "course",
    "cli",
]


def test_a_layer_imports_only_from_those_above_it(root):
    def depth(name):
        return LAYERS.index(name) if name in LAYERS else -1

    upward = []
    for path in (root / "isalab").rglob("*.py"):
        layer = path.relative_to(root / "isalab").parts[0].removesuffix(".py")
        if layer in ("__init__", "__main__"):
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [alias.name for alias in node.names]
                )
                # The package itself holds every layer down to porting.
                used = [
                    [*module.split("."), "porting"][1]
                    for module in modules
                    if module.split(".")[0] == "isalab"
                ]
                upward += [(path.name, name) for name in used if depth(name) > depth(layer)]
    assert upward == []


def test_tables_load_no_plotting_or_widget_library():
    script = (
        "import isalab, sys; isalab.peaks(); print({'matplotlib', 'ipywidgets', 'lark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_is_committed_clean_and_runs_with_static_outputs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    views = [data for data in outputs if "application/vnd.jupyter.widget-view+json" in data]
    assert views
    assert all('role="alert"' not in data["text/html"] for data in views)


def test_the_examples_in_the_docs_run(root):
    for path in [root / "README.md", *(root / "docs").glob("*.md")]:
        text = path.read_text().replace("\n```", "\n\n```")
        examples = doctest.DocTestParser().get_doctest(text, {"isalab": isalab}, path.name, str(path), 0)
        flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
        assert doctest.DocTestRunner(optionflags=flags).run(examples).failed == 0


def test_every_public_name_is_documented(root):
    docs = "".join(path.read_text() for path in (root / "docs").glob("*.md"))
    names = [*isalab.__all__, *isalab.views.__all__, *(f"plots.{name}" for name in isalab.plots.__all__)]
    assert [name for name in names if f"`{name}" not in docs] == []
