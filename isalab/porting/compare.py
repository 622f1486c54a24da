"""`compare` for the step from one target to another, and `side_by_side` for any number."""

import warnings
from collections.abc import Iterable
from functools import cached_property

import pandas as pd
from markupsafe import Markup

from isalab.catalog.lookup import one_or_many
from isalab.errors import IsalabError, IsalabWarning
from isalab.frames import Row, build_frame
from isalab.machine_code.bundled import IsaLike
from isalab.markup import render, standalone
from isalab.porting import deep_report, encoding_changes, hazard_reach, hazards, instruction_changes, report
from isalab.porting.columns import Columns
from isalab.porting.matrix_changes import first, matrix_changes
from isalab.porting.subjects import Subject
from isalab.sources.tensile_capabilities import RocmLike


class Tables:
    """The frames that every comparison has, with a column for each target or device."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    @property
    def properties(self) -> pd.DataFrame:
        """Architecture, limits and, for devices, units, clock and memory."""
        return self._columns.frame(self._columns.properties, "property", "object")

    @property
    def capabilities(self) -> pd.DataFrame:
        """Tensile's capabilities. It has none for NVIDIA."""
        return self._columns.frame(self._columns.capabilities, "capability", "object")

    @property
    def rates(self) -> pd.DataFrame:
        """The best matrix rate for each type, in operations per clock and unit. 0 is no such instruction."""
        return self._columns.frame(self._columns.rates, "type", "Int64")

    @property
    def peaks(self) -> pd.DataFrame:
        """The same in TFLOPS, for the devices."""
        return self._columns.frame(self._columns.peaks, "type", "Float64")


class SideBySide(Tables):
    @property
    def cycles(self) -> pd.DataFrame:
        """The cycles of AMD's matrix instructions. One that was renamed has one row, under its first name."""
        grid = {
            first(lineup).label: [row and row.cycles for row in lineup] for lineup in self._columns.lineups
        }
        return self._columns.frame(grid, "instruction", "Int64")

    def __repr__(self) -> str:
        tables = report.as_text(self.properties, self.capabilities, self.rates, self.cycles)
        return "\n\n".join([tables, *report.second_hand(self._columns)])

    def _html(self) -> Markup:
        return render("side_by_side", overview=report.Overview(self._columns))

    def _repr_html_(self) -> str:
        return standalone(self._html())


