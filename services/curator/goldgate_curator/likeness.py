"""Compares skills and memories by their words, in English and Portuguese. The detectors and the drafting share it."""

import re
import unicodedata
from functools import lru_cache

from goldgate_contracts.agents import Memory, Skill

SAME_SUBJECT = 0.6
"""Two skills that share at least this much of their words are on one subject."""
_REPEATED_SHARE = 0.7
_STEM_LENGTH = 5
_FEWEST_WORDS = 3
_FILLER = re.compile(
    "the|and|for|with|that|this|from|its|are|you|your|use|when|whenever|always|each|every|any|all|skill|user|should|must|"
    "que|com|para|por|uma|dos|das|nos|nas|como|sempre|quando|cada|todos?|todas?|seu|sua|deve"
)
_ORDER = re.compile(
    r"\b(always|never|whenever|when|before|after|must|should|do not|don't|sempre|nunca|quando|antes|depois|deve)\b"
    r"|^(ao|if|se|use|make|show|check|say|tell|write|keep|mostre|diga)\b",
    re.IGNORECASE,
)
_STATEMENT = re.compile(r"\b(is|are|was|has|have|costs?|lasts?|é|são|era|tem|fica|custa|dura)\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    decomposed = unicodedata.normalize("NFKD", text.lower())
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    words = re.findall(r"[^\W_]{3,}|\d+", unaccented)
    return frozenset(word.removesuffix("s")[:_STEM_LENGTH] for word in words if not _FILLER.fullmatch(word))


def skill_similarity(one: Skill, other: Skill) -> float:
    """Return the share of words that the two skills' names and summaries have in common (the Dice coefficient)."""
    first, second = (_stems(f"{skill.name} {skill.summary}") for skill in (one, other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def repeats(memory: Memory, skill: Skill) -> bool:
    """Return whether most of the memory's words appear in the skill's summary, or in one line of its body."""
    words = _stems(memory.text)
    if len(words) < _FEWEST_WORDS:
        return False
    lines = skill.summary, *skill.body.splitlines()
    return any(len(words & _stems(line)) / len(words) >= _REPEATED_SHARE for line in lines)


def is_a_fact(text: str) -> bool:
    """Return whether the text states a fact, which suits a memory, and gives no order, which would suit a skill."""
    return bool(_STATEMENT.search(text)) and not _ORDER.search(text)
