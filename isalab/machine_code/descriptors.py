"""A kernel descriptor: what the hardware is told at launch, by the names of `.amdhsa_` directives."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from isalab.catalog.bundled import load_rows
from isalab.machine_code.bitfields import Field


class Entry(NamedTuple):
    field: Field | None  # Some directives only add to another's value.
    default: int
    user_sgprs: int  # For each unit of its value.


@cache
def entries(family: str) -> dict[str, Entry]:
    numbers = dict.fromkeys(("bit_offset", "bits", "default", "user_sgprs"), "Int64")
    return {
        row["name"]: Entry(
            row["bits"] and Field(row["name"], row["bit_offset"], row["bits"]),
            row["default"],
            row["user_sgprs"],
        )
        for row in load_rows("isa/descriptor", numbers | {"families": "object"})
        if family in (row["families"] or (family,))
    }


def granules(family: str, is_wave32: bool) -> dict[str, int]:
    """These values are stored as a count of blocks, less one."""
    vgprs = 16 if family == "gfx1250" else 8 if is_wave32 or "accum_offset" in entries(family) else 4
    return {"next_free_vgpr": vgprs, "next_free_sgpr": 8, "accum_offset": 4}


@lru_cache(maxsize=1024)
def read_descriptor(bits: int, family: str) -> Mapping[str, int]:
    """Registers are as allocated, so rounded up to a block. The SGPRs include the reserved ones."""
    values = {name: entry.field.of(bits) for name, entry in entries(family).items() if entry.field}
    sizes = granules(family, bool(values.get("wavefront_size32")))
    return {name: (value + 1) * sizes[name] if name in sizes else value for name, value in values.items()}
