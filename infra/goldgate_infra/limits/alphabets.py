"""Reads lists of allowed characters or values, such as "lowercase English letters and '*'" or "either 0 or 1"."""

import re
import string
from collections.abc import Collection
from typing import Any

from goldgate_infra.limits.terms import UnreadableError, leaves

_SPAN = re.compile(r"(?:digits |letters )?(?:from '(.)' to '(.)'|'(.)' (?:to|-) '(.)'|in the range \['(.)', '(.)'\])")
_LITERAL = re.compile(r"""'([^']*)'|"([^"]*)"|(?<![\w-])(-?\d+)(?:'?s)?\b""")
_CLASSES = {
    r"lower[- ]?case": string.ascii_lowercase,
    r"upper[- ]?case|capital": string.ascii_uppercase,
    r"alphanumeric": string.ascii_letters + string.digits,
    r"vowels?": "aeiou",
    r"digits?": string.digits,
    r"(white ?)?spaces?": " ",
    r"printable|ascii": string.ascii_letters + string.digits + string.punctuation + " ",
    r"punctuation": ".,;:!?'\"-",
}
_LETTERS = re.compile(r"\b(letters?|alphabet\w*)\b", re.I)
_FILLER = re.compile(
    r"\b(only|of|the|an?|and|or|either|one|single|english|latin|characters?|symbols?|marks|values?|integers?)\b|[\s,/(){}|]",
    re.I,
)


def read_alphabet(text: str) -> list[Any]:
    members: list[Any] = []
    for span in _SPAN.finditer(text):
        first, last = map(ord, filter(None, span.groups()))
        members += map(chr, range(first, last + 1))
    rest = _SPAN.sub(" ", text)
    for single, double, number in _LITERAL.findall(rest):
        members += [int(number), number] if number else [single or double]
    rest = _LITERAL.sub(" ", rest)
    if _LETTERS.search(rest) and not re.search("case|capital|the letters", rest, re.I):
        members += string.ascii_letters
    for words, characters in _CLASSES.items():
        rest, count = re.subn(rf"\b({words})\b", " ", rest, flags=re.I)
        if count:
            members += characters
    if not members or _FILLER.sub("", _LETTERS.sub("", rest)):
        raise UnreadableError(text)
    return list(dict.fromkeys(members))


def is_made_of(value: object, members: Collection[Any]) -> bool:
    return all(leaf in members or (isinstance(leaf, str) and all(c in members for c in leaf)) for leaf in leaves(value))