class Comparison(Tables):
    """What differs from `a` to `b`. `properties` and `capabilities` hold only the rows that differ."""

    def __init__(self, a: Subject, b: Subject, rocm: RocmLike) -> None:
        super().__init__(Columns([a, b], rocm, differences_only=True))
        self.a, self.b = a.name, b.name
        self._sides = a, b

    @cached_property
    def _changes(self) -> list[Row]:
        return matrix_changes(*self._sides)

    @property
    def matrix(self) -> pd.DataFrame:
        """The matrix instructions that `b` removed, changed, renamed or added."""
        columns = dict.fromkeys(("instruction", "change", "counterpart", "dtype", "detail"), "string")
        return build_frame(self._changes, columns)

    @property
    def instructions(self) -> pd.DataFrame:
        """A row per mnemonic that `b` removed, changed, renamed, re-encoded or added.

        `counterpart` is the new name, or for a removal the nearest replacement.
        """
        rows = instruction_changes.instruction_changes(*self._sides) if self._has_tables() else {}
        return build_frame(rows.values(), instruction_changes.COLUMNS)

    @property
    def encodings(self) -> pd.DataFrame:
        """A row per bit field that differs. A row without a `field` is about the whole encoding."""
        a, b = self._sides
        rows = encoding_changes.encoding_changes(a.isa, b.isa) if self._has_tables() else []
        return build_frame(rows, encoding_changes.COLUMNS)

    @property
    def hazards(self) -> pd.DataFrame:
        """What changes without an error: a row per hazard, with its `risk` and the `mnemonics` it affects.

        `.attrs["reach"]` says what was checked, and `.attrs["unchecked"]` has why each other check was not.
        """
        frame = build_frame(hazards.hazards(*self._sides), hazards.COLUMNS)
        frame.attrs["reach"] = " ".join(hazard_reach.reach(*self._sides))
        frame.attrs["unchecked"] = hazard_reach.unchecked(*self._sides)
        return frame

    def _has_tables(self) -> bool:
        if remark := deep_report.missing_tables(*self._sides):
            warnings.warn(remark, IsalabWarning, stacklevel=3)
        return not remark

    def _headlines(self) -> list[str]:
        return [
            *report.headlines(self._columns, lambda: self._changes),
            *deep_report.hazard_headlines(*self._sides),
            deep_report.instruction_headline(*self._sides),
            *report.second_hand(self._columns),
        ]

    def __repr__(self) -> str:
        summary = [report.title(self._columns), *self._headlines()]
        found = report.as_text(self.hazards.set_index("hazard")[["risk", "subject", "before", "after"]])
        checks = [found or "No hazards found.", *hazard_reach.reach(*self._sides)]
        matrix = report.fold_renames(self.matrix).set_index("instruction").fillna("")
        frames = report.as_text(self.properties, self.capabilities, self.rates, matrix)
        return "\n\n".join(filter(None, ["\n".join(summary), "\n".join(checks), frames]))

    def _repr_html_(self) -> str:
        return standalone(self._html(deep_report.MOST_ROWS))

    def _html(self, most_rows: int | None) -> Markup:
        a, b = self._sides
        missing = deep_report.missing_tables(a, b)
        return render(
            "comparison",
            title=report.title(self._columns),
            headlines=self._headlines(),
            hazards=hazards.hazards(a, b),
            reach=hazard_reach.reach(a, b),
            overview=report.Overview(self._columns),
            matrix=self._changes,
            missing_tables=missing,
            instructions=[] if missing else list(instruction_changes.instruction_changes(a, b).values()),
            encodings=[] if missing else encoding_changes.encoding_changes(a.isa, b.isa),
            most_rows=most_rows,
        )


def compare(a: IsaLike, b: IsaLike, *, rocm: RocmLike = None) -> Comparison:
    """What changes from one target to another. In a notebook it shows as a report.

    Args:
        a, b: Each a target, a device, or what `read_isa` gives.
        rocm: The version of Tensile's table, such as `"6.3"`. The default is the newest.

    Returns:
        A comparison. `.hazards` has what changes without an error. `.matrix`, `.instructions` and
        `.encodings` have what was removed, changed, renamed or added. `.properties`, `.capabilities`,
        `.rates` and `.peaks` have a column for each side.

    Example:
        >>> isalab.compare("MI300X", "MI355X").hazards[["hazard", "risk", "before", "after"]].head(1)
                hazard           risk before after
        0  FP8 flavour  wrong results   FNUZ   OCP
    """
    return Comparison(Subject.named(a), Subject.named(b), rocm)


def side_by_side(
    targets: IsaLike | Iterable[IsaLike], *, rocm: RocmLike = None, differences_only: bool = False
) -> SideBySide:
    """Any number of targets and devices, each in a column.

    Args:
        targets: Targets, devices, or what `read_isa` gives.
        rocm: The version of Tensile's table, such as `"6.3"`. The default is the newest.
        differences_only: Drops the rows in which all agree.

    Returns:
        An object with the frames `.properties`, `.capabilities`, `.rates` (matrix operations per clock
        and unit), `.peaks` (TFLOPS) and `.cycles` (of each matrix instruction).

    Example:
        >>> isalab.side_by_side(["gfx90a", "gfx942", "gfx950"]).rates.loc[["fp16", "fp8"]]
              gfx90a  gfx942  gfx950
        type
        fp16    1024    2048    4096
        fp8        0    4096    8192
    """
    subjects = list(dict.fromkeys(map(Subject.named, one_or_many(targets))))
    if not subjects:
        raise IsalabError("Pick at least one target or device.")
    return SideBySide(Columns(subjects, rocm, differences_only))
