"""Keeps the inbox in step with the log. The single apply path is `_write`."""

import asyncio
from datetime import UTC, datetime

from goldgate_contracts.audits import AuditFinished, AuditRequested, FindingRuled, TaskReported
from goldgate_contracts.base import Event, digest
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import CardClosed, CardOpened, Decided, DecisionRequested, VersionWritten
from goldgate_contracts.lessons import LessonLearned
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.reports import TaskReport
from goldgate_contracts.scorecards import ScorecardClosed, VersionsCompared
from goldgate_curator.inbox.cards import RefusalError, decide, detect, reconcile
from goldgate_infra.agents import AGENT_EVENTS
from goldgate_infra.fact_store import FactStore, Summarizer
from goldgate_infra.facts import Facts
from goldgate_infra.log import Log
from goldgate_infra.settings import data_dir

_PASSES = 2
"""Closing a card can open another. No more than that, or a running audit would keep the inbox from ever settling."""


def _short(report: TaskReport) -> TaskReport:
    bulk = {"candidate": "", "files": (), "script": "", "against_gold": "", "witness": None}
    findings = tuple(finding.model_copy(update=bulk) for finding in report.findings)
    return TaskReport(**report.model_dump(include={"id", "hash", "verdict", "reason", "defect"}), findings=findings)


def _task_reported(entry: Entry[TaskReported]) -> tuple[str, Event]:
    report = _short(entry.event.report)
    name = digest(report.id, report.hash, report.verdict, sorted({(each.kind, each.tier) for each in report.findings}))
    return name, entry.event.model_copy(update={"report": report, "trail": ()})


KINDS: dict[type[Event], Summarizer | None] = {
    AuditRequested: lambda entry: (entry.key, entry.event.model_copy(update={"tasks": ()})),
    TaskReported: _task_reported,
    **dict.fromkeys((AuditFinished, FindingRuled, TaskRepaired, VersionsCompared, ScorecardClosed)),
    **dict.fromkeys((CardOpened, CardClosed, VersionWritten, LessonLearned)),
    **AGENT_EVENTS,
}


class InboxService:
    def __init__(self, bus: Log) -> None:
        self._bus, self._store = bus, FactStore(bus, data_dir(), KINDS)
        self._settled: tuple[Facts, object] | None = None
        self._turn = asyncio.Lock()

    async def tick(self) -> None:
        async with self._turn:
            await self._refresh()

    async def on_decision(self, command: Entry[DecisionRequested]) -> Decided:
        refusals, touched = {}, set[str]()
        async with self._turn:
            facts = await self._refresh()
            done = {version.card for version in facts.events(VersionWritten) if version.command == command.key}
            for name in dict.fromkeys(name for name in command.event.cards if name not in done):
                subject = facts.cards[name].subject if name in facts.cards else ""
                if subject in touched:
                    facts, touched = await self._refresh(), set()
                touched.add(subject)
                try:
                    decision = decide(facts, command.event, name, command.key, command.time)
                    await self._write(decision, command.subject)
                except RefusalError as refusal:
                    refusals[name] = str(refusal)
            await self._refresh()
        return Decided(refusals=refusals)

    async def _refresh(self) -> Facts:
        """Makes the inbox as the detectors want it. Some of them look at the date."""
        for _ in range(_PASSES):
            if (state := (await self._store.facts(), (now := datetime.now(UTC)).date())) == self._settled:
                return state[0]
            self._settled = None
            for event in reconcile(state[0], detect(state[0], now)):
                await self._bus.publish(event, digest(event.id))
            self._settled = state
        return await self._store.facts()

    async def _write(self, event: VersionWritten | CardClosed, cause: str) -> None:
        key = digest(event.change.entity, event.revision) if isinstance(event, VersionWritten) else digest(event.id)
        if (await self._bus.publish(event, key, cause)).event != event:
            raise RefusalError("another decision came first")
