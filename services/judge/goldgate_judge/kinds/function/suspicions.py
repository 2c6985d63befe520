"""Finds the calls on which gold itself may be wrong, without the help of other solutions."""

from collections.abc import Iterator

from goldgate_contracts.evidence import Ruling
from goldgate_contracts.jobs.judge import JudgeDifferences
from goldgate_contracts.text import shortened
from goldgate_contracts.values import call_text
from goldgate_judge.kinds.function.plain_calls import PlainCalls

_MAX_CALL_LENGTH = 100


def contradictions(job: JudgeDifferences, plain: PlainCalls) -> Iterator[Ruling]:
    for place, call in enumerate(job.calls):
        if plain.contradicts_statement(call.arguments, call.gold):
            yield Ruling(call=place, tier="proven", basis="rules", reason="gold contradicts the statement's example")


def crashes(job: JudgeDifferences, plain: PlainCalls) -> Iterator[Ruling]:
    """Yield the valid inputs on which gold raises an error, the shortest first."""
    problem = job.task.problem
    task_text = f"{problem.gold} {problem.statement} {job.task.tests}"
    for place, call in sorted(enumerate(job.calls), key=lambda numbered: len(numbered[1].arguments)):
        error = "assert" if call.gold.text == "AssertionError" else call.gold.text
        # An error that the task names is raised on purpose.
        if call.gold.how != "raised" or error in task_text or not call.arguments.startswith("("):
            continue
        if not plain.is_very_like_known(call.arguments):
            continue
        shown = shortened(call_text(problem.entry_point or "", call.arguments), _MAX_CALL_LENGTH)
        crash = f"gold raises {call.gold.text} on `{shown}`"
        if plain.has_contract:
            reason = f"{crash}, although the task's contract allows that input"
            yield Ruling(call=place, tier="proven", basis="contract", reason=reason)
        else:
            reason = f"{crash}, although that input is like those in the tests and the statement"
            yield Ruling(call=place, tier="suspected", basis="rules", reason=reason)
