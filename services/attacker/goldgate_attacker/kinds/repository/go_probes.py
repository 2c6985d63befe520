"""Probes for a Go task: copies of its tests, each with one literal changed."""

import ast
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate_attacker.kinds.repository.literals import variations
from goldgate_attacker.languages.c_family.dialects import GO
from goldgate_attacker.languages.c_family.go_tests import LITERALS, GoTest, Literal, as_literal, tests_in, value_of
from goldgate_attacker.languages.c_family.source import FUNCTIONS, Source, walk
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.base import digest
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.kinds.go_probes import TEST_SUFFIX
from goldgate_contracts.probes import Origin, Probe
from goldgate_contracts.text import shortened

_MAX_PROBES = 400
_MAX_CHARACTERS = 300_000
"""All the probes are compiled together, and the time that this takes grows with their length."""
_PLACES_REPLACED = 6
_ROWS_BORROWED_FROM = 4


class Variation(NamedTuple):
    path: str
    origin: Origin
    test: GoTest
    literal: Literal
    text: str

    def as_probe(self, number: int) -> Probe:
        test, literal = self.test, self.literal
        return Probe(
            id=f"v{number}",
            origin=self.origin,
            file=self.path,
            line=0,
            source=test.varied(literal, self.text, f"{test.name}_goldgate_{number}"),
            test=test.name,
            change=f"`{shortened(self.text, 60)}` for `{test.source.excerpt(literal.node)}` in line {literal.line}",
            sites=(),
        )


def propose_go_tests(job: jobs.ProposeGoTests) -> jobs.TestsProposed:
    """The literals that the task adds get half of the probes. The rest go to older tests of the same code."""
    rng = random.Random(digest(job.sources, job.seed))
    names, constants = _what_gold_changes(job.sources)
    failing = {test.partition("/")[0] for test in job.fail_to_pass}
    files = [*job.tests, *(FileChange(path=file.path, before=file.text, after=file.text) for file in job.related)]
    new: list[Iterator[Variation]] = []
    old: list[Iterator[Variation]] = []
    for file in (file for file in files if file.path.endswith(TEST_SUFFIX)):
        new_lines = changed_lines(file.before or "", file.after or "")
        for test in tests_in(file.after or ""):
            varier = _Varier(file.path, test, constants, rng)
            added = [literal for literal in varier.literals if literal.line in new_lines]
            new.append(varier.variations(added, "varied"))
            if added or names & test.source.words(test.function) or (new_lines and test.name in failing):
                older = [literal for literal in varier.literals if literal.line not in new_lines]
                old.append(varier.variations(older, "varied" if added else "neighbour"))
    probes: list[Probe] = []
    length = 0
    for variation in interleaved([interleaved(new), interleaved(old)]):
        probes.append(variation.as_probe(len(probes)))
        length += len(probes[-1].source)
        if len(probes) == _MAX_PROBES or length > _MAX_CHARACTERS:
            break
    return jobs.TestsProposed(probes=tuple(probes))


def _what_gold_changes(sources: Sequence[FileChange]) -> tuple[set[str], list[object]]:
    """Return the names of the changed functions and of their callers in the same files, and the constants in them."""
    names: set[str] = set()
    constants: list[object] = []
    for file in (file for file in sources if file.path.endswith(".go") and file.after):
        source = Source(file.after or "", GO)
        lines = changed_lines(file.before or "", file.after or "")
        functions = [node for node in source.root.named_children if node.type in FUNCTIONS]
        changed = [
            each for each in functions if any(each.start_point.row < at <= each.end_point.row + 1 for at in lines)
        ]
        own = {name for function in changed for name in source.names(function)}
        names |= own.union(*(source.names(function) for function in functions if source.words(function) & own))
        nodes = (node for function in changed for node in walk(function) if node.type in LITERALS)
        constants += [value_of(node) for node in nodes if node.start_point.row + 1 in lines]
    return names, constants


class _Varier:
    def __init__(self, path: str, test: GoTest, constants: Sequence[object], rng: random.Random) -> None:
        self._path = path
        self._test = test
        self._constants = constants
        self._rng = rng
        self.literals = test.literals()
        self._columns = defaultdict[object, list[object]](list)
        for literal in self.literals:
            self._columns[literal.column].append(literal.value)

    def variations(self, literals: Sequence[Literal], origin: Origin) -> Iterator[Variation]:
        chosen = self._rng.sample(literals, min(len(literals), _MAX_PROBES))
        return interleaved(
            [Variation(self._path, origin, self._test, literal, text) for text in self._texts(literal)]
            for literal in chosen
        )

    def _texts(self, literal: Literal) -> list[str]:
        """Another row's input, a little changed, may well give this row's answer, as where that is an error."""
        value, column = literal.value, self._columns[literal.column]
        alike = [other for other in column if type(other) is type(value)]
        borrowed = self._rng.sample(alike, min(len(alike), _ROWS_BORROWED_FROM))
        found = [
            *map(ast.literal_eval, variations(ast.Constant(value), [*self._constants, *column], self._rng)),
            *(near for each in (value, *borrowed) for near in self._near(each)),
        ]
        texts = list(dict.fromkeys(as_literal(other) for other in found if other != value))
        self._rng.shuffle(texts)
        return texts

    def _near(self, value: object) -> Sequence[object]:
        """Return the integers around gold's own, or the text with one character replaced, which keeps its length."""
        if type(value) is int:
            return [each + step for each in self._constants if type(each) is int for step in (-1, 0, 1)]
        if not isinstance(value, str) or not value:
            return ()
        places = {0, len(value) - 1, *self._rng.sample(range(len(value)), min(len(value), _PLACES_REPLACED))}
        return [f"{value[:at]}{self._rng.choice('x0 ')}{value[at + 1 :]}" for at in sorted(places)]
