"""From all possible edits to a fair sample of them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from goldgate_attacker.mutation import classic, structural
from goldgate_attacker.mutation.edits import Edit, Site, Source


def edits_at(sites: Iterable[Site], source: Source) -> Iterator[Edit]:
    for site in sites:
        for operator in (*classic.OPERATORS, *structural.OPERATORS):
            yield from operator(site, source)


def in_turns(edits: Iterable[Edit], chance: random.Random) -> list[Edit]:
    """One from each family in turn, so that cutting the list short costs the large families only."""
    families = defaultdict(list)
    for edit in edits:
        families[edit.family].append(edit)
    for family in families.values():
        chance.shuffle(family)
    return [edit for turn in zip_longest(*families.values()) for edit in turn if edit]
