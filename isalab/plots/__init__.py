"""matplotlib figures: frames in, Figure out. pyplot's state is left alone."""

from isalab.plots.capability_grid import capabilities
from isalab.plots.throughput import peaks

__all__ = ["capabilities", "peaks"]
