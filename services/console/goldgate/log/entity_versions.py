"""Reads an entity's versions straight from the log, which spares an audit the import of SQL."""

from goldgate_contracts.base import digest
from goldgate_contracts.inbox import VersionWritten
from goldgate_infra.facts import Fact, Facts
from goldgate_infra.log import Log


async def facts_about(log: Log, *entities: str) -> Facts:
    """Return the versions that applied cards have made of these entities. Each revision is looked up by its number."""
    facts: list[Fact[VersionWritten]] = []
    for entity in entities:
        revision = 1
        while entry := await log.find(VersionWritten, digest(entity, revision)):
            facts.append(Fact(entry.event, entry.key, sequence=len(facts), time=entry.time))
            revision += 1
    return Facts(facts)


async def current_version(log: Log, entity: str, known: str) -> str:
    return (await facts_about(log, entity)).current(entity, known)
