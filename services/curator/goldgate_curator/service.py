"""Binds the curator to the bus."""

from functools import cache
from typing import TYPE_CHECKING

from goldgate_contracts import jobs
from goldgate_contracts.base import Event
from goldgate_contracts.inbox import DecisionRequested
from goldgate_curator.drafting.lessons import draft_lesson
from goldgate_curator.drafting.writing import draft_tests, take_turn, write_draft, write_test
from goldgate_infra.address import Address
from goldgate_infra.service import Service, run_service
from goldgate_infra.worker import worker_bus

if TYPE_CHECKING:
    from goldgate_curator.keeper import Keeper

VERSION = "1"
"""Raise it with any change to what is drafted, a prompt included."""
_DRAFTS_AT_ONCE = 4


def work(request: jobs.DraftRequested) -> Event:
    match job := request.job:
        case jobs.IntroduceCurator():
            return jobs.CuratorIntroduced(name="curator", version=VERSION)
        case jobs.DraftTests():
            return draft_tests(job)
        case jobs.WriteTest():
            return write_test(job)
        case jobs.WriteDraft():
            return write_draft(job)
        case jobs.DraftLesson():
            return draft_lesson(job)
        case jobs.TakeTurn():
            return take_turn(job)


def create(address: Address) -> Service:
    bus = worker_bus(address, jobs.DraftRequested, VERSION, work, _DRAFTS_AT_ONCE)

    @cache
    def keeper() -> "Keeper":
        from goldgate_curator.keeper import Keeper  # SQL is slow to import, and a short command never needs it.

        return Keeper(bus)

    bus.on_command(DecisionRequested, lambda command: keeper().on_decision(command))
    return Service(bus, lambda: keeper().tick())


def main() -> None:
    run_service(create)
