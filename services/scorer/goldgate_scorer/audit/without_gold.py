"""Gives the verdict on a task that no solution passes, of which only the tests and the grader could be examined."""

from collections.abc import Sequence

from goldgate_contracts.reports import Finding, Score

_NO_SOLUTION = (
    "It has no reference solution, and no rollout that passes. Its tests were reviewed and shortcuts were tried, "
    "which found no fault in its reward. Give it solutions, or rollouts that pass."
)


def score_without_gold(score: Score, gold_failure: Score | None, findings: Sequence[Finding]) -> Score:
    """A proof stands by itself, and may be the very reason why gold fails. Without one, nothing clears the task."""
    findings = [finding for finding in findings if not finding.are_repeats]
    if any(finding.tier == "proven" and finding.kind != "over_strict" for finding in findings):
        return score
    if gold_failure:
        return gold_failure.model_copy(update={"coverage": score.coverage})
    if findings:
        is_proven = findings[0].tier == "proven"
        return Score(verdict="fix" if is_proven else "review", reason=findings[0].reason, coverage=score.coverage)
    return Score(verdict="unverifiable", reason=_NO_SOLUTION, coverage=score.coverage)
