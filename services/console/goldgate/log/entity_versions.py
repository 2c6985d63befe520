"""An entity's versions, straight from the log: their keys can be counted off."""

from goldgate_contracts.base import digest
from goldgate_contracts.inbox import VersionWritten, current
from goldgate_infra.log import Log


async def versions_of(bus: Log, entity: str) -> list[VersionWritten]:
    versions: list[VersionWritten] = []
    while entry := await bus.find(VersionWritten, digest(entity, len(versions) + 1)):
        versions.append(entry.event)
    return versions


async def head_of(bus: Log, entity: str, known: str = "") -> str:
    return current(known, await versions_of(bus, entity))
