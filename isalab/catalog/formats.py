"""AMD's data formats and operand types."""

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.frames import build_frame
from isalab.sources.format_names import formats_frame


def formats() -> pd.DataFrame:
    """AMD's `FMT_` data formats, with their names taken apart.

    Returns:
        A row per format, with its `bits`, `kind`, `element`, `count` and `description`. A WMMA format also
        has `matrix_role`, `rows` and `cols`. Its `bits` and `count` are those of one lane in wave32.

    Example:
        >>> isalab.formats().loc["FMT_NUM_PK4_FP8", ["bits", "element", "count"]].to_dict()
        {'bits': 32, 'element': 'FP8', 'count': 4}
    """
    return formats_frame({row["name"]: row["bits"] for row in load_rows("formats", {"bits": "Int64"})})


def operand_types() -> pd.DataFrame:
    """AMD's `OPR_` operand types.

    Returns:
        A row per type, with its `kind`, what it `accepts`, and an `example` of an instruction that uses it.

    Example:
        >>> isalab.operand_types().loc["OPR_SRC", "accepts"]
        'The most general source: a VGPR, any scalar register, an inline constant or a 32-bit literal.'
    """
    columns = dict.fromkeys(("name", "kind", "accepts", "example"), "string")
    return build_frame(load_rows("operand_types"), columns, index="name")
