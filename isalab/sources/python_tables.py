"""Works out the dictionaries that Python statements would build, without running them.

It follows literals, arithmetic, comparisons, `if`, `for`, `dict.update` and the file's own functions.
A statement outside that subset is passed over, unless it could touch a table: then it is an error.
"""

import ast
import operator
from collections import ChainMap
from collections.abc import Callable, Collection
from typing import Any

from isalab.errors import IsalabError
from isalab.sources.text import SourceFile

Names = ChainMap[str, Any]

MAX_STEPS = 100_000
_STEPS_PER_NODE = 4  # More than the limit, so that a large table of literals fits.
_UNKNOWN = object()  # Hides the same name in an outer scope.
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


class _Unsupported(Exception):
    pass


class _Return(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


def _could_touch_table(node: ast.AST, names: Names) -> bool:
    return (
        isinstance(node, ast.Return)
        or (isinstance(node, ast.Dict) and any(isinstance(key, ast.Tuple) for key in node.keys))
        or (isinstance(node, ast.Name) and isinstance(names.get(node.id), dict))
    )


def _changed_name(node: ast.AST, names: Names) -> str:
    """What is unknown once `node` has been passed over. A list, held as a tuple, may have grown."""
    match node:
        case ast.Name(name, ast.Store() | ast.Del()):
            return name
        case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()):
            return name if type(names.get(name)) is tuple else ""
    return ""


class TableReader:
    def __init__(self, source: SourceFile) -> None:
        self.names: Names = ChainMap()
        self._source = source
        module = source.python_syntax()
        self._steps = -_STEPS_PER_NODE * sum(1 for _ in ast.walk(module))
        self._scopes: dict[ast.FunctionDef, Names] = {}  # Where each function was defined.
        self._run(module.body, self.names)

    def call(self, function: ast.FunctionDef, arguments: list[Any]) -> Any:
        parameters = [parameter.arg for parameter in function.args.args]
        given = dict.fromkeys(parameters, _UNKNOWN) | dict(zip(parameters, arguments, strict=False))
        try:
            self._run(function.body, self._scopes[function].new_child(given))
        except _Return as result:
            return result.value
        return None

    def _run(self, statements: list[ast.stmt], names: Names) -> None:
        for statement in statements:
            self._step(statement)
            try:
                self._execute(statement, names)
            except IsalabError:
                raise
            except RecursionError:
                raise self._source.error("its code is nested too deeply.", statement.lineno) from None
            except (_Unsupported, LookupError, TypeError, ValueError) as error:
                nodes = self._nodes(statement)
                if any(_could_touch_table(node, names) for node in nodes):
                    node = error.args[0] if isinstance(error, _Unsupported) else statement
                    code = (ast.get_source_segment(self._source.text, node) or "").split("\n")[0][:60]
                    cause = (
                        f"the table depends on `{code}`, which cannot be worked out without running the file."
                    )
                    raise self._source.error(cause, node.lineno) from None
                for node in nodes:
                    if name := _changed_name(node, names):
                        names[name] = _UNKNOWN

    def _step(self, node: ast.stmt | ast.expr, count: int = 1) -> None:
        self._steps += count
        if self._steps > MAX_STEPS:
            raise self._source.error(f"takes more than the limit of {MAX_STEPS:,} steps.", node.lineno)

    def _nodes(self, statement: ast.stmt) -> list[ast.AST]:
        nodes = list(ast.walk(statement))
        self._step(statement, len(nodes))
        return nodes

    def _operand(self, node: ast.expr, names: Names) -> Any:
        """A value that Python will hash, compare or copy. That cannot be stopped, so its size counts now."""

        def pay(value: Any) -> None:
            if isinstance(value, str | bytes):
                self._step(node, len(value) // 64)
            elif isinstance(value, Collection):
                self._step(node, len(value))
                for item in value.items() if isinstance(value, dict) else value:
                    pay(item)

        pay(value := self._value(node, names))
        return value

    def _execute(self, statement: ast.stmt, names: Names) -> None:
        match statement:
            case ast.FunctionDef():
                names[statement.name], self._scopes[statement] = statement, names
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, names), names)
            case ast.If(test, body, orelse):
                self._run(body if self._value(test, names) else orelse, names)
            case ast.For(target, items, body, []) if not any(
                isinstance(node, ast.Break | ast.Continue) for node in self._nodes(statement)
            ):
                for item in list(self._operand(items, names)):
                    self._assign(target, item, names)
                    self._run(body, names)
            case ast.Return(ast.expr() as value) if len(names.maps) > 1:
                raise _Return(self._value(value, names))
            case ast.Expr(value):
                self._value(value, names)
            case _:
                raise _Unsupported(statement)

    def _assign(self, target: ast.expr, value: Any, names: Names) -> None:
        match target:
            case ast.Name(name):
                names[name] = value
            case ast.Tuple(parts):
                for part, item in zip(parts, value, strict=True):
                    self._assign(part, item, names)
            case ast.Subscript(table, key):
                self._value(table, names)[self._operand(key, names)] = value
            case _:
                raise _Unsupported(target)

    def _value(self, node: ast.expr, names: Names) -> Any:
        self._step(node)
        match node:
            case ast.Constant(constant) if not isinstance(constant, int) or constant < 2**64:
                return constant
            case ast.Name(name) if names.get(name, _UNKNOWN) is not _UNKNOWN:
                return names[name]
            case ast.Tuple(items) | ast.List(items):
                return tuple(self._value(item, names) for item in items)
            case ast.Dict(keys, values):
                table: dict[Any, Any] = {}
                for key, entry in zip(keys, values, strict=True):
                    if key is None:
                        table.update(self._operand(entry, names))
                    else:
                        table[self._operand(key, names)] = self._value(entry, names)
                return table
            case ast.Subscript(whole, index):
                return self._value(whole, names)[self._operand(index, names)]
            case ast.Attribute(whole, field) if field in getattr(
                record := self._value(whole, names), "_fields", ()
            ):
                if isinstance(record, tuple):
                    return getattr(record, field)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                operands = [self._value(left, names), self._value(right, names)]
                if all(isinstance(number, int) and abs(number) < 2**64 for number in operands):
                    return _ARITHMETIC[type(op)](*operands)
            case ast.UnaryOp(ast.Not(), operand):
                return not self._value(operand, names)
            case ast.BoolOp(op, operands):
                for part in operands:
                    if bool(value := self._value(part, names)) == isinstance(op, ast.Or):
                        break
                return value
            case ast.IfExp(test, body, orelse):
                return self._value(body if self._value(test, names) else orelse, names)
            case ast.Compare(left, ops, rest) if all(type(op) in _COMPARISONS for op in ops):
                sides = [self._operand(side, names) for side in (left, *rest)]
                return all(_COMPARISONS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
            case ast.Call(function, arguments, []):
                return self._call(node, function, [self._operand(each, names) for each in arguments], names)
        raise _Unsupported(node)

    def _call(self, node: ast.expr, function: ast.expr, arguments: list[Any], names: Names) -> Any:
        match function:
            case ast.Name(name) if isinstance(names.get(name), ast.FunctionDef):
                return self.call(names[name], arguments)
            case ast.Name("dict"):
                return dict(*arguments)
            case ast.Attribute(
                owner, "update" | "items" | "keys" | "values" | "copy" | "get" | "pop" as method
            ):
                if isinstance(table := self._value(owner, names), dict):
                    self._step(node, len(table) if method == "copy" else 0)
                    return getattr(table, method)(*arguments)
        raise _Unsupported(node)
