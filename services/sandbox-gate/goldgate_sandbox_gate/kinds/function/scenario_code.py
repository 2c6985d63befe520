"""Turns scenarios into the code that `inside/scenarios.py` runs."""

import ast
import re
import textwrap
from collections.abc import Iterable

from goldgate_contracts.syntax import Function, parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.scenario import Scenario, bound_by, names_in
from goldgate_infra.scenarios.slicing import FIXTURES

_WORD = re.compile(r"[^\W\d]\w*")


class OwnScenarios:
    """The steps of a task's own tests. A probe runs next to gold, so it may hold no code but these."""

    def __init__(self, task: FunctionTask) -> None:
        own = scenarios_in(task)
        self._steps = {step.code for scenario in own for step in scenario.steps}
        self._endings = {scenario.ending for scenario in own}

    def allow(self, scenario: Scenario) -> bool:
        return scenario.ending in self._endings and all(step.code in self._steps for step in scenario.steps)


def code_of(scenario: Scenario) -> str:
    steps, observed = scenario.split()
    fixtures = sorted(FIXTURES.intersection(_WORD.findall(steps + observed)) - {"self"})
    body = textwrap.indent(f"{steps}return {observed}", "    ")
    test_class = scenario.test_class if scenario.needs_instance else ""
    return f"test_class = {test_class!r}\ndef scenario({', '.join(['self', *fixtures])}):\n{body}\n"


def definitions_for(codes: Iterable[str], tests: str) -> str:
    """Return the imports, helpers, classes and constants of the tests that this code needs. No test runs in them."""
    needed = {word for code in codes for word in _WORD.findall(code)}
    module = parse_module(tests) if needed else None
    sorts = ast.Import | ast.ImportFrom | Function | ast.ClassDef | ast.Assign | ast.AnnAssign
    available = [node for node in module.body if isinstance(node, sorts)] if module else []
    needed.add("*")
    chosen: list[ast.stmt] = []
    while more := [node for node in available if node not in chosen and bound_by(node) & needed]:
        chosen += more
        needed.update(*map(names_in, more))
    return "\n".join(ast.unparse(node) for node in available if node in chosen)
