"""IREE's MMA intrinsics."""

import re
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
    """IREE's native, virtual and scaled MMA intrinsics: all of them, or those of one target.

    The `value_` columns are the four hex digits of `value`, read by IREE's own numbering.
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


def underlying(intrinsic: Row) -> tuple[int, Row]:
    """How many AMD instructions IREEGPUAttrs.cpp builds an intrinsic from, and the columns of one."""
    needed = {column: intrinsic[column] for column in ("m", "n", "k", "blocks", "a_type", "b_type", "c_type")}
    count, sparse = 1, False
    if repeats := re.match(r"VDMFMA_\w+x(\d+)_", intrinsic["name"]):  # Sparse MFMAs of twice the rows.
        count, sparse = int(repeats[1]), True
        needed["m"] *= 2
    elif intrinsic["kind"] == "virtual" and intrinsic["a_type"] == "f16":
        count = 2  # The fp8 ones are one MFMA with its K reordered.
    return count, needed | {"k": intrinsic["k"] // count, "sparse": sparse}


def ptx_mnemonic(intrinsic: Row) -> str:
    """The instruction of an NVIDIA intrinsic, for a row-major A and a column-major B."""
    shape = f"m{intrinsic['m']}n{intrinsic['n']}k{intrinsic['k']}"
    a, b, c = (re.sub("^f8|fn$", "", intrinsic[f"{operand}_type"].lower()) for operand in "abc")
    if intrinsic["name"].startswith("NV_WMMA"):
        return f"wmma.mma.sync.aligned.row.col.{shape}.{c}.{c}"
    return f"mma.sync.aligned.{shape}.row.col.{c}.{a}.{b}.{c}"
