"""Reduces an encoding's condition to the values that it allows in each field."""

import operator
from collections.abc import Callable
from itertools import product

from isalab.machine_code.bitfields import Field
from isalab.sources.amd_xml.records import Expression

# Each field must have one of its values. A condition is a list of such cases, of which one must hold.
Case = dict[Field, frozenset[int]]
# Finds `INST.VOP2.SRC0` by its last two names.
FindField = Callable[[str, str], Field]

_WIDEST_FIELD = 12
_MOST_CASES = 16
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Undecodable(Exception):
    """Why the bits of an instruction cannot be told from the file."""


def every_value(field: Field) -> frozenset[int]:
    return frozenset(range(1 << field.bits))


def pinned(case: Case) -> Case:
    """The fields that must hold a marker, such as 255, as opposed to those that only must not."""
    return {field: values for field, values in case.items() if 0 < 2 * len(values) <= 1 << field.bits}


def cases(expression: Expression, find: FindField, holds: bool = True) -> list[Case]:
    """When the expression is true or, with `holds` false, when it is not."""
    match expression:
        case int(constant):
            return [{}] if bool(constant) == holds else []
        case ("!", inner):
            return cases(inner, find, not holds)
        case ("&&" | "||" as symbol, first, *others):
            combine = _both if (symbol == "&&") == holds else _either
            found = cases(first, find, holds)
            for other in others:
                found = combine(found, cases(other, find, holds))
                if len(found) > _MOST_CASES:
                    raise Undecodable(f"a condition has more than {_MOST_CASES} alternatives")
            return found
        case (".within" | ".notwithin" as symbol, reference, (".cons_array", *members)) if all(
            isinstance(member, int) for member in members
        ):
            inside = (symbol == ".within") == holds
            return _where(reference, find, lambda value: (value in members) == inside)
        case (str(symbol), reference, int(number)) if symbol in _COMPARISONS:
            compare = _COMPARISONS[symbol]
            return _where(reference, find, lambda value: compare(value, number) == holds)
        case (str(symbol), *_):
            raise Undecodable(f"a condition uses {symbol!r} in a way that is not understood")
    raise Undecodable("a condition is not understood")


def _where(reference: Expression, find: FindField, test: Callable[[int], bool]) -> list[Case]:
    match reference:
        case (".fieldderef", (".fieldderef", _, str(encoding)), str(name)):
            field = find(encoding, name.lower())
        case _:
            raise Undecodable("a condition tests something other than a field")
    if field.bits > _WIDEST_FIELD or field.offset % 32 + field.bits > 32:
        raise Undecodable(f"a condition tests {field.name}, which is too wide or spans two dwords")
    values = frozenset(filter(test, every_value(field)))
    return [{field: values}] if values else []


def _both(left: list[Case], right: list[Case]) -> list[Case]:
    joined = (
        a | b | {field: a[field] & b[field] for field in a.keys() & b.keys()} for a, b in product(left, right)
    )
    return [case for case in joined if all(case.values())]


def _either(left: list[Case], right: list[Case]) -> list[Case]:
    found = left + right
    tested = {field for case in found for field in case}
    if len(tested) == 1 and all(found):
        field = tested.pop()
        return [{field: frozenset[int]().union(*(case[field] for case in found))}]
    return found
