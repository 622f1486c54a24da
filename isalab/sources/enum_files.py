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
    """The enums that a TableGen file or a generated `.cpp.inc` defines, with the columns of `enums()`.

    Includes are looked for in `include_dirs`, beside the file, and in the folders above it.
    """
    return cases_frame(read_enum_definitions(path, include_dirs))
