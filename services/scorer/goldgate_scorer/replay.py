"""Runs each audit and each assessment of an exported log again, on the recorded results alone."""

from collections.abc import AsyncIterator
from pathlib import Path

from goldgate_contracts import jobs
from goldgate_contracts.audits import AuditFinished, AuditRequested, TaskReported, TaskVerdict
from goldgate_contracts.base import Event, digest
from goldgate_contracts.conversations import AssessmentFinished, AssessmentRequested, ConversationAssessed
from goldgate_contracts.envelope import Entry
from goldgate_contracts.reports import Score, Spend
from goldgate_infra.exported import ExportedLog
from goldgate_infra.replaying import Check, replay_main
from goldgate_scorer.agents.assessment import assess
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.command import VERSION, Audit
from goldgate_scorer.workers.budget import OverBudgetError
from goldgate_scorer.workers.client import Results, Workers, WorkFailedError

_HISTORY = {"trail", "cached"}
_COSTS = {"summary": {*Spend.model_fields, "cached_tasks"}}


class Recorded(Results):
    async def of(self, request: jobs.Request, key: str, cause: str) -> Entry[Event]:
        if failure := await self.bus.find(request.failure, key):
            return failure
        if isinstance(request.job, jobs.Prompted):
            raise OverBudgetError
        raise WorkFailedError(f"the log has no result for a job of the kind {request.job.kind}")


async def replay(log: ExportedLog, _: Path) -> AsyncIterator[Check]:
    async for sequence, finished in log.scan(AuditFinished, after=0):
        command = await log.get(AuditRequested, finished.key)
        checks = _whole if finished.event.summary.scorer == VERSION else _arithmetic
        async for check in checks(log.until(sequence), command, finished.event):
            yield check
    async for sequence, assessed in log.scan(AssessmentFinished, after=0):
        asked = await log.get(AssessmentRequested, assessed.key)
        again = await assess(asked, Workers(Recorded(log.until(sequence)), asked))
        for key, ours, theirs in zip(
            asked.event.conversations, again.assessments, assessed.event.assessments, strict=True
        ):
            # Another command may have got the answer that this one went without.
            if key not in assessed.event.unjudged:
                recorded = digest((await log.get(ConversationAssessed, theirs)).event.assessment)
                yield "conversation", None if ours == recorded else f"the scores of the conversation {key[:12]} differ"


async def _whole(log: ExportedLog, command: Entry[AuditRequested], finished: AuditFinished) -> AsyncIterator[Check]:
    again = await Audit(command, Workers(Recorded(log), command)).run()
    for entry in log.published:
        recorded = await log.find(type(entry.event), entry.key)
        ours, theirs = (each.event.model_dump(exclude=_HISTORY) if each else {} for each in (entry, recorded))
        ours, theirs = (each.get("report", each) for each in (ours, theirs))
        differing = ", ".join(name for name in ours if ours[name] != theirs.get(name))
        problem = f"audit {command.key[:12]}, task {ours.get('id', ours.get('task_id'))}: it differs in {differing}"
        yield "task verdict" if isinstance(entry.event, TaskVerdict) else "task report", problem if differing else None
    same = again.model_dump(exclude=_COSTS) == finished.model_dump(exclude=_COSTS)
    yield "audit", None if same else f"audit {command.key[:12]}: its summary or its harness findings differ"


async def _arithmetic(log: ExportedLog, command: Entry[AuditRequested], _: AuditFinished) -> AsyncIterator[Check]:
    """Another version of the scorer asked for other runs, so only each score can be recomputed from its terms."""
    for listing in command.event.tasks:
        report = (await log.get(TaskReported, digest(command.key, listing.id))).event.report
        again: Score = report if report.eqs is None else scoring.score(report.terms, report.coverage, report.findings)
        same = (again.eqs, again.verdict) == (report.eqs, report.verdict)
        yield (
            "score of an earlier scorer",
            None if same else f"audit {command.key[:12]}, task {listing.id}: its score differs",
        )


if __name__ == "__main__":
    replay_main("scorer", replay)
