"""Takes AMD's `FMT_` names apart."""

import re
from collections.abc import Mapping

import pandas as pd

from isalab.frames import Row, build_frame

_COLUMNS = {
    "name": "string",
    "bits": "Int64",
    "kind": "string",
    "element": "string",
    "element_bits": "Int64",
    "count": "Int64",
    "matrix_role": "string",
    "rows": "Int64",
    "cols": "Int64",
    "description": "string",
}
_ELEMENT = r"(?P<element>(?P<family>[A-Z]+)(?P<width>[1-9]\d{0,3}))"
_NUMBER = re.compile(rf"FMT_NUM_(?P<packed>PK(?P<count>\d{{0,4}})_)?{_ELEMENT}")
_MATRIX = re.compile(rf"FMT_WMMA_(?P<role>AB|DC)_(?:(?P<rows>\d{{1,4}})X(?P<cols>\d{{1,4}})_)?{_ELEMENT}")
_FAMILIES = {
    "B": "untyped value",
    "I": "signed integer",
    "U": "unsigned integer",
    "IU": "integer, signed or unsigned by a modifier",
    "F": "float",
    "FP": "float",
    "BF": "float with the wider exponent",
    "M": "lane mask",
}
_OTHERS = {
    "FMT_ANY": ("any", "No fixed format; its width of 1 is a placeholder"),
    "FMT_BUF": ("address", "Base address of a scalar memory access"),
    "FMT_IMG": ("descriptor", "Image descriptor"),
    "FMT_IMG_BVH": ("descriptor", "Descriptor of a ray-tracing BVH"),
    "FMT_SAMP": ("descriptor", "Sampler descriptor"),
}
# WMMA formats give their widths for this wave size.
_LANES = 32


def formats_frame(bits_by_name: Mapping[str, int | None]) -> pd.DataFrame:
    rows = [{"name": name, "bits": bits, **_parts(name, bits)} for name, bits in bits_by_name.items()]
    return build_frame(rows, _COLUMNS, index="name")


def _parts(name: str, bits: int | None) -> Row:
    """What the name says. A name of an unknown pattern says nothing."""
    if name in _OTHERS:
        return dict(zip(("kind", "description"), _OTHERS[name], strict=True))
    if name.startswith("FMT_RSRC"):
        variant = ", ".join(name.lower().split("_")[2:])
        return {
            "kind": "descriptor",
            "description": "Buffer descriptor" + (f" ({variant})" if variant else ""),
        }
    if name.startswith("FMT_WMMA_INDEX"):
        return {
            "kind": "matrix",
            "matrix_role": "index",
            "description": "Positions of the non-zeros in a sparse A",
        }
    match = _NUMBER.fullmatch(name) or _MATRIX.fullmatch(name)
    if not match:
        return {}
    width = int(match["width"])
    element = f"{width}-bit {_FAMILIES.get(match['family'], match['family'])}"
    parts: Row = {"element": match["element"], "element_bits": width}
    if match.re is _MATRIX:
        return parts | _matrix_parts(match, bits, width, element)
    if not match["packed"]:
        return parts | {"kind": "scalar", "count": 1, "description": element}
    count = int(match["count"]) if match["count"] else bits and bits // width
    return parts | {"kind": "packed", "count": count, "description": f"{count or 'Several'} × {element}"}


def _matrix_parts(match: re.Match[str], bits: int | None, width: int, element: str) -> Row:
    role = "A or B" if match["role"] == "AB" else "C or D"
    parts: Row = {"kind": "matrix", "matrix_role": match["role"]}
    if match["rows"]:
        rows, cols = int(match["rows"]), int(match["cols"])
        description = f"One lane's share of a {rows}×{cols} {role}: {element}"
        return parts | {
            "rows": rows,
            "cols": cols,
            "count": rows * cols // _LANES,
            "description": description,
        }
    # The names without a shape are RDNA3's, where even a 16-bit result takes a whole register.
    count = bits and bits // (width if match["role"] == "AB" else 32)
    return parts | {"count": count, "description": f"One lane's share of {role}: {element}"}
