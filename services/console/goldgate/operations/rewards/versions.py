"""Finds the version of each task that the owner's applied cards have made, and follows later decisions."""

import time
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from goldgate.log.entity_versions import facts_about
from goldgate_contracts.audits import Listing, TaskSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.inbox import VersionWritten
from goldgate_contracts.kinds import with_gold
from goldgate_contracts.tasks import Task
from goldgate_infra.export_plans import mended_gold
from goldgate_infra.log import Log
from goldgate_infra.tasks import task_of

_LOOK_AGAIN_SECONDS = 1
_MAX_BYTES = 256 * 2**20


class Version(NamedTuple):
    hash: str
    task: Task


class TaskVersions:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._current: dict[tuple[str, str], str] = {}
        self._tasks = LRUCache[str, Task](_MAX_BYTES, getsizeof=lambda task: len(task.model_dump_json()))
        self._position: int | None = None
        self._next_look = 0.0

    async def refresh(self, at_once: bool = False) -> None:
        """Forget the versions if a card has been applied or reverted since the last look."""
        if not at_once and time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _LOOK_AGAIN_SECONDS
        known, length = self._position, await self._log.length()
        if known is not None and known < length and await self._log.next_message(VersionWritten.subject("*"), known):
            self._current = {}
        self._position = length

    async def as_given(self, listing: Listing) -> Version:
        return await self._version(listing.hash)

    async def repaired(self, listing: Listing) -> Version:
        current, key = self._current, (listing.id, listing.hash)
        if key not in current:
            current[key] = await self._current_hash(listing)
        return await self._version(current[key])

    async def _current_hash(self, listing: Listing) -> str:
        facts = await facts_about(self._log, f"task:{listing.id}", f"gold:{listing.id}")
        task_hash = facts.current(f"task:{listing.id}", listing.hash)
        if gold := await mended_gold(self._log, facts, listing):
            task = with_gold(await task_of(self._log, task_hash), gold)
            return (await self._log.publish(TaskSubmitted(task=task), digest(task))).key
        return task_hash

    async def _version(self, task_hash: str) -> Version:
        if (task := self._tasks.get(task_hash)) is None:
            task = await task_of(self._log, task_hash)
            with suppress(ValueError):  # It is larger than the whole cache.
                self._tasks[task_hash] = task
        return Version(task_hash, task)
