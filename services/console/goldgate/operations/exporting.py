"""Exports the tasks that the curator chooses from an audit, and the hardened grader for them."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from goldgate.formats import output
from goldgate.formats.spool import Spool
from goldgate.formats.task_writing import write_tasks
from goldgate.log.connection import Connection
from goldgate.log.history import History
from goldgate.operations.repairing import selected_task_ids
from goldgate_contracts.audits import AuditRequested
from goldgate_contracts.envelope import Entry
from goldgate_contracts.kinds import Task, with_gold
from goldgate_contracts.repairs import ExportPlanned, ExportPlanRequested, GraderExported, GraderRequested
from goldgate_infra.export_plans import plan_export
from goldgate_infra.tasks import task_of


class WrittenGrader(NamedTuple):
    path: Path
    refused: dict[str, str]
    """The reason for each task on which the grader gives no reward."""


async def export_tasks(
    connection: Connection,
    audit: Entry[AuditRequested],
    path: Path,
    *,
    only: Sequence[str],
    without_dropped: bool,
    without_unrepaired: bool,
) -> ExportPlanned:
    """Write the tasks to `path`, and return the plan that was followed."""
    request = ExportPlanRequested(
        audit=audit.key,
        task_ids=selected_task_ids(audit.event, only),
        without_dropped=without_dropped,
        without_unrepaired=without_unrepaired,
    )
    if connection.is_read_only:
        plan = await plan_export(connection.bus, await History(connection).facts(), audit.event, request)
    else:
        plan = await connection.command(request, ExportPlanned)
    hashes = {listing.id: listing.hash for listing in plan.tasks}
    repaired = Spool[Task]()
    for task_id in plan.changed:
        task = await task_of(connection.bus, hashes[task_id])
        repaired[task_id] = with_gold(task, plan.mended_golds[task_id]) if task_id in plan.mended_golds else task
    write_tasks(path, audit.event.inputs, hashes.keys(), repaired)
    return plan


async def export_grader(connection: Connection, audit_id: str, plan: ExportPlanned, tasks_path: Path) -> WrittenGrader:
    """Write the hardened grader beside the exported tasks."""
    hardened = set(plan.hardened)
    listings = tuple(listing for listing in plan.tasks if listing.id in hardened)
    exported = await connection.command(GraderRequested(audit=audit_id, tasks=listings), GraderExported)
    path = tasks_path.with_name(f"{tasks_path.name.partition('.')[0]}.grader.pyz")
    with output.replacing(path) as draft:
        draft.write_bytes(base64.b64decode(exported.program))
    return WrittenGrader(path, exported.refused)
