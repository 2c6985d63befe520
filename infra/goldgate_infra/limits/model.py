"""What a limit is, and how an input is checked against it."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from goldgate_infra.limits.terms import AbsentError, Place, Scope, Term, scopes

Aspect = Literal["least", "most", "length", "alphabet"]
"""What a statement may settle about a value: how small and how large it gets, how short, and of which characters."""

_COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
# A value of the wrong type or shape raises one of these, and so breaks the limit.
MISFITS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)


@dataclass(frozen=True)
class Comparison:
    left: Term
    sign: str
    right: Term

    def __str__(self) -> str:
        return f"{self.left.text} {self.sign} {self.right.text}"

    def breaches(self, call: Scope) -> Iterator[Scope]:
        """Yield the call with the indices of each place at which it breaks the limit."""
        compare, left, right = _COMPARISONS[self.sign], self.left.value, self.right.value
        return _failures(call, self.left.indices | self.right.indices, lambda at: compare(left(at), right(at)))


@dataclass(frozen=True)
class Property:
    subject: Term
    name: str
    """Words that complete "the subject is"."""
    holds: Callable[[Any], bool]
    members: Sequence[Any] = ()
    """The characters of an alphabet, or the first label of a numbering. The attacker mends an input with them."""
    is_joint: bool = False
    """Whether it holds of the subject's values at all indices together, and not of each one."""

    def __str__(self) -> str:
        return f"{self.subject.text} is {self.name}"

    def breaches(self, call: Scope) -> Iterator[Scope]:
        if self.is_joint:
            return _failures(call, {}, lambda at: self.holds(list(self.subject.values(at))))
        return _failures(call, self.subject.indices, lambda at: self.holds(self.subject.value(at)))


Limit = Comparison | Property
ALPHABET = "made of the allowed characters or values"


def keeps(call: Scope, limit: Limit) -> bool:
    return next(limit.breaches(call), None) is None


def _failures(call: Scope, indices: dict[str, Any], holds: Callable[[Scope], bool]) -> Iterator[Scope]:
    try:
        for scope in scopes(call, indices.items()):
            try:
                if not holds(scope):
                    yield scope
            except AbsentError:
                continue
    except MISFITS:
        yield call


@dataclass(frozen=True)
class Limits:
    names: Sequence[str] = ()
    stated: Sequence[Limit] = ()
    inferred: Sequence[Limit] = ()
    """Those that every known input keeps, and that the statement's subject makes likely."""
    unread: Sequence[str] = ()
    """The sentences that restrict the input in a way that cannot be checked."""

    def broken(self, arguments: Sequence[Any], limits: Sequence[Limit]) -> Iterator[Limit]:
        call = dict(zip(self.names, arguments, strict=False))
        return (limit for limit in limits if not keeps(call, limit))

    def settled(self, position: int, steps: Sequence[int | str]) -> set[Aspect]:
        """Return what the statement settles about a value in an argument. A step that is a string means any item."""
        return {
            aspect
            for place, aspect in self._aspects
            if self.names.index(place.parameter) == position
            and len(place.steps) == len(steps)
            and all(isinstance(stated, str) or stated == step for stated, step in zip(place.steps, steps, strict=True))
        }

    @cached_property
    def tables(self) -> set[int]:
        """The positions of the arguments whose rows have a fixed number of fields."""
        return {
            self.names.index(place.parameter)
            for limit in (*self.stated, *self.inferred)
            if isinstance(limit, Comparison) and limit.sign == "==" and limit.right.is_constant
            if (place := limit.left.place) and place.is_length and len(place.steps) == 1
        }

    @cached_property
    def _aspects(self) -> set[tuple[Place, Aspect]]:
        found = {aspect for limit in self.stated for aspect in _aspects_of(limit)}
        equal = [
            (limit.left.place, limit.right.place)
            for limit in self.stated
            if isinstance(limit, Comparison) and limit.sign == "==" and limit.left.place and limit.right.place
        ]
        # A bound passes along a chain of equal terms, in both directions.
        for first, second in (*equal, *reversed(equal)):
            found |= {(one, aspect) for place, aspect in found if place in (first, second) for one in (first, second)}
        return {
            (place, "length" if place.is_length else aspect)
            for place, aspect in found
            if aspect == "least" or not place.is_length
        }


def _aspects_of(limit: Limit) -> Iterator[tuple[Place, Aspect]]:
    if isinstance(limit, Property):
        if limit.name == ALPHABET and (place := limit.subject.place):
            # An alphabet for a list holds for its strings, and one for each character holds for the string.
            for steps in (place.steps, (*place.steps, "i"), place.steps[:-1]):
                yield place._replace(steps=steps), "alphabet"
            if not any(isinstance(member, str) and not member.isdigit() for member in limit.members):
                for steps in (place.steps, (*place.steps, "i")):
                    yield place._replace(steps=steps), "least"
        return
    left, right = limit.left.place, limit.right.place
    if limit.sign in ("<", "<="):
        if left:
            yield left, "most"
        if right:
            yield right, "least"
        elif limit.right.text.startswith("nodes("):
            yield Place(limit.right.text[len("nodes(") : -1], is_length=True), "least"
    elif limit.sign == "==" and not (left and right) and (place := left or right):
        if place.parameter in (limit.right if left else limit.left).text:
            return
        yield place, "least"
        yield place, "most"
