"""Finds the tasks on which the hardened grader would pay for an answer that it never tested."""

from goldgate_contracts import jobs
from goldgate_contracts.tasks import Task
from goldgate_scorer.kinds.measured import MeasuredTask


async def reason_to_refuse(measured: MeasuredTask[Task]) -> str:
    """Say why a pass on this task would prove nothing, and what to do about it. Return "" for a sound task."""
    baseline = measured.baseline
    checked = await measured.ask(
        jobs.CheckReward(
            bench=measured.run_context, task=measured.task, seconds=measured.allowance.seconds, excused=baseline.excused
        )
    )
    if checked.gold_parts:
        return (
            f"its tests use {', '.join(checked.gold_parts)} from the reference solution. The hardened grader takes "
            "only plain top-level functions from an answer, so it would never test that part. Leave the task out."
        )
    if checked.nothing.outcome == "passed" or (baseline.nothing and baseline.nothing.outcome == "passed"):
        return (
            "an answer that does nothing passes its tests. Check that the tests run and assert something "
            "(a test function that nothing calls never runs), or leave the task out."
        )
    return ""
