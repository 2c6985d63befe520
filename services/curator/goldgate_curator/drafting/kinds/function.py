"""Drafts tests for function tasks, in the style of the task's own tests."""

import ast
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.reports import Witness
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import File, FunctionTask
from goldgate_contracts.values import OpaqueError, call_text, parse, render

_CHANGED_IN_PLACE = "None, leaving the arguments as "
_WRAPPERS = ("set", "frozenset", "sorted", "tuple")
"""If the task's tests pass each result through one of these before comparing it, a new test does too."""
_TRUTH_ONLY = "truth"


class GraderStyle(NamedTuple):
    """How the tests of one grader are written."""

    form: str
    """What a model is told to write."""
    sources: Callable[[FunctionTask, Witness], Iterable[str]]
    """Writes a witness as a test, once for each approach."""


class FunctionDrafter:
    def approaches(self, task: FunctionTask, test_files: Sequence[File], witness: Witness) -> list[AddedTest]:
        sources = _GRADER_STYLES[task.grader].sources(task, witness)
        return [AddedTest(source=source) for source in dict.fromkeys(sources)]

    def form(self, grader: str, name: str) -> str:
        return _GRADER_STYLES[grader].form

    def named(self, source: str, name: str) -> str:
        return source


def _statements_in_check(task: FunctionTask, witness: Witness) -> Iterator[str]:
    """HumanEval's `check` receives the solution as its parameter, so a new test calls that."""
    tree = parse_module(task.tests)
    for node in tree.body if tree else ():
        if isinstance(node, ast.FunctionDef) and node.name == "check" and node.args.args:
            return _assertions(task, witness, function=node.args.args[0].arg)
    return _top_level_statements(task, witness)


def _top_level_statements(task: FunctionTask, witness: Witness) -> Iterator[str]:
    return _assertions(task, witness, function=task.problem.entry_point or "")


def _json_input(task: FunctionTask, witness: Witness) -> list[str]:
    """EvalPlus compares a solution with gold on each input, so only a call can become a test."""
    if not witness.call:
        return []
    try:
        return [witness.test or json.dumps(parse(witness.arguments or "()"))]
    except TypeError:  # JSON has no sets and no bytes.
        return []


_GRADER_STYLES: dict[str, GraderStyle] = {
    "human-eval": GraderStyle(
        "Statements, not indented, that go at the end of `check`. They call `candidate`.", _statements_in_check
    ),
    "script": GraderStyle("Statements that go after the existing tests.", _top_level_statements),
    "evalplus": GraderStyle("One more input: a JSON list of the arguments, and nothing else.", _json_input),
}


def _assertions(task: FunctionTask, witness: Witness, function: str) -> Iterator[str]:
    """Yield ways to assert that the function gives what gold gave, the closest to the task's own tests first."""
    if witness.test:
        yield witness.test
        return
    arguments = witness.arguments or "()"
    call = call_text(function, arguments)
    if witness.gold.startswith(_CHANGED_IN_PLACE):
        afterwards = witness.gold.removeprefix(_CHANGED_IN_PLACE)
        yield f"arguments = {arguments}\n{function}(*arguments)\nassert arguments == {afterwards}"
        return
    try:
        value = parse(witness.gold)
    except OpaqueError:  # Gold returned an object, of which only the type is known.
        yield f"assert {call}"
        yield f"assert {call} is not None"
        return
    uses = _uses(task, function)
    if uses == {_TRUTH_ONLY}:
        yield f"assert {call}" if value else f"assert not {call}"
    if isinstance(value, float):
        yield f"assert abs({call} - {_number(value)}) <= {_tolerance(value, task):.0e}"
    elif isinstance(value, list | tuple) and any(isinstance(item, float) for item in value):
        tolerance = max(_tolerance(item, task) for item in value if isinstance(item, float))
        pairs = f"zip({call}, {witness.gold})"
        yield f"assert len({call}) == {len(value)} and all(a == b or abs(a - b) <= {tolerance:.0e} for a, b in {pairs})"
    if isinstance(value, list | tuple | set):
        yield from (f"assert {name}({call}) == {name}({witness.gold})" for name in _WRAPPERS if name in uses)
    yield f"assert {call} == {witness.gold}"
    if isinstance(value, list):  # Gold may have returned an iterator, which is recorded as a list.
        yield f"assert list({call}) == {witness.gold}"


def _uses(task: FunctionTask, function: str) -> set[str]:
    """Return what the tests do with the function's results: test their truth, wrap them in a call, or use the value."""
    uses = set()
    for node in ast.walk(parse_module(task.tests) or ast.Module([], [])):
        if not any(_is_call_to(function, child) for child in ast.iter_child_nodes(node)):
            continue
        match node:
            case ast.Assert() | ast.UnaryOp():
                uses.add(_TRUTH_ONLY)
            case ast.Call(func=ast.Name(id=wrapper)):
                uses.add(wrapper)
            case _:
                uses.add("value")
    return uses


def _is_call_to(function: str, node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function


def _number(value: float) -> str:
    return f"({render(value)})" if value < 0 else render(value)


def _tolerance(value: float, task: FunctionTask) -> float:
    return max(task.tolerance, 1e-6 * max(1, abs(value)))
