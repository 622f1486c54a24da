"""Splits the contents of registers into elements."""

import re
import warnings
from functools import cache

import numpy as np
import pandas as pd

from isalab.catalog.bits import REGISTER_BITS, name_bits
from isalab.catalog.formats import formats
from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError, IsalabWarning, unknown_name
from isalab.frames import Row, frame_rows
from isalab.numerics.arrays import as_pattern
from isalab.numerics.base import NumberFormat
from isalab.numerics.integers import IntegerFormat
from isalab.numerics.lookup import number_format

_PREFIX = "FMT_NUM_"


def unpack_register(
    registers: object, format: object, target: TargetLike | None = None, *, signed: bool | None = None
) -> pd.DataFrame:
    """Splits the registers of one lane into their elements.

    Args:
        registers: One number, a list or pasted hex with the lowest register first, or bytes in memory order.
        format: A `FMT_NUM_` name from `formats()`, or a number format to fill the registers with.
        target: The target or device. FP8 and BF8 need it for their flavour.
        signed: Whether the elements have a sign. The IU4 and IU8 formats need it.

    Returns:
        A row per element, from the lowest bits up, with its `register`, `bit_offset`, `hex`, `value` and
        `kind`.

    Example:
        >>> isalab.unpack_register("0x7e38c080", "FMT_NUM_PK4_FP8", "gfx942")[["bit_offset", "hex", "value"]]
                 bit_offset   hex  value
        element
        0                 0  0x80    NaN
        1                 8  0xc0   -1.0
        2                16  0x38    0.5
        3                24  0x7e  224.0
    """
    name = str(format).strip().upper()
    count = None
    if name.startswith(("FMT_", "PK")):
        name = name if name.startswith("FMT_") else _PREFIX + name
        element, count = _packed(name, target, signed)
    else:
        element = number_format(format, target)
        name = element.name
        if signed is not None and signed != element.signed:
            kind = "signed" if element.signed else "unsigned"
            warnings.warn(f"{name} is {kind}, so signed={signed} is ignored.", IsalabWarning, stacklevel=2)
    contents, width = _contents(registers, element.bits * (count or 1), name)
    count = count or width // element.bits
    offsets = np.arange(count) * element.bits
    if spare := contents >> count * element.bits << count * element.bits:
        message = f"No element of {name} is in {name_bits(spare)}, which the input sets."
        warnings.warn(message, IsalabWarning, stacklevel=2)
    table = element.values([contents >> offset & (1 << element.bits) - 1 for offset in offsets.tolist()])
    place = {
        "register": offsets // REGISTER_BITS,
        "bit_offset": offsets % REGISTER_BITS,
        "bits": element.bits,
    }
    described = table[["format", "hex", "value", "kind"]].reset_index(drop=True)
    return pd.DataFrame(place).join(described).rename_axis("element")


@cache
def _numeric_formats() -> dict[str, Row]:
    return {
        row["name"]: row for row in frame_rows(formats().reset_index()) if row["name"].startswith(_PREFIX)
    }


def _packed(name: str, target: TargetLike | None, signed: bool | None) -> tuple[NumberFormat, int]:
    """The element of one of AMD's formats, and how many there are."""
    if name not in _numeric_formats():
        raise unknown_name("numeric format", name, _numeric_formats())
    row = _numeric_formats()[name]
    family, width = row["element"].rstrip("0123456789"), row["element_bits"]
    if family == "IU" and signed is None:
        raise IsalabError(f"{name} is signed or unsigned by a modifier. Pass signed=True or signed=False.")
    if family in ("IU", "B", "M"):
        width = width if width <= 64 else REGISTER_BITS
        return IntegerFormat.of(width, bool(signed)), row["bits"] // width
    if signed is not None:
        raise IsalabError(f"{name} has its own sign. `signed` is for the IU and untyped formats.")
    return number_format(row["element"], target), row["count"]


def _contents(registers: object, needed: int, name: str) -> tuple[int, int]:
    """The registers as one number, and its width."""
    whole_registers = -(-needed // REGISTER_BITS) * REGISTER_BITS
    if isinstance(registers, bytes | bytearray):
        contents, width = int.from_bytes(registers, "little"), 8 * len(registers)
    else:
        words = _words(registers)
        if not isinstance(words, list):
            width = max(whole_registers, _spanned(words) if not name.startswith(_PREFIX) else 0)
            return as_pattern(words, width, f"the registers of {name}"), width
        patterns = [as_pattern(word, REGISTER_BITS, "a register") for word in words]
        contents = sum(pattern << REGISTER_BITS * at for at, pattern in enumerate(patterns))
        width = REGISTER_BITS * len(patterns)
    if width < needed or (name.startswith(_PREFIX) and width > whole_registers):
        raise IsalabError(
            f"{name} takes {needed} bits, in {whole_registers // REGISTER_BITS} of a lane's registers, "
            f"and the input has {width}."
        )
    return contents, width


def _spanned(number: object) -> int:
    """The width of the registers that a number needs."""
    bits = abs(number).bit_length() if isinstance(number, int) else 0
    return -(-bits // REGISTER_BITS) * REGISTER_BITS


def _words(registers: object) -> object:
    """A list with a number for each register, or one number for all of them."""
    if isinstance(registers, str):
        words = re.findall(r"[^\s,{}\[\]]+", registers.lower())
        for word in words:
            if not re.fullmatch(r"0x[0-9a-f]+(?:_[0-9a-f]+)*|[0-9a-f]{8}", word):
                raise IsalabError(f"{word!r} is no register. Write hex, with 0x or with all eight digits.")
        is_one_number = len(words) == 1 and len(words[0]) > len("0x12345678")
        return int(words[0], 16) if is_one_number else [int(word, 16) for word in words]
    if isinstance(registers, np.ndarray | np.generic):
        if registers.ndim > 1:
            raise IsalabError(f"Expected one lane's registers, got an array of shape {registers.shape}.")
        if registers.ndim and registers.dtype.kind in "iu" and registers.dtype.itemsize < 4:
            raise IsalabError(f"A register has 32 bits, and these are {registers.dtype}. Pass `.tobytes()`.")
        return registers.tolist()
    return list(registers) if isinstance(registers, list | tuple | pd.Series) else registers
