"""Rerunning one finding cold, on the owner's command."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.evidence import Leak
from goldgate_contracts.tasks import RepositoryTask
from goldgate_infra.tasks import task_of
from goldgate_scorer.workers.client import Workers

_SECONDS = {"function": 60, "repository": 1800}


async def reproduce(request: ReproductionRequested, workers: Workers) -> Reproduced:
    """No earlier run serves."""
    task, witness = await task_of(workers.bus, request.task_hash), request.witness
    await workers.meet(jobs.IntroduceGate)
    bench = await workers.bench(task, request.sandbox, attempt=workers.occasion)
    if request.leak and isinstance(task, RepositoryTask):
        leaks = (await workers.ask(jobs.SurveyTree(bench=bench, task=task))).leaks
        return Reproduced(leaks=leaks, holds=leak_holds(request, leaks))
    shown = witness.model_dump(include={"arguments", "test"}) if witness else {}
    claim = jobs.Claim(solution=request.solution, **shown)
    rerun = await workers.ask(jobs.RerunClaims(bench=bench, task=task, claims=(claim,), seconds=_SECONDS[task.kind]))
    return Reproduced(proof=rerun.proofs[0], holds=proof_holds(request, rerun.proofs[0]))


def leak_holds(request: ReproductionRequested, leaks: Sequence[Leak]) -> bool | None:
    """Say whether the search found the same leak again. One that no search found, such as the network, still holds."""
    if request.finding_kind is None:
        return None
    reason = request.finding_reason
    return "within the solver's reach" not in reason or any(reason.endswith(leak.where) for leak in leaks)


def proof_holds(request: ReproductionRequested, proof: jobs.Proof) -> bool | None:
    """Say whether the tests gave the same outcome as in the audit, and the witness the same results."""
    if request.finding_kind is None:
        return None
    if proof.run.outcome != ("failed" if request.finding_kind == "over_strict" else "passed"):
        return False
    witness = request.witness
    if witness is None:
        return True
    if proof.gold is None or str(proof.gold) != witness.gold:
        return False
    return not witness.candidate or (proof.candidate is not None and str(proof.candidate) == witness.candidate)
