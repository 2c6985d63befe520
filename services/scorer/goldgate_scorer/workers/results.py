"""Publishes a request to a worker, and waits for its answer to appear in the log."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import Self
from weakref import WeakValueDictionary

from goldgate_contracts import jobs
from goldgate_contracts.access import RESULTS
from goldgate_contracts.base import Event
from goldgate_contracts.envelope import Entry
from goldgate_infra.bus import Bus
from goldgate_infra.log import Log

_LOOK_AGAIN_SECONDS = 3


class Results:
    """All commands share one. It polls the log, and a notice only hastens the next look, so none needs to arrive."""

    def __init__(self, bus: Log) -> None:
        self.bus = bus
        self._waiting: dict[str, set[asyncio.Event]] = defaultdict(set)
        self._locks = WeakValueDictionary[str, asyncio.Lock]()

    @classmethod
    def heard_on(cls, bus: Bus) -> Self:
        """Subscribe to the notices of the workers' answers. Call this before the bus connects."""
        results = cls(bus)
        for queue in RESULTS:
            bus.on_notice(queue, results._wake)
        return results

    def lock_for(self, result_key: str) -> asyncio.Lock:
        """Commands that want the same result take turns, so that it is worked on once and paid for once."""
        return self._locks.setdefault(result_key, asyncio.Lock())

    async def request(self, request: jobs.Request, result_key: str, request_key: str, cause: str) -> Entry[Event]:
        """Publish the request, and return the worker's result or its failure."""
        result_type = request.job.result_type()
        subjects = result_type.subject(result_key), request.failure.subject(request_key)
        noticed = asyncio.Event()
        for subject in subjects:
            self._waiting[subject].add(noticed)
        try:
            published = await self.bus.publish(request, request_key, cause)
            if published.event is not request:
                noticed.set()  # It was published before a restart, so it may have failed already.
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(noticed.wait(), _LOOK_AGAIN_SECONDS)
                noticed.clear()
                if result := await self.bus.find(result_type, result_key):
                    return result
                if failure := await self.bus.find(request.failure, request_key):
                    return failure
        finally:
            for subject in subjects:
                self._waiting[subject].discard(noticed)
                if not self._waiting[subject]:
                    del self._waiting[subject]

    def _wake(self, subject: str) -> None:
        for noticed in self._waiting.get(subject, ()):
            noticed.set()
