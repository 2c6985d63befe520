"""Binds the scorer to the bus. A command is acknowledged only when it is done, so a restart takes it up again."""

from goldgate_contracts import audits
from goldgate_contracts.access import AUDITS, REPRODUCTIONS
from goldgate_contracts.base import key_of
from goldgate_contracts.envelope import Entry
from goldgate_infra.bus import Address, Bus
from goldgate_infra.settings import whole_number
from goldgate_infra.worker import run_service
from goldgate_scorer.audit import Audit
from goldgate_scorer.reproduction import reproduce
from goldgate_scorer.workers import Results, Workers

_AUDITS_AT_ONCE = 4


def scorer_bus(address: Address) -> Bus:
    bus = Bus("scorer", address)
    results = Results(bus)
    window = whole_number("GOLDGATE_SCORER_WINDOW", 16)

    async def on_audit(command: Entry[audits.AuditRequested]) -> None:
        if not await bus.find(audits.AuditFinished, command.key):
            await Audit(command, bus, Workers(results, command)).run(window)

    async def on_reproduction(command: Entry[audits.ReproductionRequested]) -> None:
        submitted = await bus.get(audits.TaskSubmitted, command.event.task_hash)
        reproduced = await reproduce(command, submitted.event.task, Workers(results, command))
        await bus.publish(reproduced, command.key, command.subject)

    async def give_up(subject: str, reason: str) -> None:
        await bus.publish(audits.CommandFailed(reason=reason), key_of(subject), subject)

    bus.consume(AUDITS, on_audit, give_up, _AUDITS_AT_ONCE)
    bus.consume(REPRODUCTIONS, on_reproduction, give_up)
    return bus


def main() -> None:
    run_service(scorer_bus)
