"""What defines an MLIR enum, whichever file it came from."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from isalab.frames import Row, build_frame

CASE_COLUMNS = {
    "dialect": "string",
    "enum": "string",
    "kind": "string",
    "case": "string",
    "symbol": "string",
    "value": "Int64",
    "role": "string",
}


@dataclass(frozen=True)
class EnumCase:
    text: str
    symbol: str | None
    value: int
    # "value" in an int enum. In a bit enum: "none", "bit", "group", or "mask" for a case given as a number.
    role: str


@dataclass(frozen=True)
class EnumDefinition:
    dialect: str | None
    name: str
    kind: str  # "int" or "bit"
    width: int
    cases: tuple[EnumCase, ...]
    separator: str = "|"
    groups_first: bool = False
    summary: str | None = None


def dialect_of(cpp_namespace: str) -> str | None:
    """`::mlir::iree_compiler::IREE::GPU` is the dialect `iree_gpu`."""
    parts = [part for part in cpp_namespace.split("::") if part not in ("", "mlir", "iree_compiler")]
    return "_".join(parts).lower() or None


def case_rows(definitions: Iterable[EnumDefinition]) -> list[Row]:
    return [
        {
            "dialect": definition.dialect,
            "enum": definition.name,
            "kind": definition.kind,
            "case": case.text,
            "symbol": case.symbol,
            "value": case.value,
            "role": case.role,
        }
        for definition in definitions
        for case in definition.cases
    ]


def cases_frame(definitions: Iterable[EnumDefinition]) -> pd.DataFrame:
    rows = case_rows(definitions)
    uses_bit_63 = any(row["value"] >> 63 for row in rows)
    return build_frame(rows, CASE_COLUMNS | {"value": "UInt64" if uses_bit_63 else "Int64"})
