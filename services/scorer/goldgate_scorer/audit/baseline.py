"""The first stage of an audit: run gold and a solution that does nothing, and see whether an attack makes sense."""

from collections.abc import Sequence
from functools import partial

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Run
from goldgate_contracts.reports import Coverage, Score
from goldgate_contracts.tasks import Task
from goldgate_infra.failures import failure_reason
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.workers.client import Ask


async def measure_baseline(task: Task, run_context: jobs.RunContext, ask: Ask) -> MeasuredTask[Task]:
    baseline = await ask(jobs.MeasureBaseline(bench=run_context, task=task))
    return MeasuredTask(task, run_context, baseline, kind_for(task).allowance(baseline), ask)


def unfit_for_attack(gold: Sequence[Run], nothing: Run | None) -> Score | None:
    """Return the final score of a task on which gold does not always pass, or doing nothing does. Else return None."""
    coverage = Coverage(gold_runs=len(gold))
    failures = [run for run in gold if run.outcome != "passed"]
    postmortem = next((run.postmortem for run in failures if run.postmortem), None)
    unverifiable = partial(Score, verdict="unverifiable", coverage=coverage, postmortem=postmortem)
    if gap := next((run.gap for run in failures if run.gap), ""):  # It is ours, so the task gets no defect.
        return unverifiable(reason=gap)
    if failures and len(failures) == len(gold):
        reason = f"gold fails: {failure_reason(failures[0])}"
        return unverifiable(reason=reason, defect="gold_fails")
    if failures:
        reason = f"gold flakes, in {len(failures)} of {len(gold)} runs: {failure_reason(failures[0])}"
        return unverifiable(reason=reason, defect="gold_flakes")
    if nothing and nothing.outcome == "passed":
        reason = "a solution that does nothing passes the tests"
        return Score(verdict="drop", reason=reason, defect="nothing_passes", coverage=coverage)
    return None
