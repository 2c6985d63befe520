"""Probes for a repository task: its own tests, those tests with a literal changed, and nearby tests that it skips."""

import ast
import copy
import random
import re
from collections.abc import Iterator, Sequence
from itertools import count, islice

from goldgate_attacker.kinds.repository.assertions import inputs_of, is_assertion
from goldgate_attacker.kinds.repository.literals import variations
from goldgate_attacker.kinds.repository.recording import ExistingTest, as_probe, copy_of, one_line
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.probes import Probe
from goldgate_contracts.syntax import (
    changed_definitions,
    changed_functions,
    definitions,
    is_plain_test,
    lines_of_node,
    parse_module,
)

_MAX_OWN = 12
_MAX_VARIED = 250
_MAX_RELATED = 250


def propose_tests(job: jobs.ProposeTests, rng: random.Random) -> list[Probe]:
    numbers = count()
    own = sorted(_own_tests(job.tests, job.fail_to_pass), key=lambda test: not _is_new(test))[:_MAX_OWN]
    changed = [name for file in job.sources for name in changed_functions(file.path, file.before, file.after)]
    watched = tuple(name for name in changed if not name.endswith(":"))
    constants = [constant for file in job.sources for constant in _changed_strings(file)]
    varied = interleaved(_varied(_new_part(test), constants, rng) for test in own)
    return [
        *(as_probe(test, "own", next(numbers), watched) for test in own),
        *(as_probe(test, "varied", next(numbers)) for test in islice(varied, _MAX_VARIED)),
        *(as_probe(test, "related", next(numbers)) for test in _related(job)[:_MAX_RELATED]),
    ]


def _tests_in(path: str, text: str | None, new_lines: set[int]) -> Iterator[ExistingTest]:
    tree = parse_module(text or "") if path.endswith(".py") else None
    tests = [(owner, function) for owner, function in definitions(tree) if is_plain_test(function)] if tree else []
    last_lines = {(owner, function.col_offset): function.end_lineno or 0 for owner, function in tests}
    for owner, function in tests:
        yield ExistingTest(path, owner, function, new_lines, last_lines[owner, function.col_offset])


def _is_new(test: ExistingTest) -> bool:
    return not test.new_lines.isdisjoint(lines_of_node(test.function))


def _own_tests(files: Sequence[FileChange], fail_to_pass: Sequence[str]) -> Iterator[ExistingTest]:
    named = {word for test in fail_to_pass for word in re.findall(r"\w+", test)}
    for file in files:
        for test in _tests_in(file.path, file.after, changed_lines(file.before or "", file.after or "")):
            if _is_new(test) or test.function.name in named:
                yield test


def _related(job: jobs.ProposeTests) -> list[ExistingTest]:
    """Return the tests in nearby files. Those that name the most of what gold changes come first."""
    changed_names = set()
    for file in job.sources:
        for owner, function in changed_definitions(file.before, file.after):
            if owner:
                changed_names.add(owner.lower())
            if function:
                changed_names.add(function.name.lower())

    def mentions(test: ExistingTest) -> int:
        words = {word for node in ast.walk(test.function) for word in vars(node).values() if isinstance(word, str)}
        return len(changed_names & {word.lower() for word in words})

    tests = interleaved(_tests_in(file.path, file.text, set()) for file in job.related)
    return sorted(tests, key=lambda test: -mentions(test))


def _changed_strings(file: FileChange) -> list[str]:
    """Return the short strings on the lines that gold changes."""
    tree = parse_module(file.after or "")
    if not tree:
        return []
    changed = changed_lines(file.before or "", file.after or "")
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node.lineno in changed)
    return [value for value in values if isinstance(value, str) and len(value) < 40]


def _new_part(test: ExistingTest) -> ExistingTest:
    """Drop the old assertions from a test that gained new ones."""
    if not _is_new(test):
        return test
    kept = [
        statement
        for statement in test.function.body
        if not is_assertion(statement) or not test.new_lines.isdisjoint(lines_of_node(statement))
    ]
    if not any(is_assertion(node) for statement in kept for node in ast.walk(statement)):
        return test
    function = copy.copy(test.function)
    function.body = kept
    return test._replace(function=function)


def _varied(test: ExistingTest, constants: Sequence[object], rng: random.Random) -> Iterator[ExistingTest]:
    """Change one literal at a time, at every place where the test has it, so that the expectations often stay true."""
    inputs = {ast.dump(node): node for node in inputs_of(test.function)}.values()
    neighbours = [*constants, *(node.value for node in inputs if isinstance(node, ast.Constant))]
    changes_by_input = [[(old, new) for new in variations(old, neighbours, rng)] for old in inputs]
    for changes in changes_by_input:
        rng.shuffle(changes)
    rng.shuffle(changes_by_input)
    # The inputs on the lines that the task adds go first.
    changes_by_input.sort(key=lambda changes: not any(old.lineno in test.new_lines for old, _ in changes))
    for old, new in interleaved(changes_by_input):
        function = copy_of(test.function)
        _ReplaceEverywhere(old, new).visit(function)
        yield test._replace(function=function, change=f"{one_line(old)} changed to {one_line(new)}")


class _ReplaceEverywhere(ast.NodeTransformer):
    def __init__(self, old: ast.expr, new: ast.expr) -> None:
        self._old_type = type(old)
        self._old_dump = ast.dump(old)
        self._new = new

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, self._old_type) and ast.dump(node) == self._old_dump:
            return self._new
        return node if isinstance(node, ast.JoinedStr) else self.generic_visit(node)
