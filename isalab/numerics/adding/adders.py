"""The table of how each matrix unit adds, and the record of one instruction's arithmetic."""

import re
import warnings
from dataclasses import dataclass, fields, replace
from functools import cache

from isalab.catalog.bundled import load_rows
from isalab.catalog.dtypes import find_dtype
from isalab.catalog.targets import Target, all_targets
from isalab.errors import IsalabWarning
from isalab.frames import Row
from isalab.numerics.base import NumberFormat
from isalab.numerics.floats import FloatFormat

_COLUMNS = {
    **dict.fromkeys(("targets", "inputs", "accumulators"), "object"),
    **dict.fromkeys(("group", "kept_bits", "sum_bits", "chains", "presum", "lowest_exponent"), "Int64"),
    **dict.fromkeys(("result_bits", "interleave"), "Int64"),
    "sparse": "boolean",
}


@dataclass(frozen=True)
class Adder:
    """A row of `adders.csv`. Its counts of bits leave out the leading bit."""

    method: str  # A key of `steps.METHODS`.
    group: int  # The products that are added before each rounding.
    source: str | None = None  # None for an assumption.
    note: str | None = None
    kept_bits: int = 0  # Of a term that is aligned to the group's largest exponent.
    sum_bits: int = 0  # Of the products' sum, where it meets C in a second stage.
    chains: int = 1  # Products go to this many adders in turn.
    presum: int = 1  # This many products are added exactly, and then aligned by their scales alone.
    lowest_exponent: int = -1000  # Alignment never goes below it.
    rounding: str = "nearest_even"
    result_bits: int | None = None  # Where the result is shorter than its format.
    # An instruction that is made of FP16 ones deals out its products in runs of this length, and adds C last.
    interleave: int | None = None
    borrowed_from: str | None = None  # The target whose row stands in, as an assumption.

    @property
    def is_assumed(self) -> bool:
        return self.source is None

    @property
    def summary(self) -> str:
        """How it adds, in a line. A count of bits includes the leading one."""
        rounds = "rounds to nearest" if self.rounding == "nearest_even" else "rounds toward zero"
        rounds += f" at {self.result_bits + 1} bits" if self.result_bits else ""
        products, cut = f"{self.group} products", f"cut to {self.kept_bits + 1} bits"
        if self.presum > 1:
            text = f"runs of {self.presum} products exactly; then the runs and C, {cut}; {rounds}"
        elif self.interleave:
            text = f"{products} at once, {cut}; {rounds}; C comes last, to nearest"
        elif self.group == 1:
            text = "one product at a time, by a fused multiply-add"
        else:
            text = {
                "aligned": f"{products} and C at once, {cut}; {rounds}",
                "two_stage": f"{products} at once, {cut}; then C, cut toward -inf; {rounds}",
                "pairwise": f"{products} in pairs, then C; each step {rounds} and flushes subnormals",
                "exact": f"{products} and C exactly; {rounds} once",
                "whole": "whole numbers exactly",
            }[self.method]
        return f"{'Assumed to add' if self.is_assumed else 'Adds'} {text}"


@dataclass(frozen=True)
class Unit:
    """One instruction with its types chosen: D = A B + C over `k` products."""

    target: Target
    instruction: str
    k: int  # Of a sparse instruction, only the products with kept values count.
    a: NumberFormat
    b: NumberFormat
    c: NumberFormat
    d: NumberFormat
    is_sparse: bool = False
    scale_block: int | None = None
    scale: NumberFormat | None = None
    saturates: bool = False

    @property
    def adder(self) -> Adder:
        return _adder(self)

    @property
    def assumption(self) -> str | None:
        """The warning for a unit whose arithmetic nobody has published."""
        if not self.adder.is_assumed:
            return None
        step = "multiply-add" if self.adder.group == 1 else "instruction"
        guess = f"each {step} is exact and rounds once"
        if self.adder.borrowed_from:
            guess = f"it adds as {self.adder.borrowed_from} does"
        return (
            f"How {self.target.name} adds in {self.instruction} is not published. This result assumes that "
            f"{guess}, so its last bits may differ from the hardware's."
        )

    def warn_if_assumed(self, stacklevel: int = 4) -> None:
        if self.assumption:
            warnings.warn(self.assumption, IsalabWarning, stacklevel=stacklevel)


@cache
def _adder(unit: Unit) -> Adder:
    if not isinstance(unit.d, FloatFormat):
        return Adder("whole", unit.k, source="by definition")
    row = next((row for row in _rows() if _matches(row, unit)), None)
    if row is None and unit.target.name != (first := unit.target.architecture.targets[0]):
        # A chip that nobody has measured most likely adds as the first of its architecture does.
        sibling = _adder(replace(unit, target=all_targets()[first]))
        return sibling if sibling.is_assumed else replace(sibling, source=None, borrowed_from=first)
    if row is None:
        # Every published unit multiplies these by a chain of FMAs.
        return Adder("exact", 1 if unit.a.name in ("fp32", "fp64") else unit.k)
    adder = Adder(
        **{field.name: row[field.name] for field in fields(Adder) if row.get(field.name) is not None}
    )
    return replace(adder, group=min(adder.group, unit.k // (2 if adder.interleave else 1)))


def _matches(row: Row, unit: Unit) -> bool:
    return (
        not {unit.target.name, unit.target.architecture.name}.isdisjoint(row["targets"])
        and all(find_dtype(found.name).dtype in row["inputs"] for found in (unit.a, unit.b))
        and unit.d.name in row["accumulators"]
        and row["sparse"] in (None, unit.is_sparse)
        and re.search(row["instructions"] or "", unit.instruction) is not None
    )


@cache
def _rows() -> list[Row]:
    return load_rows("adders", _COLUMNS)
