"""Where the workbench's search box can take a piece of text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import isalab
from isalab.catalog.bits import parse_number
from isalab.catalog.cache_policy import ACCESSES
from isalab.catalog.dtypes import find_dtype
from isalab.catalog.enums import Enum, bundled_definitions
from isalab.catalog.lookup import device_or_none, find_target
from isalab.errors import IsalabError, IsalabWarning
from isalab.machine_code.bundled import find_isa
from isalab.machine_code.hex_input import as_bytes, as_hex
from isalab.machine_code.search import generations
from isalab.matrix.operations import find_operation
from isalab.numerics.lookup import FP8_FORMATS
from isalab.numerics.typed import parse_value
from isalab.views.base import State, target_name
from isalab.views.catalog_browser import TABLES
from isalab.views.enum_inspector import default_access
from isalab.views.workbench.query import Query, split_targets
from isalab.views.workbench.tabs import neighbours

_SHAPE = re.compile(r"(\d{1,9}) ?[x×] ?(\d{1,9}) ?[x×] ?(\d{1,9})(?: (\w+))?", re.IGNORECASE)


@dataclass(frozen=True)
class Route:
    label: str
    tab: str
    state: State = field(default_factory=dict)
    target: str | None = None  # The shared target moves there.


def find_routes(text: str, target: str) -> list[Route]:
    """The readings of `text`, likeliest first. A target or device in it takes the place of `target`."""
    named, rest = split_targets(text.strip())
    if not rest:
        return _targets(named)
    query = Query(rest, named[-1] if named else target, bool(named))
    routes: list[Route] = []
    for finder in (_matrix, _mnemonic, _machine_code, _shape, _peak, _format, _number, _enum):
        # A finder stops at the first look-up that fails, and keeps what it gave until then.
        with suppress(IsalabError), warnings.catch_warnings(action="ignore", category=IsalabWarning):
            for route in finder(query):
                routes.append(route)
    routes += [*_enum_case(query), *(() if routes else _full_text(query))]
    if not routes:
        raise _no_match(rest[:80])
    return [replace(route, target=route.target or named[-1]) for route in routes] if named else routes


def _targets(names: list[str]) -> list[Route]:
    if not names:
        return []
    devices = [name for name in names if device_or_none(name)]
    if len(names) > 1:
        routes = [Route("What differs", "Compare", {"targets": names, "section": "overview"})]
        routes.append(Route("Hazards of the port", "Compare", {"targets": names, "section": "hazards"}))
        routes += [Route("Their peaks", "Peaks", {"devices": devices})] * (devices == names)
    else:
        routes = [Route("Its peaks", "Peaks"), Route("A GEMM on it", "GEMM")] * bool(devices)
        pair = {"targets": neighbours(names[0]), "section": "overview"}
        routes.append(Route("Beside another generation", "Compare", pair))
    return [replace(route, target=names[-1]) for route in routes]


def _matrix(query: Query) -> Iterator[Route]:
    if not re.search("mma|mfma", query.text, re.IGNORECASE):
        return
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
    plain: State = {"operand": "D", "wave": None, "order": "hardware", "versus": None, "modifiers": {}}
    yield Route(f"Layout on {target}", "Layouts", {"target": target, "instruction": name, **plain}, moved)
    if mnemonic != query.words[0].lower() or moved:
        yield replace(_encoding(mnemonic, target), target=moved)
        yield _instructions(mnemonic)


def _mnemonic(query: Query) -> Iterator[Route]:
    mnemonic, *operands = query.text.lower().split()
    find_isa(query.target).forms_named(mnemonic)
    if len(operands) == 1 and (number := parse_number(operands[0])) is not None:
        with suppress(IsalabError):
            yield _encoding(mnemonic, query.target, simm16=number)
            return
    # Operands are not assembled, so the blank encoding must not pass for that of a typed line.
    routes = [_encoding(mnemonic, query.target), _instructions(mnemonic)]
    yield from reversed(routes) if operands else routes


def _encoding(mnemonic: str, target: str, **fields: int) -> Route:
    code = as_hex(isalab.encode(mnemonic, target, **fields))
    return replace(_decoded(code), label="Its encoding")


def _decoded(code: str) -> Route:
    return Route("As machine code", "Decode", {"machine_code": code, "offset": 0, "order": None})


def _instructions(words: str, label: str = "Targets that have it") -> Route:
    return Route(label, "Instructions", {"search": words, "targets": generations()})


def _machine_code(query: Query) -> Iterator[Route]:
    # For a long run of digits, the view asks whether they are bytes or dwords.
    if re.fullmatch(r"(0x)?([0-9a-f]{8}){2,}", query.text, re.IGNORECASE):
        yield _decoded(query.text)
    elif (data := as_bytes(query.text)) and not len(data) % 4:
        yield _decoded(query.text)
        if len(data) == 4:
            yield _in_format("fp32", f"0x{as_hex(data)}")


def _shape(query: Query) -> Iterator[Route]:
    if not (match := _SHAPE.fullmatch(query.text)):
        return
    shape = dict(zip("mnk", map(int, match.groups()[:3]), strict=True))
    words = f"{'x'.join(match.groups()[:3])}_ {match[4] or ''}".strip()
    if len(isalab.search(isalab.matrix_instructions(), words)):
        yield _in_table("matrix_instructions", words, "Matrix instructions of this shape")
    yield Route("As a GEMM", "GEMM", shape | ({"dtype": match[4]} if match[4] else {}))


def _peak(query: Query) -> Iterator[Route]:
    if query.names_target and device_or_none(query.target):
        state = {"devices": [query.target], "dtypes": [find_dtype(query.text).dtype]}
        yield Route("Its peak", "Peaks", state)


def _format(query: Query) -> Iterator[Route]:
    if query.text.upper() in isalab.formats().index:
        yield _in_table("formats", query.text, "AMD's data format")
    first, last = query.words[0], query.words[-1]
    readings = [(query.text, None)] + [(first, last), (last, first)] * (len(query.words) == 2)
    for name, number in readings:
        with suppress(IsalabError):
            yield _in_format(_format_name(name, query.target), number)


def _format_name(name: str, target: str) -> str:
    """An MX format stands for that of its elements, which are OCP's on every target."""
    if name.lower().startswith("mx"):
        return isalab.quantize_mx([0.0], name).element.name
    if find_target(target).architecture.fp8 != "none":
        return isalab.number_format(name, target).name
    return isalab.number_format(f"OCP {name}" if name.lower() in FP8_FORMATS else name).name


