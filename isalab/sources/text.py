"""Opens a user's text file."""

import ast
import io
import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isalab.errors import IsalabError
from isalab.sources.paths import PathLike, as_path, file_error, unreadable
from isalab.sources.wrong_files import failed_download, other_format

MAX_BYTES = 16 * 2**20
NOT_UTF8 = "not UTF-8 text, but binary, UTF-16 or a Windows code page. Save it as UTF-8."


@dataclass(frozen=True)
class SourceFile:
    path: Path
    text: str

    def error(self, cause: str, line: int | None = None) -> IsalabError:
        return file_error(self.path, cause, line)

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


def as_text(data: bytes | memoryview) -> str:
    """Strict UTF-8, with every line end as a newline. The error leaves it to the caller to name the file."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = len(error.object[: error.end].splitlines())
        raise IsalabError(f"line {line} is {NOT_UTF8}") from None


def open_source(path: PathLike) -> SourceFile:
    location = as_path(path)
    try:
        with location.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to ask for.
    except OSError as error:
        raise unreadable(location, error) from None
    if cause := failed_download(data) or other_format(data):
        raise file_error(location, cause)
    if len(data) > MAX_BYTES:
        raise file_error(location, f"larger than the limit of {MAX_BYTES >> 20} MiB.")
    if b"\0" in data:
        raise file_error(location, NOT_UTF8)
    try:
        return SourceFile(location, as_text(data))
    except IsalabError as error:
        raise file_error(location, str(error)) from None


def parsed_json(text: str, name: object) -> Any:
    """`name` is the file's, or says what the text is."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise file_error(name, f"not valid JSON ({error.msg}).", error.lineno) from None
    except (ValueError, RecursionError):
        raise file_error(name, "not valid JSON (too large a value).") from None
