"""Finds the sentences that promise something about the input which no rule enforces."""

import re
from collections.abc import Collection, Mapping, Sequence

from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.description import Description

_WORDS_AROUND_A_LIMIT = 8
"""It takes this many to say "you may assume that ... and ... for each i". A longer promise says more than that."""


def unmodelled_sentences(
    description: Description, unread: Collection[int], explained: Mapping[int, Sequence[re.Pattern[str]]]
) -> tuple[str, ...]:
    """`unread` are the sentences whose limits were not understood, and `explained` those whose cues were."""
    with_limits = {limit.sentence for limit in description.limits} | {total.sentence for total in description.sums}
    found = []
    for at, sentence in enumerate(description.sentences):
        text = words.FORMALITY.sub("", description.remainders[at])
        is_restricting = sentence.is_about_input and words.RESTRICTION.search(text)
        is_promise = sentence.section != "scoring" and words.PROMISE.search(text)
        may_describe_input = sentence.is_about_input or not description.has_input_section
        if may_describe_input and words.GENERAL_POSITION.search(text):
            is_open = True
        elif is_restricting or is_promise:
            is_brief = len(re.findall(r"[\w']+", text)) <= _WORDS_AROUND_A_LIMIT
            is_only_a_limit = at in with_limits and is_brief and not is_restricting
            is_met = (at in explained or is_only_a_limit) and not words.HARD_PROMISE.search(text)
            is_open = not is_met and not words.PERMISSION.search(text)
        else:
            is_open = False
        if is_open or at in unread:
            found.append(sentence.plain)
    return tuple(found)


def is_broken_unnoticed(promise: str) -> bool:
    """Solutions mostly crash or disagree where a promised answer is missing, but not where circles overlap."""
    is_firm = any(cue.search(promise) for cue in (words.PROMISE, words.GEOMETRY, words.GENERAL_POSITION))
    return is_firm and not words.SOLVABLE.search(promise)
