"""The error of a matrix product as K grows."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isalab.plots.canvas import require_frame
from isalab.plots.geometry.accumulation import error_growth
from isalab.plots.line_charts import draw

_NEEDED = ("target", "dtype", "accumulator", "promote_every", "k", "error", "assumed")


def accumulation_error(frame: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draws how the error of a matrix product grows with K.

    Args:
        frame: Rows of `isalab.accumulation_error`.
        ax: The matplotlib axes to draw on. The default is a new figure.

    Returns:
        A matplotlib figure with a line for each target. It is dashed where the sum moves to FP32.

    Example:
        >>> errors = isalab.accumulation_error(["gfx942", "sm_90"], "fp8")
        >>> isalab.plots.accumulation_error(errors).savefig("errors.png")
    """
    require_frame(frame, _NEEDED, "isalab.accumulation_error()")
    return draw(error_growth(frame), ax)
