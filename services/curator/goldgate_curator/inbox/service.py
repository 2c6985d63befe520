"""Keeps the inbox in step with the log, and answers the owner's commands. Only `_write` carries a decision out."""

import asyncio
from datetime import UTC, date, datetime

from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.base import digest
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import (
    CardClosed,
    Decided,
    DecisionRequested,
    RoutineCardsListed,
    RoutineCardsRequested,
    VersionWritten,
)
from goldgate_contracts.lessons import LessonPlanned, LessonPlanRequested
from goldgate_contracts.repairs import ExportPlanned, ExportPlanRequested, RepairPlanned, RepairPlanRequested
from goldgate_curator.inbox.cards import detect, reconcile
from goldgate_curator.inbox.decisions import RefusalError, decide
from goldgate_curator.inbox.plans import plan_lesson, plan_repair
from goldgate_curator.inbox.tracked_events import TRACKED_EVENTS
from goldgate_infra.cards import routine_cards
from goldgate_infra.export_plans import plan_export
from goldgate_infra.fact_store import FactStore
from goldgate_infra.facts import Facts
from goldgate_infra.log import Log
from goldgate_infra.settings import data_dir

_REFRESH_PASSES = 2
"""Closing a card can open another, which takes a second pass. Without a limit, a running audit would never let up."""


class InboxService:
    def __init__(self, bus: Log) -> None:
        self._bus = bus
        self._store = FactStore(bus, data_dir(), TRACKED_EVENTS)
        self._last_reconciled: tuple[Facts, date] | None = None
        self._lock = asyncio.Lock()

    async def refresh(self) -> Facts:
        """Open and close cards until they match what the detectors find, and return the resulting facts."""
        async with self._lock:
            return await self._refresh()

    async def on_decision(self, command: Entry[DecisionRequested]) -> Decided:
        refusals = {}
        changed_subjects = set[str]()
        async with self._lock:
            facts = await self._refresh()
            # A command is delivered again after a crash, and must not repeat what it has already written.
            done = {version.card for version in facts.events(VersionWritten) if version.command == command.key}
            for card_id in dict.fromkeys(command.event.cards):
                if card_id in done:
                    continue
                subject = facts.cards[card_id].subject if card_id in facts.cards else ""
                if subject in changed_subjects:  # The earlier decision may have made this card stale.
                    facts = await self._refresh()
                    changed_subjects.clear()
                changed_subjects.add(subject)
                try:
                    event = decide(facts, command.event, card_id, command.key, command.time)
                    await self._write(event, cause=command.subject)
                except RefusalError as refusal:
                    refusals[card_id] = str(refusal)
            await self._refresh()
        return Decided(refusals=refusals)

    async def on_routine_cards(self, command: Entry[RoutineCardsRequested]) -> RoutineCardsListed:
        facts = await self.refresh()
        return RoutineCardsListed(cards=tuple(routine_cards(facts.open_cards)))

    async def on_repair_plan(self, command: Entry[RepairPlanRequested]) -> RepairPlanned:
        audit = await self._bus.get(AuditRequested, command.event.audit)
        return plan_repair(await self.refresh(), audit.event, command.event)

    async def on_export_plan(self, command: Entry[ExportPlanRequested]) -> ExportPlanned:
        audit = await self._bus.get(AuditRequested, command.event.audit)
        return await plan_export(self._bus, await self._store.facts(), audit.event, command.event)

    async def on_lesson_plan(self, command: Entry[LessonPlanRequested]) -> LessonPlanned:
        return plan_lesson(await self._store.facts(), command.event, command.time)

    async def _refresh(self) -> Facts:
        for _ in range(_REFRESH_PASSES):
            facts = await self._store.facts()
            now = datetime.now(UTC)
            state = facts, now.date()  # Some detectors look at the date.
            if state == self._last_reconciled:
                return facts
            self._last_reconciled = None
            for event in reconcile(facts, detect(facts, now)):
                await self._bus.publish(event, digest(event.id))
            self._last_reconciled = state
        return await self._store.facts()

    async def _write(self, event: VersionWritten | CardClosed, cause: str) -> None:
        key = digest(event.change.entity, event.revision) if isinstance(event, VersionWritten) else digest(event.id)
        winner = await self._bus.publish(event, key, cause)
        if winner.event != event:
            raise RefusalError("another decision came first")
