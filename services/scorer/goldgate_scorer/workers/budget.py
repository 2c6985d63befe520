"""Limits the model tokens that one command may spend."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class OverBudgetError(Exception):
    """A model call was not made, because the tokens that are left would not cover it."""


class Budget:
    def __init__(self, tokens: int | None) -> None:
        """With None for `tokens`, there is no limit."""
        self._left = float("inf") if tokens is None else tokens
        self._reserved = 0
        self._call_ended = asyncio.Condition()

    def spend(self, tokens: int) -> None:
        self._left -= tokens

    @asynccontextmanager
    async def reserve(self, estimate: int) -> AsyncIterator[None]:
        """Reserve tokens for one call. Wait until they fit beside those that the calls in flight have reserved."""
        async with self._call_ended:
            await self._call_ended.wait_for(lambda: not self._reserved or estimate + self._reserved <= self._left)
            if estimate > self._left:
                raise OverBudgetError
            self._reserved += estimate
        try:
            yield
        finally:
            self._reserved -= estimate
            async with self._call_ended:
                self._call_ended.notify_all()
