"""matplotlib figures: frames in, Figure out. pyplot's state is left alone."""

from isalab.plots.bit_diagram import bit_fields
from isalab.plots.capability_grid import capabilities
from isalab.plots.throughput import peaks

__all__ = ["bit_fields", "capabilities", "peaks"]
