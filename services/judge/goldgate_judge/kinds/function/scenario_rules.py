"""What the rules know of a scenario: whether it is valid, and which answers are right."""

import re
from collections.abc import Iterator
from functools import cache

from goldgate_contracts.evidence import Observation
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.interface import Interface, contract_parameters
from goldgate_infra.scenarios.scenario import Check, Scenario
from goldgate_judge.kinds.function.equivalence import Equivalence, Leniency, leniencies, leniency_of, tolerances_in
from goldgate_judge.kinds.function.gold import DRAWS_AT_RANDOM, READS_THE_CLOCK, GoldSource
from goldgate_judge.kinds.function.scenario_domain import ScenarioDomain

_CALLED = re.compile(r"(\w+)\(")


class ScenarioRules:
    def __init__(self, task: FunctionTask, gold: GoldSource) -> None:
        self._task = task
        self._gold = gold
        self._interface = Interface(task.problem)
        self._has_contract = contract_parameters(task) is not None
        known = scenarios_in(task)
        # Tests that expect an error pass invalid inputs on purpose.
        valid = [scenario for scenario in known if scenario.check.kind != "raises"]
        self._domain = ScenarioDomain(valid, self._interface, task.problem.specification, gold.strings)
        self._with_several_answers = {self._subject(each) for each in known if each.check.kind == "choice"}
        self._loosely_tested = {self._subject(each) for each in valid if each.check.kind not in ("equal", "truth")}
        self._equivalence = cache(self._find_equivalence)
        self.input_doubts = cache(self._find_input_doubts)

    def is_tested_exactly(self, function: str) -> bool:
        return function not in self._loosely_tested

    def under_contract(self, scenario: Scenario) -> bool:
        """The contract speaks of the entry point, so it vouches for a scenario only if all inputs go there."""
        functions = set(self._called(scenario)) - self._interface.classes
        return self._has_contract and functions == {self._interface.entry_name}

    def same(self, scenario: Scenario, one: Observation, other: Observation) -> bool:
        if scenario.check.kind == "helper":
            return one.how == other.how
        return self._equivalence(self._subject(scenario), scenario.check).same(one, other)

    def can_fail(self, scenario: Scenario, gold: Observation) -> bool:
        """A condition that gold does not meet was written for other inputs, and says nothing about these."""
        kind = scenario.check.kind
        return kind != "raises" and (kind != "condition" or gold.text == "True")

    def has_several_answers(self, scenario: Scenario) -> bool:
        equivalence = self._equivalence(self._subject(scenario), scenario.check)
        is_open = equivalence.several_answers or equivalence.any_order
        return scenario.check.kind == "bound" or (is_open and not scenario.check.is_checker)

    def doubt(self, scenario: Scenario, gold: Observation, candidate: Observation) -> str | None:
        """Return why a difference might still be no mistake. A checker's condition holds of every right answer."""
        if scenario.check.is_checker:
            return None
        if scenario.check.kind == "bound" and candidate.how == "returned":
            return "no test demands an exact value here, so there may be more than one right answer"
        return self._equivalence(self._subject(scenario), scenario.check).doubt(gold, candidate)

    def left_to_chance(self, scenario: Scenario) -> Iterator[str]:
        called = self._called(scenario)
        if self._gold.reads_the_clock(called):
            yield READS_THE_CLOCK
        is_exact = not scenario.check.is_checker
        if self._gold.draws_at_random(called) and is_exact and not self.is_tested_exactly(self._subject(scenario)):
            yield DRAWS_AT_RANDOM

    def _find_input_doubts(self, text: str) -> list[str]:
        scenario = Scenario.from_text(text)
        assert scenario
        return [] if self.under_contract(scenario) else self._domain.doubts(scenario)

    def _called(self, scenario: Scenario) -> list[str]:
        """Return the solution's functions, methods and classes that the scenario calls."""
        names = (name for step in scenario.steps for name in reversed(_CALLED.findall(step.code)))
        return [name for name in names if name in self._interface.parameters or name in self._interface.names]

    def _subject(self, scenario: Scenario) -> str:
        """Name the function whose work the scenario observes, which is taken to be the last that it calls."""
        functions = [name for name in self._called(scenario) if name not in self._interface.classes]
        return functions[-1] if functions else ""

    def _find_equivalence(self, subject: str, check: Check) -> Equivalence:
        lenient: set[Leniency] = leniencies(self._task, subject) & {"order", "container", "rounding"}
        lenient.update(filter(None, map(leniency_of, _CALLED.findall(check.form))))
        if check.kind in ("truth", "condition"):
            lenient.add("truth")
        elif subject in self._with_several_answers:
            lenient.add("property")
        return Equivalence(self._task, lenient, tolerance=max(tolerances_in(check.form), default=0))
