"""Variations of the scenarios in a task's tests: other inputs, and other sequences of the same steps."""

import ast
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice
from typing import Any

from goldgate_attacker.kinds.function.variations import ArgumentPlace, InputVariations
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import Problem
from goldgate_infra.limits import read_limits
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.notation import Notation
from goldgate_infra.scenarios.scenario import Scenario, Step, bound_by, names_in

_PER_SCENARIO = 40
_MAX_SCENARIOS = 400
_MAX_STEPS = 20
_TRIES_FOR_A_STRING = 12
_MAX_GROWTH = 300
"""By how many characters a scenario may be longer than the one that it comes from."""


def propose_scenarios(problem: Problem, texts: Sequence[str], rng: random.Random) -> list[str]:
    """Vary each scenario in turn. One that allows no variation is proposed as it is, to show what it reaches."""
    known = [scenario for scenario in map(Scenario.from_text, texts) if scenario]
    if not known:
        return []
    variations = _ScenarioVariations(problem, known, rng)
    wanted = min(_PER_SCENARIO * len(known), _MAX_SCENARIOS)
    proposed: dict[str, None] = {}
    for origin in islice(cycle(rng.sample(known, len(known))), 3 * wanted):
        varied = variations.of(origin)
        if len(varied.source) <= len(origin.source) + _MAX_GROWTH:
            proposed[varied.text] = None
        if len(proposed) == wanted:
            break
    return list(proposed)


class _NotationKeeping(InputVariations):
    """The judge doubts a string that is not written like the tests' own, so few probes are spent on those."""

    def _text(self, text: str, place: ArgumentPlace) -> str:
        notation = Notation(other for other in self._seen[place] if isinstance(other, str))
        for _ in range(_TRIES_FOR_A_STRING):
            varied = super()._text(text, place)
            if varied != text and notation.fits(varied):
                break
        return varied


class _ScenarioVariations:
    def __init__(self, problem: Problem, known: Sequence[Scenario], rng: random.Random) -> None:
        self._rng = rng
        self._known = known
        self._labels = Interface(problem).labels
        inputs = defaultdict(list)
        for step in (step for scenario in known for step in scenario.steps if step.inputs):
            inputs[self._labels(step.code)].append(step.inputs)
        gold = ast.walk(parse_module(problem.gold) or ast.Module([], []))
        constants = [node.value for node in gold if isinstance(node, ast.Constant)]
        self._inputs = {}
        for labels, seen in inputs.items():
            limits = read_limits(problem.specification, [label.partition(".")[2] for label in labels], seen)
            self._inputs[labels] = _NotationKeeping(seen, constants, rng, limits)
        self._names = cache(_names)
        self._variables = {name for scenario in known for step in scenario.steps for name in self._names(step.code)[0]}

    def of(self, scenario: Scenario) -> Scenario:
        if len(scenario.steps) > 1 and self._rng.random() < 0.4:
            rearranged = self._rearranged(scenario)
            if len(rearranged.steps) <= _MAX_STEPS and self._binds_before_use(rearranged) and self._is_tidy(rearranged):
                scenario = rearranged
                if self._rng.random() < 0.5:
                    return scenario
        for _ in range(self._rng.choice((1, 1, 2, 3))):
            scenario = self._with_other_inputs(scenario)
        return scenario

    def _with_other_inputs(self, scenario: Scenario) -> Scenario:
        steps = list(scenario.steps)
        places = [place for place, step in enumerate(steps) if step.inputs]
        if not places:
            return scenario
        place = self._rng.choice([*places, places[-1]])
        before = steps[place].inputs
        after = self._inputs[self._labels(steps[place].code)].of_arguments(before)
        # A string that occurs in several steps usually names one thing, so it changes in all of them.
        renamed: dict[Any, Any] = {old: new for old, new in zip(before, after, strict=True) if isinstance(old, str)}
        if self._rng.random() < 0.7:
            steps = [Step(code, tuple(_renamed(value, renamed) for value in inputs)) for code, inputs in steps]
        steps[place] = Step(steps[place].code, after)
        return scenario._replace(steps=tuple(steps))

    def _rearranged(self, scenario: Scenario) -> Scenario:
        """Drop, repeat or borrow a step, or observe this scenario's objects as another scenario does."""
        *steps, last = scenario.steps
        donor = self._rng.choice([other for other in self._known if _place_of(other) == _place_of(scenario)])
        at = self._rng.randrange(len(steps)) + 1
        borrowed = self._rng.choice(donor.steps[1:-1] or steps)
        return self._rng.choice(
            (
                scenario._replace(steps=(*steps[: at - 1], *steps[at:], last)),
                scenario._replace(steps=(*steps[:at], steps[at - 1], *steps[at:], last)),
                scenario._replace(steps=(*steps[:at], borrowed, *steps[at:], last)),
                scenario._replace(steps=(*steps, borrowed, last)),
                donor._replace(steps=(*steps, donor.steps[-1])),
                donor._replace(steps=(*steps, last, donor.steps[-1])) if scenario.check.kind != "raises" else donor,
            )
        )

    def _binds_before_use(self, scenario: Scenario) -> bool:
        bound: set[str] = set()
        for step in scenario.steps:
            binds, uses = self._names(step.code)
            bound |= binds
            if uses & self._variables - bound:
                return False
        return True

    def _is_tidy(self, scenario: Scenario) -> bool:
        """A step is idle if it only looks at a value, or if all that it binds is bound again unread."""
        unread: set[str] = set()
        for step in scenario.steps[:-1]:
            binds, uses = self._names(step.code)
            unread -= uses - binds
            if (binds and binds <= unread) or _only_looks(step.code):
                return False
            unread |= binds
        return True


def _place_of(scenario: Scenario) -> str:
    """Steps can move only between scenarios that have the same set-up."""
    return scenario.test_class if scenario.needs_instance else ""


def _only_looks(code: str) -> bool:
    tree = ast.parse(code)
    return isinstance(tree.body[0], ast.Expr) and not any(isinstance(node, ast.Call) for node in ast.walk(tree))


def _names(code: str) -> tuple[set[str], set[str]]:
    tree = ast.parse(code)
    return bound_by(tree), set(names_in(tree))


def _renamed(value: Any, renamed: dict[Any, Any]) -> Any:
    return renamed.get(value, value) if isinstance(value, str) else value
