"""Whether two texts say the same, and whether one gives an order. By their words, in English and Portuguese."""

import re
import unicodedata
from functools import lru_cache

from goldgate_contracts.agents import Memory, Skill

SAME_SUBJECT, REPEATS = 0.6, 0.7
_STEM, _FEWEST_WORDS = 5, 3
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
    bare = "".join(each for each in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(each))
    words = re.findall(r"[^\W_]{3,}|\d+", bare)
    return frozenset(word.removesuffix("s")[:_STEM] for word in words if not _FILLER.fullmatch(word))


def kinship(one: Skill, other: Skill) -> float:
    """The share of their words that the two names and summaries have in common."""
    first, second = (_stems(f"{skill.name} {skill.summary}") for skill in (one, other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def repeats(memory: Memory, skill: Skill) -> bool:
    """Most of its words stand in the summary, or in one line of the body."""
    words, lines = _stems(memory.text), (skill.summary, *skill.body.splitlines())
    return len(words) >= _FEWEST_WORDS and any(len(words & _stems(line)) / len(words) >= REPEATS for line in lines)


def is_a_fact(text: str) -> bool:
    """A memory is what the agent knows, and a skill is how it works."""
    return bool(_STATEMENT.search(text)) and not _ORDER.search(text)
