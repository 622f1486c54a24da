"""A path as a user gives it, and the errors that name it."""

import os
import re
from pathlib import Path

from isalab.errors import IsalabError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    # Text of several lines is a file's contents, given in place of its path.
    if not isinstance(text, str) or not text.strip() or "\0" in text or _is_contents(text):
        raise IsalabError(f"Expected the path of a file, got {path!r:.80}.")
    if re.match(r"https?://", text):
        raise IsalabError(f"{text} is a web address. Download the raw file, and give its path.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def _is_contents(text: str) -> bool:
    return "\n" in text and not os.path.lexists(text)


def file_error(file: object, cause: str, line: object = None) -> IsalabError:
    return IsalabError(f"{file}{f', line {line}' if line else ''}: {cause}")


def unreadable(file: object, error: OSError) -> IsalabError:
    return file_error(file, f"cannot be read ({error.strerror or error}).")


def write_text(path: PathLike, text: str) -> Path:
    location = as_path(path)
    try:
        location.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise file_error(location, f"cannot be written ({error.strerror}).") from None
    return location
