"""Splits a statement into sentences, and writes their mathematics in one notation, which is Python's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_contracts.text import shortened

_LIST_HEADING = re.compile(r"[\s#*-]*(?:input )?(?:constraints?|restrictions?|limits)\**\s*(?::\**|$)(.*)", re.I)
_OTHER_HEADING = re.compile(
    r"""\s*(#|```|"{3}|'{3}|>>>|[-*\s]*\*\*[\w /]+:?\*\*"""
    r"""|(examples?|follow.?up|please|input:|output:)|\w+( \w+)?:\s*$)""",
    re.I,
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"(?<!\bi\.e)(?<!\be\.g)(?<!\.)\.\s+(?=[A-Za-z])")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_POWER = re.compile(r"\d\s*(\^|\*\*)\s*[{(]?\d|[⁰¹²³⁴⁵⁶⁷⁸⁹]|<sup>")
_MAX_SENTENCE = 600

_SPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"\\(?:text\w*|math\w+|operatorname)\{([^{}]*)\}", r"\1"),
        (r"<sup>(\d+)</sup>", r"^\1"),
        (r"""`|"{3}|'{3}|\$(?!['"])|\\[()\[\],]|\\left|\\right|</?(?:code|sub|strong|em|b)>|\\(?=_)""", ""),
        (r"(?<![\w)])\*\*(?=\w)([^*]+)\*\*", r"\1"),
        (r"≤|⩽|\\leq?(?:slant)?\b|&lt;=", "<="),
        (r"≥|⩾|\\geq?(?:slant)?\b|&gt;=", ">="),
        (r"\\lt\b|&lt;", "<"),
        (r"\\gt\b|&gt;", ">"),
        (r"∈|\\in\b", "is in"),
        (r"\\(?=[{}])", ""),
        (r"≠|\\neq?\b", "!="),
        (r"\N{MULTIPLICATION SIGN}|·|⋅|\\times|\\cdot\b|(?<=\d )x(?= 10)", "*"),
        (r"\N{MINUS SIGN}|\N{EN DASH}", "-"),
        (r"(?<=\w)\s?\^\s?\{?(\d+)\}?", r"**\1"),
        (r"_\{(\w+)\}", r"_\1"),
        (r"(?<![\d,\[(])[1-9]\d{0,2}(?:,000)+\b", lambda number: number[0].replace(",", "")),
        (r"[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda power: "**" + power[0].translate(_SUPERSCRIPTS)),
        (r"\[:,\s?\w\]", "[i]"),
        (r"\b(\w+(?:\[[^][]*\])*)\.(?:length|size)\b(?:\(\))?", r"len(\1)"),
        (r"\s+", " "),
    )
]
# Text that was copied from a web page has 105 for 10^5. A doubtful number such as 250 stays, as the tighter limit.
_LOST_POWER = re.compile(r"(?<![\w.])(?:(10)([2-9]|1[0-8])|(2)(3[012]|6[34]|[1-6]\d(?= ?- ?1\b)))(?!\w|\.\d)")


class Sentence(NamedTuple):
    text: str
    is_listed: bool
    """Whether it stands under a heading such as "Constraints"."""


def sentences(statement: str) -> list[Sentence]:
    has_powers = _POWER.search(statement)
    found = []
    for line, is_listed in _lines(statement):
        text = _BULLET.sub("", line)
        for pattern, spelling in _SPELLINGS:
            text = pattern.sub(spelling, text)
        if not has_powers:
            text = _LOST_POWER.sub(lambda power: "**".join(filter(None, power.groups())), text)
        parts = (part.strip().removesuffix(".").strip() for part in _SENTENCE_END.split(text))
        found += [Sentence(shortened(part, _MAX_SENTENCE), is_listed) for part in parts if part]
    return found


def _lines(statement: str) -> Iterator[tuple[str, bool]]:
    is_listed = False
    for line in statement.splitlines():
        if heading := _LIST_HEADING.fullmatch(line[:_MAX_SENTENCE]):
            is_listed = True
            yield heading[1], True
        else:
            is_listed = is_listed and not _OTHER_HEADING.match(line[:_MAX_SENTENCE])
            # A comment in code speaks of that code, and not of the input.
            yield line.partition("  # ")[0], is_listed
