"""TableGen's `!` operators that are plain functions of their arguments."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from isalab.sources.tablegen.records import Record, Unresolved

MAX_LENGTH = 1_000_000


def as_text(value: Any) -> str:
    if isinstance(value, Record):
        return value.name
    return str(int(value)) if isinstance(value, int) else "" + value


def bounded(length: int) -> int:
    if length > MAX_LENGTH:
        raise Unresolved(f"a list or string of more than {MAX_LENGTH:,} items")
    return length


def wrap(value: int) -> int:
    """TableGen's integers are 64 bits wide and signed."""
    return (value + 2**63) % 2**64 - 2**63


def _folding(function: Callable[[int, int], int]) -> Callable[..., int]:
    return lambda *values: reduce(
        lambda left, right: wrap(function(left, right)), map(operator.index, values)
    )


def _comparing(function: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        if isinstance(left, list):
            raise TypeError("lists cannot be compared")
        return function(left, right)

    return compare


def _remove(items: list[Any], unwanted: list[Any]) -> list[Any]:
    dropped = set(unwanted)
    return [item for item in items if item not in dropped]


def _range(*bounds: Any) -> list[int]:
    numbers = range(len(bounds[0])) if isinstance(bounds[0], list) else range(*bounds)
    bounded(len(numbers))
    return list(numbers)


def _substitute(old: Any, new: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return new if value is old else value
    bounded(value.count(old) * len(new))
    return value.replace(old, new)


def _interleave(items: list[Any], separator: str) -> str:
    texts = [as_text(item) for item in items]
    bounded(sum(len(text) + len(separator) for text in texts))
    return separator.join(texts)


def _flatten(lists: list[Any]) -> list[Any]:
    parts = [part if isinstance(part, list) else [part] for part in lists]
    bounded(sum(map(len, parts)))
    return [item for part in parts for item in part]


def _divide(dividend: int, divisor: int) -> int:
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "!add": _folding(operator.add),
    "!sub": operator.sub,
    "!mul": _folding(operator.mul),
    "!div": _divide,
    "!and": _folding(operator.and_),
    "!or": _folding(operator.or_),
    "!xor": _folding(operator.xor),
    "!not": operator.not_,
    "!shl": lambda value, shift: value << min(shift, 64),
    "!sra": operator.rshift,
    "!srl": lambda value, shift: (value % 2**64) >> shift,
    "!logtwo": lambda value: value.bit_length() - 1,
    "!eq": _comparing(operator.eq),
    "!ne": _comparing(operator.ne),
    "!lt": _comparing(operator.lt),
    "!le": _comparing(operator.le),
    "!gt": _comparing(operator.gt),
    "!ge": _comparing(operator.ge),
    "!size": len,
    "!empty": lambda value: len(value) == 0,
    "!initialized": lambda value: value is not None,
    "!head": lambda items: items[0],
    "!tail": lambda items: items[1:],
    "!range": _range,
    "!listconcat": lambda *lists: _flatten(list(lists)),
    "!listsplat": lambda item, count: [item] * bounded(count),
    "!listremove": _remove,
    "!listflatten": _flatten,
    "!strconcat": lambda *texts: _interleave(list(texts), ""),
    "!interleave": _interleave,
    "!subst": _substitute,
    "!substr": lambda text, start, length=MAX_LENGTH: text[start : start + length],
    "!find": lambda text, part, start=0: text.find(part, start),
    "!tolower": str.lower,
    "!toupper": str.upper,
}
