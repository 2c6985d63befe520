"""Reads what a statement says of its input: the variables in their order, and the limits on them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.formulas import EXPRESSION, VARIABLE, Inequality, constant_of, inequalities_in
from goldgate_infra.layouts.sections import Sentence, sentences_of

_MAX_MENTIONS = 60
_NUMBER_WORDS = {"one": "1", "zero": "0", "ett": "1", "noll": "0"}
_BOUND = rf"(?:{EXPRESSION}|one\b|zero\b|ett\b|noll\b)"
_SUBJECT = r"(?:(?P<subject>\$\w+),? \(?(?:(?:is|are|be|lies?|an?|each|integers?|är|ligger|ett|heltal) ){0,3})?"
_RANGE = re.compile(
    rf"{_SUBJECT}\b(?:between|from|in the (?:range|interval)(?: of| from)?|mellan|från|i intervallet) \[?"
    rf"(?P<low>{_BOUND})(?:,| and| to| through| och| till| \.\.\.) ?(?P<high>{EXPRESSION})(?P<open>\)(?<=\d\)))?"
    rf"(?P<unit> (?:\w+ ){{0,3}}(?:{words.CHARACTERS}))?"
)
_CEILING = re.compile(
    rf"{_SUBJECT}(?:\b(?:{words.AT_LEAST}) (?P<low>{_BOUND}) (?:and|och) )?(?:(?:{words.AT_MOST})|(?P<open>{words.BELOW}))"
    rf" (?P<high>{EXPRESSION})(?P<unit> (?:\w+ ){{0,3}}(?:{words.CHARACTERS}))?",
    re.I,
)
_SUM = re.compile(
    rf"(?:\bsum of|\bsumman av|\b[Tt]otal\w*)(?P<what>(?:(?!sum of)[^;]){{1,110}}?)"
    rf"(?:{words.AT_MOST}|<=|(?P<open>{words.BELOW}|<)) (?P<limit>{EXPRESSION})"
)
_COUNT = re.compile(rf"({EXPRESSION}) (?:[\w-]+,? ){{0,3}}?(?:{words.LINES}|{words.VALUES})\b")
_LENGTH = re.compile(
    rf"(?:(?:length|längd\w*)(?: of| is)? |\| ?)\$(\w+)|\$(\w+)(?: \([^()]*\))? (?:\w+ ){{0,3}}(?:{words.CHARACTERS})"
)
_TEXT = re.compile(r"(?:string|word|sträng(?:en)?) \$(\w+)")
_IS_LENGTH = re.compile(r"\blength|\blong\b|längd|lång", re.I)


class Mention(NamedTuple):
    """A variable where it is introduced, or a count of lines or values."""

    name: str
    sentence: int
    counted_by: frozenset[str] = frozenset()
    """For a count, the variables in it."""
    is_new: bool = True
    has_many_lines: bool | None = None
    """Whether its sentence speaks of several lines or of one, if it speaks of any."""

    @property
    def is_anonymous(self) -> bool:
        """Whether it stands for something that has limits but no name, as in "integers from 1 to 9"."""
        return self.name.startswith("_")


class Limit(NamedTuple):
    inequality: Inequality
    sentence: int


class SumLimit(NamedTuple):
    formula: str
    """This is empty if the sentence names no variable."""
    is_of_lengths: bool
    limit: float
    sentence: int


class Description(NamedTuple):
    sentences: list[Sentence]
    mentions: list[Mention]
    limits: list[Limit]
    sums: list[SumLimit]
    lengths: set[str]
    """The variables that may stand for the length of a word."""
    texts: set[str]
    """The variables that are called strings."""

    @property
    def has_input_section(self) -> bool:
        return any(sentence.section == "input" for sentence in self.sentences)

    @property
    def about_input(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences if sentence.is_about_input)


def describe(statement: str) -> Description:
    found = Description(sentences_of(statement), [], [], [], set(), set())
    texts = [_with_formulas(sentence.text, number, found) for number, sentence in enumerate(found.sentences)]
    for number, text in enumerate(texts):
        found.limits.extend(Limit(inequality, number) for inequality in inequalities_in(text))
        found.lengths.update(first or second for first, second in _LENGTH.findall(text))
        found.texts.update(_TEXT.findall(text))
    for number, text in enumerate(texts):
        if found.sentences[number].section == "input":
            found.mentions.extend(_mentions(text, number, found))
    del found.mentions[_MAX_MENTIONS:]
    return found


def _with_formulas(text: str, number: int, found: Description) -> str:
    """Write the limits that a sentence gives in words as formulas, and take out those on sums."""

    def take_sum(match: re.Match[str]) -> str:
        if (limit := constant_of(match["limit"])) is None:
            return match[0]
        formula = re.search(rf"(?=\$){EXPRESSION}", match["what"])
        is_of_lengths = bool(_IS_LENGTH.search(match["what"]))
        found.sums.append(SumLimit(formula[0] if formula else "", is_of_lengths, limit - bool(match["open"]), number))
        return ";"

    def as_formula(match: re.Match[str]) -> str:
        is_length = match["unit"] or _IS_LENGTH.search(match.string[max(0, match.start() - 40) : match.start()])
        name = match["subject"] if match["subject"] and not match["unit"] else f"$_{number}_{match.start()}"
        if is_length:
            found.lengths.add(name[1:])
        low = f"{_NUMBER_WORDS.get(match['low'], match['low'])} <= " if match["low"] else ""
        is_open = match["open"] and (match["open"] != ")" or "[" in match[0])
        return f"{match['subject'] or ''} ; {low}{name} {'<' if is_open else '<='} {match['high']} ;"

    return _CEILING.sub(as_formula, _RANGE.sub(as_formula, _SUM.sub(take_sum, text)))


def _mentions(text: str, number: int, found: Description) -> Iterator[Mention]:
    earlier = {mention.name for mention in found.mentions}
    has_many_lines = True if words.SEVERAL_LINES.search(text) else False if words.ONE_LINE.search(text) else None
    limited = {side.strip("| ") for limit in found.limits if limit.sentence == number for side in limit.inequality}
    counts = {count.end(1): frozenset(VARIABLE.findall(count[1])) for count in _COUNT.finditer(text)}
    events: list[tuple[int, Mention]] = []
    here: set[str] = set()
    for variable in VARIABLE.finditer(text):
        name = variable[1]
        is_index = name in ("i", "j") and variable[0] not in limited
        is_quoted = text[: variable.start()].count('"') % 2
        if name not in here and not is_index and not is_quoted:
            here.add(name)
            is_reused = has_many_lines is not None and (variable[0] in limited or "_" in name)
            if name not in earlier or is_reused:
                events.append(
                    (variable.start(), Mention(name, number, frozenset(), name not in earlier, has_many_lines))
                )
    events += [(end, Mention("", number, names)) for end, names in counts.items() if names]
    if words.TEST_CASES.search(text) and len(here) == 1:
        events.append((len(text), Mention("", number, frozenset(here))))
    return iter([mention for _, mention in sorted(events, key=lambda event: event[0])])
