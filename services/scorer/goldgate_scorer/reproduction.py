"""Rerunning one finding cold, on the owner's command. No earlier run serves."""

from goldgate_contracts import jobs
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.envelope import Entry
from goldgate_contracts.tasks import RepositoryTask, Task
from goldgate_scorer.workers import Workers

_SECONDS = {"function": 60, "repository": 1800}


async def reproduce(command: Entry[ReproductionRequested], task: Task, workers: Workers) -> Reproduced:
    request, witness = command.event, command.event.witness
    await workers.ask(jobs.IntroduceGate(occasion=command.key))
    bench = await workers.bench(task, request.sandbox, fresh=True)
    if request.leak and isinstance(task, RepositoryTask):
        return Reproduced(leaks=(await workers.ask(jobs.SurveyTree(bench=bench, task=task))).leaks)
    shown = witness.model_dump(include={"arguments", "test"}) if witness else {}
    claim = jobs.Claim(solution=request.solution, **shown)
    rerun = await workers.ask(jobs.RerunClaims(bench=bench, task=task, claims=(claim,), seconds=_SECONDS[task.kind]))
    return Reproduced(proof=rerun.proofs[0])
