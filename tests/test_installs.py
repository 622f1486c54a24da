"""The main job, from installed copies and outside the checkout."""

import subprocess
import sys

import pytest

MAIN_JOB = """
import sys, isalab, nbclient, nbformat
assert isalab.__file__.startswith(sys.prefix), isalab.__file__
assert len(isalab.read_enums("a.td")) == 1
tour = nbclient.NotebookClient(nbformat.read("work/tour.ipynb", as_version=4), timeout=120).execute()
print(nbformat.writes(tour))
"""


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def environment(package_index, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_tour_runs_from_an_install(environment, root, tmp_path, write, origin):
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, root, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        requirement = f"git+{root.as_uri()}"
    run(environment / "pip", "uninstall", "--yes", "isalab", cwd=tmp_path)
    run(environment / "pip", "install", "--no-compile", requirement, cwd=tmp_path)
    run(environment / "isalab", "notebooks", "work", cwd=tmp_path)
    write("a.td", 'def E : I32Enum<"E", "", [I32EnumCase<"a", 1>]>;')
    executed = run(environment / "python", "-c", MAIN_JOB, cwd=tmp_path)
    for expected in ("FP8 changes from FNUZ to OCP", "th:TH_LOAD_HT", "1307.4 TFLOPS", "image/png"):
        assert expected in executed
