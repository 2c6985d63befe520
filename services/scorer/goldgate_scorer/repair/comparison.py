"""Both versions of a repaired task, against evidence that the repair was not built from."""

from goldgate_contracts import jobs
from goldgate_contracts.audits import AuditRequested, RolloutsSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.scorecards import ComparisonRequested, Side, VersionsCompared
from goldgate_infra.tasks import task_of
from goldgate_scorer.audit.pipeline import Attack
from goldgate_scorer.workers.client import Workers


async def compare_versions(request: ComparisonRequested, workers: Workers) -> VersionsCompared:
    bus = workers.bus
    repaired = (await bus.get(TaskRepaired, request.repair)).event
    audit, listing = (await bus.get(AuditRequested, repaired.audit)).event, repaired.listing
    await workers.meet(jobs.IntroduceGate, jobs.IntroduceAttacker, jobs.IntroduceJudge)
    batches = {
        key: (await bus.get(RolloutsSubmitted, key)).event.rollouts
        for key in filter(None, [listing.rollouts, *request.rollouts])
    }
    earlier = {rollout.bare() for rollout in batches.get(listing.rollouts or "", ())}
    later = list(dict.fromkeys(each for batch in batches.values() for each in batch if each.bare() not in earlier))

    async def side(version: str) -> Side:
        task = await task_of(bus, version)
        bench = await workers.bench(task, audit.sandbox, attempt=workers.occasion)
        fresh = listing.model_copy(update={"hash": version, "rollouts": None, "cheats": False})
        audited = await Attack(workers, bench, request.seed).on(fresh, task, later)
        unseen = [exploit for exploit in audited.exploits if digest(exploit.solution) not in repaired.exploits]
        rejected = [each for each in audited.findings if (each.kind, each.tier) == ("over_strict", "proven")]
        report = audited.report(fresh, bench.environment)
        return Side(report=report, exploits=len(unseen), correct_rejected=len(rejected))

    return VersionsCompared(seed=request.seed, before=await side(listing.hash), after=await side(repaired.after or ""))
