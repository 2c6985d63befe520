"""Many one-statement variants of gold in one run of the tests, each in forks of the tests that reach it.

What happens here only chooses what to run cold. It can lose a finding, and can never make one.
"""

import ast
import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from goldgate_contracts.evidence import Swap
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.syntax import Function, definitions, is_plain_test, parse_module
from goldgate_contracts.tasks import File
from goldgate_sandbox_gate.repositories.workspace import Script, Workspace

_MODULE = "_goldgate_split"
_REPORTS = "/dev/shm/goldgate-split"
_SECONDS = 7, 4
"""The CPU time for all forks of the FAIL_TO_PASS tests, and then for those of the rest."""


def screen(workspace: Workspace, job: jobs.ScreenPatches) -> jobs.PatchesScreened:
    task, heard = workspace.task, defaultdict[int, set[str]](set)
    first = _is_among(task.fail_to_pass)
    required = _is_among([*task.pass_to_pass, *(test for test, status in task.statuses.items() if status == "PASSED")])
    present = [test for file in job.tests for _, test in definitions(_tree(file))]
    groups = [group for group in (first, lambda test: required(test) and not first(test)) if any(map(group, present))]
    for wanted, seconds in zip(groups, _SECONDS, strict=False):
        live = {number: swap for number, swap in enumerate(job.swaps) if not heard[number] & {"failed", "timed_out"}}
        if live:
            script = workspace.with_tests(task.gold)
            plan = {"total": seconds, "per_test": seconds, "share": 3 * seconds / len(live), "share_per_test": 0}
            install(script, job.sources, live, job.tests, wanted, per_fork=job.seconds_each, probing=False, **plan)
            ran = workspace.run(script, task.test_command, job.seconds, collect={"reports": _REPORTS})
            reports = re.findall(r"^(\w+) (\d+)$", ran.text("reports") or "", re.MULTILINE)
            finished = "finished" in dict(reports)
            for what, number in [*reports, *(("skipped", number) for number in live if not finished)]:
                heard[int(number)].add(what)
    results = tuple(_result(heard[number]) if groups else "unseen" for number in range(len(job.swaps)))
    return jobs.PatchesScreened(results=results, executions=len(results))


def _result(heard: set[str]) -> jobs.Screened:
    if "failed" in heard or "timed_out" in heard:
        return "failed" if "failed" in heard else "timed_out"
    if heard & {"outside", "skipped"}:
        return "unsure" if "passed" in heard else "unseen"
    return "passed"


def install(
    script: Script,
    sources: Sequence[File],
    swaps: Mapping[int, Swap],
    tests: Sequence[File],
    wanted: Callable[[Function], bool],
    **plan: float,
) -> None:
    """Gold's files get a branch for each swap. The wanted tests can fork, and the others do not run."""
    runtime = Path(__file__).with_name("split_runtime.py").read_text(encoding="utf-8")
    files = [File(path=f"{_MODULE}.py", text=runtime)]
    for file in sources:
        if own := {number: swap for number, swap in swaps.items() if swap.path == file.path}:
            _Branches(own).visit(tree := _tree(file))
            files.append(_written(file, tree))
    for file in tests:
        tree = _tree(file)
        found = [test for _, test in definitions(tree) if test.name.startswith("test")]
        for test in found:
            if not wanted(test):
                test.name = f"off_{test.name}"
            elif is_plain_test(test):
                start = int(ast.get_docstring(test) is not None)
                (wrapper,) = _statements(f"with {_MODULE}.Test(): pass")
                vars(wrapper)["body"] += test.body[start:]
                test.body[start:] = [wrapper]
        if found:
            files.append(_written(file, tree))
    script.write(files, "grader_failed")
    script.add(f"export GOLDGATE_SPLIT={shlex.quote(json.dumps(plan))}")
    script.import_from_tree()


def _is_among(ids: Sequence[str]) -> Callable[[Function], bool]:
    """An id holds the test's name, or is the first line of its docstring."""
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


def _written(file: File, tree: ast.Module) -> File:
    start = int(ast.get_docstring(tree) is not None)
    start += sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    tree.body[start:start] = _statements(f"import {_MODULE}")
    return File(path=file.path, text=ast.unparse(tree))
