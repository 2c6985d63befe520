"""Reads an entity's versions straight from the log, which spares an audit the import of SQL."""

from goldgate_contracts.base import digest
from goldgate_contracts.inbox import VersionWritten, current
from goldgate_infra.log import Log


async def current_version(log: Log, entity: str, known: str) -> str:
    """Return the version that applied cards have made of `known`. Each revision is looked up by its number."""
    versions: list[VersionWritten] = []
    while entry := await log.find(VersionWritten, digest(entity, len(versions) + 1)):
        versions.append(entry.event)
    return current(known, versions)
