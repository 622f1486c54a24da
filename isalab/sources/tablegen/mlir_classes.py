"""MLIR's enum classes, known by name so that no LLVM checkout is needed.

The patterns cover the `EnumAttr` spellings and the newer `Enum` ones.
"""

import operator
import re
import reprlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce

from isalab.sources.tablegen.records import Lazy, Record, Unresolved

_WIDTH = r"I(?P<width>8|16|32|64)"
_BIT_CASE = rf"(?:{_WIDTH})?BitEnum(?:Attr)?Case"
# Name pattern, the kind of enum or the role of the case, and the template parameters.
_ENUMS = (
    (rf"(?:{_WIDTH}|Int|Str)Enum(?:Attr)?|EnumInfo", "int", "name summary cases width"),
    ("EnumAttrInfo", "int", "name cases baseClass"),
    (rf"(?:{_WIDTH})?BitEnum(?:Attr)?", "bit", "name summary cases width"),
    ("BitEnumBase", "bit", "cases"),
)
_CASES = (
    (rf"(?:{_WIDTH}|Str)Enum(?:Attr)?Case|EnumCase|EnumAttrCaseInfo", "value", "sym val str width"),
    ("IntEnumAttrCaseBase", "value", "sym str val"),
    (rf"{_BIT_CASE}(?:Base)?", "mask", "sym val str width"),
    (rf"{_BIT_CASE}None", "none", "sym str width"),
    (rf"{_BIT_CASE}Bit", "bit", "sym pos str width"),
    (rf"{_BIT_CASE}Group", "group", "sym cases str"),
)


@dataclass(frozen=True)
class MlirClass:
    is_enum: bool
    kind: str
    parameters: tuple[str, ...]
    width: int | None

    def apply(self, record: Record, positional: list[Lazy], named: dict[str, Lazy]) -> None:
        """Gives `record` the fields that deriving from this class would."""
        width = self.width
        if width is None and positional:
            # The generic classes take the integer type first: IntEnumAttr<I8, ...>.
            with suppress(Unresolved):
                if isinstance(first := positional[0].get(), Record):
                    width, positional = first.get("bitwidth"), positional[1:]
        arguments = dict(zip(self.parameters, positional, strict=False)) | named

        def required(name: str) -> Lazy:
            def missing() -> None:
                raise Unresolved(f"the template argument {name!r}")

            return arguments.get(name) or Lazy(missing)

        if self.is_enum:
            record.enum_kind = self.kind
            record.fields |= {"separator": Lazy.of("|"), "printBitEnumPrimaryGroups": Lazy.of(0)}
            if "name" in self.parameters:
                record.fields |= {
                    "className": required("name"),
                    "summary": arguments.get("summary", Lazy.of(None)),
                    "enumerants": required("cases"),
                    "bitwidth": arguments.get("width", Lazy.of(width or 32)),
                    "cppNamespace": Lazy.of(""),
                }
            return
        values = {
            "none": Lazy.of(0),
            "bit": Lazy(lambda: _bit(required("pos").get())),
            "group": Lazy(lambda: reduce(operator.or_, (c.get("value") for c in required("cases").get()), 0)),
        }
        record.case_role = self.kind
        record.fields |= {
            "symbol": required("sym"),
            "str": arguments.get("str", required("sym")),
            # Only StrEnumAttrCase, which has no width, may leave the value to C++.
            "value": values.get(self.kind)
            or (required("val") if width else arguments.get("val", Lazy.of(-1))),
        }


def _bit(position: int) -> int:
    if position not in range(64):
        raise Unresolved(f"a bit position from 0 to 63, not {reprlib.repr(position)}")
    return 1 << position


@lru_cache(maxsize=1024)
def mlir_class(name: str) -> MlirClass | None:
    for table in (_ENUMS, _CASES):
        for pattern, kind, parameters in table:
            if match := re.fullmatch(pattern, name):
                width = match.groupdict().get("width")
                return MlirClass(
                    table is _ENUMS, kind, tuple(parameters.split()), int(width) if width else None
                )
    return None
