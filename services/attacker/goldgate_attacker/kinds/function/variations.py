"""Small random changes to a function's arguments, each suited to the type of the value.

The order of the random draws decides which probes a task gets, and so which witnesses its report shows.
"""

import random
import string
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any, NamedTuple, Self

from goldgate_attacker.kinds.function.mending import Mender
from goldgate_contracts.values import render
from goldgate_infra.limits.model import Limits
from goldgate_infra.scenarios.notation import PIECE

_SPLITTERS: dict[str, Callable[[str], list[str]]] = {
    "words": lambda text: text.split(" "),
    "tokens": PIECE.findall,
    "characters": list,
}
_ALPHABETS = string.ascii_lowercase, string.ascii_uppercase, string.digits


class ArgumentPlace(NamedTuple):
    """Where a value lies in a call. A new value is often borrowed from the same place in a known input."""

    position: int
    depth: int

    def of_items(self) -> Self:
        return type(self)(self.position, self.depth + 1)

    def of_keys(self) -> Self:
        """All the dictionary keys in one argument share a place, whatever their depth."""
        return type(self)(self.position, -1)


_INSIDE_TEXT = ArgumentPlace(position=-1, depth=0)
"""The place of a number that is part of a string. No known value lies there."""


class InputVariations:
    def __init__(
        self,
        known: Sequence[tuple[Any, ...]],
        constants: Sequence[Any],
        rng: random.Random,
        limits: Limits | None = None,
    ) -> None:
        self._rng = rng
        self._limits = limits or Limits()
        self._mender = Mender(self._limits.names, rng)
        self._numbers = [value for value in constants if isinstance(value, int | float) and abs(value) < 10**6]
        self._words = [value for value in constants if isinstance(value, str) and 0 < len(value) < 30]
        self._seen: dict[ArgumentPlace, list[Any]] = defaultdict(list)
        self._integer_ranges: dict[ArgumentPlace, tuple[int, int]] = {}
        for arguments in known:
            for position, value in enumerate(arguments):
                self._collect(value, ArgumentPlace(position, depth=0))
        pairs = list(permutations(range(min(map(len, known))), 2))
        self._length_arguments = [(a, b) for a, b in pairs if all(_is_length(call[a], call[b]) for call in known)]
        self._equally_long = [(a, b) for a, b in pairs if all(_is_length(_length(call[a]), call[b]) for call in known)]

    def of_arguments(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """Vary the input within the limits. If the changes break one beyond repair, the input comes back as it was."""
        # An inferred limit may be chance, and an input outside it can still make a solution suspected.
        inferred = () if self._limits.inferred and self._one_in(5) else self._limits.inferred
        return self._mender.mended(self._changed(arguments), [*self._limits.stated, *inferred]) or arguments

    def within_limits(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """Fit an input that was made elsewhere to the limits, or return None if it is beyond repair."""
        limits = [*self._limits.stated, *self._limits.inferred]
        return self._mender.mended(self._with_lengths_kept(list(arguments)), limits)

    def _changed(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """Make one to three changes."""
        if not arguments:
            return ()
        varied = list(arguments)
        for _ in range(self._rng.choice((1, 1, 1, 2, 3))):
            position = self._rng.randrange(len(varied))
            other = self._rng.choice(varied)
            if type(other) is type(varied[position]) and other != varied[position] and self._one_in(8):
                varied[position] = other
            else:
                varied[position] = self._vary(varied[position], ArgumentPlace(position, depth=0))
        return self._with_lengths_kept(varied)

    def _with_lengths_kept(self, varied: list[Any]) -> tuple[Any, ...]:
        """An argument that is another's length in every known input, or is as long as another, stays so."""
        for a, b in self._equally_long:
            if isinstance(varied[a], list | tuple | str):
                varied[a] = varied[a][: _length(varied[b])]
        for a, b in self._length_arguments:
            varied[a] = _length(varied[b])
        return tuple(varied)

    def _vary(self, value: Any, place: ArgumentPlace) -> Any:
        if self._seen[place] and self._one_in(10):
            return self._rng.choice(self._seen[place])
        match value:
            case bool():
                return not value
            case int():
                return self._integer(value, place)
            case float():
                return self._float(value)
            case str():
                return self._text(value, place)
            case list() | tuple():
                return type(value)(self._items(list(value), place))
            case set():
                return set(filter(_hashable, self._items(sorted(value, key=render), place)))
            case dict():
                return self._mapping(value, place)
        return value

    def _integer(self, value: int, place: ArgumentPlace) -> int:
        pick = self._rng.choice
        lowest, highest = self._integer_ranges.get(place, (value, value))
        near_constant = int(pick(self._numbers or [2])) + pick((-1, 0, 0, 1))
        between = self._rng.randint(lowest, highest)
        small = self._rng.randint(0, 12)
        options = value + 1, value - 1, value + small, value * 2, value // 2, value * 10 + small % 10, value * value
        varied = pick((*options, -value, small, small, between, between, near_constant, near_constant))
        # Far beyond the known sizes gold is often slow, and it is seldom meant to work there.
        return varied if abs(varied) <= max(1000, 2 * abs(lowest), 2 * abs(highest)) else between

    def _float(self, value: float) -> float:
        pick = self._rng.choice
        constant = float(pick(self._numbers or [1])) + pick((-0.05, 0, 0, 0.05))
        step = pick((0.05, 0.1, 0.5, 1, 3)) * pick((-1, 1))
        return round(pick((value + step, value + step, value * 2, value / 2, -value, round(value, 0), constant)), 6)

    def _text(self, text: str, place: ArgumentPlace) -> str:
        """Split the text into words, tokens or characters, and vary that list."""
        pick = self._rng.choice
        donor = pick([other for other in self._seen[place] if isinstance(other, str) and other] or [text or "a"])
        if self._words and self._one_in(4):
            donor = pick(self._words)
        # A level that is listed more often is picked more often.
        if " " in text:
            level = pick(("words", "tokens", "characters", "characters"))
        else:
            level = pick(("tokens", "characters", "characters", "characters"))
        split = _SPLITTERS[level]
        pieces = self._rearranged(split(text), pick(split(donor)))
        if pieces and self._one_in(3):
            at = self._rng.randrange(len(pieces))
            pieces[at] = self._similar(pieces[at])
        return (" " if level == "words" else "").join(pieces)

    def _similar(self, piece: str) -> str:
        if piece.isascii() and piece.isdigit() and 1 < len(piece) < 10:
            digits = str(abs(self._integer(int(piece), _INSIDE_TEXT)))
            return digits.zfill(len(piece)) if piece.startswith("0") else digits
        at = self._rng.randrange(len(piece) or 1)
        alphabet = next((letters for letters in _ALPHABETS if piece[at : at + 1] in letters), None)
        if not alphabet or self._one_in(6):
            return piece.swapcase()
        return piece[:at] + self._rng.choice(alphabet) + piece[at + 1 :]

    def _items(self, items: list[Any], place: ArgumentPlace) -> list[Any]:
        inner = place.of_items()
        was_sorted = len(items) > 2 and _sorted(items) == items
        if items and self._one_in(2):
            for _ in range(self._rng.choice((1, 1, 2, len(items)))):
                at = self._rng.randrange(len(items))
                items[at] = self._vary(items[at], inner)
        elif donors := self._seen[inner] or items:
            donor = self._rng.choice(items or donors)
            items = self._rearranged(items, self._vary(donor, inner) if self._one_in(2) else donor)
        return _sorted(items) if was_sorted and self._one_in(2) else items

    def _rearranged(self, items: list[Any], new: Any) -> list[Any]:
        """Insert, overwrite, drop, repeat or reorder some items."""
        at, to = sorted(self._rng.randint(0, len(items)) for _ in range(2))
        options = (
            [*items[:at], new, *items[at:]],
            [*items[:at], new, *items[at + 1 :]],
            [*items[:at], new, *items[at + 1 :]],
            [*items, new],
            [new, *items],
            items[:at] + items[at + 1 :],
            items[at:to] or items[:1],
            items[:to] + items[at:],
            items[to:] + items[:to],
            items[::-1],
            self._rng.sample(items, len(items)),
        )
        return self._rng.choice(options)

    def _mapping(self, mapping: dict[Any, Any], place: ArgumentPlace) -> dict[Any, Any]:
        pairs = list(mapping.items())
        if not pairs:
            return mapping
        key, value = self._rng.choice(pairs)
        if self._one_in(2):
            return {**mapping, key: self._vary(value, place.of_items())}
        new_key = self._vary(key, place.of_keys())
        return dict(self._rearranged(pairs, (new_key if _hashable(new_key) else key, value)))

    def _collect(self, value: Any, place: ArgumentPlace) -> None:
        self._remember(value, place)
        if isinstance(value, dict):
            for key in value:
                self._remember(key, place.of_keys())
            value = list(value.values())
        if isinstance(value, list | tuple | set):
            for item in sorted(value, key=render) if isinstance(value, set) else value:
                self._collect(item, place.of_items())

    def _remember(self, value: Any, place: ArgumentPlace) -> None:
        self._seen[place].append(value)
        if type(value) is int:
            lowest, highest = self._integer_ranges.get(place, (value, value))
            self._integer_ranges[place] = min(lowest, value), max(highest, value)

    def _one_in(self, times: int) -> bool:
        return self._rng.random() * times < 1


def _is_length(number: object, value: object) -> bool:
    return number is not None and number == _length(value)


def _length(value: object) -> int | None:
    return len(value) if isinstance(value, list | tuple | str | dict | set) else None


def _sorted(items: list[Any]) -> list[Any]:
    """Sort numbers or strings, and leave any other list as it is."""
    plain = all(isinstance(item, int | float) for item in items) or all(isinstance(item, str) for item in items)
    return sorted(items) if plain else items


def _hashable(value: object) -> bool:
    return all(map(_hashable, value)) if isinstance(value, tuple) else not isinstance(value, list | dict | set)
