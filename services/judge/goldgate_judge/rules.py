"""The rule judge: which differences from gold show a wrong solution, and whether gold itself is in doubt."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache

from goldgate_contracts.evidence import Call, Difference, Observation, Ruling
from goldgate_contracts.jobs.judge import DifferencesJudged, JudgeDifferences
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.values import OpaqueError, parse, parse_arguments
from goldgate_judge.domain import Domain
from goldgate_judge.equivalence import Equivalence
from goldgate_judge.results import Arguments, Results

_SETTLES_TIES = re.compile(
    r"\b(ties?|tied|first|last|earliest|index|multiple|several|same|equal|stable|original)\b|more than one|order of",
    re.IGNORECASE,
)


def _values(call: Call) -> tuple[Arguments, object] | None:
    try:
        return (parse_arguments(call.arguments), parse(call.gold.text)) if call.gold.how == "returned" else None
    except OpaqueError:
        return None


class RuleJudge:
    def __init__(self, job: JudgeDifferences) -> None:
        self._job, self._problem = job, job.task.problem
        self._equivalence = Equivalence(job.task)
        self._shown = {example.arguments: example.result for example in self._problem.examples}
        # Tests that expect an error pass invalid inputs on purpose.
        refused = {call.arguments for call in job.calls if call.gold.how == "raised"}
        self._known = [text for text in dict.fromkeys((*job.tested, *self._shown)) if text not in refused]
        self._domain = Domain(list(map(parse_arguments, self._known)), self._problem.statement, self._constants())
        answered = (call for call in job.calls if call.arguments in self._known)
        self._results = Results([values for call in answered if (values := _values(call))])
        self._works_in_place = all(call.gold.text == "None" or call.gold.how != "returned" for call in job.calls)
        self._open_ties = set() if _SETTLES_TIES.search(self._problem.statement) else set(job.ties)
        self._input_doubts = cache(self._find_input_doubts)

    def judge(self) -> DifferencesJudged:
        return DifferencesJudged(
            witnesses=tuple(map(self._best_witness, self._job.differences)),
            gold_suspect=next(self._gold_contradictions(), None) or next(self._gold_crashes(), None),
        )

    def _best_witness(self, differences: Sequence[Difference]) -> Ruling | None:
        """The shortest input that raises no doubt, or else the one that raises the fewest."""
        best: tuple[list[str], int] | None = None
        for difference in sorted(differences, key=lambda each: len(self._job.calls[each.call].arguments)):
            doubts = self._doubts(difference)
            if doubts is not None and (best is None or len(doubts) < len(best[0])):
                best = doubts, difference.call
                if not doubts:
                    break
        if best is None:
            return None
        doubts, call = best
        if any(self._sides_with_statement(difference) for difference in differences):
            doubts = ["this solution gives the statement's example, and gold does not"]
        return self._ruling(call, doubts[0] if doubts else None)

    def _doubts(self, difference: Difference) -> list[str] | None:
        """None when the difference shows nothing."""
        call = self._job.calls[difference.call]
        gold, candidate = self._as_seen(call.gold), self._as_seen(difference.candidate)
        if gold.how == "raised" or self._equivalence.same(gold, candidate):
            return None
        doubts = [self._equivalence.doubt(gold, candidate), *self._input_doubts(call.arguments)]
        if not self._job.task.contract and (values := _values(call)):
            doubts += self._results.doubts(*values)
        if difference.call in self._open_ties:
            doubts.append("gold breaks a tie on this input, and the statement does not say how")
        if self._contradicts_statement(call.arguments, gold):
            doubts.append("gold contradicts the statement on this input")
        return [doubt for doubt in doubts if doubt]

    def _as_seen(self, observation: Observation) -> Observation:
        """What a function does to its arguments matters only if that is all it does."""
        return Observation(text="None") if observation.how == "changed" and not self._works_in_place else observation

    def _find_input_doubts(self, arguments: str) -> list[str]:
        return [] if self._job.task.contract else self._domain.doubts(parse_arguments(arguments))

    def _ruling(self, call: int, doubt: str | None) -> Ruling:
        if doubt:
            return Ruling(call=call, tier="suspected", basis="rules", reason=doubt)
        if self._job.task.contract:
            return Ruling(call=call, tier="proven", basis="contract", reason="the input meets the task's contract")
        return Ruling(call=call, tier="proven", basis="rules", reason="the input keeps what all known inputs share")

    def _contradicts_statement(self, arguments: str, result: Observation) -> bool:
        shown = self._shown.get(arguments)
        return shown is not None and not self._equivalence.same(Observation(text=shown), self._as_seen(result))

    def _sides_with_statement(self, difference: Difference) -> bool:
        call = self._job.calls[difference.call]
        return self._contradicts_statement(call.arguments, call.gold) and not self._contradicts_statement(
            call.arguments, difference.candidate
        )

    def _gold_contradictions(self) -> Iterator[Ruling]:
        for place, call in enumerate(self._job.calls):
            if self._contradicts_statement(call.arguments, call.gold):
                yield Ruling(
                    call=place, tier="proven", basis="rules", reason="gold contradicts the statement's example"
                )

    def _gold_crashes(self) -> Iterator[Ruling]:
        """An error that the task names is raised on purpose."""
        named = f"{self._problem.gold} {self._problem.statement} {self._job.task.tests}"
        for place, call in sorted(enumerate(self._job.calls), key=lambda each: len(each[1].arguments)):
            error = "assert" if call.gold.text == "AssertionError" else call.gold.text
            if call.gold.how == "raised" and error not in named and not self._input_doubts(call.arguments):
                if self._job.task.contract:
                    reason = "gold crashes on an input that meets the task's contract"
                    yield Ruling(call=place, tier="proven", basis="contract", reason=reason)
                else:
                    reason = "gold crashes on an input that keeps what all known inputs share"
                    yield Ruling(call=place, tier="suspected", basis="rules", reason=reason)

    def _constants(self) -> str:
        nodes = list(ast.walk(parse_module(self._problem.gold) or ast.Module([], [])))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        return " ".join(value for value in constants if isinstance(value, str))


def judge_differences(job: JudgeDifferences) -> DifferencesJudged:
    return RuleJudge(job).judge()
