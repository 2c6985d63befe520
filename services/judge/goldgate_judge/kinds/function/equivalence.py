"""Decides whether two results differ in a way that the task cares about."""

import ast
import builtins
import cmath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, Literal

from goldgate_contracts.evidence import Observation
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_contracts.values import OpaqueError, parse, render
from goldgate_infra.scenarios.assertions import compares_two_values

Leniency = Literal["order", "container", "truth", "rounding", "property"]
"""A way in which a task's tests accept results that are not equal to gold's."""

_WRAPPERS: dict[Leniency, tuple[str, ...]] = {
    "order": ("set", "frozenset", "sorted", "Counter", "assertCountEqual"),
    "container": ("list", "tuple"),
    "truth": ("bool", "assertTrue", "assertFalse"),
    "rounding": ("isclose", "allclose", "round", "abs", "fabs", "assertAlmostEqual", "approx", "assert_allclose"),
}
"""For each leniency, the functions that show it when a test passes a result to them."""
_LENIENCY_OF_WRAPPER = {name: leniency for leniency, names in _WRAPPERS.items() for name in names}

FLOAT_NOISE = 1e-6
_ROUNDING_ERROR = 1e-2
_TOLERANCES = "delta", "abs", "atol", "abs_tol"
_DECIMALS = re.compile(r"-?\d+\.(\d{2,})")
_ANY_ORDER = re.compile(r"\bany order\b|order\b[^.\n]{0,40}(?:not|n't) (?:matter|important)", re.IGNORECASE)
_ENUMERATES = re.compile(
    r"\ball\b[^.\n]{0,30}\b(?:subsets|subsequences|permutations|combinations|pairs|triplets|paths)\b|\bpower ?set\b",
    re.IGNORECASE,
)
_SETTLES_ORDER = re.compile(r"\b(?:sorted|order|lexicographic\w*)\b", re.IGNORECASE)
_ANY_ANSWER = re.compile(
    r"\b(?:return|print|output) any\b|\bany (?:one )?of them\b|\bany (?:such|valid) \w+ (?:will|is|would)\b",
    re.IGNORECASE,
)


class Equivalence:
    def __init__(self, task: FunctionTask, lenient: Iterable[Leniency], tolerance: float = 0) -> None:
        self._tolerance = max(task.tolerance, tolerance)
        self._lenient = set(lenient)
        statement = task.problem.specification
        enumerates = _ENUMERATES.search(statement) and not _SETTLES_ORDER.search(statement)
        self.any_order = bool(enumerates or _ANY_ORDER.search(statement))
        self._any_answer = bool(_ANY_ANSWER.search(statement))
        self.several_answers = self._any_answer or "property" in self._lenient

    def same(self, gold: Observation, candidate: Observation) -> bool:
        if gold.how != candidate.how:
            return False
        try:
            expected = comparable(gold.text)
            actual = comparable(candidate.text)
        except OpaqueError:
            # An object shows only its type, so it differs only from None, False or a result that was cut short.
            return not ({gold.text, candidate.text} & {"None", "False"}) and not candidate.text.endswith("…")
        if any(text.startswith("numpy.array(") for text in (gold.text, candidate.text)):
            expected, actual = _only_item(expected), _only_item(actual)
        if "truth" in self._lenient and bool(expected) == bool(actual):
            return True
        if "order" in self._lenient and isinstance(expected, list | tuple | set | str):
            return isinstance(actual, list | tuple | set | str) and {*map(render, expected)} == {*map(render, actual)}
        return self._equal(expected, actual)

    def doubt(self, gold: Observation, candidate: Observation) -> str | None:
        """Return why a difference might still be no mistake, or None if there is no such reason."""
        if "property" in self._lenient and candidate.how == "returned":
            return "the tests check a property of the result, so there may be more than one right answer"
        if self._any_answer and candidate.how == "returned":
            return "the statement accepts any of several answers"
        if self.any_order and gold.text.startswith("[") and sorted(gold.text) == sorted(candidate.text):
            return "the two results differ only in their order, which the statement leaves open"
        if "1e999" in gold.text:
            return "gold's result on this input overflows to infinity, so it may not be the right answer"
        return None

    def contradicts(self, shown: str, result: Observation) -> bool:
        """An example shows one right answer of perhaps several, and may round it."""
        example = Observation(text=shown)
        if self.same(example, result) or self.doubt(example, result):
            return False
        decimals = _DECIMALS.fullmatch(shown)
        if decimals and _DECIMALS.fullmatch(result.text):
            return round(float(result.text), len(decimals[1])) != float(shown)
        return True

    def _equal(self, expected: Any, actual: Any) -> bool:
        if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
            same_type = type(expected) is type(actual) or "container" in self._lenient
            return same_type and len(expected) == len(actual) and all(map(self._equal, expected, actual))
        if isinstance(expected, dict) and isinstance(actual, dict):
            return expected.keys() == actual.keys() and all(self._equal(expected[k], actual[k]) for k in expected)
        numbers = all(isinstance(value, int | float | complex) for value in (expected, actual))
        if expected == actual or not numbers:
            return bool(expected == actual)
        if isinstance(expected, int) and isinstance(actual, int):
            return abs(expected - actual) <= self._tolerance
        error = _ROUNDING_ERROR if "rounding" in self._lenient else FLOAT_NOISE
        try:
            return cmath.isclose(expected, actual, rel_tol=error, abs_tol=max(error, self._tolerance))
        except OverflowError:
            return False


