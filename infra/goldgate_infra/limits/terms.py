"""Arithmetic on a call's arguments, such as `len(grid[i]) - 1`.

A term is parsed, and only the few operations listed here are applied to it. A statement's text never runs as code.
"""

import ast
import operator
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from goldgate_contracts.syntax import parse_module
from goldgate_infra.large_inputs import MAX_ITEMS

Scope = dict[str, Any]
"""The arguments by their parameters' names, and the value of each index such as `i`."""
Evaluation = Callable[[Scope], Any]

_MAX_EXPONENT = 64
_MAX_TERM_LENGTH = 150
_MAX_COMBINATIONS = 10_000


class UnreadableError(ValueError):
    """The text says something that this package has no model of."""


class AbsentError(Exception):
    """There is no value to check: an argument was left out, a tree has no such node, or `i + 1` is past the end."""


class Place(NamedTuple):
    """A value within an argument, or that value's length."""

    parameter: str
    steps: tuple[int | str, ...] = ()
    """The subscripts that lead to it. A string names an index that runs over all the items."""
    is_length: bool = False


def leaves(value: object) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def _power(base: float, exponent: float) -> Any:
    if abs(exponent) > _MAX_EXPONENT or abs(base) > 2**_MAX_EXPONENT:
        raise OverflowError
    return base**exponent


_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": len,
    "abs": abs,
    "min": min,
    "max": max,
    "int": int,
    "nodes": lambda level_order: sum(value is not None for value in level_order),
}


class Term:
    def __init__(self, text: str, parameters: Collection[str]) -> None:
        module = parse_module(text.strip()) if len(text) <= _MAX_TERM_LENGTH else None
        if not module or len(module.body) != 1 or not isinstance(module.body[0], ast.Expr):
            raise UnreadableError(text)
        node = module.body[0].value
        self._parameters = parameters
        self.text = ast.unparse(node)
        self.indices: dict[str, Evaluation] = {}
        """Each free index, with the container that it runs over."""
        self.is_constant = True
        self.value = self._compile(node)
        self.place = self._place(node)

    def values(self, call: Scope) -> Iterator[Any]:
        """Yield the term's value at every index."""
        for scope in scopes(call, self.indices.items()):
            try:
                yield self.value(scope)
            except AbsentError:
                continue

    def _compile(self, node: ast.expr) -> Evaluation:
        match node:
            case ast.Constant(int() | float() | str() as constant):
                return lambda _: constant
            case ast.Name(name) if name in self._parameters or name in self.indices:
                self.is_constant = False
                return lambda scope: _present(scope.get(name))
            case ast.UnaryOp(ast.USub(), operand):
                return self._compile(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
            case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
                apply, first, second = _OPERATORS[type(operation)], self._compile(left), self._compile(right)
                # Adding 0 refuses strings and lists, which `*` would repeat without bound.
                return lambda scope: apply(first(scope) + 0, second(scope) + 0)
            case ast.Subscript(container, index):
                return self._subscript(self._compile(container), index)
            case ast.Tuple(items):
                members = [self._compile(item) for item in items]
                return lambda scope: tuple(member(scope) for member in members)
            case ast.Call(ast.Name("sum"), [summand], []):
                inner = Term(ast.unparse(summand), self._parameters)
                self.is_constant = False
                return lambda scope: sum(leaves(list(inner.values(scope))))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                function, parts = _FUNCTIONS[name], [self._compile(argument) for argument in arguments]
                return lambda scope: function(*[part(scope) for part in parts])
        raise UnreadableError(self.text)

    def _subscript(self, container: Evaluation, index: ast.expr) -> Evaluation:
        names = [node.id for node in ast.walk(index) if isinstance(node, ast.Name)]
        free = [name for name in names if len(name) == 1 and name not in self._parameters]
        for name in free:
            self.indices.setdefault(name, container)
        position = self._compile(index)
        if not free:
            return lambda scope: _present(container(scope)[position(scope)])

        def item(scope: Scope) -> Any:
            items, at = container(scope), position(scope)
            return _present(items[at] if 0 <= at < len(items) else None)

        return item

    def _place(self, node: ast.expr) -> Place | None:
        match node:
            case ast.Name(name):
                return Place(name)
            case ast.Call(ast.Name("len"), [measured]) if inner := self._place(measured):
                return inner._replace(is_length=True)
            case ast.Subscript(container, ast.Constant(int() as step) | ast.Name(step)):
                inner = self._place(container)
                if inner and step not in self._parameters:
                    return inner._replace(steps=(*inner.steps, step))
        return None


def scopes(call: Scope, indices: Iterable[tuple[str, Evaluation]]) -> list[Scope]:
    """Return a scope for each combination of the indices' values."""
    found = [call]
    for name, container in indices:
        most = MAX_ITEMS if len(found) == 1 else _MAX_COMBINATIONS
        extended = ({**scope, name: at} for scope in found for at in range(_length(container, scope)))
        found = list(islice(extended, most + 1))
        if len(found) > most:
            raise OverflowError("The input is too large to check.")
    return found


def _length(container: Evaluation, scope: Scope) -> int:
    try:
        return len(container(scope))
    except AbsentError:
        return 0


def _present(value: object) -> Any:
    if value is None:
        raise AbsentError
    return value
