"""AMD's encodings as the decoder's, under the names that the bundled tables use."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from isalab.machine_code.amd_xml.conditions import Case, Undecodable, cases, pinned
from isalab.machine_code.bitfields import Encoding, Field, Getter
from isalab.sources.amd_xml.records import BitField, EncodingRecord, Range

_ENCODING_SPELLINGS = {
    r"^ENC_": "",
    r"^VOP3_SDST_ENC": "VOP3SD",
    r"_VOP_DPP$": "_DPP16",
    r"_VOP_": "_",
    r"^VOPC_SDWA_SDST_ENC$": "VOPC_SDWA",
    r"_ENC$": "",
    r"^(VOPD3?)XY(\w*?)(_[XY])?$": r"\1\2",
    r"^FLAT_(GLBL|GLOBAL)$": "GLOBAL",
    r"^FLAT_SCRATCH$": "SCRATCH",
    r"^VDS$": "DS",
}
_FIELD_SPELLINGS = {
    "opsel": "op_sel",
    "_hi_2$": "_hi2",
    "^opm$": "op_hi",
    "^lane_sel_": "lane_sel",
    "^x2encoding$": "scale_op",
    "^literal$": "literal32",  # `literal` is the dword after an encoding.
}
# AMD's own decoder takes `seg` from the encoding's name, with these values, and not from the identifiers.
_SEGMENTS = {"FLAT": 0, "SCRATCH": 1, "GLOBAL": 2}
_LITERAL_SUFFIX = re.compile(r"_INST_LITERAL\d*")


@dataclass(eq=False)
class Layout:
    encoding: Encoding
    identity: tuple[int, int] | None  # A mask and a value, if the file gives them.
    # By the file's name for a field: the parts of its value, lowest first.
    parts: dict[str, list[tuple[Field, Range]]]

    def announcing(self, case: Case) -> Case:
        """What the condition of a literal asks for beyond the encoding's own markers, such as DPP's."""
        marked = {field.name for field in self.encoding.fields.values() if field.values}
        return {field: values for field, values in pinned(case).items() if field.name not in marked}

    def getter(self, name: str) -> Getter:
        parts = self.parts[name]
        if name == "vdsty" and parts[0][1].padding_bits == 1 and "vdstx" in self.parts:
            # The file pads with 0, and says only in words that this bit is the opposite of X's.
            x, y = self.parts["vdstx"][0][0], parts[0][0]
            return lambda word: y.of(word) << 1 | ~x.of(word) & 1
        if len(parts) == 1 and not parts[0][1].padding_bits:
            return parts[0][0].of

        def joined(word: int) -> int:
            value = 0
            for field, part in reversed(parts):
                value = (value << field.bits | field.of(word)) << part.padding_bits | part.padding
            return value

        return joined


class Layouts:
    """An encoding that only appends a literal to another shares that one's layout."""

    def __init__(self, records: Mapping[str, EncodingRecord]) -> None:
        self._records = records
        self._by_name = {_spell(name, _ENCODING_SPELLINGS): record for name, record in records.items()}
        self._parts = {record: _split(record.fields) for record in records.values()}
        self._cases: dict[tuple[str, str, bool], list[Case]] = {}
        self.of: dict[str, Layout] = {}
        self.literal_dwords: dict[str, int] = {}
        made: dict[EncodingRecord, Layout] = {}
        for name, record in records.items():
            base = self._base(record)
            if base not in made:
                made[base] = self._lay_out(base)
            self.of[name] = made[base]
            self.literal_dwords[name] = (record.bits - base.bits) // 32

    def defines(self, encoding: str, condition: str) -> bool:
        return condition in self._records[encoding].conditions

    def cases(self, encoding: str, condition: str, is_y: bool = False) -> list[Case]:
        """RDNA4 states a dual instruction's conditions for X alone, so Y takes them on its own fields."""
        record = self._records[encoding]

        def find(owner: str, name: str) -> Field:
            name = re.sub(r"x(?=\d$)", "y", name) if is_y else name
            for candidate in (record, self._by_name.get(owner, record)):
                if len(parts := self._parts[candidate].get(name, [])) == 1:
                    return Field(parts[0][0].name, parts[0][0].offset, parts[0][0].bits)
            raise Undecodable(f"a condition tests {name}, which is no plain field of {encoding}")

        key = (encoding, condition, is_y)
        if key not in self._cases:
            self._cases[key] = cases(record.conditions[condition], find)
        return self._cases[key]

    def literal_markers(self, layout: Layout) -> Case:
        """The values that announce a literal in any instruction of this layout."""
        markers: Case = {}
        for name, record in self._records.items():
            if _LITERAL_SUFFIX.subn("", _spell(name, _ENCODING_SPELLINGS)) == (layout.encoding.name, 1):
                for condition in record.conditions:
                    for case in self.cases(name, condition):
                        for field, values in layout.announcing(case).items():
                            markers[field] = markers.get(field, values) | values
        return markers

    def _base(self, record: EncodingRecord) -> EncodingRecord:
        base = self._by_name.get(_LITERAL_SUFFIX.sub("", _spell(record.name, _ENCODING_SPELLINGS)), record)
        own, shared = (
            {(field.name, field.ranges) for field in each.fields if field.ranges[0].offset < base.bits}
            for each in (record, base)
        )
        return base if own <= shared and record.bits - base.bits in (0, 32, 64) else record

    def _lay_out(self, record: EncodingRecord) -> Layout:
        name = _spell(record.name, _ENCODING_SPELLINGS)
        if self._by_name[name] is not record:
            name = record.name
        parts = self._parts[record]
        fields = {field.name: field for pieces in parts.values() for field, _ in pieces}
        identity = _identity(record, Encoding(name, record.bits // 8, fields))
        for field in list(fields.values()):
            if identity and not field.mask & ~identity[0]:
                fields[field.name] = replace(field, values=(field.of(identity[1]),))
        for field, values in self._markers(record).items():
            fields[field.name] = replace(fields.get(field.name, field), values=tuple(sorted(values)))
        return Layout(Encoding(name, record.bits // 8, fields), identity, parts)

    def _markers(self, record: EncodingRecord) -> Case:
        """What all of the encoding's conditions ask for, such as 250 in `src0` for DPP."""
        with suppress(Undecodable):  # It is reported for the instructions that need the condition.
            found = [pinned(case) for name in record.conditions for case in self.cases(record.name, name)]
            return {
                field: values
                for case in found[:1]
                for field, values in case.items()
                if all(other.get(field) == values for other in found)
            }
        return {}


def _spell(name: str, spellings: dict[str, str]) -> str:
    for pattern, replacement in spellings.items():
        name = re.sub(pattern, replacement, name)
    return name


def _split(fields: list[BitField]) -> dict[str, list[tuple[Field, Range]]]:
    """A field for each range, of 32 bits at most: `name`, `name_hi`, `name_hi2`."""
    taken = {_spell(field.name, _FIELD_SPELLINGS) for field in fields}
    found: dict[str, list[tuple[Field, Range]]] = {}
    for field in fields:
        name = _spell(field.name, _FIELD_SPELLINGS)
        stem = name.removesuffix("_hi") + "_hi"
        parts = found[field.name] = []
        for whole in field.ranges:
            for low in range(0, whole.bits, 32):
                number = 1
                while parts and name in taken:
                    name, number = f"{stem}{number if number > 1 else ''}", number + 1
                taken.add(name)
                part = Range(whole.offset + low, min(32, whole.bits - low), *(() if low else whole[2:]))
                parts.append((Field(name, part.offset, part.bits, (), field.description), part))
    return found


def _identity(record: EncodingRecord, encoding: Encoding) -> tuple[int, int] | None:
    marker = encoding.fields["encoding"].mask if "encoding" in encoding.fields else 0
    mask = record.mask & ~encoding.opcode_mask
    # A paired encoding's identifiers are those of its two halves ORed together, which is neither.
    if not (mask and record.identifiers) or marker & ~record.mask:
        return None
    # An opcode too wide for its place spills into the identifier's other bits, and even into the marker.
    for identifier in record.identifiers:
        mask &= marker | ~(identifier ^ record.identifiers[0])
    value = Counter(identifier & mask for identifier in record.identifiers).most_common(1)[0][0]
    segment = encoding.fields.get("seg")
    if segment and encoding.name in _SEGMENTS and not segment.of(value):
        mask, value = mask | segment.mask, segment.put(value, _SEGMENTS[encoding.name])
    return mask, value
