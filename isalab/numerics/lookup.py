"""Finds the number format that a name means on a target."""

import re
import warnings
from functools import cache

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.catalog.dtypes import type_text
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target, architectures
from isalab.errors import IsalabError, IsalabWarning, unknown_name
from isalab.frames import build_frame
from isalab.numerics.base import NumberFormat
from isalab.numerics.floats import FloatFormat
from isalab.numerics.integers import UNSIGNED_WIDTHS, WIDTHS, IntegerFormat

_COLUMNS = {
    "name": "string",
    "title": "string",
    "bits": "Int64",
    "signed": "boolean",
    "exponent_bits": "Int64",
    "mantissa_bits": "Int64",
    "bias": "Int64",
    "min": "Float64",
    "max": "Float64",
    "smallest_normal": "Float64",
    "smallest_subnormal": "Float64",
    "eps": "Float64",
    "has_infinity": "boolean",
    "has_nan": "boolean",
    "has_negative_zero": "boolean",
    "overflow": "string",
    "mlir": "string",
    "numpy": "string",
    "source": "string",
}
# AMD's two 8-bit floats, in each flavour.
FP8_FORMATS = {
    "fp8": {"OCP": "e4m3fn", "FNUZ": "e4m3fnuz"},
    "bf8": {"OCP": "e5m2", "FNUZ": "e5m2fnuz"},
}
_FP8 = re.compile(r"(?:ocp)?(?:(?P<amd>fp8|bf8)|(?:fp8|bf8)?(?P<fields>e4m3|e5m2))(?:ocp|fnuz)?")


def number_format(name: object, target: TargetLike | None = None) -> NumberFormat:
    """A number format, which turns bit patterns into values and back.

    Args:
        name: AMD's, MLIR's, numpy's or PyTorch's name, or a numpy type. `"fp8"` and `"bf8"` need a target.
            `"e4m3"` and `"e5m2"` follow the target, and are OCP's without one.
        target: The target or device whose FP8 flavour to take. A name that states the other flavour gives
            a warning.

    Returns:
        An object with `.decode`, `.encode`, `.round`, `.values`, `.neighbours` and `.explain`. It also has
        `.bits`, `.fields`, `.min`, `.max` and `.overflow`. A float format adds `.bias`, `.eps`,
        `.smallest_normal`, `.smallest_subnormal`, `.has_nan`, `.has_infinity` and numpy's `.dtype`.

    Example:
        >>> [isalab.number_format("fp8", target).decode(0x7E) for target in ("gfx942", "gfx950")]
        [224.0, 448.0]
    """
    found = None if target is None else find_target(target)
    if isinstance(name, NumberFormat):
        return _checked(name, found)
    text = type_text(name)
    key = _key(text)
    if fp8 := _FP8.fullmatch(key):
        return _checked(_fp8_format(fp8, text, found), found)
    if key in _spellings():
        return _checked(_spellings()[key], found)
    if key in ("f8e4m3", "float8e4m3"):
        raise IsalabError(
            f"{text!r} is the E4M3 with infinities, which no known target uses. Write 'e4m3fn' or 'e4m3fnuz'."
        )
    if key in ("iu4", "iu8"):
        raise IsalabError(
            f"{text!r} is signed or unsigned by a modifier. Write 'int{key[2]}' or 'uint{key[2]}'."
        )
    raise unknown_name("number format", text, [*all_formats(), *FP8_FORMATS])


def float_format(name: object) -> FloatFormat:
    found = number_format(name)
    if not isinstance(found, FloatFormat):
        raise IsalabError(f"Expected a floating-point format, not {found.name}.")
    return found


