"""Rerunning one finding cold, on the owner's command."""

from goldgate_contracts import jobs
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.tasks import RepositoryTask
from goldgate_infra.tasks import task_of
from goldgate_scorer.workers import Workers

_SECONDS = {"function": 60, "repository": 1800}


async def reproduce(request: ReproductionRequested, workers: Workers) -> Reproduced:
    """No earlier run serves."""
    task, witness = await task_of(workers.bus, request.task_hash), request.witness
    await workers.meet(jobs.IntroduceGate)
    bench = await workers.bench(task, request.sandbox, attempt=workers.occasion)
    if request.leak and isinstance(task, RepositoryTask):
        return Reproduced(leaks=(await workers.ask(jobs.SurveyTree(bench=bench, task=task))).leaks)
    shown = witness.model_dump(include={"arguments", "test"}) if witness else {}
    claim = jobs.Claim(solution=request.solution, **shown)
    rerun = await workers.ask(jobs.RerunClaims(bench=bench, task=task, claims=(claim,), seconds=_SECONDS[task.kind]))
    return Reproduced(proof=rerun.proofs[0])
