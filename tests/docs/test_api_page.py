import inspect
import re

import isalab

PUBLIC = {name: getattr(isalab, name) for name in isalab.__all__} | {
    f"plots.{name}": getattr(isalab.plots, name) for name in isalab.plots.__all__
}
FUNCTIONS = {name: found for name, found in PUBLIC.items() if inspect.isfunction(found)}


def call_text(name):
    parameters = inspect.signature(FUNCTIONS[name]).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return name + str(bare).replace("'", '"')


def test_the_page_has_every_public_name_with_its_signature(root):
    page = (root / "docs/api.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| `(.*?)` \|", page, re.MULTILINE)) == sorted(map(call_text, FUNCTIONS))
    assert [name for name in PUBLIC if f"`{name}" not in page] == []


def test_every_public_function_has_a_docstring():
    assert [name for name, function in FUNCTIONS.items() if not inspect.getdoc(function)] == []
