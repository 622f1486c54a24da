"""A tile coloured by LDS bank, and the banks that each phase of one access meets."""

from dataclasses import dataclass

import numpy as np

from isalab.execution.banks.access import BANK_BYTES
from isalab.execution.banks.counting import count_conflicts, phases_for
from isalab.execution.banks.tiles import Accesses, Arrangement, Tile

_MOST_LINES, _MOST_CELLS = 16, 32


@dataclass(frozen=True)
class Cell:
    bank: int
    hue: int
    lanes: list[int]  # Those of the chosen phase that use it.


@dataclass(frozen=True)
class BankPicture:
    starts: list[int]  # The first element of each cell of a line.
    lines: dict[int, list[Cell]]
    is_cut: bool
    slots: list[Cell]  # The banks, in runs of one access.
    # For each phase and slot, the lanes that want each distinct word. More than one word is a conflict.
    phases: list[list[list[list[int]]]]


def bank_picture(tile: Tile, arrangement: Arrangement, moves: Accesses, phase: int) -> BankPicture:
    """Of the instruction with the worst conflict. `phase` wraps around."""
    access = moves.access
    worst = int(count_conflicts(access, moves.addresses, moves.active)[0].argmax())
    addresses, active = moves.addresses[worst], moves.active[worst]
    groups = [
        [lane for lane in lanes if active[lane]] for lanes in phases_for(access, addresses, active).tolist()
    ]
    groups = [lanes for lanes in groups if lanes]
    width = max(access.bytes, BANK_BYTES)
    period = access.banks * BANK_BYTES

    def cell(address: int, lanes: list[int]) -> Cell:
        return Cell(address % period // BANK_BYTES, address % period * 330 // period, lanes)

    wanted: list[dict[int, list[int]]] = [{} for _ in groups]
    for words, lanes in zip(wanted, groups, strict=True):
        for lane in lanes:
            words.setdefault(int(addresses[lane]) // width * width, []).append(lane)
    along, inside = np.divmod(np.arange(0, tile.length * tile.bits, width * 8), tile.bits)
    index = arrangement.index(np.arange(tile.lines)[:, None], along, tile.length)
    grid = (index * tile.bits + inside) // 8 // width * width
    chosen = wanted[phase % len(wanted)]
    used = np.isin(grid, list(chosen))
    lines = sorted({*range(min(tile.lines, _MOST_LINES)), *np.flatnonzero(used.any(axis=1)).tolist()})
    across = max(_MOST_CELLS, int(np.flatnonzero(used.any(axis=0)).max(initial=0)) + 1)
    return BankPicture(
        along[:across].tolist(),
        {
            line: [cell(start, chosen.get(start, [])) for start in grid[line, :across].tolist()]
            for line in lines
        },
        len(lines) < tile.lines or across < len(along),
        [cell(start, []) for start in range(0, period, width)],
        [
            [
                [lanes for word, lanes in words.items() if word % period == start]
                for start in range(0, period, width)
            ]
            for words in wanted
        ],
    )
