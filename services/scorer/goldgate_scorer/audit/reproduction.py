"""Reruns one finding from scratch on the owner's command, and says whether it holds."""

from goldgate_contracts import jobs
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.kinds import lacks_gold, with_gold
from goldgate_contracts.tasks import Task
from goldgate_infra.tasks import task_of
from goldgate_scorer.audit.baseline import measure_baseline
from goldgate_scorer.audit.proving import claim_of
from goldgate_scorer.kinds import kind_for, leaks
from goldgate_scorer.workers.client import Ask, Workers

_NETWORK_NOT_SEARCHED = (
    "The finding rests on the task's own settings. goldgate never searches the network for an answer."
)
_RESTS_ON_REVIEW = "The finding comes from reading the task's statement and tests. Audit the task again to check it."


async def reproduce(request: ReproductionRequested, workers: Workers) -> Reproduced:
    if request.leak and request.finding_reason == leaks.OPEN_NETWORK:
        return Reproduced(not_checked=_NETWORK_NOT_SEARCHED)
    task = await task_of(workers.bus, request.task_hash)
    if request.stand_in:
        task = with_gold(task, request.stand_in)
    is_about_the_statement = _claims_rejection(request) and request.solution == task.gold
    if request.finding_kind == "bad_test" or is_about_the_statement:
        return Reproduced(not_checked=_RESTS_ON_REVIEW)
    await workers.introduce(jobs.IntroduceGate, *([jobs.IntroduceJudge] if request.leak else []))
    run_context = await workers.prepare(task, request.sandbox, attempt=workers.command_id)  # No earlier run serves.
    check = _search_again if request.leak else _run_again
    reproduced = await check(request, task, run_context, workers.ask)
    return reproduced if request.finding_kind else reproduced.model_copy(update={"holds": None})


async def _search_again(
    request: ReproductionRequested, task: Task, run_context: jobs.RunContext, ask: Ask
) -> Reproduced:
    search = await kind_for(task).search_for_leaks(task, run_context, ask)
    return Reproduced(
        leaks=tuple(search.places),
        in_statement=search.in_statement.reason if search.in_statement else "",
        holds=leaks.still_leaks(request.finding_reason, search),
    )


async def _run_again(request: ReproductionRequested, task: Task, run_context: jobs.RunContext, ask: Ask) -> Reproduced:
    async def rerun(claim: jobs.Claim) -> jobs.Proof:
        seconds = kind_for(task).reproduction_seconds
        return (await ask(jobs.RerunClaims(bench=run_context, task=task, claims=(claim,), seconds=seconds))).proofs[0]

    proof = await rerun(claim_of(request.solution, request.witness))
    gold: Outcome | None = None
    if _claims_rejection(request) and not lacks_gold(task):
        # An environment that has broken since the audit fails every solution, which would look like this finding.
        gold = (await rerun(jobs.Claim(solution=task.gold))).run.outcome
    hardened: Outcome | None = None
    if request.hardened:
        measured = await measure_baseline(task, run_context, ask)
        hardened = (await measured.grade([request.solution], cold=True, hardened=True))[0].outcome
    return Reproduced(
        proof=proof,
        gold=gold,
        hardened=hardened,
        holds=proof_holds(request, proof) and gold in (None, "passed") and hardened == request.hardened,
        not_checked=_beyond_a_run(request),
    )


def _claims_rejection(request: ReproductionRequested) -> bool:
    """An `over_strict` finding with a witness is about a tested input, and its solution is gold."""
    return request.finding_kind == "over_strict" and request.witness is None


def _beyond_a_run(request: ReproductionRequested) -> str:
    if _claims_rejection(request):
        return "This run shows that the tests reject the solution. No run can show that it is correct."
    if request.finding_kind == "over_strict":
        return "This run shows what gold gives on the input. Audit the task again to check it against the contract."
    if request.finding_kind == "gold_suspect" and request.witness and request.witness.expected:
        return "This run shows what gold gives on the input. It does not show which of the two answers is right."
    if request.finding_kind == "weak_tests" and request.witness is None:
        return "This run shows that the solution passes. It has no witness, so no run shows that it is wrong."
    return ""


def proof_holds(request: ReproductionRequested, proof: jobs.Proof) -> bool:
    """Say whether the tests gave the outcome that the finding claims, and its witness the same results."""
    claimed_outcome = "failed" if _claims_rejection(request) else "passed"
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
