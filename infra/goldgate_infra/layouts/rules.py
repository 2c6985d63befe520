"""What an input must satisfy beyond its layout."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from goldgate_infra.layouts.parsing import Parsed
from goldgate_infra.layouts.terms import Scope, Term, evaluate, fields_of, row_by_row, spelled

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
}


class Rule:
    fields: tuple[int, ...]
    complaint = ""
    """What is wrong with an input that breaks it. `{}` stands for the names of its fields."""

    def holds_in(self, scope: Scope) -> bool:
        raise NotImplementedError

    def holds(self, parsed: Parsed) -> bool:
        try:
            return all(map(self.holds_in, parsed[max(self.fields)]))
        except (ArithmeticError, LookupError):
            return False

    def objection(self, names: Sequence[str]) -> str:
        return self.complaint.format(" and ".join(names[field] for field in self.fields))


@dataclass(frozen=True)
class Comparison(Rule):
    left: Term
    relation: str
    right: Term

    @cached_property
    def fields(self) -> tuple[int, ...]:  # type: ignore[override]
        return fields_of(self.left, self.right)

    def verdicts(self, scope: Scope) -> list[bool]:
        return row_by_row(RELATIONS[self.relation], evaluate(self.left, scope), evaluate(self.right, scope))

    def holds_in(self, scope: Scope) -> bool:
        return all(self.verdicts(scope))

    def objection(self, names: Sequence[str]) -> str:
        return f"it breaks {spelled(self.left, names)} {self.relation} {spelled(self.right, names)}"


@dataclass(frozen=True)
class BoundedSum(Rule):
    """The sum of a term over the whole input, and so over all its cases, has a limit."""

    term: Term
    limit: float

    @cached_property
    def fields(self) -> tuple[int, ...]:  # type: ignore[override]
        return fields_of(self.term)

    def holds(self, parsed: Parsed) -> bool:
        try:
            return bool(sum(sum(evaluate(self.term, scope)) for scope in parsed[max(self.fields)]) <= self.limit)
        except (ArithmeticError, LookupError):
            return False

    def objection(self, names: Sequence[str]) -> str:
        return f"the sum of {spelled(self.term, names)} exceeds {self.limit}"


@dataclass(frozen=True)
class Distinct(Rule):
    fields: tuple[int, ...]
    is_unordered: bool = False
    """Whether (a, b) is the same row as (b, a)."""
    complaint = "the same {} occurs twice"

    def holds_in(self, scope: Scope) -> bool:
        rows = zip(*(scope[field] for field in self.fields), strict=True)
        return len(set(map(frozenset, rows) if self.is_unordered else rows)) == len(scope[self.fields[0]])


@dataclass(frozen=True)
class Sorted(Rule):
    fields: tuple[int]
    is_descending: bool
    complaint = "{} is not sorted"

    def holds_in(self, scope: Scope) -> bool:
        values = scope[self.fields[0]]
        return values == sorted(values, reverse=self.is_descending)


@dataclass(frozen=True)
class Alternating(Rule):
    """The rows are a log in which each item takes turns between two events, such as entering and leaving."""

    fields: tuple[int, int]
    """The event and the item."""
    complaint = "an item has the same event twice running in {}"

    def holds_in(self, scope: Scope) -> bool:
        latest: dict[Any, Any] = {}
        for event, item in zip(*(scope[field] for field in self.fields), strict=True):
            if latest.get(item) == event:
                return False
            latest[item] = event
        return True


@dataclass(frozen=True)
class Multiple(Rule):
    fields: tuple[int]
    divisor: int
    remainder: int = 0

    def holds_in(self, scope: Scope) -> bool:
        return all(value % self.divisor == self.remainder for value in scope[self.fields[0]])

    def objection(self, names: Sequence[str]) -> str:
        return f"{names[self.fields[0]]} is not {self.remainder} modulo {self.divisor}"


def is_prime(number: int) -> bool:
    """Fermat's test to several bases, which only a number that is built for the purpose deceives."""
    bases = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
    if number < 2 or math.gcd(number, math.prod(bases)) > 1:
        return number in bases
    return all(pow(base, number - 1, number) == 1 for base in bases)


@dataclass(frozen=True)
class Prime(Rule):
    fields: tuple[int]
    complaint = "{} is not prime"

    def holds_in(self, scope: Scope) -> bool:
        return all(map(is_prime, set(scope[self.fields[0]])))


@dataclass(frozen=True)
class Covering(Rule):
    """Each of the `size` possible values occurs."""

    fields: tuple[int]
    size: Term
    complaint = "{} leaves out one of its values"

    def holds_in(self, scope: Scope) -> bool:
        return [len(set(scope[self.fields[0]]))] == evaluate(self.size, scope)


@dataclass(frozen=True)
class Connected(Rule):
    """The two fields are the edges of a connected graph. With one edge fewer than it has vertices, it is a tree."""

    fields: tuple[int, int]
    vertices: Term
    complaint = "the edges {} do not connect all vertices"

    def holds_in(self, scope: Scope) -> bool:
        return [_spanning_edges(*(scope[field] for field in self.fields)) + 1] == evaluate(self.vertices, scope)


