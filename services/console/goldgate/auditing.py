"""Submitting an audit, following it, and its report."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from goldgate.connection import Console
from goldgate_contracts.audits import AuditFinished, AuditRequested, Listing, TaskReported, TaskSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.reports import HarnessFinding, Summary, TaskReport
from goldgate_contracts.tasks import Task


class Report(NamedTuple):
    audit: str
    name: str
    summary: Summary
    tasks: list[TaskReport]
    harness_findings: tuple[HarnessFinding, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "audit": self.audit,
            "summary": self.summary.model_dump(mode="json"),
            "tasks": [{"id": task.id} | task.model_dump(mode="json") for task in self.tasks],
            "harness_findings": [finding.model_dump(mode="json") for finding in self.harness_findings],
        }

    def check(self, harness: bool) -> int:
        """The exit code of `--check`."""
        verdicts = {task.verdict for task in self.tasks}
        if verdicts & {"fix", "drop"} or (harness and self.harness_findings):
            return 2
        return 0 if verdicts == {"keep"} else 1


async def audit(
    console: Console, tasks: Mapping[str, Task], on_task: Callable[[TaskReport], None], **options: Any
) -> Report:
    """`options` are the fields of AuditRequested."""
    bus, key = console.bus, secrets.token_hex(32)
    listings = tuple(Listing(id=name, hash=digest(task)) for name, task in tasks.items())
    for listing in listings:
        await bus.publish(TaskSubmitted(task=tasks[listing.id]), listing.hash)
    position = await bus.length()
    request = AuditRequested(tasks=listings, **options)
    await bus.publish(request, key)
    reports: dict[str, TaskReport] = {}

    async def collect() -> None:
        nonlocal position
        async for position, entry in bus.scan(TaskReported, after=position):  # noqa: B007, B020
            if entry.event.audit == key:
                reports[entry.event.report.id] = entry.event.report
                on_task(entry.event.report)

    finished = await console.outcome(AuditFinished, key, collect)
    return Report(key, request.name, finished.summary, [reports[name] for name in tasks], finished.harness_findings)
