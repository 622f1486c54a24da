"""Finds the codec that computes a modifier's texts, and the names that it needs."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from isalab.machine_code.bitfields import NOWHERE, Encoding
from isalab.machine_code.codecs.base import Context
from isalab.machine_code.syntax import make_codec
from tools.isa_probe.candidates import spec

Tables = dict[str, dict[int, str]]

_DPP_GROUPS = ("newbcast", "row+wave", "row+wave+newbcast", "row+share+xmask")
# By label: the table of names, the options, and the name of 0 where LLVM never prints it.
_NAMED = {
    r"(dst|src\d)_sel": ("selections", "default=6,strict=1,numbers=1", None),
    r"dst_unused": ("unused_bits", "default=2,strict=1,numbers=1", None),
    r"dim": ("dimensions", "required=1", None),
    r"scope": ("scopes", "numbers=1", "SCOPE_CU"),
    r"matrix_._fmt": ("matrix_formats", "numbers=1", "MATRIX_FMT_FP8"),
    r"matrix_._scale_fmt": ("scale_formats", "numbers=1", "MATRIX_SCALE_FMT_E8"),
}
# These two are stored high bit first.
_REORDERED = {"op_sel_hi2+op_sel_hi": "op_sel_hi+op_sel_hi2"}


def computed(
    context: Context, tables: Tables, label: str, reference: str, texts: Mapping[int, str]
) -> str | None:
    """`texts` are by the value of the fields in `reference`. Names are added to `tables`."""
    bits = context.encoding.bits(reference)
    by_word = {bits.place(value): text for value, text in texts.items()}
    for candidate in _candidates(context.encoding, tables, label, reference, by_word):
        codec = make_codec(context, candidate)
        if all(codec.show(word) == text for word, text in by_word.items()):
            return candidate
    return None


def _candidates(
    encoding: Encoding, tables: Tables, label: str, reference: str, texts: dict[int, str]
) -> Iterator[str]:
    bits = encoding.bits(_REORDERED.get(reference, reference))
    values = {word: text.partition(":")[2] for word, text in texts.items()}
    if label == "dpp_ctrl":
        yield from (spec("dpp", groups) for groups in _DPP_GROUPS)
    elif label == "omod":
        yield spec("output_scale", reference)
    elif label == "target" and "EXP" in encoding.name:
        tables["export_targets"] = {
            bits.of(word): text for word, text in texts.items() if "invalid" not in text
        }
        yield spec("export_target", reference)
    elif label == "th":
        access = next(iter(values.values())).split("_")[1].lower()
        hints = {bits.of(word): name for word, name in values.items() if "0x" not in name}
        narrowest = {number: name for number, name in hints.items() if number < 1 << bits.parts[0].bits}
        tables.setdefault(f"{access}_hints", {}).update(narrowest)
        yield spec("hint", access)
    elif label == "format":
        _add_formats(tables, {bits.of(word): names for word, names in values.items()})
        yield spec("buffer_format", reference)
    elif named := next((row for pattern, row in _NAMED.items() if re.fullmatch(pattern, label)), None):
        table, options, zero = named
        names = {bits.of(word): name for word, name in values.items() if not name.isdigit()}
        tables.setdefault(table, {}).update(names | ({0: zero} if zero else {}))
        field = _REORDERED.get(reference, reference)
        yield spec("named", field, table, f"label={label}" if label != field else "", options)
    elif all(re.fullmatch(r"\[[01,]+\]", value) for value in values.values()):
        digits = {word: [int(bit) for bit in value[1:-1].split(",")] for word, value in values.items()}
        listed = _bits_that_give(encoding, reference, digits)
        is_always = len(texts) == 1 << bits.width or (0 in texts and bits.mask in texts)
        yield spec(
            "bit_list", label, listed, "ones=1" * (0 in texts and not is_always), "always=1" * is_always
        )
    elif all(re.fullmatch(r"\d\w*", value) for value in values.values()):
        numbers = {word: int(value, 0) for word, value in values.items()}
        places = range(max(numbers.values()).bit_length())
        digits = {word: [number >> place & 1 for place in places] for word, number in numbers.items()}
        options = f"label={label}" + ",zero=1" * (0 in texts) + ",default=15" * label.endswith("_mask")
        for style in ("", "style=hex", "style=short", "style=digit"):
            yield spec("number", _bits_that_give(encoding, reference, digits), style, options)


def _add_formats(tables: Tables, texts: dict[int, str]) -> None:
    """Each table also gets the format that LLVM leaves out."""
    for value, text in texts.items():
        for kind, name in ((found[1], found[0]) for found in re.finditer(r"BUF_([A-Z]+)_\w+", text)):
            table, index, implied = {
                "FMT": ("buffer_formats", value, {1: "BUF_FMT_8_UNORM"}),
                "DATA": ("data_formats", value & 15, {1: "BUF_DATA_FORMAT_8"}),
                "NUM": ("number_formats", value >> 4, {0: "BUF_NUM_FORMAT_UNORM"}),
            }[kind]
            tables.setdefault(table, implied)[index] = name


def _bits_that_give(encoding: Encoding, reference: str, digits: dict[int, list[int]]) -> str:
    """For each place in the lists, the bit of the instruction that always equals it."""
    options = [(part, bit) for part in encoding.bits(reference).parts for bit in range(part.bits)]
    found = []
    for column in zip(*digits.values(), strict=True):
        matches = (
            (part, bit)
            for part, bit in options
            if any(column) and column == tuple(part.of(word) >> bit & 1 for word in digits)
        )
        found.append(next(matches, (NOWHERE, 0)))
    spans = []
    for (part, _), run in groupby(enumerate(found), lambda item: (item[1][0], item[1][1] - item[0])):
        low, *others = (bit for _, (_, bit) in run)
        span = f".{low}" + (f"-{others[-1]}" if others else "")
        spans.append(part.name + ("" if len(others) + 1 == part.bits else span))
    return "+".join(spans)


def add_messages(tables: Tables, texts: Mapping[int, str]) -> None:
    """A message that has operations gets a table of them, under its own name."""
    for value, text in texts.items():
        if found := re.fullmatch(r"sendmsg\((MSG_\w+)(?:, (\w+))?(?:, \d)?\)", text):
            messages = tables.setdefault("messages", {})
            if found[1] not in messages.values():
                messages[value & 15 if found[2] else value] = found[1]
            if found[2]:
                tables.setdefault(found[1], {})[value >> 4 & 7] = found[2]
