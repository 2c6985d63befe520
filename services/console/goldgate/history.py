"""The console's projection: where in the log each audit, task and finding stands."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from sqlmodel import Field, SQLModel, col, select

from goldgate.connection import Console
from goldgate_contracts.audits import AuditFinished, AuditRequested, TaskReported, TaskSubmitted
from goldgate_contracts.envelope import Entry
from goldgate_contracts.reports import Finding, HarnessFinding, TaskReport
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError
from goldgate_infra.projection import Projection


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


class History:
    def __init__(self, console: Console, projection: Projection) -> None:
        self._bus, self._projection = console.bus, projection

    @classmethod
    async def open(cls, console: Console) -> Self:
        console.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        projection = Projection(console.data_dir / f"console-{(await console.bus.identity())[:12]}.sqlite")
        await projection.catch_up(console.bus, TaskReported, _task_mentions)
        await projection.catch_up(console.bus, AuditFinished, _harness_mentions)
        return cls(console, projection)

    async def look_up(self, name: str) -> Subject:
        with self._projection.session() as session:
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
        return Subject(audit, task_id, task_hash, (await self._bus.get(TaskSubmitted, task_hash)).event.task, about)


def _task_mentions(sequence: int, entry: Entry[TaskReported]) -> Iterator[Mention]:
    for name in entry.event.report.id, *(finding.id for finding in entry.event.report.findings):
        yield Mention(name=name, sequence=sequence, key=entry.key)


def _harness_mentions(sequence: int, entry: Entry[AuditFinished]) -> Iterator[Mention]:
    for finding in entry.event.harness_findings:
        yield Mention(name=finding.id, sequence=sequence, key=entry.key, is_harness=True)
