"""Rows of memory after their addresses. The addresses and the column of text must agree with the bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from isalab.errors import IsalabError
from isalab.sources.hex.words import ASK_ORDER, COMMENT, error, pattern, warn_of_order

MAX_BYTES = 64 * 2**20
_AS_TEXT = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
_HEADING = pattern(
    rf"~*+(?:{COMMENT}|.*:~++file format .*|(?:Contents|Hex dump) of section '?\.text\S*:"
    r"|NOTE: This section has relocations .*)?~*+"
)
_PAIRS = pattern(r"^~*+\w++:~++[0-9a-f]{4}~")  # Plain xxd. Its -e makes groups of four bytes.


class Reading(NamedTuple):
    """One way to read a dump. It must hold for every row."""

    is_swapped: bool  # Whether a group is a little-endian number.
    base: int = 16  # Of the addresses.


@dataclass(frozen=True)
class Dump:
    tool: str
    address: str
    group: str
    readings: tuple[Reading, ...]  # What the tool's options leave open.
    text: tuple[str, ...]  # How the column of text may be framed.
    mark: str = ""  # What one row must start with, where the rest could be plain hex.
    is_usually_swapped: bool = False  # Then an open order gives a warning, not an error.

    def fits(self, text: str) -> bool:
        group, orders = pattern(self.group), {reading.is_swapped for reading in self.readings}
        for row in pattern(rf"^~*+(?={self.mark}){self.address}~(?P<rest>.{{1,2000}})$").finditer(text):
            # A row of spaces shows no text, and could as well be plain hex.
            if any((self._row(row["rest"], group, swapped) or b"").strip() for swapped in orders):
                return True
            if row.start() > 10_000:
                break
        return False

    def read(self, text: str, order: str | None) -> bytes:
        swapped, in_order = self._codes(text)
        is_open = bool(swapped and in_order - swapped)
        if is_open and _PAIRS.search(text):
            order = "bytes"
        if is_open and order is None and not self.is_usually_swapped:
            raise IsalabError(f"The groups of this {self.tool} dump {ASK_ORDER}")
        codes = in_order if not swapped or (is_open and order == "bytes") else swapped
        if len(codes) > 1:
            raise IsalabError("The addresses could be hex or octal, so the size is unclear. Dump with xxd.")
        if is_open and order is None:
            warn_of_order("od --endian=big", stacklevel=6)
        return codes.pop()

    def _codes(self, text: str) -> tuple[set[bytes], set[bytes]]:
        """What the text can mean if its groups are little-endian numbers, and if they are in memory order."""
        codes: dict[bool, set[bytes]] = {True: set(), False: set()}
        failures: list[tuple[int, IsalabError]] = []
        for reading in self.readings:
            parts: list[bytes] = []
            try:
                parts.extend(self._parts(text, *reading))
                codes[reading.is_swapped].add(b"".join(parts))
            except IsalabError as failure:
                failures.append((len(parts), failure))
        if len(failures) == len(self.readings):  # The reading that got furthest names the cause.
            raise max(failures, key=lambda failure: failure[0])[1]
        return codes[True], codes[False]

    def _parts(self, text: str, swapped: bool, base: int) -> Iterator[bytes]:
        row_pattern, group = pattern(rf"~*+{self.address}(?:~(?P<rest>.{{0,2000}}))?"), pattern(self.group)
        last, repeats = b"", 0
        start = end = None
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip() == "*" and last:
                repeats = number
                continue
            if not (row := row_pattern.fullmatch(line)):
                if _HEADING.fullmatch(line):
                    continue
                raise error(number, line, f"is no row of this {self.tool} dump.")
            rest = (row["rest"] or "").strip()
            if (data := self._row(rest, group, swapped) if rest else b"") is None:
                cause = f"is no row of this {self.tool} dump: its hex and its text differ. Is it cut short?"
                raise error(number, line, cause)
            try:
                address = int(row["address"], base)
            except ValueError:
                raise error(number, line, "has no address.") from None
            start, gap = (address, 0) if start is None or end is None else (start, address - end)
            if address - start > MAX_BYTES:
                raise error(number, line, f"lies past the limit of {MAX_BYTES >> 20} MiB.")
            if repeats and gap > 0 and gap % len(last) == 0:
                last *= 1 + gap // len(last)
            elif not data and -8 < gap < 0 and not any(last[gap:]):
                last = last[:gap]  # The last address gives the size. Zeros filled up the last group.
            elif gap or repeats:
                cause = "does not follow the row before it. Is a row missing, or there twice?"
                raise error(number, line, cause)
            yield last
            last, repeats, end = data, 0, address + len(data)
        if repeats:
            raise error(repeats, "*", "repeats a row, and no address says how often. Is it cut short?")
        yield last

    def _row(self, rest: str, group: re.Pattern[str], swapped: bool) -> bytes | None:
        """The groups end where the remainder is their text. Only one split has the right lengths."""
        cells, data = rest.split(), b""
        remainder = "".join(cells)
        for cell in cells:
            if not group.fullmatch(cell):
                break
            digits = bytes.fromhex(cell.lower().removeprefix("0x"))
            data, remainder = data + (digits[::-1] if swapped else digits), remainder[len(cell) :]
            shown = data.translate(_AS_TEXT).decode().replace(" ", "")
            # od shows no text for the zeros that fill up its last group.
            shorter = (shown[:-count] for count in range(1, len(digits)) if not any(data[-count:]))
            if any(remainder == frame.format(shown) for frame in self.text) or (
                ">{}<" in self.text and remainder in map(">{}<".format, shorter)
            ):
                return data
        return None


_ADDRESS = "(?P<address>[0-9a-f]{%s})"
_BYTES, _NUMBER = "(?:[0-9a-f]{2})+", "(?:[0-9a-f]{2}|[0-9a-f]{4}|[0-9a-f]{8}|[0-9a-f]{16})"
_IN_ORDER, _SWAPPED = (Reading(is_swapped=False),), (Reading(is_swapped=True),)
# With seven digits, hex addresses are hexdump's, which cannot print big-endian numbers.
_OD = tuple(Reading(is_swapped, base) for is_swapped in (True, False) for base in (8, 10))
_OD_TEXT = ("", ">{}<")
DUMPS = (
    Dump("xxd", f"(?:0x)?{_ADDRESS % '4,16'}:", _BYTES, _IN_ORDER + _SWAPPED, ("{}",)),
    Dump("hexdump -C", _ADDRESS % 8, "[0-9a-f]{2}", _IN_ORDER, ("|{}|",)),
    Dump("section", f"(?:0x)?{_ADDRESS % '4,16'}", _BYTES, _IN_ORDER, ("{}",)),
    Dump("hexdump or od", _ADDRESS % 7, _NUMBER, _SWAPPED + _OD, _OD_TEXT, is_usually_swapped=True),
    Dump("od -Ax", _ADDRESS % 6, _NUMBER, _SWAPPED + _IN_ORDER, _OD_TEXT, "000000", is_usually_swapped=True),
    Dump("gdb", f"0x{_ADDRESS % '1,16'}(?:~<.*>)?:", f"0x{_NUMBER}", _SWAPPED, ("",)),
)
