"""Reads enums back from the C++ that `mlir-tblgen -gen-enum-defs` writes."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from isalab.errors import IsalabWarning
from isalab.sources.enum_definition import EnumCase, EnumDefinition, dialect_of
from isalab.sources.text import SourceFile

MAX_NAMESPACE_LENGTH = 1000
_STRING = r'"((?:[^"\\\n]++|\\.)*)"'
_STRUCTURE = re.compile(
    # A comment or a string that never ends matches too, or each later one would be tried to the end again.
    rf"//[^\n]*|/\*.*?(?:\*/|\Z)|{_STRING}?|\bnamespace\s+(?P<namespace>[\w:]+)\s*\{{"
    r"|(?P<open>\{)|(?P<close>\})",
    re.DOTALL,
)
# Dialects can rename these functions, so they are known by their signatures.
_PARSER = re.compile(r"ptional<(\w+)>\s+\w+\(\s*[\w:]*StringRef\s+str\s*\)\s*$")
_VALIDATOR = re.compile(r"ptional<(\w+)>\s+\w+\(\s*(?:uint(\d+)_t|unsigned)\s+value\s*\)\s*$")
_PRINTER = re.compile(r"(?:StringRef|string)\s+\w+\(\s*(\w+)\s+(?:val|symbol)\s*\)\s*$")


@dataclass
class _Functions:
    """The bodies of one enum's generated functions."""

    offset: int
    width: int = 32
    bodies: dict[str, str] = field(default_factory=dict)


def is_generated(source: SourceFile) -> bool:
    return source.path.suffix == ".inc" or "TableGen'erated file" in source.text[:200]


def read_definitions(source: SourceFile) -> list[EnumDefinition]:
    enums: dict[tuple[str, str], _Functions] = {}
    for namespace, head, body, offset in _functions(source):
        for job, pattern in (("parse", _PARSER), ("validate", _VALIDATOR), ("print", _PRINTER)):
            if match := pattern.search(head):
                functions = enums.setdefault((namespace, match[1]), _Functions(offset))
                functions.bodies[job] = body
                if job == "validate":
                    functions.width = int(match[2] or 32)
    if not enums:
        raise source.error("holds no enum definitions. Expected the `.cpp.inc` from -gen-enum-defs.")
    for (_, name), functions in enums.items():
        if missing := [job for job in ("print", "parse") if job not in functions.bodies]:
            cause = f"enum {name} has no function to {missing[0]} it. Is the file cut short?"
            raise source.error(cause, source.line_at(functions.offset))
    # For an enum with a negative case, mlir-tblgen leaves the numbers to the header.
    if unnumbered := [name for (_, name), functions in enums.items() if "validate" not in functions.bodies]:
        cause = f"gives no values for {', '.join(unnumbered)}. Read the .td file to get them."
        if len(unnumbered) == len(enums):
            raise source.error(cause)
        warnings.warn(f"{source.path}: {cause}", IsalabWarning, stacklevel=4)
    return [
        _definition(source, namespace, name, functions)
        for (namespace, name), functions in enums.items()
        if "validate" in functions.bodies
    ]


def _functions(source: SourceFile) -> Iterator[tuple[str, str, str, int]]:
    """Each top-level block as (namespace, the text before it, its body, its offset)."""
    namespaces: list[str] = []
    depth = head_start = body_start = 0
    closing = ""  # The comment that mlir-tblgen puts after the end of a namespace.
    for token in _STRUCTURE.finditer(source.text):
        if token["namespace"] and not depth:
            namespaces.append(token["namespace"])
            if sum(map(len, namespaces)) > MAX_NAMESPACE_LENGTH:
                cause = f"its namespaces are past the limit of {MAX_NAMESPACE_LENGTH:,} characters."
                raise source.error(cause, source.line_at(token.start()))
            head_start = token.end()
        elif token["open"] or token["namespace"]:
            if not depth:
                body_start = token.start()
            depth += 1
        elif token["close"] and depth:
            depth -= 1
            if not depth:
                head = source.text[max(head_start, body_start - 500) : body_start]
                yield "::".join(namespaces), head, source.text[body_start : token.end()], body_start
                head_start = token.end()
        elif token["close"]:
            if not namespaces:
                raise source.error("a `}` closes nothing.", source.line_at(token.start()))
            closing = f"// namespace {namespaces.pop()}"
    tail = source.text[source.text.rfind("}") + 1 :].strip()
    is_in_comment = tail not in ("", closing) and closing.startswith(tail)
    if depth or namespaces or is_in_comment or (head_start and re.sub(r"(//|#).*", "", tail).strip()):
        raise source.error("ends inside a function or namespace. Is it cut short?")


def _definition(source: SourceFile, namespace: str, name: str, functions: _Functions) -> EnumDefinition:
    bodies = functions.bodies
    dialect = dialect_of(namespace)
    if joined := re.search(rf"join\(\s*strs\s*,\s*{_STRING}", bodies["print"]):
        cases, groups_first = _bit_cases(bodies["print"], bodies["parse"])
        return EnumDefinition(dialect, name, "bit", functions.width, cases, joined[1], groups_first)
    values = {
        symbol: int(value)
        for value, symbol in re.findall(r"case\s+(\d+)\s*:\s*return\s+\w+::(\w+)", bodies["validate"])
    }
    texts = re.findall(rf"\.Case\(\s*{_STRING}\s*,\s*\w+::(\w+)", bodies["parse"])
    if not texts or {symbol for _, symbol in texts} != set(values):
        cause = f"the texts and the values of enum {name} do not match up."
        raise source.error(cause, source.line_at(functions.offset))
    cases = tuple(EnumCase(text, symbol, values[symbol], "value") for text, symbol in texts)
    return EnumDefinition(dialect, name, "int", functions.width, cases)


def _bit_cases(printer: str, parser: str) -> tuple[tuple[EnumCase, ...], bool]:
    """The cases, and whether groups print first. The C++ names no symbol but that of the empty case."""
    printed = set(re.findall(rf"push_back\(\s*{_STRING}", printer))
    groups = set(re.findall(rf"push_back\(\s*{_STRING}\s*\)\s*;\s*val\s*&=", printer))
    cases = [
        EnumCase(text, symbol, 0, "none")
        for text, symbol in re.findall(rf"str\s*==\s*{_STRING}\s*\)\s*return\s+\w+::(\w+)", parser)
    ]
    listed = [
        (text, int(value) % 2**64)
        for text, value in re.findall(rf"\.Case\(\s*{_STRING}\s*,\s*(-?\d+)", parser)
    ]
    groups_first = bool(groups) or any(text not in printed for text, _ in listed)
    for text, value in listed:
        if text not in printed:
            role = "mask"
        else:
            role = "group" if text in groups or value.bit_count() > 1 else "bit"
        cases.append(EnumCase(text, None, value, role))
    return tuple(cases), groups_first
