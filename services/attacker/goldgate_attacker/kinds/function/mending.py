"""Brings a varied input back within a task's limits, so that few probes are spent on invalid inputs."""

import math
import random
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from goldgate_infra.limits import structures
from goldgate_infra.limits.model import ALPHABET, MISFITS, Comparison, Limit, Property
from goldgate_infra.limits.terms import AbsentError, Place, Scope

_ROUNDS = 3
_MAX_BREACHES = 30
_MAX_ITEMS = 100


class Mender:
    def __init__(self, names: Sequence[str], rng: random.Random) -> None:
        self._names = names
        self._rng = rng
        self._remedies: dict[str, Callable[[Any, Sequence[Any]], Any]] = {
            ALPHABET: self._within_alphabet,
            "sorted": lambda items, _: _like(items, sorted(items)),
            "sorted in descending order": lambda items, _: _like(items, sorted(items, reverse=True)),
            "free of repeats": lambda items, _: _like(items, list({repr(item): item for item in items}.values())),
            "free of repeated edges": lambda edges, _: list({frozenset(edge[:2]): edge for edge in edges}.values()),
            "prime": lambda number, _: next(filter(structures.is_prime, range(number, abs(number) + 100)), 2),
            "a permutation": lambda items, first: rng.sample(range(first[0], first[0] + len(items)), len(items)),
            "a tree's list of edges": self._tree_edges,
            "a tree's list of parents": lambda parents, _: [-1, *map(rng.randrange, range(1, len(parents)))],
            "a binary tree in level order": lambda values, _: values[: 2 * len(structures.children(values)) + 1],
            "a binary search tree": lambda values, _: _search_tree(values),
        }

    def mended(self, arguments: tuple[Any, ...], limits: Sequence[Limit]) -> tuple[Any, ...] | None:
        """Return an input that keeps every limit, or None. Mending one may break another, so it takes a few rounds."""
        call = dict(zip(self._names, arguments, strict=False))
        try:
            for _ in range(_ROUNDS):
                before = call
                for limit in limits:
                    for scope in list(islice(limit.breaches(call), _MAX_BREACHES)):
                        call = self._mend(call, limit, scope | call)
                if call is before:
                    return (*call.values(), *arguments[len(call) :])
        except (*MISFITS, AbsentError):
            return None
        return None

    def _mend(self, call: Scope, limit: Limit, scope: Scope) -> Scope:
        """Return a changed copy of the call. It raises `LookupError` if the limit has no remedy."""
        if isinstance(limit, Comparison):
            return self._mend_comparison(call, limit, scope)
        return self._mend_property(call, limit, scope)

    def _mend_property(self, call: Scope, limit: Property, scope: Scope) -> Scope:
        place = limit.subject.place
        if not place:
            raise LookupError(limit)
        if limit.is_joint:
            # The values at all indices are those of the list that holds them.
            place = place._replace(steps=place.steps[:-1] if isinstance(place.steps[-1], str) else ())
        return _changed(call, place, scope, lambda value: self._remedies[limit.name](value, limit.members))

    def _mend_comparison(self, call: Scope, limit: Comparison, scope: Scope) -> Scope:
        """Move one side to the other's value or just past it. That makes the boundaries common among the probes."""
        sides = [(limit.left.place, limit.right, -1), (limit.right.place, limit.left, 1)]
        movable = [(place, other, direction) for place, other, direction in sides if place]
        if limit.sign != "==":
            movable = [side for side in movable if not side[0].is_length] or movable
        place, other, direction = self._rng.choice(movable)
        target = other.value(scope)
        if limit.sign == "!=":
            target += self._rng.choice((-1, 1))
        elif limit.sign != "==":
            is_whole = type((limit.left if direction < 0 else limit.right).value(scope)) is int
            nearest = (math.floor if direction < 0 else math.ceil)(target) if is_whole else target
            distance = self._rng.choice((0, 0, 1, 2)) + (1 if limit.sign == "<" and nearest == target else 0)
            target = nearest + direction * distance
        if place.is_length:
            return _changed(call, place, scope, lambda items: self._resized(items, int(target)))
        return _changed(call, place, scope, lambda _: target)

    def _resized(self, items: Any, length: int) -> Any:
        if not 0 <= length <= _MAX_ITEMS:
            raise ValueError(length)
        return _like(items, [*items[:length], *(self._rng.choice(items) for _ in range(length - len(items)))])

    def _within_alphabet(self, value: Any, members: Sequence[Any]) -> Any:
        if isinstance(value, list | tuple) or (isinstance(value, str) and len(value) > 1 and value not in members):
            return _like(value, [self._within_alphabet(item, members) for item in value])
        return value if value in members else self._rng.choice([one for one in members if type(one) is type(value)])

    def _tree_edges(self, edges: Any, first: Sequence[int]) -> Any:
        """Hang each node from an earlier one. Further fields, such as weights, stay."""
        return [
            _like(edge, [first[0] + self._rng.randrange(node), first[0] + node, *edge[2:]])
            for node, edge in enumerate(edges, start=1)
        ]


def _search_tree(level_order: list[Any]) -> list[Any]:
    """Keep the tree's shape, and deal out its values in rising order."""
    nodes = structures.in_order(level_order)
    values = list(level_order)
    previous = None
    for node, value in zip(nodes, sorted(level_order[node] for node in nodes), strict=True):
        values[node] = previous = value if previous is None else max(value, previous + 1)
    return values


def _changed(call: Scope, place: Place, scope: Scope, change: Callable[[Any], Any]) -> Scope:
    path = [scope[step] if isinstance(step, str) else step for step in place.steps]
    return {**call, place.parameter: _replaced(call[place.parameter], path, change)}


def _replaced(value: Any, path: Sequence[int], change: Callable[[Any], Any]) -> Any:
    if not path:
        return change(value)
    items = list(value)
    items[path[0]] = _replaced(items[path[0]], path[1:], change)
    return _like(value, items)


def _like(original: Any, items: list[Any]) -> Any:
    return "".join(items) if isinstance(original, str) else type(original)(items)
