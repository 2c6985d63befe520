"""Infers which scenarios a task is about, from those in its own tests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import Scenario
from goldgate_judge.kinds.function.domain import InputDomain
from goldgate_judge.kinds.function.forms import traits_of_form

_ORDERED_STRUCTURE = re.compile(r"search tree|\bBST\b|\bheap\b|(?<!un)sorted (?:\w+ )?(?:linked )?list", re.IGNORECASE)


class _Inputs(NamedTuple):
    """Values that belong together, with the label of each."""

    labels: tuple[str, ...]
    values: tuple[Any, ...]


class ScenarioDomain:
    def __init__(self, known: Sequence[Scenario], interface: Interface, statement: str, constants: str) -> None:
        self._interface = interface
        self._statement = statement
        self._constants = constants
        self._known: dict[tuple[str, ...], list[tuple[Any, ...]]] = defaultdict(list)
        for labels, values in (group for scenario in known for group in self._groups(scenario)):
            self._known[labels].append(values)
        self._mentions = {mention for scenario in known for mention in self._names_mentioned(scenario)}
        self._orders = set(map(self._order_of_nodes, known))
        self._domain = cache(self._infer)

    def doubts(self, scenario: Scenario) -> list[str]:
        """Describe each way in which the scenario is unlike all the known ones."""
        doubts = [
            doubt
            for labels, values in self._groups(scenario)
            if labels in self._known and values not in self._known[labels]
            for doubt in self._domain(labels).doubts(values)
        ]
        if any(labels not in self._known for labels, _ in self._calls(scenario)):
            doubts.append("the tests make one of these calls only where they expect an error")
        for label, is_repeated in self._names_mentioned(scenario) - self._mentions:
            usual = "is new" if is_repeated else "was already used in an earlier step"
            doubts.append(f"in every test, the value of `{label.partition('.')[2]}` {usual}")
        if _ORDERED_STRUCTURE.search(self._statement) and self._order_of_nodes(scenario) not in self._orders:
            doubts.append("the task is about an ordered structure, and no test builds one whose values have this order")
        return doubts

    def _calls(self, scenario: Scenario) -> Iterator[_Inputs]:
        """Yield the inputs of each call, and of each assignment."""
        for step in scenario.steps:
            call = _Inputs((), ())
            for label, value in zip(self._interface.labels(step.code), step.inputs, strict=True):
                if call.labels and (label in call.labels or _callee(label) != _callee(call.labels[0])):
                    yield call
                    call = _Inputs((), ())
                call = _Inputs((*call.labels, label), (*call.values, value))
            if call.labels:
                yield call

    def _groups(self, scenario: Scenario) -> Iterator[_Inputs]:
        """Yield each call's inputs. Those after a first call with a list come again with it, as they may index it."""
        calls = list(self._calls(scenario))
        yield from calls
        for later in calls[1:]:
            if later.labels != calls[0].labels and any(isinstance(value, list | tuple) for value in calls[0].values):
                yield _Inputs(calls[0].labels + later.labels, calls[0].values + later.values)

    def _infer(self, labels: tuple[str, ...]) -> InputDomain:
        names = [label.partition(".")[2] for label in labels]
        return InputDomain(self._known[labels], self._statement, self._constants, names, traits_of_form)

    def _names_mentioned(self, scenario: Scenario) -> set[tuple[str, bool]]:
        """Say for each string whether an earlier call has it, as when a user is removed who was added before."""
        mentions = set()
        earlier = ""
        for labels, values in self._calls(scenario):
            pairs = zip(labels, values, strict=True)
            mentions |= {
                (label, repr(value) in earlier) for label, value in pairs if isinstance(value, str) and earlier
            }
            earlier += repr(values)
        return mentions

    def _order_of_nodes(self, scenario: Scenario) -> tuple[object, ...]:
        """Return how the scenario links up objects, with the rank of each number that it builds one from."""
        steps = [step for step in scenario.steps if any(map(self._builds_node, self._interface.labels(step.code)))]
        numbers = [value for step in steps for value in step.inputs if type(value) in (int, float)]
        if len(numbers) < 2:
            return ()
        return tuple(step.code for step in steps), tuple(sorted(numbers).index(number) for number in numbers)

    def _builds_node(self, label: str) -> bool:
        return label[:1].isupper()


def _callee(label: str) -> str:
    return label.partition(".")[0]
