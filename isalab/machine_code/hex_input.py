"""Machine code as people paste it."""

import re

import numpy as np

from isalab.errors import IsalabError, choice

CodeLike = bytes | bytearray | memoryview | str | np.ndarray | list[int] | tuple[int, ...]

_ENCODING_COMMENT = re.compile(r"encoding:\s*\[([^\]]*)\]")
_OBJDUMP_COMMENT = re.compile(r"(?://|;)\s*[0-9a-f]{6,16}:((?:\s+[0-9a-f]{8}\b)+)", re.IGNORECASE)
_ADDRESS = re.compile(r"^\s*(?:0x)?[0-9a-f]+:\s((?:\s*(?:0x)?[0-9a-f]{2,8}\b(?!\w))+)", re.IGNORECASE)
# A semicolon straight after one byte or dword and before another starts no comment.
_SEPARATOR = re.compile(r"(?<=[0-9a-f]);(?= ?(?:0x[0-9a-f]+|[0-9a-f]{2}|[0-9a-f]{8})\b)", re.IGNORECASE)
_DECORATION = re.compile(r"(?://|;|#).*|^\s*(?:\.byte|\.long|b(?=['\"]))|\\x|[\[\]{}(),'\"`]")
_TOKEN = re.compile(r"(0x)?([0-9a-f]+)", re.IGNORECASE)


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
    text = text.removeprefix("\ufeff")
    # In a listing, the lines with no bytes are labels, directives and headings.
    if listed := _ENCODING_COMMENT.findall(text):
        if fixup := next((found for found in listed if re.search(r"\b[A-Z]\b", found)), None):
            raise IsalabError(f"[{fixup}] has placeholders for a label. Assemble to an object file first.")
        return _parse_plain(" ".join(listed), "bytes")
    if listed := _OBJDUMP_COMMENT.findall(text):
        return _parse_plain(" ".join(listed), "dwords")
    lines = _SEPARATOR.sub(" ", text).splitlines()
    if addressed := [match[1] for line in lines if (match := _ADDRESS.match(line))]:
        lines = addressed
    return _parse_plain("\n".join(_DECORATION.sub(" ", line) for line in lines), order)


def _parse_plain(text: str, order: str | None) -> bytes:
    code = bytearray()
    for number, line in enumerate(text.split("\n"), 1):
        for token in line.replace(",", " ").split():
            if not (match := _TOKEN.fullmatch(token)):
                raise IsalabError(
                    f"Line {number}: {token[:40]!r} is not hex. Paste bytes or dwords, not assembly."
                )
            code += _token_bytes(match[2], bool(match[1]), order, f"Line {number}: {token[:40]!r}")
    return bytes(code)


def _token_bytes(digits: str, is_number: bool, order: str | None, where: str) -> bytes:
    """Two digits are a byte. Eight are a dword, as objdump prints them."""
    if len(digits) <= 2 and (order != "dwords" or not is_number) and (is_number or len(digits) == 2):
        return bytes([int(digits, 16)])
    if order == "bytes" and len(digits) % 2 == 0:
        return bytes.fromhex(digits)
    if order != "bytes" and (len(digits) == 8 or (is_number and len(digits) < 8 and order == "dwords")):
        return int(digits, 16).to_bytes(4, "little")
    if order == "dwords" and len(digits) % 8 == 0:
        return b"".join(bytes.fromhex(digits[start : start + 8])[::-1] for start in range(0, len(digits), 8))
    if order or (len(digits) % 2 and not is_number):
        raise IsalabError(
            f"{where} has {len(digits)} digits, which is no whole number of {order or 'bytes'}."
        )
    raise IsalabError(
        f"{where} could be bytes in memory order or dwords. Pass order='bytes' or order='dwords'."
    )


def as_hex(data: bytes, order: str | None = None) -> str:
    """Text that `as_bytes` reads back: dwords as objdump prints them, where the length allows."""
    if order == "bytes" or len(data) % 4:
        return data.hex(" ")
    return " ".join(data[start : start + 4][::-1].hex().upper() for start in range(0, len(data), 4))
