"""Arithmetic on an input's fields, such as `n - 1`. A term is evaluated on all the rows of a table at once."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

Scope = dict[int, list[Any]]
"""The values of each field within one case, or outside all cases. Fields are numbered in the order of reading."""

_MAX_EXPONENT = 200


@dataclass(frozen=True)
class Value:
    field: int
    is_length: bool = False


@dataclass(frozen=True)
class Unstated(Value):
    """A count that the input does not state. It covers the rest of the line, or all but the last `leaving` lines."""

    leaving: int = 0


@dataclass(frozen=True)
class Position:
    """The position of each of a field's values, from 1."""

    field: int


@dataclass(frozen=True)
class Operation:
    symbol: str
    operands: tuple["Term", ...]


Term = int | float | Value | Position | Operation

CASE_NUMBER = Value(-1)
"""The position of the innermost case, from 1."""


def _power(base: float, exponent: float) -> Any:
    if abs(exponent) > _MAX_EXPONENT or abs(base) > 2**64 or (base < 0 and exponent % 1):
        raise OverflowError
    return base**exponent


def _quotient(dividend: float, divisor: float) -> float:
    return dividend / divisor if dividend % divisor else dividend // divisor


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "^": _power,
    "min": min,
    "max": max,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
}


def plus(term: Term, amount: int) -> Term:
    return Operation("+" if amount > 0 else "-", (term, abs(amount))) if amount else term


def row_by_row(function: Callable[..., Any], *columns: list[Any]) -> list[Any]:
    """Apply a function to each row. A column of one value stands for that value in every row."""
    if all(len(column) == 1 for column in columns):
        return list(map(function, *columns))
    return list(map(function, *(repeat(column[0]) if len(column) == 1 else column for column in columns)))


def evaluate(term: Term, scope: Mapping[int, list[Any]]) -> list[Any]:
    if isinstance(term, Value):
        return list(map(len, scope[term.field])) if term.is_length else scope[term.field]
    if isinstance(term, Operation):
        return row_by_row(OPERATIONS[term.symbol], *(evaluate(operand, scope) for operand in term.operands))
    if isinstance(term, Position):
        return list(range(1, len(scope[term.field]) + 1))
    return [term]


def fields_of(*terms: Term) -> tuple[int, ...]:
    found: list[int] = []
    for term in terms:
        if isinstance(term, Operation):
            found += fields_of(*term.operands)
        elif isinstance(term, Value | Position) and term != CASE_NUMBER:
            found.append(term.field)
    return tuple(dict.fromkeys(found))


def renumbered(term: Term, fields: Sequence[int]) -> Term:
    """Put `fields[0]` in the place of field 0, and so on."""
    if isinstance(term, Operation):
        return Operation(term.symbol, tuple(renumbered(operand, fields) for operand in term.operands))
    return Value(fields[term.field]) if isinstance(term, Value) else term


def spelled(term: Term, names: Sequence[str]) -> str:
    if term == CASE_NUMBER or isinstance(term, Position):
        return "its position"
    if isinstance(term, Value):
        return f"the length of {names[term.field]}" if term.is_length else names[term.field]
    if isinstance(term, Operation):
        operands = [spelled(operand, names) for operand in term.operands]
        if term.symbol.isalpha():
            return f"{term.symbol}({', '.join(operands)})"
        return f"({f' {term.symbol} '.join(operands)})"
    return str(term)
