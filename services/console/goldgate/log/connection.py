"""The console's way to the log: a deployed server, or the local stack in the data folder."""

import asyncio
import base64
import getpass
import os
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from goldgate_contracts.access import COMMAND_FAILURES, COMMANDS
from goldgate_contracts.audits import ArchiveSubmitted
from goldgate_contracts.base import Event
from goldgate_infra.address import Address
from goldgate_infra.bus import Bus, OutageError
from goldgate_infra.errors import GoldgateError
from goldgate_infra.launcher import Stack, local_stack
from goldgate_infra.log import Log

E = TypeVar("E", bound=Event)
S = TypeVar("S", bound=Event)
_POLL_SECONDS = 0.05, 0.5
"""At first, and once the wait is long."""


class Connection(NamedTuple):
    bus: Log
    data_dir: Path
    stack: Stack | None

    async def command(self, request: Event, *answers: type[E]) -> E:
        """Publish a command, and wait for its answer."""
        key = await self.send(request)
        return await self.outcome(type(request), key, *answers)

    async def follow(
        self, request: Event, answer: type[E], step: type[S], on_step: Callable[[S], None]
    ) -> tuple[str, E]:
        """As `command`, and hears of each `step` that the command causes. Returns its key too."""
        position, key = await self.bus.length(), await self.send(request)

        async def collect() -> None:
            nonlocal position
            async for position, entry in self.bus.scan(step, after=position):  # noqa: B007, B020
                if entry.cause == request.subject(key):
                    on_step(entry.event)

        return key, await self.outcome(type(request), key, answer, meanwhile=collect)

    async def send(self, request: Event) -> str:
        return (await self.bus.publish(request, secrets.token_hex(32))).key

    async def outcome(
        self, command: type[Event], key: str, *answers: type[E], meanwhile: Callable[[], Awaitable[None]] | None = None
    ) -> E:
        """`meanwhile` runs once more after the answer has come."""
        pause, longest = _POLL_SECONDS
        while True:
            try:
                found = [entry.event for kind in answers if (entry := await self.bus.find(kind, key))]
                if meanwhile:
                    await meanwhile()
                if found:
                    return found[0]
                if failure := await self.bus.find(COMMAND_FAILURES[COMMANDS[command]], key):
                    raise GoldgateError(failure.event.reason)
            except OutageError:
                if not self.stack:  # A local one is restarting, or gone for good, which the next line finds out.
                    raise
            if self.stack and not self.stack.is_held("stack"):
                raise GoldgateError(f"The local services stopped. {self.stack.last_log_line()}")
            await asyncio.sleep(pause := min(1.05 * pause, longest))

    def server_version(self) -> tuple[int, ...]:
        assert isinstance(self.bus, Bus)
        version = self.bus.connection.connected_server_version
        return version.major, version.minor, version.patch

    async def submit_archives(self, archives: Mapping[str, bytes]) -> None:
        for key, tar in archives.items():
            if not await self.bus.find(ArchiveSubmitted, key):
                await self.bus.publish(ArchiveSubmitted(tar=base64.b64encode(tar).decode()), key)


def owner() -> str:
    """Who the log says decided."""
    with suppress(KeyError, OSError):
        return os.environ.get("GOLDGATE_OWNER") or getpass.getuser()
    return f"user {os.getuid()}"


def connect_to_existing(data_dir: Path) -> AbstractAsyncContextManager[Connection]:
    if is_local() and not (data_dir / "log").is_dir():
        raise GoldgateError(f"There is no log in {data_dir}. Run an audit first, or name its --data-dir.")
    return connect(data_dir)


def is_local() -> bool:
    return not os.environ.get("GOLDGATE_NATS_URL")


@asynccontextmanager
async def connect(data_dir: Path) -> AsyncIterator[Connection]:
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(local_stack(data_dir)) if is_local() else None
        address = Address(*stack.address()) if stack else Address.from_environment()
        user = "console" if stack else os.environ.get("GOLDGATE_NATS_USER") or "console"
        async with Bus(user, address, patience=5 if stack else 60) as bus:
            try:
                yield Connection(bus, data_dir, stack)
            except OutageError as error:
                said = stack.last_log_line() if stack and not stack.is_held("stack") else error
                raise GoldgateError(f"The log's server did not take the request: {said}") from error
