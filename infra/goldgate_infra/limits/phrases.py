"""Reads a limit that is written in words, such as "all the values of nums are distinct"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from goldgate_infra.limits import structures
from goldgate_infra.limits.alphabets import is_made_of, read_alphabet
from goldgate_infra.limits.model import ALPHABET, Limit, Property
from goldgate_infra.limits.terms import Term, UnreadableError, leaves
from goldgate_infra.limits.vocabulary import Vocabulary, split_list

_VERB = re.compile(
    r" (?:(?:will|must|(?:is|are) guaranteed to) )?(?:always |all )?"
    r"(?=(?:only )?(?:is|are|be|consists?|contains?|represents?|forms?|has|have|do(?:es)?|not|divides)\b)"
)
_COPULA = re.compile(r"^(?:is|are|be|represents?|forms?) (?:always |all )?")
_ITEMS = r"(?:elements?|values?|integers?|numbers?|items?|strings?|words?|characters?|entries|points|pairs)"
_ALL = r"(?:(?:all|each|every)(?: of)? )?(?:the )?"
_NUMBERS = r"(?:an? )?(?:integers?|numbers?)"

# What a sentence says of its subject, and the formula for it. The subject is {0}, and the pattern's groups follow.
_FORMULAS = {
    rf"(?:{_NUMBERS} )?(?:with)?in (?:the )?(?:inclusive )?range (?:of )?\[(.+), ?(.+)\]": "{1} <= {0} <= {2}",
    rf"(?:{_NUMBERS} )?(?:between|from|in the range(?: of| from)?) (.+) (?:and|to) (.+?)(?:,? \(?inclusive\)?)?": (
        "{1} <= {0} <= {2}"
    ),
    r"(?:at most|(?:do(?:es)? )?not exceed|(?:less|smaller) than or equal(?: to)?|no more than) (.+)": "{0} <= {1}",
    r"(?:at least|greater than or equal(?: to)?) (.+)": "{1} <= {0}",
    r"(?:less|smaller) than (.+)": "{0} < {1}",
    r"(?:greater|larger) than (.+)": "{1} < {0}",
    r"equal to (?:the character )?(.+)": "{0} == {1}",
    r"(?:an )?even(?: integers?| numbers?)?": "{0} % 2 == 0",
    r"(?:an )?odd(?: integers?| numbers?)?": "{0} % 2 == 1",
    r"(?:a multiple of|divisible by) (.+)": "{0} % ({1}) == 0",
    r"divides (.+)": "({1}) % {0} == 0",
    r"(?:a )?positive(?: integers?| numbers?)?": "0 < {0}",
    r"(?:a )?non-?negative(?: integers?| numbers?)?": "0 <= {0}",
    r"non-?empty|not (?:be )?empty": "1 <= len({0})",
    r"(?:contains?|has|have) at least one (?:element|item|character)": "1 <= len({0})",
}
_PARAPHRASES = {
    r"^only (integers|numbers)$": r"the input is \1",
    r"^only ": "the strings contain only ",
    r"^no negative (?:numbers|values|integers)$": "the elements are non-negative",
    r" (?:->|is in(?= \{)) ": " is one of ",
    r" is in (?=\[)": " is in the range ",
    r"^[Aa]ll (?:the )?(?!\w+\[)\w+ (?=(?:will )?have the same length)": "the elements ",
    r"^[Tt]here is at least one ('.'|\d+) in (?:the )?(\w+)$": r"\2 contains at least one \1",
    r"^[Tt]here is at least one \w+ i (?:where|such that) (\w+)\[i\] == (\d+)$": r"\1 contains at least one \2",
    r"^[Ee]ach \w+ (?:occurs|appears) at most once in (\w+)$": r"\1 is distinct",
    r"^(\w+) (?:exists|occurs|appears|is present) in ": r"\1 is in ",
    r"^[Tt]here (?:are|is) no (?:duplicate|repeated) \w+ in (\w+)$": r"\1 is distinct",
}
_ORDER = r"(?:sorted(?: in)? ?|in )?(?:an? )?(strictly )?"
_ASCENDING = re.compile(rf"(?:lexicographically )?sorted|{_ORDER}(?:ascending|increasing|non-?decreasing)(?: order)?")
_DESCENDING = re.compile(rf"{_ORDER}(?:descending|decreasing|non-?increasing)(?: order)?")
_DISTINCT = re.compile(
    rf"(?:pairwise )?(?:distinct|unique|different)|(?:consists? of|contains?|has|have) (?:distinct|unique) {_ITEMS}"
    r"|(?:contains? no|has no|do(?:es)? not (?:contain|have)(?: any)?) duplicates?(?: \w+)?"
)
_PROPERTIES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    r"(?:a )?primes?(?: numbers?)?": ("prime", structures.is_prime),
    r"not (?:a )?prime(?: number)?": ("not prime", lambda number: not structures.is_prime(number)),
    r"(?:has no|do(?:es)? not (?:contain|have)(?: any)?) leading zero(?:e?s)?(?: except .*zero itself)?": (
        "free of leading zeros",
        lambda number: not re.match(r"0.", str(number)),
    ),
    r"(?:has no|do(?:es)? not (?:contain|have)(?: any)?) leading or trailing spaces": (
        "free of spaces at its ends",
        lambda text: text == text.strip(),
    ),
    r"non-?overlapping|(?:pairwise )?disjoint": ("free of overlaps", structures.are_disjoint),
    r"(?:a )?(?:valid )?(?:binary search tree|bst)": ("a binary search tree", structures.is_search_tree),
    r"(?:has|have) the same length": ("made of equally long items", lambda items: len({*map(len, items)}) <= 1),
}


class PhraseReader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def read(self, sentence: str) -> list[Limit]:
        """Return all that the sentence says, or raise `UnreadableError`."""
        if limits := self._of_graph(sentence.lower()):
            return limits
        for pattern, plainer in _PARAPHRASES.items():
            sentence = re.sub(pattern, plainer, sentence)
        verb = _VERB.search(sentence)
        if not verb:
            raise UnreadableError(sentence)
        predicate = _COPULA.sub("", sentence[verb.end() :])
        subjects = self._subjects(sentence[: verb.start()])
        return [limit for subject in subjects for limit in self._said_of(subject, predicate)]

    def _of_graph(self, sentence: str) -> list[Limit]:
        """Read what is said of a graph's edges without naming the parameter that holds them."""
        tables = self._vocabulary.tables()
        edges = [name for name in tables if name.lower() in sentence or "edge" in name.lower()] or tables
        if re.fullmatch(
            r"there (?:are|is|will be) no (?:repeated|duplicate|multiple|parallel) \w+(?: (?:in|among) the \w+)?"
            r"|there is at most one \w+ between any (?:two|pair of) \w+"
            r"|all (?:the )?pairs [(\[]\w+, ?\w+[)\]] are (?:distinct|unique)",
            sentence,
        ):
            return [no_repeated_edge(self._vocabulary.term(name)) for name in edges]
        if re.fullmatch(r"(?:there are|the graph (?:has|contains)) no self[- ](?:loops|edges)", sentence):
            return [limit for name in edges for limit in self._vocabulary.comparisons(f"{name}[i][0] != {name}[i][1]")]
        if re.fullmatch(r"the (?:given |input )?graph (?:represented by \w+ )?is connected", sentence):
            return [connected(self._vocabulary, name) for name in edges]
        if re.fullmatch(r"the (?:given |input )?graph (?:represented by \w+ )?is a (?:valid )?tree", sentence):
            return [tree(self._vocabulary, name) for name in edges]
        return []

    def _subjects(self, text: str) -> list[Term]:
        with suppress(UnreadableError):
            return [term for part in split_list(text) for term in self._vocabulary.terms(part)]
        return [term for part in self._described(text) for term in self._vocabulary.terms(part)]

    def _described(self, text: str) -> list[str]:
        """Turn words such as "the length of nums" into the text of terms."""
        text = text[:1].lower() + text[1:] if text not in self._vocabulary.names else text
        if re.fullmatch(rf"{_ALL}number of (?:the )?nodes in (?:the|each|both) (?:\w+ )?(?:tree|list)s?", text):
            return self._some([f"nodes({name})" for name in self._vocabulary.linked], text)
        for pattern, form in (
            (rf"{_ALL}(?:lengths?|sizes?) of (.+)", "len({})"),
            (rf"{_ALL}(?:total )?sum of (.+)", "sum({})"),
            (rf"{_ALL}{_ITEMS} (?:of|in) (.+)", "{}[i]"),
        ):
            if phrase := re.fullmatch(pattern, text):
                return [form.format(inner) for part in split_list(phrase[1]) for inner in self._described(part)]
        bare = re.sub(rf"^{_ALL}(?:given |input )?(?:(?:string|array|list|integer) (?=\w))?", "", text)
        if bare in self._vocabulary.names:
            return [bare]
        for noun, types in (("strings?", (str,)), ("lists?|arrays?|tree", (list, tuple)), ("number", (int, float))):
            if re.fullmatch(noun, bare):
                return self._some(self._vocabulary.of_type(*types), text)
        lists = self._vocabulary.of_type(list)
        if re.fullmatch(_ITEMS, bare) and len(lists) == 1:
            return [f"{lists[0]}[i]"]
        if re.fullmatch("segments|intervals|ranges|edges", bare) and len(tables := self._vocabulary.tables()) == 1:
            return tables
        return list(self._vocabulary.names) if bare in ("input", "inputs") else [bare]

    def _said_of(self, subject: Term, predicate: str) -> list[Limit]:
        for pattern, formula in _FORMULAS.items():
            if said := re.fullmatch(pattern, predicate):
                with suppress(UnreadableError):
                    return [*self._vocabulary.comparisons(formula.format(f"({subject.text})", *said.groups()))]
        if limits := list(self._properties(subject, predicate)):
            return limits
        # A value of another type than the known ones is doubted in any case.
        if re.fullmatch(r"(?:an? )?(?:integer|number|string|list|array)s?", predicate):
            return []
        allowed = re.sub(r"^(?:only )?(?:consists?|contains?|composed|made up)\b", "", predicate)
        # "Contains digits" does not say that it contains nothing else.
        if predicate.startswith("contain") and "only" not in predicate:
            raise UnreadableError(predicate)
        members = read_alphabet(allowed)
        return [Property(subject, ALPHABET, partial(is_made_of, members=set(members)), members)]

    def _properties(self, subject: Term, predicate: str) -> Iterator[Limit]:
        for pattern, (name, holds) in _PROPERTIES.items():
            if re.fullmatch(pattern, predicate, re.I):
                yield Property(subject, name, holds, is_joint="same" in pattern and bool(subject.indices))
        if order := _ASCENDING.fullmatch(predicate):
            yield Property(subject, "sorted", structures.is_ascending)
        elif order := _DESCENDING.fullmatch(predicate):
            yield Property(subject, "sorted in descending order", structures.is_descending)
        if order and order[1]:
            yield distinct(subject)
        if _DISTINCT.fullmatch(predicate):
            yield distinct(subject, is_joint=bool(subject.indices) and " " not in predicate.removeprefix("pairwise "))
        if re.fullmatch(r"(?:a )?(?:valid )?trees?", predicate) and subject.text in self._vocabulary.names:
            yield tree(self._vocabulary, subject.text)
        if needed := re.fullmatch(r"(?:contains?|has) at least one (?:'(.)'|(\d+))", predicate):
            item = needed[1] or int(needed[2])
            yield Property(subject, f"a holder of {item!r}", lambda items: any(item in _as_items(x) for x in items))
        if (held := re.fullmatch(r"in (\w+)", predicate)) and held[1] in self._vocabulary.names:
            yield member(self._vocabulary.term(f"{subject.text}, {held[1]}"))
        if of := re.fullmatch(r"a permutation of (.+)", predicate):
            yield from self._permutation(subject, of[1])

    def _permutation(self, subject: Term, of: str) -> Iterator[Limit]:
        if of in self._vocabulary.names:
            yield from self._vocabulary.comparisons(f"len({subject.text}) == len({of})")
            yield Property(self._vocabulary.term(f"{subject.text}, {of}"), "a pair of permutations", _same_items)
        elif span := re.fullmatch(r"[a-z ]*\[?([01])(?:,.*,| to|,|\.\.) ?([\w ()+-]+)\]?", of):
            yield permutation(subject, int(span[1]))
            yield from self._vocabulary.comparisons(f"len({subject.text}) == {span[2]} + 1 - {span[1]}")

    @staticmethod
    def _some(subjects: list[str], text: str) -> list[str]:
        if not subjects:
            raise UnreadableError(text)
        return subjects


