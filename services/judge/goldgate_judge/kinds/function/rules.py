"""Decides which differences from gold show a wrong solution, and whether gold itself is in doubt.

A reason is a sentence without its capital and its full stop, because reports set it into sentences of their own.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial

from goldgate_contracts.evidence import Call, Difference, Observation, Ruling
from goldgate_contracts.jobs.judge import DifferencesJudged, JudgeDifferences
from goldgate_contracts.text import shortened
from goldgate_contracts.values import OpaqueError, call_text, parse, parse_arguments
from goldgate_infra.scenarios.interface import Interface, contract_parameters
from goldgate_infra.scenarios.scenario import Scenario
from goldgate_judge.kinds.function.domain import InputDomain
from goldgate_judge.kinds.function.equivalence import Equivalence, leniencies
from goldgate_judge.kinds.function.forms import traits_for_accusing_gold
from goldgate_judge.kinds.function.gold import DRAWS_AT_RANDOM, READS_THE_CLOCK, GoldSource
from goldgate_judge.kinds.function.leaks import leak_in_statement
from goldgate_judge.kinds.function.results import Arguments, KnownResults
from goldgate_judge.kinds.function.scenario_rules import ScenarioRules

_SETTLES_TIES = re.compile(
    r"\b(ties?|tied|first|last|earliest|index|multiple|several|same|equal|stable|original)\b|more than one|order of",
    re.IGNORECASE,
)
_MAX_CALL_LENGTH = 100


class FunctionJudge:
    job_type = JudgeDifferences

    def judge(self, job: JudgeDifferences) -> DifferencesJudged:
        return FunctionRules(job).judge()


def _is_scenario(call: Call) -> bool:
    return not call.arguments.startswith("(")


def _values(call: Call) -> tuple[Arguments, object] | None:
    """Return the call's arguments and gold's result, or None unless gold returned a plain value."""
    try:
        return (parse_arguments(call.arguments), parse(call.gold.text)) if call.gold.how == "returned" else None
    except OpaqueError:
        return None


class FunctionRules:
    """Applies the rules to one job. A difference proves a solution wrong only if no rule has a doubt about it."""

    def __init__(self, job: JudgeDifferences) -> None:
        self._job = job
        self._problem = job.task.problem
        self._interface = Interface(self._problem)
        self._gold = GoldSource(job.task)
        self._lenient = leniencies(job.task, self._interface.entry_name)
        self._equivalence = Equivalence(job.task, self._lenient)
        self._has_contract = contract_parameters(job.task) is not None
        self._examples = {example.arguments: example.result for example in self._problem.examples}
        # Tests that expect an error pass invalid inputs on purpose.
        refused = {call.arguments for call in job.calls if call.gold.how == "raised"}
        self._known = [text for text in dict.fromkeys((*job.tested, *self._examples)) if text not in refused]
        names = self._interface.parameter_names(self._interface.entry_name)
        known = list(map(parse_arguments, self._known))
        self._infer_domain = partial(InputDomain, known, self._problem.specification, self._gold.strings, names)
        self._domain = self._infer_domain()
        answered = (call for call in job.calls if call.arguments in self._known)
        self._results = KnownResults([values for call in answered if (values := _values(call))])
        plain_results = [call.gold for call in job.calls if not _is_scenario(call)]
        self._works_in_place = all(gold.text == "None" or gold.how != "returned" for gold in plain_results)
        self._open_ties = set() if _SETTLES_TIES.search(self._problem.specification) else set(job.ties)
        self._input_doubts = cache(self._find_input_doubts)

    def judge(self) -> DifferencesJudged:
        return DifferencesJudged(
            witnesses=tuple(map(self._best_witness, self._job.differences)),
            gold_suspect=self._suspicion_of_gold(),
            leak=leak_in_statement(self._job.task, self._job.tested),
        )

    @cached_property
    def _scenarios(self) -> ScenarioRules:
        return ScenarioRules(self._job.task, self._gold)

    def _best_witness(self, differences: Sequence[Difference]) -> Ruling | None:
        """Choose the input that raises the fewest doubts, and among those the shortest."""
        best_call: int | None = None
        fewest_doubts: list[str] = []
        for difference in sorted(differences, key=lambda difference: len(self._job.calls[difference.call].arguments)):
            doubts = self._doubts(difference)
            if doubts is not None and (best_call is None or len(doubts) < len(fewest_doubts)):
                best_call = difference.call
                fewest_doubts = doubts
                if not doubts:
                    break
        if best_call is None:
            return None
        if any(self._sides_with_statement(difference) for difference in differences):
            return self._ruling(best_call, "this solution gives the statement's example, and gold does not")
        return self._ruling(best_call, fewest_doubts[0] if fewest_doubts else None)

    def _doubts(self, difference: Difference) -> list[str] | None:
        """Return the reasons why the difference may be no mistake, or None if it is no real difference."""
        call = self._job.calls[difference.call]
        if _is_scenario(call):
            doubts = self._scenarios.doubts(call.arguments, call.gold, difference.candidate)
        else:
            doubts = self._doubts_about_call(call, self._as_seen(difference.candidate))
        if doubts is not None and difference.call in self._open_ties:
            doubts.append("this input has several equally good answers, and the statement does not say which to give")
        return doubts

    def _doubts_about_call(self, call: Call, candidate: Observation) -> list[str] | None:
        gold = self._as_seen(call.gold)
        if gold.how == "raised":
            return [] if candidate.how != "raised" and self._gold.must_raise(gold.text) else None
        if self._equivalence.same(gold, candidate):
            return None
        doubts = [self._equivalence.doubt(gold, candidate), *self._input_doubts(call.arguments)]
        if not self._has_contract and (values := _values(call)):
            doubts += self._results.doubts(*values)
        if self._contradicts_statement(call.arguments, gold):
            doubts.append("the statement shows another result for this input than gold gives")
        return [doubt for doubt in (*doubts, self._chance) if doubt]

    @cached_property
    def _chance(self) -> str | None:
        """Say why gold's results on plain calls may not be the only right ones, if it is not deterministic."""
        entry_point = [self._interface.entry_name]
        if self._gold.reads_the_clock(entry_point):
            return READS_THE_CLOCK
        if self._gold.draws_at_random(entry_point) and not self._scenarios.is_tested_exactly(entry_point[0]):
            return DRAWS_AT_RANDOM
        return None

    def _as_seen(self, observation: Observation) -> Observation:
        """Ignore what a call does to its arguments, unless changing them is all that gold ever does."""
        return Observation(text="None") if observation.how == "changed" and not self._works_in_place else observation

    def _find_input_doubts(self, arguments: str) -> list[str]:
        return [] if self._has_contract else self._domain.doubts(parse_arguments(arguments))

    def _ruling(self, call: int, doubt: str | None) -> Ruling:
        if doubt:
            return Ruling(call=call, tier="suspected", basis="rules", reason=doubt)
        gold = self._job.calls[call].gold
        if gold.how == "raised":
            reason = f"the task asks for {gold.text} on an invalid input, and gold raises it on this one"
            return Ruling(call=call, tier="proven", basis="rules", reason=reason)
        scenario = Scenario.from_text(self._job.calls[call].arguments)
        if self._scenarios.under_contract(scenario) if scenario else self._has_contract:
            return Ruling(call=call, tier="proven", basis="contract", reason="the input meets the task's contract")
        return Ruling(call=call, tier="proven", basis="rules", reason="the input keeps what all known inputs share")

    def _contradicts_statement(self, arguments: str, result: Observation) -> bool:
        shown = self._examples.get(arguments)
        return shown is not None and self._equivalence.contradicts(shown, self._as_seen(result))

    def _sides_with_statement(self, difference: Difference) -> bool:
        call = self._job.calls[difference.call]
        gold_contradicts = self._contradicts_statement(call.arguments, call.gold)
        return gold_contradicts and not self._contradicts_statement(call.arguments, difference.candidate)

    def _suspicion_of_gold(self) -> Ruling | None:
        if self._gold.reaches_outside([self._interface.entry_name]):
            return None
        contradiction = None if self._chance else next(self._gold_contradictions(), None)
        return contradiction or next(self._gold_crashes(), None)

    def _gold_contradictions(self) -> Iterator[Ruling]:
        for place, call in enumerate(self._job.calls):
            if self._contradicts_statement(call.arguments, call.gold):
                yield Ruling(
                    call=place, tier="proven", basis="rules", reason="gold contradicts the statement's example"
                )

    @cached_property
    def _narrow_domain(self) -> InputDomain:
        return self._infer_domain(traits_for_accusing_gold)

    def _gold_crashes(self) -> Iterator[Ruling]:
        """Yield the valid inputs on which gold raises an error, the shortest first."""
        task_text = f"{self._problem.gold} {self._problem.statement} {self._job.task.tests}"
        for place, call in sorted(enumerate(self._job.calls), key=lambda numbered: len(numbered[1].arguments)):
            error = "assert" if call.gold.text == "AssertionError" else call.gold.text
            # An error that the task names is raised on purpose.
            if (
                call.gold.how != "raised"
                or error in task_text
                or _is_scenario(call)
                or (not self._has_contract and self._narrow_domain.doubts(parse_arguments(call.arguments)))
            ):
                continue
            shown = shortened(call_text(self._problem.entry_point or "", call.arguments), _MAX_CALL_LENGTH)
            crash = f"gold raises {call.gold.text} on `{shown}`"
            if self._has_contract:
                reason = f"{crash}, although the task's contract allows that input"
                yield Ruling(call=place, tier="proven", basis="contract", reason=reason)
            else:
                reason = f"{crash}, although that input is like those in the tests and the statement"
                yield Ruling(call=place, tier="suspected", basis="rules", reason=reason)
