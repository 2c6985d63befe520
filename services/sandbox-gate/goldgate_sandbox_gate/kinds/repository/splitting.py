"""Screens many one-statement variants of gold in one run of the tests, each in forks of the tests that reach it.

What happens here only chooses what to run cold. It can lose a finding, and can never make one.
"""

import ast
import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from goldgate_contracts.evidence import Swap
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.syntax import Function, definitions, is_plain_test, parse_module
from goldgate_contracts.tasks import File
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace

_MODULE = "_goldgate_split"
_REPORTS = "/dev/shm/goldgate-split"
_SECONDS = 7, 4
"""The CPU time for all forks of the FAIL_TO_PASS tests, and then for those of the rest."""


class ForkPlan(NamedTuple):
    """The CPU seconds that forks may take. `split_runtime` reads them by these names."""

    total: float
    per_test: float
    per_fork: float
    share: float
    """What each variant may spend from the start."""
    share_per_test: float
    """What each test that begins adds to a variant's share."""
    probing: bool
    """Whether the forks record observations, and not verdicts."""


def screen(grader: TreeGrader, workspace: Workspace, job: jobs.ScreenPatches) -> jobs.PatchesScreened:
    task = job.task
    reported = defaultdict[int, set[str]](set)
    first = _is_among(task.fail_to_pass)
    required = _is_among([*task.pass_to_pass, *(test for test, status in task.statuses.items() if status == "PASSED")])
    present = [test for file in job.tests for _, test in definitions(_tree(file))]
    groups = [group for group in (first, lambda test: required(test) and not first(test)) if any(map(group, present))]
    for wanted, seconds in zip(groups, _SECONDS, strict=False):
        live = {number: swap for number, swap in enumerate(job.swaps) if not reported[number] & {"failed", "timed_out"}}
        if live:
            script = grader.install_tests(task.gold)
            plan = ForkPlan(
                total=seconds,
                per_test=seconds,
                per_fork=job.seconds_each,
                share=3 * seconds / len(live),
                share_per_test=0,
                probing=False,
            )
            install(script, job.sources, live, job.tests, wanted, plan)
            script.collected["reports"] = _REPORTS
            ending = workspace.run(script, grader.command(), job.seconds)
            reports = re.findall(r"^(\w+) (\d+)$", ending.text("reports") or "", re.MULTILINE)
            if "finished" not in dict(reports):
                reports += [("skipped", number) for number in live]
            for event, number in reports:
                reported[int(number)].add(event)
    results = tuple(_result(reported[number]) if groups else "unseen" for number in range(len(job.swaps)))
    return jobs.PatchesScreened(results=results, executions=len(results))


def _result(reported: set[str]) -> jobs.Screened:
    if "failed" in reported or "timed_out" in reported:
        return "failed" if "failed" in reported else "timed_out"
    if reported & {"outside", "skipped"}:
        return "unsure" if "passed" in reported else "unseen"
    return "passed"


def install(
    script: Script,
    sources: Sequence[File],
    swaps: Mapping[int, Swap],
    tests: Sequence[File],
    wanted: Callable[[Function], bool],
    plan: ForkPlan,
) -> None:
    """Give gold's files a branch for each swap, let the wanted tests fork, and switch the other tests off."""
    runtime = Path(__file__).with_name("split_runtime.py").read_text(encoding="utf-8")
    files = [File(path=f"{_MODULE}.py", text=runtime)]
    for file in sources:
        if own := {number: swap for number, swap in swaps.items() if swap.path == file.path}:
            _Branches(own).visit(tree := _tree(file))
            files.append(_with_runtime_imported(file, tree))
    for file in tests:
        tree = _tree(file)
        found = [test for _, test in definitions(tree) if test.name.startswith("test")]
        for test in found:
            if not wanted(test):
                test.name = f"off_{test.name}"
            elif is_plain_test(test):
                start = int(ast.get_docstring(test) is not None)
                (wrapper,) = _statements(f"with {_MODULE}.Test(): pass")
                assert isinstance(wrapper, ast.With)
                wrapper.body += test.body[start:]
                test.body[start:] = [wrapper]
        if found:
            files.append(_with_runtime_imported(file, tree))
    script.write(files, "grader_failed")
    script.add(f"export GOLDGATE_SPLIT={shlex.quote(json.dumps(plan._asdict()))}")
    script.import_from_tree()


def _is_among(ids: Sequence[str]) -> Callable[[Function], bool]:
    """Return a check for the tests with these ids. An id holds a test's name, or is the first line of its docstring."""
    names = {*ids, *(word for test in ids for word in re.findall(r"\w+", test))}
    return lambda test: test.name in names or (ast.get_docstring(test) or "").partition("\n")[0].strip() in names


class _Branches(ast.NodeTransformer):
    def __init__(self, swaps: Mapping[int, Swap]) -> None:
        self._at = defaultdict[tuple[int, int], dict[int, str]](dict)
        for number, swap in swaps.items():
            self._at[swap.line, swap.column][number] = swap.statement
        self._scopes: list[ast.ClassDef | Function] = []

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if isinstance(node, ast.expr):
            return node
        if isinstance(node, ast.ClassDef | Function):
            self._scopes.append(node)
            self.generic_visit(node)
            return self._scopes.pop()
        self.generic_visit(node)
        if not isinstance(node, ast.stmt) or not (variants := self._at.get((node.lineno, node.col_offset))):
            return node
        if isinstance(node, ast.Assign) and not any(isinstance(scope, Function) for scope in self._scopes):
            owner = ".".join(scope.name for scope in self._scopes)
            calls = (f"{_MODULE}.assigns({n}, globals(), {owner!r}, {text!r})" for n, text in variants.items())
            return [node, *_statements("\n".join(calls))]
        otherwise = [node]
        for place, (number, text) in enumerate(variants.items(), start=1):
            chosen = f"pick({', '.join(map(str, variants))})" if place == len(variants) else "variant"
            otherwise = [
                ast.If(ast.parse(f"{_MODULE}.{chosen} == {number}", mode="eval").body, _statements(text), otherwise)
            ]
        return otherwise


def _tree(file: File) -> ast.Module:
    return (file.path.endswith(".py") and parse_module(file.text or "")) or ast.Module([], [])


def _statements(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def _with_runtime_imported(file: File, tree: ast.Module) -> File:
    start = int(ast.get_docstring(tree) is not None)
    start += sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    tree.body[start:start] = _statements(f"import {_MODULE}")
    return File(path=file.path, text=ast.unparse(tree))
