"""Answers requests for rewards, and grades equal attempts once."""

import asyncio
import hashlib
import logging
import math
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import nats.errors
from cachetools import LRUCache
from nats.aio.msg import Msg
from pydantic import ValidationError

from goldgate_contracts.base import digest
from goldgate_contracts.rewards import (
    GRADING,
    REPLY_SECONDS,
    ROLL_CALL,
    Attempt,
    GatePresent,
    Grade,
    NoGrade,
    RewardReply,
    RewardRequest,
)
from goldgate_infra.bus import Bus, OutageError
from goldgate_sandbox_gate.rewards.prepared import PreparedTasks
from goldgate_sandbox_gate.rewards.tally import Tally

SUMMARY_SECONDS = 10
_IN_USE_SECONDS = 2 * REPLY_SECONDS
_GRADES_KEPT = 16_384

log = logging.getLogger(__name__)

_Results = dict[bytes, Grade | NoGrade]


class RewardLane:
    def __init__(self, bus: Bus, tasks: PreparedTasks, workers: int) -> None:
        self._bus = bus
        self._tasks = tasks
        self._presence = GatePresent(gate=secrets.token_hex(8), workers=workers)
        self._threads = ThreadPoolExecutor(workers)
        self._known = LRUCache[bytes, Grade](_GRADES_KEPT)
        self._running: dict[bytes, asyncio.Task[_Results]] = {}
        self._replying: set[asyncio.Task[None]] = set()
        self._tally = Tally()
        self._last_request = -math.inf

    @property
    def is_in_use(self) -> bool:
        return time.monotonic() - self._last_request < _IN_USE_SECONDS

    async def serve(self) -> None:
        """Serve until cancelled, and then log the last totals."""
        await self._bus.connection.subscribe(f"{GRADING}.{self._presence.gate}", cb=self._on_request)
        await self._bus.connection.subscribe(ROLL_CALL, cb=self._on_roll_call)
        try:
            while True:
                await asyncio.sleep(SUMMARY_SECONDS)
                await self._log_totals()
        finally:
            await self._log_totals()

    async def _on_roll_call(self, message: Msg) -> None:
        await message.respond(self._presence.model_dump_json().encode())

    async def _on_request(self, message: Msg) -> None:
        """The client calls this for one message at a time, so it must not wait."""
        replying = asyncio.create_task(self._reply(message))
        self._replying.add(replying)
        replying.add_done_callback(self._replying.discard)

    async def _reply(self, message: Msg) -> None:
        try:
            request = RewardRequest.model_validate_json(message.data)
        except ValidationError as error:
            log.warning("skipped: a request for rewards is malformed: %s", error)
            return
        started = self._last_request = time.monotonic()
        results = await self._results(request)
        if results:
            self._tally.add(results, request.waited + time.monotonic() - started)
        with suppress(nats.errors.Error):  # The caller will ask again.
            await message.respond(RewardReply(results=results).model_dump_json(exclude_defaults=True).encode())

    async def _results(self, request: RewardRequest) -> tuple[Grade | NoGrade, ...] | None:
        terms = request.terms.model_dump_json()
        keys = [hashlib.sha256(f"{terms}{each.model_dump_json()}".encode()).digest() for each in request.attempts]
        results: _Results = {key: self._known[key] for key in keys if key in self._known}
        new = {
            key: attempt
            for key, attempt in zip(keys, request.attempts, strict=True)
            if key not in results and key not in self._running
        }
        if new:
            self._running |= dict.fromkeys(new, asyncio.create_task(self._grade(new, request)))
        if awaited := {self._running[key] for key in keys if key not in results}:
            done, unfinished = await asyncio.wait(awaited, timeout=REPLY_SECONDS)
            if unfinished:
                return None
            for grading in done:
                results |= grading.result()
        return tuple(results[key] for key in keys)

    async def _grade(self, attempts: dict[bytes, Attempt], request: RewardRequest) -> _Results:
        grading = self._threads.submit(self._tasks.grade, list(attempts.values()), request.terms, request.quick)
        results = dict(zip(attempts, await asyncio.wrap_future(grading), strict=True))
        for key, result in results.items():
            del self._running[key]
            self._tally.graded += isinstance(result, Grade)
            if isinstance(result, Grade) and result.reason != "unsupported":  # The owner may install what it lacks.
                self._known[key] = result
        return results

    async def _log_totals(self) -> None:
        tally, self._tally = self._tally, Tally()
        if summary := tally.summary(self._presence.gate):
            try:
                await self._bus.publish(summary, digest(summary.gate, summary.since.isoformat()))
            except OutageError as error:
                log.warning("The totals of %d rewards could not be logged: %s", summary.completions, error)
