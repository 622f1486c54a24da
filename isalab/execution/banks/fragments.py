"""The elements of a tile that each lane gives to one matrix instruction."""

import numpy as np
import pandas as pd

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.matrix.mma import layout
from isalab.matrix.placement import REGISTERS
from isalab.numerics.arrays import Array


def fragment_shape(instruction: str, target: TargetLike, operand: str) -> tuple[int, int]:
    """The rows and columns that one instruction takes from a tile."""
    return shape_of(stored_places(layout(instruction, target, operand), operand))


def shape_of(places: pd.DataFrame) -> tuple[int, int]:
    return int(places["row"].max()) + 1, int(places["col"].max()) + 1


def stored_places(places: pd.DataFrame, operand: str) -> pd.DataFrame:
    """In each lane's order, with blocks side by side, and for a sparse A only the values that are kept."""
    name = places.attrs["instruction"]
    if "address_lane" in places:
        raise IsalabError(f"{name} only moves a tile. Give the matrix instruction that uses it.")
    if places.attrs["storage"] != REGISTERS or places.attrs["wave"] > 64:
        raise IsalabError(f"{name} reads its tiles itself, in a swizzle that its descriptor names.")
    across = "col" if operand == "B" else "row"
    places[across] += places["block"] * (places[across].max() + 1)
    group = len(places) // len(places.drop_duplicates(["lane", "register", "bit_offset"]))
    if kept := group // 2:
        bits = places.attrs["slot_bits"] // kept
        places = places[places["col"] % group < kept]
        places = places.assign(col=places["col"] // group * kept + places["col"] % group, bits=bits)
    return places.sort_values(["lane", "register", "bit_offset", "col"])


def run_length(line: Array, along: Array) -> int:
    """How many elements in a row every lane holds of one line, from a multiple of that many on."""
    run = 1
    while along.shape[1] % (longer := run * 2) == 0:
        lines, places = line.reshape(-1, longer), along.reshape(-1, longer)
        starts = places[:, :1] // longer * longer
        if (lines != lines[:, :1]).any() or (places != starts + np.arange(longer)).any():
            break
        run = longer
    return run
