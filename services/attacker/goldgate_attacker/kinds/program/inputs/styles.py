"""The choices that shape one generated input."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, cycle, groupby, islice
from random import Random
from typing import NamedTuple

from goldgate_infra.layouts.blocks import Place

VALUES = ("random", "small", "least", "greatest", "extreme", "tied", "familiar", "of any magnitude", "nearly greatest")
MIXED = "mixed"
"""Each field chooses from `VALUES` for itself."""
OPPOSED = "opposed"
"""Neighbouring fields take opposite ends of their ranges, which makes long intervals and distant points."""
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


def values_of_fields(random: Random, style: Style, places: Mapping[int, Place]) -> dict[int, str]:
    if style.values == MIXED:
        return {field: random.choice(VALUES) for field in places}
    if style.values != OPPOSED:
        return dict.fromkeys(places, style.values)
    values: dict[int, str] = {}
    shapes = Counter[tuple[bool, int]]()
    for _, group in groupby(places, key=lambda field: places[field].block):
        fields = list(group)
        # A second list of the same shape starts at the other end.
        shapes[shape := (places[fields[0]].is_single, len(fields))] += 1
        ends = islice(cycle(("nearly greatest", "nearly least")), shapes[shape], None)
        values.update(zip(fields, ends, strict=False))
    return values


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


def large_styles(random: Random, size: int) -> Iterator[Style]:
    """The sizes are lowered afterwards, to what the limits and the room allow."""
    yield from (
        Style(size),
        Style(size, "nearly greatest", graph="path"),
        Style(size, OPPOSED),
        Style(size, "small", "descending", "star", cases=size),
        Style(size, "greatest", "ascending", "path"),
        Style(size, "of any magnitude", "ascending"),
        Style(size, MIXED, narrow=1),
        Style(size, "least"),
        Style(size, "extreme", cases=size),
    )
    while True:
        yield Style(
            size,
            random.choice(("random", "familiar", "of any magnitude", MIXED, MIXED, MIXED)),
            random.choice(("unordered",) * 3 + ORDERS),
            random.choice(GRAPHS),
            cases=random.choice((1, 10, size)),
            is_exact=random.random() < 0.5,
        )
