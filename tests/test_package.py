import ast
import subprocess
import sys

import isalab

LAYERS = [
    "sources",
    "catalog",
    "numerics",
    "machine_code",
    "matrix",
    "throughput",
    "kernels",
    "execution",
    "analysis",
    "porting",
    "course",
    "plots",
    "views",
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


def test_every_listed_name_loads_and_the_stub_agrees(root):
    listed = ast.literal_eval((root / "isalab/__init__.pyi").read_text().partition("__all__ = ")[2])
    assert sorted(listed) == sorted(isalab.__all__)
    assert [name for name in listed if getattr(isalab, name).__name__ != name] == []
