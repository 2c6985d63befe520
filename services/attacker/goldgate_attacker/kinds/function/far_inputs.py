"""Inputs that small changes to the known ones seldom reach: edges, fresh draws, and larger or foreign values."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

Arguments = tuple[Any, ...]

_BASES = 2
"""On how many known inputs each edge is tried."""
_SMALL = 6
_MAX_DRAWN_ITEMS = 10
_MAX_GROWN_ITEMS = 160
_MAX_GROWN_NUMBER = 3000
_FOREIGN_CHARACTERS = " \n\t7_-.,!Zé"


class FarInputs:
    def __init__(self, known: Sequence[Arguments], rng: random.Random) -> None:
        self._known = known
        self._rng = rng

    def edges(self) -> Iterator[Arguments]:
        """Put every argument at an edge at once, and then each by itself."""
        for base in self._rng.sample(self._known, min(_BASES, len(self._known))):
            options = [list(_edges(value)) for value in base]
            yield from zip(*options, strict=False)
            for position, edges in enumerate(options):
                yield from ((*base[:position], edge, *base[position + 1 :]) for edge in edges)

    def drawn(self) -> Arguments:
        """Draw each argument anew, from few distinct values, so that ties and coincidences are common."""
        arguments = list(self._each_changed(self._drawn))
        if len(arguments) > 1 and self._rng.random() < 0.25:
            source, target = self._rng.sample(range(len(arguments)), 2)
            if type(arguments[source]) is type(arguments[target]):
                arguments[target] = self._mirrored(arguments[source])
        return tuple(arguments)

    def grown(self) -> Arguments:
        return self._each_changed(self._grown)

    def foreign(self) -> Arguments:
        """Bring in what no known input may have: another sort of character, or a fraction among whole numbers."""
        return self._each_changed(self._foreign)

    def _foreign(self, value: Any, alike: list[Any]) -> Any:
        rng = self._rng
        if type(value) is str:
            at = rng.choice((0, len(value), rng.randint(0, len(value)), max(len(value) - 1, 0)))
            return value[:at] + rng.choice(_FOREIGN_CHARACTERS) + value[at:]
        if type(value) in (list, tuple) and value:
            at = rng.randrange(len(value))
            item = value[at] + 0.5 if type(value[at]) is int else self._foreign(value[at], alike)
            return type(value)([*value[:at], item, *value[at + 1 :]])
        return value

    def _each_changed(self, change: Callable[[Any, list[Any]], Any]) -> Arguments:
        """`change` gets a known value, and all the known values of that argument."""
        base = self._rng.choice(self._known)
        return tuple(
            change(value, [other[position] for other in self._known if position < len(other)])
            for position, value in enumerate(base)
        )

    def _drawn(self, value: Any, alike: list[Any]) -> Any:
        rng = self._rng
        alike = [other for other in alike if type(other) is type(value)]
        if type(value) is int:
            lowest = min(alike) if min(alike) >= 0 else max(min(alike), -_SMALL)
            return rng.choice((rng.randint(min(lowest, 1), _SMALL), rng.randint(min(alike), max(alike))))
        if type(value) is float:
            return round(rng.uniform(min(alike), max(alike)), rng.randint(0, 3))
        if isinstance(value, str):
            separator = " " if " " in value and rng.random() < 0.5 else ""
            pieces = [piece for other in alike for piece in (other.split() if separator else other)]
            return separator.join(self._some_of(pieces))
        if isinstance(value, list | tuple) and len(set(map(type, value))) <= 1:
            items = [item for other in alike for item in other]
            fresh = [self._drawn(item, items) for item in self._some_of(items)]
            return type(value)(self._some_of(fresh) if rng.random() < 0.5 else fresh)
        return rng.choice(alike)

    def _some_of(self, items: Sequence[Any]) -> list[Any]:
        return self._rng.choices(items, k=self._rng.randint(1, _MAX_DRAWN_ITEMS)) if items else []

    def _mirrored(self, value: Any) -> Any:
        if type(value) in (str, list, tuple):
            return self._rng.choice((value, value[::-1], value[1:] + value[:1]))
        return value

    def _grown(self, value: Any, alike: list[Any]) -> Any:
        rng = self._rng
        if type(value) is int and value > 0:
            return rng.choice((value, rng.randint(value, max(value, min(30 * value, _MAX_GROWN_NUMBER)))))
        if type(value) in (str, list) and value:
            length = rng.randint(len(value), max(len(value), _MAX_GROWN_ITEMS // (1 if type(value) is str else 4)))
            parts = [other for other in alike if type(other) is type(value) and other]
            while len(value) < length:
                value = value + rng.choice(parts)
            return value[:length] if rng.random() < 0.7 else value
        return value


def _edges(value: Any) -> Iterator[Any]:
    if type(value) in (int, float):
        yield from map(type(value), (0, 1, 2, -1))
    elif isinstance(value, str | list | tuple):
        yield from (value[:0], value[:1], value[:1] * 2, value[:2], value[-1:] * 3)
        if not isinstance(value, str):
            for edge in _edges(value[0]) if value else ():
                yield type(value)([edge])
                yield type(value)([*value[1:], edge])
    elif isinstance(value, dict | set):
        yield type(value)()
