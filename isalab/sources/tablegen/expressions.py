"""Evaluates TableGen expressions."""

import re
from collections.abc import Callable
from typing import Any

from isalab.sources.tablegen.operators import FUNCTIONS, as_text, bounded, wrap
from isalab.sources.tablegen.records import Lazy, Record, Scope, Unresolved
from isalab.sources.tablegen.syntax import Node

# The limit grows with each character of code, so the work is at most linear in the size of the files.
MAX_STEPS, STEPS_PER_CHARACTER = 400_000, 4
# A step is about a microsecond, so that the limit is one of time, and the same on each machine.
RECORD_STEPS, _VALUE_STEPS = 5, 2
_ITEMS_PER_STEP, _LETTERS_PER_STEP = 8, 64
_ESCAPES = {"n": "\n", "t": "\t"}


class TooMuchWork(Exception):
    """The file expands past its limit of steps."""


class Evaluator:
    def __init__(self, instantiate: Callable[[Node, Scope], Record]) -> None:
        self.records: dict[str, Record] = {}
        self._instantiate = instantiate
        self.steps_left = MAX_STEPS

    def step(self, count: int = 1) -> None:
        self.steps_left -= count
        if self.steps_left < 0:
            raise TooMuchWork

    def lazy(self, node: Node | None, scope: Scope) -> Lazy:
        self.step(_VALUE_STEPS)
        return Lazy.of(None) if node is None else Lazy(lambda: self.value(node, scope), node)

    def value(self, node: Node, scope: Scope) -> Any:
        self.step(_VALUE_STEPS + scope.depth // 8)
        try:
            value = self._compute(node, scope)
        except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
            what = node.children[0] if node.data == "operator" else f"a {node.data} expression"
            raise Unresolved(f"valid operands for {what} ({error})") from None
        if isinstance(value, str | list):
            # Whatever takes the value may walk through it.
            self.step(
                bounded(len(value)) // (_ITEMS_PER_STEP if isinstance(value, list) else _LETTERS_PER_STEP)
            )
        return wrap(value) if isinstance(value, int) else value

    def name(self, node: Node, scope: Scope) -> str:
        """The name of a `def`."""
        try:
            return "".join(as_text(self._pasted(part, scope)) for part in node.children)
        except TypeError:
            raise Unresolved("a name that is text") from None

    def _compute(self, node: Node, scope: Scope) -> Any:
        children: list[Any] = node.children
        match node.data:
            case "identifier":
                return self._look_up(str(children[0]), scope)
            case "integer":
                return int(children[0], 0 if children[0][:2] in ("0x", "0b") else 10)
            case "string":
                text = "".join(part[1:-1] for part in children)
                return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
            case "code":
                return str(children[0][2:-2])
            case "unset":
                return None
            case "list":
                return [self.value(item, scope) for item in children if item.data != "type"]
            case "bits":
                return int("".join(str(self.value(bit, scope)) for bit in children), 2)
            case "range":
                first = self.value(children[0], scope)
                # In `0-3`, the lexer reads `-3` as one number.
                last = -int(children[1]) if isinstance(children[1], str) else self.value(children[1], scope)
                direction = 1 if last >= first else -1
                return FUNCTIONS["!range"](first, last + direction, direction)
            case "instance":
                return self._instantiate(node, scope)
            case "member":
                return self.value(children[0], scope).get(str(children[1]))
            case "slice" | "bit_slice":
                return self._slice(node, scope)
            case "paste":
                left = self.value(children[0], scope)
                if len(children) == 1:
                    return left
                if isinstance(left, list):
                    return left + self.value(children[1], scope)
                return as_text(left) + as_text(self._pasted(children[1], scope))
            case "operator":
                return self._operator(str(children[0]), children[1], children[2:], scope)
        raise Unresolved(f"a {node.data} value")

    def _look_up(self, name: str, scope: Scope) -> Any:
        if name in ("true", "false"):
            return name == "true"
        if variable := scope.find(name):
            return variable.get()
        if name in self.records:
            return self.records[name]
        if integer_type := re.fullmatch(r"[SU]?I(\d{1,3})", name):
            return Record(name, classes={"I"}, fields={"bitwidth": Lazy.of(int(integer_type[1]))})
        raise Unresolved(f"the definition of {name}")

    def _pasted(self, node: Node, scope: Scope) -> Any:
        """After `#` and in names, an identifier that is no variable stands for itself."""
        if node.data == "identifier" and not scope.find(str(node.children[0])):
            return str(node.children[0])
        return self.value(node, scope)

    def _slice(self, node: Node, scope: Scope) -> Any:
        whole, *pieces = (self.value(child, scope) for child in node.children)
        indices = FUNCTIONS["!listflatten"](pieces)
        if node.data == "bit_slice":
            return int("".join(str(whole >> index & 1) for index in indices), 2)
        is_element = len(pieces) == 1 and isinstance(pieces[0], int)
        return whole[indices[0]] if is_element else [whole[index] for index in indices]

    def _operator(self, name: str, type_: Any, operands: list[Any], scope: Scope) -> Any:
        def operand(index: int, bound: dict[str, Any] | None = None) -> Any:
            return self.value(operands[index], scope.binding(bound) if bound else scope)

        def variable(index: int) -> str:
            return str(operands[index].children[0])

        match name:
            case "!if":
                return operand(1 if operand(0) else 2)
            case "!cond":
                holding = (index for index in range(0, len(operands), 2) if operand(index))
                return operand(next(holding, len(operands)) + 1)
            case "!foreach":
                return [operand(2, {variable(0): item}) for item in operand(1)]
            case "!filter":
                return [item for item in operand(1) if operand(2, {variable(0): item})]
            case "!foldl":
                total = operand(0)
                for item in operand(1):
                    total = operand(4, {variable(2): total, variable(3): item})
                return total
            case "!exists":
                return operand(0) in self.records
            case "!isa":
                record = operand(0)
                if type_.children[0] not in record.classes and (record.case_role or record.undefined_parents):
                    raise Unresolved(f"all parent classes of {record.name}, for !isa")
                return type_.children[0] in record.classes
            case "!cast":
                value = operand(0)
                if type_.children[0] in ("string", "code"):
                    return as_text(value)
                return self._look_up(value, Scope()) if isinstance(value, str) else value
        if name not in FUNCTIONS:
            raise Unresolved(f"the operator {name}")
        return FUNCTIONS[name](*(operand(index) for index in range(len(operands))))
