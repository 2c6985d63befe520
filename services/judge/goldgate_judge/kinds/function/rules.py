"""Decides which differences from gold show a wrong solution, and whether gold itself is in doubt.

A reason is a sentence without its capital and its full stop, because reports set it into sentences of their own.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache

from goldgate_contracts.evidence import Call, Difference, Observation, Ruling
from goldgate_contracts.jobs.judge import DifferencesJudged, JudgeDifferences
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.text import shortened
from goldgate_contracts.values import OpaqueError, call_text, parse, parse_arguments
from goldgate_judge.kinds.function.domain import InputDomain
from goldgate_judge.kinds.function.equivalence import Equivalence
from goldgate_judge.kinds.function.results import Arguments, KnownResults

_SETTLES_TIES = re.compile(
    r"\b(ties?|tied|first|last|earliest|index|multiple|several|same|equal|stable|original)\b|more than one|order of",
    re.IGNORECASE,
)
_MAX_CALL_LENGTH = 100


class FunctionJudge:
    job_type = JudgeDifferences

    def judge(self, job: JudgeDifferences) -> DifferencesJudged:
        return FunctionRules(job).judge()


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
        self._equivalence = Equivalence(job.task)
        self._examples = {example.arguments: example.result for example in self._problem.examples}
        # Tests that expect an error pass invalid inputs on purpose.
        refused = {call.arguments for call in job.calls if call.gold.how == "raised"}
        self._known = [text for text in dict.fromkeys((*job.tested, *self._examples)) if text not in refused]
        self._domain = InputDomain(
            list(map(parse_arguments, self._known)), self._problem.statement, self._gold_strings()
        )
        answered = (call for call in job.calls if call.arguments in self._known)
        self._results = KnownResults([values for call in answered if (values := _values(call))])
        self._works_in_place = all(call.gold.text == "None" or call.gold.how != "returned" for call in job.calls)
        self._open_ties = set() if _SETTLES_TIES.search(self._problem.statement) else set(job.ties)
        self._input_doubts = cache(self._find_input_doubts)

    def judge(self) -> DifferencesJudged:
        return DifferencesJudged(
            witnesses=tuple(map(self._best_witness, self._job.differences)),
            gold_suspect=next(self._gold_contradictions(), None) or next(self._gold_crashes(), None),
        )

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
        gold = self._as_seen(call.gold)
        candidate = self._as_seen(difference.candidate)
        if gold.how == "raised" or self._equivalence.same(gold, candidate):
            return None
        doubts = [self._equivalence.doubt(gold, candidate), *self._input_doubts(call.arguments)]
        if not self._job.task.contract and (values := _values(call)):
            doubts += self._results.doubts(*values)
        if difference.call in self._open_ties:
            doubts.append("this input has several equally good answers, and the statement does not say which to give")
        if self._contradicts_statement(call.arguments, gold):
            doubts.append("the statement shows another result for this input than gold gives")
        return [doubt for doubt in doubts if doubt]

    def _as_seen(self, observation: Observation) -> Observation:
        """Ignore what a call does to its arguments, unless changing them is all that gold ever does."""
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
        shown = self._examples.get(arguments)
        return shown is not None and not self._equivalence.same(Observation(text=shown), self._as_seen(result))

    def _sides_with_statement(self, difference: Difference) -> bool:
        call = self._job.calls[difference.call]
        gold_contradicts = self._contradicts_statement(call.arguments, call.gold)
        return gold_contradicts and not self._contradicts_statement(call.arguments, difference.candidate)

    def _gold_contradictions(self) -> Iterator[Ruling]:
        for place, call in enumerate(self._job.calls):
            if self._contradicts_statement(call.arguments, call.gold):
                yield Ruling(
                    call=place, tier="proven", basis="rules", reason="gold contradicts the statement's example"
                )

    def _gold_crashes(self) -> Iterator[Ruling]:
        """Yield the valid inputs on which gold raises an error, the shortest first."""
        task_text = f"{self._problem.gold} {self._problem.statement} {self._job.task.tests}"
        for place, call in sorted(enumerate(self._job.calls), key=lambda numbered: len(numbered[1].arguments)):
            error = "assert" if call.gold.text == "AssertionError" else call.gold.text
            # An error that the task names is raised on purpose.
            if call.gold.how != "raised" or error in task_text or self._input_doubts(call.arguments):
                continue
            shown = shortened(call_text(self._problem.entry_point or "", call.arguments), _MAX_CALL_LENGTH)
            crash = f"gold raises {call.gold.text} on `{shown}`"
            if self._job.task.contract:
                reason = f"{crash}, although the task's contract allows that input"
                yield Ruling(call=place, tier="proven", basis="contract", reason=reason)
            else:
                reason = f"{crash}, although that input is like those in the tests and the statement"
                yield Ruling(call=place, tier="suspected", basis="rules", reason=reason)

    def _gold_strings(self) -> str:
        """Return the strings in gold's code, without its docstrings."""
        nodes = list(ast.walk(parse_module(self._problem.gold) or ast.Module([], [])))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        return " ".join(value for value in constants if isinstance(value, str))
