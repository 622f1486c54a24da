"""Opens a user's source file."""

import ast
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from isalab.errors import IsalabError

PathLike = str | os.PathLike[str]

MAX_BYTES = 16 * 2**20


@dataclass(frozen=True)
class SourceFile:
    path: Path
    text: str

    def error(self, cause: str, line: int | None = None) -> IsalabError:
        return IsalabError(f"{self.path}{f', line {line}' if line else ''}: {cause}")

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def python_syntax(self) -> ast.Module:
        try:
            # Warnings about the file's own style, such as odd escapes, are not ours to show.
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text)
        except SyntaxError as error:
            cause = f"not valid Python ({error.msg}). Is it cut short, or another kind of file?"
            raise self.error(cause, error.lineno) from None
        except (RecursionError, MemoryError):
            raise self.error("its expressions are nested too deeply.") from None


def open_source(path: PathLike) -> SourceFile:
    if not isinstance(path, str | os.PathLike):
        raise IsalabError(f"Expected the path of a file, got {path!r}.")
    location = Path(path)
    try:
        location = location.expanduser()
        if location.stat().st_size > MAX_BYTES:
            raise IsalabError(f"{location}: larger than the limit of {MAX_BYTES >> 20} MiB.")
        source = SourceFile(location, location.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise IsalabError(f"{location}: cannot be read ({error.strerror}).") from None
    if not source.text.strip():
        raise source.error("the file is empty.")
    if "\0" in source.text:
        raise source.error("not UTF-8 text. It is binary, or was saved as UTF-16.")
    if re.match(r"\s*<(!doctype html|html)", source.text, re.IGNORECASE):
        raise source.error("this is an HTML page. Download the raw file instead.")
    return source
