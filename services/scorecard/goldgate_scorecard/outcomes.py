"""How a scorecard closes. Pure functions of the evidence."""

from goldgate_contracts.inbox import Comparison
from goldgate_contracts.scorecards import MIN_SAMPLES, Outcome, ScorecardClosed, VersionsCompared


def of_repair(card: str, compared: VersionsCompared) -> ScorecardClosed:
    """A sample is one attack attempt, or one later rollout, on the repaired version."""
    before, after = compared.before, compared.after
    samples = after.report.coverage.attempts + len(after.report.rollouts)
    measured = (
        Comparison(measure="new wrong solutions that pass", before=f"{before.exploits}", after=f"{after.exploits}"),
        Comparison(
            measure="correct solutions that fail",
            before=f"{before.correct_rejected + bool(before.report.defect)}",
            after=f"{after.correct_rejected + bool(after.report.defect)}",
        ),
    )

    def closed(outcome: Outcome, reason: str) -> ScorecardClosed:
        return ScorecardClosed(card=card, outcome=outcome, reason=reason, samples=samples, measured=measured)

    if before.report.verdict == "unverifiable":
        return closed("no_evidence", f"there is no baseline: {before.report.reason}")
    if after.report.defect or after.correct_rejected > before.correct_rejected:
        return closed("worse", after.report.reason if after.report.defect else "the tests reject a correct solution")
    if samples < MIN_SAMPLES:
        return closed("no_evidence", f"there are {samples} samples, and a verdict takes {MIN_SAMPLES}")
    if after.exploits < before.exploits:
        return closed("improved", "the new tests reject wrong solutions that they were not built from")
    return closed("stable", "no new wrong solution tells the two versions apart")
