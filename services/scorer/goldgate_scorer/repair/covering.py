"""Chooses few sets that together hold every element."""

from collections.abc import Hashable, Mapping, Set
from typing import TypeVar

T = TypeVar("T")


def greedy_cover(sets: Mapping[T, Set[Hashable]], limit: int) -> list[T]:
    """Choose at most `limit` keys, the one that adds most first. Of two equally good keys, the earlier is chosen."""
    chosen: list[T] = []
    uncovered = {element for elements in sets.values() for element in elements}
    while uncovered and len(chosen) < limit:
        best = max(sets, key=lambda key: len(sets[key] & uncovered))
        chosen.append(best)
        uncovered -= sets[best]
    return chosen
