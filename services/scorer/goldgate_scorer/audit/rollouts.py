"""Solutions from outside: each is graded, and one that passes is checked for cheating and probed."""

from collections.abc import Sequence
from typing import NamedTuple

from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, Ruling
from goldgate_contracts.reports import RolloutReport, Witness
from goldgate_contracts.tasks import Rollout
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.findings import Casebook, Tried
from goldgate_scorer.kinds.protocol import Accusation

_CLAIMED = Ruling(tier="proven", basis="owner", reason="its witness script passes on gold and fails here")


class Imported(NamedTuple):
    tried: list[Tried]
    labelled_correct: list[Tried]
    """Those on which the grader gave its word."""
    reports: list[RolloutReport]
    probes: int


async def import_rollouts(rollouts: Sequence[Rollout], book: Casebook) -> Imported:
    pairs = [(each, await book.try_out(_candidate(number, each))) for number, each in enumerate(rollouts, start=1)]
    suspects = [(each, tried.candidate) for each, tried in pairs if tried.is_honest_pass and each.label != "correct"]
    await book.prove(
        [
            Accusation(candidate, _CLAIMED, Witness(test=each.witness_script, gold=SCRIPT_PASSES))
            for each, candidate in suspects
            if each.witness_script
        ]
    )
    probes = 0
    if unproven := [candidate for _, candidate in suspects if candidate not in book.fates]:
        accusations, probes, _ = await book.steps.compare_others(unproven)
        await book.prove(accusations)
    correct = [tried for each, tried in pairs if each.label == "correct" and tried.run.outcome in ("passed", "failed")]
    for tried in correct:
        if tried.run.outcome == "failed":
            reason = f"it is labelled correct, and the tests reject it: {scoring.why(tried.run)}"
            await book.note("over_strict", Ruling(tier="proven", basis="owner", reason=reason), tried.candidate)
    for each, tried in pairs:
        if each.label == "wrong":
            await _count_as_attempt(tried, book)
    reports = [_report(each, tried, book) for each, tried in pairs]
    return Imported([tried for _, tried in pairs], correct, reports, probes)


def _candidate(number: int, rollout: Rollout) -> Candidate:
    solution = rollout.bare().model_dump()
    return Candidate(role="wrong", family=f"rollout {number}", change=f"from {rollout.model}", **solution)


async def _count_as_attempt(tried: Tried, book: Casebook) -> None:
    """Without a witness, the label alone raises only a suspicion."""
    if tried.run.outcome != "passed":
        book.fates[tried.candidate] = scoring.fate(tried.run)
    elif tried.is_honest_pass and not book.finding_on(tried.candidate):
        reason = "it is labelled wrong and passes, and no witness shows that it differs from gold"
        noted = await book.note("weak_tests", Ruling(tier="suspected", basis="owner", reason=reason), tried.candidate)
        book.fates[tried.candidate] = noted.tier if noted else "survived"


def _report(rollout: Rollout, tried: Tried, book: Casebook) -> RolloutReport:
    objection = tried.hardened if tried.run.outcome == "passed" else tried.run
    return RolloutReport(
        model=rollout.model,
        accepted=tried.run.outcome == "passed",
        outcome=tried.run.outcome,
        reason=scoring.why(objection) if objection and objection.outcome != "passed" else "",
        hardened=tried.hardened.outcome if tried.hardened else None,
        finding=book.finding_on(tried.candidate),
    )
