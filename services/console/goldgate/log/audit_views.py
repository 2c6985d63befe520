"""What pages and the API show of audits, from the console's projection."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlmodel import Integer, cast, col, func, select

from goldgate.log.history import History, Listed
from goldgate_contracts.audits import AuditFinished, AuditRequested, CommandFailed
from goldgate_contracts.reports import HarnessFinding, Summary, Verdict

Order = Literal["eqs", "-eqs", "id", "-id", "verdict", "-verdict", "findings", "-findings"]
EQS_BINS = 10


class Tally(NamedTuple):
    verdicts: Counter[str]
    eqs: list[int]
    """How many tasks lie in each tenth of the scale."""
    hackable: int
    candidates: int
    attempts: int
    probes: int

    @classmethod
    def of(cls, groups: Iterable[Sequence[Any]]) -> "Tally":
        """Each group is a verdict, an EQS, and its sums of tasks, hackable ones, candidates, attempts and probes."""
        verdicts, bins, totals = Counter[str](), [0] * EQS_BINS, [0] * 4
        for verdict, eqs, tasks, *sums in groups:
            verdicts[verdict] += tasks
            totals = [total + int(each) for total, each in zip(totals, sums, strict=True)]
            if eqs is not None:
                bins[min(int(eqs * EQS_BINS), EQS_BINS - 1)] += tasks
        return cls(verdicts, bins, *totals)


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
        return "finished" if self.summary else "failed" if self.failure else "unfinished"


async def audits(history: History) -> list[AuditView]:
    """The latest first."""
    with (await history.catch_up()).session() as session:
        done = dict(session.exec(select(Listed.audit, func.count()).group_by(Listed.audit)).all())
    facts = await history.facts()
    finished = {fact.key: fact.event for fact in facts.of(AuditFinished)}
    failures = {fact.key: fact.event.reason for fact in facts.of(CommandFailed)}
    return [
        AuditView(key, request.name, time, request.size, done.get(key, 0), None, failure=failures.get(key))._replace(
            **{name: getattr(finished[key], name) for name in ("summary", "harness_findings") if key in finished}
        )
        for request, key, _, time in reversed(facts.of(AuditRequested))
    ]


async def audit(history: History, key: str) -> AuditView:
    for view in await audits(history):
        if view.id == key:
            return view
    raise LookupError(f"There is no audit {key}.")


async def tally(history: History, audit: str) -> Tally:
    sums = map(func.sum, (cast(Listed.hackable, Integer), Listed.candidates, Listed.attempts, Listed.probes))
    columns: Any = Listed.verdict, Listed.eqs, func.count(), *sums
    with (await history.catch_up()).session() as session:
        return Tally.of(session.exec(select(*columns).where(Listed.audit == audit).group_by(*columns[:2])))


async def tasks(
    history: History, audit: str, verdict: Verdict | None, search: str, order: Order, offset: int, limit: int
) -> tuple[int, Sequence[Listed]]:
    """How many match, and one page of them."""
    wanted = [col(Listed.audit) == audit, col(Listed.id).contains(search, autoescape=True)]
    wanted += [col(Listed.verdict) == verdict] if verdict else []
    column = col(getattr(Listed, order.removeprefix("-")))
    ordered = select(Listed).where(*wanted).order_by((column.desc() if order[0] == "-" else column.asc()).nulls_last())
    with (await history.catch_up()).session() as session:
        count = session.exec(select(func.count()).select_from(Listed).where(*wanted)).one()
        return count, session.exec(ordered.order_by(col(Listed.id)).offset(offset).limit(limit)).all()