def _in_format(name: str, number: str | None) -> Route:
    is_pattern = bool(number and re.fullmatch("0x[0-9a-f_]+|0b[01_]+", number, re.IGNORECASE))
    if number and not is_pattern:
        parse_value(number)
    state = {"format": name, "bits": number if is_pattern else None, "value": None if is_pattern else number}
    title = isalab.number_format(name).title
    return Route(f"As {title}" if number else f"The format {title}", "Numbers", state)


def _number(query: Query) -> Iterator[Route]:
    if not re.match(r"[-+~.\d]", query.text):
        return
    number = parse_number(query.text)
    if number is None or query.text.lstrip("-").isdecimal():
        yield _in_format("bf16", query.text)
    elif 0 <= number < 2**16:
        names = [_format_name("fp8", query.target)] if number < 2**8 else ["fp16", "bf16"]
        yield from (_in_format(name, hex(number)) for name in names)
    if number is not None and number < 2**12:
        with suppress(IsalabError):
            yield _as_aux(number, query.target)
        yield _enum_value("SchedGroupMask", query.text)


def _as_aux(value: int | str, target: str) -> Route:
    return replace(_enum_value(isalab.cache_policy(0, target).enum, value), label="As a cache policy")


def _enum_value(name: str, value: int | str | None) -> Route:
    label = f"The enum {name}" if value is None else f"As {name}"
    return Route(label, "Enums", {"enum": name, "value": value, "access": default_access(name)})


def _enum(query: Query) -> Iterator[Route]:
    name, *value = re.split(r"\s*=\s*|\s+", query.text, maxsplit=1)
    if name.lower() == "aux":
        yield _as_aux(value[0] if value else 0, query.target)
    elif re.match("th:|scope:", name, re.IGNORECASE):  # As gfx12's assembly spells a policy.
        access = next((kind for kind in ACCESSES if kind in query.text.lower()), "load")
        aux = isalab.translate_cache_policy(query.text, "RDNA4", "RDNA4", access).value
        state = {"enum": isalab.cache_policy(0, "RDNA4", access).enum, "value": aux, "access": access}
        yield Route("As a cache policy", "Enums", state)
    else:
        yield _enum_value(isalab.enum(name).name, value[0] if value else None)


def _enum_case(query: Query) -> Iterator[Route]:
    if parse_number(query.text) is not None or not re.search(r"\w", query.text):
        return
    own = find_target(query.target).architecture.cache_policy and isalab.cache_policy(0, query.target).enum
    for definition in sorted(bundled_definitions(), key=lambda found: found.name != own):
        by_symbol = {str(case.symbol).lower(): case.text for case in definition.cases}
        with suppress(IsalabError):
            value = Enum(definition).read(by_symbol.get(query.text.lower(), query.text))
            yield _enum_value(definition.name, value)


def _full_text(query: Query) -> Iterator[Route]:
    # A line of assembly is looked up by its mnemonic.
    words = query.words[0] if "," in query.text else query.text
    if count := len(isalab.search_instructions(words)):
        yield _instructions(words, f"Instructions ({count:,})")
    for table in TABLES:
        if count := len(isalab.search(getattr(isalab, table)(), query.text)):
            yield _in_table(table, query.text, f"{table.replace('_', ' ').capitalize()} ({count:,})")


def _in_table(table: str, words: str, label: str) -> Route:
    return Route(label, "Catalog", {"table": table, "search": words, "kind": None, "target": None})


def _no_match(text: str) -> IsalabError:
    indexed = (isalab.devices, isalab.targets, isalab.number_formats, isalab.search_instructions)
    known = [*(name for table in indexed for name in table().index), *isalab.enums()["enum"]]
    by_folded = {name.casefold(): name for name in known}
    close = ", ".join(by_folded[name] for name in get_close_matches(text.casefold(), by_folded))
    hint = f"Close matches: {close}." if close else "Search for a mnemonic, enum, format, device or hex."
    return IsalabError(f"Nothing matches {text!r}. {hint}")
