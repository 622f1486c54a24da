"""AMD's data formats and operand types."""

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.frames import build_frame
from isalab.sources.format_names import formats_frame


def formats() -> pd.DataFrame:
    """The `FMT_` data formats, with their names taken apart."""
    return formats_frame({row["name"]: row["bits"] for row in load_rows("formats", {"bits": "Int64"})})


def operand_types() -> pd.DataFrame:
    """The `OPR_` operand types: what each accepts, and an instruction that uses it."""
    columns = dict.fromkeys(("name", "kind", "accepts", "example"), "string")
    return build_frame(load_rows("operand_types"), columns, index="name")
