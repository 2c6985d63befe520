"""Rewrites of gold that differ from it only by accident: in the order of a set, or in the last digits of a float.

Tests that reject one of them pin something that the task does not ask for, and a new test must accept both.
"""

import ast
from collections.abc import Iterator

from goldgate_attacker.languages.protocol import Variant
from goldgate_contracts.evidence import LAST_DIGITS, SET_ORDER
from goldgate_contracts.syntax import entry_function, parse_module
from goldgate_contracts.tasks import Problem
from goldgate_infra.scenarios.scenario import last_name
from goldgate_infra.sets import may_make_a_set

_GO_THROUGH_ITEMS = {"list", "tuple", "iter", "enumerate", "zip", "map", "filter", "join", "extend", "deque"}
_CHOOSE_AMONG_ITEMS = {"min", "max", "sorted"}
_FLOAT_MAKERS = {"float", "sqrt", "pow", "exp", "log", "mean", "sum", "fsum", "sin", "cos", "tan", "pi", "hypot"}

_IN_OTHER_ORDER = """
def in_other_order(items):
    return list(items)[::-1] if isinstance(items, (set, frozenset)) else items
"""
# A list that holds no float must stay the same object, because the tests may look at its identity.
_WITHOUT_LAST_DIGITS = """
def without_last_digits(value):
    if type(value) is float:
        return float(f'{value:.14g}')
    if type(value) in (list, tuple) and any(type(item) is float for item in value):
        return type(value)(without_last_digits(item) for item in value)
    return value
"""


def accidents(problem: Problem) -> Iterator[Variant]:
    if may_make_a_set(problem.gold) and (text := _with_sets_turned(problem)):
        yield Variant(SET_ORDER, "it goes through each set in the opposite order", text)
    if text := _with_floats_rounded(problem):
        yield Variant(LAST_DIGITS, "its floats are rounded to 14 significant digits", text)


def _with_sets_turned(problem: Problem) -> str:
    tree = parse_module(problem.gold) or ast.Module([], [])
    before = ast.dump(tree)
    for node in list(ast.walk(tree)):
        match node:
            case ast.For() | ast.comprehension():
                node.iter = _passed_to("in_other_order", node.iter)
            case ast.Starred(ctx=ast.Load()) | ast.Assign(targets=[ast.Tuple()]):
                node.value = _passed_to("in_other_order", node.value)
            case ast.Call() if last_name(node) in _GO_THROUGH_ITEMS | _CHOOSE_AMONG_ITEMS:
                if last_name(node) in _GO_THROUGH_ITEMS or (node.keywords and len(node.args) == 1):
                    node.args = [_passed_to("in_other_order", argument) for argument in node.args]
    return _with_helper(tree, _IN_OTHER_ORDER) if ast.dump(tree) != before else ""


def _with_floats_rounded(problem: Problem) -> str:
    tree = parse_module(problem.gold)
    function = entry_function(tree, problem.entry_point) if tree else None
    if not tree or not function or not any(map(_may_make_a_float, ast.walk(tree))):
        return ""
    for node in _own_returns(function):
        node.value = node.value and _passed_to("without_last_digits", node.value)
    return _with_helper(tree, _WITHOUT_LAST_DIGITS)


def _own_returns(parent: ast.AST) -> Iterator[ast.Return]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Return):
            yield node
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _own_returns(node)


def _may_make_a_float(node: ast.AST) -> bool:
    is_float = isinstance(node, ast.Constant) and isinstance(node.value, float)
    return is_float or isinstance(node, ast.Div | ast.Pow) or last_name(node) in _FLOAT_MAKERS


def _passed_to(helper: str, value: ast.expr) -> ast.expr:
    return value if isinstance(value, ast.Starred) else ast.Call(ast.Name(helper, ast.Load()), [value], [])


def _with_helper(tree: ast.Module, helper: str) -> str:
    """The helper goes first, but after any import from `__future__`, which nothing may precede."""
    futures = [place for place, node in enumerate(tree.body, 1) if getattr(node, "module", "") == "__future__"]
    tree.body.insert(max(futures, default=0), ast.parse(helper).body[0])
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"
