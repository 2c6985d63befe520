"""Many tasks, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from goldgate_scorer.settings import ScorerSettings

T = TypeVar("T")


async def in_lanes(items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
    """The first failure ends them all, and is raised."""
    pending = iter(items)

    async def lane() -> None:
        for item in pending:
            await work(item)

    try:
        async with asyncio.TaskGroup() as lanes:
            for _ in range(ScorerSettings.load().window):
                lanes.create_task(lane())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
