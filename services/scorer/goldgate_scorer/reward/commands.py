"""The hardened grader on the owner's command: as a program, or on a batch of solutions."""

from contextlib import suppress

from goldgate_contracts import jobs
from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.evidence import Run
from goldgate_contracts.repairs import GraderExported, GraderRequested, GradingRequested, SolutionsGraded
from goldgate_contracts.tasks import FunctionTask, RepositoryTask, SandboxName, Task
from goldgate_infra.errors import GoldgateError
from goldgate_infra.tasks import task_of
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.pipeline import steps_for
from goldgate_scorer.kinds.protocol import Steps
from goldgate_scorer.workers.bounded import in_lanes
from goldgate_scorer.workers.client import Workers, WorkFailedError


async def export_grader(request: GraderRequested, workers: Workers) -> GraderExported:
    sandbox = (await workers.bus.get(AuditRequested, request.audit)).event.sandbox
    await workers.meet(jobs.IntroduceGate)
    tasks = {listing.id: await task_of(workers.bus, listing.hash) for listing in request.tasks}
    excused: dict[str, dict[str, str]] = {}
    refused: dict[str, str] = {}

    async def check(name: str) -> None:
        # A task that cannot run here may run where the program is used. Then every test must plainly pass.
        with suppress(WorkFailedError):
            steps = await _measured(tasks[name], sandbox, workers)
            excused[name] = steps.baseline.excused
            if refusal := await _refusal(steps):
                refused[name] = f"This task gives no reward, because {refusal}"

    await in_lanes(tasks, check)
    bundled = await workers.ask(jobs.BundleGrader(tasks=tasks, excused=excused, refused=refused))
    return GraderExported(program=bundled.program, refused=refused)


async def grade(request: GradingRequested, workers: Workers) -> SolutionsGraded:
    """A task whose reward would mean nothing is an error, and never a zero or a one."""
    await workers.meet(jobs.IntroduceGate)
    runs: dict[str, tuple[Run, ...]] = {}

    async def grade_all(key: str) -> None:
        task = await task_of(workers.bus, key)
        steps = await _measured(task, request.sandbox, workers)
        if refusal := await _refusal(steps):
            raise GoldgateError(f"The task {task.statement[:60]!r} gives no reward, because {refusal}")
        (gold,) = await steps.grade([task.gold], steps.allowance.seconds, hardened=True)
        if gold.outcome != "passed":
            raise GoldgateError(f"The hardened grader rejects gold for {task.statement[:60]!r}: {scoring.why(gold)}")
        runs[key] = tuple(await steps.grade(request.solutions[key], steps.allowance.seconds, hardened=True))

    await in_lanes(request.solutions, grade_all)
    return SolutionsGraded(runs=runs)


async def _measured(
    task: Task, sandbox: SandboxName | None, workers: Workers
) -> Steps[FunctionTask] | Steps[RepositoryTask]:
    bench = await workers.bench(task, sandbox)
    return steps_for(task, bench, 0, workers.ask, await workers.ask(jobs.MeasureBaseline(bench=bench, task=task)))


async def _refusal(steps: Steps[FunctionTask] | Steps[RepositoryTask]) -> str:
    """Say why a pass on this task would prove nothing, and what to do about it. Return "" for a sound task."""
    baseline = steps.baseline
    checked = await steps.ask(
        jobs.CheckReward(bench=steps.bench, task=steps.task, seconds=steps.allowance.seconds, excused=baseline.excused)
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
