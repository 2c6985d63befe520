"""Spreads attempts over the sandbox-gates' workers, and sends an attempt again if its sandbox-gate fails or dies."""

import asyncio
import math
import random
import time
from collections import Counter, deque
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import nats.errors
from nats.aio.msg import Msg

from goldgate.log.connection import Connection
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
    RewardTerms,
)
from goldgate_infra.errors import GoldgateError

MAX_REQUEST_BYTES = 400_000
MAX_TRIES = 5
PATIENCE_SECONDS = 60
"""How long to wait when no sandbox-gate answers at all."""
_LEAST_IN_A_CHUNK, MOST_IN_A_CHUNK = 4, 32
_SILENCE_SECONDS = REPLY_SECONDS + 3
_ROLL_CALL_SECONDS, _SEARCH_SECONDS = 2, 0.05
_RETRY_SECONDS = 0.2
_CLOSED = "The connection was closed while a completion waited for its reward."
_chance = random.SystemRandom()
"""The shared generator is the trainer's, which has seeded it."""


class RefusalError(GoldgateError):
    """A task gives no reward, whatever the completion."""


@dataclass
class Pending:
    """An attempt that waits for its grade."""

    attempt: Attempt
    terms: RewardTerms
    task_id: str
    size: int
    """Its bytes in a request."""
    quick: bool
    call_size: int
    """How many attempts its caller has, some of which may not be submitted yet."""
    tries: int = 0
    since: float = field(default_factory=time.monotonic)
    grade: asyncio.Future[Grade] = field(default_factory=asyncio.Future)

    def fail(self, message: str) -> None:
        if not self.grade.done():
            self.grade.set_exception(GoldgateError(message))


class Dispatcher:
    """All callers of one process share it, so attempts that come one at a time still travel together."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._nats = connection.live_bus.connection
        self._queue = deque[Pending]()
        self._workers: dict[str, int] = {}
        self._busy = Counter[str]()
        self._background: set[asyncio.Task[None]] = set()
        self._calling_roll = False
        self._inbox = ""

    def submit(self, pendings: list[Pending]) -> None:
        self._queue += pendings
        if not self._calling_roll:
            self._calling_roll = True
            self._start(self._call_roll())
        self._fill_workers()

    def _fill_workers(self) -> None:
        while self._queue:
            free = {gate: workers - self._busy[gate] for gate, workers in self._workers.items()}
            idle = [gate for gate, workers in free.items() if workers > 0]
            if not idle:
                return
            if chunk := self._next_chunk():
                # Other processes use the same sandbox-gates, and chance keeps them from all choosing one.
                (gate,) = _chance.choices(idle, [free[gate] for gate in idle])
                self._busy[gate] += 1
                self._start(self._send(gate, chunk))

    def _next_chunk(self) -> list[Pending]:
        """Each worker gets an equal part of a call. Smaller chunks would cost more than their better balance gains."""
        expected = max(len(self._queue), self._queue[0].call_size)
        most = min(max(math.ceil(expected / sum(self._workers.values())), _LEAST_IN_A_CHUNK), MOST_IN_A_CHUNK)
        first = self._queue.popleft()
        chunk, size = [first], first.size
        while first.quick and self._queue and len(chunk) < most:
            size += self._queue[0].size
            if not self._queue[0].quick or self._queue[0].terms != first.terms or size > MAX_REQUEST_BYTES:
                break
            chunk.append(self._queue.popleft())
        return [pending for pending in chunk if not pending.grade.done()]

    async def _send(self, gate: str, chunk: list[Pending]) -> None:
        try:
            results = await self._results_from(gate, chunk)
        except (nats.errors.Error, OSError, ValueError) as error:
            self._workers.clear()  # Others may be gone too. Those that live answer the roll call.
            await self._ask_who_is_there()
            results = (NoGrade(why="failed", message=f"A sandbox-gate stopped answering ({error})."),) * len(chunk)
        except asyncio.CancelledError:
            for pending in chunk:
                pending.fail(_CLOSED)
            raise
        finally:
            self._busy[gate] -= 1
        for pending, result in zip(chunk, results, strict=False):
            self._settle(pending, result)
        self._fill_workers()

    async def _results_from(self, gate: str, chunk: list[Pending]) -> tuple[Grade | NoGrade, ...]:
        first = chunk[0]
        attempts = tuple(pending.attempt for pending in chunk)
        while not all(pending.grade.done() for pending in chunk):
            waited = time.monotonic() - first.since
            request = RewardRequest(attempts=attempts, terms=first.terms, quick=first.quick, waited=waited)
            body = request.model_dump_json(exclude_defaults=True).encode()
            reply = await self._nats.request(f"{GRADING}.{gate}", body, _SILENCE_SECONDS * (1 + first.tries))
            if results := RewardReply.model_validate_json(reply.data).results:
                return results
        return ()

    def _settle(self, pending: Pending, result: Grade | NoGrade) -> None:
        if pending.grade.done():
            return
        if isinstance(result, Grade):
            pending.grade.set_result(result)
        elif result.why == "refused":
            pending.grade.set_exception(RefusalError(f"The task {pending.task_id!r} {result.message}"))
        elif result.why == "slow":
            pending.quick = False
            self._queue.append(pending)
        elif pending.tries + 1 == MAX_TRIES:
            pending.fail(
                f"A completion for {pending.task_id!r} could not be graded in {MAX_TRIES} tries. {result.message}"
            )
        else:
            pending.tries += 1
            pending.quick = pending.quick and pending.tries == 1  # It may be what makes its chunk fail.
            asyncio.get_running_loop().call_later(_RETRY_SECONDS * pending.tries, self.submit, [pending])

    async def _call_roll(self) -> None:
        """Keep looking for sandbox-gates while there is work, since more may be started at any time."""
        searches = 0
        try:
            if not self._inbox:
                self._inbox = self._nats.new_inbox()
                await self._nats.subscribe(self._inbox, cb=self._on_presence)
            while self._queue or self._busy.total():
                await self._ask_who_is_there()
                searches = 0 if self._workers else searches + 1
                await asyncio.sleep(_SEARCH_SECONDS if searches else _ROLL_CALL_SECONDS)
                self._connection.check_stack_is_running()
                if searches * _SEARCH_SECONDS > PATIENCE_SECONDS:
                    raise GoldgateError(
                        f"No sandbox-gate has answered for {PATIENCE_SECONDS} seconds. Check that one is running. "
                        "After an upgrade, run `goldgate provision accounts` again and reload the server."
                    )
        except (GoldgateError, nats.errors.Error) as error:
            self._fail_queue(str(error))
        finally:
            self._calling_roll = False

    async def _ask_who_is_there(self) -> None:
        with suppress(nats.errors.Error):  # While the server is out of reach, none answers.
            await self._nats.publish(ROLL_CALL, reply=self._inbox)

    def _fail_queue(self, message: str) -> None:
        while self._queue:
            self._queue.popleft().fail(message)

    async def _on_presence(self, message: Msg) -> None:
        if message.data:  # With no sandbox-gate, the server may answer with an empty message.
            present = GatePresent.model_validate_json(message.data)
            self._workers[present.gate] = present.workers
            self._fill_workers()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def close(self) -> None:
        self._fail_queue(_CLOSED)
        for task in self._background:
            task.cancel()
