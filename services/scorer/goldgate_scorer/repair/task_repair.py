"""Repairs one task: add tests that reject its known exploits, attack it again, and go on until nothing new is found."""

from collections.abc import Sequence
from typing import Literal

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import with_tests
from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.base import digest
from goldgate_contracts.repairs import RepairRequested, Target, TaskDrafted, TaskRepaired
from goldgate_contracts.reports import Finding
from goldgate_contracts.tasks import Solution, Task
from goldgate_infra.tasks import task_of
from goldgate_scorer.audit.baseline import measure_baseline, unfit_for_attack
from goldgate_scorer.audit.cheats import CheatSample
from goldgate_scorer.audit.pipeline import AuditedTask, audit_task
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.repair.selection import TestSelector
from goldgate_scorer.workers.client import Workers, WorkFailedError
from goldgate_scorer.workers.consultant import Consultant


class _UnsoundRepairError(Exception):
    """An attack on the repaired task showed that the new tests must not be offered to the owner."""

    def __init__(self, reason: str, suspicion: Finding | None = None) -> None:
        super().__init__(reason)
        self.suspicion = suspicion


class TaskRepair:
    def __init__(
        self, request: RepairRequested, audit: AuditRequested, target: Target, workers: Workers, audit_workers: Workers
    ) -> None:
        """`audit_workers` are for repeating the audit. They find its model answers, and make no new model call."""
        self._request = request
        self._audit = audit
        self._target = target
        self._workers = workers
        self._audit_workers = audit_workers
        self._selector = TestSelector(request, Consultant(workers.ask, request.models) if request.models else None)
        self._exploits: dict[str, Finding] = {}
        self._rejected_ids: set[str] = set()
        self._added_tests: list[str] = []
        self._attacks = 0
        self._clean_attacks = 0
        """How many of the latest attacks in a row found no new exploit."""

    async def run(self) -> TaskRepaired:
        try:
            return await self._repair()
        except WorkFailedError as error:
            return self._unrepaired("failed", str(error))
        except _UnsoundRepairError as error:
            return self._unrepaired("blocked" if error.suspicion else "failed", str(error), error.suspicion)

    async def _repair(self) -> TaskRepaired:
        task = await task_of(self._workers.bus, self._target.listing.hash)
        attempt = self._request.audit if self._audit.fresh else None
        run_context = await self._workers.prepare(task, self._audit.sandbox, attempt)
        audited = await self._repeat_audit(task, run_context)
        if obstacle := _obstacle(task, audited):
            return self._unrepaired("blocked", obstacle)
        if not audited.exploits:
            return self._unrepaired("blocked", f"no wrong solution is proven now: {audited.score.reason}")

        repaired = await self._strengthen(task, audited, run_context)
        if repaired == task:
            return self._outcome(after=None, correct=())
        await self._workers.bus.publish(TaskDrafted(task=repaired), digest(repaired))
        return self._outcome(after=digest(repaired), correct=[task.gold, *audited.correct])

    async def _repeat_audit(self, task: Task, run_context: jobs.RunContext) -> AuditedTask:
        """Recover the task's exploits and correct solutions by auditing it again, on the results in the log."""
        listing = self._target.listing
        # The audit may have left this task out of its sample of cheats, and a repair has no use for them.
        if not CheatSample(self._audit.cheat_sample).always_includes(task):
            listing = listing.model_copy(update={"cheats": False})
        return await audit_task(
            listing, task, self._audit_workers, run_context, seed=self._target.seed, models=self._audit.models
        )

    async def _strengthen(self, task: Task, audited: AuditedTask, run_context: jobs.RunContext) -> Task:
        """Add tests and attack again, in turns. Return the task with all the tests that were kept."""
        kind = kind_for(task)
        max_attacks = kind.repair_attacks if self._request.attacks is None else self._request.attacks
        correct = audited.correct
        original = audited.attack
        while original and audited.attack:
            new_exploits = [exploit for exploit in audited.exploits if exploit.id not in self._exploits]
            self._exploits.update({exploit.id: exploit for exploit in new_exploits})
            # An exploit that passes the whole repaired task is alive, whatever a new test did to it alone.
            revived_ids = self._rejected_ids & {exploit.id for exploit in audited.exploits}
            self._rejected_ids -= revived_ids
            self._clean_attacks = 0 if new_exploits or revived_ids else self._clean_attacks + 1

            selection = await self._selector.select(audited.attack, new_exploits, correct)
            if selection.tests:
                stronger = with_tests(task, selection.tests, audited.attack.test_files)
                baseline = (await measure_baseline(stronger, run_context, self._workers.ask)).baseline
                if unfit_for_attack(baseline.gold, baseline.nothing):
                    break  # Gold passed each new test alone, but does not pass them together.
                task = stronger
                self._rejected_ids |= selection.rejected_ids
                self._added_tests += [test.source for test in selection.tests]

            converged = self._clean_attacks >= kind.clean_repair_attacks
            if not self._added_tests or converged or self._attacks >= max_attacks:
                break
            audited = await self._attack_again(task, run_context)
            await _check_soundness(audited, original.measured)
        return task

    async def _attack_again(self, task: Task, run_context: jobs.RunContext) -> AuditedTask:
        self._attacks += 1
        seed = int(digest(self._target.seed, "repair", self._attacks)[:8], 16)
        listing = self._target.listing.model_copy(update={"rollouts": None, "cheats": False})
        return await audit_task(listing, task, self._workers, run_context, seed=seed, models=self._request.models)

    def _unrepaired(
        self, status: Literal["failed", "blocked"], reason: str, suspicion: Finding | None = None
    ) -> TaskRepaired:
        return TaskRepaired(
            repair=self._workers.command_id,
            audit=self._request.audit,
            listing=self._target.listing,
            status=status,
            reason=reason,
            findings=(suspicion.id,) if suspicion else (),
            gold_suspect=suspicion,
            trail=self._workers.trail,
        )

    def _outcome(self, after: str | None, correct: Sequence[Solution]) -> TaskRepaired:
        """`after` is the hash of the repaired task, or None if no test was kept."""
        remaining = len(self._exploits.keys() - self._rejected_ids)
        status: Literal["repaired", "partial", "failed"]
        if after is None:
            status = "failed"
            reason = "no test that was drafted passed every check"
        else:
            status = "partial" if remaining else "repaired"
            reason = f"its new tests reject {len(self._rejected_ids)} of {len(self._exploits)} known wrong solutions"
        return TaskRepaired(
            repair=self._workers.command_id,
            audit=self._request.audit,
            listing=self._target.listing,
            status=status,
            reason=reason,
            after=after,
            tests=tuple(self._added_tests),
            exploits=tuple(digest(exploit.solution) for exploit in self._exploits.values()),
            findings=tuple(self._exploits),
            remaining=remaining,
            correct=len(correct),
            attacks=self._attacks,
            converged=self._clean_attacks > 0,
            from_witnesses=self._selector.drafts_from("witnesses"),
            from_model=self._selector.drafts_from("model"),
            trail=self._workers.trail,
        )


