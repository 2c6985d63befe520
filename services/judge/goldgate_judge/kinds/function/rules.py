"""Decides which inputs are fair, which differences from gold show a wrong solution, and whether gold is in doubt.

A reason is a sentence without its capital and its full stop, because reports set it into sentences of their own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from goldgate_contracts.evidence import TOO_SLOW, Call, Difference, Observation, Ruling
from goldgate_contracts.jobs.judge import DifferencesJudged, JudgeDifferences
from goldgate_contracts.oracle import Oracle
from goldgate_contracts.syntax import parse_module
from goldgate_infra.features import Feature, features_of, is_punctuation
from goldgate_infra.large_inputs import LargeInput
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import Scenario
from goldgate_judge.jury import InputDoubts, Jury
from goldgate_judge.kinds.function import suspicions
from goldgate_judge.kinds.function.gold import DRAWS_AT_RANDOM, READS_THE_CLOCK, GoldSource
from goldgate_judge.kinds.function.leaks import leak_in_statement
from goldgate_judge.kinds.function.plain_calls import PlainCalls
from goldgate_judge.kinds.function.scenario_rules import ScenarioRules

_SETTLES_TIES = re.compile(
    r"\b(ties?|tied|first|last|earliest|index|multiple|several|same|equal|stable|original)\b|more than one|order of",
    re.IGNORECASE,
)


class FunctionJudge:
    job_type = JudgeDifferences

    def judge(self, job: JudgeDifferences) -> DifferencesJudged:
        return FunctionRules(job).judge()


class FunctionRules:
    """Applies the rules to one job. A difference proves a solution wrong only if no rule has a doubt about it."""

    def __init__(self, job: JudgeDifferences) -> None:
        self._job = job
        self._entry_name = Interface(job.task.problem).entry_name
        self._gold = GoldSource(job.task)
        self._plain = PlainCalls(job, self._gold)
        self._scenario_of = cache(Scenario.from_text)
        self._open_ties = set() if _SETTLES_TIES.search(job.task.problem.specification) else set(job.ties)
        self._set_order = {difference.call: difference.candidate for difference in job.set_order}
        self._jury = Jury(job.calls, job.differences, job.voters, job.gold_standing, self._same, self._plain.known)
        self._outvoted = list(self._find_outvoted())
        self._unfairness = cache(self._find_unfairness)

    def judge(self) -> DifferencesJudged:
        references = {voter.solution for voter in self._job.voters if voter.standing == "reference"}
        suspicion = self._suspicion_of_gold()
        fair = list(self._fair_calls()) if self._job.list_fair else []
        return DifferencesJudged(
            witnesses=tuple(
                None if solution in references else self._best_witness(solution, differences)
                for solution, differences in enumerate(self._job.differences)
            ),
            gold_suspect=suspicion,
            leak=leak_in_statement(self._job.task, self._job.tested),
            mends_gold=self._jury.mender([*self._outvoted, suspicion]) if suspicion else None,
            better_stand_in=self._jury.better_stand_in(),
            fair=tuple(fair),
            rejects=tuple(self._wrong_solutions(fair)),
        )

    @cached_property
    def _scenarios(self) -> ScenarioRules:
        return ScenarioRules(self._job.task, self._gold)

    def _same(self, call: Call, one: Observation, other: Observation) -> bool:
        if TOO_SLOW in (one.text, other.text):
            return one == other
        if scenario := self._scenario_of(call.arguments):
            return self._scenarios.same(scenario, one, other)
        return self._plain.same(one, other)

    # What is said of one call, whichever solution is accused on it.

    def _input_doubts(self, call: Call) -> InputDoubts:
        if self._scenario_of(call.arguments):
            return InputDoubts(guessed=self._scenarios.input_doubts(call.arguments))
        return self._plain.input_doubts(call)

    def _doubts_about_answer(self, position: int) -> Iterator[str]:
        """Yield the reasons why gold's answer may not be the only right one. No vote can remove them."""
        call = self._job.calls[position]
        if scenario := self._scenario_of(call.arguments):
            yield from self._scenarios.left_to_chance(scenario)
        else:
            if self._plain.contradicts_statement(call.arguments, call.gold):
                yield "the statement shows another result for this input than gold gives"
            yield from filter(None, [self._chance])
        if position in self._open_ties:
            yield "this input has several equally good answers, and the statement does not say which to give"
        if position in self._set_order and not self._same(call, call.gold, self._set_order[position]):
            yield "gold's answer on this input depends on the order in which it goes through a set"

    def _find_unfairness(self, position: int) -> list[str]:
        call = self._job.calls[position]
        if call.gold.how == "raised":  # The input is invalid on purpose, so only the vote can speak against it.
            return self._jury.doubts(position, InputDoubts())
        doubts = self._input_doubts(call)
        if LargeInput.from_text(call.arguments):  # Gold's answer is not in question, and slow rollouts have no say.
            is_slow_for_a_reference = self._jury.vote(position).dissent.references
            return [*doubts.all, *(["a reference is as slow on this input"] if is_slow_for_a_reference else [])]
        found = self._jury.doubts(position, doubts, gold_is_suspect=bool(self._outvoted))
        if self._has_new_punctuation(call) and not self._jury.vote(position).backs_gold:
            found.append("this input has spaces or signs in an arrangement that no known input has")
        return [*found, *self._doubts_about_answer(position)]

    def _has_new_punctuation(self, call: Call) -> bool:
        """Statements seldom say what such a text means. A majority of the pool is enough to remove this doubt."""
        if self._plain.has_contract or not call.arguments.startswith("("):
            return False
        return any(map(is_punctuation, features_of(call) - self._familiar))

    @cached_property
    def _own_probes(self) -> set[str]:
        """The calls and the scenarios that the task's tests already hold."""
        return {*self._job.tested, *(scenario.text for scenario in scenarios_in(self._job.task))}

    @cached_property
    def _familiar(self) -> set[Feature]:
        answered = {call.arguments: call for call in self._job.calls}
        unknown = Observation(text="<unknown object>")
        known = {*self._plain.known, *(self._own_probes if self._job.list_fair else ())}
        calls = (answered.get(text) or Call(arguments=text, gold=unknown) for text in known)
        return set[Feature]().union(*map(features_of, calls))

    @cached_property
    def _chance(self) -> str | None:
        """Say why gold's results on plain calls may not be the only right ones, if it is not deterministic."""
        if self._gold.reads_the_clock([self._entry_name]):
            return READS_THE_CLOCK
        if self._gold.draws_at_random([self._entry_name]) and not self._scenarios.is_tested_exactly(self._entry_name):
            return DRAWS_AT_RANDOM
        return None

    def _ruling_on_fair(self, position: int) -> Ruling:
        call = self._job.calls[position]
        scenario = self._scenario_of(call.arguments)
        under_contract = self._scenarios.under_contract(scenario) if scenario else self._plain.has_contract
        is_valid = call.gold.how != "raised" and not self._input_doubts(call).all
        support = self._jury.vote(position).support
        if call.gold.how == "raised":
            reason = f"the task asks for {call.gold.text} on an invalid input, and gold raises it on this one"
        elif LargeInput.from_text(call.arguments):
            reason = "it is far slower than gold on a large input that is within the statement's limits"
        elif not is_valid:
            reason = "the input is unlike the known ones, but independent solutions agree with gold on it"
        elif under_contract:
            reason = "the input meets the task's contract"
        else:
            reason = "the input keeps what all known inputs share"
        return Ruling(
            call=position,
            tier="proven",
            basis="contract" if is_valid and under_contract else "rules",
            reason=reason,
            oracle=Oracle(
                references=support.references,
                pool=support.pool,
                validator=("contract" if under_contract else "inferred") if is_valid else None,
                checker=bool(scenario and scenario.check.is_checker),
            ),
            leeway=None if scenario else self._plain.leeway(call.gold),
        )

    # Accusing a solution.

    def _best_witness(self, solution: int, differences: Sequence[Difference]) -> Ruling | None:
        """Choose the input that raises the fewest doubts, then one that the validator accepts, then the shortest."""
        calls = self._job.calls
        best: tuple[tuple[int, bool], int, list[str]] | None = None
        for difference in sorted(differences, key=lambda difference: len(calls[difference.call].arguments)):
            doubts = self._doubts(difference)
            if doubts is None:
                continue
            call = calls[difference.call]
            weakness = len(doubts), call.gold.how != "raised" and bool(self._input_doubts(call).all)
            if best is None or weakness < best[0]:
                best = weakness, difference.call, doubts
                if not any(weakness):
                    break
        if best is None:
            return None
        _, position, doubts = best
        if any(map(self._sides_with_statement, differences)):
            doubts = ["this solution gives the statement's example, and gold does not"]
        elif not doubts and self._is_a_lone_corner(solution, position):
            doubts = ["it differs from gold on only one fair input, of a sort that the tests never show"]
        if doubts:
            return Ruling(call=position, tier="suspected", basis="rules", reason=doubts[0])
        return self._ruling_on_fair(position)

    def _is_a_lone_corner(self, solution: int, position: int) -> bool:
        """A mutant is known to be damaged. A rollout is not, and on one odd input gold errs about as often."""
        call = self._job.calls[position]
        if (
            not call.arguments.startswith("(")
            or self._plain.has_contract
            or self._jury.vote(position).support.references
        ):
            return False
        if not any(voter.solution == solution for voter in self._job.voters) or features_of(call) <= self._familiar:
            return False
        return not any(each.call != position and self._doubts(each) == [] for each in self._job.differences[solution])

    def _doubts(self, difference: Difference) -> list[str] | None:
        """Return the reasons why the difference may be no mistake, or None if it is no real difference."""
        call = self._job.calls[difference.call]
        candidate = difference.candidate
        doubt = None
        if call.gold.how == "raised":
            if candidate.how == "raised" or not self._gold.must_raise(call.gold.text):
                return None
        elif self._same(call, call.gold, candidate):
            return None
        elif scenario := self._scenario_of(call.arguments):
            if not self._scenarios.can_fail(scenario, call.gold):
                return None
            doubt = self._scenarios.doubt(scenario, call.gold, candidate)
        elif candidate.text != TOO_SLOW:
            doubt = self._plain.equivalence.doubt(self._plain.as_seen(call.gold), self._plain.as_seen(candidate))
        return [*filter(None, [doubt]), *self._unfairness(difference.call)]

    def _sides_with_statement(self, difference: Difference) -> bool:
        call = self._job.calls[difference.call]
        contradicts = self._plain.contradicts_statement
        return contradicts(call.arguments, call.gold) and not contradicts(call.arguments, difference.candidate)

    # Listing the inputs that may become tests.

    def _fair_calls(self) -> Iterator[Ruling]:
        """A ruling's rank counts the features of its call that no known call has."""
        for position, call in enumerate(self._job.calls):
            if call.arguments in self._own_probes or not self._can_be_pinned(call) or self._unfairness(position):
                continue
            if not self._jury.has_silent_reference(position):
                unfamiliar = features_of(call) - self._familiar
                yield self._ruling_on_fair(position).model_copy(update={"rank": len(unfamiliar)})

    def _can_be_pinned(self, call: Call) -> bool:
        """Say whether gold's result can be written as a test that accepts every right answer."""
        gold = call.gold
        if gold.how == "raised" or "1e999" in gold.text or LargeInput.from_text(call.arguments):
            return False
        if not parse_module(gold.text):  # Gold returned an object, of which only the type is known.
            return False
        if scenario := self._scenario_of(call.arguments):
            return self._scenarios.can_fail(scenario, gold) and not self._scenarios.has_several_answers(scenario)
        return not self._plain.equivalence.several_answers and self._plain.as_seen(gold) == gold

    def _wrong_solutions(self, fair: Sequence[Ruling]) -> Iterator[tuple[int, ...]]:
        answers = defaultdict[int, list[tuple[int, Observation]]](list)
        for solution, differences in enumerate(self._job.differences if fair else ()):
            for difference in differences:
                answers[difference.call].append((solution, difference.candidate))
        for ruling in fair:
            call = self._job.calls[ruling.call]
            yield tuple(solution for solution, given in answers[ruling.call] if not self._same(call, call.gold, given))

    # Suspecting gold.

    def _find_outvoted(self) -> Iterator[Ruling]:
        """Yield the valid inputs with one right answer on which other solutions agree against gold."""
        for position, call in enumerate(self._job.calls if self._job.voters else ()):
            suspicion = self._jury.against_gold(position)
            if not suspicion or not self._can_be_pinned(call):
                continue
            rival = self._jury.vote(position).rival
            is_shown_wrong = self._plain.contradicts_statement(call.arguments, call.gold)
            has_doubts = self._input_doubts(call).all or any(self._doubts_about_answer(position))
            if is_shown_wrong or not (has_doubts or (rival and self._plain.equivalence.doubt(call.gold, rival.answer))):
                yield suspicion

    def _suspicion_of_gold(self) -> Ruling | None:
        job = self._job
        if self._gold.reaches_outside([self._entry_name]):
            return None
        if contradiction := None if self._chance else next(suspicions.contradictions(job, self._plain), None):
            return contradiction
        if self._outvoted:
            return max(self._outvoted, key=self._force)
        return next(self._crashes(), None)

    def _crashes(self) -> Iterator[Ruling]:
        """A crash that independent solutions share is the input's fault, unless a contract vouches for the input."""
        for crash in suspicions.crashes(self._job, self._plain):
            support, dissent, *_ = self._jury.vote(crash.call)
            if crash.basis == "contract" or support.references + support.pool <= dissent.references + dissent.pool:
                answered = self._jury.against_gold(crash.call)
                yield (
                    crash.model_copy(update={"agreed": answered.agreed, "oracle": answered.oracle})
                    if answered
                    else crash
                )

    def _force(self, suspicion: Ruling) -> tuple[int, int, int]:
        """The widest margin convinces most, and then the shortest input."""
        support, dissent, *_ = self._jury.vote(suspicion.call)
        length = len(self._job.calls[suspicion.call].arguments)
        return dissent.references - support.references, dissent.pool - support.pool, -length
