"""Runs the same work on many items, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from goldgate_scorer.settings import ScorerSettings

T = TypeVar("T")


async def run_bounded(items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
    """Start the items in their order. The first failure cancels the rest, and is raised."""
    pending = iter(items)

    async def work_through_pending() -> None:
        for item in pending:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(ScorerSettings.load().window):
                group.create_task(work_through_pending())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
