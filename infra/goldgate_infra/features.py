"""Describes a probe by coarse features, such as "argument 1 is empty" or "an item of it is negative".

A feature that no known input has makes a probe unfamiliar, and a repair looks for tests that cover many features.
"""

from collections.abc import Iterator

from goldgate_contracts.evidence import Call
from goldgate_contracts.values import OpaqueError, parse, parse_arguments
from goldgate_infra.scenarios.scenario import Scenario

Feature = tuple[str, str]
"""The place of a value in the call, and something that is true of the value."""

_TEXT_PATTERN = "pattern "
_LONG = 3


def features_of(call: Call) -> set[Feature]:
    scenario = Scenario.from_text(call.arguments)
    steps = scenario.steps if scenario else [("", parse_arguments(call.arguments))]
    found = {
        feature
        for code, inputs in steps
        for position, value in enumerate(inputs)
        for feature in _of_value(value, f"{code} {position}")
    }
    try:
        return found if scenario else found | {("result", _coarsely(parse(call.gold.text)))}
    except OpaqueError:
        return found


def is_boundary(feature: Feature) -> bool:
    """Sizes, signs and repeats are boundaries. The patterns in a text are too many to count as such."""
    return not feature[1].startswith(_TEXT_PATTERN)


def is_punctuation(feature: Feature) -> bool:
    """Say whether the feature is about where a text has its spaces and signs."""
    return not is_boundary(feature) and bool(set(feature[1].removeprefix(_TEXT_PATTERN)) - set("^aA0$"))


def _of_value(value: object, place: str) -> Iterator[Feature]:
    if isinstance(value, bool) or not isinstance(value, int | float | str | list | tuple | set | dict):
        yield place, _coarsely(value)
    elif isinstance(value, int | float):
        size = "one" if abs(value) == 1 else f"{len(f'{min(abs(value), 10**20):.0f}')} digits"
        yield place, f"{_coarsely(value)}, {size}"
    elif isinstance(value, str):
        yield place, f"length {min(len(value), _LONG)}"
        sorts = "^" + "".join(map(sort_of_character, value)) + "$"
        yield from ((place, _TEXT_PATTERN + sorts[at : at + 3]) for at in range(len(value)))
    else:
        items = list(value.values() if isinstance(value, dict) else value)
        yield place, f"length {min(len(items), _LONG)}"
        yield place, "has repeats" if len(set(map(repr, items))) < len(items) else "has no repeats"
        for item in items:
            yield from _of_value(item, f"{place} item")
        for key in value if isinstance(value, dict) else ():
            yield from _of_value(key, f"{place} key")


def _coarsely(value: object) -> str:
    if value is None or isinstance(value, bool):
        return str(value)
    if isinstance(value, int | float):
        return f"{'negative' if value < 0 else 'positive' if value else 'zero'} {type(value).__name__}"
    return f"{'' if value else 'empty '}{type(value).__name__}"


def sort_of_character(character: str) -> str:
    """Return `0`, `a` or `A` for an ASCII digit or letter, and any other character as it is."""
    if character.isascii() and character.isalnum():
        if character.isdigit():
            return "0"
        return "a" if character.islower() else "A"
    return character
