"""Stricter guesses at a task's inputs, for where the usual traits would admit too much."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from goldgate_infra.scenarios.notation import Notation
from goldgate_judge.kinds.function.traits import Trait, cells_of

_WORD = re.compile(r"[^\W\d]+")


def traits_for_accusing_gold(known: Sequence[Any], constants: str) -> Iterator[Trait]:
    """When gold crashes, the input is more often at fault than gold is, so it must be very like the known ones."""
    yield from traits_of_form(known, constants)
    if len(known) > 1 and all(isinstance(value, list | tuple) and list(value) != cells_of(value) for value in known):
        shared = set.intersection(*({*map(repr, cells_of(table))} for table in known))
        name = f"a table that holds {', '.join(sorted(shared))}"
        yield Trait(name, lambda table: shared <= {*map(repr, cells_of(table))})


def traits_of_form(known: Sequence[Any], constants: str) -> Iterator[Trait]:
    """Statements about classes seldom say how their data is written, so a value must be written as in the tests."""
    if all(isinstance(value, str) for value in known):
        yield Trait("written in another notation than this input", Notation(known).fits, aspect="alphabet")
        of_gold, of_tests = set(_WORD.findall(constants)), set(_WORD.findall(" ".join(known)))
        if of_tests and len(of_tests & of_gold) >= len(of_tests) / 2:  # The words are keywords, such as modes.
            name = "made of words that gold or the tests have"
            yield Trait(name, lambda text: set(_WORD.findall(text)) <= of_gold | of_tests, aspect="alphabet")
    elif all(isinstance(value, dict) for value in known) and len(set(map(repr, known))) > 1:
        fields = known[0].keys()
        if all(isinstance(field, str) for field in fields):
            yield Trait(f"a record with the fields {', '.join(fields)}", lambda record: record.keys() == fields)
    elif all(isinstance(value, list | tuple) and all(isinstance(row, str) for row in value) for value in known):
        for mark in sorted({word for word in constants.split() if len(word) == 1}):
            yield _drawn_once(mark)


def _drawn_once(mark: str) -> Trait:
    return Trait(f"drawn with exactly one {mark!r}", lambda rows: "".join(map(str, rows)).count(mark) == 1)
