"""Turns one element of AMD's XML into its record."""

import re
from collections.abc import Callable

from lxml.etree import _Element as Element

from isalab.sources.amd_xml.records import (
    BitField,
    EncodingRecord,
    Expression,
    FormatRecord,
    InstructionRecord,
    OperandRecord,
    OperandTypeRecord,
    Range,
    Specification,
    Variant,
)

_WIDEST_ENCODING = 256
_WIDEST_PADDING = 16


class ElementError(Exception):
    def __init__(self, element: Element, cause: str) -> None:
        super().__init__(cause)
        self.line = element.sourceline


class _Children:
    """An element's children by tag. One pass over them is several times as fast as `find`."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self.by_tag = {child.tag: child for child in element}

    def text(self, tag: str) -> str | None:
        child = self.by_tag.get(tag)
        return None if child is None else (child.text or "").strip() or None

    def required(self, tag: str) -> str:
        if text := self.text(tag):
            return text
        raise ElementError(self.element, f"<{self.element.tag}> has no <{tag}>.")

    def number(self, tag: str, bits: int = 31) -> int:
        return _number(self.required(tag), self.by_tag[tag], bits)

    def optional_number(self, tag: str) -> int | None:
        return self.number(tag) if self.text(tag) else None

    def items(self, tag: str) -> list[Element]:
        return list(self.by_tag.get(tag, ()))

    def texts(self, tag: str) -> tuple[str, ...]:
        return tuple(text for item in self.items(tag) if (text := (item.text or "").strip()))

    def description(self) -> str | None:
        text = re.sub(r"</?p>", "", self.text("Description") or "").strip()
        return None if text in ("", "N/A") else text


def _number(text: str | None, element: Element, bits: int = 31) -> int:
    try:
        number = int(text or "", int(element.get("Radix", "10")))
    except ValueError:
        raise ElementError(element, f"<{element.tag}> holds {(text or '')[:40]!r}, not a number.") from None
    if not 0 <= number < 1 << bits:
        raise ElementError(element, f"the number in <{element.tag}> does not fit in {bits} bits.")
    return number


def _in_order(elements: list[Element]) -> list[Element]:
    return sorted(elements, key=lambda element: _number(element.get("Order", "0"), element))


def _document(element: Element, into: Specification) -> None:
    children = _Children(element)
    into.schema, into.released = children.text("SchemaVersion"), children.text("ReleaseDate")


def _encoding(element: Element, into: Specification) -> None:
    children = _Children(element)
    name, bits = children.required("EncodingName"), children.number("BitCount")
    if bits % 32 or not 0 < bits <= _WIDEST_ENCODING:
        raise ElementError(element, f"{name} has {bits} bits, not whole dwords up to {_WIDEST_ENCODING}.")
    fields = _bit_fields(element, bits)
    conditions: dict[str, Expression] = {}
    for condition in map(_Children, children.items("EncodingConditions")):
        trees = condition.items("CondtionExpression") or condition.items("ConditionExpression")
        conditions.setdefault(condition.required("ConditionName"), _expression(trees[0]) if trees else 1)
    identifiers = [_number(item.text, item, bits) for item in children.items("EncodingIdentifiers")]
    mask = children.number("EncodingIdentifierMask", bits)
    first = into.encodings.setdefault(name, EncodingRecord(name, bits, mask, [], {}, fields))
    if (first.bits, {field[:2] for field in first.fields}) != (bits, {field[:2] for field in fields}):
        raise ElementError(element, f"{name} is defined twice, with different fields.")
    first.identifiers += identifiers
    first.conditions = conditions | first.conditions


def _bit_fields(owner: Element, width: int) -> list[BitField]:
    fields = []
    for element in owner.iterfind("MicrocodeFormat/BitMap/Field"):
        children = _Children(element)
        name = children.required("FieldName")
        ranges = tuple(map(_range, _in_order(children.items("BitLayout"))))
        if not ranges or any(not part.bits or part.offset + part.bits > width for part in ranges):
            raise ElementError(
                element, f"the field {name} does not lie within the {width} bits that hold it."
            )
        names = _value_names(children.items("FieldPredefinedValues"))
        fields.append(BitField(name.lower(), ranges, children.description(), names))
    return fields


def _range(element: Element) -> Range:
    children = _Children(element)
    stored = children.number("BitOffset"), children.number("BitCount")
    if "Padding" not in children.by_tag:
        return Range(*stored)
    padding = _Children(children.by_tag["Padding"])
    if (bits := padding.number("BitCount")) > _WIDEST_PADDING:
        raise ElementError(element, f"a field is padded with more than {_WIDEST_PADDING} bits.")
    return Range(*stored, bits, padding.optional_number("Value") or 0)


def _value_names(elements: list[Element]) -> dict[int, str]:
    names: dict[int, str] = {}
    for children in map(_Children, elements):
        # One value that is no plain code is no reason to refuse a file: it only goes unnamed.
        if (name := children.text("Name")) and re.fullmatch(r"[0-9]{1,18}", children.text("Value") or ""):
            names.setdefault(children.number("Value", 64), name)
    return names


def _expression(element: Element) -> Expression:
    """Reads both spellings: `<Expression Type="Operator">` and, in later files, `<op>`."""
    children = _Children(element)
    match element.get("Type", element.tag):
        case "Literal" | "lit":
            # AMD leaves the value out of a condition that always holds.
            return _number(children.text("Value") or element.get("val") or "1", element, 64)
        case "Id" | "id":
            return children.text("Label") or element.get("val", "")
        case "Operator" | "op" as kind:
            arguments = children.items("Subexpressions") if kind == "Operator" else list(element)
            return (
                children.text("Operator") or element.get("type", ""),
                *(_expression(item) for item in arguments if not _is_annotation(item)),
            )
        case other:
            return (other,)


def _is_annotation(element: Element) -> bool:
    return element.get("Type", element.tag) in ("ty", "ReturnType", "ValueType", "Comment")


def _instruction(element: Element, into: Specification) -> None:
    children = _Children(element)
    group = children.by_tag.get("FunctionalGroup")
    into.instructions.append(
        InstructionRecord(
            children.required("InstructionName"),
            children.texts("AliasedInstructionNames"),
            children.description(),
            None if group is None else _Children(group).text("Name"),
            tuple(map(_variant, children.items("InstructionEncodings"))),
            f"{into.source}, line {element.sourceline}",
        )
    )


def _variant(element: Element) -> Variant:
    children = _Children(element)
    explicit = [item for item in children.items("Operands") if item.get("IsImplicit", "").lower() != "true"]
    return Variant(
        children.required("EncodingName"),
        children.text("EncodingCondition") or "default",
        children.number("Opcode"),
        tuple(map(_operand, _in_order(explicit))),
    )


def _operand(element: Element) -> OperandRecord:
    children = _Children(element)
    field = children.text("FieldName")
    return OperandRecord(
        field and field.lower(),
        children.optional_number("OperandSize"),
        children.text("DataFormatName"),
        children.text("OperandType"),
    )


def _data_format(element: Element, into: Specification) -> None:
    children = _Children(element)
    into.formats[children.required("DataFormatName")] = FormatRecord(
        children.optional_number("BitCount"),
        children.text("DataType"),
        children.optional_number("ComponentCount"),
        children.description(),
    )


def _operand_type(element: Element, into: Specification) -> None:
    children = _Children(element)
    into.operand_types[children.required("OperandTypeName")] = OperandTypeRecord(
        children.description(),
        children.texts("Subtypes"),
        _value_names(children.items("OperandPredefinedValues")),
        _bit_fields(element, _WIDEST_ENCODING),
    )


def _added_identifier(element: Element, into: Specification) -> None:
    children = _Children(element)
    identifier = children.number("EncodingIdentifier", _WIDEST_ENCODING)
    into.added_identifiers.append((children.required("EncodingName"), identifier))


# By the tags of the parent and of the element.
READERS: dict[tuple[str, str], Callable[[Element, Specification], None]] = {
    ("Spec", "Document"): _document,
    ("Encodings", "Encoding"): _encoding,
    ("Instructions", "Instruction"): _instruction,
    ("DataFormats", "DataFormat"): _data_format,
    ("OperandTypes", "OperandType"): _operand_type,
    ("InstructionAdditions", "Instruction"): _instruction,
    ("EncodingIdentifierAdditions", "EncodingIdentifierAddition"): _added_identifier,
}
