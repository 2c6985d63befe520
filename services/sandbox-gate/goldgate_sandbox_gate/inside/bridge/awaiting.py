"""Awaits the other process's coroutines. Each process has its own event loop, and the two advance in turns."""

from __future__ import annotations

import asyncio
import functools
from asyncio.tasks import sleep  # The tests may patch `asyncio.sleep`.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from goldgate_sandbox_gate.inside.bridge.peer import Peer

_EAGER_TURNS = 20
_PAUSE_SECONDS = 0.001
_tasks: dict[int, asyncio.Future[Any]] = {}


async def result_of(peer: Peer, awaitable: object) -> Any:
    turns = 0
    while not (outcome := peer.ask("advance", awaitable, False)):
        turns += 1
        try:
            await sleep(0 if turns < _EAGER_TURNS else _PAUSE_SECONDS)
        except asyncio.CancelledError:
            peer.ask("advance", awaitable, True)
            raise
    return outcome[0]


def coroutine_function(function: Any) -> Callable[..., Any]:
    """Return a real coroutine function for a proxy of one, so that `inspect` knows it."""

    @functools.wraps(function, updated=())
    async def call(*arguments: Any, **keywords: Any) -> Any:
        return await function(*arguments, **keywords)

    return call


def advance(awaitable: Any, cancel: bool) -> tuple[Any, ...]:
    """Let one of this process's awaitables run for a turn. Return its result in a tuple, which is empty until then."""
    running = asyncio._get_running_loop()
    loop = running or _idle_loop()
    if id(awaitable) not in _tasks:
        _tasks[id(awaitable)] = asyncio.ensure_future(awaitable, loop=loop)
    task = _tasks[id(awaitable)]
    if cancel:
        task.cancel()
    if not running:
        loop.call_soon(loop.stop)
        loop.run_forever()
    return (_tasks.pop(id(awaitable)).result(),) if task.done() and not cancel else ()


@functools.cache
def _idle_loop() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()
