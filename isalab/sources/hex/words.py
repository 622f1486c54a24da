"""Hex digits as bytes, and the errors that every grammar shares."""

import re
import warnings
from collections.abc import Iterable

from isalab.errors import IsalabError, IsalabWarning
from isalab.words import counted

WORD = r"(?:0x)?[0-9a-f]++"
COMMENT = r"(?://|;|#).*"
_PASS_ORDER = "Pass order='bytes' or order='dwords'."
ASK_ORDER = f"could be bytes in memory order or dwords. {_PASS_ORDER}"
_WORD = re.compile(r"(0x)?([0-9a-f]++)", re.IGNORECASE)
_TOKEN = re.compile(r"[^\s,]++")

Lines = Iterable[tuple[int, str]]  # Each with its number.


def pattern(text: str) -> re.Pattern[str]:
    """In a grammar, `~` is a space that does not end the line."""
    return re.compile(text.replace("~", r"[^\S\n]"), re.IGNORECASE | re.MULTILINE)


def error(line: int, text: str, cause: str) -> IsalabError:
    return IsalabError(f"Line {line}: {text.strip()[:80]!r} {cause}")


def warn_of_order(tool: str, stacklevel: int) -> None:
    """For hex that is read as numbers, though `tool` would print bytes in just that shape."""
    message = (
        "Each group of this hex is read as a little-endian number, as objdump prints it. "
        f"If it comes from `{tool}`, it is bytes in memory order. {_PASS_ORDER}"
    )
    warnings.warn(message, IsalabWarning, stacklevel=stacklevel + 1)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def read_words(lines: Lines, order: str | None) -> bytes:
    """Two digits are a byte and eight are a dword. Anything else, or a mix of the two, needs `order`."""
    code = bytearray()
    first_size = 0
    for number, line in lines:
        for token in _TOKEN.findall(line):
            try:
                word = _word_bytes(token, order)
            except IsalabError as failure:
                raise error(number, token, str(failure)) from None
            first_size = first_size or len(word)
            if len(word) != first_size and not order:
                cause = "mixes bytes and dwords. Is the paste cut short, or is there a column of addresses?"
                raise error(number, token, cause)
            code += word
    return bytes(code)


def _word_bytes(token: str, order: str | None) -> bytes:
    if not (word := _WORD.fullmatch(token)):
        raise IsalabError("is not hex. Paste bytes or dwords, not assembly.")
    is_number, digits = word.groups()
    if is_number and len(digits) < (8 if order == "dwords" else 2):
        digits = digits.zfill(8 if order == "dwords" else 2)
    unit = order or {2: "bytes", 8: "dwords"}.get(len(digits))
    if unit is None and (is_number or len(digits) % 2 == 0):
        raise IsalabError(ASK_ORDER)
    if len(digits) % (8 if unit == "dwords" else 2):
        length = counted(len(digits), "digit")
        raise IsalabError(f"has {length}, which is no whole number of {unit or 'bytes'}.")
    data = bytes.fromhex(digits)
    if unit == "bytes":
        return data
    if is_number:  # One number, such as a 64-bit instruction: its low dword comes first.
        return data[::-1]
    return b"".join(data[start : start + 4][::-1] for start in range(0, len(data), 4))
