"""Binds the gate to the bus."""

import asyncio
import base64
import os
from functools import lru_cache

from goldgate_contracts import jobs
from goldgate_contracts.audits import ArchiveSubmitted
from goldgate_infra.address import Address
from goldgate_infra.bus import Bus
from goldgate_infra.service import Service, run_service
from goldgate_infra.worker import Worker, handler, worker_bus
from goldgate_sandbox_gate.gate import Gate
from goldgate_sandbox_gate.settings import SandboxGateSettings


def create(address: Address) -> Service:
    loop = asyncio.get_running_loop()

    @lru_cache(maxsize=8)
    def archive(key: str) -> bytes:
        submitted = asyncio.run_coroutine_threadsafe(bus.get(ArchiveSubmitted, key), loop).result()
        return base64.b64decode(submitted.event.tar)

    gate, workers = Gate(archive), SandboxGateSettings.load().workers or len(os.sched_getaffinity(0))
    served = "PrepareEnvironment SurveyTree MeasureBaseline CheckReward GradeCandidates ScreenPatches CompareSurvivors"
    served += " ComparePatches RerunClaims CheckTest RunGate BundleGrader"
    handlers = [handler(getattr(jobs, name), gate.work) for name in served.split()]
    bus: Bus = worker_bus(address, Worker(jobs.RunRequested, "gate", handlers), workers)
    return Service(bus, on_stop=gate.stop)


def main() -> None:
    run_service(create)
