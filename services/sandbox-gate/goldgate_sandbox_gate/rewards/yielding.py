"""Has the sandbox-gate's other jobs give way to rewards, for which a trainer's GPUs wait."""

import threading
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

from goldgate_contracts import jobs
from goldgate_contracts.base import Event
from goldgate_infra.worker import Handler, Worker


class YieldingWorker(Worker):
    """While rewards are being asked for, it starts jobs on only half of its workers."""

    def __init__(self, handlers: Iterable[Handler], workers: int, must_yield: Callable[[], bool]) -> None:
        super().__init__(jobs.RunRequested, "gate", handlers)
        self._half = threading.Semaphore(max(workers // 2, 1))
        self._must_yield = must_yield

    def answer(self, job: jobs.Job[Any]) -> Event:
        with self._half if self._must_yield() else nullcontext():
            return super().answer(job)
