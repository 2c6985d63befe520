"""Asking for a certification."""

from collections.abc import Mapping
from typing import Any

from goldgate.formats.registry import Registry
from goldgate.log.connection import Connection
from goldgate.operations.agents.instructions import taught_soul
from goldgate_contracts.certification import CertificationFinished, CertificationRequested, FixRequired

SOUL_ATTEMPTS = 3


def request_for(
    registry: Registry, gate: str, parameters: dict[str, str], soul: str | None, max_attempts: int | None, **rest: Any
) -> CertificationRequested:
    """`rest` are other fields of the request."""
    return CertificationRequested(
        gate=registry.gate(gate, parameters),
        rules=registry.rules(gate),
        soul=registry.soul(soul) if soul else None,
        max_attempts=max_attempts or registry.max_attempts(gate) or (SOUL_ATTEMPTS if soul else 1),
        **rest,
    )


async def certify(
    connection: Connection, request: CertificationRequested, archives: Mapping[str, bytes]
) -> dict[str, Any]:
    """The envelope. Its status is None for a caller's failed attempt that has not reached the limit."""
    await connection.submit_archives(archives)
    request = request.model_copy(update={"soul": await taught_soul(connection, request.soul)})
    answer = await connection.command(request, CertificationFinished, FixRequired)
    return {"status": None, "payload": None} | answer.model_dump(mode="json", exclude={"type"})
