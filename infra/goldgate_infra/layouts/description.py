"""Reads what a statement says of its input: the variables in their order, and the limits on them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.formulas import (
    EXPRESSION,
    VARIABLE,
    Inequality,
    constant_of,
    inequalities_in,
    without_formulas,
)
from goldgate_infra.layouts.sections import Sentence, sentences_of

_MAX_MENTIONS = 60
_NUMBER_WORDS = {"one": "1", "zero": "0", "ett": "1", "noll": "0"}
_BOUND = rf"(?:{EXPRESSION}|one\b|zero\b|ett\b|noll\b)"
_SUBJECT = r"(?:(?P<subject>\$\w+),? \(?(?:(?:is|are|will be|lies?|är|ligger) )?(?:an integer |ett heltal )?)?"
_RANGE = re.compile(
    rf"{_SUBJECT}\b(?:between|from|in the (?:range|interval)(?: of| from)?|mellan|från|i intervallet) \[?"
    rf"(?P<low>{_BOUND})(?:,| and| to| through| och| till| \.\.\.) ?(?P<high>{EXPRESSION})(?P<open>\)(?<=\d\)))?"
    rf"(?P<unit> (?:\w+ ){{0,3}}(?:{words.CHARACTERS}))?"
)
_CEILING = re.compile(
    rf"{_SUBJECT}(?:\b(?:{words.AT_LEAST}) (?P<low>{_BOUND}) (?:and|och) )?"
    rf"(?:(?:{words.AT_MOST})|(?P<open>{words.BELOW}))"
    rf" (?P<high>{EXPRESSION})(?P<unit> (?:\w+ ){{0,3}}(?:{words.CHARACTERS}))?",
    re.I,
)
_SUM = re.compile(
    rf"(?:\bsum of|\bsumman av|\b[Tt]otal\w*)(?P<what>(?:(?!sum of)[^;]|(?<=nor the )s|(?<=and the )s){{1,110}}?)"
    rf"(?:{words.AT_MOST}|exceeds|<=|(?P<open>{words.BELOW}|<)) (?P<limit>{EXPRESSION})"
)
_NAMED_SUM = re.compile(r"(\$\w+) (?:denotes?|be|is|vara|är|betecknar?) (?:the sum of|summan av)(?: \w+){0,3} (\$\w+)")
_COUNT = re.compile(rf"({EXPRESSION}) (?:[\w-]+,? ){{0,3}}?(?:(?P<lines>{words.LINES})|{words.VALUES})\b")
_COUNTER = re.compile(r"\$(?![ij]\b)")
_LENGTH = re.compile(
    rf"(?:(?:length|längd\w*)(?: of| is)? |\| ?)\$(\w+)|\$(\w+)(?: \([^()]*\))? (?:\w+ ){{0,3}}(?:{words.CHARACTERS})"
)
_ALPHABET = re.compile(r"\$a\W*(?:-|to|till)\W*\$z", re.I)
_TEXT = re.compile(r"(?:string|word|sträng(?:en)?) \$(\w+)")
_IS_LENGTH = re.compile(r"\blength|\blong\b|längd|lång", re.I)


class Mention(NamedTuple):
    """A variable where it is introduced, or a count of lines or values."""

    name: str
    sentence: int
    count_formula: str = ""
    """For a count, its formula. A solution's loop gives only a variable, as it may start from 0 or from 1."""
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
    remainders: list[str]
    """The words of each sentence that are left when its limits are taken out."""

    @property
    def has_cases(self) -> bool:
        return bool(words.TEST_CASES.search(self.about_input))

    @property
    def has_input_section(self) -> bool:
        return any(sentence.section == "input" for sentence in self.sentences)

    @property
    def about_input(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences if sentence.is_about_input)


