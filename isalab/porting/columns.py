"""The grids behind a comparison, with a column for each subject."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from isalab.catalog.capabilities import capability_rows, notes
from isalab.frames import build_frame
from isalab.matrix.instructions import MatrixInstruction
from isalab.porting.matrix_changes import Lineup, first, line_up, traits
from isalab.porting.subjects import PROPERTY_NAMES, Subject
from isalab.sources.tensile_capabilities import RocmLike
from isalab.throughput.peaks import fastest, has_usual_accumulator, peak_row, type_label, type_order

Grid = dict[str, list[Any]]  # A row's cells, by its label. None is unknown.


class Columns:
    def __init__(self, subjects: Sequence[Subject], rocm: RocmLike, differences_only: bool) -> None:
        self.subjects = subjects
        self.differences_only = differences_only
        self.tensile = capability_rows(rocm)

    @cached_property
    def properties(self) -> Grid:
        columns = [subject.properties() for subject in self.subjects]
        names = (name for name in PROPERTY_NAMES if any(name in column for column in columns))
        return self._shown({name: [column.get(name) for column in columns] for name in names})

    @cached_property
    def capabilities(self) -> Grid:
        columns = [self.tensile.get(subject.target.name, {}) for subject in self.subjects]
        return self._shown({name: [column.get(name) for column in columns] for name in notes()})

    @cached_property
    def rates(self) -> Grid:
        return {
            label: [row.ops_per_clock if isinstance(row, MatrixInstruction) else row for row in rows]
            for label, rows in self._fastest.items()
        }

    @cached_property
    def peaks(self) -> Grid:
        def tflops(subject: Subject, row: MatrixInstruction | int | None) -> float | None:
            if subject.device and isinstance(row, MatrixInstruction):
                return float(peak_row(subject.device, row)["tflops"])
            return 0.0 if row == 0 else None

        return {label: list(map(tflops, self.subjects, rows)) for label, rows in self._fastest.items()}

    @cached_property
    def lineups(self) -> list[Lineup]:
        """AMD's instructions. NVIDIA's have no cycles to set beside them."""
        listed = [subject.lists_every_instruction for subject in self.subjects]

        def differs(lineup: Lineup) -> bool:
            versions = (row for row, known in zip(lineup, listed, strict=True) if known)
            return len({row and (row.instruction, *traits(row).values()) for row in versions}) > 1

        lineups = [lineup for lineup in line_up(self.subjects) if first(lineup).cycles]
        # Across vendors, no instruction is shared.
        shows_all = not self.differences_only or not all(listed)
        return lineups if shows_all else list(filter(differs, lineups))

    def frame(self, grid: Grid, index: str, dtype: str) -> pd.DataFrame:
        names = [subject.name for subject in self.subjects]
        rows = ({index: label, **dict(zip(names, cells, strict=True))} for label, cells in grid.items())
        return build_frame(rows, {index: "string", **dict.fromkeys(names, dtype)}, index=index)

    @cached_property
    def _fastest(self) -> dict[str, list[MatrixInstruction | int | None]]:
        """The fastest instruction for each type; 0 where there is none, and None where that is unknown."""
        best = [
            list(filter(has_usual_accumulator, fastest(subject.instructions()))) for subject in self.subjects
        ]
        ordered = sorted(
            (row for rows in best for row in rows), key=lambda row: (type_order(row)[0], row.sparse)
        )
        dtypes = {type_label(row.dtype, row.sparse): row.dtype for row in ordered}
        columns = [{type_label(row.dtype, row.sparse): row for row in rows} for rows in best]
        return {
            label: [
                column.get(label, 0 if subject.surely_lacks(dtype) else None)
                for subject, column in zip(self.subjects, columns, strict=True)
            ]
            for label, dtype in dtypes.items()
        }

    def _shown(self, grid: Grid) -> Grid:
        """An unknown cell is no difference."""
        if not self.differences_only:
            return grid
        return {label: cells for label, cells in grid.items() if len(set(cells) - {None}) > 1}
