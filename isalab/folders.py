"""Finds the bundled folders: inside the package when installed, else beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
WIDGETS = _ROOT / "widgets"
NOTEBOOKS = _ROOT / "notebooks"