def same_items(one: Observation, other: Observation) -> bool:
    """Say whether both are sequences of the same items, in whatever order."""
    try:
        first, second = parse(one.text), parse(other.text)
    except OpaqueError:
        return False
    if one.how != "returned" or other.how != "returned" or not isinstance(first, list | tuple | str):
        return False
    return isinstance(second, type(first)) and sorted(map(render, first)) == sorted(map(render, second))


def comparable(text: str) -> object:
    """Read a result as plain values. An object, which is written as a call, becomes what `==` would look at."""
    with suppress(OpaqueError):
        return parse(text)
    match parse_module(text):
        case ast.Module(body=[ast.Expr(value=value)]):
            return _plain(value)
    raise OpaqueError(text)


def _only_item(value: object) -> object:
    """An array of one item is equal to that item."""
    return _only_item(value[0]) if isinstance(value, list) and len(value) == 1 else value


def _plain(node: ast.expr) -> Any:
    match node:
        case ast.List(elts=items):
            return list(map(_plain, items))
        case ast.Tuple(elts=items):
            return tuple(map(_plain, items))
        case ast.Dict(keys=keys, values=values):
            return {repr(_plain(key)): _plain(value) for key, value in zip(keys, values, strict=True) if key}
        case ast.Call(args=arguments) if _name(node.func) in ("Decimal", "Fraction"):
            with suppress(ValueError, TypeError, ArithmeticError):
                return float(Fraction(*map(_plain, arguments)))
        case ast.Call(args=[items]) if _name(node.func) in ("array", "deque"):
            return _plain(items)
        case ast.Call(args=arguments, keywords=keywords):
            return dict(enumerate(map(_plain, arguments))) | {each.arg: _plain(each.value) for each in keywords}
        case ast.Attribute() | ast.Name():  # A member of an enumeration, or `nan`.
            return ast.unparse(node)
    return parse(ast.unparse(node))


def leniencies(task: FunctionTask, callee: str) -> set[Leniency]:
    """Find what the tests choose to ignore, from what they do with each result of this function."""
    # EvalPlus's tests are inputs, with no code that could show a leniency.
    return set() if task.grader == "evalplus" else set(_leniencies_in_tests(task, callee))


def tolerances_in(assertion: str) -> Iterator[float]:
    """A fraction is a tolerance, and a whole number is a count of decimal places unless its keyword says otherwise."""
    for node in ast.walk(ast.parse(assertion)):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Constant) and type(child.value) in (int, float):
                number = float(str(child.value))
                is_places = type(child.value) is int and getattr(node, "arg", "") not in _TOLERANCES
                yield 10**-number if is_places and not isinstance(node, ast.Compare) else number


def leniency_of(function: str) -> Leniency | None:
    return _LENIENCY_OF_WRAPPER.get(function)


def _leniencies_in_tests(task: FunctionTask, callee: str) -> Iterator[Leniency]:
    tests = parse_module(task.tests)
    if not tests:
        return
    parents = {child: node for node in ast.walk(tests) for child in ast.iter_child_nodes(node)}
    callees = callee, "candidate"
    results: list[ast.AST] = [node for node in parents if isinstance(node, ast.Call) and _name(node.func) in callees]
    variables = {_name(parent.targets[0]) for result in results if isinstance(parent := parents[result], ast.Assign)}
    results += [node for node in parents if isinstance(node, ast.Name) and node.id in variables]
    gold = parse_module(task.problem.gold) or tests
    helpers = {node.name: node for node in (*gold.body, *parents) if isinstance(node, ast.FunctionDef)}
    for result in results:
        match parents[result]:
            case ast.Assert() | ast.UnaryOp(op=ast.Not()):
                yield "truth"
            case ast.BinOp(op=ast.Sub()):
                yield "rounding"
            case ast.Compare(ops=[ast.In()], left=left) if left is result:
                yield "property"
            case ast.Compare() as comparison if isinstance(getattr(parents[comparison], "op", None), ast.Or):
                yield "property"
            case ast.Compare(comparators=[ast.Call(func=function)]) if _name(function) == "approx":
                yield "rounding"
            case ast.Call(func=function) as call:
                name = _name(function)
                if name in _LENIENCY_OF_WRAPPER:
                    yield _LENIENCY_OF_WRAPPER[name]
                elif name not in callees and name in helpers and compares_two_values(call):
                    yield from _leniencies_in_helper(helpers[name])
                elif name not in callees and not hasattr(builtins, name) and not name.startswith("assert"):
                    yield "property"


def _leniencies_in_helper(helper: ast.FunctionDef) -> Iterator[Leniency]:
    """Find what a helper ignores when it compares a result with the expected value."""
    for node in ast.walk(helper):
        if isinstance(node, ast.Call) and (leniency := leniency_of(_name(node.func))):
            yield leniency
        elif isinstance(node, ast.In | ast.NotIn) or (isinstance(node, ast.Attribute) and node.attr == "sort"):
            yield "order"


def _name(node: ast.expr) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""
