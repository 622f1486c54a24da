"""Machine code as people paste it."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from isalab.errors import IsalabError, choice

CodeLike = bytes | bytearray | memoryview | str | np.ndarray | list[int] | tuple[int, ...]

MAX_CHARACTERS = 256 * 2**20
_ENCODING_COMMENT = re.compile(r"encoding:\s*+(?:\[([^\]]*+)(\]?)|\Z)")
# The dwords, and what a cut left of another.
_OBJDUMP_COMMENT = re.compile(
    r"(?://|;)\s*+[0-9a-f]{6,16}:((?:\s++[0-9a-f]{8}\b(?![^\S\n]<.{0,999}>:))*)(\s*+[0-9a-f]{0,7}\s*+\Z)?",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"^\s*+(?:0x)?[0-9a-f]++:\s((?:\s*+(?:0x)?[0-9a-f]{2,8}\b)+(?:\s[0-9a-f]$)?)", re.IGNORECASE
)
# A semicolon straight after one byte or dword and before another starts no comment.
_SEPARATOR = re.compile(r"(?<=[0-9a-f]);(?= ?(?:0x[0-9a-f]+|[0-9a-f]{2}|[0-9a-f]{8})\b)", re.IGNORECASE)
_DECORATION = re.compile(r"(?://|;|#).*|^\s*(?:\.byte|\.long|b(?=['\"]))|\\x|[\[\]{}(),'\"`]")
_TOKEN = re.compile(r"(?:(0x)?([0-9a-f]++)(?![^\s,])|[^\s,]++)", re.IGNORECASE)

Lines = Iterable[tuple[int, str]]  # Each with its number.


def as_bytes(code: CodeLike, order: str | None = None) -> bytes:
    """`order` says how to read a long run of hex digits: as "bytes" in memory order, or as "dwords"."""
    if isinstance(code, str):
        return _parse(code, order and choice("order", order, ("bytes", "dwords")))
    if isinstance(code, bytes | bytearray | memoryview):
        return bytes(code)
    if isinstance(code, np.ndarray) and code.dtype.kind in "iu" and code.dtype.itemsize in (1, 4):
        return code.astype(code.dtype.newbyteorder("<")).tobytes()
    if isinstance(code, list | tuple) and all(isinstance(item, int) and 0 <= item < 256 for item in code):
        return bytes(code)
    raise IsalabError(
        "Machine code must be bytes, hex text, a list of byte values, or a uint8 or uint32 array."
    )


def _parse(text: str, order: str | None) -> bytes:
    if len(text) > MAX_CHARACTERS:
        raise IsalabError(
            f"The hex is longer than the limit of {MAX_CHARACTERS >> 20} MiB. Pass bytes instead."
        )
    if re.match(r"\ufeff?\s*+<(?:!doctype html|html)", text, re.IGNORECASE):
        raise IsalabError("This is an HTML page, not hex. Copy the raw text instead.")
    text = text.removeprefix("\ufeff")
    # In a listing, the lines with no bytes are labels, directives and headings.
    if listed := list(_assembler_bytes(text)):
        return _parse_plain(listed, "bytes")
    if listed := list(_objdump_dwords(text)):
        return _parse_plain(listed, "dwords")
    lines = list(enumerate(_SEPARATOR.sub(" ", text).splitlines(), 1))
    lines = list(_addressed(lines)) if any(_ADDRESS.match(line) for _, line in lines) else lines
    return _parse_plain(((number, _DECORATION.sub(" ", line)) for number, line in lines), order)


def _numbered(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    number, offset = 1, 0
    for found in pattern.finditer(text):
        number, offset = number + text.count("\n", offset, found.start()), found.start()
        yield number, found


def _assembler_bytes(text: str) -> Lines:
    for number, found in _numbered(_ENCODING_COMMENT, text):
        if not found[2]:
            raise IsalabError(f"Line {number}: the list of bytes has no end. Is the paste cut short?")
        if re.search(r"\b[A-Z]\b", found[1]):
            raise IsalabError(
                f"Line {number}: [{found[1][:80]}] has placeholders for a label. "
                "Assemble to an object file first."
            )
        yield number, found[1]


def _objdump_dwords(text: str) -> Lines:
    for number, found in _numbered(_OBJDUMP_COMMENT, text):
        if found[2] is not None and (found[2].strip() or not found[1]):
            raise IsalabError(f"Line {number}: its last dword is not whole. Is the paste cut short?")
        if found[1]:
            yield number, found[1]


def _addressed(lines: Lines) -> Lines:
    for number, line in lines:
        if found := _ADDRESS.match(line):
            yield number, found[1]
        elif all(token[2] for token in _TOKEN.finditer(line)):  # The rest of a line that was wrapped.
            yield number, line


def _parse_plain(lines: Lines, order: str | None) -> bytes:
    code = bytearray()
    for number, line in lines:
        for token in _TOKEN.finditer(line):
            try:
                code += _token_bytes(token[2], bool(token[1]), order)
            except IsalabError as error:
                raise IsalabError(f"Line {number}: {token[0][:40]!r} {error}") from None
    return bytes(code)


def _token_bytes(digits: str | None, is_number: bool, order: str | None) -> bytes:
    """Two digits are a byte. Eight are a dword, as objdump prints them."""
    if digits is None:
        raise IsalabError("is not hex. Paste bytes or dwords, not assembly.")
    if len(digits) <= 2 and (order != "dwords" or not is_number) and (is_number or len(digits) == 2):
        return bytes([int(digits, 16)])
    if order == "bytes" and len(digits) % 2 == 0:
        return bytes.fromhex(digits)
    if order != "bytes" and (len(digits) == 8 or (is_number and len(digits) < 8 and order == "dwords")):
        return int(digits, 16).to_bytes(4, "little")
    if order == "dwords" and len(digits) % 8 == 0:
        return np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4").tobytes()
    if order or (len(digits) % 2 and not is_number):
        raise IsalabError(f"has {len(digits)} digits, which is no whole number of {order or 'bytes'}.")
    raise IsalabError("could be bytes in memory order or dwords. Pass order='bytes' or order='dwords'.")


def as_hex(data: bytes, order: str | None = None) -> str:
    """Text that `as_bytes` reads back: dwords as objdump prints them, where the length allows."""
    if order == "bytes" or len(data) % 4:
        return data.hex(" ")
    return " ".join(data[start : start + 4][::-1].hex().upper() for start in range(0, len(data), 4))
