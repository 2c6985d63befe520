"""The hardened grader of some tasks, as a program."""

from contextlib import suppress

from goldgate_contracts import jobs
from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.repairs import GraderExported, GraderRequested
from goldgate_infra.tasks import task_of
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
