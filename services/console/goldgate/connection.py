"""The console's way to the log: a deployed server, or the local stack in the data folder."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import nats.errors

from goldgate_contracts.audits import CommandFailed
from goldgate_contracts.base import Event
from goldgate_infra.bus import Address, Bus
from goldgate_infra.errors import GoldgateError
from goldgate_infra.launcher import Stack, local_stack

E = TypeVar("E", bound=Event)
_POLL_SECONDS = 0.15


class Console(NamedTuple):
    bus: Bus
    data_dir: Path
    stack: Stack | None

    async def outcome(self, kind: type[E], key: str, meanwhile: Callable[[], Awaitable[None]] | None = None) -> E:
        """Wait for the scorer's answer to a command. `meanwhile` runs once more after the answer has come."""
        while True:
            try:
                answer = await self.bus.find(kind, key)
                if meanwhile:
                    await meanwhile()
                if answer:
                    return answer.event
                if failure := await self.bus.find(CommandFailed, key):
                    raise GoldgateError(failure.event.reason)
            except nats.errors.Error:
                pass  # The server is restarting, or gone for good, which the next line finds out.
            if self.stack and not self.stack.is_held("stack"):
                raise GoldgateError(f"The local services stopped. {self.stack.last_words()}")
            await asyncio.sleep(_POLL_SECONDS)


def is_local() -> bool:
    return not os.environ.get("GOLDGATE_NATS_URL")


@asynccontextmanager
async def connect(data_dir: Path) -> AsyncIterator[Console]:
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(local_stack(data_dir)) if is_local() else None
        async with Bus("console", Address(*stack.address()) if stack else Address.from_environment()) as bus:
            try:
                yield Console(bus, data_dir, stack)
            except nats.errors.Error as error:
                raise GoldgateError(f"The log's server did not take the request: {error}") from error
