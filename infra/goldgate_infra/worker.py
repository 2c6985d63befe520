"""The life of a service, and of a stateless worker: a request in, exactly one result out."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from goldgate_contracts.access import WORK
from goldgate_contracts.base import Event, key_of
from goldgate_contracts.envelope import Entry
from goldgate_contracts.jobs import Request
from goldgate_infra.bus import Address, Bus
from goldgate_infra.errors import GoldgateError

R = TypeVar("R", bound=Request)


def run_service(make_bus: Callable[[Address], Bus], on_stop: Callable[[], None] = lambda: None) -> None:
    """Serve until told to stop. Unfinished work was not acknowledged, so it is delivered again."""

    async def serve() -> None:
        stop = asyncio.Event()
        for number in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with make_bus(Address.from_environment()):
            await stop.wait()
        on_stop()
        os._exit(0)  # A normal exit would wait for threads whose results nobody can publish any more.

    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    try:
        asyncio.run(serve())
    except GoldgateError as error:
        sys.exit(str(error))


def worker_bus(address: Address, kind: type[R], version: str, work: Callable[[R], Event], concurrency: int = 1) -> Bus:
    """`work` runs in a thread, so that heartbeats go on however long it takes."""
    name = kind.failure.author
    threads = ThreadPoolExecutor(concurrency)
    bus = Bus(name, address)

    async def handle(entry: Entry[R]) -> None:
        request, key = entry.event, entry.event.result_key
        if await bus.find(request.job.result_type(), key):
            return
        if request.version not in (None, version):
            # Tried again, because during an upgrade another replica may still have that version.
            raise RuntimeError(f"the audit began with version {request.version}, and this is {version}")
        result = await asyncio.wrap_future(threads.submit(work, request))
        await bus.publish(result, key, cause=entry.subject)

    async def give_up(subject: str, reason: str) -> None:
        await bus.publish(kind.failure.model_validate({"reason": reason}), key_of(subject), cause=subject)

    bus.consume(WORK[name], handle, give_up, concurrency)
    return bus
