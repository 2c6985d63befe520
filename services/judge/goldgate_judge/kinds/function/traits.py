"""Properties that an input may have. One that every known input has is taken to be a precondition of the task."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from goldgate_infra.limits.model import Aspect
from goldgate_infra.limits.structures import is_distinct


class Trait(NamedTuple):
    name: str
    """Words that complete a sentence about the value, for the reason of a ruling."""
    holds: Callable[..., bool]
    cue: str = ""
    """The trait counts only if the statement matches this pattern. It is for traits that inputs share by chance."""
    waiver: str = ""
    """The trait does not count if the statement matches this pattern."""
    aspect: Aspect | None = None
    """The trait is a guess at this, so it does not count if the statement's limits settle it."""
    stated_by: str = ""
    """If the statement matches this pattern, the trait is no guess."""


_ORDERED = r"(?<!un)sorted|ordered|increasing|ascending|consecutive|binary search|bisect|range|interval|merge"
_DISTINCT = r"distinct|unique|duplicate|no repe|exactly once|different|\bset\b|permutation|missing|binary search"
# `0 <= i` is about an index, and not about the input.
_ZERO_ALLOWED = r"non-?negative|\b0 *(<=|≤)(?! *[ijklrxy]\b)"

NUMBER = (
    Trait("not negative", lambda number: number >= 0, aspect="least", stated_by=r"positive|natural|non-?negative"),
    Trait("not zero", lambda number: number != 0, waiver=_ZERO_ALLOWED, aspect="least", stated_by="positive|natural"),
    Trait("at least -1", lambda number: number >= -1, cue=r"(value|is|or|equals?|==?) -1\b(?![,\]])", aspect="least"),
    Trait("0 or 1", lambda number: number in (0, 1), aspect="most"),
    Trait("whole", lambda number: number % 1 == 0, cue=r"integer|whole"),
    Trait("even", lambda number: number % 2 == 0, cue=r"\beven\b"),
    Trait("odd", lambda number: number % 2 == 1, cue=r"\bodd\b"),
    Trait("written in 0s and 1s", lambda number: set(str(number)) <= set("01"), cue="binary"),
    Trait("written in octal digits", lambda number: set(str(number)) <= set("01234567"), cue="octal"),
)

SIZED = (
    Trait("not empty", lambda items: len(items) > 0, aspect="length"),
    Trait("longer than one item", lambda items: len(items) != 1, aspect="length"),
    Trait("of even length", lambda items: len(items) % 2 == 0, cue=r"even (number|length)|pairs|\bn (is )?even|n / 2"),
    Trait("of odd length", lambda items: len(items) % 2 == 1, cue=r"odd length|\bn is odd"),
    Trait("longer than two items", lambda items: len(items) > 2, cue=r"triplet|triple\b|i < j < k", aspect="length"),
    Trait("longer than three items", lambda items: len(items) > 3, cue=r"quadruple", aspect="length"),
)

TEXT = (
    Trait("more than spaces", lambda text: not text.isspace()),
    Trait("a number", lambda text: bool(re.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?", text))),
    Trait("balanced in its brackets", lambda text: _balanced(text)),
    Trait("free of numbers that begin with 0", lambda text: not re.search(r"(?<![\d.,])0", text), aspect="alphabet"),
    Trait("written in 0s and 1s", lambda text: set(text) <= set("01"), aspect="alphabet"),
    Trait("hexadecimal", lambda text: set(text.upper()) <= set("0123456789ABCDEF"), cue="hex"),
)

SEQUENCE = (
    Trait("sorted", lambda items: _ordered(items, lambda a, b: a <= b), cue=_ORDERED),
    Trait(
        "sorted in descending order",
        lambda items: _ordered(items, lambda a, b: a >= b),
        cue=r"decreasing|descending|non-increasing",
    ),
    Trait("free of repeats", lambda items: is_distinct(items), cue=_DISTINCT),
    Trait("free of repeats in any row", lambda rows: is_distinct(cells_of(rows)), cue=_DISTINCT),
    Trait("numbered without gaps", lambda rows: _gapless(cells_of(rows)), cue=_DISTINCT + "|range"),
    Trait("of one type throughout", lambda rows: len({type(cell) for cell in cells_of(rows)} - {float}) <= 1),
    Trait("rectangular", lambda rows: len({len(row) for row in rows if isinstance(row, list | tuple)}) <= 1),
    Trait("square", lambda rows: all(len(row) == len(rows) for row in rows if isinstance(row, list | tuple))),
    Trait(
        "made of equally long words",
        lambda row: len({len(word) for word in row if isinstance(word, str)}) <= 1,
        cue="same",
    ),
)

RELATIONS = (
    Trait("is the length of", lambda a, b: a == len(b)),
    Trait("is at most the length of", lambda a, b: a <= len(b), aspect="most"),
    Trait("is an index of", lambda a, b: a < len(b), aspect="most"),
    Trait("is a cell of", lambda a, b: _is_cell(a, b)),
    Trait("is as long as", lambda a, b: len(a) == len(b)),
    Trait("is one shorter than", lambda a, b: len(a) + 1 == len(b)),
    Trait("has rows as long as those of", lambda a, b: [len(row) for row in a + b[:0]] == [len(row) for row in b]),
    Trait("is at most", lambda a, b: a + 0 <= b + 0, aspect="most"),
    Trait("is less than", lambda a, b: a + 0 < b + 0, aspect="most"),
    Trait("is in", lambda a, b: isinstance(b, list | tuple | dict) and a in b),
)
"""Traits of a pair of arguments. One that does not apply to their types raises TypeError.

Adding `0` or an empty slice is what raises it, where the comparison alone would accept other types.
"""


def traits_for(value: object) -> Sequence[Trait]:
    if isinstance(value, int | float):
        return () if isinstance(value, bool) else NUMBER
    if isinstance(value, str):
        return SIZED + TEXT
    if isinstance(value, list | tuple):
        return SIZED + SEQUENCE
    return SIZED if isinstance(value, dict | set | bytes) else ()


def _ordered(items: Sequence[Any], before: Callable[[Any, Any], bool]) -> bool:
    """Empty strings are gaps, which may stand anywhere."""
    try:
        return all(before(a, b) for a, b in pairwise(item for item in items if item != ""))
    except TypeError:
        return False


def cells_of(rows: Sequence[object]) -> list[Any]:
    """Flatten a table by one level. A flat list stays as it is."""
    return [cell for row in rows for cell in (row if isinstance(row, list | tuple) else [row])]


def _is_cell(place: Any, table: Any) -> bool:
    match place:
        case [int(row), int(column)] if isinstance(table, list | tuple):
            return 0 <= row < len(table) and 0 <= column < len(table[row])
    return False


def _gapless(cells: list[Any]) -> bool:
    return all(type(cell) is int for cell in cells) and sorted(cells) == list(range(1, len(cells) + 1))


def _balanced(text: str) -> bool:
    brackets = re.sub(r"[^][(){}]", "", text)
    pairs_removed = 1
    while pairs_removed:
        brackets, pairs_removed = re.subn(r"\(\)|\[]|{}", "", brackets)
    return not brackets
