"""One connection for all the rewards of a process, on an event loop of its own.

A forked or a spawned process opens its own on first use. All of them share the stack in the data folder.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from goldgate.log.connection import Connection, connect
from goldgate.operations.rewards.grading import Grader

T = TypeVar("T")


class LogPlace(NamedTuple):
    data_dir: Path
    url: str | None
    """The deployed log that the settings name, if any."""


class Session:
    """It connects when it is first given work, and again if its local stack has stopped."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._process = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._connecting = asyncio.Lock()
        self._cleanup = AsyncExitStack()
        self._open: tuple[Connection, Grader] | None = None
        self._users: set[object] = set()
        threading.Thread(target=self._loop.run_forever, name="goldgate rewards", daemon=True).start()
        atexit.register(self._close)

    def start(self, user: object, work: Callable[[Grader], Coroutine[Any, Any, T]]) -> Future[T]:
        """Start the work from any thread. The session stays open until each user has left."""

        async def run() -> T:
            self._users.add(user)
            return await work(await self._grader())

        return asyncio.run_coroutine_threadsafe(run(), self._loop)

    def leave(self, user: object) -> None:
        async def leave() -> None:
            self._users.discard(user)
            if not self._users:
                await self._disconnect()

        asyncio.run_coroutine_threadsafe(leave(), self._loop).result()

    async def _grader(self) -> Grader:
        if self._open and self._open[0].stack and not self._open[0].stack.is_held("stack"):
            await self._disconnect()
        async with self._connecting:
            if not self._open:
                connection = await self._cleanup.enter_async_context(connect(self._data_dir))
                self._open = connection, Grader(connection)
                self._cleanup.callback(self._open[1].close)
            return self._open[1]

    async def _disconnect(self) -> None:
        async with self._connecting:
            self._open = None
            await self._cleanup.aclose()

    def _close(self) -> None:
        if os.getpid() == self._process:  # A forked child inherits this call, but not the loop's thread.
            asyncio.run_coroutine_threadsafe(self._disconnect(), self._loop).result()


_sessions: dict[tuple[int, LogPlace], Session] = {}
"""A forked child keeps its parent's sessions here untouched, because closing one would disturb the parent."""
_opening: dict[int, threading.Lock] = {}


def session_for(place: LogPlace) -> Session:
    process = os.getpid()
    with _opening.setdefault(process, threading.Lock()):
        if (process, place) not in _sessions:
            _sessions[process, place] = Session(place.data_dir)
        return _sessions[process, place]
