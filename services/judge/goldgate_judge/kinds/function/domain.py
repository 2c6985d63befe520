"""Infers which inputs a task is about, from its known inputs and its statement.

The known inputs are those that the tests and the statement's examples use. Where the statement gives a limit,
it replaces the guesses that it makes needless.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations
from typing import Any, Literal, get_args

from goldgate_contracts.text import shortened
from goldgate_infra.features import sort_of_character
from goldgate_infra.limits import read_limits
from goldgate_infra.limits.model import Aspect
from goldgate_infra.scenarios.notation import shape_of
from goldgate_judge.jury import InputDoubts
from goldgate_judge.kinds.function.traits import RELATIONS, Trait, traits_for

Arguments = tuple[Any, ...]
ValuePath = tuple[int | str, ...]
"""Where a value lies in a call: the argument's position, and then one step for each container around the value."""
MoreTraits = Callable[[Sequence[Any], str], Iterable[Trait]]
"""Gives further possible traits, from the known values at one path and the strings in gold's code."""
Weight = Literal["stated", "guessed", "faint"]
"""The field of `InputDoubts` in which a doubt belongs."""

_UPPER_BOUND = re.compile(
    r"<=|≤|\b(less|smaller) than \d|at most \d|up to \d|\bto \d{2}|(between|digits from) -?\d", re.IGNORECASE
)
_SPEAKS_OF_CASE = re.compile(r"lower|upper|capital|\bcase\b|a-z", re.IGNORECASE)
_MAX_QUOTE = 200
_NEAR = 50
_MIN_KEYWORDS = 6


class InputDomain:
    def __init__(
        self,
        known: Sequence[Arguments],
        statement: str,
        constants: str,
        names: Sequence[str] = (),
        more_traits: MoreTraits = lambda values, constants: (),
    ) -> None:
        """`constants` holds all the strings in gold's code, with spaces between them. `names` are the parameters'."""
        self._known = known
        self._limits = limits = read_limits(statement, names, known)
        # A test that breaks a stated limit says nothing of what valid inputs share.
        known = [arguments for arguments in known if not any(limits.broken(arguments, limits.stated))] or known
        self._records = _record_paths(known) | {(position, "item") for position in limits.tables}
        values: dict[ValuePath, list[Any]] = defaultdict(list)
        for arguments in known:
            for path, value in _walk(arguments, self._records):
                values[path].append(value)
        about = [_about(statement, names, position) for position in range(max(map(len, known), default=0))]
        # A bound that was read says what it bounds, so it is no hint that other numbers have one.
        about = [_UPPER_BOUND.sub("", text) if limits.stated and not limits.unread else text for text in about]
        self._places = {
            path: KnownValues(seen, about[int(path[0])], constants, self._settled(path), more_traits)
            for path, seen in values.items()
        }
        shared = min(map(len, self._known), default=0)
        self._relations = [
            (relation, a, b)
            for a, b in permutations(range(shared), 2)
            for relation in RELATIONS
            if not (relation.aspect in self._settled((a,)) and self._settled((b,)))
            and all(_related(relation, arguments[a], arguments[b]) for arguments in known)
        ]

    def doubts(self, arguments: Arguments) -> list[str]:
        """Describe each way in which the input may be outside the task. An input in the domain has no doubts."""
        return self.weigh(arguments).all

    def weigh(self, arguments: Arguments) -> InputDoubts:
        if not any(len(arguments) == len(known) for known in self._known):
            doubt = (
                f"this call has {len(arguments)} arguments, and no call in the tests or the statement has that number"
            )
            return InputDoubts(stated=[doubt])
        broken = self._limits.broken(arguments, self._limits.stated)
        doubts: dict[str, Weight] = {f"this input breaks the statement's limit `{limit}`": "stated" for limit in broken}
        doubts |= dict.fromkeys(self._guesses_at_limits(arguments), "guessed")
        doubts |= self._lacking_traits(arguments)
        return InputDoubts(*([doubt for doubt in doubts if doubts[doubt] == weight] for weight in get_args(Weight)))

    def _guesses_at_limits(self, arguments: Arguments) -> Iterator[str]:
        limits = self._limits
        for limit in limits.broken(arguments, limits.inferred):
            yield f"the known inputs keep the limit `{limit}`, and this one does not"
        if limits.unread and arguments not in self._known:
            yield f'the rules cannot check the statement\'s condition "{shortened(limits.unread[0], _MAX_QUOTE)}"'

    def _lacking_traits(self, arguments: Arguments) -> Iterator[tuple[str, Weight]]:
        for relation, a, b in self._relations:
            if not _related(relation, arguments[a], arguments[b]):
                yield f"in every known input, argument {a + 1} {relation.name} argument {b + 1}", "faint"
        for path, value in _walk(arguments, self._records):
            argument = f"argument {int(path[0]) + 1}"
            subject = f"each value inside {argument}" if len(path) > 1 else argument
            place = self._places.get(path)
            if not place:
                yield f"this input has a value inside {argument} where no known input has one", "faint"
            elif type(value) not in place.types:
                yield f"in every known input, {subject} has another type than {type(value).__name__}", "faint"
            else:
                for trait in place.lacking(value):
                    yield f"in every known input, {subject} is {trait.name}", place.weight_of(trait)

    def _settled(self, path: ValuePath) -> set[Aspect]:
        return self._limits.settled(int(path[0]), path[1:])


