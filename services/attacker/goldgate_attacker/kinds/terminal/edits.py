"""Small replacements in a text, and the order in which to try them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from goldgate_attacker.languages.protocol import Variant
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.text import shortened


class TextEdit(NamedTuple):
    family: str
    start: int
    end: int
    new: str
    change: str = ""
    """A description, for an edit that "`old` became `new`" would not explain."""


def variants_of(text: str, edits: Iterable[TextEdit], rng: random.Random) -> Iterator[Variant]:
    """Shuffle each family and take from the families in turn."""
    families = defaultdict(list)
    for edit in edits:
        families[edit.family].append(edit)
    for family in families.values():
        rng.shuffle(family)
    for name, start, end, new, change in interleaved(families.values()):
        old = quoted(text[start:end])
        described = change or (f"{old} became {quoted(new)}" if new.strip() else f"{old} is left out")
        yield Variant(name, described, text[:start] + new + text[end:])


def quoted(text: str) -> str:
    return f"`{shortened(' '.join(text.split()), 60)}`"
