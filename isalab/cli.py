"""The `isalab` command."""

import argparse
import os
import shutil
import sys
import warnings
from pathlib import Path
from typing import NoReturn

from isalab import IsalabError, __version__
from isalab.cli_output import render
from isalab.cli_queries import add_queries
from isalab.folders import NOTEBOOKS

DEFAULT_FOLDER = "isalab-notebooks"
TOUR = "tour.ipynb"


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    flags: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        folder, flags = split_lab_arguments(arguments[1:])
        arguments = ["lab", *folder]
    options = _parser().parse_args(arguments)
    if hasattr(options, "answer"):
        return _query(options)
    try:
        destination = Path(options.folder).expanduser().resolve()
        copied, kept = copy_notebooks(destination)
    except OSError as error:
        print(f"isalab: cannot copy the notebooks to {options.folder}: {error.strerror}.", file=sys.stderr)
        return 1
    for verb, names in (("Copied", copied), ("Kept your", kept)):
        if names:
            print(f"{verb} {', '.join(names)} in {destination}", flush=True)
    if options.command == "lab":
        from jupyterlab.labapp import LabApp  # Slow to import, and only needed here.

        LabApp.launch_instance(lab_arguments(destination, flags))  # type: ignore[no-untyped-call]
    return 0


def _query(options: argparse.Namespace) -> int:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
        try:
            answer = options.answer(options)
        except (IsalabError, UnicodeDecodeError) as error:
            _complain(error)
            return 1
    try:
        print(render(answer, options.style), flush=True)
    except BrokenPipeError:  # As with `| head`. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(answer.status)


def _complain(message: object) -> None:
    print("isalab:", *str(message).split(), file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See --help.\n")


def copy_notebooks(destination: Path) -> tuple[list[str], list[str]]:
    """Returns the names that were copied, and those that were there already."""
    destination.mkdir(parents=True, exist_ok=True)
    copied, kept = [], []
    for notebook in sorted(NOTEBOOKS.glob("*.ipynb")):
        try:
            with notebook.open("rb") as original, (destination / notebook.name).open("xb") as copy:
                shutil.copyfileobj(original, copy)
            copied.append(notebook.name)
        except FileExistsError:
            kept.append(notebook.name)
    return copied, kept


def split_lab_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Tells our folder from Jupyter's flags: in `--port 8899`, 8899 is no folder."""
    from jupyterlab.labapp import LabApp

    switches = {f"--{name}" for name in LabApp.flags} | {"-y"}
    folders: list[str] = []
    flags: list[str] = []
    awaits_value = False
    for argument in arguments:
        is_flag = argument.startswith("-")
        (flags if is_flag or awaits_value else folders).append(argument)
        awaits_value = is_flag and "=" not in argument and argument not in switches
    return folders, flags


def lab_arguments(folder: Path, flags: list[str]) -> list[str]:
    """Jupyter's token and address stay as they are, and a flag of the user's wins over ours."""
    ours = {
        f"--ServerApp.root_dir={folder}": ("root_dir", "notebook-dir", "notebook_dir"),
        f"--LabApp.default_url=/lab/tree/{TOUR}": ("default_url",),
    }
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        ours["--allow-root"] = ("allow-root", "allow_root")
    given = {flag.split("=")[0].split(".")[-1].lstrip("-") for flag in flags if flag.startswith("-")}
    return [flag for flag, names in ours.items() if given.isdisjoint(names)] + flags


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="isalab", description="A Jupyter lab for GPU instruction sets.")
    parser.add_argument("--version", action="version", version=f"isalab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="copy the notebooks to a folder and open the tour in JupyterLab",
        epilog="Further flags, such as --port=8899, go to JupyterLab. No file is overwritten.",
    )
    lab.add_argument("folder", nargs="?", default=DEFAULT_FOLDER, metavar="DIR", help="default: %(default)s")
    notebooks = commands.add_parser("notebooks", help="only copy the notebooks; no file is overwritten")
    notebooks.add_argument("folder", metavar="DIR")
    add_queries(commands)
    return parser
