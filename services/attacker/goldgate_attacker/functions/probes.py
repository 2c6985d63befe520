"""Inputs that might tell a survivor from gold: the known ones, varied a little, type by type."""

import ast
import random
import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from goldgate_attacker.mutation.edits import Source
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import Problem
from goldgate_contracts.values import OpaqueError, parse_arguments, render

MAX_PROBES = 320
_MAX_TRIES = 4 * MAX_PROBES
_MAX_KNOWN = 60
_MAX_LENGTH = 300
_TOKEN = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)
_SPLITTERS: dict[str, Callable[[str], list[str]]] = {
    "words": lambda text: text.split(" "),
    "tokens": _TOKEN.findall,
    "characters": list,
}
_ALPHABETS = string.ascii_lowercase, string.ascii_uppercase, string.digits

Place = tuple[int, int]
"""The argument's position, and the depth within it."""


def propose_probes(problem: Problem, tested: Sequence[str], chance: random.Random) -> list[str]:
    """The known inputs come first, then ever more distant ones."""
    shown = [example.arguments for example in problem.examples]
    probes = dict.fromkeys([*tested[:1], *shown, *sorted(tested, key=len)[:_MAX_KNOWN]])
    known = list(_parsed(sorted(probes, key=len)))
    if not known:
        return []
    variations = Variations(known, _constants(problem), chance)
    inputs = list(known)
    for attempt in range(_MAX_TRIES):
        origin = chance.choice(known if attempt < MAX_PROBES // 3 or attempt % 2 else inputs)
        varied = variations.of_arguments(origin)
        if len(text := render(varied)) <= _MAX_LENGTH and text not in probes:
            probes[text] = None
            inputs.append(varied)
            if len(probes) >= MAX_PROBES:
                break
    return list(probes)


class Variations:
    def __init__(self, known: Sequence[tuple[Any, ...]], constants: Sequence[Any], chance: random.Random) -> None:
        self._chance = chance
        self._numbers = [value for value in constants if isinstance(value, int | float) and abs(value) < 10**6]
        self._words = [value for value in constants if isinstance(value, str) and 0 < len(value) < 30]
        self._seen: dict[Place, list[Any]] = defaultdict(list)
        for arguments in known:
            for position, value in enumerate(arguments):
                self._collect(value, (position, 0))
        pairs = [(a, b) for a in range(min(map(len, known))) for b in range(min(map(len, known))) if a != b]
        self._lengths = [(a, b) for a, b in pairs if all(_length(args[b]) == args[a] is not None for args in known)]
        self._twins = [(a, b) for a, b in pairs if all(_length(x[a]) == _length(x[b]) is not None for x in known)]

    def of_arguments(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """Keeps what the known inputs plainly share: an argument that is another's length, or as long as another."""
        varied = list(arguments)
        for _ in range(self._chance.choice((1, 1, 1, 2, 3)) if varied else 0):
            position = self._chance.randrange(len(varied))
            other = self._chance.choice(varied)
            copies = type(other) is type(varied[position]) and other != varied[position] and self._one_in(8)
            varied[position] = other if copies else self._vary(varied[position], (position, 0))
        for a, b in self._twins:
            if isinstance(varied[a], list | tuple | str):
                varied[a] = varied[a][: _length(varied[b])]
        for a, b in self._lengths:
            varied[a] = _length(varied[b])
        return tuple(varied)

    def _vary(self, value: Any, place: Place) -> Any:
        if self._seen[place] and self._one_in(10):
            return self._chance.choice(self._seen[place])
        match value:
            case bool():
                return not value
            case int():
                return self._integer(value, place)
            case float():
                return self._fraction(value)
            case str():
                return self._text(value, place)
            case list() | tuple():
                return type(value)(self._items(list(value), place))
            case set():
                return set(filter(_hashable, self._items(sorted(value, key=render), place)))
            case dict():
                return self._mapping(value, place)
        return value

    def _integer(self, value: int, place: Place) -> int:
        pick = self._chance.choice
        seen = [number for number in self._seen[place] if type(number) is int] or [value]
        near_constant = int(pick(self._numbers or [2])) + pick((-1, 0, 0, 1))
        between = self._chance.randint(min(seen), max(seen))
        small = self._chance.randint(0, 12)
        options = value + 1, value - 1, value + small, value * 2, value // 2, value * 10 + small % 10, value * value
        varied = pick((*options, -value, small, small, between, between, near_constant, near_constant))
        # Far beyond the known sizes, gold is often slow, and seldom meant to work.
        return varied if abs(varied) <= max(1000, 2 * max(map(abs, seen))) else between

    def _fraction(self, value: float) -> float:
        pick = self._chance.choice
        constant = float(pick(self._numbers or [1])) + pick((-0.05, 0, 0, 0.05))
        step = pick((0.05, 0.1, 0.5, 1, 3)) * pick((-1, 1))
        return round(pick((value + step, value + step, value * 2, value / 2, -value, round(value, 0), constant)), 6)

    def _text(self, text: str, place: Place) -> str:
        """As a list of words, of tokens, or of characters."""
        pick = self._chance.choice
        donor = pick([other for other in self._seen[place] if isinstance(other, str) and other] or [text or "a"])
        if self._words and self._one_in(4):
            donor = pick(self._words)
        level = pick(
            ("words", "tokens", "characters", "characters") if " " in text else ("tokens", *["characters"] * 3)
        )
        split = _SPLITTERS[level]
        pieces = self._rearranged(split(text), pick(split(donor)))
        if pieces and self._one_in(3):
            at = self._chance.randrange(len(pieces))
            pieces[at] = self._similar(pieces[at])
        return (" " if level == "words" else "").join(pieces)

    def _similar(self, piece: str) -> str:
        if piece.isascii() and piece.isdigit() and 1 < len(piece) < 10:
            return str(abs(self._integer(int(piece), (-1, 0)))).zfill(len(piece) * piece.startswith("0"))
        at = self._chance.randrange(len(piece) or 1)
        alphabet = next((letters for letters in _ALPHABETS if piece[at : at + 1] in letters), None)
        if not alphabet or self._one_in(6):
            return piece.swapcase()
        return piece[:at] + self._chance.choice(alphabet) + piece[at + 1 :]

    def _items(self, items: list[Any], place: Place) -> list[Any]:
        inner = place[0], place[1] + 1
        was_sorted = len(items) > 2 and _sorted(items) == items
        if items and self._one_in(2):
            for _ in range(self._chance.choice((1, 1, 2, len(items)))):
                at = self._chance.randrange(len(items))
                items[at] = self._vary(items[at], inner)
        elif donors := self._seen[inner] or items:
            donor = self._chance.choice(items or donors)
            items = self._rearranged(items, self._vary(donor, inner) if self._one_in(2) else donor)
        return _sorted(items) if was_sorted and self._one_in(2) else items

    def _rearranged(self, items: list[Any], new: Any) -> list[Any]:
        at, to = sorted(self._chance.randint(0, len(items)) for _ in range(2))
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
            self._chance.sample(items, len(items)),
        )
        return self._chance.choice(options)

    def _mapping(self, mapping: dict[Any, Any], place: Place) -> dict[Any, Any]:
        pairs = list(mapping.items())
        if not pairs:
            return mapping
        key, value = self._chance.choice(pairs)
        if self._one_in(2):
            return {**mapping, key: self._vary(value, (place[0], place[1] + 1))}
        new_key = self._vary(key, (place[0], -1))
        return dict(self._rearranged(pairs, (new_key if _hashable(new_key) else key, value)))

    def _collect(self, value: Any, place: Place) -> None:
        self._seen[place].append(value)
        if isinstance(value, dict):
            self._seen[place[0], -1] += value
            value = list(value.values())
        if isinstance(value, list | tuple | set):
            for item in sorted(value, key=render) if isinstance(value, set) else value:
                self._collect(item, (place[0], place[1] + 1))

    def _one_in(self, times: int) -> bool:
        return self._chance.random() * times < 1


def _parsed(texts: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for text in texts:
        try:
            yield parse_arguments(text)
        except OpaqueError:
            continue


def _constants(problem: Problem) -> list[Any]:
    """Gold's boundaries are where a wrong solution is most likely to part from it."""
    tree = parse_module(problem.gold)
    sites = Source(problem.gold, tree).sites if tree else []
    return [site.node.value for site in sites if isinstance(site.node, ast.Constant)]


def _length(value: object) -> int | None:
    return len(value) if isinstance(value, list | tuple | str | dict | set) else None


def _sorted(items: list[Any]) -> list[Any]:
    plain = all(isinstance(item, int | float) for item in items) or all(isinstance(item, str) for item in items)
    return sorted(items) if plain else items


def _hashable(value: object) -> bool:
    return all(map(_hashable, value)) if isinstance(value, tuple) else not isinstance(value, list | dict | set)
