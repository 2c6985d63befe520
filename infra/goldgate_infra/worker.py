"""A stateless worker: a request in, exactly one result out."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from goldgate_contracts.access import WORK
from goldgate_contracts.base import Event, key_of
from goldgate_contracts.envelope import Entry
from goldgate_contracts.jobs import Prompted, Request, RunRequested
from goldgate_infra.address import Address
from goldgate_infra.bus import Bus
from goldgate_infra.errors import ModelError

R = TypeVar("R", bound=Request)


def worker_bus(address: Address, kind: type[R], version: str, work: Callable[[R], Event], concurrency: int = 1) -> Bus:
    """`work` runs in a thread, so that heartbeats go on however long it takes."""
    name = kind.failure.author
    # Only work that waits runs side by side. The rest would gain nothing, and Python 3.11's parser is not thread-safe.
    waiting, computing = ThreadPoolExecutor(concurrency), ThreadPoolExecutor(1)
    bus = Bus(name, address)

    async def handle(entry: Entry[R]) -> None:
        request, key = entry.event, entry.event.result_key
        if await bus.find(request.job.result_type(), key) or await bus.find(kind.failure, entry.key):
            return
        if request.version not in (None, version):
            # Tried again, because during an upgrade another replica may still have that version.
            raise RuntimeError(f"the audit began with version {request.version}, and this is {version}")
        threads = waiting if isinstance(request.job, Prompted) or kind is RunRequested else computing
        try:
            result = await asyncio.wrap_future(threads.submit(work, request))
        except ModelError as error:
            result, key = kind.failure.model_validate({"reason": str(error), "call": error.call}), entry.key
        await bus.publish(result, key, cause=entry.subject)

    async def give_up(subject: str, reason: str) -> None:
        await bus.publish(kind.failure.model_validate({"reason": reason}), key_of(subject), cause=subject)

    bus.consume(WORK[name], handle, give_up, concurrency)
    return bus
