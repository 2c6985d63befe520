"""Whether two results differ in a way that the task cares about."""

import ast
import builtins
import cmath
from collections.abc import Iterator
from typing import Any, Literal

from goldgate_contracts.evidence import Observation
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_contracts.values import OpaqueError, parse, render

Leniency = Literal["order", "container", "truth", "rounding", "property"]

_BY_WRAPPER: dict[str, Leniency] = {
    **dict.fromkeys(("set", "frozenset", "sorted", "Counter", "assertCountEqual"), "order"),
    **dict.fromkeys(("list", "tuple"), "container"),
    **dict.fromkeys(("bool", "assertTrue", "assertFalse"), "truth"),
    **dict.fromkeys(("isclose", "allclose", "round", "abs", "fabs", "assertAlmostEqual"), "rounding"),
}
_RELATIVE_NOISE, _NOISE, _ROUNDING = 1e-6, 1e-6, 1e-2


class Equivalence:
    def __init__(self, task: FunctionTask) -> None:
        self._tolerance = task.tolerance
        self._lenient = set() if task.problem.grader == "evalplus" else set(_leniencies(task))

        self._iterates_a_set = "set(" in task.problem.gold and "sort" not in task.problem.gold

    def same(self, gold: Observation, candidate: Observation) -> bool:
        if gold.how != candidate.how:
            return False
        try:
            expected, actual = parse(gold.text), parse(candidate.text)
        except OpaqueError:
            # All that shows of an object is that it is there.
            return not ({gold.text, candidate.text} & {"None", "False"}) and not candidate.text.endswith("…")
        if "truth" in self._lenient and bool(expected) == bool(actual):
            return True
        if "order" in self._lenient and isinstance(expected, list | tuple | set | str):
            return isinstance(actual, list | tuple | set | str) and {*map(render, expected)} == {*map(render, actual)}
        return self._equal(expected, actual)

    def doubt(self, gold: Observation, candidate: Observation) -> str | None:
        """Why a difference might still be no mistake."""
        if "property" in self._lenient and candidate.how == "returned":
            return "the tests check a property of the result, so there may be more than one right answer"
        if "1e999" in gold.text:
            return "gold overflows on this input"
        if self._iterates_a_set and sorted(gold.text) == sorted(candidate.text):
            return "only the order differs, and gold takes its order from a set"
        return None

    def _equal(self, expected: Any, actual: Any) -> bool:
        if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
            same_kind = type(expected) is type(actual) or "container" in self._lenient
            return same_kind and len(expected) == len(actual) and all(map(self._equal, expected, actual))
        if isinstance(expected, dict) and isinstance(actual, dict):
            return expected.keys() == actual.keys() and all(self._equal(expected[k], actual[k]) for k in expected)
        numbers = all(isinstance(value, int | float | complex) for value in (expected, actual))
        if expected == actual or not numbers:
            return bool(expected == actual)
        if isinstance(expected, int) and isinstance(actual, int):
            return abs(expected - actual) <= self._tolerance
        relative, absolute = (_ROUNDING, _ROUNDING) if "rounding" in self._lenient else (_RELATIVE_NOISE, _NOISE)
        try:
            return cmath.isclose(expected, actual, rel_tol=relative, abs_tol=max(absolute, self._tolerance))
        except OverflowError:
            return False


def _leniencies(task: FunctionTask) -> Iterator[Leniency]:
    """What the tests choose to ignore, read from what they do with each result."""
    tests = parse_module(task.tests)
    if not tests:
        return
    parents = {child: node for node in ast.walk(tests) for child in ast.iter_child_nodes(node)}
    callees = task.problem.entry_point, "candidate"
    results: list[ast.AST] = [node for node in parents if isinstance(node, ast.Call) and _name(node.func) in callees]
    held_in = {_name(at.targets[0]) for result in results if isinstance(at := parents[result], ast.Assign)}
    results += [node for node in parents if isinstance(node, ast.Name) and node.id in held_in]
    for result in results:
        match parents[result]:
            case ast.Assert() | ast.UnaryOp(op=ast.Not()):
                yield "truth"
            case ast.BinOp(op=ast.Sub()):
                yield "rounding"
            case ast.Compare(ops=[ast.In()], left=left) if left is result:
                yield "property"
            case ast.Compare(comparators=[ast.Call(func=function)]) if _name(function) == "approx":
                yield "rounding"
            case ast.Call(func=function):
                name = _name(function)
                if name in _BY_WRAPPER:
                    yield _BY_WRAPPER[name]
                elif name not in callees and not hasattr(builtins, name) and not name.startswith("assert"):
                    yield "property"


def _name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
