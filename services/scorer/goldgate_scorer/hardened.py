"""The hardened grader on the owner's command: as a program, or on a batch of solutions."""

from contextlib import suppress

from goldgate_contracts import jobs
from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.evidence import Run
from goldgate_contracts.repairs import GraderExported, GraderRequested, GradingRequested, SolutionsGraded
from goldgate_infra.errors import GoldgateError
from goldgate_infra.tasks import task_of
from goldgate_scorer import scoring
from goldgate_scorer.lanes import in_lanes
from goldgate_scorer.task_audit import steps_for
from goldgate_scorer.workers import Workers, WorkFailedError


async def export_grader(request: GraderRequested, workers: Workers) -> GraderExported:
    sandbox = (await workers.bus.get(AuditRequested, request.audit)).event.sandbox
    await workers.meet(jobs.IntroduceGate)
    tasks = {listing.id: await task_of(workers.bus, listing.hash) for listing in request.tasks}
    excused = {}
    for name, task in tasks.items():
        if task.kind == "repository":
            with suppress(WorkFailedError):  # Then every test must plainly pass.
                baseline = jobs.MeasureBaseline(bench=await workers.bench(task, sandbox), task=task)
                excused[name] = (await workers.ask(baseline)).excused
    return GraderExported(program=(await workers.ask(jobs.BundleGrader(tasks=tasks, excused=excused))).program)


async def grade(request: GradingRequested, workers: Workers) -> SolutionsGraded:
    """A task on which gold would not earn the reward is an error, and never a zero."""
    await workers.meet(jobs.IntroduceGate)
    runs: dict[str, tuple[Run, ...]] = {}

    async def grade_all(key: str) -> None:
        task = await task_of(workers.bus, key)
        bench = await workers.bench(task, request.sandbox)
        steps = steps_for(task, bench, 0, workers.ask, await workers.ask(jobs.MeasureBaseline(bench=bench, task=task)))
        (gold,) = await steps.grade([task.gold], steps.allowance.seconds, hardened=True)
        if gold.outcome != "passed":
            raise GoldgateError(f"The hardened grader rejects gold for {task.statement[:60]!r}: {scoring.why(gold)}")
        runs[key] = tuple(await steps.grade(request.solutions[key], steps.allowance.seconds, hardened=True))

    await in_lanes(request.solutions, grade_all)
    return SolutionsGraded(runs=runs)
