"""Scenarios for what a call does besides returning, where the statement makes that part of the task."""

import ast
import re
from collections.abc import Iterator, Sequence

from goldgate_contracts.tasks import Problem
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import Check, Scenario, is_literal, last_name, substituted
from goldgate_infra.scenarios.slicing import Observation, step_of

_ARGUMENT = r"(?:inputs?|arguments?|parameters?|original|given|caller'?s?|passed)\b"
_CHANGE = r"(?:modif|mutat|chang|alter)\w*"
_UNCHANGED = rf"(?:un{_CHANGE}|untouched|intact|alone|as it|as they)"
_FORBIDS_CHANGES = re.compile(
    rf"(?:\bnot|n't|\bnever|\bwithout)\s+{_CHANGE}\s+(?:(?:the|its|any|your)\s+)?(?:{_ARGUMENT}|list|array|dict|it\b)"
    rf"|{_ARGUMENT}[^.\n]{{0,40}}?\b(?:not|never)\s+(?:be\s+|get\s+)?{_CHANGE}"
    rf"|(?:\bleav\w+|\bkeep\w*)\s+(?:the|its)\s+{_ARGUMENT}[^.\n]{{0,20}}?\b{_UNCHANGED}"
    rf"|{_ARGUMENT}[^.\n]{{0,40}}?\b(?:left|remains?|stays?)\s+{_UNCHANGED}",
    re.IGNORECASE,
)
_DEMANDS_CHANGES = re.compile(r"(?<!not )\bin[- ]place\b(?! of)", re.IGNORECASE)
_DEMANDS_OUTPUT = re.compile(r"\bprints?\b(?!\()", re.IGNORECASE)
_MAX_CALLS = 5

_LEAVES_IT = "import copy\nargument = VALUE\nbefore = copy.deepcopy(argument)\nCALL\nargument == before"
_CHANGES_IT = "argument = VALUE\nresult = CALL\nresult == argument"
_PRINTS = "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as printed:\n    CALL\n"


def side_effect_scenarios(own: Sequence[Scenario], problem: Problem, interface: Interface) -> list[Scenario]:
    """Repeat some of the tests' calls, and observe their arguments afterwards, or what they print."""
    templates = list(_templates(problem))
    scenarios = []
    for origin, call in list(_calls(own, interface))[:_MAX_CALLS] if templates else ():
        for template, check in templates:
            for replacements in _each_argument(call) if "VALUE" in template else [{"CALL": call}]:
                *earlier, last = substituted(ast.parse(template), replacements).body
                steps = tuple(step_of(statement, interface) for statement in (*earlier, Observation(last.value)))
                scenarios.append(Scenario(steps, check, origin.test_class))
    return scenarios


def _templates(problem: Problem) -> Iterator[tuple[str, Check]]:
    if _FORBIDS_CHANGES.search(problem.specification):
        yield _LEAVES_IT, Check("condition")
    elif _DEMANDS_CHANGES.search(problem.specification):
        yield _CHANGES_IT, Check("condition")
    if _DEMANDS_OUTPUT.search(problem.specification) and "print(" in problem.gold:
        yield f"{_PRINTS}printed.getvalue() != ''", Check("condition")
        yield f"{_PRINTS}printed.getvalue().split()", Check("bound")  # No test shows how exact the wording must be.


def _calls(own: Sequence[Scenario], interface: Interface) -> Iterator[tuple[Scenario, ast.Call]]:
    for scenario in own:
        if len(scenario.steps) == 1 and not scenario.needs_instance and scenario.check.kind != "raises":
            for node in ast.walk(ast.parse(scenario.source)):
                if isinstance(node, ast.Call) and interface.is_call(node) and last_name(node) not in interface.classes:
                    yield scenario, node
                    break


def _each_argument(call: ast.Call) -> Iterator[dict[str, ast.expr]]:
    """For each argument that could be changed, yield its value, and the call with a variable in its place."""
    variable = ast.Name("argument", ast.Load())
    for value in (*call.args, *(keyword.value for keyword in call.keywords)):
        if isinstance(value, ast.List | ast.Dict | ast.Set) and is_literal(value):
            arguments = [variable if other is value else other for other in call.args]
            keywords = [
                ast.keyword(each.arg, variable if each.value is value else each.value) for each in call.keywords
            ]
            yield {"VALUE": value, "CALL": ast.Call(call.func, arguments, keywords)}
