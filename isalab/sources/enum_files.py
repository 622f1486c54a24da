"""Reads an enum file with the reader that its content calls for."""

from collections.abc import Iterable

import pandas as pd

from isalab.sources import generated_enums
from isalab.sources.enum_definition import EnumDefinition, cases_frame
from isalab.sources.paths import PathLike
from isalab.sources.text import open_source

Folders = PathLike | Iterable[PathLike]


def read_enum_definitions(path: PathLike, include_dirs: Folders = ()) -> list[EnumDefinition]:
    source = open_source(path)
    if generated_enums.is_generated(source):
        return generated_enums.read_definitions(source)
    # Imported late to keep lark out of `import isalab`.
    from isalab.sources.tablegen.enums import read_definitions

    folders = (
        [include_dirs]
        if isinstance(include_dirs, str) or not isinstance(include_dirs, Iterable)
        else include_dirs
    )
    return read_definitions(source, folders)


def read_enums(path: PathLike, *, include_dirs: Folders = ()) -> pd.DataFrame:
    """The enums that your own TableGen file defines.

    Includes only lend classes and cases: their own enums are not listed. A missing include is an error
    only if an enum needs it.

    Args:
        path: An MLIR dialect's `.td` file, or the `.cpp.inc` that `mlir-tblgen -gen-enum-defs` wrote.
        include_dirs: Folders in which to look for includes. The file's own folder and those above it are
            searched after them.

    Returns:
        A row per case, with the columns of `enums()`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("Modes.td").write_text('''
        ... def Mode : I32EnumAttr<"Mode", "", [
        ...   I32EnumAttrCase<"Fast", 0, "fast">, I32EnumAttrCase<"Exact", 1, "exact">]>;
        ... ''')
        >>> isalab.read_enums("Modes.td")[["enum", "case", "value"]]
           enum   case  value
        0  Mode   fast      0
        1  Mode  exact      1
    """
    return cases_frame(read_enum_definitions(path, include_dirs))
