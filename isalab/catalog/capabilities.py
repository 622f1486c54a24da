"""Tensile's assembler capabilities."""

from functools import cache
from typing import Any

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.frames import Row, build_frame
from isalab.sources.tensile_capabilities import RocmLike, capabilities_frame, rocm_version


def capabilities(rocm: RocmLike = None) -> pd.DataFrame:
    """Tensile's assembler capabilities, exactly as Tensile has them.

    A capability says what assembled, not what the hardware has. `capability_notes` says which columns
    mislead.

    Args:
        rocm: A ROCm version such as `"6.3"`. The default is the newest.

    Returns:
        A row per target, and a column per capability.

    Example:
        >>> isalab.capabilities().loc[["gfx942", "gfx1100"], ["HasMFMA", "HasWMMA"]]
                 HasMFMA  HasWMMA
        target
        gfx942      True    False
        gfx1100    False     True
    """
    return capabilities_frame(list(capability_rows(rocm).values()))


def capability_notes() -> pd.DataFrame:
    """What each of Tensile's capabilities means.

    Returns:
        A row per capability, with its `meaning` and the `probe` that Tensile assembles to find it.
        `caveat` is set where the name misleads.

    Example:
        >>> isalab.capability_notes().loc["v_fmac_f16", "caveat"]
        'The probe is v_fma_f16 with an operand missing, so it fails even where v_fmac_f16 exists.'
    """
    columns = dict.fromkeys(("capability", "group", "meaning", "probe", "caveat"), "string")
    return build_frame(notes().values(), columns, index="capability")


@cache
def notes() -> dict[str, Row]:
    return {row["capability"]: row for row in load_rows("capability_notes")}


def capability_rows(rocm: RocmLike) -> dict[str, Row]:
    version = rocm_version(rocm)
    rows = {row["target"]: dict(row) for row in _oldest()}
    for change in _changes():
        if version >= rocm_version(change["since_rocm"]):
            rows[change["target"]][change["capability"]] = _value(change["value"])
    return rows


def rocm_steps() -> list[str]:
    """The ROCm versions at which the table changes."""
    return list(dict.fromkeys(change["since_rocm"] for change in _changes()))


@cache
def _oldest() -> list[Row]:
    return [{name: _value(cell) for name, cell in row.items()} for row in load_rows("capabilities")]


@cache
def _changes() -> list[Row]:
    return load_rows("capability_changes")


def _value(cell: str | None) -> Any:
    return int(cell) if cell and cell.isdigit() else {"true": True, "false": False}.get(cell or "", cell)
