"""What a repair, an export or a lesson should cover, given the inbox and the owner's past decisions."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from goldgate_contracts.audits import AuditRequested, Listing, TaskReported
from goldgate_contracts.base import digest
from goldgate_contracts.inbox import DROPPED, HARDENED, REMEMBERED_DISMISSALS, Card
from goldgate_contracts.lessons import LessonPlanned, LessonPlanRequested
from goldgate_contracts.repairs import (
    ExportPlanned,
    ExportPlanRequested,
    RepairPlanned,
    RepairPlanRequested,
    Target,
    TaskRepaired,
)
from goldgate_infra.agents import QUARTER, history_of_agent
from goldgate_infra.errors import GoldgateError
from goldgate_infra.facts import Facts
from goldgate_infra.learning import lead_in, require_learning
from goldgate_infra.log import Log
from goldgate_infra.tasks import task_of


def plan_repair(facts: Facts, audit: AuditRequested, request: RepairPlanRequested) -> RepairPlanned:
    """Choose the audit's tasks that have an open card for weak tests, each at its current version."""
    weak = {card.subject: card for card in facts.open_cards.values() if card.kind == "weak_tests"}
    targets = []
    for listing in _selected(audit, request.task_ids):
        card = weak.get(listing.id)
        if card and card.change:
            targets.append(Target(listing=listing.model_copy(update={"hash": card.change.before}), seed=card.seed))
    # Only a card about an agent has a detail.
    reasons = [reason for card, reason in _dismissals(facts) if not card.detail]
    return RepairPlanned(targets=tuple(targets), dismissals=tuple(reasons[-REMEMBERED_DISMISSALS:]))


async def plan_export(log: Log, facts: Facts, audit: AuditRequested, request: ExportPlanRequested) -> ExportPlanned:
    """Choose the tasks to export, each at its current version, and say which are dropped, unrepaired or hardened."""
    full_repairs = {fact.key for fact in facts.of(TaskRepaired) if fact.event.status == "repaired"}
    exported: list[Listing] = []
    changed, dropped, unrepaired, hardened = [], [], [], []
    for listing in _selected(audit, request.task_ids):
        # The projection merges equal reports of different audits, so this audit's own comes from the log.
        report = (await log.get(TaskReported, digest(request.audit, listing.id))).event.report
        current_hash = facts.current(f"task:{listing.id}", listing.hash)
        is_changed = current_hash != listing.hash
        is_repaired = is_changed and _repair_behind(facts, listing.id, current_hash) in full_repairs
        dropped_by_owner = facts.current(f"membership:{listing.id}") == DROPPED
        is_dropped = dropped_by_owner or (report.verdict == "drop" and not is_repaired)
        is_unrepaired = report.hackable and not is_repaired
        if is_dropped:
            dropped.append(listing.id)
        if is_unrepaired:
            unrepaired.append(listing.id)
        if (is_dropped and request.without_dropped) or (is_unrepaired and request.without_unrepaired):
            continue
        exported.append(listing.model_copy(update={"hash": current_hash}))
        if is_changed:
            changed.append(listing.id)
        task = await task_of(log, current_hash)
        if facts.current(f"grader:{task.grader}") == HARDENED:
            hardened.append(listing.id)
    return ExportPlanned(
        tasks=tuple(exported),
        changed=tuple(changed),
        dropped=tuple(dropped),
        unrepaired=tuple(unrepaired),
        hardened=tuple(hardened),
    )


def plan_lesson(facts: Facts, request: LessonPlanRequested, now: datetime) -> LessonPlanned:
    """Gather what the drafting of a lesson needs, or refuse a conversation that may not be learned from."""
    history = history_of_agent(facts, request.agent)
    require_learning(history.agent)
    assessment = history.conversation(request.conversation_id)
    if not assessment:
        raise GoldgateError(
            f"The agent {request.agent} has no conversation {request.conversation_id!r}. "
            "Run `agents learn` with the agent's name alone to list those that it can learn from."
        )
    if not lead_in(assessment):
        raise GoldgateError(
            f"There is nothing to learn from the conversation {assessment.id}: it holds no correction, "
            "no refusal with a reason, and no lesson that the judge saw."
        )
    remarks = [assessment.remarks] if assessment.remarks else []
    if assessment.lesson:
        remarks.append(f"The lesson: {assessment.lesson}")
    dismissals = [
        f"{card.preview.splitlines()[0]} Dismissed: {reason}"
        for card, reason in _dismissals(facts)
        if card.kind == "lesson" and card.subject == request.agent
    ]
    return LessonPlanned(
        agent=history.agent,
        conversation=assessment.conversation,
        remarks="\n".join(remarks),
        recurrence=len(history.between(now - QUARTER, task_type=assessment.task_type)),
        dismissals=tuple(dismissals[-REMEMBERED_DISMISSALS:]),
    )


def _selected(audit: AuditRequested, task_ids: Sequence[str] | None) -> Sequence[Listing]:
    if task_ids is None:
        return audit.tasks
    wanted = set(task_ids)
    return [listing for listing in audit.tasks if listing.id in wanted]


def _dismissals(facts: Facts) -> Iterator[tuple[Card, str]]:
    """Yield each dismissed card with the owner's reason, the oldest first."""
    for closed in facts.closed.values():
        if closed.state == "dismissed":
            yield facts.cards[closed.id], closed.reason


def _repair_behind(facts: Facts, task_id: str, task_hash: str) -> str | None:
    """Return the key of the repair that first produced this version of the task."""
    versions = facts.versions(f"task:{task_id}")
    return next((version.evidence for version in versions if version.change.after == task_hash), None)
