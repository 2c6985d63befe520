"""How a scorecard closes. Pure functions of the evidence."""

from goldgate_contracts.inbox import Comparison, VersionWritten
from goldgate_contracts.scorecards import MIN_SAMPLES, Outcome, ScorecardClosed, VersionsCompared
from goldgate_infra.agents import MONTH, AgentHistory
from goldgate_infra.facts import Fact

IMPROVED, WORSE = 0.3, -0.5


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


def of_lesson(version: Fact[VersionWritten], agent_history: AgentHistory, is_final: bool) -> ScorecardClosed | None:
    """A sample is one judged conversation of the lesson's task type. None is that it must wait."""
    card, before, applied = version.event.card, version.event.mean_before, version.time
    assert before
    later = [each for each in agent_history.between(applied, task_type=before.task_type) if each.reliability]
    after = agent_history.mean(before.task_type, applied)
    if not is_final and (not later or after.samples < len(later)):
        return None
    if not later:
        return ScorecardClosed(card=card, outcome="no_opportunity", reason=f"{before.task_type} never came up")
    if before.value and after.value and after.judge != before.judge:
        before = agent_history.mean(before.task_type, applied - MONTH, applied, after.judge)
    measure = f"mean experience in {before.task_type}, from {before.samples} conversations to {after.samples}"
    old, new = (f"{mean.value:.2f}" if mean.value else "none" for mean in (before, after))
    measured = (Comparison(measure=measure, before=old, after=new),)

    def closed(outcome: Outcome, reason: str) -> ScorecardClosed:
        return ScorecardClosed(card=card, outcome=outcome, reason=reason, samples=after.samples, measured=measured)

    if not before.value:
        return closed(
            "no_evidence", "there is no baseline: this judge had scored no such conversation in the 30 days before"
        )
    if not after.value or after.samples < MIN_SAMPLES:
        counts = f"{after.samples} of {len(later)} later conversations were judged"
        return closed("no_evidence", f"{counts}, and a verdict takes {MIN_SAMPLES}")
    gain = round(after.value - before.value, 4)
    outcome: Outcome = "improved" if gain >= IMPROVED else "worse" if gain <= WORSE else "stable"
    return closed(outcome, f"the experience moved by {gain:+.2f}")
