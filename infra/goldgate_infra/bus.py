"""One account's connection to the log: publish once, look up, read in order, and consume a queue."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime
from typing import NamedTuple, Self, TypeVar, cast

import nats.errors
from faststream import AckPolicy
from faststream.nats import JStream, NatsBroker, NatsMessage, NatsUserPassword, PullSub
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.errors import APIError, NotFoundError

from goldgate_contracts.access import BLOB_STREAM, COMMAND_FAILURES, EVENT_STREAM, Queue, queue_of
from goldgate_contracts.base import EVENTS, Event, Service, digest, key_of
from goldgate_contracts.envelope import Entry, MalformedEventError, read_envelope, seal
from goldgate_infra.errors import GoldgateError
from goldgate_infra.provisioning import ACK_WAIT_SECONDS, API_PREFIX

E = TypeVar("E", bound=Event)

MAX_DELIVERIES = 4
CONNECT_SECONDS = 10
_SUBJECT_TAKEN = re.compile("maximum messages per subject")
_KEY = re.compile("[0-9a-f]{64}")

log = logging.getLogger(__name__)


class Address(NamedTuple):
    url: str
    password: str

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls(os.environ["GOLDGATE_NATS_URL"], os.environ["GOLDGATE_NATS_PASSWORD"])
        except KeyError as missing:
            raise GoldgateError(f"Set {missing.args[0]} to reach the log's server.") from None


class Bus:
    _jetstream: JetStreamContext

    def __init__(self, service: Service, address: Address) -> None:
        self.service, self._url = service, address.url
        self._last_error: Exception | None = None
        self._broker = NatsBroker(
            address.url,
            security=NatsUserPassword(service, address.password),
            name=service,
            js_options={"prefix": API_PREFIX, "timeout": 10},
            max_reconnect_attempts=-1,  # When they run out, FastStream's pull loop freezes the event loop.
            reconnect_time_wait=1,
            error_cb=self._note_error,
            graceful_timeout=0.1,  # Work in hand is delivered again.
            logger=None,
        )

    async def __aenter__(self) -> Self:
        try:
            connection = await asyncio.wait_for(self._broker.connect(), CONNECT_SECONDS)
        except (OSError, nats.errors.Error) as error:
            raise GoldgateError(f"Cannot reach the log at {self._url}: {self._last_error or error}") from error
        self._jetstream = connection.jetstream(prefix=API_PREFIX, timeout=10)
        await self._broker.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await asyncio.wait_for(self._broker.stop(), 2)
        except (OSError, nats.errors.Error) as error:
            log.debug("left without draining: %r", error)

    async def publish(self, event: E, key: str, cause: str | None = None) -> Entry[E]:
        """Returns the winner: this event, or the one that took its key first."""
        entry = Entry(event, key, cause, datetime.now(UTC))
        stored = [await self._store(subject, body) for subject, body in seal(entry)]
        return entry if stored[-1] else await self.get(type(event), key)

    async def find(self, kind: type[E], key: str) -> Entry[E] | None:
        if not _KEY.fullmatch(key):  # A wildcard would fetch another key's event.
            raise ValueError(f"not a key: {key!r}")
        subject = kind.subject(key)
        try:
            message = await self._jetstream.get_last_msg(EVENT_STREAM, subject, direct=True)
        except NotFoundError:
            return None
        return cast(Entry[E], await self._open(subject, message.data))

    async def get(self, kind: type[E], key: str) -> Entry[E]:
        if entry := await self.find(kind, key):
            return entry
        raise LookupError(f"the log has no {kind.subject(key)}")

    async def scan(self, kind: type[E], after: int) -> AsyncIterator[tuple[int, Entry[E]]]:
        """Every such event that the log now holds past a position, each with its own position."""
        while True:
            try:
                message = await self._jetstream.get_msg(
                    EVENT_STREAM, seq=after + 1, subject=kind.subject("*"), direct=True, next=True
                )
            except NotFoundError:
                return
            after = cast(int, message.seq)
            try:
                yield after, cast(Entry[E], await self._open(cast(str, message.subject), message.data))
            except MalformedEventError as error:
                log.warning("skipped: %s", error)

    async def length(self) -> int:
        return (await self._jetstream.stream_info(EVENT_STREAM)).state.last_seq

    async def identity(self) -> str:
        """Tells this log from any other, so that a projection of one is never read as another's."""
        return digest(str((await self._jetstream.stream_info(EVENT_STREAM)).created))

    def consume(
        self,
        queue: Queue,
        handle: Callable[[Entry[E]], Awaitable[object]],
        give_up: Callable[[str, str], Awaitable[object]],
        concurrency: int = 1,
    ) -> None:
        """Call before connecting. An event that cannot be handled ends in `give_up(subject, reason)`."""

        async def deliver(message: Msg) -> None:
            if not _KEY.fullmatch(key_of(message.subject)):
                log.warning("skipped: %s does not end in a key", message.subject)
                return
            deliveries = message.metadata.num_delivered
            try:
                if deliveries > MAX_DELIVERIES:
                    raise GoldgateError(f"{queue.name} was cut short {MAX_DELIVERIES} times while working on this")
                await handle(cast(Entry[E], await self._open(message.subject, message.data)))
            except (GoldgateError, MalformedEventError) as error:
                await give_up(message.subject, str(error))
            except Exception as error:
                if deliveries < MAX_DELIVERIES:
                    raise
                await give_up(
                    message.subject, f"{queue.name} failed {deliveries} times: {type(error).__name__}: {error}"
                )

        # Not max_workers: it prefetches messages that then wait without a heartbeat.
        for _ in range(concurrency):
            self._subscribe(queue, deliver)

    def on_command(self, kind: type[E], handle: Callable[[Entry[E]], Awaitable[Event]], concurrency: int = 1) -> None:
        """The answer is keyed like the command, which is acknowledged only then. So a restart takes it up again."""
        failure = COMMAND_FAILURES[self.service]

        async def answer(command: Entry[E]) -> None:
            await self.publish(await handle(command), command.key, command.subject)

        async def give_up(subject: str, reason: str) -> None:
            await self.publish(failure.model_validate({"reason": reason}), key_of(subject), subject)

        self.consume(queue_of(kind), answer, give_up, concurrency)

    def on_notice(self, queue: Queue, notice: Callable[[str], None]) -> None:
        """Call before connecting. `notice` gets the subject of each new event."""

        async def deliver(message: Msg) -> None:
            notice(message.subject)

        self._subscribe(queue, deliver)

    def _subscribe(self, queue: Queue, deliver: Callable[[Msg], Awaitable[None]]) -> None:
        @self._broker.subscriber(
            f"{EVENTS}.{queue.topic}.*",
            stream=JStream(EVENT_STREAM, declare=False),
            durable=queue.name,
            pull_sub=PullSub(1),
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
            decoder=_leave_undecoded,
        )
        async def receive(message: NatsMessage) -> None:
            heartbeat = asyncio.create_task(_keep_claim(message.raw_message))
            try:
                await deliver(message.raw_message)
            except Exception:
                log.exception("%s will be delivered again", message.raw_message.subject)
                await message.nack(delay=0.5)
            else:
                await message.ack()
            finally:
                heartbeat.cancel()

    async def _store(self, subject: str, body: bytes) -> bool:
        stream = EVENT_STREAM if subject.startswith(EVENTS) else BLOB_STREAM
        try:
            await self._jetstream.publish(subject, body, stream=stream)
        except APIError as error:
            # Its code, 10077, stands for any failure to store, a full disk included.
            if _SUBJECT_TAKEN.search(error.description or ""):
                return False
            raise
        return True

    async def _open(self, subject: str, body: bytes | None) -> Entry[Event]:
        envelope = read_envelope(subject, body or b"")
        try:
            parts = [
                await self._jetstream.get_last_msg(BLOB_STREAM, part, direct=True) for part in envelope.blob_subjects()
            ]
        except NotFoundError:
            raise MalformedEventError(f"the blob of {subject} is missing") from None
        return envelope.open(b"".join(part.data or b"" for part in parts))

    async def _note_error(self, error: Exception) -> None:
        self._last_error = error
        log.debug("connection: %r", error)


async def _leave_undecoded(_: object) -> None:
    """FastStream would drop a body that it cannot parse, with no record of it."""


async def _keep_claim(message: Msg) -> None:
    while True:
        await asyncio.sleep(ACK_WAIT_SECONDS / 4)
        await message.in_progress()
