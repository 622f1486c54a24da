"""The names of element types: ours, and numpy's, MLIR's and IREE's for the same things."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from isalab.errors import unknown_name

# Wide to narrow, the order of tables and plots. int32 is only an accumulator.
_SPELLINGS = {
    "fp64": r"(?:fp?|float)64|double",
    "fp32": r"(?:fp?|float)32|single",
    "tf32": r"(?:tf|xf|tfloat|tensorfloat)32",
    "fp16": r"(?:fp?|float)16|half",
    "bf16": r"(?:bf|bfloat)16",
    "fp8": r"(?:mx)?fp8|bf8|float8|(?:fp?8|float8)?(?:e4m3|e5m2)(?:fn|fnuz)?",
    "fp6": r"(?:mx)?fp6|bf6|f6|(?:fp?6|float6)?(?:e2m3|e3m2)(?:fn)?",
    "fp4": r"(?:mx|nv)?fp4|(?:fp?4|float4)?e2m1(?:fn)?",
    "int32": r"(?:[su]?i|u?int)32",
    "int8": r"(?:[su]?i|iu|u|u?int)8",
    "int4": r"(?:[su]?i|iu|u|u?int)4",
}
DTYPES = tuple(_SPELLINGS)
INPUT_DTYPES = tuple(name for name in DTYPES if name != "int32")


@dataclass(frozen=True)
class ElementType:
    dtype: str
    fp8_flavour: str | None = None  # FNUZ or OCP, where the name says which.


def type_text(name: Any) -> str:
    """The name of a type that is given as text, or as a type of numpy's."""
    is_numpy = isinstance(name, np.dtype) or (isinstance(name, type) and issubclass(name, np.generic))
    return str(np.dtype(name).name if is_numpy else name)


@cache
def type_bits(name: str) -> int:
    """The width of one of `DTYPES`, or of a type as MLIR spells it."""
    return int(re.findall(r"\d+", name)[0])


def find_dtype(name: object) -> ElementType:
    return _spelt(type_text(name))


@lru_cache(maxsize=256)
def _spelt(text: str) -> ElementType:
    folded = re.sub(r"^\w+\.|[\s_-]", "", text.strip().lower())
    for dtype, pattern in _SPELLINGS.items():
        if re.fullmatch(pattern, folded):
            return ElementType(dtype, _flavour(folded) if dtype == "fp8" else None)
    raise unknown_name("type", text, INPUT_DTYPES)


def _flavour(name: str) -> str | None:
    if name.endswith("fnuz"):
        return "FNUZ"
    # A bare e4m3 or e5m2 is said of both flavours; MLIR's f8E5M2 and numpy's float8_e5m2 are OCP's.
    return "OCP" if name.endswith("fn") or name in ("f8e5m2", "float8e5m2") else None
