"""Binds the scorecard to the bus."""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING

from goldgate_contracts.base import Event
from goldgate_contracts.envelope import Entry
from goldgate_contracts.impact import ImpactRequested
from goldgate_contracts.scorecards import ScorecardsRequested
from goldgate_infra.bus import Address, Bus
from goldgate_infra.service import Service, run_service
from goldgate_infra.settings import data_dir, whole_number

if TYPE_CHECKING:
    from goldgate_scorecard.keeper import Keeper


def create(address: Address) -> Service:
    bus = Bus("scorecard", address)
    wait, deadline, ahead = (
        timedelta(days=whole_number(f"GOLDGATE_SCORECARD_{name}", days, least=0))
        for name, days in (("DAYS", 14), ("MAX_DAYS", 30), ("CLOCK_AHEAD_DAYS", 0))
    )

    @cache
    def keeper() -> "Keeper":
        from goldgate_scorecard.keeper import Calendar, Keeper  # SQL is slow to import, and so is SciPy.

        calendar = Calendar(lambda: datetime.now(UTC) + ahead, wait, deadline)
        return Keeper(bus, data_dir(), calendar)

    async def impact(command: Entry[ImpactRequested]) -> Event:
        from goldgate_scorecard.inflation import measure

        return await asyncio.to_thread(measure, command.event)

    bus.on_command(ScorecardsRequested, lambda _: keeper().settle())
    bus.on_command(ImpactRequested, impact)
    return Service(bus, lambda: keeper().tick())


def main() -> None:
    run_service(create)
