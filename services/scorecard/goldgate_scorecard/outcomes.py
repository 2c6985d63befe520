"""Decides a scorecard's outcome from its evidence. These functions are pure, so that a replay can repeat them."""

from goldgate_contracts.inbox import Comparison, VersionWritten
from goldgate_contracts.scorecards import MIN_SAMPLES, Outcome, ScorecardClosed, Side, VersionsCompared
from goldgate_infra.agents import MONTH, AgentHistory
from goldgate_infra.facts import Fact

# How far the mean experience score, from 1 to 5, must move for a lesson to count as improved or worse.
IMPROVED = 0.3
WORSE = -0.5


def of_repair(card: str, compared: VersionsCompared) -> ScorecardClosed:
    """Compare a task before and after its repair. A sample is one attack attempt or one later rollout."""
    before = compared.before
    after = compared.after
    samples = after.report.coverage.attempts + len(after.report.rollouts)
    measured = (
        Comparison(measure="new wrong solutions that pass", before=f"{before.exploits}", after=f"{after.exploits}"),
        Comparison(measure="correct solutions that fail", before=f"{_rejected(before)}", after=f"{_rejected(after)}"),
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


def _rejected(side: Side) -> int:
    """Count the correct solutions that fail. A task with a defect counts as failing one more."""
    return side.correct_rejected + (1 if side.report.defect else 0)


def of_lesson(version: Fact[VersionWritten], agent_history: AgentHistory, is_final: bool) -> ScorecardClosed | None:
    """Compare an agent's experience scores before and after a lesson, or return None to wait for more evidence.

    A sample is one judged conversation of the lesson's task type.
    """
    card = version.event.card
    applied = version.time
    before = version.event.mean_before
    assert before
    assessments = agent_history.between(applied, task_type=before.task_type)
    later = [assessment for assessment in assessments if assessment.reliability]
    after = agent_history.mean(before.task_type, applied)
    if not is_final and (not later or after.samples < len(later)):
        return None
    if not later:
        return ScorecardClosed(card=card, outcome="no_opportunity", reason=f"{before.task_type} never came up")
    if before.value and after.value and after.judge != before.judge:
        # Two judges' scores do not compare, so the baseline is taken from the later judge too.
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
    reason = f"the experience moved by {gain:+.2f}"
    if gain >= IMPROVED:
        return closed("improved", reason)
    return closed("worse" if gain <= WORSE else "stable", reason)
