"""Reruns one finding from scratch on the owner's command, and says whether it holds."""

from goldgate_contracts import jobs
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_infra.tasks import task_of
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.leaks import still_leaks
from goldgate_scorer.workers.client import Workers


async def reproduce(request: ReproductionRequested, workers: Workers) -> Reproduced:
    task = await task_of(workers.bus, request.task_hash)
    kind = kind_for(task)
    await workers.introduce(jobs.IntroduceGate)
    run_context = await workers.prepare(task, request.sandbox, attempt=workers.command_id)  # No earlier run serves.

    leaks = await kind.search_for_leaks(task, run_context, workers.ask) if request.leak else None
    if leaks is not None:
        holds = still_leaks(request.finding_reason, leaks) if request.finding_kind else None
        return Reproduced(leaks=tuple(leaks), holds=holds)

    witness = request.witness
    claim = jobs.Claim(
        solution=request.solution,
        arguments=witness.arguments if witness else None,
        test=witness.test if witness else None,
    )
    rerun = await workers.ask(
        jobs.RerunClaims(bench=run_context, task=task, claims=(claim,), seconds=kind.reproduction_seconds)
    )
    [proof] = rerun.proofs
    return Reproduced(proof=proof, holds=proof_holds(request, proof) if request.finding_kind else None)


def proof_holds(request: ReproductionRequested, proof: jobs.Proof) -> bool:
    """Say whether the tests gave the outcome that the finding claims, and its witness the same results."""
    claimed_outcome = "failed" if request.finding_kind == "over_strict" else "passed"
    if proof.run.outcome != claimed_outcome:
        return False
    witness = request.witness
    if witness is None:
        return True
    if proof.gold is None or str(proof.gold) != witness.gold:
        return False
    if not witness.candidate:
        return True  # The witness is against gold alone.
    return proof.candidate is not None and str(proof.candidate) == witness.candidate
