"""Decides which sentences of a statement restrict the input, and reads them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from goldgate_infra.limits.model import Comparison, Limit, keeps
from goldgate_infra.limits.notation import Sentence, sentences
from goldgate_infra.limits.phrases import PhraseReader
from goldgate_infra.limits.terms import UnreadableError
from goldgate_infra.limits.vocabulary import Vocabulary, split_list

_PROMISE = re.compile(
    r"(?<!not )\bguaranteed|\bwe guarantee|\b(?:may|can|safely) assume|(?:^|, )assumes?\b|is assumed"
    r"|generated (?:so|such|in)|exactly one (?:valid )?(?:solution|answer)|\bwill always (?:be|have|exist)"
    r"|^(?:note(?: that|:) )?there (?:will (?:be (?:no|at|exactly|only)|never)"
    r"|(?:is|are|exists) (?:always|at least one))\b",
    re.I,
)
_LEAD_IN = re.compile(
    r"^(?:(?:note(?: that|:)|also,|furthermore,) )?"
    r"(?:(?:it(?: is|'s) (?:guaranteed|assumed)|(?:you (?:may|can) )?assumes?"
    r"|(?:the )?(?:inputs?|test ?cases|tests) (?:is|are|will be) generated (?:so|such|in (?:such )?a way))"
    r"(?: that)? )?",
    re.I,
)
# These speak of the solution or of the size of the answer, or they allow an input and forbid none.
_HARMLESS = re.compile(
    r"\bfits? (?:with)?in(?:to)? (?:an? )?(?:signed )?(?:32|64)[- ]bits?(?: signed)?(?: integers?)?$"
    r"|^(?:the )?(?:length of the )?(?:answer|output|result)\b.*\b(?:at most|less than|exceed)\b"
    r"|^(?:(?:the|your) (?:\w+ )?(?:function|solution|algorithm|implementation|code|program) (?:should|must)"
    r"|you (?:must|should|cannot|may not|are not allowed)|do not|don't|avoid|use|implement|write|handle|return)\b"
    r"|\b(?:time|space) complexity"
    r"|^(?!.*\b(?:only|but|not|no|most|least)\b).*\b(?:may|can|might) (?:contain|include|have|be (?:empty|negative))",
    re.I,
)
_VALID = re.compile(r"(?:the )?inputs? (?:is|are|will be) (?:always )?(?:an? )?valid(?: integers?| numbers?)?", re.I)
_BOUNDS = re.compile(
    r"(?:^|(?<=\()|(?<=[a-z:.,;] ))-?\d[\d *e-]* <=? (?:[\w\[\], ]|\([\w\[\]]+\))+ <=? "
    r"(?:len\(\w+\)|[\w*]+(?: [-*] [\d*]+)*)"
)
_ONE_BOUND = re.compile(
    r"(?:^|\(|\b(?:[Gg]iven|where|with|and|integer|number) )((?:len\(\w+\)|\w+) [<>]=? -?\d[\d*]*)(?=[,.;)]|$| and\b)"
)
_BEFORE_FORMULA = re.compile(r"^[\w ]+ (?:is|are|be) (?:with)?in the range:? (?=-?\d[^,]*<)")
_MADE_OF = re.compile(
    r"(\w+),? (?:consisting of|containing only|(?:that|which) consists of) (.+?)(?=, [a-z]{3}| and an? |$)"
)
_FROM_INDEX = re.compile(r"(.+?),? for (?:all |every |each )?i (?:>= 1|> 0|!= 0)")
_EVERY_INDEX = re.compile(
    r"^[Ff]or (?:all|every|each) i,? (?![ij]\b)"
    r"|,? (?:for (?:all|every|each)(?: valid)? i|where i (?:lies|is) in the range \[0, \w+ - \d\])$"
)
_SIZE = r"(?:(?:\d \* )?[a-z]\b(?: [-+] \d)?|\d+\b)(?! [x*]| or\b| and [a-z]\b)"
_MOST_ITEMS = re.compile(
    r"\b(?:has|have|holds?|contains?|of|with) (?:at most|up to|no more than) (\d[\d*]*(?: \* [\d*]+)?) "
    r"(?:\w+ )?(?:element|item|integer|number|character|letter)s"
)
_GIVEN = re.compile(
    r"(?:^|\b(?:are|is|'re) (?:also )?)given\b(.*?)(?:\b(?:return|find|write|determine|check|your?)\b|$)", re.I
)
_RESTRICTIVE = re.compile(
    r"\b(?:exactly|at least one|at most (?:one|once|twice)|such that|valid|following properties|except|rotated)\b"
)


class StatementReader:
    def __init__(self, statement: str, vocabulary: Vocabulary) -> None:
        self._sentences = sentences(statement)
        self._vocabulary = vocabulary
        self._phrases = PhraseReader(vocabulary)

    def read(self) -> tuple[list[Limit], list[str]]:
        """Return the limits, and the sentences that restrict the input but could not be read."""
        sizes = [formula for sentence in self._sentences for formula in self._sizes(sentence.text)]
        listed = [sentence.text for sentence in self._sentences if sentence.is_listed]
        for sentence in self._sentences:
            self._vocabulary.learn_layouts(sentence.text)
        for formula in (*listed, *sizes):
            for chain in split_list(formula):
                self._vocabulary.learn_equation(chain)
        self._vocabulary.learn_synonym(listed)
        limits: list[Limit] = []
        unread = []
        for sentence in self._sentences:
            try:
                limits += self._limits_in(sentence, has_list=bool(listed))
            except UnreadableError:
                unread.append(sentence.text)
                limits += self._borne_out(_BOUNDS.findall(sentence.text))
        limits += self._borne_out(sizes)
        limits = [limit for limit in limits if not _is_trivial(limit)]
        return list({_identity(limit): limit for limit in limits}.values()), unread

    def _limits_in(self, sentence: Sentence, has_list: bool) -> list[Limit]:
        if sentence.is_listed or _PROMISE.search(sentence.text):
            return self._required(_LEAD_IN.sub("", sentence.text))
        # Without a list of constraints, the sentence that introduces the input is where its conditions stand.
        if not has_list and (given := _GIVEN.search(sentence.text)) and _RESTRICTIVE.search(given[1]):
            raise UnreadableError(sentence.text)
        is_a_case = re.search(r"\b(?:if|when|whether|otherwise|that|which)\b", sentence.text, re.I)
        bounds = [*_BOUNDS.findall(sentence.text), *([] if is_a_case else _ONE_BOUND.findall(sentence.text))]
        return [*self._borne_out(bounds), *self._described(sentence.text)]

    def _described(self, text: str) -> Iterator[Limit]:
        """Yield what plain prose says of a parameter, where it reads like a constraint and no known input breaks it."""
        made_of = [f"{name} consists of {what}" for name, what in _MADE_OF.findall(text)]
        for claim in (text, *made_of):
            with suppress(UnreadableError):
                limits = self._phrases.read(claim)
                if all(keeps(call, limit) for call in self._vocabulary.calls for limit in limits):
                    yield from limits

    def _required(self, text: str) -> list[Limit]:
        """Read a sentence in full. Tests may stray from a limit, but one that they all break was misread."""
        all_numbers = len(self._vocabulary.of_type(int, float)) == len(self._vocabulary.names)
        if _HARMLESS.search(text) or (all_numbers and _VALID.fullmatch(text)):
            return []
        limits = self._clauses(_EVERY_INDEX.sub("", text))
        calls = self._vocabulary.calls
        if calls and not all(any(keeps(call, limit) for call in calls) for limit in limits):
            raise UnreadableError(text)
        return limits

    def _clauses(self, text: str) -> list[Limit]:
        if later := _FROM_INDEX.fullmatch(text):
            text = later[1].replace("[i]", "[i + 1]")
        text = _BEFORE_FORMULA.sub("", text)
        with suppress(UnreadableError):
            return [*self._vocabulary.comparisons(text)]
        with suppress(UnreadableError):
            return self._phrases.read(text)
        first, joined, rest = text.partition(" and ")
        if not (first.strip() and joined):
            raise UnreadableError(text)
        if re.match(r"(?:is|are|has|have|contains?|consists?|do(?:es)?) ", rest):
            rest = f"{first.split()[0]} {rest}"
        return self._clauses(first.removesuffix(",")) + self._clauses(rest)

    def _borne_out(self, formulas: list[str]) -> list[Limit]:
        """Prose also has formulas that are no limits. One counts only if most of the known inputs keep it."""
        limits: list[Limit] = []
        calls = self._vocabulary.calls
        for formula in formulas:
            with suppress(UnreadableError):
                chain = self._vocabulary.comparisons(formula)
                if 2 * sum(all(keeps(call, limit) for limit in chain) for call in calls) > len(calls):
                    limits += chain
        return limits

    def _sizes(self, text: str) -> Iterator[str]:
        """Yield a formula for words such as "an array nums of length n" and "an m x n matrix grid"."""
        name = "|".join(map(re.escape, self._vocabulary.of_type(list, tuple, str))) or "(?!)"
        for size in _MOST_ITEMS.findall(text):
            sequences = self._vocabulary.of_type(list, tuple, str)
            named = re.findall(rf"\b(?:{name})\b", text) or (sequences if len(sequences) == 1 else [])
            # A small number is more often about the answer, or about a part of the input.
            yield from (f"len({one}) <= {size}" for one in named if "**" in size or len(size) > 3)
        sized = rf"\b((?:(?:{name}),? (?:and )?)+)(?:each |both )?(?:of|with) (?:the same |equal )?(?:length|size) "
        for names, size in re.findall(rf"{sized}({_SIZE})", text):
            yield from (f"len({one}) == {size}" for one in re.findall(rf"\b(?:{name})\b", names))
        for first, second, *sizes in re.findall(rf"\b({name}) and ({name}) of (?:length|size)s? (\w) and (\w)\b", text):
            yield from (f"len({one}) == {size}" for one, size in zip((first, second), sizes, strict=True))
        before = re.findall(rf"\b(\w) [x*] (\w) (?:[\w-]+ ){{0,3}}?({name})\b(?! \w*(?:{name})\b)", text)
        after = re.findall(rf"\b({name}) of (?:size|dimensions?) (\w) [x*] (\w)\b", text)
        for rows, columns, grid in (*before, *((rows, columns, grid) for grid, rows, columns in after)):
            yield f"len({grid}) == {rows}"
            yield f"len({grid}[i]) == {columns}"


def _is_trivial(limit: Limit) -> bool:
    """An equation that only gave a name its meaning has the same term on both sides."""
    return isinstance(limit, Comparison) and limit.sign == "==" and limit.left.text == limit.right.text


def _identity(limit: Limit) -> tuple[str, str]:
    return str(limit), repr(getattr(limit, "members", ""))
