"""A witness of a function task as an assertion, in the style of the task's own."""

import ast
import json
from collections.abc import Iterator

from goldgate_contracts.reports import Witness
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_contracts.values import OpaqueError, call_text, parse, render

_CHANGED = "None, leaving the arguments as "
_ORDERLESS = ("set", "frozenset", "sorted")


def assertions(task: FunctionTask, witness: Witness) -> Iterator[str]:
    """One for each approach, the most natural first."""
    arguments = witness.arguments or "()"
    if task.grader == "evalplus":
        yield from _as_input(arguments)
        return
    function = _callee(task)
    call = call_text(function, arguments)
    if witness.gold.startswith(_CHANGED):
        afterwards = witness.gold.removeprefix(_CHANGED)
        yield f"arguments = {arguments}\n{function}(*arguments)\nassert arguments == {afterwards}"
        return
    try:
        value = parse(witness.gold)
    except OpaqueError:  # All that shows of an object is that it is there.
        yield from (f"assert {call}", f"assert {call} is not None")
        return
    uses = _uses(task, function)
    if uses == {"truth"}:
        yield f"assert {'' if value else 'not '}{call}"
    if isinstance(value, float):
        yield f"assert abs({call} - {_number(value)}) <= {_slack(value, task):.0e}"
    elif isinstance(value, list | tuple) and any(isinstance(item, float) for item in value):
        slack = max(_slack(item, task) for item in value if isinstance(item, float))
        pairs = f"zip({call}, {witness.gold})"
        yield f"assert len({call}) == {len(value)} and all(a == b or abs(a - b) <= {slack:.0e} for a, b in {pairs})"
    if isinstance(value, list | tuple | set):
        yield from (
            f"assert {name}({call}) == {name}({witness.gold})" for name in (*_ORDERLESS, "tuple") if name in uses
        )
    yield f"assert {call} == {witness.gold}"
    if isinstance(value, list):  # It may have been an iterator.
        yield f"assert list({call}) == {witness.gold}"


def _as_input(arguments: str) -> Iterator[str]:
    try:
        yield json.dumps(parse(arguments))
    except TypeError:  # JSON has no sets and no bytes.
        return


def _callee(task: FunctionTask) -> str:
    """HumanEval's `check` is given the function."""
    tree = parse_module(task.tests) if task.grader == "human-eval" else None
    checks = (
        node for node in (tree.body if tree else ()) if isinstance(node, ast.FunctionDef) and node.name == "check"
    )
    return next((check.args.args[0].arg for check in checks if check.args.args), task.problem.entry_point or "")


def _uses(task: FunctionTask, function: str) -> set[str]:
    """What the tests do with each result."""
    uses = set()
    for node in ast.walk(parse_module(task.tests) or ast.Module([], [])):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Call) and getattr(child.func, "id", None) == function:
                wrapper = getattr(getattr(node, "func", None), "id", "value")
                uses.add("truth" if isinstance(node, ast.Assert | ast.UnaryOp) else wrapper)
    return uses


def _number(value: float) -> str:
    return f"({render(value)})" if value < 0 else render(value)


def _slack(value: float, task: FunctionTask) -> float:
    return max(task.tolerance, 1e-6 * max(1, abs(value)))