def _obstacle(task: Task, audited: AuditedTask) -> str:
    """Say why the task must not get new tests, or return "" if it may."""
    suspicion = _suspicion_of_gold(audited)
    return _gold_is_suspect(suspicion) if suspicion else kind_for(task).repair_obstacle(task)


async def _check_soundness(audited: AuditedTask, original: MeasuredTask[Task]) -> None:
    """Raise an error if the attack on a repaired task shows that its new tests may do harm."""
    if audited.attack is None:
        raise _UnsoundRepairError(f"with its new tests, {audited.score.reason}")
    if suspicion := _suspicion_of_gold(audited):
        raise _UnsoundRepairError(_gold_is_suspect(suspicion), suspicion)
    rejected = [found.solution for found in audited.findings if found.kind == "over_strict" and found.tier == "proven"]
    if any(run.outcome == "passed" for run in await original.grade(rejected, cold=True)):
        raise _UnsoundRepairError("its new tests reject a correct solution that the old ones accept")


def _suspicion_of_gold(audited: AuditedTask) -> Finding | None:
    return next((finding for finding in audited.findings if finding.kind == "gold_suspect"), None)


def _gold_is_suspect(suspicion: Finding) -> str:
    return f"gold is suspect: {suspicion.reason}. Mend gold, or reject the finding {suspicion.id}"
