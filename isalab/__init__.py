"""isalab: a Jupyter lab for GPU instruction sets.

Each name loads its module on first use, so that a table needs neither the decoder nor matplotlib.
"""

import sys
from typing import Any

import lazy_loader

from isalab.collector import collector_paused

__version__ = "0.2.0"

_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = collector_paused()(_load)  # Importing pandas makes many objects, and next to no garbage.
__all__ = [name for name in _names if name not in ("course", "plots", "views")]


def load_ipython_extension(shell: Any) -> None:
    """Adds the `%%isa` cell magic. Importing isalab in a notebook does this too."""

    def isa(line: str, cell: str) -> object:
        """%%isa TARGET [--wave 64] [--steps N] [--show TYPE]: runs the cell's assembly in the playground."""
        from isalab.views import magic

        return magic.isa(line, cell)

    shell.register_magic_function(isa, "cell")


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
