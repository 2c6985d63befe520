"""Closes each applied card's scorecard when it is due. All that it knows is in the log, so a restart loses nothing."""

import asyncio
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from goldgate_contracts.audits import AuditRequested, CommandFailed
from goldgate_contracts.base import Event, digest
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import VersionWritten
from goldgate_contracts.scorecards import (
    ComparisonRequested,
    Outcome,
    ScorecardClosed,
    ScorecardsUpdated,
    VersionsCompared,
)
from goldgate_infra.agents import AGENT_EVENTS, agent_histories
from goldgate_infra.fact_store import FactStore, Summarizer
from goldgate_infra.facts import Fact, Facts
from goldgate_infra.log import Log
from goldgate_scorecard import outcomes

_RETRY = timedelta(days=1)


class Calendar(NamedTuple):
    now: Callable[[], datetime]
    wait: timedelta
    deadline: timedelta


def _with_rollouts_only(entry: Entry[AuditRequested]) -> tuple[str, Event]:
    return entry.key, entry.event.model_copy(update={"tasks": tuple(t for t in entry.event.tasks if t.rollouts)})


KINDS: dict[type[Event], Summarizer | None] = {
    AuditRequested: _with_rollouts_only,
    ScorecardClosed: None,
    **AGENT_EVENTS,
}


class InboxService:
    def __init__(self, bus: Log, folder: Path, calendar: Calendar) -> None:
        self._bus, self._store, self._calendar = bus, FactStore(bus, folder, KINDS), calendar
        self._running: dict[str, str] = {}
        self._failed: dict[str, datetime] = {}
        self._turn = asyncio.Lock()

    async def settle(self) -> ScorecardsUpdated:
        """Waits for the comparisons that are due."""
        while (updated := await self.tick()) and self._running:
            await asyncio.sleep(0.3)
        return updated

    async def tick(self) -> ScorecardsUpdated:
        async with self._turn:
            facts, due = await self._store.facts(), {}
            closed = {fact.key for fact in facts.of(ScorecardClosed)}
            for version in (fact for fact in facts.of(VersionWritten) if fact.key not in closed):
                if isinstance(ending := await self._consider(version, facts), datetime):
                    due[version.event.card] = ending
                else:
                    await self._bus.publish(ending, version.key, VersionWritten.subject(version.key))
                    self._running.pop(version.key, None)
            return ScorecardsUpdated(due=due)

    async def _consider(self, version: Fact[VersionWritten], facts: Facts) -> ScorecardClosed | datetime:
        """How it closes, or when to look again."""
        written, calendar, now = version.event, self._calendar, self._calendar.now()

        def closed(outcome: Outcome, reason: str) -> ScorecardClosed:
            return ScorecardClosed(card=written.card, outcome=outcome, reason=reason)

        if written.action not in ("repair", "teach"):
            return closed("no_scorecard", "this action has nothing to measure")
        if any(later.reverts == written.card for later in facts.versions(written.change.entity)):
            return closed("no_scorecard", "it was reverted before it was measured")
        if now < (due := max(version.time + calendar.wait, self._failed.get(version.key, version.time))):
            return due
        if written.action == "teach":
            deadline = version.time + calendar.deadline
            return (
                outcomes.of_lesson(version, agent_histories(facts)[written.about], is_final=now >= deadline) or deadline
            )
        if not (key := self._running.get(version.key)):
            key = self._running[version.key] = await self._request(version, facts, now)
        if compared := await self._bus.find(VersionsCompared, key):
            return outcomes.of_repair(written.card, compared.event)
        if failure := await self._bus.find(CommandFailed, key):
            if now >= version.time + calendar.deadline:
                return closed("no_opportunity", f"the task could not be run in time: {failure.event.reason}")
            del self._running[version.key]
            self._failed[version.key] = min(now + _RETRY, version.time + calendar.deadline)
        return self._failed.get(version.key, now)

    async def _request(self, version: Fact[VersionWritten], facts: Facts, now: datetime) -> str:
        later = (fact.event for fact in facts.of(AuditRequested) if fact.sequence > version.sequence)
        rollouts = {t.rollouts for audit in later for t in audit.tasks if t.rollouts and t.id == version.event.about}
        seed, key = int(version.key[:8], 16), digest(version.key, now.isoformat())
        request = ComparisonRequested(repair=version.event.evidence or "", rollouts=tuple(sorted(rollouts)), seed=seed)
        return (await self._bus.publish(request, key, VersionWritten.subject(version.key))).key
