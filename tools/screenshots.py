"""Saves a picture of every view in the bundled notebooks, from real JupyterLab.

python -m tools.screenshots docs/images [--theme "JupyterLab Dark"] [--notebook tour.ipynb]
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from isalab import views
from isalab.folders import NOTEBOOKS
from tools.lab_driver import open_lab


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--theme", default="JupyterLab Light")
    parser.add_argument("--notebook", action="append", help="default: all")
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    options = parser.parse_args()
    for notebook in options.notebook or sorted(path.name for path in NOTEBOOKS.glob("*.ipynb")):
        with (
            tempfile.TemporaryDirectory() as scratch,
            open_lab(options.chromium, Path(scratch), notebook, 1600) as lab,
        ):
            if not lab.run_all():
                raise SystemExit(f"A cell of {notebook} raised")
            lab.command("application:toggle-left-area")
            lab.set_theme(options.theme)
            lab.page.wait_for_timeout(3000)  # Widgets draw after their cells have finished.
            for name in views.__all__:
                if lab.view(name).count():
                    file_name = re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()
                    lab.view(name).screenshot(path=options.folder / f"{file_name}.png")


if __name__ == "__main__":
    main()
