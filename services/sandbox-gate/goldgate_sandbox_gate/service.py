"""Binds the gate to the bus."""

import asyncio
import base64
import os
from functools import lru_cache

from goldgate_contracts import jobs
from goldgate_contracts.audits import ArchiveSubmitted
from goldgate_infra.bus import Address, Bus
from goldgate_infra.settings import whole_number
from goldgate_infra.worker import run_service, worker_bus
from goldgate_sandbox_gate.gate import VERSION, Gate


def main() -> None:
    bus: Bus
    loop: asyncio.AbstractEventLoop

    @lru_cache(maxsize=8)
    def archive(key: str) -> bytes:
        submitted = asyncio.run_coroutine_threadsafe(bus.get(ArchiveSubmitted, key), loop).result()
        return base64.b64decode(submitted.event.tar)

    gate = Gate(archive)

    def make_bus(address: Address) -> Bus:
        nonlocal bus, loop
        workers = whole_number("GOLDGATE_GATE_WORKERS", len(os.sched_getaffinity(0)))
        bus, loop = worker_bus(address, jobs.RunRequested, VERSION, gate.work, workers), asyncio.get_running_loop()
        return bus

    run_service(make_bus, on_stop=gate.stop)
