"""Reads the data formats and operand types in tinygrad's `autogen/amd/common.py`."""

import ast

import pandas as pd

from isalab.sources.format_names import formats_frame
from isalab.sources.paths import PathLike
from isalab.sources.text import SourceFile, open_source


def read_formats(path: PathLike) -> pd.DataFrame:
    """The data formats in your own copy of tinygrad's `runtime/autogen/amd/common.py`.

    The file is parsed, never run.

    Args:
        path: The file.

    Returns:
        A row per format, with the columns of `formats()`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("common.py").write_text('''
        ... class Fmt(Enum):
        ...     FMT_NUM_PK2_F16 = auto()
        ... FMT_BITS = {Fmt.FMT_NUM_PK2_F16: 32}
        ... ''')
        >>> isalab.read_formats("common.py").description.to_dict()
        {'FMT_NUM_PK2_F16': '2 × 16-bit float'}
    """
    return formats_frame(read_format_bits(path))


def read_format_bits(path: PathLike) -> dict[str, int | None]:
    source = open_source(path)
    module = source.python_syntax()
    bits: dict[str, int | None] = dict.fromkeys(_members(source, module, "Fmt"))
    table = dict(_assignments(module.body)).get("FMT_BITS")
    if not bits:
        raise source.error("its class Fmt lists no formats. Is it cut short?")
    if not isinstance(table, ast.Dict):
        raise source.error("has no FMT_BITS dictionary. Is it cut short?")
    for key, width in zip(table.keys, table.values, strict=True):
        if not (isinstance(key, ast.Attribute) and key.attr in bits):
            raise source.error("a key of FMT_BITS is not a member of Fmt.", width.lineno)
        if not (isinstance(width, ast.Constant) and type(width.value) is int and 0 <= width.value < 2**31):
            raise source.error(f"the width of {key.attr} is not a plain number of bits.", width.lineno)
        bits[key.attr] = width.value
    return bits


def read_operand_type_names(path: PathLike) -> list[str]:
    source = open_source(path)
    return _members(source, source.python_syntax(), "OpType")


def _members(source: SourceFile, module: ast.Module, class_name: str) -> list[str]:
    for statement in module.body:
        if isinstance(statement, ast.ClassDef) and statement.name == class_name:
            return [name for name, _ in _assignments(statement.body) if not name.startswith("_")]
    raise source.error(f"has no class {class_name}. Expected tinygrad's runtime/autogen/amd/common.py.")


def _assignments(statements: list[ast.stmt]) -> list[tuple[str, ast.expr]]:
    found = []
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                found.append((name, value))
    return found
