"""Runs AMD's matrix instruction calculator in this process, and compares every layout and modifier with it.

python -m tools.matrix_calculator PATH/matrix_calculator.py

It exits with 1 on a difference that docs/layouts.md does not list. The calculator needs `tabulate`.
"""

import contextlib
import csv
import importlib.util
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import isalab
from tools.commands import parser_for

_TARGETS = {"cdna1": "gfx908", "cdna2": "gfx90a", "cdna3": "gfx942", "rdna3": "gfx1100", "rdna4": "gfx1201"}
_FLAGS = {"A": "-A", "B": "-B", "C": "-C", "D": "-D", "K": "-k"}
_PLACE = re.compile(
    r"(?P<minus>-)?(?P<bar>\|)?v(?:(?P<one>\d+)|\[\d+:(?P<pair>\d+)\])\{(?P<lane>\d+)\}(?:\.\[(?P<high>\d+):(?P<low>\d+)\])?"
)
_COLUMNS = ["block", "row", "col", "lane", "register", "bit_offset", "bits", "absolute", "sign"]
# Each range goes past the field's legal values.
_SETTINGS = [
    *({"cbsz": cbsz, "abid": abid} for cbsz, abid in product(range(6), range(17))),
    *({"blgp": value} for value in range(1, 9)),
    *({"opsel": value} for value in range(1, 9)),
    *({"neg": low, "neg_hi": high} for low, high in product(range(9), repeat=2) if low or high),
]


class Subject(NamedTuple):
    architecture: str
    target: str
    instruction: str
    wave: int
    operands: str


class Calculator:
    def __init__(self, path: Path) -> None:
        spec = importlib.util.spec_from_file_location("matrix_calculator", path)
        if not (spec and spec.loader and path.is_file()):
            raise SystemExit(f"{path} is not the calculator's matrix_calculator.py")
        self.module: Any = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)

    def subjects(self) -> Iterator[Subject]:
        for architecture, target in _TARGETS.items():
            for name, facts in self.module.dict_insts[architecture].items():
                for wave in (64,) if architecture.startswith("cdna") else (32, 64):
                    yield Subject(architecture, target, name, wave, "ABDK" if facts["sparse"] else "ABCD")

    def table(self, subject: Subject, operand: str, **modifiers: int) -> str | None:
        """What its command line prints, or None if it refuses."""
        line = ["", "-a", subject.architecture, "-i", subject.instruction, "-w", str(subject.wave)]
        line += [_FLAGS[operand], "--register-layout", "--csv"]
        line += [word for name, value in modifiers.items() for word in (f"--{name}", str(value))]
        output = io.StringIO()
        with (
            mock.patch.object(sys, "argv", line),
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
        ):
            return None if self.module.parse_and_run() else output.getvalue()


def _parse(table: str) -> set[tuple[int, ...]]:
    rows: set[tuple[int, ...]] = set()
    blocks = [0]
    for line in table.splitlines():
        if line.startswith("Block"):
            blocks = [int(number) for number in re.findall(r"\d+", line)]
        elif line[:1].isdigit():
            row, *cells = next(csv.reader([line]))
            for (col, cell), block in product(enumerate(cells), blocks):
                for place in _PLACE.finditer(cell):
                    low = int(place["low"] or 0)
                    bits = 64 if place["pair"] else int(place["high"] or 31) - low + 1
                    register, sign = int(place["one"] or place["pair"]), -1 if place["minus"] else 1
                    where = int(place["lane"]), register, low, bits
                    rows.add((block, int(row), col, *where, bool(place["bar"]), sign))
    return rows


def _verdicts(calculator: Calculator, subject: Subject, modifiers: dict[str, int]) -> Iterator[str]:
    tables = {
        name: table for name in subject.operands if (table := calculator.table(subject, name, **modifiers))
    }
    try:
        mma = isalab.mma(subject.instruction, subject.target, subject.wave, order="hardware", **modifiers)
    except isalab.IsalabError:
        yield "DIFFERENT: only isalab refuses" if tables else "both refuse the setting"
        return
    if not tables:
        yield "DIFFERENT: only the calculator refuses"
    for operand, table in tables.items():
        ours = set(map(tuple, mma.layout(operand)[_COLUMNS].to_numpy(int, na_value=0).tolist()))
        theirs, is_sparse = _parse(table), "K" in subject.operands
        if ours == theirs:
            yield "equal"
        elif is_sparse and modifiers.get("cbsz") and ours == {(0, *row[1:]) for row in theirs}:
            yield "equal, but for blocks that the calculator invents for a sparse A"
        elif {row[:-1] for row in ours} != {row[:-1] for row in theirs}:
            yield "DIFFERENT: places"
        elif "_iu" in subject.instruction and all(row[-1] == 1 for row in ours):
            yield "equal, but the calculator negates an integer that NEG only marks as signed"
        elif is_sparse and operand == "A" and all(row[-1] == 1 for row in theirs):
            yield "equal, but the calculator shows no NEG on a sparse A"
        else:
            yield "DIFFERENT: signs"


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("calculator", type=Path)
    calculator = Calculator(parser.parse_args().calculator)
    counts: Counter[str] = Counter()
    for subject, modifiers in product(calculator.subjects(), _SETTINGS):
        for verdict in _verdicts(calculator, subject, modifiers):
            counts[verdict] += 1
            if verdict.startswith("DIFFERENT"):
                print(verdict, subject, modifiers)
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    return int(any(verdict.startswith("DIFFERENT") for verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
