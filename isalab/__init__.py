"""isalab: a Jupyter lab for GPU instruction sets.

Each name loads its module on first use, so that a table needs neither the decoder nor matplotlib.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("course", "plots", "views")]
