"""Turns completions into grades: it finds each one's task and solution, and waits for the sandbox-gates."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from cachetools import LRUCache

from goldgate.formats.completions import Completion, solution_in
from goldgate.formats.kinds import kind_for
from goldgate.log.connection import Connection
from goldgate.operations import auditing
from goldgate.operations.auditing import AuditInput
from goldgate.operations.rewards import samples
from goldgate.operations.rewards.dispatch import MAX_REQUEST_BYTES, MOST_IN_A_CHUNK, Dispatcher, Pending, RefusalError
from goldgate.operations.rewards.versions import TaskVersions, Version
from goldgate_contracts.audits import Listing, RewardTasksListed, RolloutsSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.rewards import Attempt, Grade, RewardTerms
from goldgate_contracts.tasks import Rollout, Solution, Task
from goldgate_infra.bus import OutageError
from goldgate_infra.errors import GoldgateError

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
        self,
        tasks: TaskSet,
        task_ids: Sequence[str],
        answers: Sequence[Completion | Solution],
        policy: RewardPolicy,
        on_grade: Callable[[Grade], None] | None = None,
    ) -> list[Grade]:
        """Return a grade for each answer, or raise an error if even one cannot have its own."""
        if unknown := [task_id for task_id in task_ids if task_id not in tasks.listings]:
            raise GoldgateError(
                f"Give the id of one of the tasks for each completion, as task_id=[...]. No task has the id "
                f"{unknown[0]!r}, and the ids look like {next(iter(tasks.listings))!r}."
            )
        pendings: list[Pending] = []
        submitted = 0
        found: list[tuple[str, Task, Solution]] = []
        try:
            async for task_id, version, solution in self._solutions(tasks, task_ids, answers, policy.with_repairs):
                attempt, size = await self._attempt(version, solution)
                quick = kind_for(version.task).has_quick_runs
                pendings.append(Pending(attempt, policy.terms, task_id, size, quick, call_size=len(answers)))
                if policy.keep_samples:
                    found.append((task_id, version.task, solution))
                # The sandbox-gates start on each chunk while the next one's solutions are found.
                if len(pendings) - submitted == MOST_IN_A_CHUNK or len(pendings) == len(answers):
                    self._dispatcher.submit(pendings[submitted:])
                    submitted = len(pendings)
                    await _let_requests_leave()
            waiting = (_passed_on(each.grade, on_grade) if on_grade else each.grade for each in pendings)
            grades = await asyncio.gather(*waiting)
        finally:
            for pending in pendings:
                pending.grade.cancel()
        for sample, grade in zip(found, grades, strict=False):
            if grade.reason == "passed":
                await samples.keep(self._connection, *sample)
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

    async def _solutions(
        self, tasks: TaskSet, task_ids: Sequence[str], answers: Sequence[Completion | Solution], with_repairs: bool
    ) -> AsyncIterator[tuple[str, Version, Solution]]:
        with _explaining_outage():
            if with_repairs:
                await self._versions.refresh()
            version_of = self._versions.repaired if with_repairs else self._versions.as_given
            for task_id, answer in zip(task_ids, answers, strict=True):
                version = await version_of(tasks.listings[task_id])
                solution = answer.bare() if isinstance(answer, Solution) else solution_in(answer, version.task)
                yield task_id, version, solution

    async def _attempt(self, version: Version, solution: Solution) -> tuple[Attempt, int]:
        """Return the attempt and its size. A solution that is too long for a request travels by the log."""
        attempt = Attempt(task=version.hash, solution=solution)
        if (size := len(attempt.model_dump_json().encode())) <= MAX_REQUEST_BYTES:
            return attempt, size
        rollouts = (Rollout(**dict(solution), model=samples.MODEL),)
        with _explaining_outage():
            stored = await self._connection.bus.publish(RolloutsSubmitted(rollouts=rollouts), digest(rollouts))
        return Attempt(task=version.hash, solution=stored.key), 0


async def _passed_on(waiting: Awaitable[Grade], on_grade: Callable[[Grade], None]) -> Grade:
    on_grade(grade := await waiting)
    return grade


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
