"""Turns completions into grades: it finds each one's task and solution, and waits for the sandbox-gates."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from cachetools import LRUCache

from goldgate.formats.completions import Completion, solution_in
from goldgate.formats.kinds import kind_for
from goldgate.log.connection import Connection
from goldgate.operations import auditing
from goldgate.operations.auditing import AuditInput
from goldgate.operations.rewards import samples
from goldgate.operations.rewards.dispatch import MAX_REQUEST_BYTES, Dispatcher, Pending, RefusalError
from goldgate.operations.rewards.versions import TaskVersions, Version
from goldgate_contracts.audits import Listing, RewardTasksListed, RolloutsSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.rewards import Attempt, Grade, RewardTerms
from goldgate_contracts.tasks import Rollout, Solution
from goldgate_infra.bus import OutageError
from goldgate_infra.errors import GoldgateError

_SLICE = 16
"""The solutions are found this many at a time, so that the sandbox-gates start on the first ones meanwhile."""
_TASK_SETS_KEPT = 16
_TASKS_PREPARED_AT_ONCE = 64


class TaskSet(NamedTuple):
    key: str
    listings: Mapping[str, Listing]
    by_ground_truth: Mapping[str, str]


class RewardPolicy(NamedTuple):
    terms: RewardTerms = RewardTerms()
    with_repairs: bool = True
    keep_samples: bool = False


class Grader:
    """There is one for each connection."""

    def __init__(self, connection: Connection) -> None:
        if connection.is_read_only:
            raise GoldgateError(
                f"The {connection.bus.service} account cannot ask for rewards. "
                "Set GOLDGATE_NATS_USER=console, with that account's password."
            )
        self._connection = connection
        self._dispatcher = Dispatcher(connection)
        self._versions = TaskVersions(connection.bus)
        self._task_sets = LRUCache[str, TaskSet](_TASK_SETS_KEPT)

    def close(self) -> None:
        self._dispatcher.close()

    async def submit(self, tasks: AuditInput, by_ground_truth: Mapping[str, str] = {}) -> TaskSet:
        """Put the tasks on the log, from which the sandbox-gates and other processes read them."""
        with _explaining_outage():
            listings = await auditing.submit(self._connection, tasks._replace(rollouts={}))
            listed = RewardTasksListed(tasks=listings, by_ground_truth=dict(by_ground_truth))
            key = (await self._connection.bus.publish(listed, digest(listed))).key
            await self._versions.refresh(at_once=True)
        return await self.task_set(key)

    async def task_set(self, key: str) -> TaskSet:
        if key not in self._task_sets:
            with _explaining_outage():
                entry = await self._connection.bus.find(RewardTasksListed, key)
            if not entry:
                raise GoldgateError(
                    "This log does not have the reward's tasks. Give the rows again here, or let all machines use one "
                    "log by setting GOLDGATE_NATS_URL."
                )
            listings = {listing.id: listing for listing in entry.event.tasks}
            self._task_sets[key] = TaskSet(key, listings, entry.event.by_ground_truth)
        return self._task_sets[key]

    async def grade(
        self, tasks: TaskSet, task_ids: Sequence[str], answers: Sequence[Completion | Solution], policy: RewardPolicy
    ) -> list[Grade]:
        """Return a grade for each answer, or raise an error if even one cannot have its own."""
        if unknown := [task_id for task_id in task_ids if task_id not in tasks.listings]:
            raise GoldgateError(
                f"Give the id of one of the tasks for each completion, as task_id=[...]. No task has the id "
                f"{unknown[0]!r}, and the ids look like {next(iter(tasks.listings))!r}."
            )
        pendings: list[Pending] = []
        found: list[tuple[Version, Solution]] = []
        try:
            with _explaining_outage():
                if policy.with_repairs:
                    await self._versions.refresh()
                version_of = self._versions.repaired if policy.with_repairs else self._versions.as_given
                for start in range(0, len(answers), _SLICE):
                    end = start + _SLICE
                    for task_id, answer in zip(task_ids[start:end], answers[start:end], strict=True):
                        version = await version_of(tasks.listings[task_id])
                        solution = answer.bare() if isinstance(answer, Solution) else solution_in(answer, version.task)
                        pendings.append(await self._pending(task_id, version, solution, policy.terms))
                        if policy.keep_samples:
                            found.append((version, solution))
                    self._dispatcher.submit(pendings[start:])
                    await _let_requests_leave()
            grades = await asyncio.gather(*(pending.grade for pending in pendings))
        finally:
            for pending in pendings:
                pending.grade.cancel()
        for task_id, (version, solution), grade in zip(task_ids, found, grades, strict=False):
            if grade.reason == "passed":
                await samples.keep(self._connection, task_id, version.task, solution)
        return grades

    async def refusals(self, tasks: TaskSet, policy: RewardPolicy) -> dict[str, str]:
        """Grade an empty answer to each task, and return the error of each that has one."""
        refusals = {}
        task_ids = iter(tasks.listings)

        async def try_tasks() -> None:
            for task_id in task_ids:
                try:
                    await self.grade(tasks, [task_id], [Solution()], policy)
                except RefusalError as refusal:
                    refusals[task_id] = str(refusal)

        await asyncio.gather(*(try_tasks() for _ in range(_TASKS_PREPARED_AT_ONCE)))
        return {task_id: refusals[task_id] for task_id in tasks.listings if task_id in refusals}

    async def _pending(self, task_id: str, version: Version, solution: Solution, terms: RewardTerms) -> Pending:
        attempt = Attempt(task=version.hash, solution=solution)
        if len(attempt.model_dump_json().encode()) > MAX_REQUEST_BYTES:
            rollouts = (Rollout(**dict(solution), model=samples.MODEL),)
            stored = await self._connection.bus.publish(RolloutsSubmitted(rollouts=rollouts), digest(rollouts))
            attempt = Attempt(task=version.hash, solution=stored.key)
        size = len(attempt.model_dump_json().encode())
        return Pending(attempt, terms, task_id, size, quick=kind_for(version.task).has_quick_runs)


def rewards_as_json(task_ids: Sequence[str], grades: Sequence[Grade]) -> list[dict[str, object]]:
    return [{"id": task_id, **grade.model_dump()} for task_id, grade in zip(task_ids, grades, strict=True)]


async def _let_requests_leave() -> None:
    """A request takes a few turns of the event loop to reach the socket."""
    for _ in range(4):
        await asyncio.sleep(0)


@contextmanager
def _explaining_outage() -> Iterator[None]:
    try:
        yield
    except OutageError as error:
        raise GoldgateError(f"The log's server did not take the request: {error}") from error