def describe(statement: str) -> Description:
    found = Description(sentences_of(statement), [], [], [], set(), set(), [])
    texts = [sentence.text for sentence in found.sentences]
    for name, summed in _NAMED_SUM.findall(" ".join(texts)):
        texts = [_NAMED_SUM.sub("", text).replace(f"{name} <", f"; sum of {summed} <") for text in texts]
    texts = [_with_formulas(text, number, found) for number, text in enumerate(texts)]
    for number, text in enumerate(texts):
        found.limits.extend(Limit(inequality, number) for inequality in inequalities_in(text))
        found.lengths.update(first or second for first, second in _LENGTH.findall(text))
        found.remainders.append(without_formulas(text))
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
        formulas = [formula for formula in re.findall(EXPRESSION, match["what"]) if "$" in formula]
        is_of_lengths = bool(_IS_LENGTH.search(match["what"]))
        limit -= bool(match["open"])
        found.sums.extend(SumLimit(formula, is_of_lengths, limit, number) for formula in formulas[:3] or [""])
        return ";"

    def as_formula(match: re.Match[str]) -> str:
        if re.match(r" (?:\w+ )?(?:decimal|digits after)", match.string[match.end("high") :]):
            return ""
        is_length = match["unit"] or _IS_LENGTH.search(match.string[max(0, match.start() - 40) : match.start()])
        name = match["subject"] if match["subject"] and not match["unit"] else f"$_{number}_{match.start()}"
        if is_length:
            found.lengths.add(name[1:])
        low = f"{_NUMBER_WORDS.get(match['low'], match['low'])} <= " if match["low"] else ""
        is_open = match["open"] and (match["open"] != ")" or "[" in match[0])
        return f"{match['subject'] or ''} ; {low}{name} {'<' if is_open else '<='} {match['high']} ;"

    return _CEILING.sub(as_formula, _RANGE.sub(as_formula, _SUM.sub(take_sum, text)))


def _with_constant_limits(found: Description, sentence: int) -> set[str]:
    inequalities = (limit.inequality for limit in found.limits if limit.sentence == sentence)
    return {left for left, _, right in inequalities if "$" not in right}


def _mentions(text: str, number: int, found: Description) -> Iterator[Mention]:
    earlier = {mention.name for mention in found.mentions}
    has_many_lines = True if words.SEVERAL_LINES.search(text) else False if words.ONE_LINE.search(text) else None
    limited = {side.strip("| ") for limit in found.limits if limit.sentence == number for side in limit.inequality}
    counts = [count for count in _COUNT.finditer(text) if _COUNTER.search(count[1])]
    # In "the array a: a_1, ..., a_n" both name one field.
    text = re.sub(
        r"\$(\w+)\b(?=[^$]*\$\1_i)", lambda name: " " * len(name[0]) if name[0] not in limited else name[0], text
    )
    limited_here, limited_later = _with_constant_limits(found, number), _with_constant_limits(found, number + 1)
    events: list[tuple[int, Mention]] = []
    here: set[str] = set()
    for variable in VARIABLE.finditer(text):
        name = variable[1]
        is_index = name in ("i", "j") and variable[0] not in limited
        is_quoted = text[: variable.start()].count('"') % 2 or _ALPHABET.search(
            text[: variable.end() + 10], variable.start() - 10
        )
        is_family = name.endswith("_i") and {f"{name[:-1]}1", f"{name[:-1]}2"} <= earlier | here
        is_family |= (
            "_" not in name and any(other.startswith(f"{name}_") for other in here) and variable[0] not in limited
        )
        is_premature = has_many_lines is None and variable[0] in limited_later and variable[0] not in limited_here
        if name not in here and not (is_index or is_quoted or is_family or is_premature):
            here.add(name)
            is_reused = has_many_lines is not None and (variable[0] in limited or "_" in name)
            if name not in earlier or is_reused:
                events.append((variable.start(), Mention(name, number, "", name not in earlier, has_many_lines)))
    events += [
        (count.end(1), Mention("", number, count[1], has_many_lines=bool(count["lines"]) or has_many_lines))
        for count in counts
    ]
    if words.TEST_CASES.search(text) and len(here) == 1:
        events.append((len(text), Mention("", number, f"${min(here)}")))
    return iter([mention for _, mention in sorted(events, key=lambda event: event[0])])
