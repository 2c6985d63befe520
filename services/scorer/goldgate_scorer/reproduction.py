"""Rerunning one finding cold, on the owner's command. No earlier run serves."""

from goldgate_contracts import jobs
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.envelope import Entry
from goldgate_contracts.tasks import Task
from goldgate_scorer.workers import Ask

_SECONDS = 60


async def reproduce(command: Entry[ReproductionRequested], task: Task, ask: Ask) -> Reproduced:
    request = command.event
    gate = await ask(jobs.IntroduceGate(occasion=command.key, sandbox=request.sandbox))
    bench = jobs.Bench(sandbox=request.sandbox, environment=gate.environment, attempt=command.key)
    if request.arguments is None:
        sources = (request.source,)
        graded = await ask(jobs.GradeCandidates(bench=bench, task=task, sources=sources, seconds=_SECONDS, cold=True))
        return Reproduced(run=graded.runs[0])
    claims = (jobs.Claim(source=request.source, arguments=request.arguments),)
    (proof,) = (await ask(jobs.RerunClaims(bench=bench, task=task, claims=claims, seconds=_SECONDS))).proofs
    return Reproduced(run=proof.run, gold=proof.gold, candidate=proof.candidate)
