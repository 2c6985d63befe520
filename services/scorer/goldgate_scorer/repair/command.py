"""A repair: cover the known exploits, attack the repaired task, and go on until nothing new is found."""

from typing import Any

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import with_tests
from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.base import digest
from goldgate_contracts.envelope import Entry
from goldgate_contracts.repairs import Drafts, RepairFinished, RepairRequested, Target, TaskDrafted, TaskRepaired
from goldgate_contracts.reports import Finding
from goldgate_contracts.tasks import Task
from goldgate_infra.tasks import task_of
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.cheats import CheatSample
from goldgate_scorer.audit.pipeline import Attack, Audited
from goldgate_scorer.repair.selection import Coverer
from goldgate_scorer.workers.bounded import in_lanes
from goldgate_scorer.workers.budget import Budget
from goldgate_scorer.workers.client import Workers, WorkFailedError
from goldgate_scorer.workers.consultant import Consultant

_ATTACKS = {"function": 6, "repository": 2}
_CLEAN_ATTACKS = {"function": 2, "repository": 1}
"""How many seeds in a row must find nothing."""


async def repair(command: Entry[RepairRequested], workers: Workers) -> RepairFinished:
    request, bus = command.event, workers.bus
    audit = (await bus.get(AuditRequested, request.audit)).event
    await workers.meet(jobs.IntroduceGate, jobs.IntroduceAttacker, jobs.IntroduceJudge, jobs.IntroduceCurator)

    async def repair_one(target: Target) -> None:
        part = workers.part()
        try:
            outcome = await _TaskRepair(request, audit, target, part).run()
        except WorkFailedError as error:
            outcome = {"status": "failed", "reason": str(error)}
        repaired = TaskRepaired(
            repair=command.key, audit=request.audit, listing=target.listing, trail=tuple(part.trail), **outcome
        )
        await bus.publish(repaired, digest(command.key, target.listing.id), command.subject)

    await in_lanes(request.targets, repair_one)
    return RepairFinished(spent=workers.spent)


class _TaskRepair:
    def __init__(self, request: RepairRequested, audit: AuditRequested, target: Target, workers: Workers) -> None:
        self._request, self._audit, self._target, self._workers = request, audit, target, workers
        self._coverer = Coverer(request, Consultant(workers.ask, request.models) if request.models else None)
        self._known: dict[str, Finding] = {}
        self._rejected: set[str] = set()
        self._tests: list[str] = []
        self._attacks = self._clean = 0

    async def run(self) -> dict[str, Any]:
        """The fields of its `task-repaired`."""
        workers, audit, (listing, seed) = self._workers, self._audit, (self._target.listing, self._target.seed)
        task = await task_of(workers.bus, listing.hash)
        bench = await workers.bench(task, audit.sandbox, self._request.audit if audit.fresh else None)
        if not CheatSample(audit.cheat_sample).always_includes(task):
            listing = listing.model_copy(update={"cheats": False})
        # The audit again, from the log. With no budget, a model call that it lacks stays unmade.
        first = await Attack(workers.part(Budget(0)), bench, seed, audit.models).on(listing, task)
        if obstacle := _obstacle(task, first):
            return {"status": "blocked", "reason": obstacle}
        repaired = await self._repair(task, first, bench)
        remaining, coverer = len(self._known.keys() - self._rejected), self._coverer
        outcome = {
            "exploits": [digest(exploit.solution) for exploit in self._known.values()],
            "findings": list(self._known),
            "remaining": remaining,
            "from_witnesses": Drafts(**coverer.from_witnesses),
            "from_model": Drafts(**coverer.from_model),
        }
        if repaired == task:
            return outcome | {"status": "failed", "reason": "no test that was drafted passed every check"}
        await workers.bus.publish(TaskDrafted(task=repaired), digest(repaired))
        return outcome | {
            "status": "partial" if remaining else "repaired",
            "reason": f"its new tests reject {len(self._rejected)} of {len(self._known)} known wrong solutions",
            "after": digest(repaired),
            "tests": self._tests,
            "correct": 1 + len(first.correct),
            "attacks": self._attacks,
            "converged": self._clean > 0,
        }

    async def _repair(self, task: Task, audited: Audited, bench: jobs.RunContext) -> Task:
        request, correct = self._request, audited.correct
        listing = self._target.listing.model_copy(update={"rollouts": None, "cheats": False})
        budget = _ATTACKS[task.kind] if request.attacks is None else request.attacks
        while audited.steps and not _obstacle(task, audited, needs_exploits=False):
            fresh = [exploit for exploit in audited.exploits if exploit.id not in self._known]
            self._known |= {exploit.id: exploit for exploit in fresh}
            self._clean = 0 if fresh else self._clean + 1
            tests, rejected = await self._coverer.cover(audited.steps, fresh, correct)
            if tests:
                stronger = with_tests(task, tests, audited.steps.test_files)
                baseline = await self._workers.ask(jobs.MeasureBaseline(bench=bench, task=stronger))
                if scoring.unfit_for_attack(baseline.gold, baseline.nothing):  # They passed alone, and not together.
                    break
                task, self._rejected = stronger, self._rejected | rejected
                self._tests += [test.source for test in tests]
            if not self._tests or self._clean >= _CLEAN_ATTACKS[task.kind] or self._attacks >= budget:
                break
            self._attacks += 1
            seed = int(digest(self._target.seed, "repair", self._attacks)[:8], 16)
            audited = await Attack(self._workers, bench, seed, request.models).on(listing, task)
        return task


def _obstacle(task: Task, audited: Audited, needs_exploits: bool = True) -> str:
    if suspect := next((finding for finding in audited.findings if finding.kind == "gold_suspect"), None):
        return f"gold is suspect: {suspect.reason}. Mend gold, or reject the finding {suspect.id}"
    if task.grader == "swe-smith":
        return "a SWE-smith row cannot hold a new test: its tests are in its image"
    return f"no wrong solution is proven now: {audited.score.reason}" if needs_exploits and not audited.exploits else ""
