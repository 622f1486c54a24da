"""What AMD's XML holds. Field names are in lower case; other names are the file's."""

from dataclasses import dataclass, field
from typing import NamedTuple

# A number, a name, or an operator followed by its arguments.
Expression = int | str | tuple["Expression", ...]


class Range(NamedTuple):
    offset: int
    bits: int
    # Low bits of the value that the instruction does not store.
    padding_bits: int = 0
    padding: int = 0


class BitField(NamedTuple):
    name: str
    ranges: tuple[Range, ...]  # The lowest part of the value first.
    description: str | None
    names: dict[int, str]


@dataclass(eq=False)
class EncodingRecord:
    name: str
    bits: int
    mask: int
    identifiers: list[int]
    conditions: dict[str, Expression]
    fields: list[BitField]


class OperandRecord(NamedTuple):
    field: str | None
    bits: int | None
    format: str | None
    operand_type: str | None


class Variant(NamedTuple):
    """One way to encode an instruction."""

    encoding: str
    condition: str
    opcode: int
    operands: tuple[OperandRecord, ...]  # Without the implicit ones.


class InstructionRecord(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    description: str | None
    group: str | None
    variants: tuple[Variant, ...]
    place: str  # The file and the line, for messages.


class FormatRecord(NamedTuple):
    bits: int | None
    data_type: str | None
    components: int | None
    description: str | None


class OperandTypeRecord(NamedTuple):
    description: str | None
    subtypes: tuple[str, ...]
    names: dict[int, str]
    fields: list[BitField]  # The parts of a control word.


@dataclass
class Specification:
    """A whole architecture, or what an overlay adds to one."""

    source: str
    architecture: str
    schema: str | None = None
    released: str | None = None
    overlay_id: str | None = None
    encodings: dict[str, EncodingRecord] = field(default_factory=dict)
    instructions: list[InstructionRecord] = field(default_factory=list)
    formats: dict[str, FormatRecord] = field(default_factory=dict)
    operand_types: dict[str, OperandTypeRecord] = field(default_factory=dict)
    added_identifiers: list[tuple[str, int]] = field(default_factory=list)
