"""IREE's MMA intrinsics."""

from functools import cache

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.catalog.lookup import TargetLike, find_target
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame

_COLUMNS = {
    "name": "string",
    "kind": "string",
    "value": "Int64",
    "m": "Int64",
    "n": "Int64",
    "k": "Int64",
    "blocks": "Int64",
    "a_type": "string",
    "b_type": "string",
    "c_type": "string",
    "targets": "object",
    "scale_block": "Int64",
    "value_vendor": "string",
    "value_architecture": "string",
    "value_type": "string",
    "value_index": "Int64",
}


def intrinsics(target: TargetLike | None = None) -> pd.DataFrame:
    """IREE's native, virtual and scaled MMA intrinsics.

    Args:
        target: Keeps only the intrinsics of this target. It is an error if the target has a matrix unit and
            IREE's description of it is not bundled.

    Returns:
        A row per intrinsic, with its `kind`, `value`, shape, types and `targets`. The `value_` columns read
        the four hex digits of `value` by IREE's own numbering.

    Example:
        >>> isalab.intrinsics("gfx942").loc["MFMA_F32_32x32x8_F16", ["m", "n", "k", "a_type"]].to_dict()
        {'m': 32, 'n': 32, 'k': 8, 'a_type': 'f16'}
    """
    rows = intrinsic_rows()
    if target is not None:
        found = find_target(target)
        rows = [row for row in rows if found.name in row["targets"]]
        if not rows and found.architecture.matrix_engine != "none":
            raise IsalabError(
                f"IREE's description of {found.name} is not bundled, so its intrinsics are unknown."
            )
    return build_frame(rows, _COLUMNS, index="name")


@cache
def intrinsic_rows() -> list[Row]:
    return load_rows("intrinsics", _COLUMNS)