class KnownValues:
    """The types of the values that the known inputs have at one path, and the traits that they share."""

    def __init__(
        self, seen: Sequence[Any], statement: str, constants: str, settled: set[Aspect], more_traits: MoreTraits
    ) -> None:
        samples = {type(value): value for value in seen}
        self._statement = statement
        self.types = set(samples)
        self._traits: dict[type, list[Trait]] = {}
        for value_type, sample in samples.items():
            # Types with the same traits, such as int and float, are taken together.
            alike = [value for value in seen if traits_for(value) == traits_for(sample)]
            traits = *_possible_traits(alike, statement, constants), *more_traits(alike, constants)
            possible = (trait for trait in traits if trait.aspect not in settled)
            self._traits[value_type] = [trait for trait in possible if all(map(trait.holds, alike))]

    def weight_of(self, trait: Trait) -> Weight:
        """Correct solutions part ways on zero and on negative numbers more often than on any other odd input."""
        if trait.stated_by and re.search(trait.stated_by, self._statement, re.IGNORECASE):
            return "stated"
        return "guessed" if trait.aspect == "least" else "faint"

    def lacking(self, value: object) -> list[Trait]:
        """Return the shared traits that a value of a known type does not have."""
        return [trait for trait in self._traits[type(value)] if not trait.holds(value)]


def _about(statement: str, names: Sequence[str], position: int) -> str:
    """Return the statement without each "non-negative" that stands nearer to another parameter's name."""

    def kept(word: re.Match[str]) -> str:
        after = re.findall(r"\w+", statement[word.end() : word.end() + _NEAR].partition(".")[0])[:3]
        before = re.findall(r"\w+", statement[max(0, word.start() - _NEAR) : word.start()].rpartition(".")[2])
        # The article "a" is no parameter's name here.
        nearest = next((near for near in (*after, *reversed(before)) if near in names and near != "a"), None)
        return word[0] if nearest is None or names.index(nearest) == position else ""

    return re.sub(r"non-?negative", kept, statement, flags=re.IGNORECASE)


def _possible_traits(alike: Sequence[Any], statement: str, constants: str) -> Iterator[Trait]:
    """Yield the traits that would be preconditions if all these values had them."""
    for trait in traits_for(alike[0]):
        waived = trait.waiver and re.search(trait.waiver, statement, re.IGNORECASE)
        if re.search(trait.cue, statement, re.IGNORECASE) and not waived:
            yield trait
    if all(type(value) in (int, float) for value in alike) and _UPPER_BOUND.search(statement):
        yield Trait(f"at most {max(alike)}", lambda number: number <= max(alike), aspect="most")
    if all(isinstance(value, str | list | tuple) for value in alike) and len(alike[0]) <= 3:
        yield Trait(f"of length {len(alike[0])}", lambda items: len(items) == len(alike[0]), aspect="length")
    if all(isinstance(value, str) for value in alike):
        yield from _text_traits(alike, statement, constants)


def _text_traits(texts: Sequence[str], statement: str, constants: str) -> Iterator[Trait]:
    classes = {sort_of_character(character) for text in texts for character in text}
    if classes & {"a", "A"} and not _SPEAKS_OF_CASE.search(statement):
        classes |= {"a", "A"}
    yield Trait(
        "made of other sorts of character than in this input",
        lambda text: {*map(sort_of_character, text)} <= classes,
        aspect="alphabet",
    )
    shapes = {shape_of(text) for text in texts}
    if len(shapes) == 1 and len(shape_of(texts[0])) > 1:
        yield Trait(f"shaped like {texts[0]!r}", lambda text: shape_of(text) in shapes)
    if len(texts) >= _MIN_KEYWORDS and len(set(texts)) <= len(texts) / 2:
        keywords = {*texts, *re.findall(r"\w+|[^\w\s'\"(),\[\]]+", f"{statement} {constants}")}
        yield Trait("one of a few strings that recur", keywords.__contains__, aspect="alphabet")
    if any(len(word) > 1 for text in texts for word in text.split()) or len(texts) > 3:
        words = set(constants.split())
        yield Trait(
            "made of words that occur in gold's strings", lambda text: set(text.split()) <= words, aspect="alphabet"
        )


def _related(relation: Trait, a: object, b: object) -> bool:
    try:
        return relation.holds(a, b)
    except TypeError:
        return False


def _record_paths(known: Sequence[Arguments]) -> set[ValuePath]:
    """Return the paths where every known value is a record, such as (name, age). Its fields are judged one by one."""
    layouts = defaultdict(set)
    for arguments in known:
        for path, value in _walk(arguments, set()):
            layouts[path].add(tuple(map(type, value)) if isinstance(value, list | tuple) else ())
    return {path for path, found in layouts.items() if len(found) == 1 and len(set(next(iter(found)))) > 1}


def _walk(arguments: Arguments, records: set[ValuePath]) -> Iterator[tuple[ValuePath, Any]]:
    """Yield every value in the arguments with its path, the outermost first."""
    pending: list[tuple[ValuePath, Any]] = [((position,), value) for position, value in enumerate(arguments)]
    for path, value in pending:
        yield path, value
        if isinstance(value, dict):
            pending += [((*path, "key"), key) for key in value]
            pending += [((*path, "value"), item) for item in value.values()]
        elif isinstance(value, list | tuple | set):
            items = sorted(value, key=repr) if isinstance(value, set) else value
            pending += [((*path, field if path in records else "item"), item) for field, item in enumerate(items)]
