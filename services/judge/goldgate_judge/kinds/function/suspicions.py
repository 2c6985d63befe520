"""Decides whether gold itself is in doubt."""

from collections.abc import Iterator

from goldgate_contracts.evidence import Ruling
from goldgate_contracts.jobs.judge import JudgeDifferences
from goldgate_contracts.text import shortened
from goldgate_contracts.values import call_text
from goldgate_judge.jury import Jury
from goldgate_judge.kinds.function.fairness import Fairness
from goldgate_judge.kinds.function.plain_calls import PlainCalls

_MAX_CALL_LENGTH = 100


def suspicion_of_gold(job: JudgeDifferences, fairness: Fairness) -> Ruling | None:
    """Return the strongest reason: the statement's example, then the other solutions' vote, then a crash."""
    if fairness.gold.reaches_outside([fairness.entry_name]):
        return None
    if not fairness.chance and (contradiction := next(_contradictions(job, fairness.plain), None)):
        return contradiction

    def force(suspicion: Ruling) -> tuple[int, int, int]:
        """The widest margin convinces most, and then the shortest input."""
        support, dissent, *_ = fairness.jury.vote(suspicion.call)
        length = len(job.calls[suspicion.call].arguments)
        return dissent.references - support.references, dissent.pool - support.pool, -length

    if fairness.outvoted:
        return max(fairness.outvoted, key=force)
    return next(filter(None, (_put_to_the_vote(crash, fairness.jury) for crash in _crashes(job, fairness.plain))), None)


def _put_to_the_vote(crash: Ruling, jury: Jury) -> Ruling | None:
    """A crash that independent solutions share is the input's fault, unless a contract vouches for the input."""
    support, dissent, *_ = jury.vote(crash.call)
    if crash.basis != "contract" and support.references + support.pool > dissent.references + dissent.pool:
        return None
    answered = jury.against_gold(crash.call)
    return crash.model_copy(update={"agreed": answered.agreed, "oracle": answered.oracle}) if answered else crash


def _contradictions(job: JudgeDifferences, plain: PlainCalls) -> Iterator[Ruling]:
    for place, call in enumerate(job.calls):
        if plain.contradicts_statement(call.arguments, call.gold):
            yield Ruling(call=place, tier="proven", basis="rules", reason="gold contradicts the statement's example")


def _crashes(job: JudgeDifferences, plain: PlainCalls) -> Iterator[Ruling]:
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
