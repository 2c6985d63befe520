"""Chooses the probes of a repository task. `goldgate_contracts.probes.Origin` lists the sorts."""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from keyword import iskeyword
from pathlib import PurePosixPath

from goldgate_attacker.kinds.repository.direct_uses import direct_uses
from goldgate_attacker.kinds.repository.examples import bound_names, example_code, example_values, with_imports
from goldgate_attacker.kinds.repository.recording import ExistingTest, as_probe
from goldgate_attacker.kinds.repository.varying import new_part, transplanted, varied, wrapped
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.probes import Origin, Probe
from goldgate_contracts.syntax import (
    Function,
    changed_definitions,
    changed_functions,
    definitions,
    is_plain_test,
    lines_of_node,
    parse_module,
)

_MAX_OWN = 12
_MAX_NEIGHBOURS = 8
_MAX_PROBES: dict[Origin, int] = {
    "varied": 250,
    "wrapped": 20,
    "example": 1,
    "varied_example": 40,
    "neighbour": 80,
    "direct": 30,
    "related": 250,
}


def propose_tests(job: jobs.ProposeTests, rng: random.Random) -> list[Probe]:
    """The probes run in the order of their numbers until time is up, so the sorts that vary a test take turns."""
    in_task = [test for file in job.tests for test in _tests_in(file.path, file.after, _new_lines(file))]
    named = {word for test in job.fail_to_pass for word in re.findall(r"\w+", test)}
    own = [test for test in in_task if _is_new(test) or test.function.name in named]
    own = sorted(own, key=lambda test: not _is_new(test))[:_MAX_OWN]
    older = [test for test in in_task if test not in own]
    changes = [*job.sources, *job.changed_by_others]
    related = _naming_changes_first(
        interleaved(_tests_in(file.path, file.text, set()) for file in job.related), changes
    )

    constants = [*example_values(job.statement), *(each for file in changes for each in _changed_strings(file))]
    new_parts = list(map(new_part, own))
    examples = list(_example(job, [*own, *older]))
    near_others = _naming_changes_first([*older, *related], job.changed_by_others, only=True)[:_MAX_NEIGHBOURS]
    by_origin: dict[Origin, Iterable[ExistingTest]] = {
        "varied": interleaved(varied(test, constants, rng) for test in new_parts),
        "wrapped": interleaved(map(wrapped, new_parts)),
        "example": examples,
        "varied_example": interleaved(varied(example, constants, rng) for example in examples),
        "neighbour": interleaved(
            [
                *(transplanted(test, [old for old in older if old.file == test.file]) for test in new_parts),
                *(varied(test, constants, rng) for test in near_others),
            ]
        ),
        "direct": _direct_uses(changes, [*in_task, *related]),
        "related": related,
    }
    in_turns = interleaved(
        [(origin, test) for test in islice(tests, _MAX_PROBES[origin])] for origin, tests in by_origin.items()
    )
    changed = [name for file in job.sources for name in changed_functions(file.path, file.before, file.after)]
    watched = tuple(name for name in changed if not name.endswith(":"))
    numbers = count()
    return [
        *(as_probe(test, "own", next(numbers), watched) for test in own),
        *(as_probe(test, origin, next(numbers)) for origin, test in in_turns),
    ]


def _example(job: jobs.ProposeTests, hosts: Sequence[ExistingTest]) -> Iterator[ExistingTest]:
    """Yield the statement's code as a test beside the task's first, if the statement has any."""
    if not hosts or not (code := example_code(job.statement)):
        return
    host_file = parse_module(next(file.after or "" for file in job.tests if file.path == hosts[0].file))
    known = {name for statement in host_file.body for name in bound_names(statement)} if host_file else set()
    modules = [module for file in job.sources[:1] for module in _modules_of(file.path)]
    yield hosts[0].sibling("example", with_imports(code, known, modules))


def _modules_of(path: str) -> list[str]:
    """Return the module that a file holds, and then its top package."""
    parts = [part for part in PurePosixPath(path).with_suffix("").parts if part not in ("src", "lib", "__init__")]
    is_module = path.endswith(".py") and all(part.isidentifier() and not iskeyword(part) for part in parts)
    return [".".join(parts), parts[0]] if is_module and parts else []


def _direct_uses(changes: Sequence[FileChange], tests: Sequence[ExistingTest]) -> Iterator[ExistingTest]:
    methods = defaultdict[str, list[Function]](list)
    for file in changes:
        for owner, function in changed_definitions(file.before, file.after):
            if owner and function:
                methods[owner].append(function)
    return interleaved(direct_uses(owner, changed, tests) for owner, changed in methods.items())


def _new_lines(file: FileChange) -> set[int]:
    return changed_lines(file.before or "", file.after or "")


def _tests_in(path: str, text: str | None, new_lines: set[int]) -> Iterator[ExistingTest]:
    tree = parse_module(text or "") if path.endswith(".py") else None
    tests = [(owner, function) for owner, function in definitions(tree) if is_plain_test(function)] if tree else []
    last_lines = {(owner, function.col_offset): function.end_lineno or 0 for owner, function in tests}
    for owner, function in tests:
        yield ExistingTest(path, owner, function, new_lines, last_lines[owner, function.col_offset])


def _is_new(test: ExistingTest) -> bool:
    return not test.new_lines.isdisjoint(lines_of_node(test.function))


def _naming_changes_first(
    tests: Iterable[ExistingTest], changes: Sequence[FileChange], only: bool = False
) -> list[ExistingTest]:
    """Sort the tests by how many of the changed definitions they name. With `only`, drop those that name none."""
    changed_names = set()
    for file in changes:
        for owner, function in changed_definitions(file.before, file.after):
            if owner:
                changed_names.add(owner.lower())
            if function:
                changed_names.add(function.name.lower())

    def mentions(test: ExistingTest) -> int:
        words = {word for node in ast.walk(test.function) for word in vars(node).values() if isinstance(word, str)}
        return len(changed_names & {word.lower() for word in words})

    return sorted(filter(mentions, tests) if only else tests, key=lambda test: -mentions(test))


def _changed_strings(file: FileChange) -> list[str]:
    """Return the short strings on the lines that gold changes."""
    tree = parse_module(file.after or "")
    if not tree:
        return []
    changed = _new_lines(file)
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node.lineno in changed)
    return [value for value in values if isinstance(value, str) and len(value) < 40]
