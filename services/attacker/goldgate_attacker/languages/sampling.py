"""Orders mutations so that any number of them, taken from the start, is a fair sample."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TypeVar

from goldgate_attacker.languages.protocol import Mutation, Variant

T = TypeVar("T")


def interleaved(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yield the first item of every group, then the second of every group, and so on."""
    return (item for turn in zip_longest(*groups) for item in turn if item is not None)


def shuffled_by_family(mutations: Iterable[Mutation], rng: random.Random) -> list[Mutation]:
    """Shuffle each family and take from the families in turn, so that a limit cuts only the large families."""
    families = defaultdict(list)
    for mutation in mutations:
        families[mutation.family].append(mutation)
    for family in families.values():
        rng.shuffle(family)
    return list(interleaved(families.values()))


def distinct_mutants(mutations: Iterable[Mutation]) -> Iterator[Variant]:
    """Make each mutation when it is asked for, and skip those that are invalid or repeat an earlier mutant."""
    seen = set()
    for mutation in mutations:
        mutant = mutation.mutant()
        if mutant and mutant.text not in seen:
            seen.add(mutant.text)
            yield mutant
