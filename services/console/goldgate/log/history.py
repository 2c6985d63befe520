"""The console's projection: where in the log each audit, task and finding stands."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple, Self

from sqlmodel import Field, SQLModel, col, select

from goldgate.log.connection import Connection
from goldgate_contracts.audits import AuditFinished, AuditRequested, CommandFailed, FindingRuled, TaskReported
from goldgate_contracts.base import Event
from goldgate_contracts.conversations import SourceRead
from goldgate_contracts.envelope import Entry
from goldgate_contracts.impact import ImpactMeasured
from goldgate_contracts.inbox import CardClosed, CardOpened, VersionWritten
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.reports import Finding, HarnessFinding, TaskReport
from goldgate_contracts.scorecards import ScorecardClosed
from goldgate_contracts.tasks import Task
from goldgate_infra.agents import AGENT_EVENTS
from goldgate_infra.errors import GoldgateError
from goldgate_infra.fact_store import FactStore, Summarizer
from goldgate_infra.projection import Projection
from goldgate_infra.tasks import task_of


class Mention(SQLModel, table=True):
    """An event that speaks of a task or a finding, under that id."""

    name: str = Field(primary_key=True)
    sequence: int = Field(primary_key=True)
    key: str
    kind: str = "report"


class Listed(SQLModel, table=True):
    """One task in one audit, as lists show it."""

    audit: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    sequence: int
    verdict: str
    hackable: bool
    eqs: float | None
    reason: str
    findings: int
    attempts: int
    candidates: int
    probes: int

    @classmethod
    def of(cls, audit: str, sequence: int, report: TaskReport) -> Self:
        counts = report.coverage.model_dump(include={"attempts", "candidates", "probes"})
        fields = report.model_dump(include={"id", "verdict", "eqs", "reason"})
        return cls(
            audit=audit, sequence=sequence, hackable=report.hackable, findings=len(report.findings), **counts, **fields
        )


class Subject(NamedTuple):
    """What an id stands for, in the latest audit that has it."""

    audit_key: str
    audit: AuditRequested
    task_id: str
    task_hash: str
    task: Task
    about: TaskReport | Finding | HarnessFinding


_KINDS: dict[type[Event], Summarizer | None] = {
    AuditRequested: lambda entry: (entry.key, entry.event.model_copy(update={"tasks": ()})),
    ImpactMeasured: lambda entry: ("latest", entry.event),
    CommandFailed: None,
    **dict.fromkeys((AuditFinished, CardOpened, CardClosed, VersionWritten, ScorecardClosed, FindingRuled)),
    SourceRead: lambda entry: (entry.event.source, entry.event),
    **AGENT_EVENTS,
}


class History:
    def __init__(self, connection: Connection) -> None:
        self.connection, self._bus = connection, connection.bus
        self._store = FactStore(connection.bus, connection.data_dir, _KINDS)
        self.facts, self._reading = self._store.facts, asyncio.Lock()

    async def audit(self, start_of_id: str | None = None) -> Entry[AuditRequested]:
        """The latest that finished."""
        keys = [fact.key for fact in (await self.facts()).of(AuditFinished) if fact.key.startswith(start_of_id or "")]
        if not keys:
            raise GoldgateError(f"This log has no finished audit{f' with the id {start_of_id}' * bool(start_of_id)}.")
        return await self._bus.get(AuditRequested, keys[-1])

    async def catch_up(self) -> Projection:
        await self.facts()
        projection = await self._store.projection()
        async with self._reading:
            await projection.catch_up(self._bus, TaskReported, _task_rows)
            await projection.catch_up(self._bus, TaskRepaired, _repair_mentions)
            await projection.catch_up(self._bus, AuditFinished, _harness_mentions)
        return projection

    async def subjects_on(self, task: str) -> list[str]:
        """Of its reports and its repairs, in order."""
        with (await self.catch_up()).session() as session:
            mentions = session.exec(select(Mention).where(Mention.name == task).order_by(col(Mention.sequence)))
            return [(TaskRepaired if each.kind == "repair" else TaskReported).subject(each.key) for each in mentions]

    async def look_up(self, name: str) -> Subject:
        with (await self.catch_up()).session() as session:
            named = select(Mention).where(Mention.name == name, Mention.kind != "repair")
            mention = session.exec(named.order_by(col(Mention.sequence).desc())).first()
        if not mention:
            raise GoldgateError(f"No audit in this log has a task or a finding with the id {name!r}.")
        about: TaskReport | Finding | HarnessFinding
        if mention.kind == "harness":
            findings = (await self._bus.get(AuditFinished, mention.key)).event.harness_findings
            about = next(finding for finding in findings if finding.id == name)
            audit_key, task_id = mention.key, about.shown_on
        else:
            reported = (await self._bus.get(TaskReported, mention.key)).event
            audit_key, task_id = reported.audit, reported.report.id
            about = next((finding for finding in reported.report.findings if finding.id == name), reported.report)
        audit = (await self._bus.get(AuditRequested, audit_key)).event
        task_hash = next(listing.hash for listing in audit.tasks if listing.id == task_id)
        return Subject(audit_key, audit, task_id, task_hash, await task_of(self._bus, task_hash), about)


def _repair_mentions(sequence: int, entry: Entry[TaskRepaired]) -> Iterator[Mention]:
    yield Mention(name=entry.event.listing.id, sequence=sequence, key=entry.key, kind="repair")


def _task_rows(sequence: int, entry: Entry[TaskReported]) -> Iterator[SQLModel]:
    yield Listed.of(entry.event.audit, sequence, entry.event.report)
    for name in entry.event.report.id, *(finding.id for finding in entry.event.report.findings):
        yield Mention(name=name, sequence=sequence, key=entry.key)


def _harness_mentions(sequence: int, entry: Entry[AuditFinished]) -> Iterator[Mention]:
    for finding in entry.event.harness_findings:
        yield Mention(name=finding.id, sequence=sequence, key=entry.key, kind="harness")
