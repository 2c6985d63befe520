"""The choices that shape one generated input."""

from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

VALUES = ("random", "small", "least", "greatest", "extreme", "tied", "familiar", "of any magnitude", "nearly greatest")
MIXED = "mixed"
"""Each field chooses from `VALUES` for itself."""
ORDERS = ("unordered", "ascending", "descending")
GRAPHS = ("random", "path", "star")


class Style(NamedTuple):
    size: int
    """What every count aims at."""
    values: str = "random"
    order: str = "unordered"
    graph: str = "random"
    cases: int = 1
    """What the number of cases aims at."""
    is_exact: bool = True
    """Whether every count takes `size`, and not a random number up to it."""
    narrow: int | None = None
    """A count that stays at its least, by its place among the counts."""


def small_styles(random: Random, is_in_doubt: bool) -> Iterator[Style]:
    """Yield the boundaries first, and then random styles without end.

    In doubt, they are left out, because a promise in prose is mostly there to rule out some such extreme.
    """
    if not is_in_doubt:
        yield from _boundaries()
    yield from _random_styles(random, ("random", "familiar") if is_in_doubt else ("small", MIXED, MIXED, MIXED))


def _boundaries() -> Iterator[Style]:
    yield from (Style(0, "least"), Style(1, "least"), Style(1, "greatest"), Style(1), Style(2, "least"))
    yield from (Style(2, "greatest", cases=2), Style(5, "greatest", cases=3), Style(6, "least", cases=3))
    yield from (Style(8, "small", order, graph, 3) for order, graph in zip(ORDERS, GRAPHS, strict=True))


def _random_styles(random: Random, favoured: tuple[str, ...]) -> Iterator[Style]:
    for turn in count():
        size = random.choice((100, 300, 1000, 2500) if turn % 9 == 4 else (2, 3, 4, 5, 6, 8, 10, 14, 20, 40))
        yield Style(
            size,
            random.choice(("random", "small", "small", "familiar", "of any magnitude", MIXED, *favoured)),
            random.choice(("unordered",) * 6 + ORDERS),
            random.choice(("random",) * 2 + GRAPHS),
            cases=random.choice((1, 3, 10, 20)) if size < 20 else random.choice((1, 2, size)),
            is_exact=random.random() < 0.4,
            narrow=random.randrange(4) if random.random() < 0.1 else None,
        )


def large_styles(size: int) -> list[Style]:
    """The sizes are lowered afterwards, to what the limits and the room allow."""
    return [
        Style(size, cases=size),
        Style(size, "greatest", graph="path"),
        Style(size, "nearly greatest", "ascending", "star"),
        Style(size, "small", "descending", "path"),
        Style(size, "extreme", cases=size),
        Style(size, MIXED, narrow=1),
        Style(size, "least"),
        Style(size, MIXED),
    ]
