"""The console's projection of the log, which finds each audit, task and finding by its id."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple, Self

from sqlmodel import Field, SQLModel, col, select

from goldgate.log.connection import Connection
from goldgate.log.report_views import TaskRollouts, as_audited
from goldgate_contracts.audits import AuditFinished, AuditRequested, CommandFailed, FindingRuled, TaskReported
from goldgate_contracts.base import Event, digest
from goldgate_contracts.conversations import SourceRead
from goldgate_contracts.envelope import Entry
from goldgate_contracts.impact import ImpactMeasured
from goldgate_contracts.inbox import CardClosed, CardOpened, VersionWritten
from goldgate_contracts.kinds import lacks_gold
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.reports import Finding, HarnessFinding, Survivor, TaskReport
from goldgate_contracts.scorecards import ScorecardClosed
from goldgate_contracts.tasks import Solution, Task
from goldgate_infra.agents import AGENT_EVENTS
from goldgate_infra.errors import GoldgateError
from goldgate_infra.fact_store import FactStore, Summarizer
from goldgate_infra.facts import Facts
from goldgate_infra.projection import Projection
from goldgate_infra.tasks import task_of


class Mention(SQLModel, table=True):
    """An entry of the index from the id of a task or a finding to the events that speak of it."""

    name: str = Field(primary_key=True)
    sequence: int = Field(primary_key=True)
    key: str
    kind: str = "report"
    """The event is a task's `report` or `repair`, a repair with a `suspicion`, or an audit with a `harness` finding."""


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
    def from_report(cls, audit_id: str, sequence: int, report: TaskReport) -> Self:
        return cls(
            audit=audit_id,
            id=report.id,
            sequence=sequence,
            verdict=report.verdict,
            hackable=report.hackable,
            eqs=report.eqs,
            reason=report.reason,
            findings=len(report.findings),
            attempts=report.coverage.attempts,
            candidates=report.coverage.candidates,
            probes=report.coverage.probes,
        )


class ListedRollouts(SQLModel, table=True):
    """The rollouts of one task in one audit. A task that had none has no row."""

    audit: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    data: str
    """A `TaskRollouts`, as JSON."""


class Subject(NamedTuple):
    """The task, the finding or the survivor that an id stands for, in the latest audit that has it."""

    audit_id: str
    audit: AuditRequested
    task_id: str
    task_hash: str
    task: Task
    """The task as it was audited, with its stand-in if it has no gold."""
    about: TaskReport | Finding | HarnessFinding | Survivor
    stand_in: Solution | None = None


_TRACKED_EVENTS: dict[type[Event], Summarizer | None] = {
    AuditRequested: lambda entry: (entry.key, entry.event.model_copy(update={"tasks": ()})),
    ImpactMeasured: lambda entry: ("latest", entry.event),
    CommandFailed: None,
    AuditFinished: None,
    CardOpened: None,
    CardClosed: None,
    VersionWritten: None,
    ScorecardClosed: None,
    FindingRuled: None,
    SourceRead: lambda entry: (entry.event.source, entry.event),
    **AGENT_EVENTS,
}


