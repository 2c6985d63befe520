"""The console's projection: where in the log each audit, task and finding stands."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlmodel import Field, SQLModel, col, select

from goldgate.connection import Console
from goldgate_contracts.audits import AuditFinished, AuditRequested, FindingRuled, TaskReported
from goldgate_contracts.base import Event, digest
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import CardClosed, CardOpened, VersionWritten
from goldgate_contracts.reports import Finding, HarnessFinding, TaskReport
from goldgate_contracts.scorecards import ScorecardClosed
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError
from goldgate_infra.ledger import Digester, Ledger
from goldgate_infra.tasks import task_of


class Mention(SQLModel, table=True):
    """An event that speaks of a task or a finding, under that id."""

    name: str = Field(primary_key=True)
    sequence: int = Field(primary_key=True)
    key: str
    is_harness: bool = False


class Subject(NamedTuple):
    """What an id stands for, in the latest audit that has it."""

    audit: AuditRequested
    task_id: str
    task_hash: str
    task: Task
    about: TaskReport | Finding | HarnessFinding


_KINDS: dict[type[Event], Digester | None] = {
    AuditRequested: lambda entry: (entry.key, entry.event.model_copy(update={"tasks": ()})),
    **dict.fromkeys((AuditFinished, CardOpened, CardClosed, VersionWritten, ScorecardClosed, FindingRuled)),
}


class History:
    def __init__(self, console: Console) -> None:
        self.console, self._bus = console, console.bus
        self._ledger = Ledger(console.bus, console.data_dir, _KINDS)
        self.facts = self._ledger.facts

    async def audit(self, start_of_id: str | None = None) -> Entry[AuditRequested]:
        """The latest that finished."""
        keys = [fact.key for fact in (await self.facts()).of(AuditFinished) if fact.key.startswith(start_of_id or "")]
        if not keys:
            raise GoldgateError(f"This log has no finished audit{f' with the id {start_of_id}' * bool(start_of_id)}.")
        return await self._bus.get(AuditRequested, keys[-1])

    async def report(self, audit: str, task: str) -> TaskReport:
        return (await self._bus.get(TaskReported, digest(audit, task))).event.report

    async def look_up(self, name: str) -> Subject:
        projection = await self._ledger.projection()
        await projection.catch_up(self._bus, TaskReported, _task_mentions)
        await projection.catch_up(self._bus, AuditFinished, _harness_mentions)
        with projection.session() as session:
            latest = select(Mention).where(Mention.name == name).order_by(col(Mention.sequence).desc())
            mention = session.exec(latest).first()
        if not mention:
            raise GoldgateError(f"No audit in this log has a task or a finding with the id {name!r}.")
        about: TaskReport | Finding | HarnessFinding
        if mention.is_harness:
            findings = (await self._bus.get(AuditFinished, mention.key)).event.harness_findings
            about = next(finding for finding in findings if finding.id == name)
            audit_key, task_id = mention.key, about.shown_on
        else:
            reported = (await self._bus.get(TaskReported, mention.key)).event
            audit_key, task_id = reported.audit, reported.report.id
            about = next((finding for finding in reported.report.findings if finding.id == name), reported.report)
        audit = (await self._bus.get(AuditRequested, audit_key)).event
        task_hash = next(listing.hash for listing in audit.tasks if listing.id == task_id)
        return Subject(audit, task_id, task_hash, await task_of(self._bus, task_hash), about)


def _task_mentions(sequence: int, entry: Entry[TaskReported]) -> Iterator[Mention]:
    for name in entry.event.report.id, *(finding.id for finding in entry.event.report.findings):
        yield Mention(name=name, sequence=sequence, key=entry.key)


def _harness_mentions(sequence: int, entry: Entry[AuditFinished]) -> Iterator[Mention]:
    for finding in entry.event.harness_findings:
        yield Mention(name=finding.id, sequence=sequence, key=entry.key, is_harness=True)
