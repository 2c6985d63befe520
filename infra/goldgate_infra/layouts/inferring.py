"""Puts an input's specification together: its layout, the form of each field, and the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from goldgate_contracts.solutions import Solution
from goldgate_infra.layouts.blocks import Cases, Layout, Text, counts_of, has_unstated_count, places_of
from goldgate_infra.layouts.choosing import Choice, best_layout
from goldgate_infra.layouts.cues import Cues
from goldgate_infra.layouts.description import Description, describe
from goldgate_infra.layouts.known import KnownInputs
from goldgate_infra.layouts.parsing import MisfitError, Parsed, fits_as_tokens, lines_of, parse
from goldgate_infra.layouts.promises import unmodelled_sentences
from goldgate_infra.layouts.ranges import shared_ranges
from goldgate_infra.layouts.readers import reader_of
from goldgate_infra.layouts.rules import Rule
from goldgate_infra.layouts.spec import InputSpec
from goldgate_infra.layouts.spelling import forms_of
from goldgate_infra.layouts.stated import StatedRules, stated_rules
from goldgate_infra.layouts.structures import shared_structure
from goldgate_infra.layouts.terms import Unstated

_MAX_READERS = 3
_MAX_GUIDES = 12
_GUIDE_CHARACTERS = 3_000
_MAX_CHARACTERS = 400_000
"""The known inputs are studied from the shortest up, until they add up to this."""
_MAX_FIELDS = 60
_FITS_FOR_EACH_MISFIT = 4


def infer_input_spec(statement: str, known: Sequence[str], readers: Sequence[Solution]) -> InputSpec | None:
    """Return None if the known inputs have no layout in common. `readers` are accepted solutions."""
    return _inferred(statement, tuple(known), tuple(reader.source for reader in readers[:_MAX_READERS]))


@lru_cache(maxsize=4)
def _inferred(statement: str, texts: tuple[str, ...], sources: tuple[str, ...]) -> InputSpec | None:
    description = describe(statement)
    misfits = dict.fromkeys(_cut_short(texts), "it is cut short with an ellipsis")
    studied = _shortest({at: text for at, text in enumerate(texts) if at not in misfits and text.strip()})
    readers = [reader for reader in map(reader_of, sources) if reader.mentions]
    choice = best_layout(_guides(studied), description, readers) if studied else None
    if not choice or len(places := places_of(choice.layout)) > _MAX_FIELDS or _fits_any_lines(choice.layout):
        return None

    raw: dict[int, Parsed] = {}
    unparsed = {}
    for at, text in studied.items():
        try:
            raw[at] = parse(choice.layout, lines_of(text))
        except MisfitError as error:
            unparsed[at] = str(error)
    if len(raw) <= len(unparsed):
        return None
    if len(unparsed) * _FITS_FOR_EACH_MISFIT <= len(raw):
        misfits |= {at: clause for at, clause in unparsed.items() if _is_miscounted(studied[at], choice)}

    forms = forms_of(choice, places, list(raw.values()), description)
    known = KnownInputs(places, forms, {at: parse(choice.layout, lines_of(studied[at]), forms) for at in raw})
    names = _names(choice, len(places))
    stated = stated_rules(description, choice.naming.mentions, known)
    misfits |= {at: rule.objection(names) for at, rule in stated.misfits.items()}
    known = replace(
        known, inputs={at: parsed for at, parsed in known.inputs.items() if at not in misfits} or known.inputs
    )
    rules, unmodelled = _rules(description, choice, known, stated)
    firsts = {text: at for at, text in reversed(list(enumerate(texts)))}
    misfits = {at: misfits[firsts[text]] for at, text in enumerate(texts) if firsts[text] in misfits}
    return InputSpec(choice.layout, forms, names, rules, known.seen, bool(stated.rules), misfits, unmodelled)


def _fits_any_lines(layout: Layout) -> bool:
    """Any number of lines with any number of values is no structure, but the sign that none was found."""
    cases = [block for block in layout if isinstance(block, Cases)]
    return any(isinstance(block.count, Unstated) and has_unstated_count(block.body) for block in cases)


def _rules(
    description: Description, choice: Choice, known: KnownInputs, stated: StatedRules
) -> tuple[list[Rule], tuple[str, ...]]:
    """Where the statement promises more than the rules say, more of what the known inputs share is kept."""

    def attempt(is_in_doubt: bool) -> tuple[list[Rule], Cues]:
        cues = Cues(description, choice.naming.mentions, known, is_in_doubt)
        bounds = [*stated.rules, *shared_ranges(known, stated, cues)]
        return list(dict.fromkeys([*bounds, *shared_structure(known, bounds, cues)])), cues

    rules, cues = attempt(is_in_doubt=not description.has_input_section)
    unmodelled = unmodelled_sentences(description, stated.unread, cues.explained)
    if unmodelled and not cues.is_in_doubt:
        rules, _ = attempt(is_in_doubt=True)
    return rules, unmodelled


def _cut_short(texts: Sequence[str]) -> list[int]:
    """Some data sets end a long test with three dots. A grid of dots is told apart by the dots before them."""
    dotted = [at for at, text in enumerate(texts) if text.rstrip().endswith("...")]
    has_dots = any(".." in text.rstrip().removesuffix("...") for text in texts)
    return [] if has_dots else [at for at in dotted if len(texts[at]) > 100]


def _shortest(texts: Mapping[int, str]) -> dict[int, str]:
    firsts = {text: at for at, text in reversed(list(texts.items()))}
    chosen, room = {}, _MAX_CHARACTERS
    for text in sorted(firsts, key=lambda text: (len(text), firsts[text])):
        if (room := room - len(text)) < 0:
            break
        chosen[firsts[text]] = text
    return chosen


def _guides(texts: Mapping[int, str]) -> list[list[str]]:
    """Return a few inputs of all sizes, on which to search for the layout."""
    short = [text for text in texts.values() if len(text) <= _GUIDE_CHARACTERS] or list(texts.values())[:3]
    count = min(len(short), _MAX_GUIDES)
    return [lines_of(short[at * len(short) // count]) for at in range(count)]


def _is_miscounted(text: str, choice: Choice) -> bool:
    """Whether the input surely is at fault, since the layout is confirmed and no other line breaks would mend it."""
    counts = [count for count in counts_of(choice.layout) if not isinstance(count, int)]
    is_plain = not any(isinstance(place.block, Text) or place.tag for place in places_of(choice.layout).values())
    is_confirmed = bool(counts) and all(count in choice.confirmed for count in counts)
    return is_plain and is_confirmed and not fits_as_tokens(choice.layout, text.split())


def _names(choice: Choice, fields: int) -> list[str]:
    named = {field: mention.name for field, mention in choice.naming.mentions.items() if not mention.is_anonymous}
    return [named.get(field, f"field {field + 1}") for field in range(fields)]
