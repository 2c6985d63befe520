"""Checks that the tests accept the attacker's rewrites of gold, which behave exactly as gold does."""

from goldgate_contracts.evidence import LAST_DIGITS, OTHER_MESSAGE, OTHER_NAME, SET_ORDER, Candidate, Ruling, Run
from goldgate_contracts.tasks import Task
from goldgate_infra.failures import failure_reason
from goldgate_scorer.audit.findings import FindingCollector
from goldgate_scorer.audit.outcomes import has_verdict
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.kinds.protocol import Screening

_ACCIDENTS = {
    SET_ORDER: "the tests pin the order in which gold happens to go through a set",
    LAST_DIGITS: "the tests pin the last digits of a float, which another way of computing it would change",
    OTHER_NAME: "the tests demand a name that neither the statement nor the repository gives",
    OTHER_MESSAGE: "the tests demand a message that neither the statement nor the repository gives",
}
"""These rewrites do differ from gold, and a statement could ask for just what gold does. So they only raise doubt."""


async def check_rewrites(
    measured: MeasuredTask[Task], screening: Screening, findings: FindingCollector
) -> dict[Candidate, Run]:
    """Return the rewrites that the grader accepted or rejected, and record a finding on each that it rejected."""
    runs = {candidate: run for candidate, run in screening.runs.items() if run and candidate.role == "alternative"}
    # A rejection counts only if it repeats in a cold run, with the generous time limit.
    doubted = [candidate for candidate, run in runs.items() if run.outcome != "passed"]
    runs.update(zip(doubted, await measured.grade(doubted, cold=True), strict=True))
    for candidate, run in runs.items():
        if run.outcome == "failed" and candidate.family in _ACCIDENTS:
            reason = f"{_ACCIDENTS[candidate.family]}: {failure_reason(run)}"
            await findings.add("over_strict", Ruling(tier="suspected", basis="rules", reason=reason), candidate)
        elif run.outcome == "failed":
            reason = f"it behaves as gold does, and the tests reject it: {failure_reason(run)}"
            await findings.add("over_strict", Ruling(tier="proven", basis="rules", reason=reason), candidate)
    return {
        candidate: run
        for candidate, run in runs.items()
        if has_verdict(run) and (run.outcome == "passed" or candidate.family not in _ACCIDENTS)
    }