@dataclass(frozen=True)
class Acyclic(Rule):
    fields: tuple[int, int]
    complaint = "the edges {} form a cycle"

    def holds_in(self, scope: Scope) -> bool:
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for edge in zip(*(scope[field] for field in self.fields), strict=True):
            sorter.add(*edge)
        try:
            sorter.prepare()
        except CycleError:
            return False
        return True


@dataclass(frozen=True)
class Parents(Rule):
    """Each value is the parent of the vertex at its position, in a tree. The root has the value `root`."""

    fields: tuple[int]
    first: int
    """The number of the first vertex."""
    root: int
    complaint = "the parents {} do not form a tree"

    def holds_in(self, scope: Scope) -> bool:
        parents = scope[self.fields[0]]
        vertices = range(self.first, self.first + len(parents))
        is_closed = all(parent == self.root or parent in vertices for parent in parents)
        return is_closed and parents.count(self.root) == 1 and _spanning_edges(vertices, parents) == len(parents)


def _spanning_edges(starts: Sequence[int], ends: Sequence[int]) -> int:
    leaders: dict[int, int] = {}

    def find(vertex: int) -> int:
        while vertex in leaders:
            leaders[vertex] = leaders.get(leaders[vertex], leaders[vertex])
            vertex = leaders[vertex]
        return vertex

    for start, end in zip(starts, ends, strict=True):
        if (first := find(start)) != (second := find(end)):
            leaders[first] = second
    return len(leaders)


@dataclass(frozen=True)
class Occurrences(Rule):
    """A character occurs a fixed number of times in a string or a grid, as the start of a maze does."""

    fields: tuple[int]
    symbol: str
    times: int

    def holds_in(self, scope: Scope) -> bool:
        return "".join(scope[self.fields[0]]).count(self.symbol) == self.times

    def objection(self, names: Sequence[str]) -> str:
        return f"{names[self.fields[0]]} does not hold exactly {self.times} of {self.symbol!r}"


@dataclass(frozen=True)
class Once(Rule):
    """A list holds a marker, such as 0, exactly once."""

    fields: tuple[int]
    value: int

    def holds_in(self, scope: Scope) -> bool:
        return scope[self.fields[0]].count(self.value) == 1

    def objection(self, names: Sequence[str]) -> str:
        return f"{names[self.fields[0]]} does not hold exactly one {self.value}"


@dataclass(frozen=True)
class End(Rule):
    """The first or the last value of a list is fixed, or is that of a single field. In a grid, it is that corner."""

    fields: tuple[int, ...]
    """The list, and then the single field if there is one."""
    at: int
    """This is 0 or -1."""
    value: float | str = ""
    is_corner: bool = False
    complaint = "an end of {} differs from that of every known input"

    def wanted(self, scope: Scope) -> float | str:
        return scope[self.fields[1]][0] if len(self.fields) > 1 else self.value

    def holds_in(self, scope: Scope) -> bool:
        values = scope[self.fields[0]]
        return not values or bool(
            (values[self.at][self.at] if self.is_corner else values[self.at]) == self.wanted(scope)
        )


@dataclass(frozen=True)
class Among(Rule):
    fields: tuple[int]
    choices: tuple[int, ...]
    complaint = "{} has a value that no known input has"

    def holds_in(self, scope: Scope) -> bool:
        return set(scope[self.fields[0]]).issubset(self.choices)


@dataclass(frozen=True)
class DistinctLetters(Rule):
    fields: tuple[int]
    complaint = "a letter occurs twice in {}"

    def holds_in(self, scope: Scope) -> bool:
        return all(len(set(word)) == len(word) for word in scope[self.fields[0]])


@dataclass(frozen=True)
class Border(Rule):
    fields: tuple[int]
    symbol: str
    complaint = "the grid {} has a gap in its border"

    def holds_in(self, scope: Scope) -> bool:
        rows = scope[self.fields[0]]
        return set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) == {self.symbol}


def square(values: list[Any]) -> list[Sequence[Any]]:
    """Return the rows of a square matrix, which is a list of strings or a flat list of numbers."""
    if not values or isinstance(values[0], str):
        return values
    side = math.isqrt(len(values))
    return [values[start : start + side] for start in range(0, side * side, side)]


@dataclass(frozen=True)
class Symmetric(Rule):
    fields: tuple[int]
    complaint = "the matrix {} is not symmetric"

    def holds_in(self, scope: Scope) -> bool:
        rows = square(scope[self.fields[0]])
        return list(map(tuple, rows)) == list(zip(*rows, strict=False))


@dataclass(frozen=True)
class Diagonal(Rule):
    """A matrix has one value all along its diagonal."""

    fields: tuple[int]
    value: float | str
    is_exclusive: bool
    """Whether that value occurs nowhere else."""
    complaint = "the matrix {} has another diagonal than the known inputs"

    def holds_in(self, scope: Scope) -> bool:
        rows = enumerate(square(scope[self.fields[0]]))
        return all(row[at] == self.value and (not self.is_exclusive or row.count(self.value) == 1) for at, row in rows)
