"""Reads from a solution's source which variables it takes from the input, and which loops repeat the reading.

The patterns cover the usual ways of reading in Python, C, C++ and Java. What they miss only goes unused.
"""

import re
from typing import NamedTuple

from goldgate_infra.layouts.description import Mention

_MAX_SOURCE = 20_000
_MAX_MENTIONS = 40
_COMMENT = re.compile(r"//.*|^\s*#.*", re.M)
_TARGET = r"\w{1,30}(?:\[[^][\n]{0,20}\]|\.\w{1,20}){0,3}"
_READING = re.compile(
    rf"\bcin\s*>>(?P<stream>[^;(){{}}]{{1,200}})"
    rf"|\bscanf\s*\(\s*\"[^\"]{{0,80}}\"\s*,(?P<scanned>[^;()]{{1,200}})"
    rf"|(?<![\w.])(?P<assigned>{_TARGET}(?:\s*,\s*{_TARGET}){{0,9}})\s*=[^=;\n]{{0,60}}?"
    rf"(?:input\(|stdin|[rR]ead[lL]ine|\.next\w*\()"
    r"|\brange\((?:[01], ?)?(?P<ranged>[A-Za-z]\w*)|\bfor\s*\([^;\n]{0,40};\s*\w+\s*<=?\s*(?P<bounded>[A-Za-z]\w*)"
    r"|\bwhile\s*\(\s*(?P<counted_down>\w+)\s*--|\b(?:rep|REP|FOR|forn)\(\w+,\s*(?:[01],\s*)?(?P<repeated>[A-Za-z]\w*)"
)
_READS_SOON = re.compile(r"[^\n]*\n?[^\n]*\n?[^\n]*?(?:cin\s*>>|scanf|input\(|stdin|[rR]ead[lL]ine|\.next)")
_UNTIL_END = re.compile(r"while\s*\(\s*(?:(?:std::)?cin\s*>>|~?scanf|\w+\.hasNext)|for \w+ in (?:sys\.)?stdin|EOFError")
_STRINGS = re.compile(
    r"\b[sS]tring\s+(\w+(?:\s*,\s*\w+)*)\s*[;=]|\bchar\s+(\w+)\[|(\w+)\s*=\s*(?:raw_)?input\(\)(?!\.sp)"
)


class Reader(NamedTuple):
    mentions: list[Mention]
    texts: set[str]
    """The variables that it reads as strings."""
    reads_until_end: bool


def reader_of(source: str) -> Reader:
    source = _COMMENT.sub("", source[:_MAX_SOURCE])
    mentions: list[Mention] = []
    for number, reading in enumerate(_READING.finditer(source)):
        names = reading[reading.lastgroup or 0]
        if reading.lastgroup in ("stream", "scanned", "assigned"):
            targets = filter(None, (re.search(r"\w+", target) for target in re.split(">>|,", names)))
            mentions += [Mention(target[0], number) for target in targets]
        elif _READS_SOON.match(source[reading.end() : reading.end() + 200]):
            mentions.append(Mention("", number, names))
    texts = {name for match in _STRINGS.findall(source) for name in re.findall(r"\w+", " ".join(match))}
    converted = set(re.findall(r"(?:int|float|parseInt|parseLong)\(\s*(\w+)\s*\)", source))
    return Reader(mentions[:_MAX_MENTIONS], texts - converted, bool(_UNTIL_END.search(source)))
