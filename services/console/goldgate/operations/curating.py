"""The owner's side of the inbox: repairs, decisions, and rulings on findings."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from goldgate.formats.loading import select
from goldgate.log.history import History
from goldgate.operations.agents.instructions import taught
from goldgate_contracts.audits import FindingRuled
from goldgate_contracts.base import digest
from goldgate_contracts.inbox import REMEMBERED_DISMISSALS, Card, Decided, DecisionRequested, VersionWritten
from goldgate_contracts.repairs import RepairFinished, RepairRequested, Target, TaskRepaired
from goldgate_contracts.reports import Finding, Spend
from goldgate_contracts.scorecards import ScorecardClosed, ScorecardsRequested, ScorecardsUpdated
from goldgate_infra.errors import GoldgateError
from goldgate_infra.facts import Facts


class Repairs(NamedTuple):
    tasks: list[TaskRepaired]
    spent: Spend

    def as_json(self) -> dict[str, Any]:
        drafts = [each for task in self.tasks for each in (task.from_witnesses, task.from_model)]
        written, defective = sum(each.written for each in drafts), sum(each.failed_on_gold for each in drafts)
        summary = {
            "tasks": len(self.tasks),
            "repaired": sum(task.status == "repaired" for task in self.tasks),
            "tests_written": written,
            "tests_failed_on_gold": defective,
            "defect_rate": round(defective / written, 4) if written else None,
        }
        hidden = {"type", "repair", "audit", "listing", "exploits", "trail"}
        tasks = [{"id": task.listing.id} | task.model_dump(mode="json", exclude=hidden) for task in self.tasks]
        return {"summary": summary | self.spent.model_dump(), "tasks": tasks}


async def decide(history: History, **request: Any) -> dict[str, str]:
    """`request` has the fields of DecisionRequested. Returns the refusals."""
    return (await history.connection.command(DecisionRequested(**request), Decided)).refusals


async def refreshed(history: History) -> Facts:
    await decide(history)
    return await history.facts()


def routine(cards: dict[str, Card]) -> list[str]:
    """What `--all` applies. What takes something away needs a decision of its own."""
    adding = (name for name, card in cards.items() if card.action in ("repair", "harden", "teach"))
    return [name for name in adding if not (cards[name].blockers or cards[name].caution)]


def dismissals(facts: Facts) -> tuple[str, ...]:
    """Of cards about tasks."""
    dismissed = (each for each in facts.closed.values() if each.state == "dismissed")
    return tuple(each.reason for each in dismissed if not facts.cards[each.id].detail)[-REMEMBERED_DISMISSALS:]


async def repair_request(history: History, audit: str | None, only: Sequence[str], **options: Any) -> RepairRequested:
    """For the audit's tasks that have an open card for weak tests, each at its current version."""
    facts, audited = await refreshed(history), await history.audit(audit)
    listings = {listing.id: listing for listing in audited.event.tasks}
    wanted = set(select(list(listings), only))
    targets = [
        Target(listing=listings[card.subject].model_copy(update={"hash": card.change.before}), seed=card.seed)
        for card in facts.open_cards.values()
        if card.kind == "weak_tests" and card.change and card.subject in wanted
    ]
    order = {name: position for position, name in enumerate(listings)}
    targets.sort(key=lambda target: order[target.listing.id])
    options["models"] = await taught(history.connection, options.get("models"))
    return RepairRequested(audit=audited.key, targets=tuple(targets), dismissals=dismissals(facts), **options)


async def repair(history: History, request: RepairRequested, on_task: Callable[[TaskRepaired], None]) -> Repairs:
    repaired: dict[str, TaskRepaired] = {}

    def collect(event: TaskRepaired) -> None:
        repaired[event.listing.id] = event
        on_task(event)

    key, finished = await history.connection.follow(request, RepairFinished, TaskRepaired, collect)
    names, get = [target.listing.id for target in request.targets], history.connection.bus.get
    return Repairs([repaired.get(n) or (await get(TaskRepaired, digest(key, n))).event for n in names], finished.spent)


async def rule(history: History, finding: str, confirmed: bool, reason: str, by: str) -> None:
    if not isinstance((await history.look_up(finding)).about, Finding):
        raise GoldgateError(f"{finding} is not a finding on a task.")
    ruling = FindingRuled(finding=finding, confirmed=confirmed, reason=reason, by=by)
    first = (await history.connection.bus.publish(ruling, digest(finding))).event
    if first.confirmed != confirmed:
        raise GoldgateError(
            f"{first.by} has {'confirmed' if first.confirmed else 'rejected'} it, and that is for good."
        )


def cards_as_json(facts: Facts) -> dict[str, Any]:
    closed = [
        {"id": name} | facts.cards[name].model_dump(include={"kind", "subject"}) | each.model_dump(exclude={"type"})
        for name, each in facts.closed.items()
    ]
    return {"cards": [{"id": name} | card.model_dump() for name, card in facts.open_cards.items()], "closed": closed}


async def scorecards(history: History, settle: bool = True) -> list[dict[str, Any]]:
    """One for each version that was written, in order. `settle` first closes those that are due."""
    due = (await history.connection.command(ScorecardsRequested(), ScorecardsUpdated)).due if settle else {}
    facts = await history.facts()
    closed = {fact.key: fact.event.model_dump(exclude={"type"}) for fact in facts.of(ScorecardClosed)}
    return [
        written.model_dump(include={"card", "about", "action", "by", "baseline"})
        | {"in_place": written.action != "revert" and facts.versions(written.change.entity)[-1] == written}
        | {"applied": time.isoformat(), "due": due[written.card].isoformat() if written.card in due else None}
        | closed.get(key, {"outcome": "open", "reason": "", "samples": 0, "measured": []})
        for written, key, _, time in facts.of(VersionWritten)
    ]
