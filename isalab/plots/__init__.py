"""matplotlib figures: frames in, Figure out. pyplot's state is left alone."""

from isalab.plots.bit_diagram import bit_fields
from isalab.plots.capability_grid import capabilities
from isalab.plots.gemm import gemm_breakdown, gemm_sweep, roofline
from isalab.plots.layouts import layout
from isalab.plots.line_charts import generations, occupancy
from isalab.plots.number_line import number_line
from isalab.plots.number_ranges import number_ranges
from isalab.plots.quantization import quantization
from isalab.plots.throughput import peaks

__all__ = [
    "bit_fields",
    "capabilities",
    "gemm_breakdown",
    "gemm_sweep",
    "generations",
    "layout",
    "number_line",
    "number_ranges",
    "occupancy",
    "peaks",
    "quantization",
    "roofline",
]
