"""Reading the log, whether a server holds it or an export."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import NamedTuple, TypeVar, cast

from goldgate_contracts.base import EVENTS, Event
from goldgate_contracts.envelope import Entry, MalformedEventError, read_envelope
from goldgate_contracts.events import EVENT_TYPES

E = TypeVar("E", bound=Event)
EVERY_EVENT = f"{EVENTS}.>"
KEY = re.compile("[0-9a-f]{64}")

log = logging.getLogger(__name__)


class Message(NamedTuple):
    sequence: int
    subject: str
    body: bytes


class Log(ABC):
    service: str

    @abstractmethod
    async def body(self, subject: str) -> bytes | None:
        """Of an event, or of a part of a blob."""

    @abstractmethod
    async def next_message(self, pattern: str, after: int) -> Message | None: ...

    @abstractmethod
    async def length(self) -> int: ...

    @abstractmethod
    async def identity(self) -> str:
        """Tells this log from any other, so that a projection of one is never read as another's."""

    @abstractmethod
    async def publish(self, event: E, key: str, cause: str | None = None) -> Entry[E]:
        """Returns the winner: this event, or the one that took its key first."""

    async def find(self, kind: type[E], key: str) -> Entry[E] | None:
        if not KEY.fullmatch(key):  # A wildcard would fetch another key's event.
            raise ValueError(f"not a key: {key!r}")
        body = await self.body(subject := kind.subject(key))
        return None if body is None else cast(Entry[E], await self.open(subject, body))

    async def get(self, kind: type[E], key: str) -> Entry[E]:
        """For one that is known to be there."""
        return cast(Entry[E], await self.open(subject := kind.subject(key), await self.known_body(subject)))

    async def at(self, subject: str) -> Entry[Event]:
        kind, _, key = subject.rpartition(".")
        return await self.get(EVENT_TYPES[kind], key)

    async def known_body(self, subject: str) -> bytes:
        if (body := await self.body(subject)) is None:
            raise LookupError(f"the log has no {subject}")
        return body

    async def messages(self, after: int, pattern: str = EVERY_EVENT) -> AsyncIterator[Message]:
        while message := await self.next_message(pattern, after):
            after = message.sequence
            yield message

    async def scan(self, kind: type[E], after: int) -> AsyncIterator[tuple[int, Entry[E]]]:
        """Every such event that the log now holds past a position, each with its own position."""
        async for sequence, subject, body in self.messages(after, kind.subject("*")):
            try:
                yield sequence, cast(Entry[E], await self.open(subject, body))
            except MalformedEventError as error:
                log.warning("skipped: %s", error)

    async def open(self, subject: str, body: bytes) -> Entry[Event]:
        envelope = read_envelope(subject, body)
        try:
            return envelope.open(b"".join([await self.known_body(part) for part in envelope.blob_subjects()]))
        except LookupError:
            raise MalformedEventError(f"the blob of {subject} is missing") from None
