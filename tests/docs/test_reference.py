import doctest

import numpy as np
import pytest

import isalab
from tools import build_reference
from tools.amd_xml.whole_target import whole_target

AMDS_FILE = "amdgpu_isa_rdna4.xml"
ENTRIES = build_reference.public_entries() + build_reference.method_entries()
each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=[entry.name for entry in ENTRIES])


@each_entry
def test_a_docstring_names_each_argument(entry):
    documented = {name.lstrip("*") for names in entry.arguments for name in names}
    assert entry.sections[""]
    assert set(entry.signature.parameters if entry.signature else ()) <= documented


@pytest.mark.slow
@each_entry
def test_a_docstring_has_an_example_that_runs(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if AMDS_FILE in entry.sections["Example"]:  # It is too large for the example to write.
        (tmp_path / AMDS_FILE).write_bytes(whole_target("gfx1201", "1.1.1"))
    names = {"isalab": isalab, "np": np}
    example = doctest.DocTestParser().get_doctest(entry.sections["Example"], names, entry.name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example)
    assert result.attempted and not result.failed


def test_the_page_is_current():
    current = build_reference.PAGE.read_text(encoding="utf-8") == build_reference.page()
    assert current, "run python -m tools.build_reference"
