"""The commands that hand out the tour and the course."""

import os
import shutil
from argparse import Namespace
from pathlib import Path
from typing import Any

import isalab
from isalab.errors import IsalabError
from isalab.folders import NOTEBOOKS
from isalab.sources.paths import as_path

DEFAULT_FOLDER = "isalab-notebooks"
TOUR = "tour.ipynb"


def add_notebook_commands(commands: Any) -> None:
    lab = commands.add_parser(
        "lab",
        help="copy the notebooks to a folder and open the tour in JupyterLab",
        epilog="Further flags, such as --port=8899, go to JupyterLab. No file is overwritten.",
    )
    lab.add_argument("folder", nargs="?", default=DEFAULT_FOLDER, metavar="DIR", help="default: %(default)s")
    lab.set_defaults(run=_lab)
    notebooks = commands.add_parser("notebooks", help="only copy the notebooks; no file is overwritten")
    notebooks.add_argument("folder", metavar="DIR")
    notebooks.set_defaults(run=_notebooks)
    handouts = commands.add_parser("handouts", help="export the tour and the lessons as static HTML")
    handouts.add_argument("folder", metavar="DIR")
    handouts.add_argument("--solutions", action="store_true", help="put a solution under each exercise")
    handouts.add_argument("--notebooks", metavar="FOLDER", help="export your own copies instead")
    handouts.set_defaults(run=_handouts)


def _handouts(options: Namespace) -> int:
    index = isalab.course.export_handouts(options.folder, options.solutions, options.notebooks)
    print(f"Wrote the handouts. Open {index}")
    return 0


def _notebooks(options: Namespace) -> int:
    _copy_notebooks(options.folder)
    return 0


def _lab(options: Namespace) -> int:
    from jupyterlab.labapp import LabApp  # Slow to import, and only needed here.

    LabApp.launch_instance(lab_arguments(_copy_notebooks(options.folder), options.flags))
    return 0


def _copy_notebooks(folder: str) -> Path:
    copied, kept = [], []
    try:
        destination = as_path(folder or ".").resolve()
        destination.mkdir(parents=True, exist_ok=True)
        for notebook in sorted(
            NOTEBOOKS.glob("*.ipynb"), key=lambda path: (len(path.stem.split("_")[0]), path)
        ):
            try:
                with notebook.open("rb") as original, (destination / notebook.name).open("xb") as copy:
                    shutil.copyfileobj(original, copy)
                copied.append(notebook.name)
            except FileExistsError:
                kept.append(notebook.name)
    except OSError as error:
        raise IsalabError(f"cannot copy the notebooks to {folder}: {error.strerror}.") from None
    for verb, names in (("Copied", copied), ("Kept your", kept)):
        if names:
            print(f"{verb} {', '.join(names)} in {destination}", flush=True)
    return destination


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
