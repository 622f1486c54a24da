"""Builds the elements of AMD's schema from short descriptions."""

import re
from collections.abc import Iterable, Mapping, Sequence

from lxml import etree
from lxml.etree import _Element as Element

from isalab.sources.amd_xml.records import Expression

_FLAGS = (
    "IsBranch",
    "IsConditionalBranch",
    "IsIndirectBranch",
    "IsProgramTerminator",
    "IsImmediatelyExecuted",
)


def node(tag: str, /, *children: Element | str | int, **attributes: object) -> Element:
    element = etree.Element(tag, {name: str(value) for name, value in attributes.items()})
    for child in children:
        if isinstance(child, str | int):
            element.text = str(child)
        else:
            element.append(child)
    return element


def as_bytes(root: Element) -> bytes:
    etree.indent(root, "    ")
    return etree.tostring(root) + b"\n"


def compare(reference: str, symbol: str, *numbers: int) -> Expression:
    """`compare("VOP1.SRC0", "==", 255)`, or `.within` and `.notwithin` with several numbers."""
    encoding, name = reference.split(".")
    field = (".fieldderef", (".fieldderef", "INST", encoding), name)
    return (symbol, field, (".cons_array", *numbers) if "within" in symbol else numbers[0])


def _short_expression(tree: Expression) -> Element:
    kind = node("ty", node("t", base="I", size=32))
    if isinstance(tree, tuple):
        return node("op", *map(_short_expression, tree[1:]), kind, type=tree[0])
    return node("lit", kind, val=tree) if isinstance(tree, int) else node("id", val=tree)


def _long_expression(tree: Expression, is_whole: bool = False) -> Element:
    kind = node("ValueType", node("BaseType", "I"), node("Size", 32), Name="Base")
    match tree:
        case int():
            return node("Expression", node("Value", "" if is_whole else tree), kind, Type="Literal")
        case str():
            return node("Expression", node("Label", tree), Type="Id")
        case (".within" | ".notwithin" as symbol, field, (_, first, *others)):
            test, join = ("==", "||") if symbol == ".within" else ("!=", "&&")
            chain: Expression = (test, field, first)
            for other in others:
                chain = (join, chain, (test, field, other))
            return _long_expression(chain)
    arguments = [*map(_long_expression, tree[1:]), node("Expression", kind, Type="ReturnType")]
    return node(
        "Expression", node("Operator", str(tree[0])), node("Subexpressions", *arguments), Type="Operator"
    )


def _microcode(fields: str) -> Element:
    """`OP=15:8`, `OP_SEL_HI=60:59,14:14` for a split field, or `SBASE=5:0<1` for a padded one."""
    elements = []
    for name, spans in sorted(item.split("=") for item in fields.split()):
        ranges = []
        for order, (high, low, pad) in enumerate(re.findall(r"(\d+):(\d+)<?(\d*)", spans)):
            padding = [node("Padding", node("BitCount", pad), node("Value", "0", Radix=2))] if pad else []
            bits = node("BitCount", int(high) - int(low) + 1)
            ranges.append(node("Range", bits, node("BitOffset", low), *padding, Order=order))
        layout = node("BitLayout", *ranges, RangeCount=len(ranges))
        about = node("Description", f"About {name}.")
        elements.append(node("Field", node("FieldName", name), about, layout, IsConditional="false"))
    return node("MicrocodeFormat", node("BitMap", *elements))


def encoding(
    name: str,
    bits: int,
    fields: str,
    identity: tuple[int, Iterable[int]],
    conditions: Mapping[str, Expression],
    schema: str,
) -> Element:
    """`identity` is the mask and the identifiers. Schemas before 1.1.1 spell conditions the long way."""
    mask, identifiers = identity
    listed = [
        node(
            "EncodingCondition",
            node("ConditionName", label),
            *([node("ConditionId", number)] if schema >= "1.2" else []),
            node(
                "CondtionExpression",
                _long_expression(tree, True) if schema < "1.1.1" else _short_expression(tree),
            ),
        )
        for number, (label, tree) in enumerate(conditions.items())
    ]
    return node(
        "Encoding",
        node("EncodingName", name),
        node("BitCount", bits),
        node("EncodingIdentifierMask", f"{mask:0{bits}b}", Radix=2),
        node(
            "EncodingIdentifiers",
            *(node("EncodingIdentifier", f"{i:0{bits}b}", Radix=2) for i in identifiers),
        ),
        node("EncodingConditions", *listed),
        node("Description", f"About {name}."),
        _microcode(fields),
        Order=0,
    )


