"""Turns a list of tests into one text, and a repaired text back into a list."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from goldgate_contracts.syntax import lines_of_node, parse_module


def joined(entries: Sequence[str]) -> str:
    return "\n".join(filter(None, entries))


def as_entries(tests: str, original: Sequence[str], setup: Sequence[str] = ()) -> list[str]:
    """Split repaired tests where the original entries start, and at each statement that was added between them.

    `setup` is the entries that another field holds. They stood before the original ones, and are left out.
    """
    before = [entry for entry in (*setup, *original) if entry]
    lines = tests.split("\n")
    cuts = [0]
    for cut in sorted(_cuts(lines, before)):
        if any(lines[cuts[-1] : cut]) and any(lines[cut:]):  # An empty entry would be lost when they are joined.
            cuts.append(cut)
    entries = ["\n".join(lines[start:end]) for start, end in pairwise([*cuts, len(lines)])]
    for entry in setup:
        if entry in entries:
            entries.remove(entry)
    for position, entry in enumerate(original):
        if not entry:
            entries.insert(position, entry)
    return entries


def _cuts(lines: list[str], entries: list[str]) -> set[int]:
    """Return the indexes of the lines at which an entry may start."""
    starts = list(accumulate((entry.count("\n") + 1 for entry in entries), initial=0))
    blocks = SequenceMatcher(None, joined(entries).split("\n"), lines, autojunk=False).get_matching_blocks()
    moved = {old + offset: new + offset for old, new, size in blocks for offset in range(size)}
    module = parse_module("\n".join(lines))
    statements = {lines_of_node(node)[0] - 1 for node in module.body} if module else set()
    cuts = statements - set(moved.values())
    for start, end in pairwise(starts):
        if start in moved:
            cuts.add(moved[start])
        if end - 1 in moved:
            after = moved[end - 1] + 1
            following = next((index for index in range(after, len(lines)) if lines[index].strip()), None)
            # A trainer may run each entry alone, so a block keeps the lines that were added to its end.
            if end - start == 1 or following in statements:
                cuts.add(after)
        inside = range(moved.get(start, 0) + 1, moved.get(end - 1, 0) + 1) if start in moved else ()
        cuts.difference_update(inside)
    return cuts
