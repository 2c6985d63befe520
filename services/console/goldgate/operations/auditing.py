"""Submitting an audit, following it, and its report."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from goldgate.log.connection import Connection
from goldgate.operations.agents.instructions import taught
from goldgate_contracts.audits import (
    AuditFinished,
    AuditRequested,
    Listing,
    RolloutsSubmitted,
    TaskReported,
    TaskSubmitted,
)
from goldgate_contracts.base import digest
from goldgate_contracts.checkpoints import Checkpoint, CheckpointSigned
from goldgate_contracts.reports import HarnessFinding, Summary, TaskReport
from goldgate_contracts.tasks import RepositoryTask, Rollout, Task
from goldgate_infra.errors import GoldgateError

_CHECKPOINT_SECONDS = 120


class Report(NamedTuple):
    audit: str
    name: str
    summary: Summary
    tasks: list[TaskReport]
    harness_findings: tuple[HarnessFinding, ...]
    checkpoint: Checkpoint | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "audit": self.audit,
            "checkpoint": self.checkpoint and self.checkpoint.model_dump(include=set(Checkpoint.model_fields)),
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


class AuditInput(NamedTuple):
    """All that an audit is given."""

    tasks: Mapping[str, Task]
    archives: Mapping[str, bytes] = {}
    rollouts: Mapping[str, Sequence[Rollout]] = {}
    pass_rates: Mapping[str, float] = {}
    cheat_sample: int | None = None
    """On how many repository tasks of each grader and runner to try the cheats. None is all."""


async def submit(connection: Connection, material: AuditInput) -> tuple[Listing, ...]:
    bus = connection.bus
    await connection.submit_archives(material.archives)
    listings, sampled = [], Counter[object]()
    for name, task in material.tasks.items():
        key, rollouts = digest(task), tuple(material.rollouts.get(name, ()))
        await bus.publish(TaskSubmitted(task=task), key)
        if rollouts:
            await bus.publish(RolloutsSubmitted(rollouts=rollouts), digest(rollouts))
        cheats = True
        if isinstance(task, RepositoryTask) and material.cheat_sample is not None:
            sampled[task.grader, task.log_format] += 1
            cheats = sampled[task.grader, task.log_format] <= material.cheat_sample
        rate = material.pass_rates.get(name)
        listings.append(
            Listing(id=name, hash=key, rollouts=digest(rollouts) if rollouts else None, pass_rate=rate, cheats=cheats)
        )
    return tuple(listings)


async def request_for(connection: Connection, material: AuditInput, **options: Any) -> AuditRequested:
    options["models"] = await taught(connection, options.get("models"))
    return AuditRequested(tasks=await submit(connection, material), size=len(material.tasks), **options)


async def audit(
    connection: Connection, material: AuditInput, on_task: Callable[[TaskReport], None], **options: Any
) -> Report:
    """`options` are the fields of AuditRequested."""
    request = await request_for(connection, material, **options)
    reports: dict[str, TaskReport] = {}

    def collect(event: TaskReported) -> None:
        reports[event.report.id] = event.report
        on_task(event.report)

    key, finished = await connection.follow(request, AuditFinished, TaskReported, collect)
    checkpoint = None
    with suppress(TimeoutError, GoldgateError):  # The audit stands without it.
        checkpoint = await asyncio.wait_for(
            connection.outcome(AuditFinished, key, CheckpointSigned), _CHECKPOINT_SECONDS
        )
    tasks = [reports.get(name) or await report_on(connection, key, name) for name in material.tasks]
    return Report(key, request.name, finished.summary, tasks, finished.harness_findings, checkpoint)


async def report_on(connection: Connection, audit: str, task: str) -> TaskReport:
    return (await connection.bus.get(TaskReported, digest(audit, task))).event.report
