"""Inputs of the largest size that a task's statement allows. They show a solution that is right but too slow."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from goldgate_infra.large_inputs import MAX_ITEMS, LargeInput, Series
from goldgate_infra.limits.model import ALPHABET, MISFITS, Comparison, Limits, Property
from goldgate_infra.limits.terms import Place

_MIN_LARGE = 1000
"""Below this size, even a slow solution answers at once."""
_SCATTERING_PRIME = 7919
_PATTERNS = 3


def propose_large_inputs(known: Sequence[tuple[Any, ...]], limits: Limits) -> list[str]:
    """Enlarge one known input, with items that ascend, that are scattered, and that are all equal."""
    usual = max((arguments for arguments in known if len(arguments) == len(limits.names)), key=repr, default=None)
    if usual is None:
        return []
    choices = [list(_enlarged(position, known, limits)) for position in range(len(usual))]
    if not any(choices):
        return []
    inputs = []
    for pattern in range(_PATTERNS):
        arguments = [options[pattern] if options else value for options, value in zip(choices, usual, strict=True)]
        inputs.append(LargeInput(tuple(_with_lengths_kept(arguments, known))).text)
    return list(dict.fromkeys(inputs))


def _enlarged(position: int, known: Sequence[tuple[Any, ...]], limits: Limits) -> Iterator[object]:
    """Yield the argument in each pattern, or nothing if the statement gives it no large limit."""
    name = limits.names[position]
    seen = [arguments[position] for arguments in known if position < len(arguments)]
    if all(type(value) is int for value in seen):
        _, most = _bounds(limits, Place(name))
        if most and most >= _MIN_LARGE:
            yield from (most, most - 1, most // 2)
        return
    _, longest = _bounds(limits, Place(name, is_length=True))
    if not longest or longest < _MIN_LARGE:
        return
    length = min(longest, MAX_ITEMS)
    if all(isinstance(value, str) for value in seen):
        if alphabet := _alphabet(limits, name) or "".join(sorted({*"".join(seen)})):
            yield from _patterns(length, 0, len(alphabet), alphabet)
    elif all(isinstance(value, list) and all(type(item) is int for item in value) for value in seen):
        least, most = _bounds(limits, Place(name, ("i",)))
        if least is None:
            least = min((item for value in seen for item in value), default=1)
        yield from _patterns(length, least, length if most is None else min(most - least + 1, length))


def _patterns(length: int, start: int, span: int, alphabet: str = "") -> Iterator[Series]:
    common = math.gcd(span, length)
    yield Series(length, start, span // common, length // common, span, alphabet)
    yield Series(length, start, _SCATTERING_PRIME, 1, span, alphabet)
    yield Series(length, start, 1, 1, 1, alphabet)


def _bounds(limits: Limits, place: Place) -> tuple[int | None, int | None]:
    """Return the least and the most that the statement's constant limits allow at this place."""
    lower, upper = [], []
    for limit in limits.stated:
        if isinstance(limit, Comparison) and limit.sign in ("<", "<="):
            margin = limit.sign == "<"
            try:
                if limit.right.is_constant and _is_at(limit.left.place, place):
                    upper.append(int(limit.right.value({})) - margin)
                elif limit.left.is_constant and _is_at(limit.right.place, place):
                    lower.append(int(limit.left.value({})) + margin)
            except MISFITS:
                continue
    return max(lower, default=None), min(upper, default=None)


def _is_at(stated: Place | None, place: Place) -> bool:
    """The statement may call an index by any letter."""
    if stated is None:
        return False
    return stated._replace(steps=tuple("i" if isinstance(step, str) else step for step in stated.steps)) == place


def _alphabet(limits: Limits, name: str) -> str:
    for limit in limits.stated:
        if isinstance(limit, Property) and limit.name == ALPHABET and limit.subject.text.partition("[")[0] == name:
            return "".join(member for member in limit.members if isinstance(member, str) and len(member) == 1)
    return ""


def _with_lengths_kept(arguments: list[Any], known: Sequence[tuple[Any, ...]]) -> Iterator[object]:
    """An argument that is a series' length in every known input, or is as long as it, stays so."""
    calls = [call for call in known if len(call) == len(arguments)]
    series = [(position, each) for position, each in enumerate(arguments) if isinstance(each, Series)]
    for position, argument in enumerate(arguments):
        for other, each in series:
            if all(call[position] == len(call[other]) for call in calls):
                argument = each.length
            elif not isinstance(argument, Series) and all(_is_like(call[position], call[other]) for call in calls):
                argument = each
        yield argument


def _is_like(value: object, other: Sequence[Any]) -> bool:
    return isinstance(value, list | str) and type(value) is type(other) and len(value) == len(other)
