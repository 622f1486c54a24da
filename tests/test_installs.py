"""The main job, from installed copies and outside the checkout."""

import subprocess
import sys

CHECK = """
import sys, isalab
assert isalab.__file__.startswith(sys.prefix), isalab.__file__
assert len(isalab.read_enums("a.td")) == 1
"""


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def install(environment, requirement):
    """The package's files, by name."""
    run(environment / "bin/pip", "uninstall", "--yes", "isalab", cwd=environment)
    run(environment / "bin/pip", "install", "--no-compile", requirement, cwd=environment)
    (package,) = environment.glob("lib/*/site-packages/isalab")
    return {path.relative_to(package): path.read_bytes() for path in package.rglob("*") if path.is_file()}


def test_a_wheel_and_git_install_the_same_files_and_all_notebooks_run(package_index, root, tmp_path, write):
    # Git has only what is committed, so the wheel is built from that too.
    clone, environment = tmp_path / "clone", tmp_path / "environment"
    run("git", "clone", "--quiet", root, clone, cwd=tmp_path)
    run(sys.executable, "-m", "build", "--outdir", tmp_path, clone, cwd=tmp_path)
    run(sys.executable, "-m", "venv", environment, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert install(environment, f"git+{clone.as_uri()}") == install(environment, wheel)

    write("a.td", 'def E : I32Enum<"E", "", [I32EnumCase<"a", 1>]>;')
    run(environment / "bin/python", "-c", CHECK, cwd=tmp_path)
    run(environment / "bin/isalab", "notebooks", "work", cwd=tmp_path)
    run(environment / "bin/isalab", "handouts", "pages", "--notebooks", "work", cwd=tmp_path)  # It runs them.
    pages = {path.stem: path.read_text(encoding="utf-8") for path in (tmp_path / "pages").glob("*.html")}
    assert pages.keys() == {"index", *(path.stem for path in (root / "notebooks").glob("*.ipynb"))}
    for expected in ("2614.9 TFLOPS", "of the trip waits for the load", "From FNUZ to OCP", "image/png"):
        assert expected in pages["tour"]
