"""Reads Tensile's `AsmCaps.py`: the function of the ROCm version, or the older module-level dict."""

import ast
import re
from typing import Any, NamedTuple

import pandas as pd

from isalab.errors import IsalabError
from isalab.frames import Row, build_frame
from isalab.sources.paths import PathLike
from isalab.sources.python_tables import TableReader
from isalab.sources.text import SourceFile, open_source

RocmLike = str | float | tuple[int, ...] | None


class RocmVersion(NamedTuple):
    major: int
    minor: int = 0
    patch: int = 0


MAX_CELLS = 1_000_000
_NEWEST = RocmVersion(999, 9, 9)
# From the llvm-project row of ROCm's compatibility matrix.
_LLVM_OF_ROCM = {(6, 0): 17, (6, 1): 17, (6, 2): 18, (6, 3): 18, (6, 4): 19, (7, 0): 20, (7, 1): 20}


def rocm_version(rocm: RocmLike) -> RocmVersion:
    """Takes "6.3", "rocm-6.4.1", 6.3 or (6, 3). None is the newest."""
    if rocm is None:
        return _NEWEST
    text = ".".join(map(str, rocm)) if isinstance(rocm, tuple | list) else str(rocm)
    match = re.fullmatch(
        r"(?:rocm[- ]?|v)?(\d{1,2})(?:\.(\d+))?(?:\.(\d+)(?:[-+.]\S*)?)?", text.strip().lower()
    )
    if not match:
        raise IsalabError(f"{rocm!r} is no ROCm version. Write it as in rocm='6.3'.")
    return RocmVersion(*(int(part) for part in match.groups("0")))


def gfx_name(version: tuple[int, ...]) -> str:
    """(9, 0, 10) is gfx90a."""
    major, minor, stepping = version
    return f"gfx{major}{minor:x}{stepping:x}"


def read_capabilities(path: PathLike, rocm: RocmLike = None) -> pd.DataFrame:
    """The table in your own copy of Tensile's `AsmCaps.py`.

    The file is parsed, never run. It may define the function `getCapabilitiesCache` or the older dict
    `CACHED_ASM_CAPS`.

    Args:
        path: The file.
        rocm: A ROCm version such as `"6.3"`, for the function's conditions. The default is the newest.

    Returns:
        A row per target and a column per capability, as in `capabilities()`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("AsmCaps.py").write_text("CACHED_ASM_CAPS = {(9, 0, 10): {'HasMFMA': True}}")
        >>> isalab.read_capabilities("AsmCaps.py")
                HasMFMA
        target
        gfx90a     True
    """
    return capabilities_frame(read_capability_rows(path, rocm))


def capabilities_frame(rows: list[Row]) -> pd.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row if name != "target")
    dtypes = {
        name: "boolean" if all(isinstance(row.get(name), bool | None) for row in rows) else "Int64"
        for name in names
    }
    return build_frame(rows, {"target": "string", **dtypes}, index="target")


def read_capability_rows(path: PathLike, rocm: RocmLike = None) -> list[Row]:
    version = rocm_version(rocm)
    source = open_source(path)
    reader = TableReader(source)
    function = reader.names.get("getCapabilitiesCache")
    if isinstance(function, ast.FunctionDef):
        table = reader.call(function, [_argument(function, version)])
        if table is None:
            raise source.error(
                "getCapabilitiesCache returns nothing. Is the file cut short?", function.lineno
            )
    elif (table := reader.names.get("CACHED_ASM_CAPS")) is None:
        raise source.error(
            "has neither getCapabilitiesCache nor CACHED_ASM_CAPS. Expected Tensile's AsmCaps.py."
        )
    rows: list[Row] = []
    columns: set[str] = set()
    for isa, values in table.items() if isinstance(table, dict) else ():
        if isa != (0, 0, 0):
            rows.append(_row(source, isa, values))
            columns.update(values)
        if len(rows) * len(columns) > MAX_CELLS:
            raise source.error(f"its table is larger than the limit of {MAX_CELLS:,} cells.")
    if not rows:
        raise source.error("its table lists no targets.")
    return rows


def _argument(function: ast.FunctionDef, version: RocmVersion) -> RocmVersion | int:
    """The function takes the ROCm version. Where it is annotated to take an int, that is LLVM's version."""
    match function.args.args:
        case [ast.arg(annotation=ast.Name("int"))]:
            if version == _NEWEST:
                return _NEWEST.major
            if version[:2] not in _LLVM_OF_ROCM:
                raise IsalabError(
                    "This AsmCaps.py depends on the compiler's version, which isalab knows for ROCm "
                    f"{', '.join('{}.{}'.format(*known) for known in _LLVM_OF_ROCM)}. "
                    "Leave out `rocm` for the newest compiler."
                )
            return _LLVM_OF_ROCM[version.major, version.minor]
    return version


def _row(source: SourceFile, isa: Any, values: Any) -> Row:
    if not (isinstance(isa, tuple) and len(isa) == 3 and all(isinstance(part, int) for part in isa)):
        raise source.error(f"the key {isa!r:.80} is no ISA version such as (9, 4, 2).")
    if not isinstance(values, dict):
        raise source.error(f"the entry for {isa} is no dictionary of capabilities.")
    for name, value in values.items():
        is_plain = value is None or (isinstance(value, int) and abs(value) < 2**63)
        if not isinstance(name, str) or name == "target" or not is_plain:
            raise source.error(
                f"{name!r:.80} of {isa} is no capability with a value of True, False or a number."
            )
    return {"target": gfx_name(isa), **values}