def distinct(subject: Term, is_joint: bool = False) -> Property:
    return Property(subject, "free of repeats", structures.is_distinct, is_joint=is_joint)


def connected(vocabulary: Vocabulary, name: str) -> Property:
    """The nodes are counted by `n` if there is such a parameter, since a node without edges shows nowhere else."""
    first = vocabulary.first_label(name)
    if "n" not in vocabulary.of_type(int):
        return Property(vocabulary.term(name), "connected", partial(structures.is_connected, first=first))

    def joins_all(graph: tuple[int, Any]) -> bool:
        last = first + graph[0] - 1
        return structures.is_connected([*graph[1], (last, last)], first)

    return Property(vocabulary.term(f"n, {name}"), "connected", joins_all)


def member(pair: Term) -> Property:
    return Property(pair, "a value and a list that holds it", lambda values: values[0] in values[1])


def no_repeated_edge(edges: Term) -> Property:
    return Property(edges, "free of repeated edges", structures.has_no_repeated_edge)


def permutation(subject: Term, first: int) -> Property:
    return Property(subject, "a permutation", partial(structures.is_permutation, first=first), [first])


def tree(vocabulary: Vocabulary, name: str) -> Property:
    if name not in vocabulary.tables():
        return Property(vocabulary.term(name), "a tree's list of parents", structures.is_parent_list)
    first = vocabulary.first_label(name)
    return Property(vocabulary.term(name), "a tree's list of edges", partial(structures.is_tree, first=first), [first])


def _as_items(value: object) -> list[Any]:
    return list(value) if isinstance(value, str) else leaves(value)


def _same_items(pair: tuple[Any, Any]) -> bool:
    return sorted(pair[0]) == sorted(pair[1])
