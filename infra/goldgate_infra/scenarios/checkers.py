"""Tells whether a task's tests are a checker: they accept any result that has some property."""

import ast
from functools import lru_cache

from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import Scenario, last_name, names_in

_KEEP_THE_ANSWER = {"set", "frozenset", "sorted", "Counter", "list", "tuple", "dict", "bool", "round", "str", "tolist"}
"""A test that compares what one of these makes of a result still demands one answer."""
_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE


@lru_cache(maxsize=32)
def has_checker(task: FunctionTask) -> bool:
    """Say whether the tests check results in a helper or against bounds, or never compare a whole one."""
    entry_name = Interface(task.problem).entry_name
    scenarios = scenarios_in(task)
    if any(scenario.check.kind == "helper" for scenario in scenarios):
        return True
    calling = [
        scenario
        for scenario in scenarios
        if scenario.check.kind != "raises" and f"{entry_name}(" in scenario.source and not scenario.needs_instance
    ]
    if not calling:
        return False
    return any(map(_is_bound, calling)) or not any(map(_demands_one_answer, calling))


def _observed(scenario: Scenario) -> ast.expr:
    return ast.parse(scenario.split()[1], mode="eval").body


def _is_bound(scenario: Scenario) -> bool:
    observed = _observed(scenario)
    is_ordering = isinstance(observed, ast.Compare) and isinstance(observed.ops[0], _ORDERINGS)
    return scenario.check.kind == "condition" and is_ordering and "abs" not in map(last_name, ast.walk(observed))


def _demands_one_answer(scenario: Scenario) -> bool:
    """The value that the test compares is the result itself, an argument that the call changed, or a part of either."""
    if scenario.check.kind not in ("equal", "truth"):
        return False
    observed = _observed(scenario)
    while isinstance(observed, ast.Call) and last_name(observed) in _KEEP_THE_ANSWER:
        observed = observed.args[0] if observed.args else getattr(observed.func, "value", observed.func)
    is_summary = isinstance(observed, ast.Call) and last_name(observed) in ("len", "sum", "all", "any", "type")
    return not is_summary and not (isinstance(observed, ast.BinOp) and len([*names_in(observed)]) > 1)
