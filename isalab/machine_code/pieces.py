"""A piece prints one operand or one modifier of an instruction."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from isalab.machine_code.bitfields import Encoding, Field

INVALID, VALID, LITERAL32, LITERAL64 = range(4)


@dataclass(frozen=True)
class Check:
    """For each value of a field: whether it is valid, and whether a literal follows the instruction."""

    field: Field
    verdicts: bytes


ALWAYS_LITERAL = tuple(Check(Field("literal", 0, 0), bytes([kind])) for kind in (LITERAL32, LITERAL64))


@dataclass(frozen=True)
class Piece:
    text: Callable[[int], str]  # Empty where the piece does not apply.
    is_operand: bool
    fields: tuple[str, ...] = ()  # Those that it spells out.
    check: Check | None = None
    registers: Callable[[int], int] | None = None
    explain: Callable[[int], str] | None = None  # Where there is more to say than the text.


@dataclass(frozen=True, eq=False)
class Names:
    """What one instruction set calls things."""

    scalars: Mapping[int, str]  # By operand code.
    scalar_pairs: Mapping[int, str]
    tables: Mapping[str, Mapping[int, str]]
    has_high_vgprs: bool = False  # Then a run of registers may cross v255.


class Context(NamedTuple):
    encoding: Encoding
    names: Names


def field_names(reference: str) -> tuple[str, ...]:
    return tuple(part.split(".")[0] for part in reference.split("+"))
