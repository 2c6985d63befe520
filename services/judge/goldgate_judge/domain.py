"""Which inputs a task is about, judged from its known inputs and its statement."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from goldgate_judge.traits import RELATIONS, Trait, traits_for

Arguments = tuple[Any, ...]
Path = tuple[int | str, ...]
"""An argument's position, then the way into it."""

_UPPER_BOUND = re.compile(
    r"<=|≤|\b(less|smaller) th[ae]n \d|at most \d|up to \d|\bto \d{2}|between -?\d", re.IGNORECASE
)
_FIELDS = re.compile(r"\d+([-/:.]\d+){2,}")
_PIECE = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)


class Domain:
    def __init__(self, known: Sequence[Arguments], statement: str, constants: str) -> None:
        """`constants` is all the text that gold spells out."""
        self._known, self._statement, self._constants = known, statement, constants
        self._records = _record_paths(known)
        values: dict[Path, list[Any]] = defaultdict(list)
        for arguments in known:
            for path, value in _walk(arguments, self._records):
                values[path].append(value)
        self._places = {path: Place(seen, statement, constants) for path, seen in values.items()}
        shared = min(map(len, known), default=0)
        self._relations = [
            (relation, a, b)
            for a, b in permutations(range(shared), 2)
            for relation in RELATIONS
            if all(_related(relation, arguments[a], arguments[b]) for arguments in known)
        ]

    def doubts(self, arguments: Arguments) -> list[str]:
        """Each way in which this input is unlike all the known ones. None means that it is within the domain."""
        if not any(len(arguments) == len(known) for known in self._known):
            return ["no known call has this many arguments"]
        doubts = [
            f"in every known input, argument {a + 1} {relation.name} argument {b + 1}"
            for relation, a, b in self._relations
            if not _related(relation, arguments[a], arguments[b])
        ]
        for path, value in _walk(arguments, self._records):
            place = self._places.get(path)
            subject = f"{'what lies in ' * (len(path) > 1)}argument {int(path[0]) + 1}"
            for trait in place.lacking(value) if place else ["absent"]:
                doubts.append(f"in every known input, {subject} is {trait}")
        return list(dict.fromkeys(doubts))


class Place:
    """All the values known at one path."""

    def __init__(self, seen: Sequence[Any], statement: str, constants: str) -> None:
        self._types = {type(value) for value in seen}
        self._traits = {
            kind: [trait for trait in self._usual(alike, statement, constants) if all(map(trait.holds, alike))]
            for kind in self._types
            if (alike := [value for value in seen if traits_for(value) == traits_for(_sample(seen, kind))])
        }

    def lacking(self, value: object) -> list[str]:
        if type(value) not in self._types:
            return [f"of another type than {type(value).__name__}"]
        return [trait.name for trait in self._traits[type(value)] if not trait.holds(value)]

    @staticmethod
    def _usual(alike: Sequence[Any], statement: str, constants: str) -> Iterator[Trait]:
        for trait in traits_for(alike[0]):
            waived = trait.waiver and re.search(trait.waiver, statement, re.IGNORECASE)
            if re.search(trait.cue, statement, re.IGNORECASE) and not waived:
                yield trait
        if all(type(value) in (int, float) for value in alike) and _UPPER_BOUND.search(statement):
            yield Trait(f"at most {max(alike)}", lambda number: number <= max(alike))
        if all(isinstance(value, str | list | tuple) for value in alike) and len(alike[0]) <= 3:
            yield Trait(f"of length {len(alike[0])}", lambda items: len(items) == len(alike[0]))
        if all(isinstance(value, str) for value in alike):
            yield from _text_traits(alike, constants)


def _text_traits(texts: Sequence[str], constants: str) -> Iterator[Trait]:
    classes = {_character_class(character) for text in texts for character in text}
    yield Trait("made of other characters", lambda text: {*map(_character_class, text)} <= classes)
    shapes = {_shape(text) for text in texts}
    if len(shapes) == 1 and len(_PIECE.findall(texts[0])) > 1:
        yield Trait(f"shaped like {texts[0]!r}", lambda text: _shape(text) in shapes)
    # Fields of digits between separators, as in a date, have a format.
    formats = {_widths(text) for text in texts if _FIELDS.fullmatch(text)}
    if 2 * sum(bool(_FIELDS.fullmatch(text)) for text in texts) > len(texts):
        yield Trait("of another format", lambda text: not _FIELDS.fullmatch(text) or _widths(text) in formats)
    if any(len(word) > 1 for text in texts for word in text.split()) or len(texts) > 3:
        words = set(constants.split())
        yield Trait("made of words that gold names", lambda text: set(text.split()) <= words)


def _character_class(character: str) -> str:
    if character.isascii() and character.isalnum():
        return "0" if character.isdigit() else "a" if character.islower() else "A"
    return character


def _shape(text: str) -> str:
    return "".join("0" if piece.isdigit() else "a" if piece.isalpha() else piece for piece in _PIECE.findall(text))


def _widths(text: str) -> str:
    return re.sub(r"\d", "0", text)


def _sample(values: Sequence[Any], kind: type) -> Any:
    return next(value for value in values if type(value) is kind)


def _related(relation: Trait, a: object, b: object) -> bool:
    try:
        return relation.holds(a, b)
    except TypeError:
        return False


def _record_paths(known: Sequence[Arguments]) -> set[Path]:
    """Where every known value is a row with the same mix of types, such as (name, age), each field stands alone."""
    layouts = defaultdict(set)
    for arguments in known:
        for path, value in _walk(arguments, set()):
            layouts[path].add(tuple(map(type, value)) if isinstance(value, list | tuple) else ())
    return {path for path, found in layouts.items() if len(found) == 1 and len(set(next(iter(found)))) > 1}


def _walk(arguments: Arguments, records: set[Path]) -> Iterator[tuple[Path, Any]]:
    pending: list[tuple[Path, Any]] = [((position,), value) for position, value in enumerate(arguments)]
    for path, value in pending:
        yield path, value
        if isinstance(value, dict):
            pending += [((*path, "key"), key) for key in value] + [((*path, "value"), v) for v in value.values()]
        elif isinstance(value, list | tuple | set):
            items = sorted(value, key=repr) if isinstance(value, set) else value
            pending += [((*path, field if path in records else "item"), item) for field, item in enumerate(items)]
