"""Integer expressions with the GNU assembler's operators, in 64 bits."""

import operator
import re
import struct
from collections.abc import Callable
from functools import partial, reduce

from isalab.machine_code.assembler.tokens import ESCAPES, Misread, Tokens
from isalab.machine_code.codecs.constants import signed
from isalab.machine_code.items import Expression

# Gives the value of a name or of a function's call, or else the expression by which to find it later.
Lookup = Callable[[Expression], Expression]


def _quotient(left: int, right: int) -> int:
    if not right:
        raise Misread("division by zero", "")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _comparison(test: Callable[[int, int], bool]) -> Callable[[int, int], int]:
    return lambda left, right: -test(left, right)


# Weakest first. Unlike in C, the bitwise operators bind tighter than a sum.
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {
        sign: _comparison(getattr(operator, name))
        for sign, name in zip(
            ("==", "!=", "<>", "<", "<=", ">", ">="), ("eq", "ne", "ne", "lt", "le", "gt", "ge"), strict=True
        )
    },
    {"+": operator.add, "-": operator.sub},
    {"|": operator.or_, "^": operator.xor, "&": operator.and_, "!": lambda left, right: left | ~right},
    {
        "*": operator.mul,
        "/": _quotient,
        "%": lambda left, right: left - right * _quotient(left, right),
        "<<": lambda left, right: left << right % 64,
        ">>": lambda left, right: left % 2**64 >> right % 64,
    },
)
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": int,
    "~": operator.invert,
    "!": operator.not_,
}
# Compilers write these into kernel descriptors. The others depend on the target, and stay unknown here.
_FUNCTIONS: dict[str, Callable[[list[int]], int]] = {
    "max": max,
    "or": partial(reduce, operator.or_),
    "alignto": lambda pair: _quotient(sum(pair) - 1, pair[1]) * pair[1],
}
FUNCTIONS = frozenset({*_FUNCTIONS, "totalnumvgprs", "extrasgprs", "occupancy"})
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d{0,30})[uU]?[lL]{0,2}")


def parse_list(text: str, lookup: Lookup, most: int = 0) -> list[Expression]:
    """Expressions with commas between them. With `most`, there are from one to that many."""
    tokens = Tokens(text)
    found = [parse_expression(tokens, lookup)] if most or tokens.text else []
    while len(found) != most and tokens.skip(","):
        found.append(parse_expression(tokens, lookup))
    tokens.expect("")
    return found


def parse_expression(tokens: Tokens, lookup: Lookup, weakest: int = 0) -> Expression:
    """Whatever is known by now is worked out."""
    left = parse_primary(tokens, lookup)
    while (level := _PRECEDENCE.get(tokens.text, -1)) >= weakest:
        left = apply(tokens.take(), left, parse_expression(tokens, lookup, level + 1))
    return left


def parse_primary(tokens: Tokens, lookup: Lookup) -> Expression:
    kind, text = tokens.kind, tokens.text
    if kind in ("sign", "") and text not in ("(", *_UNARY):
        raise tokens.misread("a number or a name")
    tokens.take()
    if kind == "integer":
        return _integer(text)
    if kind == "float":
        return float_bits(text)
    if text in _UNARY:
        return apply(text, parse_primary(tokens, lookup))
    if text == "(" or (text in FUNCTIONS and tokens.skip("(")):
        arguments = [parse_expression(tokens, lookup)]
        while text != "(" and tokens.skip(","):
            arguments.append(parse_expression(tokens, lookup))
        tokens.expect(")")
        return arguments[0] if text == "(" else lookup((text, *arguments))
    return lookup(text.strip('"'))


def apply(name: str, *arguments: Expression) -> Expression:
    numbers = [argument for argument in arguments if isinstance(argument, int)]
    if len(numbers) < len(arguments) or (name in FUNCTIONS and name not in _FUNCTIONS):
        return (name, *arguments)
    if name in _FUNCTIONS:
        if name == "alignto" and len(numbers) != 2:
            raise Misread("alignto takes a value and a step", name)
        return _FUNCTIONS[name](numbers)
    value = _UNARY[name](*numbers) if len(numbers) == 1 else _LEVELS[_PRECEDENCE[name]][name](*numbers)
    return signed(int(value), 64)


def float_bits(text: str) -> int:
    try:
        number = float.fromhex(text) if "x" in text.lower() else float(text)
    except (ValueError, OverflowError):
        raise Misread(f"{text} is no number that a double holds", text) from None
    bits: int = struct.unpack("<q", struct.pack("<d", number))[0]
    return bits


def _integer(text: str) -> int:
    if text[0] == "'":
        return ord(ESCAPES.get(text[2:-1], text[-2]))
    if not (found := _INTEGER.fullmatch(text)):
        hint = ": with a leading 0 it is octal" if text[0] == "0" and text.isdigit() else ""
        raise Misread(f"{text} is no number{hint}", text)
    value = int(found[1], 8 if found[1].isdigit() and text[0] == "0" else 0)
    if value >> 64:
        raise Misread(f"{text} does not fit in 64 bits", text, "range")
    return signed(value, 64)
