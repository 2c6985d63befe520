"""The tokens that one command may spend."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class OverBudgetError(Exception):
    pass


class Budget:
    def __init__(self, tokens: int | None) -> None:
        self._left = float("inf") if tokens is None else tokens
        self._promised = 0
        self._settled = asyncio.Condition()

    def spend(self, tokens: int) -> None:
        self._left -= tokens

    @asynccontextmanager
    async def share(self, estimate: int) -> AsyncIterator[None]:
        """A call starts only if its estimate fits beside those of the calls in flight."""
        async with self._settled:
            await self._settled.wait_for(lambda: not self._promised or estimate + self._promised <= self._left)
            if estimate > self._left:
                raise OverBudgetError
            self._promised += estimate
        try:
            yield
        finally:
            self._promised -= estimate
            async with self._settled:
                self._settled.notify_all()
