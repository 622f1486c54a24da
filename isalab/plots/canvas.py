"""What all plots share."""

import re
from collections.abc import Iterable
from io import BytesIO

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isalab.errors import IsalabError

INK = "#1f2933"
FAINT = "#d9dee4"


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = BytesIO()
        self.savefig(image, format="png", dpi=160)
        return image.getvalue(), {"width": round(80 * self.get_figwidth())}


def canvas(ax: Axes | None, width: float, height: float) -> tuple[Figure, Axes]:
    if ax is None:
        ax = NotebookFigure(figsize=(width, height), layout="constrained").add_subplot()
    return ax.figure.figure, ax


def require_frame(frame: object, columns: Iterable[str], maker: str) -> None:
    if not isinstance(frame, pd.DataFrame) or not set(columns) <= set(frame.columns):
        raise IsalabError(f"Expected a frame from {maker}.")
    if frame.empty:
        raise IsalabError("The frame is empty: there is nothing to plot.")


def literal(text: object) -> str:
    """Keeps matplotlib from reading a `$` as the start of a formula."""
    return str(text).replace("$", r"\$")


def legend_label(text: object) -> str:
    """matplotlib before 3.10 leaves out a label that starts with `_`, so a space of no width goes first."""
    return re.sub("^_", "\u200b_", literal(text))
