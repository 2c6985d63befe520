"""Doubts an input when gold's result on it is unlike all of gold's known results.

Such an input may break a precondition that the statement gives only in prose.
"""

import math
from collections.abc import Sequence
from typing import Any

from goldgate_infra.limits.terms import leaves
from goldgate_judge.kinds.function.traits import Trait

Arguments = tuple[Any, ...]
MIN_KNOWN = 5
"""With fewer known calls than this, their results share too many traits by chance."""

# Each name says what a result is like when it lacks the trait.
_TRAITS = (
    Trait("is negative", lambda _, result: not _is_number(result) or result >= 0),
    Trait("is zero", lambda _, result: not _is_number(result) or result != 0),
    Trait("is 1", lambda _, result: not _is_number(result) or result != 1),
    Trait("equals its argument", lambda arguments, result: not _is_number(result) or (result,) != arguments),
    Trait(
        "holds items that are not in its arguments",
        lambda arguments, result: not isinstance(result, list) or _is_drawn(result, arguments),
    ),
)


# A search that found nothing often returns the infinity that it began with. Even a few known results tell that apart.
_FINITE = Trait("is infinite", lambda _, result: math.inf not in map(abs, filter(_is_number, leaves(result))))


class KnownResults:
    def __init__(self, known: Sequence[tuple[Arguments, object]]) -> None:
        shared = (trait for trait in _TRAITS if all(trait.holds(*call) for call in known))
        self._traits = list(shared) if len(known) >= MIN_KNOWN else []
        if known and all(_FINITE.holds(*call) for call in known):
            self._traits.append(_FINITE)

    def doubts(self, arguments: Arguments, result: object) -> list[str]:
        lacking = (trait for trait in self._traits if not trait.holds(arguments, result))
        return [
            f"gold's result {trait.name} on this input and on no known one, so the input may be outside the task"
            for trait in lacking
        ]


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _is_drawn(result: object, arguments: Arguments) -> bool:
    given = leaves(arguments)
    return all(leaf in given for leaf in leaves(result))
