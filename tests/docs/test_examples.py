"""Runs the fenced blocks of the README and the manual: each page in order, in an empty folder.

docs/development.md says how each kind of block is run. Any other block needs a row in NOT_RUN.
"""

import doctest
import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from isalab import cli
from tools.amd_xml.whole_target import whole_target
from tools.sample_inputs import zipped

ROOT = Path(__file__).resolve().parents[2]
# test_reference.py and test_extending.py run the examples of these.
ELSEWHERE = {ROOT / "docs/reference.md", ROOT / "docs/extending.md"}
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - ELSEWHERE)]
SLOW = {"amd_xml", "arithmetic"}
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
# Stand-ins for the files that a page tells its reader to download.
DOWNLOADS = {"amd_isa.zip": lambda: zipped({"amdgpu_isa_rdna4.xml": whole_target("gfx1201", "1.1.1")})}

# How a command or a block starts, and why it is not run here.
NOT_RUN = {
    "pip install": "installs; test_installs.py and .ci/run do it",
    "uv ": "installs",
    "ssh ": "needs a second machine",
    "mkdocs ": "serves the site, which .ci/run builds",
    "isalab lab": "starts a server; views/test_in_jupyterlab.py does it",
    "isalab app": "starts a server; test_app.py does it",
    "isalab handouts": "runs every lesson; tests/course does it",
    "python3 -m venv /opt/class": "sets up a class's server, as root",
    "/opt/class/bin/pip": "the same",
    "npm install": "the same",
    "adduser ": "the same",
    "c.JupyterHub": "configures that server",
    "from dask.distributed": "needs a cluster; kernels/test_folders.py starts one",
    "workgroups = ": "the formulas of the GEMM model",
}

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    text: str
    saved_as: str | None


def blocks_of(markdown):
    for found in _FENCE.finditer(markdown):
        indent, language, text = found.groups()
        before = markdown[: found.start()]
        name = re.search(r"Save this as `([^`]+)`", before.rstrip().rpartition("\n\n")[2])
        text = re.sub(f"(?m)^{indent}", "", text)
        yield Block(before.count("\n") + 1, language, text, name and name[1])


def is_excused(text):
    return text.startswith(tuple(NOT_RUN))


class Reader:
    """Does what someone who follows a page would do, and notes what comes out otherwise than shown."""

    def __init__(self, name):
        self.name, self.names, self.status, self.faults = name, {}, 0, []

    def follow(self, markdown):
        blocks = list(blocks_of(markdown))
        if len(re.findall(r"(?m)^[ >]*(?:```|~~~)", markdown)) != 2 * len(blocks):
            self.faults.append(f"{self.name}: a fence is left open, or is not a plain ```language")
        for name, make in DOWNLOADS.items():
            if name in markdown:
                Path(name).write_bytes(make())
        for number, block in enumerate(blocks):
            if block.saved_as and any(block.saved_as in later.text for later in blocks[number + 1 :]):
                Path(block.saved_as).write_text(block.text, encoding="utf-8")
            elif block.language in ("sh", "console"):
                self._commands(block)
            elif not is_excused(block.text):
                self._code(block)
        return self.faults

    def _fault(self, block, message):
        self.faults.append(f"{self.name}, the block at line {block.line}: {message}")

    def _code(self, block):
        if block.text.startswith(">>>"):
            self._doctest(block)
        elif block.text.startswith("%%"):
            _run_cell_magic(block.text)
        elif block.language == "python":
            exec(compile("\n" * block.line + block.text, self.name, "exec"), self.names)
        else:
            self._fault(block, "nothing runs it, and NOT_RUN does not list it")

    def _doctest(self, block):
        text = re.sub(r"(?m)^\n", "<BLANKLINE>\n", block.text)
        examples = doctest.DocTestParser().get_doctest(text, self.names, self.name, self.name, block.line)
        doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(
            examples, out=self.faults.append, clear_globs=False
        )
        self.names = examples.globs

    def _commands(self, block):
        if block.language == "console":
            commands = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text)
            if not block.text.startswith("$ "):
                self._fault(block, "it does not start with a prompt")
        else:
            commands = [(line, "...") for line in block.text.splitlines() if line]
        for number, (command, shown) in enumerate(commands, 1):
            if is_excused(command):
                continue
            if command == "echo $?":
                printed = f"{self.status}\n"
            elif command.startswith("isalab "):
                self.status, printed = _run_isalab(command)
                if self.status and [name for name, _ in commands[number : number + 1]] != ["echo $?"]:
                    self._fault(block, f"`{command}` exits with {self.status}")
            else:
                self._fault(block, f"nothing runs `{command}`, and NOT_RUN does not list it")
                continue
            if not doctest.OutputChecker().check_output(shown, printed, FLAGS):
                self._fault(block, f"`{command}` prints\n{printed}")


def _run_isalab(command):
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        status = cli.main(shlex.split(command, comments=True)[1:])
    return status, printed.getvalue()


def _run_cell_magic(cell):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell(ipython_dir=".")
    try:
        shell.run_line_magic("load_ext", "isalab")
        first, _, body = cell.partition("\n")
        name, _, arguments = first.removeprefix("%%").partition(" ")
        assert not shell.run_cell_magic(name, arguments, body).error
    finally:
        shell.restore_sys_module_state()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")  # pandas and the command fit their tables to the terminal.


def _case(page):
    name = page.relative_to(ROOT).as_posix()
    return pytest.param(name, marks=[pytest.mark.slow] * (page.stem in SLOW))


# A reader would see a warning that the page does not show. The guide to running provokes one race.
@pytest.mark.filterwarnings("error::isalab.IsalabWarning", "ignore:.*no barrier between them")
@pytest.mark.parametrize("name", [_case(page) for page in PAGES])
def test_the_examples_give_what_the_page_shows(name):
    faults = Reader(name).follow((ROOT / name).read_text(encoding="utf-8"))
    assert not faults, "\n".join(faults)


def test_each_excuse_is_still_needed():
    texts = "".join(block.text for page in PAGES for block in blocks_of(page.read_text(encoding="utf-8")))
    assert [start for start in NOT_RUN if f"\n{start}" not in f"\n{texts}"] == []


@pytest.mark.parametrize(
    ("markdown", "fault"),
    [
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("1. A step\n\n    ```pycon\n    >>> 1 + 1\n    3\n    ```", "Expected"),
        ("```console\n$ isalab enum Gfx12CachePolicy 27\nscope_cu\n```", "prints"),
        ("```sh\nisalab enum NoSuchEnum\n```", "exits with 1"),
        ("```console\n$ isalab enum NoSuchEnum\n...\n$ echo $?\n0\n```", "`echo $?` prints"),
        ("```console\nisalab peak MI300X\n```", "prompt"),
        ("```sh\nmake\n```", "nothing runs `make`"),
        ("```text\nSome output\n```", "nothing runs it"),
        ("Save this as `unused.s`:\n\n```asm\ns_endpgm\n```", "nothing runs it"),
        ("~~~python\nprint()\n~~~", "fence"),
    ],
)
def test_a_wrong_or_unrun_example_is_noticed(markdown, fault):
    assert fault in "".join(Reader("page").follow(markdown))
