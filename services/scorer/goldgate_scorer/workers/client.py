"""Asking a worker: look the result up in the log, and request it only if it is absent."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from typing import Protocol, Self, TypeVar, cast
from weakref import WeakValueDictionary

from goldgate_contracts import jobs
from goldgate_contracts.access import RESULTS
from goldgate_contracts.base import Event, digest
from goldgate_contracts.envelope import Entry, MalformedEventError
from goldgate_contracts.models import ModelCall
from goldgate_contracts.reports import Spend
from goldgate_contracts.tasks import SandboxName, Task
from goldgate_infra.bus import Bus
from goldgate_infra.errors import GoldgateError
from goldgate_infra.log import Log
from goldgate_scorer.workers.budget import Budget

R = TypeVar("R", bound=Event)
_LOOK_AGAIN_SECONDS = 3


class WorkFailedError(GoldgateError):
    def __init__(self, reason: str, call: ModelCall | None = None) -> None:
        super().__init__(reason)
        self.call = call


class Ask(Protocol):
    async def __call__(self, job: jobs.Job[R]) -> R: ...


class Results:
    """Waits for events. A notice only hastens the next look-up, so losing one loses nothing."""

    def __init__(self, bus: Log) -> None:
        self.bus = bus
        self._waiting: dict[str, set[asyncio.Event]] = defaultdict(set)
        self._turns = WeakValueDictionary[str, asyncio.Lock]()

    @classmethod
    def heard_on(cls, bus: Bus) -> Self:
        results = cls(bus)
        for queue in RESULTS:
            bus.on_notice(queue, results._wake)
        return results

    def turn(self, result_key: str) -> asyncio.Lock:
        """Commands that want one result take turns, so that no two replicas work on it and it is paid for once."""
        return self._turns.setdefault(result_key, asyncio.Lock())

    async def of(self, request: jobs.Request, key: str, cause: str) -> Entry[Event]:
        """The result, or the failure."""
        kind, result_key = request.job.result_type(), request.result_key
        subjects = kind.subject(result_key), request.failure.subject(key)
        noticed = asyncio.Event()
        for subject in subjects:
            self._waiting[subject].add(noticed)
        try:
            if (await self.bus.publish(request, key, cause)).event is not request:
                noticed.set()  # Asked before a restart, so it may have failed already.
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(noticed.wait(), _LOOK_AGAIN_SECONDS)
                noticed.clear()
                if answer := await self.bus.find(kind, result_key) or await self.bus.find(request.failure, key):
                    return answer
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

    def __init__(self, results: Results, command: Entry[Event], budget: Budget | None = None) -> None:
        self.bus, self.occasion = results.bus, command.key
        self._results, self._command, self._budget = results, command, budget or Budget(None)
        self._introductions: dict[str, jobs.Introduced] = {}
        self._tallies: list[dict[str, Counter[str]]] = [{}]
        self.trail: dict[str, None] = {}
        """The subjects of the results that this part used."""

    @property
    def spent(self) -> Spend:
        return Spend(**sum(self._tallies[-1].values(), Counter[str]()))

    def part(self, budget: Budget | None = None) -> Self:
        """For a part of the command, whose spending is also tallied on its own."""
        part = type(self)(self._results, self._command, budget or self._budget)
        part._introductions, part._tallies = self._introductions, [*self._tallies, {}]
        return part

    async def meet(self, *introductions: type[jobs.Introduce]) -> list[str]:
        """Their names and versions."""
        asked = (cast(jobs.Job[jobs.Introduced], kind(occasion=self.occasion)) for kind in introductions)
        met = await asyncio.gather(*map(self.ask, asked))
        self._introductions |= {each.author: each for each in met}
        return [f"{each.name}/{each.version}" for each in met]

    async def bench(self, task: Task, sandbox: SandboxName | None, attempt: str | None = None) -> jobs.RunContext:
        if task.missing_requirement:
            raise WorkFailedError(task.missing_requirement)
        sandbox = jobs.sandbox_for(task, sandbox)
        ready = await self.ask(
            jobs.PrepareEnvironment(occasion=self.occasion, sandbox=sandbox, environment=task.environment)
        )
        return jobs.RunContext(
            sandbox=sandbox, environment=ready.description, fingerprint=ready.fingerprint, attempt=attempt
        )

    async def ask(self, job: jobs.Job[R]) -> R:
        kind = job.result_type()
        introduction = self._introductions.get(kind.author)
        version = introduction.version_for(job) if introduction else None
        request = jobs.REQUESTS[kind.author].model_validate({"version": version, "job": job})
        result_key = request.result_key
        key = digest(self.occasion, result_key)
        try:
            async with self._results.turn(result_key):
                entry: Entry[Event] | None = await self.bus.find(kind, result_key)
                paying = self._budget.share(job.estimated_tokens) if isinstance(job, jobs.Prompted) else nullcontext()
                async with nullcontext() if entry else paying:
                    entry = entry or await self._results.of(request, key, self._command.subject)
                    if entry.cause == request.subject(key):
                        self._note(key, entry.event)
        except MalformedEventError as error:
            raise WorkFailedError(str(error)) from error
        self.trail[entry.subject] = None
        if isinstance(result := entry.event, jobs.Failed):
            rejected = result.call and result.call.outcome == "rejected"
            raise GoldgateError(result.reason) if rejected else WorkFailedError(result.reason, result.call)
        assert isinstance(result, kind)
        return result

    def _note(self, key: str, result: Event) -> None:
        """By request, so that one that is asked twice counts once."""
        if isinstance(result, jobs.Introduced | jobs.EnvironmentReady) or key in self._tallies[0]:
            return
        call: ModelCall | None = getattr(result, "call", None)
        tokens: Mapping[str, int] = call.tokens if call else {}
        self._budget.spend(sum(tokens.values()))
        for tally in self._tallies:
            tally[key] = Counter(
                candidates=len(getattr(result, "candidates", ())),
                executions=getattr(result, "executions", 0),
                judgements=int(result.author == "judge"),
                model_calls=int(call is not None),
                **tokens,
            )
