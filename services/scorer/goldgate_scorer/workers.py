"""Asking a worker: look the result up in the log, and request it only if it is absent."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Protocol, Self, TypeVar

from goldgate_contracts import jobs
from goldgate_contracts.access import RESULTS
from goldgate_contracts.base import Event, digest
from goldgate_contracts.envelope import Entry, MalformedEventError
from goldgate_contracts.tasks import RepositoryTask, Task
from goldgate_infra.bus import Bus
from goldgate_infra.errors import GoldgateError

R = TypeVar("R", bound=Event)
_LOOK_AGAIN_SECONDS = 5


class WorkFailedError(GoldgateError):
    pass


class Ask(Protocol):
    async def __call__(self, job: jobs.Job[R]) -> R: ...


class Results:
    """Waits for events. A notice only hastens the next look-up, so losing one loses nothing."""

    def __init__(self, bus: Bus) -> None:
        self.bus = bus
        self._waiting: dict[str, set[asyncio.Event]] = defaultdict(set)
        for queue in RESULTS:
            bus.on_notice(queue, self._wake)

    async def of(self, request: jobs.Request, key: str, cause: str) -> Entry[Event]:
        kind, result_key = request.job.result_type(), request.result_key
        subjects = kind.subject(result_key), request.failure.subject(key)
        noticed = asyncio.Event()
        for subject in subjects:
            self._waiting[subject].add(noticed)
        try:
            if result := await self.bus.find(kind, result_key):
                return result
            if (await self.bus.publish(request, key, cause)).event is not request:
                noticed.set()  # Asked before a restart, so it may have failed already.
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(noticed.wait(), _LOOK_AGAIN_SECONDS)
                noticed.clear()
                if result := await self.bus.find(kind, result_key):
                    return result
                if failure := await self.bus.find(request.failure, key):
                    raise WorkFailedError(failure.event.reason)
        except MalformedEventError as error:
            raise WorkFailedError(str(error)) from error
        finally:
            for subject in subjects:
                self._waiting[subject].discard(noticed)
                if not self._waiting[subject]:
                    del self._waiting[subject]

    def _wake(self, subject: str) -> None:
        for noticed in self._waiting.get(subject, ()):
            noticed.set()


class Workers:
    """The workers as one command sees them: each at the version that it introduced itself with."""

    def __init__(self, results: Results, command: Entry[Event], versions: dict[str, str] | None = None) -> None:
        self._results, self._command = results, command
        self._versions = {} if versions is None else versions
        self.spent: dict[str, Counter[str]] = {}
        """By request, so that one that is asked twice counts once."""

    def with_own_tally(self) -> Self:
        return type(self)(self._results, self._command, self._versions)

    async def bench(self, task: Task, sandbox: jobs.SandboxName | None, fresh: bool) -> jobs.Bench:
        if isinstance(task, RepositoryTask) and task.lack:
            raise WorkFailedError(task.lack)
        occasion, sandbox = self._command.key, jobs.sandbox_for(task, sandbox)
        environment = task.environment if isinstance(task, RepositoryTask) else None
        ready = await self.ask(jobs.PrepareEnvironment(occasion=occasion, sandbox=sandbox, environment=environment))
        return jobs.Bench(sandbox=sandbox, environment=ready.description, attempt=occasion if fresh else None)

    async def ask(self, job: jobs.Job[R]) -> R:
        worker = job.result_type().author
        request = jobs.REQUESTS[worker].model_validate({"version": self._versions.get(worker), "job": job})
        key = digest(self._command.key, request.result_key)
        entry = await self._results.of(request, key, self._command.subject)
        result = entry.event
        assert isinstance(result, job.result_type())
        if isinstance(result, jobs.Introduced):
            self._versions[worker] = result.version
        elif entry.cause == request.subject(key) and not isinstance(result, jobs.EnvironmentReady):
            self.spent[key] = Counter(
                candidates=len(getattr(result, "candidates", ())),
                executions=getattr(result, "executions", 0),
                judgements=int(worker == "judge"),
            )
        return result