def variant(name: str, condition: str, opcode: int, operands: str) -> Element:
    """An operand is `FIELD:TYPE:FORMAT:BITS`. A field of `-` is none, and `*` marks an implicit operand."""
    elements = []
    for order, operand in enumerate(operands.split(), 1):
        field, kind, form, bits = operand.split(":")
        elements.append(
            node(
                "Operand",
                *([] if field in "-*" else [node("FieldName", field)]),
                node("DataFormatName", f"FMT_{form}"),
                node("OperandType", f"OPR_{kind}"),
                node("OperandSize", bits),
                Input=str(order > 1).lower(),
                Output=str(order == 1).lower(),
                IsImplicit=str(field == "*").lower(),
                IsBinaryMicrocodeRequired=str(field != "-").lower(),
                Order=order,
            )
        )
    return node(
        "InstructionEncoding",
        node("EncodingName", name),
        node("EncodingCondition", condition),
        node("Opcode", opcode, Radix=10),
        node("Operands", *elements),
    )


def instruction(name: str, *variants: Element, aliases: Sequence[str] = (), group: str = "VALU") -> Element:
    others = [node("InstructionName", alias) for alias in aliases]
    return node(
        "Instruction",
        node("InstructionFlags", *(node(flag, "FALSE") for flag in _FLAGS)),
        node("InstructionName", name),
        *([node("AliasedInstructionNames", *others)] if others else []),
        node("Description", f"About {name}."),
        node("InstructionEncodings", *variants),
        node(
            "FunctionalGroup",
            node("Name", group),
            node("FunctionalSubgroups", node("Subgroup", "NOT_ASSIGNED")),
        ),
    )


def data_format(name: str, data_type: str, bits: int, components: int) -> Element:
    return node(
        "DataFormat",
        node("DataFormatName", f"FMT_{name}"),
        node("Description", f"About {name}."),
        node("DataType", data_type),
        node("BitCount", bits),
        node("ComponentCount", components),
        node(
            "DataAttributes", *(_microcode(f"Data={bits // components - 1}:0")[0] for _ in range(components))
        ),
    )


def operand_type(name: str, names: Mapping[int, str], fields: str = "") -> Element:
    values = [
        node(
            "PredefinedValue",
            node("Name", text),
            node("Description", "<p>As above.</p>"),
            node("Value", code),
        )
        for code, text in names.items()
    ]
    return node(
        "OperandType",
        node("OperandTypeName", f"OPR_{name}"),
        node("Description", "N/A" if values else f"<p>About {name}.</p>"),
        *([_microcode(fields)] if fields else [node("OperandPredefinedValues", *values)] if values else []),
        IsPartitioned=str(bool(fields)).lower(),
    )


def usual_operand_types() -> list[Element]:
    registers = {code: f"s{code}" for code in range(102)} | {106: "VCC_LO", 107: "VCC_HI", 126: "EXEC_LO"}
    scalars = registers | {128 + n: str(n) for n in range(65)} | {242: "1.0", 255: "SRC_LITERAL"}

    def vectors(prefix: str, first: int) -> dict[int, str]:
        return {first + index: f"{prefix}{index}" for index in range(256)}

    return [
        operand_type("SREG", registers),
        operand_type("SSRC", scalars),
        operand_type("SRC", scalars | vectors("v", 256)),
        operand_type("VGPR", vectors("v", 0)),
        operand_type("VGPR_OR_ACCVGPR", vectors("v", 0) | vectors("acc", 512)),
        operand_type("SRC_VGPR_OR_ACCVGPR", vectors("v", 256) | vectors("acc", 768)),
        operand_type("VCC", {0: "vcc"}),
        operand_type("SIMM32", {}),
        operand_type("WAITCNT", {}, "VM=3:0,15:14 EXP=6:4 LGKM=11:8"),
    ]


def specification(
    architecture: str, schema: str, encodings: Iterable[Element], instructions: Iterable[Element]
) -> bytes:
    formats = [data_format("NUM_F32", "float", 32, 1), data_format("NUM_PK4_F16", "float", 64, 4)]
    sections = node(
        "ISA",
        node("Architecture", node("ArchitectureName", architecture), node("ArchitectureId", 99)),
        node("Encodings", *encodings),
        node("Instructions", *instructions),
        node("DataFormats", *formats),
        node("OperandTypes", *usual_operand_types()),
        node(
            "FunctionalGroups", node("FunctionalGroup", node("Name", "VALU"), node("Description", "Vectors."))
        ),
    )
    document = node("Document", node("ReleaseDate", "2026-01-01"), node("SchemaVersion", schema))
    return as_bytes(node("Spec", document, sections))


def overlay(architecture: str, schema: str, added: tuple[str, int, int], *instructions: Element) -> bytes:
    """`added` is an encoding, an opcode and its identifier."""
    name, opcode, identifier = added
    addition = node(
        "EncodingIdentifierAddition",
        node("EncodingName", name),
        node("Opcode", opcode),
        node("EncodingIdentifier", f"{identifier:032b}", Radix=2),
    )
    return as_bytes(
        node(
            "IsaAdditions",
            node("EncodingIdentifierAdditions", addition),
            node("InstructionAdditions", *instructions),
            Id="extra",
            BaseArchitecture=architecture,
            BaseSchemaVersion=schema,
        )
    )