def number_formats() -> pd.DataFrame:
    """The number formats, with their fields, limits and special values.

    Returns:
        A row per format. The main columns are `bits`, `exponent_bits`, `mantissa_bits`, `bias`, `max`,
        `smallest_normal`, `eps` and `overflow`. A limit that a format lacks is NaN.

    Example:
        >>> isalab.number_formats().loc[["e4m3fn", "e4m3fnuz", "e2m1"], ["bias", "max", "overflow"]]
                  bias    max   overflow
        name
        e4m3fn       7  448.0        NaN
        e4m3fnuz     8  240.0        NaN
        e2m1         1    6.0  saturates
    """
    never = dict.fromkeys(("has_infinity", "has_nan", "has_negative_zero"), False)
    rows = [
        {column: getattr(found, column, never.get(column)) for column in _COLUMNS}
        for found in all_formats().values()
    ]
    limits = [row | {"min": float(row["min"] or 0), "max": float(row["max"] or 0)} for row in rows]
    # pandas prints a nullable float with six decimals, which makes 0.0 of the smallest limits.
    plain = {name: float for name, dtype in _COLUMNS.items() if dtype == "Float64"}
    return build_frame(limits, _COLUMNS, index="name").astype(plain)


@cache
def all_formats() -> dict[str, NumberFormat]:
    floats = [
        FloatFormat(**{column: cell for column, cell in row.items() if column != "aliases"})
        for row in load_rows("number_formats", _COLUMNS)
    ]
    integers = [IntegerFormat.of(bits, signed=False) for bits in UNSIGNED_WIDTHS]
    integers += [IntegerFormat.of(bits, signed) for bits in WIDTHS for signed in (True, False)]
    return {found.name: found for found in (*floats, *integers)}


def _key(text: str) -> str:
    return re.sub(r"^\w+\.|^fmt_num_|[\s_()-]", "", text.strip().lower())


@cache
def _spellings() -> dict[str, NumberFormat]:
    aliases = {row["name"]: (row["aliases"] or "").split() for row in load_rows("number_formats")}
    spellings: dict[str, NumberFormat] = {}
    for name, found in all_formats().items():
        names = [name, found.title, found.mlir, *aliases.get(name, ())]
        if isinstance(found, FloatFormat):
            fields = [name, found.mlir[2:]] if name.startswith("e") else []
            names += [
                prefix + each for each in fields for prefix in ("", f"f{found.bits}", f"fp{found.bits}")
            ]
            names += [] if found.ignored_bits else [found.numpy]
        else:
            names.append(f"{'si' if found.signed else 'u'}{found.bits}")
        spellings |= {_key(each): found for each in names}
    return spellings


def _fp8_format(match: re.Match[str], text: str, target: Target | None) -> NumberFormat:
    flavours = FP8_FORMATS[match["amd"] or ("fp8" if match["fields"] == "e4m3" else "bf8")]
    stated = next((flavour for flavour in flavours if flavour.lower() in match[0]), None)
    if target and not stated and target.architecture.fp8 not in flavours:
        raise IsalabError(f"{target.name} has no 8-bit floats. They are {_flavours_text()}.")
    if match["amd"] and not (stated or target):
        raise IsalabError(
            f"{text!r} needs a target: it is {_flavours_text()}. "
            f"Or name the format: {' or '.join(map(repr, flavours.values()))}."
        )
    return all_formats()[flavours[stated or (target.architecture.fp8 if target else "OCP")]]


def _checked(found: NumberFormat, target: Target | None) -> NumberFormat:
    """Warns of an 8-bit float that the target reads in the other flavour."""
    for flavours in FP8_FORMATS.values():
        native = flavours.get(target.architecture.fp8) if target else None
        if target and native and found.name != native and found.name in flavours.values():
            message = f"{target.name} reads these bytes as {native}, not as {found.name}."
            warnings.warn(message, IsalabWarning, stacklevel=3)
    return found


def _flavours_text() -> str:
    return "; ".join(
        f"{flavour} on {', '.join(each.targets[0] for each in architectures() if each.fp8 == flavour)}"
        for flavour in ("FNUZ", "OCP")
    )
