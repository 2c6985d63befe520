"""Binds the curator to the bus."""

from functools import cache
from typing import TYPE_CHECKING

from goldgate_contracts import jobs
from goldgate_contracts.inbox import DecisionRequested
from goldgate_curator.drafting.from_witnesses import draft_tests
from goldgate_curator.drafting.lessons import draft_lesson
from goldgate_curator.drafting.model_tests import write_test
from goldgate_curator.drafting.rehearsals import take_turn
from goldgate_curator.drafting.souls import write_draft
from goldgate_infra.address import Address
from goldgate_infra.service import Service, run_service
from goldgate_infra.worker import Worker, handler, worker_bus

if TYPE_CHECKING:
    from goldgate_curator.inbox.service import InboxService

HANDLERS = (
    handler(jobs.DraftTests, draft_tests),
    handler(jobs.WriteTest, write_test),
    handler(jobs.WriteDraft, write_draft),
    handler(jobs.DraftLesson, draft_lesson),
    handler(jobs.TakeTurn, take_turn),
)

_DRAFTS_AT_ONCE = 4


def create(address: Address) -> Service:
    bus = worker_bus(address, Worker(jobs.DraftRequested, "curator", HANDLERS), _DRAFTS_AT_ONCE)

    @cache
    def keeper() -> "InboxService":
        from goldgate_curator.inbox.service import (
            InboxService,
        )  # SQL is slow to import, and a short command never needs it.

        return InboxService(bus)

    bus.on_command(DecisionRequested, lambda command: keeper().on_decision(command))
    return Service(bus, lambda: keeper().tick())


def main() -> None:
    run_service(create)
