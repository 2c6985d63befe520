"""Queries on the console's projection, for the audits and tasks that the pages and the API list."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self

from sqlmodel import Integer, cast, col, func, select

from goldgate.log.history import History, Listed, ListedRollouts
from goldgate.log.report_views import TaskRollouts
from goldgate_contracts.audits import AuditFinished, AuditRequested, CommandFailed
from goldgate_contracts.reports import HarnessFinding, Summary, Verdict

Order = Literal["eqs", "-eqs", "id", "-id", "verdict", "-verdict", "findings", "-findings"]
EQS_BINS = 10


class TaskGroup(NamedTuple):
    """The sums over the tasks that have the same verdict and EQS."""

    verdict: str
    eqs: float | None
    tasks: int
    hackable: int
    candidates: int
    attempts: int
    probes: int


class AuditTotals(NamedTuple):
    verdicts: Counter[str]
    eqs: list[int]
    """How many tasks lie in each tenth of the scale."""
    hackable: int
    candidates: int
    attempts: int
    probes: int

    @classmethod
    def from_groups(cls, groups: Sequence[TaskGroup]) -> Self:
        verdicts = Counter[str]()
        bins = [0] * EQS_BINS
        for group in groups:
            verdicts[group.verdict] += group.tasks
            if group.eqs is not None:
                bins[min(int(group.eqs * EQS_BINS), EQS_BINS - 1)] += group.tasks
        return cls(
            verdicts=verdicts,
            eqs=bins,
            hackable=sum(group.hackable for group in groups),
            candidates=sum(group.candidates for group in groups),
            attempts=sum(group.attempts for group in groups),
            probes=sum(group.probes for group in groups),
        )


class AuditView(NamedTuple):
    id: str
    name: str
    started: datetime | None
    tasks: int
    done: int
    summary: Summary | None
    harness_findings: Sequence[HarnessFinding] = ()
    failure: str | None = None

    @property
    def status(self) -> str:
        if self.summary:
            return "finished"
        return "failed" if self.failure else "unfinished"


class TaskPage(NamedTuple):
    total: int
    """How many tasks match, on all pages together."""
    rows: Sequence[Listed]


async def audits(history: History) -> list[AuditView]:
    """Return every audit, the latest first."""
    with (await history.catch_up()).session() as session:
        done = dict(session.exec(select(Listed.audit, func.count()).group_by(Listed.audit)).all())
    facts = await history.facts()
    endings = {fact.key: fact.event for fact in facts.of(AuditFinished)}
    failures = {fact.key: fact.event.reason for fact in facts.of(CommandFailed)}
    views = []
    for request, audit_id, _, time in reversed(facts.of(AuditRequested)):
        finished = endings.get(audit_id)
        views.append(
            AuditView(
                id=audit_id,
                name=request.name,
                started=time,
                tasks=request.size,
                done=done.get(audit_id, 0),
                summary=finished.summary if finished else None,
                harness_findings=finished.harness_findings if finished else (),
                failure=failures.get(audit_id),
            )
        )
    return views


async def audit(history: History, audit_id: str) -> AuditView:
    for view in await audits(history):
        if view.id == audit_id:
            return view
    raise LookupError(f"There is no audit {audit_id}.")


async def totals(history: History, audit_id: str) -> AuditTotals:
    columns: Any = (
        Listed.verdict,
        Listed.eqs,
        func.count(),
        func.sum(cast(Listed.hackable, Integer)),
        func.sum(Listed.candidates),
        func.sum(Listed.attempts),
        func.sum(Listed.probes),
    )
    query = select(*columns).where(Listed.audit == audit_id).group_by(Listed.verdict, Listed.eqs)
    with (await history.catch_up()).session() as session:
        return AuditTotals.from_groups([TaskGroup(*row) for row in session.exec(query)])


async def unverifiable_reasons(history: History, audit_id: str) -> Sequence[tuple[str, str]]:
    """Return the id and the reason of each unverifiable task."""
    query = select(Listed.id, Listed.reason).where(Listed.audit == audit_id, Listed.verdict == "unverifiable")
    with (await history.catch_up()).session() as session:
        return session.exec(query.order_by(col(Listed.id))).all()


async def rollouts_by_task(history: History, audit_id: str) -> list[TaskRollouts]:
    query = select(ListedRollouts.data).where(ListedRollouts.audit == audit_id)
    with (await history.catch_up()).session() as session:
        return [TaskRollouts.model_validate_json(data) for data in session.exec(query)]


async def tasks(
    history: History, audit_id: str, *, verdict: Verdict | None, search: str = "", order: Order, offset: int, limit: int
) -> TaskPage:
    conditions = [col(Listed.audit) == audit_id, col(Listed.id).contains(search, autoescape=True)]
    if verdict:
        conditions.append(col(Listed.verdict) == verdict)
    column = col(getattr(Listed, order.removeprefix("-")))
    ordering = column.desc() if order.startswith("-") else column.asc()
    query = select(Listed).where(*conditions).order_by(ordering.nulls_last(), col(Listed.id))
    with (await history.catch_up()).session() as session:
        total = session.exec(select(func.count()).select_from(Listed).where(*conditions)).one()
        return TaskPage(total, session.exec(query.offset(offset).limit(limit)).all())
