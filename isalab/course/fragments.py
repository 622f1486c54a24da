"""Marks code that loads or stores a fragment. The simulator finds the wrong places; this explains them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from isalab.course.answers import items, number, pair
from isalab.course.exercise import Marks, Wrong
from isalab.course.functions import call_text, read_result
from isalab.matrix.mma import Mma
from isalab.numerics.arrays import Array

_AXES = {"A": ("row", "K"), "B": ("K", "column"), "D": ("row", "column")}


def mark_load(
    mma: Mma, operand: str, load: object, arguments: Callable[[Array], tuple[Any, ...]] = lambda it: (it,)
) -> None:
    """Marks `load(*arguments(matrix), lane)`, which gives the values of one lane."""
    places = mma.layout(operand)
    lanes = places["lane"].nunique()

    def values(result: object) -> list[float]:
        found = [number(item) for item in items(result)]
        if len(found) != len(places) // lanes:
            raise Wrong(
                f"Its count of values is {len(found)}. Each of the {lanes} lanes holds an equal share of "
                f"{operand}: how many elements is that, and how many fit in the lane's registers?"
            )
        return found

    _mark(mma, operand, lambda matrix, lane: read_result(load, (*arguments(matrix), lane), values))


def mark_store(mma: Mma, place: object, lookalikes: dict[str, Mma] | None = None) -> None:
    """Marks `place(lane, register)`, which gives the row and column of an element of D."""
    registers = mma.layout("D")["register"].nunique()

    def element(matrix: Array, lane: int, register: int) -> Any:
        row, col = read_result(place, (lane, register), lambda result: pair(result, "a row and a column"))
        if not (0 <= row < matrix.shape[0] and 0 <= col < matrix.shape[1]):
            raise Wrong(
                f"{call_text(place, (lane, register))} gives D[{row}][{col}], and D is only "
                f"{matrix.shape[0]}×{matrix.shape[1]}. On a GPU, this store would land in another tile."
            )
        return matrix[row, col]

    def load(matrix: Array, lane: int) -> list[Any]:
        return [element(matrix, lane, register) for register in range(registers)]

    for words, other in (lookalikes or {}).items():
        if other.trace("D", load).empty:
            raise Wrong(words)
    _mark(mma, "D", load)


def _mark(mma: Mma, operand: str, load: Callable[[Array, int], Any]) -> None:
    wrong = mma.trace(operand, load)
    if wrong.empty:
        return
    place = ["lane", "register", "bit_offset"]
    # A row for every place, with the element that belongs there and the one that the student put there.
    whole = mma.layout(operand)[[*place, "row", "col"]].astype(int).sort_values(place)
    whole = whole.merge(wrong[[*place, "found_row", "found_col"]], how="left", indicator="side")
    is_right = whole["side"] == "left_only"
    for axis in ("row", "col"):
        whole[f"found_{axis}"] = whole[f"found_{axis}"].mask(is_right, whole[axis]).fillna(-1).astype(int)
    first = whole[~is_right].iloc[0]
    found = f"{operand}[{first['found_row']}][{first['found_col']}]"
    raise Wrong(
        f"{is_right.sum()} of {len(whole)} places are right. The first wrong one is lane {first['lane']}, "
        f"register {first['register']}"
        + (f", from bit {first['bit_offset']}" if whole["bit_offset"].any() else "")
        + f", where you have {found if first['found_row'] >= 0 else f'no element of {operand}'}.",
        _diagnosis(whole, operand),
        picture=_picture(operand, whole.assign(is_right=is_right)),
    )


def _diagnosis(places: pd.DataFrame, operand: str) -> str:
    """Words for the first of the usual mistakes that fits. Arrays are lanes by items by (row, column)."""
    shape = (places["lane"].nunique(), -1, 2)
    right = places[["row", "col"]].to_numpy().reshape(shape)
    found = places[["found_row", "found_col"]].to_numpy().reshape(shape)
    # Lanes lie side by side along one axis, and a lane's items run along the other.
    side = int(right[1, 0, 1] != right[0, 0, 1])
    along, across = _AXES[operand][side], _AXES[operand][1 - side]
    width = int(right[..., side].max()) + 1

    half = width // 2
    if np.array_equal(found[:half], right[:half]) and found[half, 0, side] == 0:
        return (
            f"Lanes 0 to {half - 1} are right, but lane {half} starts again at {along} 0. Here {operand} has "
            f"{width} of those, so a group is {width} lanes wide. Check the number after `%` and `//`."
        )
    if (found < 0).any():
        return (
            f"Some values are not from {operand}. Return the elements themselves, not their indices, "
            "and check that no address leaves the tile."
        )
    if np.array_equal(found, right[..., ::-1]):
        return f"Rows and columns are swapped: this is the transpose of {operand}."
    if (found == found[0]).all():
        return "Every lane has the same elements. What a lane holds has to depend on `lane`."
    if np.array_equal(found[:width], found[width : 2 * width]):
        return (
            f"Lanes {width} to {2 * width - 1} repeat lanes 0 to {width - 1}, so part of {operand} is in no "
            f"lane. Each group of {width} lanes has its own share: use `lane // {width}`."
        )
    if all(sorted(own.tolist()) == sorted(due.tolist()) for own, due in zip(found, right, strict=True)):
        return "Each lane has the right elements, in the wrong order. The first one goes in the lowest bits."
    if not np.array_equal(found[..., side], right[..., side]):
        if np.array_equal(found[..., 1 - side], right[..., 1 - side]):
            return f"The {across} index is right everywhere. Look again at which {along} each lane has."
        return (
            f"Lanes are dealt out the wrong way. From one lane to the next, the {along} should go up by one, "
            f"and start again after {width} lanes. Are `%` and `//` swapped?"
        )
    settled = f"Every lane has the right {along}, so only the {across} index is wrong. "
    if len(np.unique(found.reshape(-1, 2), axis=0)) < len(places):
        return settled + "Some elements occur twice and others never: the groups of lanes overlap."
    harmless = " (The product would survive if the other input had K in the same order.)" * (across == "K")
    if found[0, 1, 1 - side] - found[0, 0, 1 - side] != right[0, 1, 1 - side] - right[0, 0, 1 - side]:
        return f"{settled}A lane's first elements should be neighbours, with no stride between.{harmless}"
    return f"{settled}Check where each run of neighbours starts, and how long it is.{harmless}"


def _picture(operand: str, places: pd.DataFrame) -> Marks:
    is_right = places.groupby(["row", "col"])["is_right"].all().unstack().to_numpy().tolist()
    return Marks(f"Elements of {operand}: ✓ in place, ✗ not", is_right)
