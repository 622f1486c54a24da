"""Machine code as people paste it."""

import re

import numpy as np

from isalab.errors import IsalabError, choice
from isalab.sources.hex.commands import split_surroundings
from isalab.sources.hex.dumps import DUMPS
from isalab.sources.hex.listings import LISTED_BYTES, LISTINGS
from isalab.sources.hex.literals import read_literal
from isalab.sources.hex.words import error, line_at, pattern, warn_of_order

CodeLike = bytes | bytearray | memoryview | str | np.ndarray | list[int] | tuple[int, ...]

MAX_CHARACTERS = 256 * 2**20
# One dword to a line, with small letters, is how `xxd -p` prints four bytes. Listings print capitals.
_LONE_DWORDS = re.compile(r"(?=[^a-f]*+[a-f])(?:\s*+[0-9a-f]{8}[^\S\n]*+(?:\n|\Z))++\s*+")
_OTHER_DUMP = pattern(r"^(?:0{7}|0{8}:|0x[0-9a-f]++(?:~<.*>)?:)~++(?:-?\d++~*+)++.*")
_CONTAINERS = {
    b"\x7fELF\x02\x01\x01": "an ELF file",
    b"__CLANG_OFFLOAD_BUNDLE__": "an offload bundle",
    **{b"CCOB%c\0" % version: "a compressed offload bundle" for version in (1, 2, 3)},
}


def as_bytes(code: CodeLike, order: str | None = None) -> bytes:
    """`order` says how to read a long run of hex digits: as "bytes" in memory order, or as "dwords"."""
    if isinstance(code, str):
        data = _parse(code, order and choice("order", order, ("bytes", "dwords")))
    elif isinstance(code, np.ndarray) and code.dtype.kind in "iu" and code.dtype.itemsize in (1, 4):
        data = code.astype(code.dtype.newbyteorder("<")).tobytes()
    elif isinstance(code, bytes | bytearray | memoryview) or (
        isinstance(code, list | tuple) and all(isinstance(item, int) and 0 <= item < 256 for item in code)
    ):
        data = bytes(code)
    else:
        raise IsalabError(
            "Machine code must be bytes, hex text, a list of byte values, or a uint8 or uint32 array."
        )
    for start, kind in _CONTAINERS.items():
        if data.startswith(start):
            raise IsalabError(
                f"These bytes are {kind}, which starts with a header, not with instructions. "
                "Open the file with read_kernels, or with `isalab kernels`."
            )
    return data


def _parse(text: str, order: str | None) -> bytes:
    if len(text) > MAX_CHARACTERS:
        raise IsalabError(
            f"The hex is longer than the limit of {MAX_CHARACTERS >> 20} MiB. Pass bytes instead."
        )
    if re.match(r"\ufeff?\s*+<(?:!doctype html|html)", text, re.IGNORECASE):
        raise IsalabError("This is an HTML page, not hex. Copy the raw text instead.")
    text, stated = split_surroundings(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    for dump in DUMPS:
        if dump.fits(text):
            return dump.read(text, order or stated)
    for listing in LISTINGS:
        if listing.row.search(text):
            return listing.read(text, order)
    if row := pattern(LISTED_BYTES + ".*").search(text):
        raise error(line_at(text, row.start()), row[0], "lists bytes, but something else follows them.")
    if row := _OTHER_DUMP.search(text):
        cause = "is a row of a dump that is not in hex. Dump with xxd, `hexdump -C` or gdb's `x/xw`."
        raise error(line_at(text, row.start()), row[0], cause)
    # "dwords" would refuse the single bytes of `od -An -tx1`, and eight digits are a dword anyway.
    data = read_literal(text, order or (stated if stated == "bytes" else None))
    is_open = not (order or stated) and _LONE_DWORDS.fullmatch(text)
    if is_open and data != bytes.fromhex("".join(text.split())):
        warn_of_order("xxd -p", stacklevel=5)
    return data


def as_hex(data: bytes, order: str | None = None) -> str:
    """Text that `as_bytes` reads back: dwords as objdump prints them, where the length allows."""
    if order == "bytes" or len(data) % 4:
        return data.hex(" ")
    return " ".join(data[start : start + 4][::-1].hex().upper() for start in range(0, len(data), 4))
