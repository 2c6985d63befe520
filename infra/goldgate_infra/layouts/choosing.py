"""Chooses, among the layouts that fit the known inputs, the one that the statement and the solutions bear out."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.blocks import Layout, counts_of, places_of
from goldgate_infra.layouts.columns import column_of
from goldgate_infra.layouts.description import Description
from goldgate_infra.layouts.formulas import VARIABLE, UnreadableError, term_of
from goldgate_infra.layouts.naming import Evidence, Namer, Naming, evidence_in
from goldgate_infra.layouts.parsing import MisfitError, parse
from goldgate_infra.layouts.readers import Reader
from goldgate_infra.layouts.search import cheapest_layouts
from goldgate_infra.layouts.terms import Operation, Term, Unstated, Value, fields_of

_WEIGHT_OF_READERS = 0.5
_USUAL_FORMULAS = ("$n+1", "2*$n", "$n*$m")
_READS_UNTIL_END = 3.5
_UNCONFIRMED_FORMULA = 2.5
"""A statement that gives its counts would give one such as n - 1 too."""


class Choice(NamedTuple):
    score: float
    layout: Layout
    naming: Naming
    """By the statement's variables."""
    confirmed: frozenset[Term]
    """The counts that the statement or a solution gives as the layout has them."""
    texts: frozenset[int]
    """The fields that the statement calls strings, or that every solution reads as strings."""


def best_layout(inputs: Sequence[list[str]], description: Description, readers: Sequence[Reader]) -> Choice | None:
    evidence = evidence_in(description)
    is_open_ended = any(reader.reads_until_end for reader in readers) and words.UNTIL_END.search(
        description.about_input
    )
    choices = []
    for cost, layout in cheapest_layouts(inputs, _count_formulas(description), description.has_cases):
        parsed = []
        for lines in inputs:
            with suppress(MisfitError):
                parsed.append(parse(layout, lines))
        places = places_of(layout)
        namer = Namer(places, {field: column_of(field, parsed) for field in places})
        naming = namer.best(layout, description.mentions, evidence)
        readings = [namer.best(layout, reader.mentions, Evidence()) for reader in readers]
        score = naming.score - cost + _WEIGHT_OF_READERS * max((reading.score for reading in readings), default=0)
        if is_open_ended and isinstance(layout[0].count, Unstated):
            score += _READS_UNTIL_END
        read_as_text = [_texts(reading, reader.texts) for reading, reader in zip(readings, readers, strict=True)]
        texts = _texts(naming, description.texts) | (frozenset.intersection(*read_as_text) if readers else frozenset())
        confirmed = naming.confirmed.union(*(reading.confirmed for reading in readings))
        if any(mention.count_formula for mention in description.mentions):
            odd = [
                count for count in counts_of(layout) if isinstance(count, Operation) and count not in naming.confirmed
            ]
            score -= _UNCONFIRMED_FORMULA * len(odd)
        choices.append(Choice(score, layout, naming, confirmed, texts))
    return max(choices, key=lambda choice: choice.score, default=None)


def _count_formulas(description: Description) -> list[Term]:
    """Return the formulas that the statement uses as counts, or the usual ones if it gives no counts."""
    formulas = [mention.count_formula for mention in description.mentions if mention.count_formula]
    terms = []
    for formula in ("$n-1", *(formulas or _USUAL_FORMULAS)):
        holes = {name: Value(at) for at, name in enumerate(dict.fromkeys(VARIABLE.findall(formula)))}
        with suppress(UnreadableError):
            terms.append(term_of(formula, holes.__getitem__))
    operations = (term for term in dict.fromkeys(terms) if isinstance(term, Operation) and len(fields_of(term)) <= 3)
    return list(islice(operations, 5))


def _texts(naming: Naming, names: set[str]) -> frozenset[int]:
    return frozenset(field for field, mention in naming.mentions.items() if mention.name in names)
