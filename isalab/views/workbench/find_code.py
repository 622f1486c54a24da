"""Readings of a search as an instruction, machine code or a shape."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import isalab
from isalab.catalog.dtypes import find_dtype
from isalab.catalog.lookup import device_or_none, find_target
from isalab.errors import IsalabError
from isalab.machine_code.bundled import find_isa
from isalab.machine_code.hex_input import as_bytes, as_hex
from isalab.matrix.operations import find_operation
from isalab.sources.hex.listings import LISTINGS
from isalab.views.base import State
from isalab.views.catalog_browser import whole_table
from isalab.views.spelling import (
    target_name,
)
from isalab.views.workbench.find_values import in_format
from isalab.views.workbench.query import Query, Route, in_instructions, in_table
from isalab.words import without_suffixes

_ELEMENT = re.compile(r"\b([ABCD])\[\d+\]\[\d+\]", re.IGNORECASE)
_SHAPE = re.compile(r"(\d{1,9}) ?[x×] ?(\d{1,9}) ?[x×] ?(\d{1,9})(?: (\w+))?", re.IGNORECASE)


def _element(query: Query) -> Iterator[Route]:
    if element := _ELEMENT.fullmatch(query.text):
        yield Route("This element", "Layouts", {"operand": element[1].upper(), "element": query.text.upper()})


def _listing(query: Query) -> Iterator[Route]:
    """A disassembler's line is read by its bytes, since those are what runs."""
    if any(listing.row.search(query.text) for listing in LISTINGS):
        yield _decoded(as_hex(as_bytes(query.text)))


def _matrix(query: Query) -> Iterator[Route]:
    if not re.search("mma|mfma", query.text, re.IGNORECASE):
        return
    place: State = {}
    if element := _ELEMENT.search(query.text):
        place = {"operand": element[1].upper(), "element": element[0].strip().upper()}
        query = replace(query, text=_ELEMENT.sub("", query.text).strip())
    rows = isalab.crosswalk(query.text)
    spellings = dict(zip(rows["target"], rows["instruction"], strict=True))
    target, moved = target_name(query.target), None
    if target not in spellings and not query.names_target:
        target = moved = [name for name in spellings if find_target(name).architecture.targets[0] == name][-1]
    # Where a named target lacks it, the view says so and names the nearest.
    mnemonic = name = spellings.get(target) or next(iter(spellings.values()))
    with suppress(IsalabError):  # IREE's name can say more than the mnemonic: the types, or a virtual layout.
        find_operation(query.text, target)
        name = query.text
    yield Route(f"Layout on {target}", "Layouts", {"target": target, "instruction": name, **place}, moved)
    if mnemonic != query.words[0].lower() or moved:
        yield replace(_encoding(mnemonic, target), target=moved)
        yield in_instructions(mnemonic)


def _assembly(query: Query) -> Iterator[Route]:
    mnemonic, *operands = without_suffixes(query.text).lower().split()
    find_isa(query.target).forms_named(mnemonic)
    if not operands or _ELEMENT.search(query.text):
        return
    try:
        yield _decoded(as_hex(isalab.assemble(query.text, query.target)))
        yield in_instructions(mnemonic)
    except IsalabError as error:
        yield replace(in_instructions(mnemonic), note=f"It does not assemble. {error}")


def _mnemonic(query: Query) -> Iterator[Route]:
    if len(query.words) == 1:
        mnemonic = without_suffixes(query.text).lower()
        find_isa(query.target).forms_named(mnemonic)
        yield _encoding(mnemonic, query.target)
        yield in_instructions(mnemonic)
        yield Route("What it does", "Describe", {"instruction": mnemonic})


def _encoding(mnemonic: str, target: str) -> Route:
    text = isalab.instruction(isalab.encode(mnemonic, target), target).text
    return replace(_decoded(text), label="Its encoding")


def _decoded(code: str) -> Route:
    return Route("As machine code", "Decode", {"machine_code": code})


def _machine_code(query: Query) -> Iterator[Route]:
    # For a long run of digits, the view asks whether they are bytes or dwords.
    if re.fullmatch(r"(0x)?([0-9a-f]{8}){2,}", query.text, re.IGNORECASE):
        yield _decoded(query.text)
    elif (data := as_bytes(query.text)) and not len(data) % 4:
        yield _decoded(query.text)
        if len(data) == 4:
            yield in_format("fp32", f"0x{data[::-1].hex().upper()}")


def _shape(query: Query) -> Iterator[Route]:
    if not (match := _SHAPE.fullmatch(query.text)):
        return
    shape = dict(zip("mnk", map(int, match.groups()[:3]), strict=True))
    words = f"{'x'.join(match.groups()[:3])} {match[4] or ''}".strip()
    for target in dict.fromkeys((query.named_target, None)):
        if len(isalab.search(whole_table("matrix_instructions", target), words)):
            label = f"Matrix instructions of this shape{' on other targets' * (target != query.named_target)}"
            yield in_table("matrix_instructions", words, label, target)
    yield Route("As a GEMM", "GEMM", shape | ({"dtype": match[4]} if match[4] else {}))


def _peak(query: Query) -> Iterator[Route]:
    """A device with a type, with "sparse" or "dense", or with both."""
    if not (query.names_target and device_or_none(query.target)):
        return
    words = query.text.lower().split()
    types = [find_dtype(word).dtype for word in words if word not in ("sparse", "dense", "peak", "tflops")]
    state: State = {"devices": [query.target], "sparse": "sparse" in words}
    yield Route("Its peak", "Peaks", state | ({"dtypes": types} if types else {}))
    wanted = " ".join([*types[:1], *["sparse"] * state["sparse"]])
    yield in_table("matrix_instructions", wanted, "Its matrix instructions", query.named_target)


FINDERS = (_listing, _assembly, _element, _matrix, _mnemonic, _machine_code, _shape, _peak)