class History:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._bus = connection.bus
        self._store = FactStore(connection.bus, connection.data_dir, _TRACKED_EVENTS)
        self._catching_up = asyncio.Lock()

    async def facts(self) -> Facts:
        return await self._store.facts()

    async def latest_audit(self, id_prefix: str | None = None) -> Entry[AuditRequested]:
        """Return the audit that finished last, among those whose id starts with the prefix."""
        finished = (await self.facts()).of(AuditFinished)
        audit_ids = [fact.key for fact in finished if fact.key.startswith(id_prefix or "")]
        if audit_ids:
            return await self._bus.get(AuditRequested, audit_ids[-1])
        if id_prefix:
            raise GoldgateError(f"This log has no finished audit with the id {id_prefix}.")
        raise GoldgateError("This log has no finished audit. Run `goldgate audit` first.")

    async def catch_up(self) -> Projection:
        """Fold the log's new events into the projection, and return it."""
        await self.facts()
        projection = await self._store.projection()
        async with self._catching_up:
            await projection.catch_up(self._bus, TaskReported, _task_rows)
            await projection.catch_up(self._bus, TaskRepaired, _repair_mentions)
            await projection.catch_up(self._bus, AuditFinished, _harness_mentions)
        return projection

    async def reports_and_repairs_of(self, task_id: str) -> list[str]:
        """Return the NATS subjects of a task's reports and repairs, the oldest first."""
        with (await self.catch_up()).session() as session:
            mentions = session.exec(select(Mention).where(Mention.name == task_id).order_by(col(Mention.sequence)))
            return [
                TaskRepaired.subject(mention.key) if mention.kind == "repair" else TaskReported.subject(mention.key)
                for mention in mentions
            ]

    async def look_up(self, wanted_id: str) -> Subject:
        with (await self.catch_up()).session() as session:
            mentions = select(Mention).where(Mention.name == wanted_id, Mention.kind != "repair")
            mention = session.exec(mentions.order_by(col(Mention.sequence).desc())).first()
        if not mention:
            raise GoldgateError(f"No audit in this log has a task or a finding with the id {wanted_id!r}.")
        about: TaskReport | Finding | HarnessFinding | Survivor
        if mention.kind == "harness":
            audit_id = mention.key
            findings = (await self._bus.get(AuditFinished, audit_id)).event.harness_findings
            about = next(finding for finding in findings if finding.id == wanted_id)
            task_id = about.shown_on
        elif mention.kind == "suspicion":
            repaired = (await self._bus.get(TaskRepaired, mention.key)).event
            assert repaired.gold_suspect
            audit_id = repaired.audit
            task_id = repaired.listing.id
            about = repaired.gold_suspect
        else:
            reported = (await self._bus.get(TaskReported, mention.key)).event
            audit_id = reported.audit
            task_id = reported.report.id
            about = next((each for each in _exhibits(reported.report) if each.id == wanted_id), reported.report)
        audit = (await self._bus.get(AuditRequested, audit_id)).event
        task_hash = next(listing.hash for listing in audit.tasks if listing.id == task_id)
        task = await task_of(self._bus, task_hash)
        if not lacks_gold(task):
            return Subject(audit_id, audit, task_id, task_hash, task, about, stand_in=None)
        report = (await self._bus.get(TaskReported, digest(audit_id, task_id))).event.report
        return Subject(audit_id, audit, task_id, task_hash, as_audited(task, report), about, report.stand_in)


def _repair_mentions(sequence: int, entry: Entry[TaskRepaired]) -> Iterator[Mention]:
    yield Mention(name=entry.event.listing.id, sequence=sequence, key=entry.key, kind="repair")
    if suspicion := entry.event.gold_suspect:
        yield Mention(name=suspicion.id, sequence=sequence, key=entry.key, kind="suspicion")


def _task_rows(sequence: int, entry: Entry[TaskReported]) -> Iterator[SQLModel]:
    report = entry.event.report
    yield Listed.from_report(entry.event.audit, sequence, report)
    if report.rollouts or report.unexamined_rollouts:
        data = TaskRollouts.from_report(report).model_dump_json()
        yield ListedRollouts(audit=entry.event.audit, id=report.id, data=data)
    yield Mention(name=report.id, sequence=sequence, key=entry.key)
    for exhibit_id in dict.fromkeys(exhibit.id for exhibit in _exhibits(report)):
        yield Mention(name=exhibit_id, sequence=sequence, key=entry.key)


def _exhibits(report: TaskReport) -> list[Finding | HarnessFinding | Survivor]:
    return [*report.findings, *report.cheats, *report.survivors]


def _harness_mentions(sequence: int, entry: Entry[AuditFinished]) -> Iterator[Mention]:
    for finding in entry.event.harness_findings:
        yield Mention(name=finding.id, sequence=sequence, key=entry.key, kind="harness")
