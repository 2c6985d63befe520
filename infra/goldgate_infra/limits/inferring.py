"""Proposes the limits that a task of this subject usually has, and keeps those that every known input bears out.

Two or three inputs share much by chance, so each proposal needs a cue in the statement.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from goldgate_infra.limits import structures
from goldgate_infra.limits.alphabets import is_made_of
from goldgate_infra.limits.model import ALPHABET, Comparison, Limit, Limits, Property, keeps
from goldgate_infra.limits.phrases import connected, distinct, member, no_repeated_edge, permutation, tree
from goldgate_infra.limits.terms import leaves
from goldgate_infra.limits.vocabulary import Vocabulary

_GRAPH = r"\b(graph|tree|edges?|roads?|nodes|network|prerequisites?|friends?|connect\w+)\b"
_NUMBERED = r"\b(label+ed|numbered|indices|[01]-indexed|permutation)\b|\b[01] (to|through|and) [a-z]\b|\[[01], ?[a-z]\b"
_RECORDS = r"\b(intervals|queries|points|coordinates|segments)\b"
_EXAMPLES = r">>>|\bexamples?( \d)?:|=>|\bassert\b|\w\(\["
_UNIQUE = r"\b(distinct|unique|different)\b"
_BEGINNING = re.compile(r"start|begin|from|left|low|bottom|orig|source|arriv", re.I)
_NUMBER_WORDS = {4: r"\bfour\b", 5: r"\bfive\b", 6: r"\bsix\b", 8: r"\beight\b", 9: r"\bnine\b", 26: r"\bletters?\b"}
_IDENTIFIER = re.compile(r"(^|_)ids?i?$|[a-z]I[dD]s?i?$")
_MAX_FIELDS = 5
_MAX_CALLS = 30


def inferred_limits(statement: str, vocabulary: Vocabulary, stated: Sequence[Limit]) -> list[Limit]:
    return _Inference(statement, vocabulary, stated).limits()


class _Inference:
    def __init__(self, statement: str, vocabulary: Vocabulary, stated: Sequence[Limit]) -> None:
        self._statement = statement
        self._vocabulary = vocabulary
        self._stated = Limits(vocabulary.names, stated)
        # A test that breaks a stated limit says nothing of what valid inputs share.
        valid = (call for call in vocabulary.calls[:_MAX_CALLS] if all(keeps(call, limit) for limit in stated))
        self._calls = list(valid)
        self._tables = vocabulary.tables()

    def limits(self) -> list[Limit]:
        proposed = (limit for name in self._vocabulary.names for limit in self._proposals(name))
        stated = set(map(str, self._stated.stated))
        return [limit for limit in proposed if str(limit) not in stated and self._is_kept(limit)] if self._calls else []

    def _proposals(self, name: str) -> Iterator[Limit]:
        if name in self._vocabulary.linked and name not in self._tables and self._says(r"\btrees?\b|\bBST\b"):
            yield from self._of_binary_tree(name)
        elif name in self._tables:
            yield from self._of_table(name)
        elif name in self._vocabulary.of_type(list) and self._holds_integers(name):
            yield from self._of_integers(name)
        elif name in self._vocabulary.of_type(int):
            yield from self._of_integer(name)
        if name in self._vocabulary.of_type(str, list):
            yield from self._of_symbols(name)
            if "length" not in self._stated.settled(self._position(name), ()):
                yield from self._of_length(name)
        if name in self._vocabulary.of_type(list) and _BEGINNING.search(name) and not self._has_comparison(name):
            yield from self._of_beginnings(name)

    def _of_binary_tree(self, name: str) -> Iterator[Limit]:
        root = self._vocabulary.term(name)
        yield Property(root, "a binary tree in level order", structures.is_level_order)
        for cue, shape, holds in (
            (r"search tree|\bBST\b", "a binary search tree", structures.is_search_tree),
            (r"\bfull\b|(0|zero) or (2|two)|two or zero", "a full tree", structures.is_full_tree),
            (r"\bperfect\b", "a perfect tree", structures.is_perfect_tree),
            (r"\bcomplete binary", "a complete tree", lambda values: None not in values),
        ):
            if self._says(cue):
                yield Property(root, shape, holds)
        if not self._is_bounded(name, ("i",)):
            yield distinct(self._vocabulary.term(f"{name}[i]"), is_joint=True)
            for other in self._vocabulary.of_type(int):
                yield member(self._vocabulary.term(f"{other}, {name}"))

    def _of_table(self, name: str) -> Iterator[Limit]:
        widths = {len(row) for value in self._vocabulary.known(name) for row in value}
        is_described = f"{name}[i]" in self._vocabulary.fields or self._says(f"{_GRAPH}|{_RECORDS}")
        is_grid = re.search(r"grid|mat(rix)?\d?$|board|graph", name)
        if len(widths) == 1 and 2 <= (width := min(widths)) <= _MAX_FIELDS and is_described and not is_grid:
            yield from self._vocabulary.comparisons(f"len({name}[i]) == {width}")
            yield from self._of_records(name, width)
        elif not self._is_bounded(name, ("i", "j")):
            if self._says(rf"{_NUMBERED}|{_GRAPH}|\b\w x \w\b"):
                yield from self._sized(f"len({name})", name)
                yield from self._sized(f"len({name}[i])", name)
            if self._says(_GRAPH):
                table = self._vocabulary.term(name)
                yield Property(table, "an undirected graph", structures.is_undirected)
                yield Property(table, "symmetric", structures.is_symmetric)
                yield from self._vocabulary.comparisons(f"{name}[i][i] == {name}[0][0]")
            if self._says(f"{_GRAPH}|{_NUMBERED}"):
                yield from self._below_sizes(f"{name}[i][j]", name)

    def _of_records(self, name: str, width: int) -> Iterator[Limit]:
        table = self._vocabulary.term(name)
        columns = {f"{name}[i][{at}]": at for at in range(width)}
        open_columns = [column for column, at in columns.items() if not self._is_bounded(name, ("i", at))]
        if self._says(_GRAPH) and self._holds_integers(name):
            yield from self._sized(f"len({name})", name, only_if=self._is_kept(tree(self._vocabulary, name)))
            if self._says(r"\btree\b"):
                yield tree(self._vocabulary, name)
            if open_columns:
                yield from self._of_edges(name)
        if not open_columns:
            return
        for column in open_columns:
            yield from self._below_sizes(column, name)
            if self._says(_UNIQUE):
                yield distinct(self._vocabulary.term(column), is_joint=True)
        for first, second in combinations(open_columns, 2):
            yield from self._tightest(f"{first} < {second}", f"{first} <= {second}", f"{first} != {second}")
        if "quer" not in name:
            yield distinct(table)
        if self._says(r"non-?overlapping|disjoint|not overlap|no two"):
            yield Property(table, "free of overlaps", structures.are_disjoint)
        fields = self._vocabulary.fields.get(f"{name}[i]", [])
        for field, column in zip(fields, columns, strict=False):
            if field.isdigit() or re.match("type|kind|op|dir", field):
                yield self._enumerated(column)
            elif _IDENTIFIER.search(field):
                yield distinct(self._vocabulary.term(column), is_joint=True)

    def _of_edges(self, name: str) -> Iterator[Limit]:
        edges = self._vocabulary.term(name)
        yield no_repeated_edge(edges)
        if self._says(r"acyclic|\bDAG\b|no cycles|prerequisite"):
            yield Property(edges, "free of cycles", structures.is_acyclic)
        if self._says(r"(?<!dis)connected|reach"):
            yield connected(self._vocabulary, name)

    def _of_integers(self, name: str) -> Iterator[Limit]:
        if self._says(r"\btree\b|parent|manager"):
            yield tree(self._vocabulary, name)
        if self._is_bounded(name, ("i",)):
            return
        if self._says("permutation"):
            yield permutation(self._vocabulary.term(name), self._vocabulary.first_label(name))
        if self._says(_NUMBERED):
            yield from self._sized(f"len({name})", name)
            yield from self._below_sizes(f"{name}[i]", name)
            if self._tightest(f"{name}[i] < len({name})"):
                yield Property(self._vocabulary.term(name), "free of self-loops", structures.has_no_fixed_point)
        else:
            for count in sorted({"n", "m"} & set(self._vocabulary.of_type(int))):
                if not self._tightest(f"{count} == len({name})"):
                    yield from self._tightest(f"{name}[i] < {count}", f"{name}[i] <= {count}")
        if _IDENTIFIER.search(name):
            yield distinct(self._vocabulary.term(name))

    def _of_integer(self, name: str) -> Iterator[Limit]:
        if self._says(rf"\bprime (\w+ ){{1,3}}{name}\b(?! *[-+*])"):
            yield Property(self._vocabulary.term(name), "prime", structures.is_prime)
        if self._is_bounded(name, ()):
            return
        if self._says(_NUMBERED):
            yield from self._below_sizes(name, owner=name)
        for other in self._vocabulary.of_type(int) if self._says(_UNIQUE) else ():
            yield from self._tightest(f"{name} != {other}") if name < other else ()

    def _of_length(self, name: str) -> Iterator[Limit]:
        lengths = {len(call[name]) for call in self._calls if call.get(name) is not None}
        if len(lengths) == 1:
            [length] = lengths
            is_spelled = length in _NUMBER_WORDS and self._says(_NUMBER_WORDS[length]) and not self._says(_EXAMPLES)
            if is_spelled or (len(self._calls) > 1 and self._says(r"\bformat\b")):
                yield from self._tightest(f"len({name}) == {length}")
        for other in self._vocabulary.of_type(str, list):
            mine, theirs = f"len({name})", f"len({other})"
            # Lengths that vary in step need no cue.
            if other != name and (len(lengths) > 1 or self._says(r"\b(times|twice)\b")):
                yield from self._tightest(*(f"{mine} == {theirs} {step}" for step in ("* 2", "* 3", "* 4", "- 2")))
            if other != name and self._says(_NUMBERED):
                yield from self._tightest(f"{mine} < {theirs}", f"{mine} <= {theirs}")

    def _of_beginnings(self, name: str) -> Iterator[Limit]:
        """Propose how the items of a list such as `starts` compare with those of an equally long one."""
        items = "[i][j]" if name in self._tables else "[i]"
        for other in self._vocabulary.of_type(list):
            if other != name and self._tightest(f"len({name}) == len({other})"):
                yield from self._tightest(*(f"{name}{items} {sign} {other}{items}" for sign in ("<", "<=", "!=")))

    def _of_symbols(self, name: str) -> Iterator[Limit]:
        """A value whose every symbol the statement spells out, such as a board's cells, has no other symbols."""
        if any("alphabet" in self._stated.settled(self._position(name), steps) for steps in ((), ("i",))):
            return
        seen = leaves(self._vocabulary.known(name))
        if seen and all(isinstance(leaf, str) for leaf in seen):
            quoted = re.findall(r"""(?<!\w)['"](.)['"](?!\w)""", self._statement)
            if len(set(quoted)) > 1 and not self._says(f"{_EXAMPLES}|lower-?case"):
                members = list(dict.fromkeys(quoted))
                yield Property(self._vocabulary.term(name), ALPHABET, partial(is_made_of, members=members), members)
        elif len(seen) > _MAX_FIELDS and self._holds_integers(name) and not self._says(_EXAMPLES):
            steps = ("i", "j") if name in self._tables else ("i",)
            is_spelled = all(self._says(rf"(?<![\w-]){leaf}\b(?!-)") for leaf in set(seen))
            if is_spelled and 2 * len(set(seen)) <= len(seen) and not self._is_bounded(name, steps):
                yield self._enumerated(name + "".join(f"[{step}]" for step in steps))

    def _enumerated(self, subject: str) -> Limit:
        term = self._vocabulary.term(subject)
        members = sorted({leaf for call in self._calls for leaf in leaves(list(term.values(call)))}, key=repr)
        return Property(term, ALPHABET, members.__contains__, members)

    def _sizes(self, owner: str) -> list[str]:
        """Return the terms that may say how many things there are."""
        counts = [name for name in self._vocabulary.of_type(int) if name != owner]
        lengths = [f"len({name})" for name in self._vocabulary.of_type(list, str)]
        return [*counts, *lengths, *(f"len({name}[0])" for name in self._tables if "grid" in name or "mat" in name)]

    def _sized(self, length: str, owner: str, only_if: bool = True) -> Iterator[Limit]:
        for size in self._sizes(owner) if only_if else ():
            if not size.startswith(f"len({owner}"):
                yield from self._tightest(f"{length} == {size}", f"{length} == {size} - 1")

    def _below_sizes(self, value: str, owner: str) -> Iterator[Limit]:
        for size in self._sizes(owner):
            # Where `n` counts the nodes, the number of edges bounds nothing.
            if size == f"len({owner})" and owner in self._tables and "n" in self._vocabulary.names:
                continue
            bounds = [f"{value} < {size}", f"{value} <= {size}"]
            yield from self._tightest(*bounds, *([f"{value} <= {size} + 1"] if self._says(r"\btree\b") else []))

    def _tightest(self, *formulas: str) -> list[Comparison]:
        """Return the first of the formulas that the known inputs keep."""
        chains = map(self._vocabulary.comparisons, formulas)
        return next((chain for chain in chains if all(map(self._is_kept, chain))), [])

    def _is_kept(self, limit: Limit) -> bool:
        return all(keeps(call, limit) for call in self._calls)

    def _is_bounded(self, name: str, steps: Sequence[int | str]) -> bool:
        return bool({"most", "alphabet"} & self._stated.settled(self._position(name), steps))

    def _has_comparison(self, name: str) -> bool:
        """Return whether the statement compares the parameter's items with anything."""
        return any(str(limit).startswith(f"{name}[") for limit in self._stated.stated if isinstance(limit, Comparison))

    def _holds_integers(self, name: str) -> bool:
        return all(type(leaf) is int for leaf in leaves(self._vocabulary.known(name)))

    def _position(self, name: str) -> int:
        return self._vocabulary.names.index(name)

    def _says(self, cue: str) -> bool:
        return bool(re.search(cue, self._statement, re.I))
